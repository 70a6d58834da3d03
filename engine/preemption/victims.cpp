#include "engine/preemption/victims.h"
#include <bit>
#include <set>
#include "engine/base/lists.h"

namespace trestle::engine {
namespace {

using Victims = std::vector<Victim>;

// How many more than enough are weighed, of runs or of nodes.
constexpr std::size_t choice = 32;

class Search {
 public:
  Search(const Hunt& hunt, Outlook& outlook, Forecaster& forecaster, const Timetable& timetable)
      : hunt_(hunt),
        outlook_(outlook),
        forecaster_(forecaster),
        state_(timetable.state()),
        cluster_(*state_.cluster),
        demand_(*hunt.key.demand),
        terms_(*state_.terms[hunt.key.terms]),
        judge_(terms_, &outlook.tallies(), state_.head.time, state_.promised.get()),
        unplaced_(Ask::unplaced(demand_, hunt.key.time_limit, hunt.key.waives_time_caps)),
        fence_(timetable, with_absences(hunt.standpoint, outlook), state_.head.time, hunt.key.time_limit) {}

  std::optional<Preemption> run() && {
    std::optional<Preemption> found;
    if (fence_.is_in_time() && free_limits() && free_nodes()) found = conclude();
    put_back(taken_);
    return found && !found->victims.empty() ? found : std::nullopt;
  }

 private:
  struct Option {
    NodeId node;
    std::tuple<std::size_t, std::uint32_t, std::int64_t> cost;  // Victims, their value, and their CPUs.
  };

  static Standpoint with_absences(Standpoint standpoint, const Outlook& outlook) {
    standpoint.absences = &outlook.absences();
    return standpoint;
  }

  void take(const Victims& victims) {
    for (const Victim& each : victims) outlook_.set(*each.run, each.absence());
  }
  void put_back(const Victims& victims) {
    for (const Victim& each : victims) outlook_.set(*each.run, Absence::None);
  }

  bool frees_a_limit(const Victim& victim) const {
    const Assignment& assignment = *victim.run->assignment;
    return victim.absence() == Absence::All && std::ranges::any_of(failing_, [&](const Check* check) {
             return state_.terms[assignment.terms]->is_charged_to(*check->counter) &&
                    (!check->rule->per_tres() || assignment.tres[check->gauge.tres] > 0);
           });
  }

  // The victims must all have been taken. Puts back those that can be spared: all but one if one is enough, and
  // otherwise the most valuable first, and then the smallest, which leaves the fewest.
  template <class Enough>
  void thin(Victims& victims, Enough is_enough_without) {
    const auto cpus = [](const Victim& each) { return each.run->assignment->tres[cpu_tres]; };
    if (victims.size() > 1 && victims.size() <= 2 * choice) {
      std::ranges::sort(victims, {}, [&](const Victim& each) {
        return std::tuple(each.treatment.value, cpus(each), ~raw(each.run->id));
      });
      put_back(victims);
      for (const Victim& each : victims) {
        take({each});
        if (is_enough_without(nullptr)) {
          victims = Victims{each};
          break;
        }
        put_back({each});
      }
      take(victims);
    }
    std::ranges::sort(victims, {},
                      [&](const Victim& each) { return std::tuple(~each.treatment.value, cpus(each), each.run->id); });
    std::erase_if(victims, [&](const Victim& each) {
      put_back({each});
      if (is_enough_without(each.run)) return true;
      take({each});
      return false;
    });
  }

  bool passes(const Ask& ask) const {
    return passes_with_ceilings(judge_, terms_, ask, ceilings_) && !fence_.lacking_license(demand_.licenses);
  }

  // The job must fit beside the usage that it may not preempt, which takes victims until no limit fails at all.
  bool free_limits() {
    for (const Check& check : terms_.checks) {
      const Finding finding = judge_.examine(check, unplaced_);
      ceilings_.push_back(finding.used);
      if (!finding.fails()) continue;
      if (!check.counter || finding.asked > check.cap || (check.gauge.reads_usage() && !check.gauge.adds_bookings))
        return false;
      failing_.push_back(&check);
    }
    if (failing_.empty()) return true;
    std::optional<std::pair<std::size_t, std::uint32_t>> enough;  // How many, and of what value at most.
    hunt_.each_victim([&](const Victim& victim) {
      if (enough && (taken_.size() >= enough->first + choice || victim.treatment.value > enough->second)) return false;
      if (!frees_a_limit(victim)) return true;
      take({taken_.emplace_back(victim)});
      if (!enough && !judge_.first_failure(unplaced_)) enough = {taken_.size(), victim.treatment.value};
      return true;
    });
    if (enough) thin(taken_, [&](const Run*) { return passes(unplaced_); });
    return enough.has_value();
  }

  bool is_usable(NodeId node) const {
    return cluster_.position(node, demand_.partition) && demand_.may_use(node) && state_.takes_work(node);
  }
  bool holds_a_share(NodeId node) const {
    return holds_least_share(demand_, node, cluster_.hardware(node), fence_.ledger(node));
  }

  Victims victims_on(NodeId node) const {
    Victims victims;
    state_.for_each_run(node, [&](const Run& run) {
      if (const auto victim = outlook_.absences().contains(run.id) ? std::nullopt : hunt_.as_victim(run))
        victims.push_back(*victim);
    });
    return victims;
  }

  bool place_on(std::vector<NodeId> nodes) {
    std::ranges::sort(nodes, {}, [&](NodeId node) { return cluster_.position(node, demand_.partition); });
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    fence_.shortlist = &nodes;
    const NodeView view = forecaster_.idle_view(demand_.partition, fence_);
    const auto try_with = [&](const Allowance* allowance) {
      placed_.grants = place(demand_, view, allowance);
      if (!placed_.grants.empty()) placed_.footprint = footprint_of(placed_.grants, demand_, cluster_);
      return !placed_.grants.empty() && passes(ask());
    };
    bool is_placed = try_with(nullptr);
    if (!is_placed && !placed_.grants.empty()) {
      const Allowance allowance = judge_.allowance(ask(), cluster_.tres().size());
      is_placed = try_with(&allowance);
    }
    fence_.shortlist = nullptr;
    return is_placed;
  }

  Ask ask() const {
    return {placed_.footprint, placed_.footprint, hunt_.key.time_limit, hunt_.key.waives_time_caps, &placed_.grants};
  }

  std::vector<NodeId> nodes_with_room(std::size_t most) const {
    std::vector<NodeId> nodes;
    const auto add = [&](NodeId node) {
      if (is_usable(node) && holds_a_share(node)) nodes.push_back(node);
    };
    for (const auto& [id, absence] : outlook_.absences())
      std::ranges::for_each(state_.runs.find(id)->grants, add, &Grant::node);
    sort_and_deduplicate(nodes);
    const std::vector<NodeId>& members = cluster_.partition(demand_.partition).nodes;
    for (auto at = hunt_.index.find(0, demand_.node_need); at && nodes.size() < most;
         at = hunt_.index.find(*at + 1, demand_.node_need))
      add(members[*at]);
    sort_and_deduplicate(nodes);
    return nodes;
  }

  std::optional<Option> weigh(NodeId node) {
    Victims victims = victims_on(node);
    take(victims);
    std::optional<Option> option;
    if (holds_a_share(node)) {
      thin(victims, [&](const Run*) { return holds_a_share(node); });
      auto& [count, value, cpus] = option.emplace(node).cost;
      // One that frees a limit may take the place of a victim elsewhere.
      count = victims.size() -
              (std::ranges::any_of(victims, [&](const Victim& each) { return frees_a_limit(each); }) ? 1 : 0);
      for (const Victim& each : victims) {
        value = std::max(value, each.treatment.value);
        cpus += each.run->assignment->tres[cpu_tres];
      }
    }
    put_back(victims);
    return option;
  }

  // Clears the cheapest nodes, and twice as many until the job fits.
  bool clear_cheapest(std::vector<Option>& options, std::vector<NodeId> nodes) {
    std::ranges::stable_sort(options, {}, &Option::cost);
    const std::size_t earlier = taken_.size();
    const std::size_t roomy = nodes.size();
    std::size_t cleared = 0;
    for (std::size_t wanted = roomy < demand_.min_nodes ? demand_.min_nodes - roomy : 1; cleared < options.size();
         wanted *= 2) {
      for (; cleared < std::min(wanted, options.size()); ++cleared) {
        const Victims victims = victims_on(nodes.emplace_back(options[cleared].node));
        take(victims);
        taken_.insert(taken_.end(), victims.begin(), victims.end());
      }
      if (place_on(nodes)) return true;
    }
    put_back({taken_.begin() + static_cast<std::ptrdiff_t>(earlier), taken_.end()});
    taken_.resize(earlier);
    return false;
  }

  bool free_nodes() {
    std::size_t wanted = static_cast<std::size_t>(demand_.on_idle_nodes.total[node_tres]) + choice;
    const std::vector<NodeId> roomy = nodes_with_room(demand_.max_nodes == 1 ? wanted : cluster_.node_count());
    if (place_on(roomy)) return true;
    std::set<NodeId> seen;
    std::vector<Option> options;
    bool is_placed = false;
    hunt_.each_victim([&](const Victim& victim) {
      for (const Grant& grant : victim.run->grants) {
        const auto option = is_usable(grant.node) && seen.insert(grant.node).second ? weigh(grant.node) : std::nullopt;
        if (option) options.push_back(*option);
      }
      if (options.size() < wanted) return true;
      wanted = 4 * options.size();
      is_placed = clear_cheapest(options, roomy);
      return !is_placed;
    });
    return is_placed || clear_cheapest(options, roomy);
  }

  bool still_fits(const Grant& grant) const {
    const Hardware& make = cluster_.hardware(grant.node);
    const NodeLedger ledger = fence_.ledger(grant.node);
    const auto has_devices = [&](const DeviceDemand& wanted) {
      const DeviceMask kind = make.devices_by_tres[wanted.tres];
      return std::popcount(kind & ~ledger.devices) >= std::popcount(kind & grant.devices);
    };
    return grant.cpus <= ledger.free_cpus(make) && grant.memory <= ledger.free_memory(make) &&
           std::ranges::all_of(demand_.devices, has_devices) && holds_least_share(demand_, grant.node, make, ledger);
  }

  std::optional<Preemption> conclude() {
    Preemption whole{taken_, placed_, ceilings_};
    const Grants& grants = whole.placed.grants;
    thin(taken_, [&](const Run* spared) {
      const auto fits_beside = [&](const Grant& other) {
        const auto* own = std::ranges::lower_bound(grants, other.node, {}, &Grant::node);
        return own == grants.end() || own->node != other.node || still_fits(*own);
      };
      return std::ranges::all_of(spared != nullptr ? spared->grants : grants, fits_beside) && passes(ask());
    });
    std::vector<NodeId> nodes(grants.size());
    std::ranges::transform(grants, nodes.begin(), &Grant::node);
    // Counts can miss what a placement needs, such as a type of GPU that a limit has room for.
    return place_on(std::move(nodes)) ? Preemption{taken_, placed_, ceilings_} : whole;
  }

  const Hunt& hunt_;
  Outlook& outlook_;
  Forecaster& forecaster_;
  const State& state_;
  const Cluster& cluster_;
  const Demand& demand_;
  const Terms& terms_;
  Judge judge_;
  Ask unplaced_;
  PlanFence fence_;
  std::vector<std::int64_t> ceilings_;
  std::vector<const Check*> failing_;
  Victims taken_;
  Placed placed_;
};

}  // namespace

bool passes_with_ceilings(const Judge& judge, const Terms& terms, const Ask& ask,
                          std::span<const std::int64_t> ceilings) {
  for (std::size_t at = 0; at < terms.checks.size(); ++at) {
    const Finding finding = judge.examine(terms.checks[at], ask);
    // No QOS lets a job past the cluster's licences.
    const bool may_pass = finding.check->counter && finding.check->source.authority != Authority::Cluster;
    if (finding.fails() && (!may_pass || finding.used + finding.asked > ceilings[at])) return false;
  }
  return true;
}

std::optional<Preemption> choose_victims(const Hunt& hunt, Outlook& outlook, Forecaster& forecaster,
                                         const Timetable& timetable) {
  return Search(hunt, outlook, forecaster, timetable).run();
}

}  // namespace trestle::engine
