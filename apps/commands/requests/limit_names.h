// What the commands call a limit. The names are worked out from its row in `limit_rules()`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "trestle/limits.h"

namespace trestle::commands {

/// A limit, or one TRES of it, as in the older name `GrpCPUs`.
struct LimitName {
  const LimitRule* rule = nullptr;
  std::string_view tres;       ///< Empty for the whole limit.
  std::string_view tres_word;  ///< `CPUs`
};

enum class Owner { Qos, Association };

/// `sacctmgr`'s column header: `GrpSubmit`, `MaxTRESPU` or `MaxCPUs`.
std::string limit_header(const LimitName& name, Owner owner);

/// The key in `scontrol show assoc_mgr`: `GrpSubmitJobs`, `MaxTRESPU` or `MaxWallPJ`.
std::string limit_key(const LimitRule& rule, Owner owner);

enum class Spelling { Whole, Abbreviated };

/// Finds a limit by any name, header or older name.
std::optional<LimitName> find_limit_name(std::string_view word, Spelling spelling);

}  // namespace trestle::commands
