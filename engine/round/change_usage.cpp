// Resets, refunds and charges: takes the QOS or associations that a command picked, and edits the minutes spent.
#include <algorithm>
#include <set>

#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

constexpr double seconds_per_minute = 60;

// By meter, and up to date. It lasts until the next call.
auto& seconds_spent(Desk& desk, Source owner) {
  const CounterId id = desk.terms.find_or_add(CounterKey{owner});
  Tally& tally = desk.state.tallies.edit(id);
  if (!tally.tracking.usage) tally.tracking = desk.state.counters[id].tracking;  // No job has run on it yet.
  tally.accrue(desk.now());
  return tally.usage.seconds;
}

// Gives the change that it made, as usage stops at 0.
double add_seconds(Desk& desk, Source owner, MeterId meter, double seconds) {
  auto& spent = seconds_spent(desk, owner);
  if (spent.size() <= meter) spent.resize(meter + 1);
  const double change = std::max(seconds, -spent[meter]);
  spent[meter] += change;
  return change;
}

std::vector<AssociationId> accounts_above(Source owner, const Policy& policy) {
  const bool is_in_tree = owner.authority != Authority::Qos && policy.has(AssociationId{owner.id});
  return is_in_tree ? policy.ancestors(policy[AssociationId{owner.id}]) : std::vector<AssociationId>();
}

void add_here_and_above(Desk& desk, Source owner, MeterId meter, double seconds) {
  const double change = add_seconds(desk, owner, meter, seconds);
  if (change == 0) return;
  for (const AssociationId account : accounts_above(owner, desk.policy()))
    add_seconds(desk, Source::of(account), meter, change);
}

// As in Slurm, what an association has spent is forgotten below it too.
void forget_usage(Desk& desk, const std::set<Source>& named) {
  std::vector<Source> owners;
  desk.state.counters.for_each([&](CounterId, const Counter& counter) {
    if (counter.tracking.usage) owners.push_back(counter.key.owner);
  });
  const auto is_named = [&](AssociationId id) { return named.contains(Source::of(id)); };
  for (const Source owner : owners) {
    if (std::ranges::any_of(accounts_above(owner, desk.policy()), is_named)) {
      std::ranges::fill(seconds_spent(desk, owner), 0.0);
    } else if (named.contains(owner)) {
      const auto spent = seconds_spent(desk, owner);
      for (MeterId meter = 0; meter < spent.size(); ++meter) add_here_and_above(desk, owner, meter, -spent[meter]);
    }
  }
}

}  // namespace

void change_usage(Desk& desk, const EditPolicy& command, const PolicyChanges& picked) {
  std::set<Source> named;
  for (const auto& change : picked.qos) named.insert(Source::of(change.key));
  for (const auto& change : picked.associations) named.insert(Source::of(change.key));
  if (command.resets_usage) forget_usage(desk, named);
  for (const MinutesChange& change : command.usage_changes) {
    const std::optional<TresId> tres = desk.cluster().tres().find(change.tres);
    const double seconds = static_cast<double>(change.minutes) * seconds_per_minute;
    for (const Source owner : named) add_here_and_above(desk, owner, tres ? meter_of(*tres) : wall_meter, seconds);
  }
  desk.queues.stirrings().time_passed = true;
}

}  // namespace trestle::engine
