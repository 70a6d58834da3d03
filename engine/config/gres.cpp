// Reads Gres= and gres.conf, and matches the two.
#include "gres.h"

#include <algorithm>

#include "known_keys.h"
#include "trestle/index_set.h"

namespace trestle::conf {
namespace {

Verdict too_many_devices() { return invalid(concat("a node may have at most ", max_devices_per_node, " devices")); }

Verdict read_cores(GresLine& line, Value value) {
  const Result<IndexSet> cores = IndexSet::parse(value);
  if (!cores || cores->back() >= max_cpus_per_node) return invalid("expected core numbers such as 0-7,16-23");
  line.cores.clear();
  cores->for_each([&](std::uint32_t core) { line.cores.push_back(core); });
  return {};
}

Verdict read_files(GresLine& line, Value value) {
  if (Verdict verdict = read_hosts(value, line.files)) return verdict;
  return line.files.size() > max_devices_per_node ? too_many_devices() : Verdict();
}

constexpr Key<GresLine> keys[] = {
    {"Cores CPUs", read_cores},
    {"Count", [](GresLine& g, Value v) { return read_number(v, g.count.emplace(), 0, max_devices_per_node); }},
    {"File Files", read_files},
    {"Name", [](GresLine& g, Value v) { return read_name(lower_case(v), g.name); }},
    {"NodeName", [](GresLine& g, Value v) { return read_hosts(v, g.nodes.emplace()); }},
    {"Type", [](GresLine& g, Value v) { return read_name(lower_case(v), g.type); }},
};
constexpr KeyTable<GresLine> gres_keys{keys, {}, "AutoDetect Flags Link Links MultipleFiles"};

// The declared device that a line of gres.conf describes: one of its own type if there is one.
auto find_declared(std::vector<DeviceConfig>& declared, const GresLine& line) {
  const auto exact = std::ranges::find_if(
      declared, [&](const DeviceConfig& device) { return device.name == line.name && device.type == line.type; });
  if (exact != declared.end()) return exact;
  return std::ranges::find_if(declared, [&](const DeviceConfig& device) {
    return device.name == line.name && (device.type.empty() || line.type.empty());
  });
}

}  // namespace

Verdict read_gres(Value value, std::vector<DeviceConfig>& devices) {
  devices.clear();
  for (const std::string& item : split_list(lower_case(value))) {
    std::vector<std::string_view> parts = split(item, ':');
    if (std::ranges::count(parts, "no_consume") > 0) return invalid("no_consume is not supported: every GRES counts");
    std::optional<std::int64_t> count = 1;
    // A type may start with a digit, as `1g.5gb` does, and is then followed by a count.
    if (parts.size() > 1 && parts.back().find_first_of("-0123456789") == 0) {
      count = parse_integer(parts.back());
      parts.pop_back();
    }
    if (!count || *count < 0 || parts.empty() || parts.size() > 2) {
      return invalid(concat("expected NAME[:TYPE][:COUNT] with a plain count, but found '", excerpt(item), "'"));
    }
    if (static_cast<std::size_t>(*count) > max_devices_per_node - devices.size()) return too_many_devices();
    devices.insert(devices.end(), static_cast<std::size_t>(*count),
                   {.name = std::string(parts[0]), .type = std::string(parts.size() > 1 ? parts[1] : "")});
  }
  return {};
}

std::optional<GresLine> read_gres_line(const Line& line, Findings& findings) {
  GresLine gres{line.place};
  if (!read_settings(gres_keys, split_settings(line, findings), line.place, gres, findings)) return std::nullopt;
  if (gres.name.empty()) {
    if (gres.count || !gres.files.empty() || !gres.type.empty()) findings.add_error(line.place, "Name is missing");
    return std::nullopt;
  }
  if (gres.count && !gres.files.empty() && *gres.count != gres.files.size()) {
    findings.add_error(line.place, concat("Count is ", *gres.count, ", but File names ", gres.files.size()));
    return std::nullopt;
  }
  if (gres.files.empty()) gres.files.resize(gres.count.value_or(1));
  return gres;
}

void describe_devices(NodeConfig& node, const Place& place, std::span<const GresLine* const> lines,
                      Findings& findings) {
  const std::uint32_t cores = node.sockets * node.cores_per_socket;
  std::vector<DeviceConfig> declared = std::exchange(node.devices, {});
  for (const GresLine* line : lines) {
    for (const std::string& file : line->files) {
      const auto device = find_declared(declared, *line);
      if (device == declared.end()) break;  // As in Slurm, slurm.conf may leave some of a node's devices out.
      if (!line->cores.empty() && line->cores.back() >= cores) {
        findings.add_node_error(line->place, node.name,
                                concat("Cores goes up to ", line->cores.back(), ", but the last core is ", cores - 1));
      }
      if (!file.empty() && std::ranges::count(node.devices, file, &DeviceConfig::file) > 0) {
        findings.add_node_error(line->place, node.name, file + " is listed twice");
      }
      node.devices.push_back({line->name, line->type.empty() ? device->type : line->type, file, line->cores});
      declared.erase(device);
    }
  }
  for (DeviceConfig& device : declared) {
    if (std::ranges::count(lines, device.name, &GresLine::name) > 0) {
      findings.add_node_error(place, node.name,
                              concat("Gres has more of ", device.name, device.type.empty() ? "" : ":", device.type,
                                     " than gres.conf lists"));
    }
    node.devices.push_back(std::move(device));
  }
}

KnownSettings known_gres_keys() { return describe_keys("gres.conf", gres_keys); }

}  // namespace trestle::conf
