// Reads node lines, and works out the counts that they leave open.
#include "nodes.h"

#include <algorithm>

#include "known_keys.h"
#include "trestle/host_list.h"

namespace trestle::conf {
namespace {

Verdict read_count(Value value, std::uint32_t& out) { return read_number(value, out, 1, max_cpus_per_node); }

Verdict read_names(NodeLine& line, Value value) {
  if (Verdict verdict = read_hosts(value, line.names)) return verdict;
  if (line.names.empty()) return invalid("no node is named");
  std::string checked;
  for (const std::string& name : line.names) {
    if (Verdict verdict = read_name(name, checked)) return verdict;
  }
  return {};
}

Verdict read_state(NodeLine& line, Value value) {
  return read_choice<std::string>(value, line.idle_state,
                                  {{"UNKNOWN IDLE", ""},
                                   {"DOWN", "DOWN"},
                                   {"DRAIN DRAINED", "DRAIN"},
                                   {"FAIL FAILING", "FAIL"},
                                   {"FUTURE", "FUTURE"},
                                   {"CLOUD", "CLOUD"}});
}

Verdict read_reason(NodeLine& line, Value value) { return read_text(value, line.reason); }

constexpr Key<NodeLine> keys[] = {
    {"NodeName", read_names},
    {"CPUs Procs", [](NodeLine& n, Value v) { return read_count(v, n.shared.cpus); }},
    {"RealMemory", [](NodeLine& n, Value v) { return read_memory(v, n.shared.memory, 1); }},
    {"Boards", [](NodeLine& n, Value v) { return read_count(v, n.boards); }},
    {"Sockets",
     [](NodeLine& n, Value v) {
       n.sockets_per_board = 0;
       return read_count(v, n.shared.sockets);
     }},
    {"SocketsPerBoard", [](NodeLine& n, Value v) { return read_count(v, n.sockets_per_board); }},
    {"CoresPerSocket", [](NodeLine& n, Value v) { return read_count(v, n.shared.cores_per_socket); }},
    {"ThreadsPerCore", [](NodeLine& n, Value v) { return read_count(v, n.shared.threads_per_core); }},
    {"Features Feature",
     [](NodeLine& n, Value v) {
       n.shared.features = split_list(v);
       return Verdict();
     }},
    {"Gres", [](NodeLine& n, Value v) { return read_gres(v, n.shared.devices); }},
    {"NodeHostname", [](NodeLine& n, Value v) { return read_hosts(v, n.hosts); }},
    {"Reason", read_reason},
    {"State", read_state},
    {"TmpDisk", [](NodeLine& n, Value v) { return read_memory(v, n.shared.tmp_disk, 0); }},
    {"Weight", [](NodeLine& n, Value v) { return read_number(v, n.shared.weight, 0, 0xffff'ffff); }},
};
constexpr Restriction restrictions[] = {
    {"CoreSpecCount MemSpecLimit RestrictedCoresPerGPU", "0"}, {"CpuSpecList", ""}, {"CpuBind", "none"}};
constexpr KeyTable<NodeLine> node_keys{keys, restrictions, "BcastAddr NodeAddr Parameters Port Topology"};

constexpr Key<NodeLine> down_keys[] = {{"DownNodes", read_names}, {"Reason", read_reason}, {"State", read_state}};

constexpr Key<NodeSetLine> set_keys[] = {
    {"NodeSet", [](NodeSetLine& s, Value v) { return read_name(v, s.name); }},
    {"Nodes", [](NodeSetLine& s, Value v) { return read_hosts(v, s.nodes); }},
    {"Feature", [](NodeSetLine& s, Value v) { return read_text(v, s.feature); }},
};

void set_outage(NodeConfig& node, const NodeLine& line) {
  const std::string& state = line.idle_state;
  node.drain_reason.clear();
  if (state.empty()) return;
  node.drain_reason = line.reason.empty() ? concat("State=", state, " in slurm.conf") : line.reason;
  node.outage = NodeOutage::Future;
  if (state == "DRAIN") node.outage = NodeOutage::Drain;
  if (state == "DOWN") node.outage = NodeOutage::Down;
  if (state == "FAIL") node.outage = NodeOutage::Fail;
}

// Sockets follow from CPUs, or CPUs from sockets. Given both, CPUs must count the threads, the cores or the sockets.
Result<NodeConfig> derive_node(const NodeLine& line) {
  NodeConfig node = line.shared;
  const std::uint64_t threads_per_socket = std::uint64_t{node.cores_per_socket} * node.threads_per_core;
  std::uint64_t sockets =
      line.sockets_per_board > 0 ? std::uint64_t{line.boards} * line.sockets_per_board : node.sockets;
  if (sockets == 0) sockets = std::max<std::uint64_t>(line.boards, node.cpus / threads_per_socket);
  if (sockets > max_cpus_per_node / threads_per_socket) {
    return fail(concat("a node may have at most ", max_cpus_per_node, " threads"));
  }
  node.sockets = static_cast<std::uint32_t>(sockets);
  const std::uint32_t cores = node.sockets * node.cores_per_socket;
  const std::uint32_t threads = cores * node.threads_per_core;
  if (node.cpus == 0) node.cpus = threads;
  if (node.cpus != threads && node.cpus != cores && node.cpus != node.sockets) {
    return fail(concat("CPUs=", node.cpus, " is not the number of threads (", threads, "), cores (", cores,
                       ") or sockets (", node.sockets, ")"));
  }
  if (line.hosts.size() > 1 && line.hosts.size() != line.names.size()) {
    return fail(concat("NodeHostname names ", line.hosts.size(), " hosts for ", line.names.size(), " nodes"));
  }
  set_outage(node, line);
  return node;
}

}  // namespace

void NodeList::read_nodes(std::span<const Setting> settings, const Place& place) {
  NodeLine line = defaults_;
  const bool is_valid = read_settings(node_keys, settings, place, line, findings_);
  if (is_one_of(settings.front().value, "DEFAULT")) {
    defaults_ = std::move(line);
    defaults_.names.clear();
    return;
  }
  if (nodes_.size() + line.names.size() > max_hosts) {
    return findings_.add_error(place, concat("a cluster may have at most ", max_hosts, " nodes"));
  }
  const Result<NodeConfig> derived = derive_node(line);
  if (!derived && is_valid) findings_.add_error(place, derived.error().detail);

  // A faulty line still defines its names, or every partition that uses them would be reported too.
  const NodeConfig shared = derived.value_or(NodeConfig());
  places_.push_back(place);
  for (std::size_t at = 0; at < line.names.size(); ++at) {
    add(line.names[at], line.hosts.empty() ? line.names[at] : line.hosts[at % line.hosts.size()], shared);
  }
}

void NodeList::add(const std::string& name, const std::string& host, const NodeConfig& shared) {
  const auto [entry, is_new] = ids_.try_emplace(name, static_cast<NodeId>(nodes_.size()));
  if (!is_new) {
    const Place& first = places_[place_of_node_[raw(entry->second)]];
    return findings_.add_node_error(places_.back(), name, "already defined at " + first.to_string());
  }
  NodeConfig& node = nodes_.emplace_back(shared);
  node.name = name;
  node.host = host;
  place_of_node_.push_back(places_.size() - 1);
}

void NodeList::read_set(std::span<const Setting> settings, const Place& place) {
  NodeSetLine set;
  read_settings(KeyTable<NodeSetLine>{set_keys}, settings, place, set, findings_);
  if (!sets_.try_emplace(set.name, set).second)
    findings_.add_error(place, concat("node set ", set.name, " is defined twice"));
}

void NodeList::read_down_nodes(std::span<const Setting> settings, const Place& place) {
  read_settings(KeyTable<NodeLine>{down_keys}, settings, place,
                down_lines_.emplace_back(NodeLine{.place = place, .idle_state = "DOWN"}), findings_);
}

std::vector<NodeId> NodeList::resolve(std::span<const std::string> names, const Place& place) const {
  std::vector<bool> chosen(nodes_.size());
  std::vector<std::string> unknown;
  const auto choose = [&](const std::string& name) {
    if (const auto id = ids_.find(name); id != ids_.end()) {
      chosen[raw(id->second)] = true;
    } else if (is_one_of(name, "ALL")) {
      chosen.assign(nodes_.size(), true);
    } else {
      unknown.push_back(name);
    }
  };
  for (const std::string& name : names) {
    const auto set = sets_.find(name);
    if (set == sets_.end()) {
      choose(name);
      continue;
    }
    std::ranges::for_each(set->second.nodes, choose);
    for (const NodeConfig& node : nodes_) {
      if (std::ranges::count(node.features, set->second.feature) > 0) choose(node.name);
    }
  }
  if (!unknown.empty()) findings_.add_error(place, "no NodeName line defines " + excerpt(fold_hosts(unknown)));

  std::vector<NodeId> ids;
  for (std::uint32_t id = 0; id < chosen.size(); ++id) {
    if (chosen[id]) ids.push_back(NodeId{id});
  }
  return ids;
}

std::vector<NodeConfig> NodeList::finish(std::span<const GresLine> gres_lines) && {
  for (const NodeLine& line : down_lines_) {
    for (const NodeId id : resolve(line.names, line.place)) set_outage(nodes_[raw(id)], line);
  }

  std::vector<std::vector<const GresLine*>> lines_of_node(nodes_.size());
  for (const GresLine& line : gres_lines) {
    if (!line.nodes) {
      for (auto& lines : lines_of_node) lines.push_back(&line);
      continue;
    }
    for (const std::string& name : *line.nodes) {
      // Sites keep lines for nodes that they have retired, and Slurm lets them.
      if (const auto id = ids_.find(name); id != ids_.end()) lines_of_node[raw(id->second)].push_back(&line);
    }
  }
  for (std::size_t id = 0; id < nodes_.size(); ++id) {
    describe_devices(nodes_[id], places_[place_of_node_[id]], lines_of_node[id], findings_);
  }
  return std::move(nodes_);
}

KnownSettings known_node_keys() { return describe_keys("slurm.conf: nodes", node_keys); }

}  // namespace trestle::conf
