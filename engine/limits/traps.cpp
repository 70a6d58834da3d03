// Finds traps by settling precedence for every association, QOS and partition that a job could combine.
#include "trestle/traps.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/base/lists.h"
#include "engine/limits/precedence.h"
#include "engine/limits/wording.h"
#include "trestle/text.h"

namespace trestle {
namespace {

using namespace engine;

Policy policy_of(const PolicyInfo& info) {
  PolicyChanges records;
  for (const QosInfo& each : info.qos) records.qos.push_back({next_id<QosId>(records.qos), each.qos});
  for (const AssociationInfo& each : info.associations)
    records.associations.push_back({next_id<AssociationId>(records.associations), each.own});
  for (const User& user : info.users) records.users.push_back({user.name, user});
  Policy policy;
  policy.apply(records);
  return policy;
}

// Whether all that `inner` counts is counted by `outer` too.
bool lies_within(const Ruling& inner, const Ruling& outer, const Policy& policy) {
  if (!inner.counter) return outer.check.rule->scope != Scope::Node || inner.check.rule->scope == Scope::Node;
  if (!outer.counter || outer.check.rule->scope != Scope::Group) return false;
  const Source own = inner.counter->owner;
  const Source other = outer.counter->owner;
  if (own.authority == Authority::Qos || other.authority == Authority::Qos) return own == other;
  return contains(policy.ancestors(policy[AssociationId{own.id}]), AssociationId{other.id});
}

class Finder {
 public:
  Finder(const Config& config, const PolicyInfo& info)
      : cluster_(config), policy_(policy_of(info)), demands_(cluster_) {}

  std::vector<std::string> run() && {
    for (const PartitionConfig& partition : cluster_.config().partitions) {
      check_names(partition);
      check_placement(partition);
    }
    std::set<std::string> accounts_with_members;
    for (const auto& association : policy_.all_associations()) {
      accounts_with_members.insert(association->user.empty() ? association->parent : association->account);
    }
    for (std::uint32_t id = 0; id < policy_.all_associations().size(); ++id) {
      const Association& association = policy_[AssociationId{id}];
      check_tres(association.limits, Source::of(AssociationId{id}));
      // An empty account stands in for its users to come.
      if (!association.user.empty() || !accounts_with_members.contains(association.account))
        check_terms(AssociationId{id});
    }
    for (std::uint32_t id = 0; id < policy_.all_qos().size(); ++id) check_qos(QosId{id});

    std::vector<std::string> lines;
    for (const auto& [text, partitions] : found_) {
      const bool is_everywhere =
          partitions.empty() || (partitions.size() == cluster_.partition_count() && partitions.size() > 1);
      lines.push_back(is_everywhere ? text
                                    : fmt::format("in partition{} {}: {}", partitions.size() > 1 ? "s" : "",
                                                  join(partitions), text));
    }
    return lines;
  }

 private:
  std::string name(const Check& check) const { return describe(check, policy_, cluster_); }

  void note(std::string text, const std::string& partition) {
    std::vector<std::string>& partitions = found_[std::move(text)];
    if (!contains(partitions, partition)) partitions.push_back(partition);
  }

  void check_names(const PartitionConfig& partition) {
    if (!partition.qos.empty() && !policy_.find_qos(partition.qos)) {
      found_[fmt::format("partition {} names QOS {}, which does not exist: its jobs will wait until it does",
                         partition.name, partition.qos)];
    }
    const auto check_list = [&](std::string_view key, const std::vector<std::string>& names, bool are_qos) {
      for (const std::string& each : names) {
        if (are_qos ? policy_.find_qos(each).has_value() : policy_.find_account(each).has_value()) continue;
        found_[fmt::format("{} of partition {} names {} {}, which does not exist", key, partition.name,
                           are_qos ? "QOS" : "account", each)];
      }
    };
    check_list("AllowQos", partition.allow_qos, true);
    check_list("DenyQos", partition.deny_qos, true);
    check_list("AllowAccounts", partition.allow_accounts, false);
    check_list("DenyAccounts", partition.deny_accounts, false);
  }

  void check_placement(const PartitionConfig& partition) {
    if (partition.nodes.empty()) return;
    if (const auto demand = demands_.derive({}, *cluster_.find_partition(partition.name)); !demand) {
      found_[fmt::format("a job that asks for nothing is refused: {}", demand.error().detail)];
    }
    const Topology& topology = cluster_.topology();
    if (topology.empty()) return;
    std::vector<SwitchId> leaves(partition.nodes.size());
    std::ranges::transform(partition.nodes, leaves.begin(), [&](NodeId node) { return topology.leaf_of(node); });
    sort_and_deduplicate(leaves);
    if (!topology.connects(leaves))
      note("no switch in topology.conf is above all nodes, so no job can span them", partition.name);
  }

  void check_tres(const Limits& limits, Source owner) {
    for (const LimitValue& value : limits) {
      if (value.tres.empty() || cluster_.tres().find(value.tres)) continue;
      found_[fmt::format("{} of {} limits {}, which this cluster does not have", rule_of(value.limit).name,
                         describe(owner, policy_, cluster_), value.tres)];
    }
  }

  void check_qos(QosId id) {
    const Qos& qos = policy_[id];
    check_tres(qos.limits, Source::of(id));
    if (qos.limits.empty() || used_qos_.contains(id)) return;
    found_[fmt::format(
        "QOS {} has limits, but they hold for no job: no user may run under it, and no partition in use has it",
        qos.name)];
  }

  void check_terms(AssociationId id) {
    const Association effective = policy_.effective(policy_[id]);
    const Policy::Member* member = policy_.find_member(effective.user);
    for (const PartitionConfig& partition : cluster_.config().partitions) {
      if (member != nullptr && policy_.association_for(*member, effective.account, partition.name) != id) continue;
      for (const std::string& qos_name : effective.qos.value_or(std::vector<std::string>())) {
        const auto qos = policy_.find_qos(qos_name);
        if (!qos) continue;
        const TermsKey key{id, *qos, partition.name};
        if (const auto bar = find_bar(key, policy_, cluster_); bar && bar->refusal) continue;
        for (const QosId charged : charged_qos(key, policy_, cluster_)) used_qos_.insert(charged);
        check_rulings(key, rulings(key, policy_, cluster_));
      }
    }
  }

  void check_rulings(const TermsKey& key, const std::vector<Ruling>& all) {
    for (const Ruling& ruling : all) {
      const Check& check = ruling.check;
      if (check.source.authority != Authority::Qos && check.source.authority != Authority::Association) continue;
      if (!ruling.overridden_by) {
        if (check.gauge.measure != Measure::Tres || check.rule->is_minimum) continue;
        check_user_is_capped(key, check, all);
        check_default_job_fits(key, check);
        check_can_be_reached(key, ruling, all);
      } else if (ruling.overridden_by->authority ==
                 Authority::Qos) {  // A user's own value overrides an account's by design.
        note(fmt::format("{}, but it does not hold where {} does, which sets the same limit", name(check),
                         describe(*ruling.overridden_by, policy_, cluster_)),
             key.partition);
      }
    }
  }

  void check_user_is_capped(const TermsKey& key, const Check& check, const std::vector<Ruling>& all) {
    const auto caps_the_user = [&](const Ruling& other) {
      const bool is_own =
          other.counter &&
          (other.check.rule->scope == Scope::User ||
           (other.counter->owner == Source::of(key.association) && !policy_[key.association].user.empty()));
      const Measure measure = other.check.gauge.measure;
      const bool counts_jobs = measure == Measure::RunningJobs || measure == Measure::SubmittedJobs;
      return is_own && !other.overridden_by && (counts_jobs || other.check.gauge == check.gauge);
    };
    // Root is seldom given a limit, and would make this true of every QOS.
    if (check.rule->scope != Scope::Job || (policy_[key.association].user == root_name && policy_.members().size() > 1))
      return;
    if (std::ranges::any_of(all, caps_the_user)) return;
    note(fmt::format("{}, but a user may run any number of such jobs at once: nothing caps them by user", name(check)),
         key.partition);
  }

  void check_default_job_fits(const TermsKey& key, const Check& check) {
    if (check.gauge.tres != memory_tres) return;
    const auto demand = demands_.derive({}, *cluster_.find_partition(key.partition));
    if (!demand || (*demand)->least.per_node[memory_tres] <= check.cap) return;
    note(fmt::format("{}, but a job that names no memory gets {} or more, and so can never start", name(check),
                     format_memory((*demand)->least.per_node[memory_tres])),
         key.partition);
  }

  void check_can_be_reached(const TermsKey& key, const Ruling& ruling, const std::vector<Ruling>& all) {
    for (const Ruling& other : all) {
      const bool is_tighter = other.check.gauge == ruling.check.gauge && !other.check.rule->is_minimum &&
                              other.check.cap < ruling.check.cap;
      // Another owner's limit may bind only some of those whom this one binds.
      const bool binds_all =
          other.check.source == ruling.check.source || ruling.check.source.authority == Authority::Association;
      if (other.overridden_by || !is_tighter || !binds_all ||
          other.check.source.authority != ruling.check.source.authority)
        continue;
      if (!lies_within(ruling, other, policy_)) continue;
      return note(fmt::format("{}, but it is never reached, as {}", name(ruling.check), name(other.check)),
                  key.partition);
    }
  }

  Cluster cluster_;
  Policy policy_;
  DemandBook demands_;
  std::set<QosId> used_qos_;
  std::map<std::string, std::vector<std::string>> found_;  // With the partitions in which each holds.
};

}  // namespace

std::vector<std::string> find_traps(const Config& config, const PolicyInfo& policy) {
  return Finder(config, policy).run();
}

}  // namespace trestle
