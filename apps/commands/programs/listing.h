// What `squeue` and `sinfo` do around their tables: the lines above them, and `--iterate`.
#pragma once

#include <functional>

#include "apps/commands/programs/program.h"
#include "apps/commands/reports/fields.h"

namespace trestle::commands {

struct ListingOptions : TableOptions {
  bool is_long = false;
  bool json = false;    ///< Nothing may stand above it.
  Seconds interval{0};  ///< 0 lists once.
};

Result<Seconds> interval_of(const Given& given);

inline constexpr auto set_interval = set_parsed<interval_of, &ListingOptions::interval>;

/// Accepts the common options, and prints the heading and the table: once, or at each interval until that fails.
Result<Exit> run_listing(const Call& call, const CommonOptions& common, const ListingOptions& options,
                         const std::function<Result<Exit>()>& ask_and_print);

}  // namespace trestle::commands
