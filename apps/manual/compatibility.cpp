// Writes the page that says what works as in Slurm, what differs and what is refused.
#include <algorithm>

#include "apps/commands/syntax/compose.h"
#include "apps/manual/manual.h"
#include "trestle/known_settings.h"
#include "trestle/text.h"

namespace trestle::manual {
namespace {

using namespace commands;

constexpr std::string_view slurm_commands =
    "sacct sacctmgr salloc sattach sbatch sbcast scancel scontrol scrontab scrun sdiag sinfo sprio squeue sreport srun "
    "sshare sstat strigger sview";

constexpr std::string_view opening = R"(# Compatibility with Slurm

What Trestle does with each command, option and setting of Slurm's. [Commands](commands.md) and
[Configuration](configuration.md) say how to use those that work.

| status | meaning |
| --- | --- |
| works | It does what it does in Slurm, or asks for what Trestle does anyway |
| differs | It works, with the difference named |
| not used | It is taken, has no effect, and gets a warning |
| refused | The command fails, or the cluster does not start, with a message that names it |

This page is made from the tables in the source, and a test fails when it is out of step. To bring it up to date, run
`cmake --build build --target compatibility`.
)";

/// For a cell of a table.
std::string escaped(std::string_view text) {
  std::string cell;
  for (const char letter : text) cell.append(letter == '|' ? "\\" : "").push_back(letter);
  return cell;
}

std::string listed(std::vector<std::string> names) {
  std::ranges::sort(names, {}, lower_case);
  for (std::string& name : names) name = compose("`{}`", name);
  return join(names, ", ");
}

std::string row(std::string_view status, const std::vector<std::string>& names) {
  return names.empty() ? "" : compose("| {} | {} |\n", status, listed(names));
}

std::string command_overview() {
  std::vector<std::string> present;
  std::vector<std::string> absent;
  for (const std::string_view name : split(slurm_commands, ' ')) {
    (find_program(name) != nullptr ? present : absent).emplace_back(name);
  }
  return "\n## Commands\n\n| status | commands |\n| --- | --- |\n" + row("works", present) + row("absent", absent);
}

std::string command_section(const Program& program) {
  const std::vector<OptionInfo> options = program.describe_options();
  const auto names_with = [&](Support support) {
    std::vector<std::string> names;
    for (const OptionInfo& option : options) {
      if (option.support == support && option.difference.empty()) names.push_back(compose("--{}", option.name));
    }
    return names;
  };
  std::string text = compose("\n### {}\n\n| status | options |\n| --- | --- |\n", program.name);
  text += row("works", names_with(Support::Works));
  for (const OptionInfo& option : options) {
    if (!option.difference.empty())
      text += compose("| differs | `--{}`: {} |\n", option.name, escaped(option.difference));
  }
  text += row("not used", names_with(Support::Unused)) + row("refused", names_with(Support::Refused));
  if (program.describe_commands == nullptr) return text;
  text += "\nThese commands work, and Slurm's others are refused:\n\n```\n";
  for (const std::string_view usage : program.describe_commands()) text += compose("{}\n", usage);
  return text + "```\n";
}

std::string settings_section(const KnownSettings& settings) {
  std::string text =
      compose("\n### {}\n\n| status | keys |\n| --- | --- |\n", settings.place) + row("works", settings.read);
  for (const auto& [names, harmless_values] : settings.refused) {
    const std::string exception = harmless_values.empty() ? "" : ", unless set to " + listed(harmless_values);
    text += compose("| refused | {}{} |\n", listed(names), exception);
  }
  return text + row("not used", settings.unused);
}

}  // namespace

std::string compatibility_page() {
  std::string page = std::string(opening) + command_overview();
  for (const Program* program : programs()) page += command_section(*program);
  page +=
      "\n## Settings\n\nA key that works may still have a value that is refused or not used. `trestle check` names "
      "each such value.\n";
  for (const KnownSettings& settings : known_settings()) page += settings_section(settings);
  return page;
}

}  // namespace trestle::manual
