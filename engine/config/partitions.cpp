// Reads partition lines.
#include "partitions.h"

#include <algorithm>

#include "known_keys.h"
#include "scheduling_keys.h"
#include "trestle/host_list.h"

namespace trestle::conf {
namespace {

using Draft = PartitionLine;

constexpr std::int64_t max_priority = 65'533;
constexpr std::int64_t max_grace_seconds = 0xffff'ffff;
constexpr double max_billing_weight = 1e9;

// An empty list allows everyone.
Verdict read_allowed(Value value, std::vector<std::string>& out) {
  out = split_list(is_one_of(value, "ALL") ? "" : value);
  return {};
}

Verdict read_denied(Value value, std::vector<std::string>& out) {
  out = split_list(lower_case(value));
  return {};
}

Verdict read_state(Draft& draft, Value value) {
  using enum PartitionState;
  return read_choice(value, draft.config.state, {{"UP", Up}, {"DOWN", Down}, {"DRAIN", Drain}, {"INACTIVE", Inactive}});
}

Verdict read_max_nodes(Draft& draft, Value value) {
  draft.config.max_nodes.reset();
  return is_unlimited(value) ? Verdict() : read_number(value, draft.config.max_nodes.emplace(), 0, max_hosts);
}

Verdict read_max_cpus(Draft& draft, Value value) {
  std::optional<std::uint32_t>& most = draft.config.max_cpus_per_node;
  most.reset();
  return is_unlimited(value) ? Verdict() : read_number(value, most.emplace(), 0, max_cpus_per_node);
}

Verdict read_default_time(Draft& draft, Value value) {
  draft.config.default_time.reset();
  return is_one_of(value, "NONE") ? Verdict() : read_time(value, draft.config.default_time.emplace());
}

Verdict read_oversubscribe(Draft& draft, Value value) {
  draft.config.exclusive = is_one_of(value, "EXCLUSIVE");
  // FORCE:1 is how Slurm is told that a suspended job's CPUs may go to another, as they always do here.
  if (is_one_of(value, "EXCLUSIVE NO FORCE:1")) return {};
  if (is_one_of(value.substr(0, value.find(':')), "YES FORCE")) return unused(value);
  return invalid("expected one of NO, EXCLUSIVE, YES, FORCE");
}

Verdict read_exclusive(Draft& draft, Value value) {
  if (is_one_of(value, "TOPO")) return unsupported(value);
  draft.config.exclusive_to_user = is_one_of(value, "USER");
  return read_choice(value, draft.config.exclusive, {{"NO", false}, {"NODE", true}, {"USER", false}});
}

// The older key, which sets both of its successors.
Verdict read_priority(Draft& draft, Value value) {
  if (Verdict verdict = read_number(value, draft.config.priority_tier, 0, max_priority)) return verdict;
  draft.config.priority_factor = draft.config.priority_tier;
  return {};
}

Verdict read_billing_weights(Draft& draft, Value value) {
  draft.config.billing_weights.clear();
  for (const std::string& item : split_list(lower_case(value))) {
    const std::optional<BillingWeight> billing = parse_tres_weight(item);
    if (!billing || billing->weight < 0 || billing->weight > max_billing_weight)
      return invalid(concat("expected a weight such as CPU=1.5 or Mem=0.25G, but found '", excerpt(item), "'"));
    draft.config.billing_weights.push_back(*billing);
  }
  return {};
}

constexpr Key<Draft> keys[] = {
    {"PartitionName", [](Draft& d, Value v) { return read_name(v, d.config.name); }},
    {"AllowAccounts", [](Draft& d, Value v) { return read_allowed(lower_case(v), d.config.allow_accounts); }},
    {"AllowGroups", [](Draft& d, Value v) { return read_allowed(v, d.config.allow_groups); }},
    {"AllowQos", [](Draft& d, Value v) { return read_allowed(lower_case(v), d.config.allow_qos); }},
    {"Default", [](Draft& d, Value v) { return read_flag(v, d.config.is_default); }},
    {"DefaultTime", read_default_time},
    {"DefCpuPerGPU",
     [](Draft& d, Value v) { return read_optional_count(v, d.config.gpu_defaults.cpus, max_cpus_per_node); }},
    {"DefMemPerCPU",
     [](Draft& d, Value v) { return read_memory_default(v, d.config.default_memory, &MemoryDefault::per_cpu); }},
    {"DefMemPerGPU", [](Draft& d, Value v) { return read_optional_memory(v, d.config.gpu_defaults.memory); }},
    {"DefMemPerNode",
     [](Draft& d, Value v) { return read_memory_default(v, d.config.default_memory, &MemoryDefault::per_node); }},
    {"DenyAccounts", [](Draft& d, Value v) { return read_denied(v, d.config.deny_accounts); }},
    {"DenyQos", [](Draft& d, Value v) { return read_denied(v, d.config.deny_qos); }},
    {"Exclusive", read_exclusive},
    {"ExclusiveUser", [](Draft& d, Value v) { return read_flag(v, d.config.exclusive_to_user); }},
    {"GraceTime", [](Draft& d, Value v) { return read_number(v, d.config.grace_time, 0, max_grace_seconds); }},
    {"Hidden", [](Draft& d, Value v) { return read_flag(v, d.config.is_hidden); }},
    {"MaxCPUsPerNode", read_max_cpus},
    {"MaxMemPerCPU",
     [](Draft& d, Value v) { return read_memory_default(v, d.config.max_memory, &MemoryDefault::per_cpu); }},
    {"MaxMemPerNode",
     [](Draft& d, Value v) { return read_memory_default(v, d.config.max_memory, &MemoryDefault::per_node); }},
    {"MaxNodes", read_max_nodes},
    {"MaxTime", [](Draft& d, Value v) { return read_time(v, d.config.max_time); }},
    {"MinNodes", [](Draft& d, Value v) { return read_number(v, d.config.min_nodes, 0, max_hosts); }},
    {"Nodes", [](Draft& d, Value v) { return read_hosts(v, d.nodes); }},
    {"OverSubscribe Shared", read_oversubscribe},
    {"PreemptMode", [](Draft& d, Value v) { return read_preempt_mode(v, d.config.preempt_mode.emplace()); }},
    {"Priority", read_priority},
    {"PriorityJobFactor", [](Draft& d, Value v) { return read_number(v, d.config.priority_factor, 0, max_priority); }},
    {"PriorityTier", [](Draft& d, Value v) { return read_number(v, d.config.priority_tier, 0, max_priority); }},
    {"QOS", [](Draft& d, Value v) { return read_text(lower_case(v), d.config.qos); }},
    {"ReqResv", [](Draft& d, Value v) { return read_flag(v, d.config.requires_reservation); }},
    {"RootOnly", [](Draft& d, Value v) { return read_flag(v, d.config.root_only); }},
    {"State", read_state},
    {"TRESBillingWeights", read_billing_weights},
};

constexpr Restriction restrictions[] = {
    {"AllocNodes", "ALL"},
    {"CpuBind", "none"},
    {"DisableRootJobs ExclusiveTopo", "NO FALSE 0"},
    {"MaxCPUsPerSocket", "UNLIMITED INFINITE"},
};

constexpr KeyTable<Draft> partition_keys{keys, restrictions,
                                         "Alternate LLN OverTimeLimit PowerDownOnIdle ResumeTimeout "
                                         "SelectTypeParameters SuspendTime SuspendTimeout Topology"};

std::optional<std::string> find_contradiction(const PartitionConfig& config) {
  if (!config.max_nodes || *config.max_nodes == 0 || config.min_nodes <= *config.max_nodes) return std::nullopt;
  return concat("MinNodes=", config.min_nodes, " is above MaxNodes=", *config.max_nodes);
}

}  // namespace

void PartitionList::read(std::span<const Setting> settings, const Place& place) {
  PartitionLine line = defaults_;
  line.place = place;
  line.config.name.clear();
  const bool is_valid = read_settings(partition_keys, settings, place, line, findings_);
  const PartitionConfig& config = line.config;
  if (is_one_of(config.name, "DEFAULT")) {
    defaults_ = std::move(line);
    return;
  }
  if (const auto fault = find_contradiction(config); fault && is_valid) findings_.add_error(place, *fault);
  for (PartitionLine& earlier : lines_) {
    if (config.is_default) earlier.config.is_default = false;
    if (config.name.empty() || earlier.config.name != config.name) continue;
    findings_.add_error(place, concat("partition ", config.name, ": already defined at ", earlier.place.to_string()));
  }
  lines_.push_back(std::move(line));
}

std::vector<PartitionConfig> PartitionList::finish(const NodeList& nodes) && {
  std::vector<PartitionConfig> partitions;
  partitions.reserve(lines_.size());
  for (PartitionLine& line : lines_) {
    line.config.nodes = nodes.resolve(line.nodes, line.place);
    partitions.push_back(std::move(line.config));
  }
  return partitions;
}

KnownSettings known_partition_keys() { return describe_keys("slurm.conf: partitions", partition_keys); }

}  // namespace trestle::conf

namespace trestle {

Result<PartitionConfig> change_partition(PartitionConfig partition, const std::vector<std::string>& settings) {
  using namespace conf;
  constexpr std::string_view changeable =
      "AllowAccounts AllowGroups AllowQos Default DefaultTime DenyAccounts DenyQos GraceTime Hidden MaxNodes MaxTime "
      "MinNodes PreemptMode Priority PriorityJobFactor PriorityTier QOS ReqResv RootOnly State";
  PartitionLine line{.config = std::move(partition)};
  for (const std::string_view setting : settings) {
    const std::size_t equals = setting.find('=');
    const std::string_view key = setting.substr(0, equals);
    if (equals == std::string_view::npos || !is_one_of(key, changeable)) {
      return fail(concat(excerpt(key), " cannot be updated on a partition. These can: ", changeable,
                         ". For any other, edit slurm.conf and run scontrol reconfigure"));
    }
    if (const Verdict verdict = partition_keys.find(key)->read(line, setting.substr(equals + 1))) {
      return fail(concat(excerpt(setting), ": ", verdict->text));
    }
  }
  if (const auto fault = find_contradiction(line.config)) return fail(*fault);
  return std::move(line.config);
}

}  // namespace trestle
