// Lets each table of keys describe itself, for the manual.
#pragma once

#include "keys.h"
#include "trestle/known_settings.h"

namespace trestle::conf {

KnownSettings describe_keys(std::string_view place, std::string_view read_names,
                            std::span<const Restriction> restrictions, std::string_view unused_names);

template <class Target>
KnownSettings describe_keys(std::string_view place, const KeyTable<Target>& table) {
  std::string names;
  for (const Key<Target>& key : table.keys) names.append(key.names).push_back(' ');
  return describe_keys(place, names, table.restrictions, table.unused_names);
}

// Each stands beside its table.
KnownSettings known_node_keys();
KnownSettings known_partition_keys();
KnownSettings known_gres_keys();
KnownSettings known_switch_keys();

}  // namespace trestle::conf
