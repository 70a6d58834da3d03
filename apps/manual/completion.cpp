// Writes the script that completes command lines in bash.
#include <set>

#include "apps/commands/programs/delegates.h"
#include "apps/commands/syntax/compose.h"
#include "apps/manual/manual.h"
#include "trestle/text.h"

namespace trestle::manual {
namespace {

using namespace commands;

// Bash makes a word of each `=`. Where nothing is offered, it completes the names of files.
constexpr std::string_view script =
    R"sh(# Completion for trestle and its Slurm commands. The build writes it from their tables of options.
_trestle() {{
  local command=${{1##*/}} word=$2 first=1 options='' verbs='' at
  if [[ $command == trestle ]]; then
    if ((COMP_CWORD == 1)); then
      mapfile -t COMPREPLY < <(compgen -W '{} --help --version' -- "$word")
      return
    fi
    command=${{COMP_WORDS[1]}} first=2
  fi
  case $command in
{}    {}) options=$("$1" "$command" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*') ;;
  esac
  COMPREPLY=()
  [[ $3 == = || ${{COMP_WORDS[COMP_CWORD]}} == = ]] && return
  if [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$options" -- "$word")
    [[ ${{COMPREPLY[0]-}} == *= ]] && compopt -o nospace 2>/dev/null
    return 0
  fi
  for ((at = first; at < COMP_CWORD; ++at)); do
    [[ " $verbs " == *" ${{COMP_WORDS[at]}} "* ]] && return
  done
  mapfile -t COMPREPLY < <(compgen -W "$verbs" -- "$word")
}}
complete -o default -F _trestle trestle {}
)sh";

/// A command's usage opens with its verb, or with several between bars.
std::vector<std::string> verbs_of(const Program& program) {
  if (program.describe_commands == nullptr) return {};
  std::set<std::string_view> verbs;
  for (const std::string_view usage : program.describe_commands()) {
    const std::vector<std::string_view> words = split(usage, ' ');
    for (std::size_t at = 0; at < words.size() && (at == 0 || words[at - 1] == "|"); at += 2) verbs.insert(words[at]);
  }
  return {verbs.begin(), verbs.end()};
}

std::vector<std::string> options_of(const Program& program) {
  std::vector<std::string> words;
  for (const OptionInfo& option : program.describe_options()) {
    const bool needs_value = !option.value.empty() && !option.value.starts_with('[');
    if (!option.help.empty()) words.push_back(compose("--{}{}", option.name, needs_value ? "=" : ""));
  }
  return words;
}

}  // namespace

std::string completion_script() {
  std::vector<std::string> own_names;
  for (const Delegate& delegate : delegates) own_names.emplace_back(delegate.name);
  std::vector<std::string> slurm_names;
  std::string cases;
  for (const Program* program : programs()) {
    slurm_names.emplace_back(program->name);
    cases += compose("    {}) options='{}' verbs='{}' ;;\n", program->name, join(options_of(*program), " "),
                     join(verbs_of(*program), " "));
  }
  return compose(script, join(own_names, " ") + " " + join(slurm_names, " "), cases, join(own_names, "|"),
                 join(slurm_names, " "));
}

}  // namespace trestle::manual
