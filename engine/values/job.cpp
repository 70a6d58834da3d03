#include "trestle/job.h"

#include <algorithm>
#include <array>

#include "trestle/text.h"

namespace trestle {
namespace {

struct StateWords {
  std::string_view name;
  std::string_view code;
};

constexpr auto state_words = std::to_array<StateWords>({{"PENDING", "PD"},
                                                        {"RUNNING", "R"},
                                                        {"COMPLETING", "CG"},
                                                        {"COMPLETED", "CD"},
                                                        {"FAILED", "F"},
                                                        {"CANCELLED", "CA"},
                                                        {"TIMEOUT", "TO"},
                                                        {"NODE_FAIL", "NF"},
                                                        {"SUSPENDED", "S"},
                                                        {"PREEMPTED", "PR"},
                                                        {"DEADLINE", "DL"},
                                                        {"REQUEUED", "RQ"}});

constexpr std::size_t max_padding = 10;
constexpr TaskIndex no_index = 4'294'967'294;  // What %a gives outside an array, in Slurm too.

// A name stands for one file name: it must not lead into another folder.
std::string as_file_name(std::string_view text) {
  std::string name(text);
  std::ranges::replace(name, '/', '_');
  return name;
}

std::optional<std::string> pattern_value(char letter, std::size_t width, const PatternValues& values) {
  const auto number = [&](std::uint64_t value) {
    const std::string text = std::to_string(value);
    return std::string(width - std::min(width, text.size()), '0') + text;
  };
  switch (letter) {
    case '%': return "%";
    case 'A': return number(raw(values.array_id == JobId{} ? values.id : values.array_id));
    case 'a': return number(values.index.value_or(no_index));
    case 'b': return number(values.index.value_or(no_index) % 10);
    case 'J':
    case 'j': return number(raw(values.id));
    case 'n':
    case 't': return number(0);
    case 'N': return values.node.empty() ? std::nullopt : std::optional(as_file_name(values.node));
    case 's': return "batch";
    case 'u': return as_file_name(values.user);
    case 'x': return as_file_name(values.name);
    default: return std::nullopt;
  }
}

std::string fill_pattern(std::string_view pattern, const PatternValues& values) {
  std::string path;
  if (pattern.find('\\') != std::string_view::npos) {  // A backslash turns all replacement off.
    std::ranges::remove_copy(pattern, std::back_inserter(path), '\\');
    return path;
  }
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::size_t letter = pattern[at] == '%' ? pattern.find_first_not_of("0123456789", at + 1) : pattern.size();
    std::optional<std::string> value;
    if (letter < pattern.size()) {
      const auto width = static_cast<std::size_t>(parse_integer(pattern.substr(at + 1, letter - at - 1)).value_or(0));
      value = pattern_value(pattern[letter], std::min(width, max_padding), values);
    }
    if (value) {
      path += *value;
      at = letter;
    } else {
      path += pattern[at];
    }
  }
  return path;
}

}  // namespace

std::string_view state_name(JobState state) { return state_words.at(static_cast<std::size_t>(state)).name; }
std::string_view state_code(JobState state) { return state_words.at(static_cast<std::size_t>(state)).code; }

std::vector<JobState> all_job_states() {
  std::vector<JobState> states(state_words.size());
  for (std::size_t at = 0; at < states.size(); ++at) states[at] = static_cast<JobState>(at);
  return states;
}

std::optional<JobRef> JobRef::parse(std::string_view text) {
  const std::size_t underscore = text.find('_');
  const auto number = parse_integer(text.substr(0, underscore));
  if (!number || *number <= 0) return std::nullopt;
  JobRef job{JobId(*number)};
  if (underscore == std::string_view::npos) return job;
  std::string_view tasks = text.substr(underscore + 1);
  if (tasks == "*") return job;
  if (tasks.starts_with('[') && tasks.ends_with(']')) {
    tasks = tasks.substr(1, tasks.size() - 2);
    tasks = tasks.substr(0, tasks.find('%'));  // As squeue prints a throttled array.
  }
  auto parsed = IndexSet::parse(tasks);
  if (!parsed) return std::nullopt;
  job.indices = std::move(*parsed);
  return job;
}

std::string JobRef::to_string() const {
  std::string number = std::to_string(raw(id));
  if (!indices) return number;
  return indices->size() == 1 ? number + '_' + indices->to_string() : number + "_[" + indices->to_string() + ']';
}

StreamPaths stream_paths(const JobProgram& program, const PatternValues& values) {
  const auto resolve = [&](std::string_view pattern) {
    if (equals_ignoring_case(pattern, "none")) return std::string("/dev/null");
    std::string path = fill_pattern(pattern, values);
    if (pattern.starts_with('/')) return path;
    return program.work_dir + (program.work_dir.ends_with('/') ? "" : "/") + path;
  };
  const std::string_view default_output = values.array_id == JobId{} ? "slurm-%j.out" : "slurm-%A_%a.out";
  StreamPaths paths;
  paths.input = program.input.empty() ? "/dev/null" : resolve(program.input);
  paths.output = resolve(program.output.empty() ? default_output : program.output);
  paths.error = program.error.empty() ? paths.output : resolve(program.error);
  return paths;
}

}  // namespace trestle
