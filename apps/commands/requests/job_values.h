// Reads the values of job options. An error names the option, and says what it takes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/syntax/options.h"
#include "trestle/job.h"

namespace trestle::commands {

/// From 1 to `max_request_count`.
Result<std::uint32_t> count_of(const Given& given);

/// As `count_of`, and 0 for no limit.
Result<std::uint32_t> throttle_of(const Given& given);

Result<std::int32_t> nice_of(const Given& given);
Result<Minutes> time_limit_of(const Given& given);
Result<Mebibytes> memory_of(const Given& given);
Result<Binding> binding_of(const Given& given);

/// `yes`, `no`, `1` or `0`. No value at all, as with a flag, is a yes.
Result<bool> yes_or_no_of(const Given& given);

Result<Time> date_of(const Given& given, Time now);
Result<Dependencies> dependencies_of(const Given& given);

/// A number, or `TOP`.
Result<std::uint32_t> priority_of(const Given& given);

/// `BEGIN,FAIL` or `ALL`, added to `events`. `NONE` empties them.
Result<> add_mail_events(std::vector<MailEvent>& events, const Given& given);

/// Reads `10`, `USR1` or `SIGUSR1`.
std::optional<std::uint32_t> parse_signal(std::string_view text);

/// `B:USR1@90`.
Result<WarningSignal> warning_signal_of(const Given& given);

/// `2`, or `2@30` with the time to wait for so few.
struct SwitchRequest {
  std::uint32_t count = 0;
  std::optional<Seconds> wait;
};
Result<SwitchRequest> switches_of(const Given& given);

/// In the forms of a time limit, but to the second.
Result<Seconds> switch_wait_of(const Given& given);

/// Sockets, cores and threads, as in `2:4` or `2:*:1`. One that is left out is 0.
Result<std::array<std::uint32_t, 3>> node_layout_of(const Given& given);

/// Whether `--hint` asks for one thread of each core.
Result<bool> single_threading_of(const Given& given);

/// Whether `--open-mode` says to append.
Result<bool> appending_of(const Given& given);

/// `2` or `2-4`.
struct NodeRange {
  std::uint32_t min = 0;
  std::uint32_t max = 0;
};
Result<NodeRange> node_range_of(const Given& given);

/// `1-100:2%10`.
struct ArrayRequest {
  IndexSet indices;
  std::uint32_t throttle = 0;
};
Result<ArrayRequest> array_of(const Given& given);

/// `gpu`, `gpu:2` or `gpu:a100:2,nic`, perhaps after `gres/` or `gres:`; or `none`.
Result<std::vector<GresRequest>> gres_of(const Given& given, Per per);

/// `2` or `a100:2,v100:1`.
Result<std::vector<GresRequest>> gpus_of(const Given& given, Per per);

/// `matlab:2,ansys`.
Result<std::vector<LicenseRequest>> licenses_of(const Given& given);

}  // namespace trestle::commands
