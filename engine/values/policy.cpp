#include "trestle/policy.h"

#include <array>

#include "trestle/text.h"
#include "trestle/units.h"

namespace trestle {
namespace {

constexpr std::array<std::string_view, 7> flag_names = {"DenyOnLimit",       "OverPartQOS",       "PartitionTimeLimit",
                                                        "PartitionMinNodes", "PartitionMaxNodes", "NoDecay",
                                                        "NoReserve"};

}  // namespace

std::string_view flag_name(QosFlag flag) {
  const auto position = static_cast<std::size_t>(raw(flag));
  return position < flag_names.size() ? flag_names[position] : std::string_view();
}

std::optional<QosFlag> find_flag(std::string_view name) {
  for (std::size_t position = 0; position < flag_names.size(); ++position) {
    if (equals_ignoring_case(flag_names[position], name)) return static_cast<QosFlag>(position);
  }
  return std::nullopt;
}

}  // namespace trestle
