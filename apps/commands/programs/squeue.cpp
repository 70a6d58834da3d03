// `squeue`: lists jobs. The controller filters; this sorts and prints.
#include <unistd.h>

#include <array>
#include <map>

#include "apps/commands/programs/job_style.h"
#include "apps/commands/programs/listing.h"
#include "apps/commands/requests/job_filters.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

constexpr std::string_view default_format = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
constexpr std::string_view long_format = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
constexpr std::string_view start_format = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
constexpr std::string_view state_format = "%.18i %.2t";

/// Few enough for their records to stay in the processor's cache.
constexpr std::uint32_t jobs_per_part = 1024;

struct QueueOptions : FilterOptions, ListingOptions {
  bool shows_all = false;
  bool each_task = false;
  bool each_partition = false;
  bool shows_starts = false;
  bool only_states = false;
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

// Of `--me` and `--users`, the last counts.
Result<> filter_by_me(QueueOptions& options, const Given& given) {
  options.filter.users.clear();
  return filter_by_caller(options, given);
}

Result<> filter_by_user(QueueOptions& options, const Given& given) {
  options.filter.own = false;
  return filter_by<&JobFilter::users>(options, given);
}

constexpr Option<QueueOptions> table[] = {
    {"account", 'A', "LIST", "SQUEUE_ACCOUNT", filter_by<&JobFilter::accounts>, "only jobs of these accounts"},
    {"jobs", 'j', "[LIST]", {}, filter_by_id, "only these jobs"},
    {"licenses", 'L', "LIST", "SQUEUE_LICENSES", filter_by<&JobFilter::licenses>, "only jobs with these licences"},
    {"me", 0, {}, {}, filter_by_me, "only your own jobs"},
    {"name", 'n', "LIST", "SQUEUE_NAMES", filter_by<&JobFilter::names>, "only jobs of these names"},
    {"nodelist", 'w', "HOSTS", {}, filter_by_node, "only jobs on these nodes"},
    {"nodes", 'w', "HOSTS", {}, filter_by_node},
    {"partition", 'p', "LIST", "SQUEUE_PARTITION", filter_by<&JobFilter::partitions>, "only jobs in these partitions"},
    {"partitions", 'p', "LIST", {}, filter_by<&JobFilter::partitions>},
    {"qos", 'q', "LIST", "SQUEUE_QOS", filter_by<&JobFilter::qos>, "only jobs under these QOS"},
    {"reservation", 'R', "LIST", {}, filter_by<&JobFilter::reservations>, "only jobs in these reservations"},
    {"states", 't', "LIST", "SQUEUE_STATES", filter_by_state, "only jobs in these states, or all"},
    {"users", 'u', "LIST", "SQUEUE_USERS", filter_by_user, "only jobs of these users"},
    {"all", 'a', {}, "SQUEUE_ALL", set_flag<&QueueOptions::shows_all>, "also jobs in hidden partitions"},
    {"array", 'r', {}, "SQUEUE_ARRAY", set_flag<&QueueOptions::each_task>, "a row for each task of an array"},
    {"priority",
     'P',
     {},
     "SQUEUE_PRIORITY",
     set_flag<&QueueOptions::each_partition>,
     "a row for each partition of a waiting job"},
    {"start", 0, {}, {}, set_flag<&QueueOptions::shows_starts>, "when and where waiting jobs are expected to start"},
    {"only-job-state", 0, {}, {}, set_flag<&QueueOptions::only_states>, "by default, print only ids and states"},
    {"json", 0, "[]", {}, set_flag<&QueueOptions::json>, "print the jobs as JSON"},
    {"Format", 'O', "FIELDS", "SQUEUE_FORMAT2", set_format<true>, "fields by name: JobID:.10,State"},
    {"format", 'o', "FORMAT", "SQUEUE_FORMAT", set_format<false>, "fields by letter: '%.10i %T'"},
    {"iterate", 'i', "SECONDS", {}, set_interval, "list again and again, at this interval"},
    {"long", 'l', {}, {}, set_flag<&QueueOptions::is_long>, "add the date and the time limit"},
    {"noconvert", 0, {}, {}, set_flag<&QueueOptions::keeps_units>, "show memory in MiB"},
    {"noheader", 'h', {}, {}, set_flag<&QueueOptions::no_header>, "print no header"},
    {"sort", 'S', "FIELDS", "SQUEUE_SORT", set_text<&QueueOptions::sort>, "sort by these letters; - reverses one"},
    {"clusters", 'M', "LIST", "SLURM_CLUSTERS", set_names<&QueueOptions::clusters>, "this cluster's name, or all"},
    {"help", 0, {}, {}, ask_for_help, "show this text"},
    {"usage", 0, {}, {}, ask_for_help},
    {"version", 'V', {}, {}, ask_for_version, "show the version"},
    // There is one cluster, hidden partitions are left out, and file names are shown filled in.
    {"hide", 0, {}, {}, already_so},
    {"expand-patterns", 0, {}, {}, already_so},
    {"federation", 0, {}, {}, already_so},
    {"local", 0, {}, {}, already_so},
    {"sibling", 0, {}, {}, already_so},

    {"verbose", 'v', {}, {}, report_unused},
    {"steps", 's', "[LIST]"},
    {"yaml", 0, "[PARSER]"},
};

/// `usual` is the format of the user's variables, which yields to every option that picks a layout.
void choose_layout(QueueOptions& options, const TableOptions& usual) {
  if (options.sort.empty()) options.sort = options.shows_starts ? "S" : "P,t,-p";
  options.sort += ",i";
  if (!options.format.empty()) return;
  const bool is_usual = !options.shows_starts && !options.is_long && !options.only_states && !usual.format.empty();
  options.format_has_names = is_usual && usual.format_has_names;
  options.format = is_usual ? usual.format : default_format;
  if (options.is_long) options.format = long_format;
  if (options.shows_starts) options.format = start_format;
  if (options.only_states) options.format = state_format;
}

Result<QueueOptions> parse_options(const Call& call) {
  QueueOptions options;
  const auto line = CommandLine<Option<QueueOptions>>::read(table, call.words);
  TRESTLE_TRY(line);
  TRESTLE_TRY(apply_environment<Option<QueueOptions>>(table, call.environment, options));
  const TableOptions usual{std::exchange(options.format, {}), options.format_has_names};
  TRESTLE_TRY(line->apply(options));
  for (const std::string_view list : line->operands()) {
    if (!options.awaits_ids) return fail(compose("Unrecognized option: {}", list));
    TRESTLE_TRY(add_ids(options, list));
  }
  if (options.picks_by_id && options.filter.jobs.empty()) options.matches_nothing = true;
  if (options.shows_starts && options.filter.states.empty()) options.filter.states = {JobState::Pending};
  choose_layout(options, usual);
  return options;
}

std::string this_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  const std::string_view full = name.data();
  return std::string(full.substr(0, full.find('.')));
}

/// `-w` also takes a node's host, and `localhost` for this one.
Result<std::vector<std::string>> node_names(std::span<const std::string> given, const ClusterInfo& cluster) {
  std::map<std::string_view, std::vector<std::string>> meanings;
  for (const NodeInfo& node : cluster.nodes) meanings[node.config.host].push_back(node.config.name);
  for (const NodeInfo& node : cluster.nodes) meanings[node.config.name] = {node.config.name};
  std::vector<std::string> names;
  for (const std::string& name : given) {
    auto meant = meanings.find(name);
    if (meant == meanings.end() && name == "localhost") meant = meanings.find(this_host());
    if (meant == meanings.end()) return fail(compose("Invalid node name {}", name));
    // Emptied, so that a host that is named again and again adds nothing.
    std::ranges::move(std::exchange(meant->second, {}), std::back_inserter(names));
  }
  return names;
}

/// Asks for no more than is printed or sorted by, as details and forecasts cost the controller work.
Result<JobsQuery> to_query(const QueueOptions& options, const Listing<JobRow>& listing, const ClusterInfo& cluster) {
  JobsQuery query{.filter = options.filter, .with_factors = options.each_partition};
  const std::vector<JobState>& states = options.filter.states;
  const bool lists_waiting = states.empty() || std::ranges::count(states, JobState::Pending) != 0;
  query.only_listed_partitions = !options.shows_all && options.filter.jobs.empty() && options.filter.partitions.empty();
  query.detailed = options.json || listing.uses(JobRow::Trait::NeedsDetails);
  query.with_forecast = lists_waiting && (options.json || listing.uses(JobRow::Trait::NeedsForecast));
  // Each part would cost a forecast of its own, and JSON is written from whole records.
  if (!query.with_forecast && !options.json) query.most_jobs = jobs_per_part;
  if (options.filter.nodes.empty()) return query;
  auto nodes = node_names(options.filter.nodes, cluster);
  TRESTLE_TRY(nodes);
  query.filter.nodes = std::move(*nodes);
  return query;
}

Result<Exit> list_once(const Call& call, const QueueOptions& options, const Listing<JobRow>& listing, JobStyle style) {
  const bool needs_cluster = options.json || options.each_partition || !options.filter.nodes.empty() ||
                             listing.uses(JobRow::Trait::NeedsCluster);
  const auto cluster = needs_cluster ? call.ask_for<ClusterInfo>(ClusterQuery{}) : ClusterInfo{};
  TRESTLE_TRY(cluster);
  style.cluster = &*cluster;
  auto query = to_query(options, listing, *cluster);
  TRESTLE_TRY(query);
  Sheet sheet;
  while (true) {
    auto list = call.ask_for<JobList>(*query);
    TRESTLE_TRY(list);
    // Only a lone id must exist. Tools name one twice when they want no error.
    if (options.filter.jobs.size() == 1 && !list->unknown.empty()) return report_unknown_job(call);
    if (options.matches_nothing) *list = {.now = list->now};
    style.now = list->now;
    const auto rows = job_rows(list->jobs, style, sheet.rows);
    TRESTLE_TRY(rows);
    if (const std::optional<JobId> next = list->more_from) {
      TRESTLE_TRY(listing.set_aside(sheet, *rows));
      query->from = *next;
      continue;
    }
    if (options.json) {
      print_jobs_as_json(call.output, *rows, list->now, call.name);
    } else {
      listing.print(call.output, *rows, std::move(sheet));
    }
    return Exit::Success;
  }
}

Result<Exit> list_jobs(const Call& call) {
  const auto options = parse_options(call);
  TRESTLE_TRY(options);
  const auto listing = Listing<JobRow>::of(job_fields(), *options, "job");
  TRESTLE_TRY(listing);
  JobStyle style = job_style(call);
  style.row_for_each_task = options->each_task;
  style.converts_units = !options->keeps_units;
  style.row_for_each_partition = options->each_partition;
  style.partitions = options->filter.partitions;
  return run_listing(call, *options, *options, [&] { return list_once(call, *options, *listing, style); });
}

}  // namespace

constinit const Program squeue{
    .name = "squeue",
    .summary = "list jobs",
    .usage = "[OPTIONS]",
    .describe_options = [] { return describe_options<Option<QueueOptions>>(table); },
    .run = list_jobs,
    .examples = R"(
squeue --me # list your jobs
squeue --me --start # say when your waiting jobs should start
squeue -h -r -j 9 -t PENDING -o '%i %r' # list the waiting tasks of an array, each with its reason
)",
};

}  // namespace trestle::commands
