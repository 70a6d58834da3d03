// A node's state in Slurm's words: a base state, and flags.
#include <algorithm>
#include <array>

#include "apps/commands/reports/nodes.h"

namespace trestle::commands {
namespace {

using Node = const NodeInfo&;

/// In the order in which they sort.
enum class Base { Down, Idle, Allocated, Mixed, Future };

/// Jobs that are being ended count for nothing here.
Base base_of(Node node) {
  if (node.note.is_down) {
    return node.config.outage == NodeOutage::Future && node.note.reason_by.empty() ? Base::Future : Base::Down;
  }
  if (node.allocated_cpus == 0 || node.is_completing) return Base::Idle;
  return node.allocated_cpus < node.config.cpus ? Base::Mixed : Base::Allocated;
}

template <Base Wanted>
bool is(Node node) {
  return base_of(node) == Wanted;
}

bool is_busy(Node node) { return node.allocated_cpus > 0 || node.is_completing; }
bool is_reserved(Node node) { return !node.reservation.empty(); }
bool has_drain(Node node) { return node.note.is_drained; }
bool is_draining(Node node) { return has_drain(node) && is_busy(node); }
bool is_drained(Node node) { return has_drain(node) && !is_busy(node); }
bool is_completing(Node node) { return node.is_completing; }
bool is_silent(Node node) { return !node.responding; }
bool has_fail(Node node) { return node.note.is_failing; }
bool is_in_maintenance(Node node) { return node.is_in_maintenance; }
bool is_planned(Node node) { return node.is_planned; }

struct Flag {
  std::string_view word;
  NodeTest is_set;
  std::int64_t rank;  ///< Above every base state's.
};

constexpr Flag flags[] = {
    {"COMPLETING", is_completing, 1 << 5},
    {"DRAIN", has_drain, 1 << 4},
    {"FAIL", has_fail, 1 << 7},
    {"MAINTENANCE", is_in_maintenance, 1 << 8},
    {"RESERVED", is_reserved, 1 << 3},
    {"NOT_RESPONDING", is_silent, 1 << 6},
    {"PLANNED", is_planned, 1 << 9},
};

/// The first that holds is shown.
struct Label {
  std::string_view code;
  std::string_view name;
  NodeTest holds;
  bool marks_maintenance = true;
};

constexpr Label labels[] = {
    {"drng", "draining", is_draining},
    {"drain", "drained", has_drain},
    {"failg", "failing", [](Node node) { return has_fail(node) && is_busy(node); }, false},
    {"fail", "fail", has_fail, false},
    {"down", "down", is<Base::Down>},
    {"futr", "future", is<Base::Future>},
    {"comp", "completing", is_completing},
    {"alloc", "allocated", is<Base::Allocated>},
    {"mix", "mixed", is<Base::Mixed>},
    {"maint", "maint", is_in_maintenance, false},
    {"idle", "idle", is_silent},
    {"resv", "reserved", is_reserved},
    {"plnd", "planned", is_planned},
    {"idle", "idle", [](Node) { return true; }},
};

std::string state_text(Node node, std::string_view Label::* form) {
  const Label& label = *std::ranges::find_if(labels, [&](const Label& each) { return each.holds(node); });
  std::string text(label.*form);
  if (node.is_in_maintenance && label.marks_maintenance) return text + '$';
  if (!node.responding) return text + '*';
  return node.is_planned && label.code == "mix" ? text + '-' : text;
}

struct StateName {
  std::string_view names;
  NodeTest test;
};

constexpr StateName state_names[] = {
    {"idle", is<Base::Idle>},
    {"alloc allocated", [](Node node) { return is<Base::Allocated>(node) || is<Base::Mixed>(node); }},
    {"mix mixed", is<Base::Mixed>},
    {"down", is<Base::Down>},
    {"futr future", is<Base::Future>},
    {"drain", has_drain},
    {"drained", is_drained},
    {"drng draining", is_draining},
    {"fail", has_fail},
    {"failg failing", [](Node node) { return has_fail(node) && is_busy(node); }},
    {"comp completing", is_completing},
    {"maint maintenance", is_in_maintenance},
    {"resv reserved", is_reserved},
    {"plnd planned", is_planned},
    {"no_respond not_responding unk unknown", is_silent},
    {"all", [](Node) { return true; }},
    // States of Slurm's that no node here is ever in.
    {"blocked cloud inval invalid_reg npc perfctrs power_down powered_down powering_down powering_up reboot reboot^ "
     "reboot_issued reboot_requested",
     [](Node) { return false; }},
};

void count(StateCounts& counts, Node node, std::uint64_t in_use, std::uint64_t size) {
  if (!node.note.is_down) counts.allocated += in_use;
  if (node.responding && node.note.is_in_service()) counts.idle += size - std::min(size, in_use);
  counts.total += size;
}

}  // namespace

NodeTest find_node_state(std::string_view name) {
  const auto* known = std::ranges::find_if(state_names, [&](const auto& each) { return is_one_of(name, each.names); });
  return known == std::end(state_names) ? nullptr : known->test;
}

std::string short_state(const NodeInfo& node) { return state_text(node, &Label::code); }
std::string long_state(const NodeInfo& node) { return state_text(node, &Label::name); }

std::vector<std::string> state_words(const NodeInfo& node) {
  constexpr std::array<std::string_view, 5> bases = {"DOWN", "IDLE", "ALLOCATED", "MIXED", "FUTURE"};
  std::vector<std::string> words = {std::string(bases.at(raw(base_of(node))))};
  for (const Flag& flag : flags) {
    if (flag.is_set(node)) words.emplace_back(flag.word);
  }
  return words;
}

std::int64_t state_rank(const NodeInfo& node) {
  std::int64_t rank = raw(base_of(node));
  for (const Flag& flag : flags) rank += flag.is_set(node) ? flag.rank : 0;
  return rank;
}

bool is_future(const NodeInfo& node) { return is<Base::Future>(node); }

StateCounts StateCounts::of_nodes(std::span<const NodeInfo* const> nodes) {
  StateCounts counts;
  for (const NodeInfo* node : nodes) count(counts, *node, is_busy(*node) ? 1 : 0, 1);
  return counts;
}

StateCounts StateCounts::of_cpus(std::span<const NodeInfo* const> nodes) {
  StateCounts counts;
  for (const NodeInfo* node : nodes) count(counts, *node, node->allocated_cpus, node->config.cpus);
  return counts;
}

std::string_view partition_state_name(PartitionState state) {
  constexpr std::array<std::string_view, 4> names = {"UP", "DOWN", "DRAIN", "INACTIVE"};
  return names.at(raw(state));
}

}  // namespace trestle::commands
