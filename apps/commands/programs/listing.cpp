// Prints a listing's heading, and repeats the listing.
#include "apps/commands/programs/listing.h"

#include <unistd.h>

#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

constexpr std::int64_t longest_interval_seconds = 86'400;

}  // namespace

Result<Seconds> interval_of(const Given& given) {
  const auto seconds = parse_integer(given.value);
  if (!seconds || *seconds < 1 || *seconds > longest_interval_seconds) {
    return given.invalid(compose("a number of seconds from 1 to {}", longest_interval_seconds));
  }
  return Seconds{*seconds};
}

Result<Exit> run_listing(const Call& call, const CommonOptions& common, const ListingOptions& options,
                         const std::function<Result<Exit>()>& ask_and_print) {
  const auto cluster = call.accept(common);
  TRESTLE_TRY(cluster);
  const bool has_heading = !options.no_header && !options.json;
  const bool repeats = options.interval.count() > 0;
  while (true) {
    if (has_heading && *cluster) call.output.line(compose("CLUSTER: {}", **cluster));
    if (has_heading && (options.is_long || repeats)) call.output.line(date_line());
    Result<Exit> result = ask_and_print();
    if (!repeats || !result || *result != Exit::Success) return result;
    call.output.line();
    call.output.flush();
    sleep(static_cast<unsigned>(options.interval.count()));
  }
}

}  // namespace trestle::commands
