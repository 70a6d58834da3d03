#include "engine/round/admission.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/lists.h"
#include "engine/limits/wording.h"
#include "engine/reservations/access.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

constexpr std::size_t max_routes = 1024;
constexpr std::size_t max_mail_events = 64;
constexpr std::int32_t max_nice = 2'147'483'645;

void deduplicate(std::vector<std::string>& names) {
  for (auto name = names.begin(); name != names.end(); ++name)
    names.erase(std::remove(name + 1, names.end(), *name), names.end());
}

class Admission {
 public:
  Admission(Desk& desk, const Origin& origin, Profile& profile, std::int64_t tasks, const Profile* before)
      : desk_(desk), origin_(origin), profile_(profile), settings_(profile.settings), tasks_(tasks), before_(before) {}

  Result<> run() {
    member_ = desk_.policy().find_member(origin_.user);
    if (member_ == nullptr)
      return fail(ErrorCode::InvalidAccount, fmt::format("user {} is in no account", origin_.user));
    TRESTLE_TRY(fill_in_defaults());
    profile_.routes.clear();
    for (const std::string& partition : settings_.partitions) {
      const Result<> admitted = admit_in(partition);
      if (!admitted && desk_.config().enforce_partition_limits == PartitionEnforcement::All) return admitted;
      if (!admitted) note_refusal(refusal_, admitted.error());
    }
    if (profile_.routes.empty()) return fail(std::move(*refusal_));
    if (settings_.qos.empty()) settings_.qos = desk_.policy()[profile_.routes.front().key.qos].name;
    return {};
  }

 private:
  // The first refusal gives the code; each adds its cause.
  static void note_refusal(std::optional<Error>& refusal, const Error& error) {
    if (!refusal) {
      refusal = error;
    } else if (refusal->detail.find(error.detail) == std::string::npos) {
      refusal->detail += "; " + error.detail;
    }
  }

  Result<> fill_in_defaults() {
    settings_.account = settings_.account.empty() ? member_->user.default_account : lower_case(settings_.account);
    TRESTLE_TRY(enter_reservation());
    if (settings_.partitions.empty()) {
      const PartitionConfig* partition = desk_.cluster().default_partition();
      if (partition == nullptr) return fail(ErrorCode::NoDefaultPartition);
      settings_.partitions.push_back(partition->name);
    }
    qos_names_ = split_list(lower_case(settings_.qos));
    if (settings_.partitions.size() * std::max<std::size_t>(qos_names_.size(), 1) > max_routes) {
      return fail(fmt::format("a job may name {} pairs of partition and QOS", max_routes));
    }
    deduplicate(settings_.partitions);
    deduplicate(qos_names_);
    settings_.qos = join(qos_names_);
    // A name that means nothing is a typing error, which another name must not hide.
    for (const std::string& name : settings_.partitions) {
      if (!desk_.cluster().find_partition(name))
        return fail(ErrorCode::InvalidPartition, {}, "invalid partition specified: " + name);
    }
    for (const std::string& name : qos_names_) {
      if (!desk_.policy().find_qos(name)) return fail(ErrorCode::InvalidQos, "there is no QOS " + name);
    }
    return {};
  }

  Result<> enter_reservation() {
    const auto reserved = find_usable_reservation(desk_.state, origin_, settings_, before_);
    TRESTLE_TRY(reserved);
    reserved_ = *reserved;
    profile_.reservation = reserved_ != nullptr ? reserved_->id : ReservationId();
    if (reserved_ != nullptr && settings_.partitions.empty() && !reserved_->record.partition.empty())
      settings_.partitions.push_back(reserved_->record.partition);
    return {};
  }

  Result<> admit_in(const std::string& name) {
    const Policy& policy = desk_.policy();
    const auto association = policy.association_for(*member_, settings_.account, name);
    if (!association) {
      return fail(ErrorCode::InvalidAccount,
                  fmt::format("user {} is not in account {} for partition {}", origin_.user, settings_.account, name));
    }
    if (qos_names_.empty()) return add_route(*association, policy.default_qos(policy[*association]), name);

    const std::size_t routes_before = profile_.routes.size();
    std::optional<Error> refusal;
    for (const std::string& qos : qos_names_) {
      if (const Result<> added = add_route(*association, qos, name); !added) note_refusal(refusal, added.error());
    }
    if (profile_.routes.size() > routes_before) return {};
    return fail(std::move(*refusal));
  }

  Result<> add_route(AssociationId association, std::string_view qos_name, const std::string& partition_name) {
    const Policy& policy = desk_.policy();
    const auto qos = policy.find_qos(qos_name);
    if (!qos || !policy.allows_qos(policy[association], qos_name)) {
      return fail(ErrorCode::InvalidQos,
                  fmt::format("user {} may not use QOS {} in account {}", origin_.user, qos_name, settings_.account));
    }
    Route route{{association, *qos, partition_name}};
    route.terms = desk_.terms.find_or_add(route.key);
    const Terms& terms = desk_.state.terms_of(route);
    const PartitionConfig& partition = *desk_.cluster().partition(*terms.partition).config;
    TRESTLE_TRY(check_access(partition, terms));
    auto demand = derive_demand(desk_.demands, settings_.resources, terms);
    TRESTLE_TRY(demand);
    route.demand = std::move(*demand);
    TRESTLE_TRY(check_entry(desk_.state, origin_, reserved_, *route.demand));
    route.time_limit = settings_.time_limit ? *settings_.time_limit : default_time(partition, terms, *route.demand);
    TRESTLE_TRY(check_limits(route, terms));
    TRESTLE_TRY(check_submit_limits(terms));
    profile_.routes.push_back(std::move(route));
    return {};
  }

  bool enforces_partition_limits() const { return desk_.config().enforce_partition_limits != PartitionEnforcement::No; }

  Result<> check_access(const PartitionConfig& partition, const Terms& terms) const {
    const bool is_closed = partition.state == PartitionState::Drain || partition.state == PartitionState::Inactive;
    const auto is_here = [&](const Route& route) { return route.key.partition == partition.name; };
    if (is_closed && (before_ == nullptr || std::ranges::none_of(before_->routes, is_here))) {
      return fail(ErrorCode::PartitionClosed, fmt::format("partition {} takes no new jobs", partition.name));
    }
    const auto is_allowed = [&](const std::string& group) { return contains(partition.allow_groups, group); };
    if (!partition.allow_groups.empty() && origin_.uid != 0 && std::ranges::none_of(origin_.groups, is_allowed)) {
      return fail(ErrorCode::GroupNotPermitted,
                  fmt::format("partition {} allows only {}", partition.name, join(partition.allow_groups)));
    }
    if (terms.bar && terms.bar->refusal && enforces_partition_limits())
      return fail(*terms.bar->refusal, terms.bar->explanation);
    return {};
  }

  Minutes default_time(const PartitionConfig& partition, const Terms& terms, const Demand& demand) const {
    const Minutes longest = Judge(terms, nullptr, desk_.now()).longest_time(demand.on_idle_nodes);
    if (partition.default_time) return std::min(*partition.default_time, longest);
    return longest == unlimited_time ? partition.max_time : longest;
  }

  Result<> refuse(ErrorCode code, const Finding& finding) const {
    const bool names_the_limit = code == ErrorCode::PolicyViolation;
    return fail(code, describe(finding, desk_.policy(), desk_.cluster()),
                std::string(names_the_limit ? finding.check->reason : ""));
  }

  // Refuses what a job breaks all by itself, where the site wants that refused and not left waiting.
  Result<> check_limits(const Route& route, const Terms& terms) const {
    if (!terms.deny_on_limit && !enforces_partition_limits()) return {};
    const Judge judge(terms, nullptr, desk_.now());
    const Ask ask = Ask::unplaced(*route.demand, route.time_limit, profile_.waives_time_caps());
    for (const Check& check : terms.checks) {
      const Finding finding = judge.examine(check, ask);
      if (!finding.fails()) continue;
      if (check.source.authority == Authority::Partition) {
        if (!enforces_partition_limits()) continue;
        return refuse(check.rule->is_duration() ? ErrorCode::InvalidTimeLimit : ErrorCode::InvalidNodeCount, finding);
      }
      if (terms.deny_on_limit && check.gauge.measure != Measure::RunningJobs)
        return refuse(ErrorCode::PolicyViolation, finding);
    }
    return {};
  }

  Result<> check_submit_limits(const Terms& terms) const {
    for (const Check& check : terms.submit_checks) {
      const auto holds_a_place = [&](const Route& route) {
        return desk_.state.terms_of(route).is_charged_to(*check.counter);
      };
      if (before_ != nullptr && std::ranges::any_of(before_->routes, holds_a_place)) continue;
      const Finding finding{&check, desk_.state.tallies[*check.counter].read(check.gauge, desk_.now()), tasks_};
      if (!finding.fails()) continue;
      return refuse(check.source.authority == Authority::Cluster ? ErrorCode::QueueFull : ErrorCode::PolicyViolation,
                    finding);
    }
    return {};
  }

  Desk& desk_;
  const Origin& origin_;
  Profile& profile_;
  JobSettings& settings_;
  std::int64_t tasks_;
  const Profile* before_;
  const Policy::Member* member_ = nullptr;
  const Reserved* reserved_ = nullptr;
  std::vector<std::string> qos_names_;
  std::optional<Error> refusal_;
};

}  // namespace

Result<> admit(Desk& desk, const Origin& origin, Profile& profile, std::int64_t tasks, const Profile* before) {
  return Admission(desk, origin, profile, tasks, before).run();
}

// A job that names no number of nodes takes the partition's least.
Result<std::shared_ptr<const Demand>> derive_demand(DemandBook& demands, const Resources& asked, const Terms& terms) {
  const auto least = std::ranges::find_if(terms.checks, [](const Check& check) {
    return check.source.authority == Authority::Partition && check.rule->is_minimum;
  });
  if (least == terms.checks.end() || asked.min_nodes > 0 || (asked.tasks > 0 && asked.tasks < least->cap)) {
    return demands.derive(asked, *terms.partition);
  }
  Resources widened = asked;
  widened.min_nodes = static_cast<std::uint32_t>(least->cap);
  return demands.derive(widened, *terms.partition);
}

Result<> check_settings(const JobSettings& settings) {
  for (const std::string* text :
       {&settings.name, &settings.comment, &settings.account, &settings.qos, &settings.resources.required_nodes,
        &settings.resources.excluded_nodes, &settings.resources.constraint, &settings.resources.prefer,
        &settings.reservation, &settings.mail.user, &settings.admin_comment}) {
    if (text->size() > max_text_bytes)
      return fail(fmt::format("a name, comment or list may have {} bytes", max_text_bytes));
    if (text->find('\0') != std::string::npos) return fail("a name, comment or list holds a NUL byte");
  }
  if (settings.time_limit && (settings.time_limit->count() <= 0 || *settings.time_limit > unlimited_time)) {
    return fail(ErrorCode::InvalidTimeLimit, "a time limit is at least one minute");
  }
  if (settings.nice < -max_nice || settings.nice > max_nice)
    return fail(fmt::format("a nice value lies within {0} of 0", max_nice));
  if (settings.hold < Hold::None || settings.hold > Hold::ReservationGone) return fail("unknown kind of hold");
  constexpr Time last_time = std::chrono::sys_days(std::chrono::year(10'000) / 1 / 1);
  for (const auto& time : {settings.begin, settings.deadline}) {
    if (time && (*time < Time() || *time >= last_time)) return fail("a date lies between the years 1970 and 9999");
  }
  if (settings.switch_wait.value_or(Seconds(0)) < Seconds(0)) return fail("a wait for switches cannot be negative");
  const auto is_unknown = [](MailEvent event) { return event < MailEvent::Begin || event > MailEvent::ArrayTasks; };
  if (settings.mail.events.size() > max_mail_events || std::ranges::any_of(settings.mail.events, is_unknown))
    return fail("unknown kind of mail");
  return {};
}

Result<> check_deadline(const Profile& profile, Time now) {
  if (!profile.settings.deadline || last_start(profile) >= std::max(now, profile.settings.begin.value_or(now)))
    return {};
  return fail(ErrorCode::InvalidTimeLimit, "the job could not finish by its deadline");
}

std::vector<std::string> find_warnings(const State& state, const Profile& profile) {
  std::vector<std::string> warnings;
  for (const Route& route : profile.routes) {
    const Terms& terms = state.terms_of(route);
    const Ask ask = Ask::unplaced(*route.demand, route.time_limit, profile.waives_time_caps());
    const auto finding = Judge(terms, nullptr, state.head.time).first_failure(ask);
    if (!finding && !terms.bar) return {};
    std::string warning = finding ? describe(*finding, *state.policy, *state.cluster) : terms.bar->explanation;
    if (!contains(warnings, warning)) warnings.push_back(std::move(warning));
  }
  return warnings;
}

}  // namespace trestle::engine
