// Sends jobs' mail through MailProg, on threads of its own, so that a slow program holds up no round.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "apps/daemons/controller/mail_rules.h"
#include "apps/wire/socket.h"
#include "trestle/site.h"

namespace trestle::daemons {

/// Any thread may call it. Letters wait in memory only, so each is sent once at most.
class Mailer {
 public:
  /// Gives the letters that still wait a few seconds.
  ~Mailer();

  void configure(const Site& site);
  bool wants_all_events() const { return follows_runs_; }
  void notify(Time time, std::span<const JobEvent> events);

 private:
  void enqueue(std::vector<Letter> letters);
  void work();
  void send_next(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable has_work_;
  MailRules rules_;
  std::atomic<bool> follows_runs_ = false;
  std::string program_;
  Uid administrator_ = 0;
  std::map<Uid, std::deque<Letter>> queues_;  // Users take turns. None is empty.
  Uid last_served_ = 0;
  std::size_t queued_ = 0;
  std::size_t dropped_ = 0;
  std::optional<wire::Deadline> stop_deadline_;
  std::vector<std::thread> workers_;  // Started with the first job that asks for mail.
};

}  // namespace trestle::daemons
