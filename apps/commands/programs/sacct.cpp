// `sacct`: lists the jobs of a period, live and ended. The controller searches; this sorts and prints.
#include <unistd.h>

#include "apps/commands/programs/program.h"
#include "apps/commands/reports/history.h"
#include "apps/commands/reports/job_text.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

using Needs = HistoryField::Needs;

void print_field_names(Output& output) {
  constexpr std::size_t names_per_line = 4;
  std::size_t count = 0;
  for (const HistoryField& field : history_fields()) {
    output.write(compose("{:<19} ", field.name));
    ++count;
    if (count % names_per_line == 0 || count == history_fields().size()) output.line();
  }
}

Result<> print_scripts(const Call& call, std::span<const HistoryRow> rows) {
  JobId previous{};
  for (const HistoryRow& row : rows) {
    const JobId id = leading_id(*row.job);
    if (std::exchange(previous, id) == id) continue;
    const auto script = call.ask_for<Script>(ScriptQuery{{id}});
    if (!script && script.error().code != ErrorCode::InvalidJobId) return fail(script.error());
    call.output.line(compose("Batch Script for {}", raw(id)));
    call.output.line(std::string(80, '-'));
    call.output.line(script ? script->text : "NONE\n");
  }
  return {};
}

void say_period(const Call& call, const JobsQuery& query) {
  const std::string until = query.until ? local_time_text(*query.until, standard_time_pattern) : "now";
  call.say(compose("sacct: jobs from {} until {}", local_time_text(*query.since, standard_time_pattern), until));
}

Result<Exit> list_history(const Call& call) {
  auto line = parse_history_line(call.words, call.environment,
                                 std::chrono::floor<Time::duration>(std::chrono::system_clock::now()));
  TRESTLE_TRY(line);
  if (line->lists_fields) return print_field_names(call.output), Exit::Success;
  const auto table = HistoryTable::of(*line);
  TRESTLE_TRY(table);
  auto query = line->query(::getuid() == 0);
  TRESTLE_TRY(query);
  query->detailed = line->as_json || table->needs(Needs::Details) || (!line->jobs_only && table->needs(Needs::Share));
  if (line->clusters.empty() && (line->as_json || table->needs(Needs::Cluster))) line->clusters = {"all"};
  const auto cluster = call.accept(*line);
  TRESTLE_TRY(cluster);
  if (line->is_verbose) say_period(call, *query);

  auto list = line->matches_nothing ? JobList() : call.ask_for<JobList>(*query);
  TRESTLE_TRY(list);
  std::erase_if(list->jobs, [&](const JobInfo& job) { return !line->picks(job); });
  if (line->truncates) {
    for (JobInfo& job : list->jobs)
      cut_to_period(job, *query->since, std::min(query->until.value_or(list->now), list->now));
  }
  const HistoryStyle style{list->now, call.time_pattern(), cluster->value_or(""), line->unit, line->expands_patterns};
  const auto rows = history_rows(list->jobs, *line, style);
  TRESTLE_TRY(rows);
  if (line->lists_scripts) {
    TRESTLE_TRY(print_scripts(call, *rows));
  } else if (line->as_json) {
    print_history_json(call.output, *rows);
  } else {
    table->print(call.output, *rows);
  }
  return Exit::Success;
}

}  // namespace

constinit const Program sacct{
    .name = "sacct",
    .summary = "list the jobs of a period, and how they ended",
    .usage = "[OPTIONS]",
    .describe_options = [] { return describe_options(history_options()); },
    .run = list_history,
    .examples =
        "sacct # your jobs since midnight\n"
        "sacct -j 7 -o JobID,State%20,Elapsed,ExitCode # one job or array, however old\n"
        "sacct -aX -s FAILED -S now-7days -E now # everybody's failures of the last week",
};

}  // namespace trestle::commands
