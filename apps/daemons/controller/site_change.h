// Judges an edited configuration against the one in use, before anything is touched.
#pragma once

#include <string>
#include <vector>

#include "trestle/site.h"

namespace trestle::daemons {

struct SiteChange {
  Site site;
  std::vector<std::string> new_local_nodes;
};

/// The error's detail has a line for each fault, and for each setting that cannot change while the cluster runs.
Result<SiteChange> read_site_change(const std::string& conf_path, const Site& running);

}  // namespace trestle::daemons
