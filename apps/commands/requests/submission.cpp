// Finds the batch script, and applies its directives, the environment and the command line in turn.
#include "apps/commands/requests/submission.h"

#include <utility>

#include "apps/commands/requests/directives.h"
#include "apps/commands/requests/job_environment.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

using JobLine = CommandLine<JobOption>;

Result<JobLine> read_line(Words words) {
  auto line = JobLine::read(job_options(), words, Operands::EndOptions);
  TRESTLE_TRY(line);
  if (line->operands().empty()) return line;
  if (line->operands().front() == ":") return not_supported("A heterogeneous job");
  if (line->operands().front().empty()) return fail("Unable to open file \"\": the name of the script is empty");
  return line;
}

struct FoundScript {
  std::string path;
  std::string text;
};

/// Looks in the current folder and in the job's, and for a bare name also along PATH.
Result<FoundScript> find_script(std::string_view name, std::string_view work_dir, Environment environment,
                                const FileSource& read_file) {
  std::vector<std::string_view> folders{""};
  if (!name.starts_with('/') && !work_dir.empty()) folders.push_back(work_dir);
  if (name.find('/') == std::string_view::npos) {
    for (const auto folder : split(find_variable(environment, "PATH").value_or(""), ':')) folders.push_back(folder);
  }
  for (const std::string_view folder : folders) {
    std::string path = compose("{}{}{}", folder, folder.empty() ? "" : "/", name);
    const auto text = read_file(path);
    // A folder of PATH that is closed to the user does not hold the script.
    if (folder.empty() || folder == work_dir) TRESTLE_TRY(text);
    if (!text || !*text) continue;
    auto script = clean_script(**text);
    if (!script) return folder.empty() ? fail(script.error()) : fail_at(script.error(), path);
    return FoundScript{std::move(path), std::move(*script)};
  }
  const bool is_mistyped_option = !name.starts_with('-') && as_typed(name).starts_with('-');
  return fail(compose("Unable to open file {}: {}", name,
                      is_mistyped_option ? "it opens with a typographic dash; an option takes plain ones"
                                         : "No such file or directory"));
}

/// Replaces the names of files of nodes with their nodes.
Result<> read_host_files(JobDraft& draft, const FileSource& read_file) {
  const auto replace = [&](std::optional<std::string>& list, const std::string& path) {
    return read_host_file(read_file, path).map([&](std::string hosts) { list = std::move(hosts); });
  };
  if (!draft.node_file.empty()) TRESTLE_TRY(replace(draft.changes.required_nodes, draft.node_file));
  for (std::optional<std::string>* list : {&draft.changes.required_nodes, &draft.changes.excluded_nodes}) {
    if (*list && (*list)->find('/') != std::string::npos) TRESTLE_TRY(replace(*list, **list));
  }
  return {};
}

Result<std::string> read_export_file(const std::string& name, const FileSource& read_file) {
  if (name.empty()) return std::string();
  const auto descriptor = parse_integer(name);
  if (descriptor && *descriptor < 3) return Given{"export-file", name}.invalid("a file, or a descriptor from 3 on");
  return read_named_file(read_file, descriptor ? "/dev/fd/" + name : name);
}

/// Takes the script's path and arguments from the operands, and names the job if no option has.
Result<SubmitJob> finish(JobDraft& draft, std::span<const std::string_view> operands) {
  if (draft.wrap && !operands.empty()) return fail("Script arguments not permitted with --wrap option");
  std::string_view default_name = draft.wrap ? "wrap" : "sbatch";
  if (draft.wrap) draft.submission.script = compose("#!/bin/sh\n{}\n", *draft.wrap);
  JobProgram& program = draft.submission.program;
  if (!operands.empty()) {
    const std::string_view path = operands.front();
    if (program.command.empty()) program.command = path;
    program.arguments.assign(operands.begin() + 1, operands.end());
    default_name = path.substr(path.rfind('/') + 1);
  }
  if (!draft.changes.name) draft.changes.name = default_name;
  if (program.warning.signal != 0 && !program.warning.script_only) {
    draft.warnings.emplace_back("--signal without B: is for job steps, and there are none; B: signals the script");
  }
  return to_submission(draft);
}

}  // namespace

Result<Submission> parse_submission(Words words, Environment environment, const FileSource& read_file) {
  const auto line = read_line(words);
  TRESTLE_TRY(line);
  // The command line is tried first by itself: it says whether there is a script, and --help must not wait for one.
  JobDraft trial;
  TRESTLE_TRY(line->apply(trial));
  if (trial.manner.lists_gres) return Submission{.manner = trial.manner};

  JobDraft draft;
  if (!trial.wrap) {
    auto script =
        line->operands().empty()
            ? read_named_file(read_file, "").and_then(clean_script).map([](std::string text) {
                return FoundScript{.text = std::move(text)};
              })
            : find_script(line->operands().front(), trial.submission.program.work_dir, environment, read_file);
    TRESTLE_TRY(script);
    draft.source = Source::Script;
    draft.ignores_pbs = trial.ignores_pbs || find_variable(environment, "SBATCH_IGNORE_PBS");
    TRESTLE_TRY(apply_directives(script->text, script->path.empty() ? "standard input" : script->path, draft));
    draft.submission.script = std::move(script->text);
    draft.submission.program.command = std::move(script->path);
  }
  draft.source = Source::Variables;
  TRESTLE_TRY(apply_environment(job_options(), environment, draft));
  draft.source = Source::CommandLine;
  TRESTLE_TRY(line->apply(draft));

  TRESTLE_TRY(read_host_files(draft, read_file));
  const auto exported = read_export_file(draft.export_file, read_file);
  TRESTLE_TRY(exported);
  TRESTLE_TRY(choose_environment(draft, environment, *exported));
  auto job = finish(draft, line->operands());
  TRESTLE_TRY(job);
  return Submission{{std::move(draft.clusters), std::move(draft.warnings)},
                    std::move(*job),
                    std::move(draft.manner),
                    std::move(draft.uses)};
}

Result<SubmitJob> parse_bare_submission(Words words, Time now) {
  const auto line = read_line(words);
  TRESTLE_TRY(line);
  JobDraft draft{.now = now};
  TRESTLE_TRY(line->apply(draft));
  if (const JobDraft::Use* use = draft.last_use("nodefile uid gid wait test-only")) {
    return fail(compose("--{} needs the real sbatch", use->option->name));
  }
  return finish(draft, line->operands());
}

}  // namespace trestle::commands
