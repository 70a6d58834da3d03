// A configuration, indexed for scheduling. It never changes, so every thread may read it.
#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/base/ids.h"
#include "engine/cluster/topology.h"
#include "engine/cluster/tres.h"
#include "engine/cluster/unit_set.h"
#include "trestle/config.h"
#include "trestle/cpu_caps.h"

namespace trestle::engine {

using DeviceMask = std::uint64_t;

struct Device {
  TresId tres;        // `gres/gpu`
  TresId typed_tres;  // `gres/gpu:a100`, or the same again.
  UnitSet near_units;
};

// What nodes of one make share.
struct Hardware {
  std::uint32_t cpus = 0;
  std::uint32_t cpus_per_unit = 1;
  UnitSet units;
  Mebibytes memory = 0;         // The most for one job.
  Mebibytes shared_memory = 0;  // The most for all jobs together.
  std::vector<Device> devices;
  DeviceMask all_devices = 0;
  std::vector<DeviceMask> devices_by_tres;
  std::uint32_t sockets = 1;
  std::uint32_t cpus_per_core = 1;
  std::uint32_t gpus = 0;

  std::uint32_t units_per_socket() const { return cpus / cpus_per_unit / sockets; }
};

// MaxCPUsPerNode: the most that a partition's jobs hold together on one node.
struct CpuCap {
  std::uint8_t slot = 0;  // Tells apart the caps of partitions that share a node. 0: there is no cap.
  std::uint32_t cpus = 0;
};

struct Partition {
  const PartitionConfig* config = nullptr;
  std::vector<NodeId> nodes;  // In the order in which they fill.
  std::vector<const Hardware*> makes;
  MemoryDefault default_memory;
  std::vector<std::pair<TresId, double>> billing_weights;
  std::vector<std::pair<TresId, double>> peak_billing_weights;  // Under MAX_TRES: only the dearest of these counts.
  std::int64_t cpus = 0;
  MemoryDefault max_memory;
  GpuDefaults gpu_defaults;
  CpuCap cpu_cap;
  std::vector<std::uint32_t> band_ends;

  std::int64_t billing(const Amounts& tres) const;

  // A band is the positions of the nodes that weigh the same and all have devices, or all have none.
  struct Band {
    std::uint32_t first;
    std::uint32_t end;
  };
  Band band_of(std::uint32_t position) const {
    if (position < band_ends.front()) return {0, band_ends.front()};
    const auto end = std::upper_bound(band_ends.begin(), band_ends.end(), position);
    return {*(end - 1), *end};
  }
};

// Where a node stands in one of its partitions.
struct Membership {
  PartitionId partition;
  std::uint32_t position;
};

class Cluster {
 public:
  // `config` must be valid.
  explicit Cluster(Config config);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  const Config& config() const { return config_; }
  const TresCatalog& tres() const { return tres_; }

  std::size_t node_count() const { return nodes_.size(); }
  const NodeConfig& node(NodeId id) const { return config_.nodes[raw(id)]; }
  const Hardware& hardware(NodeId id) const { return *nodes_[raw(id)].hardware; }
  std::span<const Membership> memberships(NodeId id) const { return nodes_[raw(id)].memberships; }
  std::optional<std::uint32_t> position(NodeId id, PartitionId partition) const;
  std::optional<NodeId> find_node(std::string_view name) const;
  std::span<const NodeId> nodes_with(std::string_view feature) const;
  const Topology& topology() const { return topology_; }

  std::size_t partition_count() const { return partitions_.size(); }
  const Partition& partition(PartitionId id) const { return partitions_[raw(id)]; }
  std::optional<PartitionId> find_partition(std::string_view name) const;
  const PartitionConfig* default_partition() const { return default_partition_; }

 private:
  struct Node {
    const Hardware* hardware;
    absl::InlinedVector<Membership, 2> memberships;
  };

  const Hardware& find_or_add_make(const NodeConfig& node);
  void add_partition(const PartitionConfig& config, std::uint8_t cap_slot);
  void order_nodes(Partition& partition) const;

  Config config_;
  TresCatalog tres_;
  Topology topology_;
  std::map<std::string_view, std::vector<NodeId>> nodes_by_feature_;
  std::map<std::string, Hardware> makes_;
  std::vector<Node> nodes_;
  std::vector<NodeId> nodes_by_name_;
  std::vector<Partition> partitions_;
  std::map<std::string_view, PartitionId> partitions_by_name_;
  const PartitionConfig* default_partition_ = nullptr;
};

}  // namespace trestle::engine
