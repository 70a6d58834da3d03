// Writes the QOS and the account tree as the text that `sacctmgr load` reads.
#include <algorithm>

#include "apps/commands/reports/policy.h"
#include "apps/commands/requests/limit_names.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

/// The names that Slurm's own `load` expects.
std::string dump_key(const LimitRule& rule, Owner owner) {
  if (rule.limit == Limit::MaxWall) return "MaxWallDurationPerJob";
  return owner == Owner::Association && rule.scope == Scope::User ? limit_key(rule, owner) : std::string(rule.name);
}

class Dumper {
 public:
  explicit Dumper(const PolicyInfo& policy)
      : policy_(policy), coordinated_(coordinated_accounts(policy, Reach::Direct)) {}

  Result<std::string> run() && {
    text_ = "# QOS, accounts and users. `sacctmgr load` reads this file.";
    for (const QosInfo& info : policy_.qos) add_qos(info.qos);
    for (const AssociationInfo& info : policy_.associations) add_association(info.own);
    if (!unwritable_.empty())
      return fail(compose("a dump cannot hold a line end, or both kinds of quote: {}", unwritable_));
    return std::move(text_.append("\n"));
  }

 private:
  void open_line(std::string_view kind, std::string_view name) { text_ += compose("\n{} - '{}'", kind, name); }

  void add_text(std::string_view key, std::string_view value) {
    if (value.empty()) return;
    const char quote = value.find('\'') == std::string_view::npos ? '\'' : '"';
    if (value.find_first_of(std::string{quote, '\n', '\r'}) != std::string_view::npos) unwritable_ = value;
    text_ += compose(":{0}={1}{2}{1}", key, quote, value);
  }

  // In plain minutes and MiB, as the short forms are rounded.
  void add_limits(const Limits& limits, Owner owner) {
    std::optional<Limit> previous;
    for (const LimitValue& value : limits) {
      text_ += previous == value.limit ? "," : compose(":{}=", dump_key(rule_of(value.limit), owner));
      text_ += compose("{}{}{}", value.tres, value.tres.empty() ? "" : "=", value.value);
      previous = value.limit;
    }
  }

  void add_qos(const Qos& qos) {
    open_line("QOS", qos.name);
    add_text("Description", qos.description);
    add_text("Flags", flag_list(qos));
    text_ += compose(":Priority={}:UsageFactor={}", qos.priority, qos.usage_factor);
    if (qos.limit_factor) text_ += compose(":LimitFactor={}", *qos.limit_factor);
    add_text("Preempt", join(qos.preempts));
    if (qos.preempt_mode) add_text("PreemptMode", preempt_mode_name(*qos.preempt_mode));
    if (qos.preempt_exempt_time) add_text("PreemptExemptTime", format_long_duration(*qos.preempt_exempt_time));
    if (qos.grace_time > Seconds(0)) text_ += compose(":GraceTime={}", qos.grace_time.count());
    if (qos.min_priority_to_reserve > 0) text_ += compose(":MinPrioThresh={}", qos.min_priority_to_reserve);
    add_limits(qos.limits, Owner::Qos);
    add_own_limits(qos, "Account", qos.account_limits);
    add_own_limits(qos, "User", qos.user_limits);
  }

  void add_own_limits(const Qos& qos, std::string_view key, std::span<const OwnLimits> holders) {
    for (const OwnLimits& own : holders) {
      open_line("QOS", qos.name);
      add_text(key, own.holder);
      add_limits(own.limits, Owner::Qos);
    }
  }

  void add_user(const Association& own) {
    open_line("User", own.user);
    add_text("Partition", own.partition);
    const auto user = std::ranges::lower_bound(policy_.users, own.user, {}, &User::name);
    if (user == policy_.users.end()) return;
    add_text("DefaultAccount", user->default_account);
    if (user->admin_level != AdminLevel::None) add_text("AdminLevel", admin_level_name(user->admin_level));
    if (const auto place = coordinated_.find(own.user); place != coordinated_.end())
      add_text("Coordinator", join(place->second));
  }

  void add_association(const Association& own) {
    const std::string& parent = own.user.empty() ? own.parent : own.account;
    if (parent != parent_) open_line("Parent", parent);
    parent_ = parent;
    if (parent.empty()) {
      open_line("Cluster", policy_.cluster);
    } else if (own.user.empty()) {
      open_line("Account", own.account);
      add_text("Description", own.description);
      add_text("Organization", own.organization);
    } else {
      add_user(own);
    }
    add_text("DefaultQOS", own.default_qos);
    text_ += compose(":Fairshare={}", own.shares);
    add_limits(own.limits, Owner::Association);
    if (own.min_priority_to_reserve) text_ += compose(":MinPrioThresh={}", *own.min_priority_to_reserve);
    if (own.priority) text_ += compose(":Priority={}", *own.priority);
    if (own.qos && own.qos->empty()) add_no_qos();
    if (own.qos) add_text("QOS", join(*own.qos));
  }

  // An empty list would inherit, so "no QOS at all" takes each one away.
  void add_no_qos() {
    std::vector<std::string> removals;
    removals.reserve(policy_.qos.size());
    for (const QosInfo& info : policy_.qos) removals.push_back("-" + info.qos.name);
    add_text("QOS", join(removals));
  }

  const PolicyInfo& policy_;
  Coordinations coordinated_;
  std::string text_;
  std::string_view parent_;
  std::string_view unwritable_;
};

}  // namespace

Result<std::string> dump_policy(const PolicyInfo& policy) { return Dumper(policy).run(); }

}  // namespace trestle::commands
