#include "trestle/policy.h"

#include <array>

#include "trestle/text.h"
#include "trestle/units.h"

namespace trestle {
namespace {

constexpr std::array<std::string_view, 7> flag_names = {"DenyOnLimit",       "OverPartQOS",       "PartitionTimeLimit",
                                                        "PartitionMinNodes", "PartitionMaxNodes", "NoDecay",
                                                        "NoReserve"};

constexpr std::array<std::string_view, 4> preempt_mode_names = {"OFF", "CANCEL", "REQUEUE", "SUSPEND"};

std::string_view name_among(std::span<const std::string_view> names, auto value) {
  const auto position = static_cast<std::size_t>(raw(value));
  return position < names.size() ? names[position] : std::string_view();
}

template <class Value>
std::optional<Value> find_among(std::span<const std::string_view> names, std::string_view name) {
  for (std::size_t position = 0; position < names.size(); ++position) {
    if (equals_ignoring_case(names[position], name)) return static_cast<Value>(position);
  }
  return std::nullopt;
}

}  // namespace

std::string_view flag_name(QosFlag flag) { return name_among(flag_names, flag); }
std::optional<QosFlag> find_flag(std::string_view name) { return find_among<QosFlag>(flag_names, name); }

std::string_view preempt_mode_name(PreemptMode mode) { return name_among(preempt_mode_names, mode); }

std::optional<PreemptMode> find_preempt_mode(std::string_view name) {
  return find_among<PreemptMode>(preempt_mode_names, name);
}

}  // namespace trestle
