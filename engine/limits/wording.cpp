#include "engine/limits/wording.h"

#include <fmt/core.h>

namespace trestle::engine {

std::string name_of(Source source, const Policy& policy, const Cluster& cluster) {
  if (source.authority == Authority::Qos) return policy[QosId{source.id}].name;
  if (source.authority == Authority::Partition) return cluster.partition(PartitionId{source.id}).config->name;
  if (source.authority == Authority::Cluster) return cluster.config().cluster_name;
  const Association& association = policy[AssociationId{source.id}];
  return association.user.empty() ? association.account : association.user;
}

std::string describe(Source source, const Policy& policy, const Cluster& cluster) {
  const std::string name = name_of(source, policy, cluster);
  if (source.authority == Authority::Qos) return "QOS " + name;
  if (source.authority == Authority::Partition) return "partition " + name;
  if (source.authority == Authority::Cluster) return "cluster " + name;
  const Association& association = policy[AssociationId{source.id}];
  if (association.user.empty()) return "account " + name;
  return fmt::format("user {} in account {}{}{}", name, association.account,
                     association.partition.empty() ? "" : " and partition ", association.partition);
}

std::string format_figure(const Check& check, std::int64_t figure) {
  const bool weighs_unlimited_time = figure > max_amount;
  if (weighs_unlimited_time || (check.rule->is_duration() && figure >= unlimited_time.count())) return "unlimited";
  if (check.rule->is_duration()) return format_long_duration(Minutes(figure));
  const bool is_memory = check.gauge.measure == Measure::Tres && check.gauge.tres == memory_tres;
  return is_memory && figure > 0 ? format_memory(figure) : std::to_string(figure);
}

std::string_view name_of(const Check& check) {
  constexpr std::string_view per_user = "PerUser";
  const std::string_view name = check.rule->name;
  const bool is_shortened = check.source.authority == Authority::Association && name.ends_with(per_user);
  return name.substr(0, name.size() - (is_shortened ? per_user.size() : 0));
}

LimitFigures figures_of(const Check& check, std::optional<std::int64_t> used, const Policy& policy,
                        const Cluster& cluster) {
  constexpr std::array<std::string_view, 4> kinds = {"qos", "account", "partition", "cluster"};
  const bool is_user =
      check.source.authority == Authority::Association && !policy[AssociationId{check.source.id}].user.empty();
  return {std::string(name_of(check)),
          name_of(check.source, policy, cluster),
          std::string(is_user ? "user" : kinds.at(static_cast<std::size_t>(check.source.authority))),
          check.rule->per_tres() ? cluster.tres().names()[check.gauge.tres] : "",
          check.cap,
          used};
}

std::string describe(const Check& check, const Policy& policy, const Cluster& cluster) {
  const bool names_tres = check.rule->per_tres() && check.source.authority != Authority::Partition;
  return fmt::format("{} of {} is {}{}", name_of(check), describe(check.source, policy, cluster),
                     names_tres ? cluster.tres().names()[check.gauge.tres] + '=' : "", format_figure(check, check.cap));
}

std::string describe(const Finding& finding, const Policy& policy, const Cluster& cluster) {
  const Check& check = *finding.check;
  const std::string limit = describe(check, policy, cluster);
  const std::string used = format_figure(check, finding.used);
  const std::string asked = format_figure(check, finding.asked);
  const Gauge& gauge = check.gauge;
  if (gauge.measure == Measure::RunningJobs) return fmt::format("{}, with {} running", limit, used);
  if (gauge.measure == Measure::SubmittedJobs) {
    return fmt::format("{}, with {} waiting or running, and this adds {}", limit, used, asked);
  }
  if (gauge.reads_usage() && !gauge.adds_bookings) return fmt::format("{}, with {} spent", limit, used);
  if (finding.used == 0) return fmt::format("{}, and the job asks for {}", limit, asked);
  const std::string_view state = gauge.reads_usage() ? "spent or booked" : gauge.reads_bookings() ? "booked" : "in use";
  return fmt::format("{}, with {} {}, and the job asks for {}", limit, used, state, asked);
}

}  // namespace trestle::engine
