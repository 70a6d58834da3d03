// One mail about a job, in the form that Slurm gives to MailProg: scripts at many sites parse it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trestle/executor.h"

namespace trestle::daemons {

struct MailSettings {
  std::string cluster;
  std::string domain;
};

struct Letter {
  JobId job{};
  Uid owner = 0;
  Result<std::string> recipients;
  std::string subject;
  std::vector<std::string> environment;
};

/// What a letter says of a job. Users' text in it is cut short, and has no control characters.
struct MailedJob {
  JobId id{};
  JobId array_id{};
  std::string tasks;  ///< `3` or `[1-5]`. Empty outside an array, and if the letter speaks for the whole array.
  Uid uid = 0;
  std::string user;
  std::string mail_user;
  std::string name;
  std::string comment;
  std::string account;
  std::string qos;
  std::string partition;
  std::uint32_t restarts = 0;
  JobState state = JobState::Pending;
  Time submit_time{};
  std::optional<Time> start_time;
  std::uint32_t exit_status = 0;
  std::uint32_t exit_signal = 0;

  static MailedJob of(const JobEvent& event);
  bool is_summary() const { return array_id != JobId{} && tasks.empty(); }
};

/// Whether each of the comma-separated names is a plain address, which no mail program takes for an option, a file or
/// a command.
Result<> check_recipients(std::string_view list);

Letter write_letter(MailEvent occasion, const MailedJob& job, Time now, const MailSettings& settings);

}  // namespace trestle::daemons
