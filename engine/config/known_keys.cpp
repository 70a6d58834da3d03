// Gathers the tables of keys.
#include "known_keys.h"

#include "cluster_keys.h"

namespace trestle {

KnownSettings conf::describe_keys(std::string_view place, std::string_view read_names,
                                  std::span<const Restriction> restrictions, std::string_view unused_names) {
  // A key counts as the first of the three kinds that names it, as it does when a file is read.
  std::string taken;
  const auto take = [&](std::string_view names) {
    std::vector<std::string> fresh;
    for (const std::string_view name : split(names, ' ')) {
      if (!is_one_of(name, taken)) fresh.emplace_back(name);
    }
    taken.append(names).push_back(' ');
    return fresh;
  };
  KnownSettings known{std::string(place), take(read_names)};
  for (const Restriction& restriction : restrictions) {
    const std::vector<std::string_view> values = split(restriction.harmless_values, ' ');
    std::vector<std::string> names = take(restriction.names);
    if (!names.empty()) known.refused.push_back({std::move(names), {values.begin(), values.end()}});
  }
  known.unused = take(unused_names);
  return known;
}

std::vector<KnownSettings> known_settings() {
  using namespace conf;
  return {describe_keys("slurm.conf: the cluster", cluster_keys), known_node_keys(), known_partition_keys(),
          known_gres_keys(), known_switch_keys()};
}

}  // namespace trestle
