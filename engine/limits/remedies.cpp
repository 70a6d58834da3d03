#include "engine/limits/remedies.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "engine/limits/wording.h"

namespace trestle::engine {
namespace {

// The longest time limit with which the job would pass now, if a shorter one helps at all.
std::optional<Minutes> time_that_fits(const Finding& finding, Minutes time_limit) {
  const Check& check = *finding.check;
  if (check.gauge.measure == Measure::WallMinutes)
    return check.cap > 0 ? std::optional(Minutes(check.cap)) : std::nullopt;
  const bool weighs_time = check.gauge.measure == Measure::TresMinutes || check.gauge.reads_bookings();
  if (!weighs_time || finding.asked > max_amount) return std::nullopt;
  const auto minutes =
      static_cast<std::int64_t>(__int128{check.cap - finding.used} * time_limit.count() / finding.asked);
  return minutes > 0 ? std::optional(Minutes(minutes)) : std::nullopt;
}

// Where the holder has a value of its own, changing the general one would not help.
std::string pick_qos(const Check& check, const Association& user, const Policy& policy, const std::string& tres) {
  const Qos& qos = policy[QosId{check.source.id}];
  const bool per_account = check.rule->scope == Scope::Account;
  const std::string& holder = per_account ? user.account : user.user;
  for (const OwnLimits& own : per_account ? qos.account_limits : qos.user_limits) {
    if (own.holder == holder && find_value(own.limits, check.rule->limit, tres)) {
      return fmt::format("qos where name={} {}={}", shell_word(qos.name), per_account ? "account" : "user",
                         shell_word(holder));
    }
  }
  return "qos " + shell_word(qos.name);
}

std::string pick_association(const Association& association) {
  if (association.user.empty()) return "account " + shell_word(association.account);
  return fmt::format("user {} where account={}{}", shell_word(association.user), shell_word(association.account),
                     association.partition.empty() ? "" : " partition=" + shell_word(association.partition));
}

std::optional<std::string> raise_limit(const Finding& finding, const TermsKey& terms, const Policy& policy,
                                       const Cluster& cluster) {
  const Check& check = *finding.check;
  const LimitRule& rule = *check.rule;
  std::int64_t value = finding.used + finding.asked;
  if (check.source.authority == Authority::Cluster || value > max_amount) return std::nullopt;
  if (check.source.authority == Authority::Partition) {
    return fmt::format("scontrol update PartitionName={} {}={}", shell_word(terms.partition), rule.name,
                       format_figure(check, value));
  }
  const bool is_qos = check.source.authority == Authority::Qos;
  if (const auto factor = policy[terms.qos].limit_factor; factor && !is_qos && rule.per_tres()) {
    if (*factor <= 0) return std::nullopt;
    value = static_cast<std::int64_t>(std::ceil(static_cast<double>(value) / *factor));
  }
  const std::string tres = rule.per_tres() ? cluster.tres().names()[check.gauge.tres] : "";
  const std::string owner = is_qos ? pick_qos(check, policy[terms.association], policy, tres)
                                   : pick_association(policy[AssociationId{check.source.id}]);
  const std::string figure = rule.is_duration() && value >= unlimited_time.count() ? "-1" : format_figure(check, value);
  return fmt::format("sacctmgr modify {} set {}={}{}", owner, name_of(check),
                     tres.empty() ? "" : shell_word(tres) + '=', figure);
}

}  // namespace

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-.,:/@+").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + '\'';
}

std::vector<std::string> find_remedies(const Finding& finding, const TermsKey& terms, const std::string& job,
                                       Minutes time_limit, const Policy& policy, const Cluster& cluster) {
  std::vector<std::string> remedies;
  if (const auto time = time_that_fits(finding, time_limit)) {
    remedies.push_back(
        fmt::format("scontrol update JobId={} TimeLimit={}", shell_word(job), format_long_duration(*time)));
  }
  if (auto command = raise_limit(finding, terms, policy, cluster)) remedies.push_back(std::move(*command));
  return remedies;
}

}  // namespace trestle::engine
