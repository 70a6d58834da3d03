// Decides which letters jobs get, and when. It has no clock and sends nothing.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "apps/daemons/controller/letter.h"

namespace trestle::daemons {

class MailRules {
 public:
  MailSettings settings;

  /// These two add to `letters`.
  void take(const JobEvent& event, Time now, std::vector<Letter>& letters);
  void take_due(Time now, std::vector<Letter>& letters);

  /// When a running job next reaches a part of its time limit that it wants to hear of.
  std::optional<Time> next_due() const;

  /// While it does, it must also hear of jobs that ask for no mail: an update may have withdrawn the wish.
  bool follows_runs() const { return !countdowns_.empty(); }

 private:
  using Occasions = std::set<MailEvent>;

  struct Countdown {
    MailedJob job;
    Time origin{};  // Its start, moved on by the time that it was suspended.
    std::optional<Time> suspended_at;
    Minutes limit{};
    Occasions wanted;
    Occasions passed;
    std::optional<Time> due;
  };

  void follow_run(const JobEvent& event, const MailedJob& job, Time now);
  void schedule(JobId id, Countdown& countdown);
  void forget_run(JobId id);
  void write_once(MailEvent occasion, const MailedJob& job, Time now, std::vector<Letter>& letters);

  std::map<JobId, Countdown> countdowns_;
  std::set<std::pair<Time, JobId>> agenda_;
  std::map<JobId, Occasions> told_;  // Of a job or an array, until it leaves: what it hears only once.
};

}  // namespace trestle::daemons
