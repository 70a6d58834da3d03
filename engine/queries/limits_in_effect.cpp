// Lists the limits that would hold for a job, where each comes from, and what it overrides.
#include <fmt/core.h>

#include <algorithm>

#include "engine/base/lists.h"
#include "engine/limits/precedence.h"
#include "engine/limits/wording.h"
#include "engine/queries/privacy.h"
#include "engine/queries/queries.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

template <class List, class Item>
void add_once(List& list, const Item& item) {
  if (!contains(list, item)) list.push_back(item);
}

class Lister {
 public:
  Lister(const State& state, LimitsInEffect& answer)
      : state_(state), policy_(*state.policy), cluster_(*state.cluster), answer_(answer) {}

  void add(const TermsKey& key) {
    if (const auto bar = find_bar(key, policy_, cluster_)) {
      add_once(answer_.notes, bar->explanation);
      if (bar->refusal) return;
    }
    add_once(answer_.partitions, key.partition);
    add_once(answer_.qos, policy_[key.qos].name);
    const std::vector<Ruling> all = rulings(key, policy_, cluster_);
    for (const Ruling& ruling : all) {
      if (!ruling.overridden_by) {
        add_limit(ruling, all, key.partition);
      } else if (ruling.check.source.authority == Authority::Partition) {
        add_once(answer_.notes, fmt::format("{}, but a flag of {} waives it", describe(ruling.check, policy_, cluster_),
                                            describe(*ruling.overridden_by, policy_, cluster_)));
      }
    }
  }

 private:
  void add_limit(const Ruling& ruling, const std::vector<Ruling>& all, const std::string& partition) {
    const auto is_same = [&](const Ruling& other) {
      return other.check == ruling.check && other.counter == ruling.counter;
    };
    const auto at = static_cast<std::size_t>(std::ranges::find_if(listed_, is_same) - listed_.begin());
    const LimitRule& rule = *ruling.check.rule;
    if (at == listed_.size()) {
      listed_.push_back(ruling);
      answer_.limits.push_back(
          {figures_of(ruling.check, read(ruling), policy_, cluster_), rule.is_minimum, rule.is_duration()});
    }
    LimitInEffect& limit = answer_.limits[at];
    add_once(limit.partitions, partition);
    for (const Ruling& other : all) {
      if (other.overridden_by == ruling.check.source && other.check.rule == &rule &&
          other.check.gauge == ruling.check.gauge) {
        add_once(limit.overrides, describe(other.check, policy_, cluster_));
      }
    }
  }

  // A counter that no job has used yet does not exist.
  std::optional<std::int64_t> read(const Ruling& ruling) const {
    if (!ruling.counter) return std::nullopt;
    std::int64_t used = 0;
    state_.counters.for_each([&](CounterId id, const Counter& counter) {
      if (counter.key != *ruling.counter) return;
      const Gauge& gauge = ruling.check.gauge;
      used = gauge.measure == Measure::AccruingJobs ? state_.accruing[id]
                                                    : state_.tallies[id].read(gauge, state_.head.time);
    });
    return used;
  }

  const State& state_;
  const Policy& policy_;
  const Cluster& cluster_;
  LimitsInEffect& answer_;
  std::vector<Ruling> listed_;
};

// Fills in the user and the account. A user who will be enrolled at first use is shown that account's limits.
Result<> settle_subject(const State& state, const Caller& caller, const LimitsQuery& query, LimitsInEffect& answer) {
  const Policy& policy = *state.policy;
  answer.user = query.user.empty() ? caller.user : query.user;
  answer.account = lower_case(query.account);
  const Policy::Member* member = policy.find_member(answer.user);
  if (answer.account.empty() && member != nullptr) answer.account = member->user.default_account;
  const auto is_in_account = [&](AssociationId id) { return policy[id].account == answer.account; };
  const bool is_member = member != nullptr && std::ranges::any_of(member->associations, is_in_account);
  if (!is_member && query.user.empty() && !query.account.empty()) answer.user.clear();

  const Privacy privacy(state, caller);
  if (!privacy.shows_association(answer.user, answer.account) || !privacy.shows_usage_of(answer.user, answer.account)) {
    return fail(ErrorCode::AccessDenied, "PrivateData hides the limits of other users and accounts");
  }
  if (answer.account.empty() && !state.cluster->config().require_associations) {
    answer.notes.push_back(fmt::format("{} will join account {} with a first job", answer.user, enrolment_account));
    answer.account = policy.find_account(enrolment_account) ? enrolment_account : root_name;
    answer.user.clear();
  }
  if (answer.account.empty()) return fail(fmt::format("user {:.80} is in no account", answer.user));
  if (!policy.find_account(answer.account)) return fail(fmt::format("there is no account {:.80}", answer.account));
  if (!is_member && !answer.user.empty())
    return fail(fmt::format("user {:.80} is not in account {}", answer.user, answer.account));
  return {};
}

}  // namespace

Result<LimitsInEffect> list_limits(const State& state, const Caller& caller, const LimitsQuery& query) {
  const Policy& policy = *state.policy;
  LimitsInEffect answer;
  TRESTLE_TRY(settle_subject(state, caller, query, answer));
  const std::string named_qos = lower_case(query.qos);
  if (!named_qos.empty() && !policy.find_qos(named_qos)) return fail(fmt::format("there is no QOS {:.80}", named_qos));
  if (!query.partition.empty() && !state.cluster->find_partition(query.partition)) {
    return fail(fmt::format("there is no partition {:.80}", query.partition));
  }

  Lister lister(state, answer);
  for (const PartitionConfig& partition : state.cluster->config().partitions) {
    if (!query.partition.empty() && partition.name != query.partition) continue;
    const auto association =
        answer.user.empty() ? policy.find_account(answer.account)
                            : policy.association_for(*policy.find_member(answer.user), answer.account, partition.name);
    const auto qos = association
                         ? policy.find_qos(named_qos.empty() ? policy.default_qos(policy[*association]) : named_qos)
                         : std::nullopt;
    if (qos) {
      lister.add({*association, *qos, partition.name});
    } else {
      answer.notes.push_back(
          fmt::format("there is no {} for partition {}", association ? "default QOS" : "association", partition.name));
    }
  }
  return answer;
}

}  // namespace trestle::engine
