// Reads `sacct`'s options, and turns them into a query.
#include "apps/commands/requests/history.h"

#include <algorithm>

#include "apps/commands/syntax/compose.h"
#include "apps/commands/syntax/dates.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

using Line = HistoryLine;

constexpr std::string_view default_format = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
constexpr std::string_view brief_format = "JobID,State,ExitCode";
constexpr std::string_view long_format =
    "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,"
    "AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,AllocCPUS,Elapsed,"
    "State,ExitCode,AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy,MaxDiskRead,"
    "MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,ReqTRES,"
    "AllocTRES,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,TRESUsageInMin,TRESUsageInMinNode,"
    "TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutAve,"
    "TRESUsageOutTot";

void append_fields(Line& line, std::string_view fields) { line.format.append(fields).append(","); }

Result<> add_format(Line& line, const Given& given) {
  if (split_list(given.value).empty()) return given.invalid("a list of fields");
  append_fields(line, given.value);
  return {};
}

Result<> add_jobs(Line& line, const Given& given) {
  constexpr std::string_view complaint = "Bad job/step specified:";
  std::string_view rest = given.value;
  do {
    // Up to a dot, the items are plain jobs, and the step belongs to the last of them.
    const std::size_t dot = std::min(rest.find('.'), rest.size());
    const std::size_t end = std::min(rest.find(',', dot), rest.size());
    std::vector<JobRef> jobs;
    TRESTLE_TRY(append_jobs(jobs, rest.substr(0, dot), complaint));
    for (JobRef& job : jobs) line.named.emplace_back().job = std::move(job);
    if (dot < end) {
      const std::string step = lower_case(trim(rest.substr(dot + 1, end - dot - 1)));
      if (!parse_integer(step) && !is_one_of(step, "batch extern interactive"))
        return fail(compose("{} {}.{}", complaint, line.named.back().job.to_string(), step));
      line.named.back().step = step;
      line.names_steps = true;
    }
    rest.remove_prefix(std::min(rest.size(), end + 1));
  } while (!rest.empty());
  return {};
}

template <auto Member>
Result<> set_time(Line& line, const Given& given) {
  line.*Member = parse_date(given.value, line.now, Looking::Back);
  if (!(line.*Member))
    return fail_plainly(
        compose("Invalid time specification: {}\n{} takes {}", given.value, given.label(), date_examples));
  return {};
}

/// Unlike `squeue`'s, these lists add up.
template <auto... Path>
Result<> add_names(Line& line, const Given& given) {
  const auto names = names_of(given);
  TRESTLE_TRY(names);
  std::ranges::copy(*names, std::back_inserter((line.*....*Path)));
  return {};
}

template <auto Member>
constexpr auto add_filter = add_names<&FilterOptions::filter, Member>;

Result<> add_users(Line& line, const Given& given) {
  if (given.value != "-1") return add_filter<&JobFilter::users>(line, given);
  line.all_users = true;
  return {};
}

Result<> add_states(Line& line, const Given& given) {
  FilterOptions more;
  TRESTLE_TRY(choose_states(more, given));
  std::ranges::copy(more.filter.states, std::back_inserter(line.filter.states));
  line.matches_nothing = line.filter.states.empty();
  return {};
}

Result<CountRange> count_range_of(const Given& given) {
  const std::size_t dash = given.value.find('-');
  const auto least = parse_integer(given.value.substr(0, dash));
  const auto most = dash == std::string_view::npos ? least : parse_integer(given.value.substr(dash + 1));
  if (!least || !most || *most < *least) return given.invalid("a count or a rising range, such as 4 or 2-8");
  return CountRange{*least, *most};
}

Result<Minutes> limit_of(const Given& given) {
  const auto limit = parse_time_limit(given.value);
  if (!limit) return given.invalid("a duration such as 90, 1:30:00 or 2-0");
  return *limit;
}

Result<char> unit_of(const Given& given) {
  if (!is_one_of(given.value, "K M G T P"))
    return fail(compose("Invalid unit type '{}'. Possible options are 'KMGTP'", given.value));
  return static_cast<char>(std::toupper(given.value.front()));
}

constexpr Option<Line> table[] = {
    {"accounts", 'A', "LIST", {}, add_filter<&JobFilter::accounts>, "only jobs of these accounts"},
    {"allusers", 'a', {}, {}, set_flag<&Line::all_users>, "the jobs of every user, and not only your own"},
    {"constraints", 'C', "LIST", {}, add_names<&Line::constraints>, "only jobs that asked for all these features"},
    {"endtime", 'E', "TIME", {}, set_time<&Line::end>, "the end of the period"},
    {"gid", 'g', "LIST", {}, add_names<&Line::groups>},
    {"group", 'g', "LIST", {}, add_names<&Line::groups>, "only jobs of these groups"},
    {"jobs", 'j', "LIST", {}, add_jobs, "only these jobs or steps: 7, 7_3, 7.batch"},
    {"name", 0, "LIST", {}, add_filter<&JobFilter::names>, "only jobs of these names"},
    {"ncpus", 'I', "MIN[-MAX]", {}, set_parsed<count_range_of, &Line::cpus>, "only jobs that held this many CPUs"},
    {"nnodes", 'i', "MIN[-MAX]", {}, set_parsed<count_range_of, &Line::nodes>, "only jobs that held this many nodes"},
    {"nodelist", 'N', "HOSTS", {}, filter_by_node, "only jobs that ran on one of these nodes"},
    {"partition", 'r', "LIST", {}, add_filter<&JobFilter::partitions>, "only jobs in these partitions"},
    {"qos", 'q', "LIST", {}, add_filter<&JobFilter::qos>, "only jobs under these QOS"},
    {"reason",
     'R',
     "LIST",
     {},
     add_names<&Line::reasons>,
     "only jobs that wait for these reasons",
     "a job's reason is not kept once it starts"},
    {"starttime", 'S', "TIME", {}, set_time<&Line::start>, "the start of the period; by default, midnight"},
    {"state", 's', "LIST", {}, add_states, "only jobs that were in these states during the period"},
    {"timelimit-max",
     'K',
     "TIME",
     {},
     set_parsed<limit_of, &Line::most_time_limit>,
     "only jobs with at most this time limit",
     "it works without -k too"},
    {"timelimit-min",
     'k',
     "TIME",
     {},
     set_parsed<limit_of, &Line::least_time_limit>,
     "only jobs with this time limit; with -K, at least this"},
    {"uid", 'u', "LIST", {}, add_users},
    {"user", 'u', "LIST", {}, add_users, "only jobs of these users"},
    {"wckeys", 'W', "LIST", {}, add_filter<&JobFilter::wckeys>, "only jobs with these workload keys"},
    {"allocations", 'X', {}, {}, set_flag<&Line::jobs_only>, "no rows for steps"},
    {"array", 0, {}, {}, set_flag<&Line::each_task>, "a row for each task that has not started"},
    {"batch-script",
     'B',
     {},
     {},
     set_flag<&Line::lists_scripts>,
     "print the scripts of the jobs that -j names",
     "a script is kept until MinJobAge after its last job"},
    {"brief", 'b', {}, {}, set_flag<&Line::is_brief>, "show JobID, State and ExitCode"},
    {"delimiter", 0, "TEXT", {}, set_text<&Line::delimiter>, "what parts the fields under -p and -P"},
    {"duplicates", 'D', {}, {}, set_flag<&Line::with_requeued_runs>, "a row for each run of a requeued job"},
    {"expand-patterns",
     0,
     {},
     {},
     set_flag<&Line::expands_patterns>,
     "fill in %j and the like in StdOut, StdErr and StdIn"},
    {"fields", 'o', "FIELDS", {}, add_format},
    {"format",
     'o',
     "FIELDS",
     {},
     add_format,
     "fields by name: JobID,State%20,JobName%-30",
     "fields of measured use, such as MaxRSS, are empty"},
    {"helpformat", 'e', {}, {}, set_flag<&Line::lists_fields>, "list the fields"},
    {"json",
     0,
     "[PARSER]",
     {},
     set_flag<&Line::as_json>,
     "print JSON",
     "it has the keys for which there is data, in one schema"},
    {"long", 'l', {}, {}, set_flag<&Line::is_long>, "show many fields"},
    {"noconvert", 0, {}, {}, set_flag<&Line::keeps_units>, "show memory in MiB"},
    {"noheader", 'n', {}, {}, set_flag<&Line::no_header>, "print no header"},
    {"parsable", 'p', {}, {}, set_flag<&Line::parsable>, "end each field with |"},
    {"parsable2", 'P', {}, {}, set_flag<&Line::parsable_without_end>, "part the fields with |"},
    {"truncate", 'T', {}, {}, set_flag<&Line::truncates>, "cut times to the period"},
    {"units", 0, "UNIT", {}, set_parsed<unit_of, &Line::unit>, "show memory in K, M, G, T or P"},
    {"verbose", 'v', {}, {}, set_flag<&Line::is_verbose>, "say which period is searched"},
    {"cluster", 'M', "LIST", {}, set_names<&Line::clusters>},
    {"clusters", 'M', "LIST", {}, set_names<&Line::clusters>, "this cluster's name, or all"},
    {"help", 'h', {}, {}, ask_for_help, "show this text"},
    {"usage", 0, {}, {}, ask_for_help},
    {"version", 'V', {}, {}, ask_for_version, "show the version"},
    // There is one cluster, and no heterogeneous job.
    {"allclusters", 'L', {}, {}, already_so},
    {"local", 0, {}, {}, already_so},
    {"whole-hetjob", 0, "[yes|no]", {}, already_so},
    {"use-local-uid", 0, {}, {}, report_unused},
    {"associations", 'x', "LIST"},
    {"completion", 'c'},
    {"env-vars"},
    {"federation"},
    {"file", 'f', "FILE"},
    {"flags", 'F', "LIST"},
    {"yaml", 0, "[PARSER]"},
};

bool names(const JobRef& ref, const JobInfo& job) {
  if (ref.indices) return ref.id == job.array_id && !job.indices.intersection(*ref.indices).empty();
  return ref.id == job.id || ref.id == job.array_id;
}

}  // namespace

std::span<const Option<Line>> history_options() { return table; }

Result<Line> parse_history_line(Words words, Environment environment, Time now) {
  Line line;
  line.now = now;
  const auto operands = read_options<Line>(table, words, environment, line);
  TRESTLE_TRY(operands);
  if (!operands->empty()) return fail(compose("Unknown argument: {}. Jobs are named with -j", operands->front()));
  if (line.lists_scripts && line.named.empty()) return fail("--batch-script needs the jobs to be named with -j");
  if (line.is_brief) append_fields(line, brief_format);
  if (line.is_long) append_fields(line, long_format);
  if (line.format.empty()) line.format = find_variable(environment, "SACCT_FORMAT").value_or("");
  if (line.format.empty()) line.format = default_format;
  if (line.unit == 0 && line.keeps_units) line.unit = 'M';
  if (!line.most_time_limit) line.most_time_limit = line.least_time_limit;
  return line;
}

Result<JobsQuery> Line::query(bool is_root) const {
  JobsQuery query{.filter = filter, .with_requeued_runs = with_requeued_runs};
  for (const StepRef& each : named) query.filter.jobs.push_back(each.job);
  if (all_users) query.filter.users.clear();
  query.filter.own = !is_root && !all_users && named.empty() && filter.users.empty();

  // Times are given to the second, and both ends belong to the period.
  const bool has_states = !filter.states.empty();
  if (start) {
    query.since = std::chrono::floor<Seconds>(*start);
  } else if (named.empty()) {
    query.since = has_states ? now : parse_date("00:00", now, Looking::Back);
  }
  query.since = query.since.value_or(Time());
  if (const std::optional<Time> last = !end && has_states ? start : end)
    query.until = std::chrono::floor<Seconds>(*last) + Seconds(1) - Time::duration(1);
  if (query.until && *query.until < *query.since) {
    return fail(start ? "Start time requested is after end time."
                      : "The period would end before its default start: give --starttime too.");
  }
  return query;
}

bool Line::picks(const JobInfo& job) const {
  const auto is_its_group = [&](const std::string& group) {
    return group == job.group || parse_integer(group) == job.gid;
  };
  const auto is_its_reason = [&](const std::string& reason) {
    return !job.end_time && equals_ignoring_case(reason, job.reason);
  };
  const auto is_asked_for = [&](const std::string& feature) {
    return job.settings.resources.constraint.find(feature) != std::string::npos;
  };
  const Minutes limit = job.settings.time_limit.value_or(unlimited_time);
  return (groups.empty() || std::ranges::any_of(groups, is_its_group)) &&
         (reasons.empty() || std::ranges::any_of(reasons, is_its_reason)) &&
         std::ranges::all_of(constraints, is_asked_for) && nodes.contains(job.has_started ? job.nodes : 0) &&
         cpus.contains(job.has_started ? job.cpus : 0) && limit >= least_time_limit.value_or(limit) &&
         limit <= most_time_limit.value_or(limit);
}

bool Line::picks_row(const JobInfo& job, std::string_view step) const {
  if (jobs_only && !step.empty()) return false;
  return !names_steps || std::ranges::any_of(named, [&](const StepRef& each) {
    return (each.step.empty() || each.step == step) && names(each.job, job);
  });
}

}  // namespace trestle::commands
