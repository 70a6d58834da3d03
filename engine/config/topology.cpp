#include "topology.h"

#include <unordered_map>

#include "known_keys.h"
#include "trestle/switches.h"

namespace trestle::conf {
namespace {

struct SwitchLine {
  Place place;
  SwitchConfig config;
  std::vector<std::string> nodes;
  std::vector<std::string> switches;
};

constexpr Key<SwitchLine> keys[] = {
    {"SwitchName", [](SwitchLine& s, Value v) { return read_name(v, s.config.name); }},
    {"LinkSpeed", [](SwitchLine& s, Value v) { return read_number(v, s.config.link_speed, 0, 0xffff'ffff); }},
    {"Nodes", [](SwitchLine& s, Value v) { return read_hosts(v, s.nodes); }},
    {"Switches", [](SwitchLine& s, Value v) { return read_hosts(v, s.switches); }},
};

class SwitchList {
 public:
  SwitchList(const NodeList& nodes, Findings& findings) : nodes_(nodes), findings_(findings) {}

  void read(const Line& text) {
    SwitchLine line{text.place};
    const bool is_valid =
        read_settings(KeyTable<SwitchLine>{keys}, split_settings(text, findings_), text.place, line, findings_);
    if (line.config.name.empty()) {
      if (is_valid) findings_.add_error(text.place, "SwitchName is missing");
      return;
    }
    if (lines_.size() == max_switches || line.switches.size() > max_switches) {
      return findings_.add_error(text.place, concat("a cluster may have at most ", max_switches, " switches"));
    }
    const auto [first, is_new] = positions_.try_emplace(line.config.name, static_cast<std::uint32_t>(lines_.size()));
    if (!is_new) return object(line, "already defined at " + lines_[first->second].place.to_string());
    if (is_valid && line.nodes.empty() == line.switches.empty()) object(line, "expected either Nodes or Switches");
    line.config.nodes = nodes_.resolve(std::exchange(line.nodes, {}), line.place);
    lines_.push_back(std::move(line));
  }

  std::vector<SwitchConfig> finish() && {
    std::vector<SwitchConfig> switches;
    switches.reserve(lines_.size());
    for (SwitchLine& line : lines_) {
      link(line);
      switches.push_back(line.config);
    }
    if (const auto levels = switch_levels(switches); !levels) {
      object(lines_[levels.error()],
             concat("it lies below itself, or more than ", max_switch_level, " levels above a leaf"));
    }
    return switches;
  }

 private:
  void link(SwitchLine& line) {
    for (const std::string& name : line.switches) {
      const auto below = positions_.find(name);
      if (below == positions_.end()) return object(line, "no SwitchName line defines " + excerpt(name));
      line.config.switches.push_back(below->second);
    }
  }

  void object(const SwitchLine& line, std::string_view cause) {
    findings_.add_error(line.place, concat("switch ", line.config.name, ": ", cause));
  }

  const NodeList& nodes_;
  Findings& findings_;
  std::vector<SwitchLine> lines_;
  std::unordered_map<std::string, std::uint32_t> positions_;
};

}  // namespace

std::vector<SwitchConfig> read_topology(const std::string& path, const FileReader& read_file, const NodeList& nodes,
                                        Findings& findings) {
  SwitchList switches(nodes, findings);
  bool has_lines = false;
  const Result<bool> found = for_each_line(path, read_file, findings, [&](const Line& line) {
    has_lines = true;
    switches.read(line);
  });
  if (!found) {
    findings.add_error({path, 1}, found.error().detail);
  } else if (!has_lines) {
    findings.add_error({path, 1}, concat("TopologyPlugin=topology/tree needs a SwitchName line here, but the file ",
                                         *found ? "has none" : "does not exist"));
  }
  return std::move(switches).finish();
}

KnownSettings known_switch_keys() { return describe_keys("topology.conf", KeyTable<SwitchLine>{keys}); }

}  // namespace trestle::conf
