// Writes manual pages.
#include "apps/commands/programs/delegates.h"
#include "apps/commands/syntax/compose.h"
#include "apps/manual/manual.h"
#include "trestle/text.h"

namespace trestle::manual {
namespace {

using namespace commands;

/// A line that roff prints as it stands.
std::string literal(std::string_view text) {
  std::string line = "\\&";
  for (const char letter : text) {
    switch (letter) {
      case '\\': line += "\\e"; break;
      case '-': line += "\\-"; break;
      case '\'': line += "\\(aq"; break;
      case '`': break;
      default: line += letter;
    }
  }
  return line + "\n";
}

std::string entry(std::string_view term, std::string_view meaning) {
  return compose(".TP\n.B\n{}{}", literal(term), literal(meaning));
}

std::string heading(std::string_view name, std::string_view summary, std::string_view synopsis) {
  return compose(
      ".TH {0} 1 \"\" \"Trestle {1}\" \"Trestle's manual\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n.SH SYNOPSIS\n{3}", name,
      TRESTLE_VERSION, summary, literal(synopsis));
}

std::string names_with(Support support, std::span<const OptionInfo> options, std::string_view opening) {
  std::vector<std::string> names;
  for (const OptionInfo& option : options) {
    if (option.support == support) names.push_back(compose("--{}", option.name));
  }
  return names.empty() ? "" : ".PP\n" + literal(compose("{} {}.", opening, join(names, ", ")));
}

std::string option_sections(std::span<const OptionInfo> options) {
  std::string page = ".SH OPTIONS\nA long option may be abbreviated.\n";
  std::string variables;
  for (const OptionInfo& option : options) {
    if (option.help.empty()) continue;
    page += entry(option.spelling(), option.help);
    if (!option.difference.empty()) page += ".br\n" + literal(compose("Unlike in Slurm: {}.", option.difference));
    for (const std::string_view variable : split(option.variable, ' ')) {
      variables += entry(variable, compose("as --{}", option.name));
    }
  }
  page += names_with(Support::Unused, options, "These hints are not used, and get a warning:");
  page += names_with(Support::Refused, options, "These options of Slurm's are refused:");
  return page + ".SH ENVIRONMENT\n" + entry("SLURM_CONF", "the cluster's slurm.conf") + variables;
}

}  // namespace

std::string command_page(const Program& program) {
  const std::vector<std::string_view> usage = split(program.usage, '\n');
  std::string page = heading(program.name, program.summary, compose("[trestle] {} {}", program.name, usage.front()));
  for (const std::string_view line : std::span(usage).subspan(1)) page += ".PP\n" + literal(line);
  if (program.describe_commands != nullptr) {
    page += ".SH COMMANDS\n";
    for (const std::string_view command : program.describe_commands()) {
      for (const std::string_view line : split(command, '\n')) page += ".TP\n" + literal(trim(line));
    }
  }
  page += option_sections(program.describe_options());
  if (!program.examples.empty()) page += ".SH EXAMPLES\n";
  for (const auto& [command, purpose] : examples_of(program)) page += entry(command, purpose);
  return page + ".SH SEE ALSO\n.BR trestle (1)\n";
}

std::string trestle_page() {
  std::string page = heading("trestle", "run a cluster, and its jobs", "trestle COMMAND [ARGUMENTS]");
  page += ".SH COMMANDS\n" + literal("Each takes --help.");
  for (const Delegate& delegate : delegates) page += entry(delegate.name, delegate.summary);
  page += ".SH SLURM'S COMMANDS\nWith libexec/trestle/slurm on PATH, these also go by their bare names.\n";
  for (const Program* program : programs()) {
    page += entry(program->name, compose("{}; see trestle-{}(1)", program->summary, program->name));
  }
  return page;
}

}  // namespace trestle::manual
