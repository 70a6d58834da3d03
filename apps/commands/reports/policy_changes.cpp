// What `sacctmgr add`, `modify` and `delete` print, in Slurm's layout.
#include <algorithm>
#include <set>

#include "apps/commands/reports/policy.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

using Lines = std::vector<std::string>;

struct Headings {
  std::string_view names;
  std::string_view associations;
};

/// For each `PolicyVerb` and `PolicyEntity`.
constexpr Headings headings[3][3] = {
    {{"Adding QOS(s)"}, {"Adding Account(s)", "Associations"}, {"Adding User(s)", "Associations ="}},
    {{"Modified qos..."},
     {"Modified accounts...", "Modified account associations..."},
     {"Modified users...", "Modified user associations..."}},
    {{"Deleting QOS(s)..."},
     {"Deleting accounts...", "Deleting account associations..."},
     {"Deleting users...", "Deleting user associations..."}},
};

/// Those that belong to an account or a user, and not to its associations.
constexpr std::string_view own_settings = "Description Organization DefaultAccount AdminLevel";

void print_list(Output& output, std::string_view heading, std::span<const std::string> lines) {
  if (lines.empty()) return;
  output.line(compose(" {}", heading));
  for (const std::string& line : lines) output.line(printable("  " + line));
}

std::string association_line(const AssociationName& each, PolicyVerb verb, std::string_view cluster) {
  const std::string partition = each.partition.empty() ? "" : " P = " + each.partition;
  const std::size_t last_width = partition.empty() ? 0 : 9;
  if (verb == PolicyVerb::Add) {
    const std::string user = each.user.empty() ? "" : compose("U = {:<9} ", each.user);
    return compose("{}A = {:<10} C = {:<{}}{}", user, each.account, cluster, partition.empty() ? 0 : 10, partition);
  }
  if (each.user.empty())
    return compose("C = {:<10} A = {}{}{}", cluster, each.account, each.parent.empty() ? "" : " of ", each.parent);
  return compose("C = {:<10} A = {:<{}} U = {:<{}}{}", cluster, each.account, verb == PolicyVerb::Modify ? 20 : 10,
                 each.user, last_width, partition);
}

/// An addition also lists what its records get where it is silent.
EditPolicy with_defaults(EditPolicy edit) {
  if (edit.entity == PolicyEntity::Qos && edit.names.size() == 1)
    edit.description = edit.description.value_or(edit.names[0]);
  if (edit.entity != PolicyEntity::Account) return edit;
  edit.description = edit.description.value_or("Account Name");
  edit.organization = edit.organization.value_or("Parent/Account Name");
  edit.parent = edit.parent.value_or("root");
  return edit;
}

/// The settings of the record itself, or those of its associations.
Lines setting_lines(const EditPolicy& edit, bool of_associations) {
  const bool is_qos = edit.entity == PolicyEntity::Qos;
  Lines lines;
  for (const auto& [name, sign, value] : word_settings(with_defaults(edit))) {
    if ((!is_qos && !is_one_of(name, own_settings)) != of_associations) continue;
    int width = of_associations ? 13 : 15;
    if (is_qos) width = name == "Description" ? 14 : 24;
    std::string_view label = name;
    if (name == "DefaultAccount") label = "Default Account";
    if (name == "AdminLevel") label = "Admin Level";
    lines.push_back(compose("{:<{}} {} {}", label, width, sign, value));
  }
  if (is_qos || of_associations) std::ranges::sort(lines);
  return lines;
}

void print_coordinators(Output& output, const EditPolicy& edit, const PolicyEdited& edited) {
  const bool adds = !edit.coordinators.add.empty();
  print_list(output, "Adding Coordinator User(s)", edit.coordinators.add);
  print_list(output, "Removing Coordinators with user name", edit.coordinators.remove);
  print_list(output, adds ? "To Account(s) and all sub-accounts" : "From Account(s)", edited.names);
  Lines removed;
  for (const std::string& user : edit.coordinators.remove) {
    for (const std::string& account : edited.names) removed.push_back(compose("U = {:<9} A = {}", user, account));
  }
  print_list(output, "Removed Coordinators (sub accounts not listed)...", removed);
}

}  // namespace

void print_changes(Output& output, const AccountingLine& line, const EditPolicy& edit, const PolicyEdited& edited) {
  if (line.entity == Entity::Coordinator) {
    print_coordinators(output, edit, edited);
    return;
  }
  const Headings& heading = headings[raw(edit.verb)][raw(edit.entity)];
  const bool adds = edit.verb == PolicyVerb::Add;
  const bool is_user = edit.entity == PolicyEntity::User;
  print_list(output, heading.names, edited.names);
  if (adds) print_list(output, is_user ? "Settings =" : "Settings", setting_lines(edit, false));

  // What goes with a deleted account or user needs no line of its own, unless it lies below.
  Lines associations;
  const std::set<std::string_view> named(edited.names.begin(), edited.names.end());
  for (const AssociationName& each : edited.associations) {
    const bool is_named = is_user ? named.contains(each.user) : each.user.empty();
    if (edit.verb != PolicyVerb::Delete || !is_named)
      associations.push_back(association_line(each, edit.verb, edited.cluster));
  }
  print_list(output,
             line.entity == Entity::Cluster ? "Modified cluster defaults for associations..." : heading.associations,
             associations);
  if (adds) print_list(output, is_user ? "Non Default Settings" : "Settings", setting_lines(edit, true));
}

}  // namespace trestle::commands
