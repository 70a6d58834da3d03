// `sacctmgr`'s options, verbs, entities and conditions.
#include "apps/commands/requests/accounting.h"

#include <algorithm>

#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

constexpr Option<AccountingLine> table[] = {
    {"immediate", 'i', {}, {}, set_flag<&AccountingLine::immediate>, "make a change without asking"},
    {"noheader", 'n', {}, {}, set_flag<&AccountingLine::no_header>, "print no header"},
    {"parsable", 'p', {}, {}, set_flag<&AccountingLine::parsable>, "end each field with |"},
    {"parsable2", 'P', {}, {}, set_flag<&AccountingLine::parsable_without_end>, "put | between fields"},
    {"quiet", 'Q', {}, {}, set_flag<&AccountingLine::quiet>, "do not list what was changed"},
    {"associations", 's', {}, {}, set_flag<&AccountingLine::with_associations>, "the same as WithAssoc"},
    {"help", 'h', {}, {}, ask_for_help, "show this text"},
    {"usage", 0, {}, {}, ask_for_help},
    {"version", 'V', {}, {}, ask_for_version, "show the version"},
    {"verbose", 'v', {}, {}, report_unused},
    {"json", 0, "[PARSER]"},
    {"readonly", 'r', {}, {}, set_flag<&AccountingLine::read_only>, "refuse every change"},
    {"yaml", 0, "[PARSER]"},
};

struct EntityName {
  std::string_view names;
  std::size_t shortest;
  Entity entity;
};

constexpr EntityName entities[] = {
    {"qos", 1, Entity::Qos},
    {"accounts acct", 2, Entity::Account},
    {"users", 1, Entity::User},
    {"associations", 2, Entity::Association},
    {"clusters", 2, Entity::Cluster},
    {"tres", 3, Entity::Tres},
    {"coordinators", 3, Entity::Coordinator},
    {"transactions txn", 3, Entity::Transaction},
};

constexpr std::string_view refused_verbs = "archive clear ping reconfigure rollup shutdown";
constexpr std::string_view refused_entities =
    "configuration events federations instances jobs problems reservations resources runawayjobs stats wckeys";

Result<std::optional<PolicyVerb>> find_verb(std::string_view word) {
  if (abbreviates(word, "show list", 2)) return std::nullopt;
  if (abbreviates(word, "add create", 2)) return PolicyVerb::Add;
  if (abbreviates(word, "modify update")) return PolicyVerb::Modify;
  if (abbreviates(word, "delete remove", 3)) return PolicyVerb::Delete;
  if (is_one_of(word, "help")) return stop_for(stop::help);
  if (is_one_of(word, "version")) return stop_for(stop::version);
  if (abbreviates(word, refused_verbs, 2)) return not_supported(compose("sacctmgr {}", word));
  return fail_plainly(compose("invalid keyword: {}", word));
}

std::optional<Entity> find_entity(std::string_view word) {
  for (const EntityName& known : entities) {
    if (abbreviates(word, known.names, known.shortest)) return known.entity;
  }
  return std::nullopt;
}

}  // namespace

std::span<const Option<AccountingLine>> accounting_options() { return table; }

Result<AccountingLine> parse_accounting_line(Words words) {
  AccountingLine line;
  const auto operands = read_options(accounting_options(), words, {}, line);
  TRESTLE_TRY(operands);
  if (operands->empty()) {
    line.action = AccountingAction::ReadCommands;
    return line;
  }
  const std::string_view verb_word = operands->front();
  if (abbreviates(verb_word, "dump load", 2)) {
    line.action = abbreviates(verb_word, "dump") ? AccountingAction::Dump : AccountingAction::Load;
    line.arguments.assign(operands->begin() + 1, operands->end());
    return line;
  }
  const auto verb = find_verb(verb_word);
  TRESTLE_TRY(verb);
  line.verb = *verb;
  if (line.verb) line.action = AccountingAction::Change;

  const Setting subject = Setting::of(operands->size() > 1 ? (*operands)[1] : "");
  const auto entity = find_entity(subject.key);
  const bool is_possible =
      entity == Entity::Coordinator
          ? line.verb && line.verb != PolicyVerb::Modify
          : !line.verb || entity <= Entity::User || (entity == Entity::Cluster && line.verb != PolicyVerb::Delete);
  if (entity && is_possible) {
    line.entity = *entity;
    // `user=alice` names the entity and picks one.
    line.arguments.assign(operands->begin() + (subject.operation == Operator::None ? 2 : 1), operands->end());
    return line;
  }
  if (entity == Entity::Cluster) return fail("a controller keeps one cluster, which cannot be deleted");
  if (entity == Entity::Tres) return fail("the TRES come from slurm.conf: Gres= on the nodes, and Licenses=");
  if (entity == Entity::Transaction) return fail("transactions can only be shown");
  if (entity || abbreviates(subject.key, refused_entities, 3)) {
    return not_supported(compose("sacctmgr {} {}", verb_word, subject.key));
  }
  return fail_plainly(
      compose("No valid entity in {} command\nThe entities are qos, account{}", line.verb ? verb_word : "list",
              line.verb ? ", user, coordinator and cluster" : ", user, association, cluster, tres and transactions"));
}

std::optional<Condition> find_condition(const Setting& setting, Entity entity) {
  if (setting.operation == Operator::None) return Condition::Name;
  if (setting.operation != Operator::Assign) return std::nullopt;
  const auto named = find_entity(setting.key);
  if (named == entity || abbreviates(setting.key, "names")) return Condition::Name;
  if (named == Entity::Account) return Condition::Account;
  if (named == Entity::User) return Condition::User;
  if (named == Entity::Cluster) return Condition::Cluster;
  if (abbreviates(setting.key, "partitions", 4)) return Condition::Partition;
  return std::nullopt;
}

Setting unquoted_setting(std::string_view word) {
  Setting setting = Setting::of(word);
  std::string_view& value = setting.value;
  if (value.size() >= 2 && value.front() == value.back() && (value.front() == '"' || value.front() == '\'')) {
    value = value.substr(1, value.size() - 2);
  }
  return setting;
}

}  // namespace trestle::commands
