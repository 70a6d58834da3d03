// The one table of limits. Admission, scheduling, explanations and the commands all read it; a new limit is a new row.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/result.h"

namespace trestle {

/// The numbers are stored: add at the end.
enum class Limit {
  GrpJobs,
  GrpSubmitJobs,
  GrpTres,
  MaxWall,
  MaxTresPerJob,
  MaxTresPerNode,
  MaxTresMinsPerJob,
  MinTresPerJob,
  MaxJobsPerUser,
  MaxSubmitJobsPerUser,
  MaxTresPerUser,
  MaxJobsPerAccount,
  MaxSubmitJobsPerAccount,
  MaxTresPerAccount,
  GrpWall,
  GrpTresMins,
  GrpTresRunMins,
  MaxTresRunMinsPerAccount,
  MaxTresRunMinsPerUser,
  GrpJobsAccrue,
  MaxJobsAccruePerAccount,
  MaxJobsAccruePerUser,
};

/// What a limit adds up over.
enum class Scope {
  Job,      ///< One job by itself.
  Node,     ///< One job's share of one node.
  User,     ///< One user's jobs in a QOS, or in one of the user's associations.
  Account,  ///< One account's jobs in a QOS.
  Group,    ///< All jobs in a QOS, or in and below an association.
};

enum class Measure {
  RunningJobs,    ///< Judged at a start.
  SubmittedJobs,  ///< Waiting and running tasks. Judged at submissions and updates.
  WallMinutes,
  Tres,
  TresMinutes,    ///< An amount of TRES times the time limit.
  BookedMinutes,  ///< Running jobs' TRES times the time that they have left.
  SpentMinutes,   ///< TRES times the time run so far, less decay.
  SpentWall,      ///< Time run so far, less decay.
  AccruingJobs,   ///< Waiting jobs whose age raises their priority. Never holds a job back.
};

enum class TresKind { Cpu, Memory, Node, Billing, Gres, License };

/// A reason code for each `TresKind`. A limit that measures no TRES has one code, the first.
using ReasonCodes = std::array<std::string_view, 6>;

struct LimitRule {
  Limit limit;
  std::string_view name;
  std::string_view spellings;  ///< Other names, separated by blanks.
  Scope scope;
  Measure measure;
  ReasonCodes qos_reasons;
  ReasonCodes association_reasons{};  ///< Empty if only a QOS can have this limit.
  bool is_minimum = false;

  bool is_duration() const { return measure == Measure::WallMinutes || measure == Measure::SpentWall; }
  bool per_tres() const {
    return !is_duration() && measure != Measure::RunningJobs && measure != Measure::SubmittedJobs &&
           measure != Measure::AccruingJobs;
  }
  bool for_associations() const { return !association_reasons[0].empty(); }
};

/// Every limit. Of one owner's limits that are all in a job's way, the first here gives the reason.
std::span<const LimitRule> limit_rules();

const LimitRule& rule_of(Limit limit);

/// The limit with this name or spelling in any letter case, or null.
const LimitRule* find_limit(std::string_view name);

TresKind kind_of_tres(std::string_view name);

struct LimitValue {
  Limit limit{};
  std::string tres;        ///< Empty unless the limit is `per_tres`.
  std::int64_t value = 0;  ///< Minutes, MiB or a count. In a change, `no_limit` clears.

  bool operator==(const LimitValue&) const = default;
};

inline constexpr std::int64_t no_limit = -1;

/// One owner's limits, sorted by limit and then by the name of the TRES.
using Limits = std::vector<LimitValue>;

std::optional<std::int64_t> find_value(const Limits& limits, Limit limit, std::string_view tres = {});

/// Sets or clears each value of `changes`, and leaves the others alone.
void apply_changes(Limits& limits, std::span<const LimitValue> changes);

/// Reads the value of `MaxWall=1:00:00` or `GrpTRES=cpu=4,mem=-1`.
Result<std::vector<LimitValue>> parse_limit(const LimitRule& rule, std::string_view text);

/// The reverse of `parse_limit`. Empty if the limit is not set.
std::string format_limit(const Limits& limits, const LimitRule& rule);

}  // namespace trestle
