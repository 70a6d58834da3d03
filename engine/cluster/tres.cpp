#include "engine/cluster/tres.h"

#include <algorithm>
#include <set>

namespace trestle::engine {

TresCatalog::TresCatalog(const Config& config) : names_{"cpu", "mem", "node", "billing"} {
  std::set<std::string> named;
  for (const std::string& name : config.gres_types) named.insert(gres_name(name, {}));
  for (const NodeConfig& node : config.nodes) {
    for (const DeviceConfig& device : node.devices) {
      named.insert(gres_name(device.name, {}));
      named.insert(gres_name(device.name, device.type));
    }
  }
  for (const LicenseConfig& license : config.licenses) named.insert(license_name(license.name));
  names_.insert(names_.end(), named.begin(), named.end());
  std::vector<LicenseConfig> licenses = config.licenses;
  std::ranges::sort(licenses, {}, &LicenseConfig::name);
  license_counts_.reserve(licenses.size());
  for (const LicenseConfig& license : licenses) license_counts_.push_back(license.count);
}

std::string TresCatalog::gres_name(std::string_view name, std::string_view type) {
  return std::string("gres/").append(name).append(type.empty() ? "" : ":").append(type);
}

std::string TresCatalog::license_name(std::string_view name) { return std::string("license/").append(name); }

std::optional<TresId> TresCatalog::find(std::string_view name) const {
  const auto place = std::ranges::find(names_, name);
  if (place == names_.end()) return std::nullopt;
  return static_cast<TresId>(place - names_.begin());
}

std::vector<TresAmount> TresCatalog::describe(const Amounts& amounts) const {
  std::vector<TresAmount> described;
  for (TresId tres = 0; tres < amounts.size(); ++tres) {
    if (amounts[tres] != 0) described.push_back({names_[tres], amounts[tres]});
  }
  return described;
}

}  // namespace trestle::engine
