// Prints `scontrol show assoc_mgr`: each limit of each owner as `LIMIT(USAGE)`, with `N` for no limit.
#include <algorithm>

#include "apps/commands/reports/policy.h"
#include "apps/commands/requests/limit_names.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

/// An empty list picks all.
struct UsageSelection {
  std::vector<std::string> sections;
  std::vector<std::string> users;
  std::vector<std::string> accounts;
  std::vector<std::string> qos;

  bool has_section(std::string_view name) const {
    return sections.empty() || std::ranges::any_of(sections, [&](const auto& word) { return abbreviates(word, name); });
  }
};

Result<UsageSelection> parse_selection(std::span<const std::string_view> arguments) {
  UsageSelection selection;
  for (const std::string_view word : arguments) {
    const Setting setting = Setting::of(word);
    std::vector<std::string>* list = nullptr;
    if (abbreviates(setting.key, "flags")) list = &selection.sections;
    if (abbreviates(setting.key, "users")) list = &selection.users;
    if (abbreviates(setting.key, "accounts")) list = &selection.accounts;
    if (abbreviates(setting.key, "qos")) list = &selection.qos;
    if (list == nullptr) return fail(compose("\"{}\" is not one of users=, accounts=, qos= and flags=", word));
    auto names = parse_names(setting.key, setting.value);
    TRESTLE_TRY(names);
    *list = std::move(*names);
  }
  for (const std::string& section : selection.sections) {
    if (!abbreviates(section, "users assoc qos")) {
      return fail(compose("invalid flag '{}': the flags are users, assoc and qos", section));
    }
  }
  return selection;
}

/// Minutes that nothing counts show as `?`.
std::string against(std::optional<std::int64_t> limit, std::optional<std::int64_t> used) {
  return compose("{}({})", limit ? std::to_string(*limit) : "N", used ? std::to_string(*used) : "?");
}

/// Gathers one owner's lines.
class UsageRecord {
 public:
  UsageRecord(const PolicyInfo& policy, Owner owner, std::string heading)
      : policy_(policy), owner_(owner), lines_{std::move(heading)} {}

  void add(std::string_view text, std::size_t indent = 4) { lines_.push_back(std::string(indent, ' ').append(text)); }

  /// The limits that add up over `scope`: one line for the counts of jobs, and one for each limit on TRES.
  void add_counters(Scope scope, const Limits& limits, const Usage& usage, std::size_t indent = 4) {
    std::vector<std::string> counts;
    for (const LimitRule* rule : rules(scope, false)) {
      if (rule->is_duration()) {
        counts.push_back(compose("{}={}", limit_key(*rule, owner_),
                                 against(find_value(limits, rule->limit), usage.spent_wall_minutes)));
        continue;
      }
      if (rule->measure == Measure::AccruingJobs) continue;
      const bool counts_running = rule->measure == Measure::RunningJobs;
      const std::int64_t used = counts_running ? usage.running_jobs : usage.submitted_jobs;
      counts.push_back(compose("{}={}", limit_key(*rule, owner_), against(find_value(limits, rule->limit), used)));
      // Those who read this line by position expect the limit on accruing jobs here.
      for (const LimitRule* accrual : counts_running ? rules(scope, false) : std::vector<const LimitRule*>()) {
        if (accrual->measure != Measure::AccruingJobs) continue;
        counts.push_back(compose("{}={}", limit_key(*accrual, owner_),
                                 against(find_value(limits, accrual->limit), usage.accruing_jobs)));
      }
    }
    add(join(counts, " "), indent);
    for (const LimitRule* rule : rules(scope, true)) {
      add(compose("{}={}", limit_key(*rule, owner_), tres_usage(*rule, limits, usage)), indent);
    }
  }

  /// The limits on one job, which have no usage. Values are plain minutes and MiB.
  void add_job_limits(const Limits& limits) {
    for (const LimitRule& rule : limit_rules()) {
      if (!applies(rule) || (rule.scope != Scope::Job && rule.scope != Scope::Node)) continue;
      std::vector<std::string> values;
      for (const LimitValue& value : limits) {
        if (value.limit != rule.limit) continue;
        values.push_back(compose("{}{}{}", value.tres, value.tres.empty() ? "" : "=", value.value));
      }
      add(compose("{}={}", limit_key(rule, owner_), join(values)));
    }
  }

  void add_holders(std::string_view title, Scope scope, std::span<const Usage> holders) {
    add(title);
    if (holders.empty()) add(scope == Scope::Account ? "No Accounts" : "No Users", 8);
    for (const Usage& holder : holders) {
      add(holder.holder, 6);
      add_counters(scope, holder.limits, holder, 8);
    }
  }

  void print(Output& output, RecordStyle style) {
    if (style == RecordStyle::Block) {
      for (const std::string& line : lines_) output.line(printable(line));
      return;
    }
    for (std::string& line : lines_) line = std::string(trim(line));
    print_record(output, lines_, style);
  }

 private:
  bool applies(const LimitRule& rule) const { return owner_ == Owner::Qos || rule.for_associations(); }

  std::vector<const LimitRule*> rules(Scope scope, bool per_tres) const {
    std::vector<const LimitRule*> found;
    for (const LimitRule& rule : limit_rules()) {
      if (applies(rule) && rule.scope == scope && rule.per_tres() == per_tres) found.push_back(&rule);
    }
    return found;
  }

  std::string tres_usage(const LimitRule& rule, const Limits& limits, const Usage& usage) const {
    std::vector<std::string> items;
    for (const std::string_view name : listed_tres(policy_.tres)) {
      const auto index = static_cast<std::size_t>(std::ranges::find(policy_.tres, name) - policy_.tres.begin());
      std::optional<std::int64_t> used;
      const std::vector<std::int64_t>& amounts = rule.measure == Measure::Tres           ? usage.tres
                                                 : rule.measure == Measure::SpentMinutes ? usage.spent_minutes
                                                                                         : usage.booked_minutes;
      if (rule.measure == Measure::Tres || !amounts.empty()) used = index < amounts.size() ? amounts[index] : 0;
      items.push_back(compose("{}={}", name, against(find_value(limits, rule.limit, name), used)));
    }
    return join(items);
  }

  const PolicyInfo& policy_;
  Owner owner_;
  std::vector<std::string> lines_;
};

UsageRecord association_record(const PolicyInfo& policy, const AssociationInfo& association) {
  const Association& own = association.own;
  UsageRecord record(policy, Owner::Association,
                     compose("ClusterName={} Account={} UserName={} Partition={} ID={}", policy.cluster, own.account,
                             own.user, own.partition, association.id));
  record.add(compose("ParentAccount={} SharesRaw={}", own.parent, own.shares));
  record.add_counters(Scope::Group, own.limits, association.usage);
  record.add_counters(Scope::User, association.effective.limits, association.usage);
  record.add_job_limits(association.effective.limits);
  return record;
}

UsageRecord qos_record(const PolicyInfo& policy, const QosInfo& info) {
  UsageRecord record(policy, Owner::Qos, compose("QOS={}({})", info.qos.name, info.id));
  record.add_counters(Scope::Group, info.qos.limits, info.usage);
  record.add_job_limits(info.qos.limits);
  if (!info.qos.preempts.empty()) record.add("Preempt=" + join(info.qos.preempts));
  record.add(compose("PreemptMode={}", preempt_mode_name(info.qos.preempt_mode.value_or(PreemptMode::Off))));
  record.add(compose("Priority={}", info.qos.priority));
  record.add_holders("Account Limits", Scope::Account, info.accounts);
  record.add_holders("User Limits", Scope::User, info.users);
  return record;
}

}  // namespace

Result<> print_usage(Output& output, const PolicyInfo& policy, std::span<const std::string_view> arguments,
                     RecordStyle style) {
  const auto selection = parse_selection(arguments);
  TRESTLE_TRY(selection);
  output.line("Current Association Manager state");
  if (selection->has_section("users")) {
    output.line("\nUser Records\n");
    for (const User& user : policy.users) {
      if (!is_picked(selection->users, user.name)) continue;
      output.line(printable(compose("UserName={} DefAccount={} AdminLevel={}", user.name, user.default_account,
                                    admin_level_name(user.admin_level))));
    }
  }
  if (selection->has_section("assoc")) {
    output.line("\nAssociation Records\n");
    for (const AssociationInfo& association : policy.associations) {
      const Association& own = association.own;
      if (is_picked(selection->accounts, own.account) && (own.user.empty() || is_picked(selection->users, own.user))) {
        association_record(policy, association).print(output, style);
      }
    }
  }
  if (selection->has_section("qos")) {
    output.line("\nQOS Records\n");
    for (const QosInfo& info : policy.qos) {
      if (is_picked(selection->qos, info.qos.name)) qos_record(policy, info).print(output, style);
    }
  }
  return {};
}

}  // namespace trestle::commands
