#include "tests/support/workload.h"

#include <array>

namespace trestle::test {

constexpr std::uint32_t node_count = 6;

Config Workload::cluster() {
  Config config = small_cluster(node_count);
  config.nodes[0].devices.clear();
  config.nodes[1].cores_per_socket = 4;
  config.nodes[1].threads_per_core = 2;
  config.partitions[0].nodes.pop_back();
  config.partitions[1].nodes.erase(config.partitions[1].nodes.begin());
  config.partitions[1].qos = "part";
  config.partitions[1].priority_tier = 1 + below(2);
  config.priority.qos_weight = 1000;
  config.safe_budgets = one_in(2);
  config.usage_half_life = Minutes(30 * below(2));
  config.over_time_limit = Minutes(below(2));
  config.min_job_age = Seconds(200);
  config.preemption = {static_cast<PreemptType>(options_.with_preemption ? 1 + below(2) : 0),
                       static_cast<PreemptMode>(1 + below(3)), Seconds(30 * below(2))};
  config.partitions[0].grace_time = Seconds(20 * below(2));
  config.protected_jobs = one_in(3) ? 3 : 500;
  config.priority.age_weight = options_.with_ageing ? 100 : 0;
  return config;
}

Resources Workload::resources() {
  Resources asked{.cpus_per_task = 1 + below(4)};
  if (one_in(4)) asked.tasks = 1 + below(5);
  if (one_in(6)) asked.min_nodes = 1 + below(3);
  if (asked.min_nodes > 0 && one_in(3)) asked.max_nodes = asked.min_nodes + below(3);
  if (one_in(3)) asked.memory_per_node = 1000 * (1 + below(6));
  if (one_in(3)) {
    asked.gres = {{"gpu", std::array{"", "a100", "v100"}[below(3)], 1 + below(2), static_cast<Per>(below(3))}};
  }
  if (one_in(8)) asked.licenses = {{"cad", 1 + below(6)}};
  if (one_in(15)) asked.excluded_nodes = "n2";
  if (one_in(15)) asked.required_nodes = "n3";
  asked.exclusive = one_in(15);
  return asked;
}

std::vector<std::string> Workload::partitions() {
  return std::vector<std::vector<std::string>>{{"main"}, {"side"}, {"side", "main"}}[below(3)];
}

SubmitJob Workload::submission() {
  SubmitJob command = job(resources());
  command.settings.time_limit = Minutes(1 + below(12));
  command.settings.qos = std::array{"normal", "high", "high,normal"}[below(3)];
  command.settings.partitions = partitions();
  command.settings.nice = static_cast<std::int32_t>(below(2));
  command.script += std::to_string(below(4));
  if (one_in(3)) command.array = *IndexSet::parse(std::array{"0-9", "1-13:3", "1,3,5-8"}[below(3)]);
  if (one_in(3)) command.throttle = 1 + below(3);
  if (one_in(6)) command.settings.dependencies = dependencies();
  if (one_in(12)) command.settings.reservation = "one";
  if (one_in(12)) command.settings.begin = now_ + Seconds(5 * below(30));
  if (one_in(20)) command.settings.deadline = now_ + Minutes(5 + below(15));
  if (one_in(12)) command.settings.time_limit = unlimited_time;
  command.settings.resources.exclusive_to_user = one_in(25);
  ++newest_job_;
  return command;
}

Dependencies Workload::dependencies() {
  Dependencies all{{}, one_in(3)};
  for (std::uint32_t left = 1 + below(2); left > 0; --left)
    all.list.push_back({static_cast<DependencyKind>(below(6)), some_job().id});
  return all;
}

Command Workload::upkeep() {
  const std::string node = "n" + std::to_string(below(node_count));
  if (one_in(2))
    return UpdateNodes{node, one_in(2) ? UpdateNodes::State::Resume : static_cast<UpdateNodes::State>(below(2)),
                       "test"};
  EditReservation edit{one_in(4) ? PolicyVerb::Delete : PolicyVerb::Add, one_in(2) ? "one" : "two"};
  if (edit.verb == PolicyVerb::Delete) return edit;
  edit.start = now_ + Minutes(below(4));
  edit.duration = Minutes(2 + below(10));
  edit.nodes.assign = {node};
  edit.users.assign = {"ann"};
  edit.flags.assign = {one_in(3) ? ReservationFlag::Maintenance : ReservationFlag::IgnoreJobs};
  if (one_in(3)) edit.licenses = {{"cad", 4}};
  return edit;
}

JobRef Workload::some_job() {
  JobRef picked{JobId{newest_job_ - below(std::min<std::uint64_t>(newest_job_, 30))}};
  if (one_in(3)) picked.indices = *IndexSet::parse(std::array{"3-6", "7", "0-12:2"}[below(3)]);
  return picked;
}

UpdateJobs Workload::update() {
  UpdateJobs command{{some_job()}};
  if (one_in(3)) command.jobs.push_back(some_job());
  switch (below(9)) {
    case 0: command.hold = one_in(2) ? Hold::User : Hold::None; break;
    case 1: command.time_limit = Minutes(1 + below(15)); break;
    case 2: command.min_cpus = 1 + below(8); break;
    case 3: command.qos = one_in(2) ? "high" : "normal"; break;
    case 4: command.partitions = partitions(); break;
    case 5: command.throttle = below(4); break;
    case 7: command.dependencies = one_in(2) ? dependencies() : Dependencies(); break;
    case 6: command.nice = below(3); break;
    default: command.name = one_in(2) ? "job" : "renamed";
  }
  return command;
}

EditPolicy Workload::policy_edit() {
  const LimitRule& rule = limit_rules()[below(limit_rules().size())];
  const bool is_budget = rule.measure == Measure::SpentMinutes || rule.measure == Measure::SpentWall;
  EditPolicy command = modify(PolicyEntity::Qos, std::array{"normal", "high", "part"}[below(3)]);
  if (one_in(8) || (is_budget && !options_.with_budgets)) {
    command.priority = below(3);
    if (command.names[0] == "high") command.preempts.assign = {"normal"};
    (one_in(2) ? command.flags.add : command.flags.remove) = {one_in(2) ? QosFlag::OverPartQos : QosFlag::NoDecay};
    return command;
  }
  if (rule.for_associations() && one_in(2)) {
    command = one_in(2) ? modify(PolicyEntity::User, "ann") : modify(PolicyEntity::Account, "science");
  }
  LimitValue value{rule.limit, {}, rule.is_minimum ? 1 : 2 + below(12)};
  if (rule.per_tres()) value.tres = std::array{"cpu", "cpu", "node", "gres/gpu", "gres/gpu:a100"}[below(5)];
  if (value.tres != "cpu" && rule.per_tres()) value.value = 1 + value.value / 3;
  if (rule.measure == Measure::SubmittedJobs) value.value *= 5;
  if (rule.per_tres() && rule.measure != Measure::Tres) value.value *= 15;
  if (one_in(4)) value.value = no_limit;
  command.limits = {value};
  return command;
}

std::vector<Request> Workload::next(const std::vector<Started>& started, Time now) {
  now_ = now;
  for (; runs_seen_ < started.size(); ++runs_seen_) {
    live_.push_back(started[runs_seen_].run);
    newest_job_ = std::max(newest_job_, raw(started[runs_seen_].job));
  }
  std::vector<Request> requests;
  for (std::uint32_t left = 1 + below(5); left > 0; --left) {
    const Caller& user = one_in(2) ? ann : bob;
    const std::uint32_t kind = below(23);
    if (kind < 6) {
      requests.push_back({user, submission(), one_in(3) ? ++tokens_ : 0});
    } else if (kind < 10) {
      requests.push_back({one_in(2) ? root : user, update()});
    } else if (kind < 12) {
      requests.push_back({root, CancelJobs{{.jobs = {some_job()}}}});
    } else if (kind < 14) {
      requests.push_back({root, policy_edit()});
    } else if (kind == 14 && options_.with_outages) {
      requests.push_back({root, ReportNode{NodeId{below(node_count)}, !one_in(3), one_in(2) ? "a" : "b"}});
    } else if (kind == 22 && options_.with_outages) {
      requests.push_back({root, upkeep()});
    } else if (kind >= 20) {
      requests.push_back({root, ControlJobs{static_cast<ControlJobs::Action>(below(4)), {some_job()}}});
    } else if (!live_.empty()) {
      const auto run = live_.begin() + below(live_.size());
      requests.push_back({root, ReportEnds{{{*run, below(2)}}}});
      live_.erase(run);
    }
  }
  return requests;
}

}  // namespace trestle::test
