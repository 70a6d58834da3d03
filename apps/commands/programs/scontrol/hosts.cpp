// `scontrol` for host lists. These need no controller.
#include <algorithm>

#include "apps/commands/programs/scontrol/actions.h"
#include "apps/commands/syntax/compose.h"
#include "apps/wire/system.h"
#include "trestle/host_list.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

/// A file has a list on each line, and perhaps comments after `#`.
std::string hosts_in_file(std::string_view text) {
  std::vector<std::string> lists;
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view list = trim(line.substr(0, line.find('#')));
    if (!list.empty()) lists.emplace_back(list);
  }
  return join(lists);
}

/// The hosts named, perhaps in a file, or else those of the job that this runs in.
Result<std::vector<std::string>> named_hosts(const Order& order) {
  std::string_view list = order.subject();
  for (const std::string_view variable : {"SLURM_JOB_NODELIST", "SLURM_NODELIST"}) {
    if (list.empty()) list = find_variable(order.call.environment, variable).value_or("");
  }
  if (list.empty()) return fail("host list is empty");
  if (!list.starts_with('/')) return expand_hosts(list);
  const auto file = wire::read_file(std::string(list));
  TRESTLE_TRY(file);
  const std::optional<std::string>& text = *file;
  if (!text) return fail(compose("there is no file {}", list));
  return expand_hosts(hosts_in_file(*text));
}

Result<Exit> show_host_names(const Order& order) {
  const auto names = named_hosts(order);
  TRESTLE_TRY(names);
  for (const std::string& name : *names) order.call.output.line(printable(name));
  return Exit::Success;
}

template <bool IsSorted>
Result<Exit> show_host_list(const Order& order) {
  auto names = named_hosts(order);
  TRESTLE_TRY(names);
  if (IsSorted) std::ranges::sort(*names, host_precedes);
  order.call.output.line(printable(fold_hosts(*names)));
  return Exit::Success;
}

constexpr Action actions[] = {
    {"show", "hostnames", 5, show_host_names, "show hostnames | hostlist | hostlistsorted [HOSTS | /FILE]", 1},
    {"show", "hostlist", 5, show_host_list<false>, {}, 1},
    {"show", "hostlistsorted", 9, show_host_list<true>, {}, 1},
};

}  // namespace

std::span<const Action> host_actions() { return actions; }

}  // namespace trestle::commands
