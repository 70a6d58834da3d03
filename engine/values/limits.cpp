#include "trestle/limits.h"

#include <algorithm>
#include <tuple>

#include "trestle/quantities.h"
#include "trestle/text.h"

namespace trestle {
namespace {

constexpr ReasonCodes association_run_minutes = {"AssocGrpCPURunMinutesLimit", "AssocGrpMemRunMinutes",
                                                 "AssocGrpNodeRunMinutes",     "AssocGrpBillingRunMinutes",
                                                 "AssocGrpGRESRunMinutes",     "AssocGrpLicenseRunMinutes"};

// clang-format off
// Reason codes are in the order of TresKind: CPU, memory, node, billing, GRES, licence. The first list is for a QOS's
// limit and the second for an association's.
constexpr std::array rules = std::to_array<LimitRule>({
  {Limit::GrpJobs, "GrpJobs", "", Scope::Group, Measure::RunningJobs,
   {"QOSGrpJobsLimit"}, {"AssocGrpJobsLimit"}},
  {Limit::GrpSubmitJobs, "GrpSubmitJobs", "GrpSubmit", Scope::Group, Measure::SubmittedJobs,
   {"QOSGrpSubmitJobsLimit"}, {"AssocGrpSubmitJobsLimit"}},
  {Limit::GrpWall, "GrpWall", "", Scope::Group, Measure::SpentWall, {"QOSGrpWallLimit"}, {"AssocGrpWallLimit"}},
  {Limit::MaxJobsPerAccount, "MaxJobsPerAccount", "MaxJobsPA", Scope::Account, Measure::RunningJobs,
   {"MaxJobsPerAccount"}},
  {Limit::MaxSubmitJobsPerAccount, "MaxSubmitJobsPerAccount", "MaxSubmitJobsPA MaxSubmitPA", Scope::Account,
   Measure::SubmittedJobs, {"MaxSubmitJobsPerAccount"}},
  {Limit::MaxJobsPerUser, "MaxJobsPerUser", "MaxJobsPU MaxJobs", Scope::User, Measure::RunningJobs,
   {"QOSMaxJobsPerUserLimit"}, {"AssocMaxJobsLimit"}},
  {Limit::MaxSubmitJobsPerUser, "MaxSubmitJobsPerUser", "MaxSubmitJobsPU MaxSubmitPU MaxSubmitJobs MaxSubmit",
   Scope::User, Measure::SubmittedJobs, {"QOSMaxSubmitJobPerUserLimit"}, {"AssocMaxSubmitJobLimit"}},
  {Limit::MaxWall, "MaxWall", "MaxWallDurationPerJob MaxWallDuration MaxWallPJ", Scope::Job, Measure::WallMinutes,
   {"QOSMaxWallDurationPerJobLimit"}, {"AssocMaxWallDurationPerJobLimit"}},
  {Limit::GrpTresMins, "GrpTRESMins", "", Scope::Group, Measure::SpentMinutes,
   {"QOSGrpCPUMinutesLimit", "QOSGrpMemoryMinutes", "QOSGrpNodeMinutes", "QOSGrpBillingMinutes", "QOSGrpGRESMinutes",
    "QOSGrpLicenseMinutes"},
   {"AssocGrpCPUMinutesLimit", "AssocGrpMemMinutes", "AssocGrpNodeMinutes", "AssocGrpBillingMinutes",
    "AssocGrpGRESMinutes", "AssocGrpLicenseMinutes"}},
  {Limit::GrpTres, "GrpTRES", "", Scope::Group, Measure::Tres,
   {"QOSGrpCpuLimit", "QOSGrpMemLimit", "QOSGrpNodeLimit", "QOSGrpBilling", "QOSGrpGRES", "QOSGrpLicense"},
   {"AssocGrpCpuLimit", "AssocGrpMemLimit", "AssocGrpNodeLimit", "AssocGrpBilling", "AssocGrpGRES", "AssocGrpLicense"}},
  {Limit::GrpTresRunMins, "GrpTRESRunMins", "", Scope::Group, Measure::BookedMinutes,
   {"QOSGrpCPURunMinutesLimit", "QOSGrpMemoryRunMinutes", "QOSGrpNodeRunMinutes", "QOSGrpBillingRunMinutes",
    "QOSGrpGRESRunMinutes", "QOSGrpLicenseRunMinutes"}, association_run_minutes},
  {Limit::MaxTresMinsPerJob, "MaxTRESMinsPerJob", "MaxTRESMins MaxTRESMinsPJ", Scope::Job, Measure::TresMinutes,
   {"QOSMaxCpuMinutesPerJobLimit", "QOSMaxMemoryMinutesPerJob", "QOSMaxNodeMinutesPerJob",
    "QOSMaxBillingMinutesPerJob", "QOSMaxGRESMinutesPerJob", "QOSMaxLicenseMinutesPerJob"},
   {"AssocMaxCpuMinutesPerJobLimit", "AssocMaxMemMinutesPerJob", "AssocMaxNodeMinutesPerJob",
    "AssocMaxBillingMinutesPerJob", "AssocMaxGRESMinutesPerJob", "AssocMaxLicenseMinutesPerJob"}},
  {Limit::MaxTresRunMinsPerAccount, "MaxTRESRunMinsPerAccount", "MaxTRESRunMinsPA", Scope::Account,
   Measure::BookedMinutes,
   {"MaxCpuRunMinsPerAccount", "MaxMemoryRunMinsPerAccount", "MaxNodeRunMinsPerAccount", "MaxBillingRunMinsPerAccount",
    "MaxGRESRunMinsPerAccount", "MaxLicenseRunMinsPerAccount"}},
  {Limit::MaxTresRunMinsPerUser, "MaxTRESRunMinsPerUser", "MaxTRESRunMinsPU MaxTRESRunMins", Scope::User,
   Measure::BookedMinutes,
   {"MaxCpuRunMinsPerUser", "MaxMemoryRunMinsPerUser", "MaxNodeRunMinsPerUser", "MaxBillingRunMinsPerUser",
    "MaxGRESRunMinsPerUser", "MaxLicenseRunMinsPerUser"}, association_run_minutes},
  {Limit::MaxTresPerJob, "MaxTRESPerJob", "MaxTRES MaxTRESPJ", Scope::Job, Measure::Tres,
   {"QOSMaxCpuPerJobLimit", "QOSMaxMemoryPerJob", "QOSMaxNodePerJobLimit", "QOSMaxBillingPerJob", "QOSMaxGRESPerJob",
    "QOSMaxLicensePerJob"},
   {"AssocMaxCpuPerJobLimit", "AssocMaxMemPerJob", "AssocMaxNodePerJobLimit", "AssocMaxBillingPerJob",
    "AssocMaxGRESPerJob", "AssocMaxLicensePerJob"}},
  {Limit::MaxTresPerNode, "MaxTRESPerNode", "MaxTRESPN", Scope::Node, Measure::Tres,
   {"QOSMaxCpuPerNode", "QOSMaxMemoryPerNode", "", "QOSMaxBillingPerNode", "QOSMaxGRESPerNode", ""},
   {"AssocMaxCpuPerNode", "AssocMaxMemPerNode", "", "AssocMaxBillingPerNode", "AssocMaxGRESPerNode", ""}},
  {Limit::MinTresPerJob, "MinTRESPerJob", "MinTRES MinTRESPJ", Scope::Job, Measure::Tres,
   {"QOSMinCpuNotSatisfied", "QOSMinMemory", "QOSMinNode", "QOSMinBilling", "QOSMinGRES", "QOSMinLicense"}, {}, true},
  {Limit::MaxTresPerAccount, "MaxTRESPerAccount", "MaxTRESPA", Scope::Account, Measure::Tres,
   {"MaxCpuPerAccount", "MaxMemoryPerAccount", "MaxNodePerAccount", "MaxBillingPerAccount", "MaxGRESPerAccount",
    "MaxLicensePerAccount"}},
  {Limit::MaxTresPerUser, "MaxTRESPerUser", "MaxTRESPU", Scope::User, Measure::Tres,
   {"QOSMaxCpuPerUserLimit", "QOSMaxMemoryPerUser", "QOSMaxNodePerUserLimit", "QOSMaxBillingPerUser",
    "QOSMaxGRESPerUser", "QOSMaxLicensePerUser"}},
  // No job waits for these, so their codes only mark who may have them.
  {Limit::GrpJobsAccrue, "GrpJobsAccrue", "", Scope::Group, Measure::AccruingJobs, {"None"}, {"None"}},
  {Limit::MaxJobsAccruePerAccount, "MaxJobsAccruePerAccount", "MaxJobsAccruePA", Scope::Account, Measure::AccruingJobs,
   {"None"}},
  {Limit::MaxJobsAccruePerUser, "MaxJobsAccruePerUser", "MaxJobsAccruePU MaxJobsAccrue", Scope::User,
   Measure::AccruingJobs, {"None"}, {"None"}},
});
// clang-format on

template <class Values>
auto place_of(Values& limits, Limit limit, std::string_view tres) {
  const auto key = [](const LimitValue& value) { return std::tuple(value.limit, std::string_view(value.tres)); };
  const auto place = std::ranges::lower_bound(limits, std::tuple(limit, tres), {}, key);
  return std::pair(place, place != limits.end() && place->limit == limit && place->tres == tres);
}

}  // namespace

std::span<const LimitRule> limit_rules() { return rules; }

const LimitRule& rule_of(Limit limit) { return *std::ranges::find(rules, limit, &LimitRule::limit); }

const LimitRule* find_limit(std::string_view name) {
  const auto is_name = [&](std::string_view spelling) { return equals_ignoring_case(spelling, name); };
  for (const LimitRule& rule : rules) {
    if (is_name(rule.name) || std::ranges::any_of(split(rule.spellings, ' '), is_name)) return &rule;
  }
  return nullptr;
}

TresKind kind_of_tres(std::string_view name) {
  if (name == "cpu") return TresKind::Cpu;
  if (name == "mem") return TresKind::Memory;
  if (name == "node") return TresKind::Node;
  if (name == "billing") return TresKind::Billing;
  return name.starts_with("license/") ? TresKind::License : TresKind::Gres;
}

std::optional<std::int64_t> find_value(const Limits& limits, Limit limit, std::string_view tres) {
  const auto [place, found] = place_of(limits, limit, tres);
  return found ? std::optional(place->value) : std::nullopt;
}

void apply_changes(Limits& limits, std::span<const LimitValue> changes) {
  for (const LimitValue& change : changes) {
    auto [place, found] = place_of(limits, change.limit, change.tres);
    if (found) place = limits.erase(place);
    if (change.value != no_limit) limits.insert(place, change);
  }
}

Result<std::vector<LimitValue>> parse_limit(const LimitRule& rule, std::string_view text) {
  const auto refuse = [&](const std::string& cause) {
    return fail("bad value for " + std::string(rule.name) + ": " + cause);
  };
  std::vector<LimitValue> values;
  if (rule.per_tres()) {
    const auto amounts = parse_tres(text);
    if (!amounts) return refuse(amounts.error().detail);
    if (amounts->empty()) return refuse("name a resource, as in cpu=4; cpu=-1 clears it");
    for (const auto& [name, amount] : *amounts) values.push_back({rule.limit, name, amount});
  } else if (rule.is_duration()) {
    const auto time = parse_time_limit(text);
    if (!time) return refuse("'" + std::string(text) + "' is not a time such as 90, 1:30:00 or 2-0");
    values.push_back({rule.limit, {}, *time == unlimited_time ? no_limit : time->count()});
  } else {
    const auto count = parse_integer(text);
    if (!count || *count < no_limit || *count > max_amount) return refuse("'" + std::string(text) + "' is not a count");
    values.push_back({rule.limit, {}, *count});
  }
  return values;
}

std::string format_limit(const Limits& limits, const LimitRule& rule) {
  std::vector<TresAmount> amounts;
  for (const LimitValue& value : limits) {
    if (value.limit != rule.limit) continue;
    if (rule.is_duration()) return format_long_duration(Minutes(value.value));
    if (!rule.per_tres()) return std::to_string(value.value);
    amounts.push_back({value.tres, value.value});
  }
  return format_tres(amounts);
}

}  // namespace trestle
