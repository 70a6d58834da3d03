#include "scheduling_keys.h"

#include <charconv>
#include <cmath>

#include "trestle/policy.h"
#include "trestle/quantities.h"

namespace trestle::conf {
namespace {

constexpr std::int64_t max_weight = 0xffff'ffff;
constexpr std::int64_t max_protected_jobs = 1'000'000;

constexpr std::string_view normalising_flags = "NO_NORMAL_ASSOC NO_NORMAL_PART NO_NORMAL_QOS NO_NORMAL_TRES";
constexpr std::string_view other_flags =
    "ACCRUE_ALWAYS DEPTH_OBLIVIOUS FAIR_TREE MAX_TRES MAX_TRES_GRES NO_FAIR_TREE SMALL_RELATIVE_TO_TIME";
constexpr std::string_view unused_flags = "CALCULATE_RUNNING INCR_ONLY";

Verdict unused_words(const std::vector<std::string>& words) { return words.empty() ? Verdict() : unused(join(words)); }

}  // namespace

// `mem=0.25g` is a quarter for each GiB, and memory is counted in MiB.
std::optional<BillingWeight> parse_tres_weight(std::string_view item) {
  const std::size_t equals = item.find('=');
  if (equals == std::string_view::npos) return std::nullopt;
  BillingWeight weighted{std::string(trim(item.substr(0, equals)))};
  const std::string_view number = trim(item.substr(equals + 1));
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), weighted.weight);
  if (error != std::errc()) return std::nullopt;
  if (const std::string_view unit(end, number.data() + number.size()); !unit.empty()) {
    const std::size_t position = std::string_view("kmgtp").find(unit);
    if (unit.size() > 1 || position == std::string_view::npos) return std::nullopt;
    weighted.weight /= std::pow(1024.0, static_cast<double>(position) + (weighted.tres == "mem" ? -1 : 1));
  }
  const bool is_tres = is_one_of(weighted.tres, "cpu mem node energy fs/disk vmem pages") ||
                       weighted.tres.starts_with("gres/") || weighted.tres.starts_with("license/");
  return is_tres && std::isfinite(weighted.weight) ? std::optional(weighted) : std::nullopt;
}

Verdict read_priority_flags(ClusterDraft& draft, Value value) {
  std::vector<std::string>& flags = draft.config.priority.flags;
  flags.clear();
  std::vector<std::string> ignored;
  for (std::string& word : split_list(value)) {
    for (char& letter : word) letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    if (word == "NO_NORMAL_ALL") {
      for (const std::string_view flag : split(normalising_flags, ' ')) flags.emplace_back(flag);
    } else if (is_one_of(word, normalising_flags) || is_one_of(word, other_flags)) {
      flags.push_back(word);
    } else if (is_one_of(word, unused_flags)) {
      ignored.push_back(word);
    } else {
      return invalid(concat("unknown flag ", excerpt(word)));
    }
  }
  return unused_words(ignored);
}

Verdict read_priority_period(ClusterDraft& draft, Value value) {
  const auto time = parse_time_limit(value);
  if (!time || *time < Minutes(1) || *time == unlimited_time) return invalid("expected a time of a minute or more");
  draft.config.priority.period = *time;
  return {};
}

Verdict read_tres_weights(ClusterDraft& draft, Value value) {
  std::vector<BillingWeight>& weights = draft.config.priority.tres_weights;
  weights.clear();
  for (const std::string& item : split_list(lower_case(value))) {
    const auto weight = parse_tres_weight(item);
    if (!weight || std::abs(weight->weight) > max_weight)
      return invalid(concat("expected a weight such as CPU=1000 or GRES/gpu=3000, but found '", excerpt(item), "'"));
    std::erase_if(weights, [&](const BillingWeight& earlier) { return earlier.tres == weight->tres; });
    weights.push_back(*weight);
  }
  return {};
}

Verdict read_usage_reset(ClusterDraft& draft, Value value) {
  using enum UsageReset;
  return read_choice(value, draft.config.priority.usage_reset,
                     {{"NONE", Never},
                      {"NOW", AtStart},
                      {"DAILY", Daily},
                      {"WEEKLY", Weekly},
                      {"MONTHLY", Monthly},
                      {"QUARTERLY", Quarterly},
                      {"YEARLY", Yearly}});
}

Verdict read_preempt_type(ClusterDraft& draft, Value value) {
  return read_choice(value, draft.config.preemption.type,
                     {{"preempt/none none", PreemptType::None},
                      {"preempt/qos qos", PreemptType::Qos},
                      {"preempt/partition_prio partition_prio", PreemptType::PartitionTier}});
}

Verdict read_exempt_time(ClusterDraft& draft, Value value) {
  const auto time =
      value == "-1" || is_unlimited(value) || is_one_of(value, "NONE") ? Seconds(0) : parse_seconds(value);
  if (!time) return invalid("expected a time such as 5, 0:30 or 2:00:00");
  draft.config.preemption.exempt_time = *time;
  return {};
}

Verdict read_scheduler_parameters(ClusterDraft& draft, Value value) {
  Config& config = draft.config;
  std::vector<std::string> ignored;
  for (const std::string& word : split_list(value)) {
    const std::size_t equals = word.find('=');
    const Value name = trim(Value(word).substr(0, equals));
    const Value number = equals == std::string::npos ? Value() : trim(Value(word).substr(equals + 1));
    Verdict verdict;
    if (is_one_of(name, "bf_max_job_test")) {
      verdict = read_number(number, config.protected_jobs, 1, max_protected_jobs);
    } else if (is_one_of(name, "max_switch_wait")) {
      verdict = read_number(number, config.max_switch_wait, 0, max_weight);
    } else if (is_one_of(word, "kill_invalid_depend")) {
      config.kill_on_invalid_dependency = true;
    } else if (is_one_of(word, "send_user_signal preempt_send_user_signal")) {
      config.preemption.sends_user_signal = true;
    } else if (is_one_of(name, "min_exempt_priority")) {
      return unsupported(word);
    } else {
      ignored.push_back(word);
    }
    if (verdict) return invalid(concat(name, ": ", verdict->text));
  }
  return unused_words(ignored);
}

// Suspended jobs always go on again, so all that GANG would add is time slicing.
Verdict read_preempt_mode(Value value, PreemptMode& out) {
  std::optional<PreemptMode> mode;
  std::vector<std::string> ignored;
  for (const std::string& word : split_list(value)) {
    if (is_one_of(word, "WITHIN PRIORITY")) return unsupported(word);
    if (is_one_of(word, "GANG")) {
      ignored.push_back(word + " (time slicing)");
      continue;
    }
    const bool is_second = mode.has_value();
    mode = find_preempt_mode(word);
    if (!mode || is_second) return invalid("expected one of OFF, CANCEL, REQUEUE and SUSPEND, with or without GANG");
  }
  out = mode.value_or(PreemptMode::Off);
  return unused_words(ignored);
}

}  // namespace trestle::conf
