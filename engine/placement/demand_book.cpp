#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/base/lists.h"
#include "engine/placement/bounds.h"
#include "engine/placement/placer.h"
#include "engine/placement/shape.h"

namespace trestle::engine {
namespace {

constexpr std::size_t max_remembered_demands = 65'536;
constexpr std::size_t max_remembered_rules = 1024;

// A longer list of excluded nodes goes into the rules, whose masks let a search pass over it.
constexpr std::size_t max_loose_exclusions = 64;

auto refinements_of(const Resources& asked) {
  return std::array{asked.sockets_per_node, asked.cores_per_socket, asked.threads_per_core, asked.tasks_per_core,
                    asked.tasks_per_socket, asked.tasks_per_gpu,    asked.cpus_per_gpu,     asked.switches};
}

struct ResourcesHash {
  std::size_t operator()(const Resources& asked) const {
    std::size_t hash = absl::HashOf(asked.min_nodes, asked.max_nodes, asked.tasks, asked.tasks_per_node,
                                    asked.cpus_per_task, asked.min_cpus, asked.min_cpus_per_node, asked.memory_per_node,
                                    asked.memory_per_cpu, asked.required_nodes, asked.excluded_nodes);
    const auto refinements = refinements_of(asked);
    if (refinements != decltype(refinements){} || !asked.constraint.empty() || !asked.prefer.empty() ||
        asked.memory_per_gpu || asked.tmp_disk != 0) {
      hash = absl::HashOf(hash, refinements, asked.constraint, asked.prefer, asked.memory_per_gpu, asked.tmp_disk);
    }
    if (asked.exclusive || asked.exclusive_to_user || asked.contiguous || asked.binding != Binding::Prefer) {
      hash = absl::HashOf(hash, asked.exclusive, asked.exclusive_to_user, asked.contiguous, asked.binding);
    }
    for (const GresRequest& gres : asked.gres) hash = absl::HashOf(hash, gres.name, gres.type, gres.count, gres.per);
    for (const LicenseRequest& license : asked.licenses) hash = absl::HashOf(hash, license.name, license.count);
    return hash;
  }
};

}  // namespace

// The demands of one partition.
class DemandBook::Shelf {
 public:
  Shelf(const Cluster& cluster, PartitionId id, const NodeLedgers& idle_nodes)
      : cluster_(cluster), id_(id), partition_(cluster.partition(id)), idle_nodes_(idle_nodes) {}

  Result<std::shared_ptr<const Demand>> find_or_derive(const Resources& asked) {
    if (const auto known = demands_.find(asked); known != demands_.end()) return known->second;
    auto demand = derive(asked, {});
    TRESTLE_TRY(demand);
    if (!asked.prefer.empty()) TRESTLE_TRY(add_preference(*demand, asked));
    if (demands_.size() >= max_remembered_demands) demands_.clear();
    return demands_[asked] = std::make_shared<const Demand>(std::move(*demand));
  }

 private:
  struct Narrowing {
    std::shared_ptr<const NodeRules> rules;
    std::vector<const Hardware*> makes;
  };

  // To a size that some node has, so that jobs with sizes of their own share their rules.
  Mebibytes round_disk_up(Mebibytes size) {
    if (size == 0) return 0;
    if (disk_sizes_.empty()) {
      disk_sizes_.reserve(partition_.nodes.size());
      for (const NodeId node : partition_.nodes) disk_sizes_.push_back(cluster_.node(node).tmp_disk);
      sort_and_deduplicate(disk_sizes_);
    }
    const auto next = std::ranges::lower_bound(disk_sizes_, size);
    return next == disk_sizes_.end() ? size : *next;
  }

  Result<Narrowing> narrow(const Resources& asked, std::string_view preferred, const Demand& demand) {
    const bool excludes_many = demand.excluded_nodes.size() > max_loose_exclusions;
    const Resources key{.excluded_nodes = excludes_many ? asked.excluded_nodes : "",
                        .constraint = asked.constraint,
                        .prefer = std::string(preferred),
                        .tmp_disk = round_disk_up(asked.tmp_disk),
                        .sockets_per_node = asked.sockets_per_node,
                        .cores_per_socket = asked.cores_per_socket,
                        .threads_per_core = asked.threads_per_core};
    if (key == Resources()) return Narrowing{nullptr, partition_.makes};
    if (const auto known = narrowings_.find(key); known != narrowings_.end()) return known->second;

    const auto excluded = excludes_many ? std::span(demand.excluded_nodes) : std::span<const NodeId>();
    auto rules = find_node_rules(asked, preferred, excluded, partition_, cluster_);
    TRESTLE_TRY(rules);
    std::vector<const Hardware*> makes;
    for (const NodeId node : partition_.nodes) {
      const Hardware* make = &cluster_.hardware(node);
      if (rules->usable.contains(raw(node)) && (makes.empty() || makes.back() != make)) makes.push_back(make);
    }
    sort_and_deduplicate(makes);
    if (narrowings_.size() >= max_remembered_rules) {
      narrowings_.clear();
      demands_.clear();  // They would keep the rules alive.
    }
    return narrowings_[key] = {std::make_shared<const NodeRules>(std::move(*rules)), std::move(makes)};
  }

  Result<Demand> derive(const Resources& asked, std::string_view preferred) {
    auto shape = shape_demand(asked, id_, cluster_);
    TRESTLE_TRY(shape);
    Demand& demand = shape->demand;
    const auto narrowing = narrow(asked, preferred, demand);
    TRESTLE_TRY(narrowing);
    demand.rules = narrowing->rules;
    TRESTLE_TRY(widen_to_rules(*shape, cluster_));
    const std::uint32_t counted = demand.rules ? std::min(demand.rules->most_counted, demand.max_nodes) : 0;
    count_necessary_nodes(demand, narrowing->makes);
    const bool fits_one_node = demand.min_nodes == 1 && (counted == 0 || counted + demand.required_nodes.size() == 1);
    if (shape->has_free_width && fits_one_node) demand.max_nodes = 1;
    TRESTLE_TRY(bound_from_below(demand, narrowing->makes, partition_));
    if (demand.least.total[cpu_tres] > partition_.cpus) {
      return fail(ErrorCode::TooManyCpus,
                  fmt::format("the job needs {} CPUs, and partition {} has {}", demand.least.total[cpu_tres],
                              partition_.config->name, partition_.cpus));
    }

    // The bound on switches lapses in time, so it is no cause for refusal.
    const Grants grants = place(demand, {cluster_, idle_nodes_, idle_index()});
    if (grants.empty()) return fail(ErrorCode::NodeConfiguration, explain_shortage(demand));
    demand.max_switches = cluster_.topology().empty() ? 0 : asked.switches;
    if (shape->has_free_width) demand.max_nodes = std::max(static_cast<std::uint32_t>(grants.size()), counted);
    demand.on_idle_nodes = footprint_of(grants, demand, cluster_);
    // Which type an untyped request gets is chance, and a minimum must not be met by chance.
    Amounts& expected = demand.on_idle_nodes.total;
    for (TresId tres = first_named_tres; tres < expected.size(); ++tres) {
      if (cluster_.tres().names()[tres].find(':') != std::string::npos) expected.at(tres) = demand.least.total[tres];
    }
    return std::move(demand);
  }

  std::string explain_shortage(const Demand& demand) const {
    const bool is_wide = demand.min_nodes > 1;
    return fmt::format("partition {} has too few {}{}nodes{} that could hold the job", partition_.config->name,
                       demand.rules ? "suitable " : "", is_wide && demand.contiguous ? "consecutive " : "",
                       is_wide && !cluster_.topology().empty() ? " under one switch" : "");
  }

  // Nodes that meet both expressions are best. If no such nodes could ever do, the preference stands in for the
  // constraint, as it always does in Slurm. A preference never changes the range of the node count.
  Result<> add_preference(Demand& demand, const Resources& asked) {
    auto preferred = derive(asked, asked.prefer);
    if (!preferred && preferred.error().code == ErrorCode::InvalidFeature) {
      return fail("Invalid preferred feature specification: " + preferred.error().detail);
    }
    if (!preferred && !asked.constraint.empty()) {
      Resources unconstrained = asked;
      unconstrained.constraint.clear();
      preferred = derive(unconstrained, asked.prefer);
    }
    if (!preferred) return {};
    preferred->min_nodes = std::max(preferred->min_nodes, demand.min_nodes);
    preferred->max_nodes = std::min(std::max(preferred->max_nodes, demand.min_nodes), demand.max_nodes);
    if (preferred->min_nodes > preferred->max_nodes) return {};

    demand.least.total.lower_to(preferred->least.total);
    demand.least.per_node.lower_to(preferred->least.per_node);
    const NodeNeed& need = preferred->node_need;
    demand.node_need = {std::min(demand.node_need.cpus, need.cpus), std::min(demand.node_need.memory, need.memory),
                        std::min(demand.node_need.devices, need.devices)};
    demand.preferred = std::make_shared<const Demand>(std::move(*preferred));
    return {};
  }

  const NodeIndex& idle_index() {
    if (idle_index_) return *idle_index_;
    idle_index_.emplace(partition_);
    for (std::uint32_t at = 0; at < partition_.nodes.size(); ++at) {
      idle_index_->open(at, {}, cluster_.hardware(partition_.nodes[at]));
    }
    return *idle_index_;
  }

  const Cluster& cluster_;
  PartitionId id_;
  const Partition& partition_;
  const NodeLedgers& idle_nodes_;
  std::optional<NodeIndex> idle_index_;
  std::vector<Mebibytes> disk_sizes_;
  absl::flat_hash_map<Resources, std::shared_ptr<const Demand>, ResourcesHash> demands_;
  absl::flat_hash_map<Resources, Narrowing, ResourcesHash> narrowings_;
};

struct DemandBook::Memory {
  NodeLedgers idle_nodes;
  std::vector<Shelf> shelves;  // By partition.
};

DemandBook::DemandBook(const Cluster& cluster)
    : memory_(std::make_unique<Memory>(Memory{NodeLedgers(cluster.node_count())})) {
  memory_->shelves.reserve(cluster.partition_count());
  for (std::uint32_t id = 0; id < cluster.partition_count(); ++id) {
    memory_->shelves.emplace_back(cluster, PartitionId{id}, memory_->idle_nodes);
  }
}

DemandBook::~DemandBook() = default;

Result<std::shared_ptr<const Demand>> DemandBook::derive(const Resources& resources, PartitionId id) {
  return memory_->shelves[raw(id)].find_or_derive(resources);
}

}  // namespace trestle::engine
