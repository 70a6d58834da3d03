#include "engine/limits/precedence.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/base/lists.h"

namespace trestle::engine {
namespace {

// Limits that slurm.conf sets. They are judged like the table's, and nothing overrides them but a QOS's flag.
constexpr LimitRule max_time{{}, "MaxTime", "", Scope::Job, Measure::WallMinutes, {"PartitionTimeLimit"}};
constexpr LimitRule max_nodes{{}, "MaxNodes", "", Scope::Job, Measure::Tres, {"PartitionNodeLimit"}};
constexpr LimitRule min_nodes{{}, "MinNodes", "", Scope::Job, Measure::Tres, {"PartitionNodeLimit"}, {}, true};
constexpr LimitRule licenses{{}, "Licenses", "", Scope::Group, Measure::Tres, {"Licenses"}};
constexpr LimitRule max_job_count{{}, "MaxJobCount", "", Scope::Group, Measure::SubmittedJobs, {"MaxJobCount"}};

std::vector<AssociationId> lineage(AssociationId id, const Policy& policy) {
  std::vector<AssociationId> chain = policy.ancestors(policy[id]);
  chain.insert(chain.begin(), id);
  return chain;
}

class Ruler {
 public:
  Ruler(const TermsKey& key, const Policy& policy, const Cluster& cluster)
      : key_(key), policy_(policy), cluster_(cluster), job_qos_(policy[key.qos]) {}

  std::vector<Ruling> run() && {
    if (const auto partition = cluster_.find_partition(key_.partition)) add_partition(*partition);
    const auto settings = std::ssize(rulings_);
    for (const QosId qos : charged_qos(key_, policy_, cluster_)) add_qos(qos);
    const auto chain = lineage(key_.association, policy_);
    for (const AssociationId level : chain) add_association(level);
    // As in Slurm, counts of jobs and wall times come before all limits on TRES.
    auto first_on_tres = rulings_.begin() + settings;
    for (auto ruling = first_on_tres; ruling != rulings_.end(); ++ruling) {
      if (!ruling->check.rule->per_tres()) std::rotate(first_on_tres++, ruling, ruling + 1);
    }
    add_cluster(chain.back());
    return std::move(rulings_);
  }

 private:
  void add_setting(const LimitRule& rule, TresId tres, std::int64_t cap, Source source,
                   std::optional<CounterKey> counter = {}) {
    rulings_.push_back({{{rule.measure, tres}, {}, cap, &rule, rule.qos_reasons[0], source}, std::move(counter)});
  }

  void add_partition(PartitionId id) {
    const PartitionConfig& partition = *cluster_.partition(id).config;
    const auto add = [&](const LimitRule& rule, TresId tres, std::int64_t cap, QosFlag waiver) {
      add_setting(rule, tres, cap, {Authority::Partition, raw(id)});
      if (contains(job_qos_.flags, waiver)) rulings_.back().overridden_by = Source::of(key_.qos);
    };
    if (partition.max_nodes) add(max_nodes, node_tres, *partition.max_nodes, QosFlag::PartitionMaxNodes);
    if (partition.min_nodes > 1) add(min_nodes, node_tres, partition.min_nodes, QosFlag::PartitionMinNodes);
    if (partition.max_time != unlimited_time) add(max_time, 0, partition.max_time.count(), QosFlag::PartitionTimeLimit);
  }

  // Every job is charged to the root account, so its counter is the cluster's.
  void add_cluster(AssociationId root) {
    const CounterKey everyone{Source::of(root)};
    const Config& config = cluster_.config();
    for (const LicenseConfig& license : config.licenses) {
      add_setting(licenses, *cluster_.tres().find(TresCatalog::license_name(license.name)), license.count,
                  {Authority::Cluster}, everyone);
    }
    if (config.max_job_count) add_setting(max_job_count, 0, *config.max_job_count, {Authority::Cluster}, everyone);
  }

  void add_qos(QosId id) {
    const Association& user = policy_[key_.association];
    Limits limits = policy_[id].limits;
    apply_changes(limits, limits_for_holder(policy_[id], Scope::Account, user.account));
    apply_changes(limits, limits_for_holder(policy_[id], Scope::User, user.user));
    add_limits(limits, Source::of(id), [&](Scope scope) {
      return CounterKey{Source::of(id), scope,
                        scope == Scope::Account ? user.account
                        : scope == Scope::User  ? user.user
                                                : ""};
    });
  }

  // A per-user limit that an account hands down counts each user's own jobs.
  void add_association(AssociationId id) {
    add_limits(policy_[id].limits, Source::of(id),
               [&](Scope scope) { return CounterKey{Source::of(scope == Scope::Group ? id : key_.association)}; });
  }

  template <class CounterFor>
  void add_limits(const Limits& limits, Source source, CounterFor counter_for) {
    if (limits.empty()) return;
    for (const LimitRule& rule : limit_rules()) {
      if (rule.measure == Measure::AccruingJobs && cluster_.config().priority.has_flag("ACCRUE_ALWAYS")) continue;
      const auto first = std::ssize(rulings_);
      for (const LimitValue& value : limits) {
        if (value.limit != rule.limit) continue;
        const auto tres = rule.per_tres() ? cluster_.tres().find(value.tres) : cpu_tres;
        if (!tres) continue;  // It has left the configuration, so no job holds any.
        Ruling ruling{check_of(rule, *tres, value, source)};
        if (rule.scope != Scope::Job && rule.scope != Scope::Node) ruling.counter = counter_for(rule.scope);
        ruling.overridden_by = find_override(ruling.check);
        rulings_.push_back(std::move(ruling));
      }
      std::ranges::sort(rulings_.begin() + first, rulings_.end(), {},
                        [](const Ruling& each) { return each.check.gauge.tres; });
    }
  }

  Check check_of(const LimitRule& rule, TresId tres, const LimitValue& value, Source source) const {
    const bool is_qos = source.authority == Authority::Qos;
    const auto kind = rule.per_tres() ? static_cast<std::size_t>(kind_of_tres(value.tres)) : 0;
    std::int64_t cap = value.value;
    if (!is_qos && rule.per_tres() && job_qos_.limit_factor) {
      cap = static_cast<std::int64_t>(
          std::min<double>(std::floor(static_cast<double>(cap) * *job_qos_.limit_factor + 1e-9), max_amount));
    }
    return {gauge_of(rule, tres, cluster_.config()),
            {},
            cap,
            &rule,
            (is_qos ? rule.qos_reasons : rule.association_reasons)[kind],
            source};
  }

  // An account's group limit does not override that of the account above it: both hold.
  std::optional<Source> find_override(const Check& check) const {
    for (const Ruling& earlier : rulings_) {
      const Check& other = earlier.check;
      if (other.rule != check.rule || other.gauge != check.gauge || earlier.overridden_by) continue;
      if (other.source.authority == Authority::Qos || check.rule->scope != Scope::Group) return other.source;
    }
    return std::nullopt;
  }

  const TermsKey& key_;
  const Policy& policy_;
  const Cluster& cluster_;
  const Qos& job_qos_;
  std::vector<Ruling> rulings_;
};

}  // namespace

std::vector<QosId> charged_qos(const TermsKey& key, const Policy& policy, const Cluster& cluster) {
  const auto partition = cluster.find_partition(key.partition);
  const auto partition_qos = partition ? policy.find_qos(cluster.partition(*partition).config->qos) : std::nullopt;
  if (!partition_qos || *partition_qos == key.qos) return {key.qos};
  if (contains(policy[key.qos].flags, QosFlag::OverPartQos)) return {key.qos, *partition_qos};
  return {*partition_qos, key.qos};
}

std::vector<CounterKey> charged_counters(const TermsKey& key, const Policy& policy, const Cluster& cluster) {
  const Association& user = policy[key.association];
  std::vector<CounterKey> counters;
  for (const QosId qos : charged_qos(key, policy, cluster)) {
    counters.push_back({Source::of(qos), Scope::Group});
    counters.push_back({Source::of(qos), Scope::Account, user.account});
    counters.push_back({Source::of(qos), Scope::User, user.user});
  }
  for (const AssociationId level : lineage(key.association, policy)) counters.push_back({Source::of(level)});
  return counters;
}

std::vector<Ruling> rulings(const TermsKey& key, const Policy& policy, const Cluster& cluster) {
  return Ruler(key, policy, cluster).run();
}

Limits limits_on(const CounterKey& counter, const Policy& policy) {
  if (counter.owner.authority == Authority::Qos) {
    return limits_for_holder(policy[QosId{counter.owner.id}], counter.scope, counter.holder);
  }
  const Association& association = policy[AssociationId{counter.owner.id}];
  const bool is_user = !association.user.empty();
  Limits limits = is_user ? policy.effective(association).limits : association.limits;
  std::erase_if(limits, [&](const LimitValue& value) {
    const Scope scope = rule_of(value.limit).scope;
    return scope != Scope::Group && (!is_user || scope != Scope::User);
  });
  return limits;
}

Gauge gauge_of(const LimitRule& rule, TresId tres, const Config& config) {
  Gauge gauge{rule.measure, tres};
  gauge.adds_bookings = gauge.reads_usage() && config.safe_budgets;
  return gauge;
}

std::optional<Bar> find_bar(const TermsKey& key, const Policy& policy, const Cluster& cluster) {
  const std::string& name = key.partition;
  const auto id = cluster.find_partition(name);
  if (!id) return Bar{"PartitionConfig", fmt::format("partition {} is no longer configured", name)};
  const PartitionConfig& partition = *cluster.partition(*id).config;
  const Association& user = policy[key.association];
  const std::string& qos = policy[key.qos].name;

  const auto names_the_account = [&](const std::vector<std::string>& accounts) {
    return std::ranges::any_of(policy.ancestors(user),
                               [&](AssociationId above) { return contains(accounts, policy[above].account); });
  };
  // As in Slurm, a list of those allowed makes the list of those denied moot.
  if (partition.allow_accounts.empty() ? names_the_account(partition.deny_accounts)
                                       : !names_the_account(partition.allow_accounts)) {
    return Bar{"AccountNotAllowed", fmt::format("partition {} does not allow account {}", name, user.account),
               ErrorCode::InvalidAccount};
  }
  if (partition.allow_qos.empty() ? contains(partition.deny_qos, qos) : !contains(partition.allow_qos, qos)) {
    return Bar{"QOSNotAllowed", fmt::format("partition {} does not allow QOS {}", name, qos), ErrorCode::InvalidQos};
  }
  if (!policy.allows_qos(user, qos)) {
    return Bar{"InvalidQOS", fmt::format("{} may no longer use QOS {} in account {}", user.user, qos, user.account)};
  }
  if (!partition.qos.empty() && !policy.find_qos(partition.qos)) {
    return Bar{"InvalidQOS", fmt::format("partition {} names QOS {}, which does not exist", name, partition.qos)};
  }
  if (partition.state == PartitionState::Down) return Bar{"PartitionDown", fmt::format("partition {} is down", name)};
  if (partition.state == PartitionState::Inactive)
    return Bar{"PartitionInactive", fmt::format("partition {} is inactive", name)};
  return std::nullopt;
}

}  // namespace trestle::engine
