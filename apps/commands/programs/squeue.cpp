// `squeue`: lists jobs. The controller filters; this sorts and prints.
#include "apps/commands/programs/listing.h"
#include "apps/commands/reports/jobs.h"
#include "apps/commands/requests/job_filters.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

constexpr std::string_view default_format = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
constexpr std::string_view long_format = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
constexpr std::string_view default_sort = "P,t,-p";

struct QueueOptions : FilterOptions, ListingOptions {
  bool each_task = false;
  bool keeps_units = false;
  bool picks_by_id = false;  ///< If the list is then empty, as in `--jobs=$ids`, it picks nothing.
  bool awaits_ids = false;
};

Result<> add_ids(QueueOptions& options, std::string_view list) {
  options.picks_by_id = true;
  return list.empty() ? Result<>() : append_jobs(options.filter.jobs, list, "Invalid job id:");
}

/// The value is optional, so that in `-j 1,2` the list is an operand.
Result<> filter_by_id(QueueOptions& options, const Given& given) {
  if (given.has_value()) return add_ids(options, given.value);
  options.awaits_ids = true;
  return {};
}

constexpr Option<QueueOptions> table[] = {
    {"account", 'A', "LIST", "SQUEUE_ACCOUNT", filter_by<&JobFilter::accounts>, "only jobs of these accounts"},
    {"jobs", 'j', "[LIST]", {}, filter_by_id, "only these jobs"},
    {"me", 0, {}, {}, filter_by_caller, "only your own jobs"},
    {"name", 'n', "LIST", "SQUEUE_NAMES", filter_by<&JobFilter::names>, "only jobs of these names"},
    {"nodelist", 'w', "HOSTS", {}, filter_by_node, "only jobs on these nodes"},
    {"nodes", 'w', "HOSTS", {}, filter_by_node},
    {"partition", 'p', "LIST", "SQUEUE_PARTITION", filter_by<&JobFilter::partitions>, "only jobs in these partitions"},
    {"partitions", 'p', "LIST", {}, filter_by<&JobFilter::partitions>},
    {"qos", 'q', "LIST", "SQUEUE_QOS", filter_by<&JobFilter::qos>, "only jobs under these QOS"},
    {"states", 't', "LIST", "SQUEUE_STATES", filter_by_state, "only jobs in these states, or all"},
    {"users", 'u', "LIST", "SQUEUE_USERS", filter_by<&JobFilter::users>, "only jobs of these users"},
    {"array", 'r', {}, "SQUEUE_ARRAY", set_flag<&QueueOptions::each_task>, "a row for each task of an array"},
    {"Format", 'O', "FIELDS", "SQUEUE_FORMAT2", set_format<true>, "fields by name: JobID:.10,State"},
    {"format", 'o', "FORMAT", "SQUEUE_FORMAT", set_format<false>, "fields by letter: '%.10i %T'"},
    {"iterate", 'i', "SECONDS", {}, set_interval, "list again and again, at this interval"},
    {"long", 'l', {}, {}, set_flag<&QueueOptions::is_long>, "add the date and the time limit"},
    {"noconvert", 0, {}, {}, set_flag<&QueueOptions::keeps_units>, "show memory in MiB"},
    {"noheader", 'h', {}, {}, set_flag<&QueueOptions::no_header>, "print no header"},
    {"sort", 'S', "FIELDS", "SQUEUE_SORT", set_text<&QueueOptions::sort>, "sort by these letters; - reverses one"},
    {"clusters", 'M', "LIST", {}, set_names<&QueueOptions::clusters>, "this cluster's name, or all"},
    {"help", 0, {}, {}, ask_for_help, "show this text"},
    {"usage", 0, {}, {}, ask_for_help},
    {"version", 'V', {}, {}, ask_for_version, "show the version"},
    // There is one cluster, and no partition is hidden.
    {"all", 'a', {}, {}, already_so},
    {"hide", 0, {}, {}, already_so},
    {"local", 0, {}, {}, already_so},
    {"only-job-state", 0, {}, {}, report_unused},
    {"verbose", 'v', {}, {}, report_unused},
    {"federation"},
    {"json", 0, "[PARSER]"},
    {"licenses", 'L', "LIST", "SQUEUE_LICENSES"},
    {"priority", 'P', {}, "SQUEUE_PRIORITY"},
    {"reservation", 'R', "NAME"},
    {"sibling"},
    {"start"},
    {"steps", 's', "[LIST]"},
    {"yaml", 0, "[PARSER]"},
};

Result<QueueOptions> parse_options(const Call& call) {
  QueueOptions options;
  const auto operands = read_options<QueueOptions>(table, call.words, call.environment, options);
  TRESTLE_TRY(operands);
  for (const std::string_view list : *operands) {
    if (!options.awaits_ids) return fail(compose("Unrecognized option: {}", list));
    TRESTLE_TRY(add_ids(options, list));
  }
  if (options.picks_by_id && options.filter.jobs.empty()) options.matches_nothing = true;
  if (options.format.empty()) options.format = options.is_long ? long_format : default_format;
  if (options.sort.empty()) options.sort = default_sort;
  return options;
}

Result<Exit> list_jobs(const Call& call) {
  const auto options = parse_options(call);
  TRESTLE_TRY(options);
  const auto listing = Listing<JobRow>::of(job_fields(), *options, "job");
  TRESTLE_TRY(listing);
  return run_listing(call, *options, *options, [&]() -> Result<Exit> {
    auto list = call.ask_for<JobList>(JobsQuery{options->filter, listing->uses(JobRow::Trait::NeedsDetails)});
    TRESTLE_TRY(list);
    if (options->matches_nothing) list->jobs.clear();
    // Only a lone id must exist. Tools name one twice when they want no error.
    if (options->filter.jobs.size() == 1 && !list->unknown.empty()) return report_unknown_job(call);
    const JobStyle style{list->now, options->each_task, !options->keeps_units, call.time_pattern()};
    const auto rows = job_rows(list->jobs, style);
    TRESTLE_TRY(rows);
    listing->print(call.output, *rows);
    return Exit::Success;
  });
}

}  // namespace

constinit const Program squeue{
    .name = "squeue",
    .summary = "list jobs",
    .usage = "[OPTIONS]",
    .describe_options = [] { return describe_options<Option<QueueOptions>>(table); },
    .run = list_jobs,
};

}  // namespace trestle::commands
