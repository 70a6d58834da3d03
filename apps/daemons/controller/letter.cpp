#include "apps/daemons/controller/letter.h"

#include <algorithm>
#include <cctype>

#include "trestle/detail/concat.h"
#include "trestle/quantities.h"
#include "trestle/text.h"

namespace trestle::daemons {
namespace {

constexpr std::size_t max_field_bytes = 256;
constexpr std::size_t max_recipients = 16;
constexpr std::size_t max_recipients_bytes = 1024;

// A line end in the subject would begin a header of the user's choosing.
std::string plain(std::string_view text) {
  std::string cut(text.substr(0, max_field_bytes));
  std::ranges::replace_if(cut, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return cut;
}

bool is_plain_address(std::string_view address) {
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  const auto is_allowed = [&](char letter) {
    return is_letter(static_cast<unsigned char>(letter)) ||
           std::string_view(".@+-=%").find(letter) != std::string::npos;
  };
  return !address.empty() && is_letter(static_cast<unsigned char>(address.front())) &&
         std::ranges::all_of(address, is_allowed);
}

Result<std::string> recipients_of(const MailedJob& job, const std::string& domain) {
  const std::string& list = job.mail_user.empty() ? job.user : job.mail_user;
  TRESTLE_TRY(check_recipients(list));
  std::vector<std::string> addresses = split_list(list);
  for (std::string& address : addresses) {
    if (!domain.empty() && address.find('@') == std::string::npos) address += "@" + domain;
  }
  return join(addresses);
}

std::string_view wording_of(MailEvent occasion) {
  switch (occasion) {
    case MailEvent::Begin: return "Began";
    case MailEvent::End: return "Ended";
    case MailEvent::Fail: return "Failed";
    case MailEvent::Requeue: return "Requeued";
    case MailEvent::InvalidDependency: return "Invalid dependency";
    case MailEvent::TimeLimit: return "Reached time limit";
    case MailEvent::Time90: return "Reached 90% of time limit";
    case MailEvent::Time80: return "Reached 80% of time limit";
    case MailEvent::Time50: return "Reached 50% of time limit";
    case MailEvent::ArrayTasks: break;
  }
  return {};
}

std::string heading_of(const MailedJob& job) {
  if (job.array_id == JobId{}) return concat("Slurm Job_id=", raw(job.id));
  if (job.is_summary()) return concat("Slurm Array Summary Job_id=", raw(job.array_id), "_* (", raw(job.array_id), ")");
  return concat("Slurm Array Task Job_id=", raw(job.array_id), "_", job.tasks, " (", raw(job.id), ")");
}

std::string outcome_of(const MailedJob& job) {
  if (!job.is_summary()) {
    return concat(", ", state_name(job.state), job.exit_signal == 0 ? concat(", ExitCode ", job.exit_status) : "");
  }
  return job.state == JobState::Completed ? ", COMPLETED, ExitCode [0-0]"
                                          : concat(", Mixed, MaxExitCode ", job.exit_status);
}

std::string time_between(Time first, Time last) {
  return format_long_duration(std::chrono::floor<Seconds>(std::max(first, last) - first));
}

}  // namespace

MailedJob MailedJob::of(const JobEvent& event) {
  const JobSettings& settings = *event.settings;
  const std::string tasks = plain(event.indices.to_string());
  return {.id = event.id,
          .array_id = event.array_id,
          .tasks = event.indices.size() > 1 ? concat("[", tasks, "]") : tasks,
          .uid = event.uid,
          .user = plain(event.user),
          .mail_user = settings.mail.user.substr(0, max_recipients_bytes + 1),
          .name = plain(settings.name),
          .comment = plain(settings.comment),
          .account = plain(settings.account),
          .qos = plain(settings.qos),
          .partition = plain(event.partition),
          .restarts = settings.restarts,
          .state = event.state,
          .submit_time = event.submit_time,
          .start_time = event.start_time,
          .exit_status = event.exit_status,
          .exit_signal = event.exit_signal};
}

Result<> check_recipients(std::string_view list) {
  const std::vector<std::string> addresses = split_list(list);
  if (addresses.empty() || addresses.size() > max_recipients || list.size() > max_recipients_bytes) {
    return fail(concat("mail goes to 1 to ", max_recipients, " addresses, of ", max_recipients_bytes, " bytes in all"));
  }
  const auto odd = std::ranges::find_if_not(addresses, is_plain_address);
  if (odd != addresses.end()) return fail(concat("'", plain(*odd), "' is not a plain mail address"));
  return {};
}

Letter write_letter(MailEvent occasion, const MailedJob& job, Time now, const MailSettings& settings) {
  Letter letter{job.id, job.uid, recipients_of(job, settings.domain),
                concat(heading_of(job), " Name=", job.name, " ", wording_of(occasion))};
  const auto set = [&](std::string_view name, const auto&... value) {
    letter.environment.push_back(concat("SLURM_", name, "=", value...));
  };
  const JobId id = job.is_summary() ? job.array_id : job.id;
  set("CLUSTER_NAME", settings.cluster);
  set("JOB_ID", raw(id));
  set("JOBID", raw(id));
  set("JOB_MAIL_TYPE", wording_of(occasion));
  set("JOB_NAME", job.name);
  set("JOB_USER", job.user);
  set("JOB_UID", job.uid);
  set("JOB_ACCOUNT", job.account);
  set("JOB_QOS", job.qos);
  set("JOB_PARTITION", job.partition);
  set("JOB_RESTART_COUNT", job.restarts);
  set("JOB_STATE", state_name(job.state));
  if (!job.comment.empty()) set("JOB_COMMENT", job.comment);
  if (job.array_id != JobId{}) set("ARRAY_JOB_ID", raw(job.array_id));
  if (!job.tasks.empty()) set("ARRAY_TASK_ID", job.tasks);

  if (!job.is_summary() && occasion != MailEvent::InvalidDependency) {
    const bool is_start = occasion == MailEvent::Begin;
    const std::string time = time_between(is_start ? job.submit_time : job.start_time.value_or(now), now);
    letter.subject += concat(is_start ? ", Queued time " : ", Run time ", time);
    set(is_start ? "JOB_QUEUED_TIME" : "JOB_RUN_TIME", time);
  }
  if (occasion == MailEvent::End || occasion == MailEvent::Fail) {
    letter.subject += outcome_of(job);
    set("JOB_EXIT_CODE", job.exit_status << 8U | job.exit_signal);  // As `wait` gives it.
    set("JOB_EXIT_CODE2", job.exit_status, ":", job.exit_signal);
    set("JOB_EXIT_CODE_MAX", job.exit_status);
  }
  return letter;
}

}  // namespace trestle::daemons
