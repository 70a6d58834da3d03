// The keys of `scontrol create`, `update` and `delete` for nodes, partitions and reservations.
#include "apps/commands/requests/upkeep.h"

#include <algorithm>
#include <ctime>

#include "apps/commands/requests/job_values.h"
#include "apps/commands/syntax/compose.h"
#include "apps/commands/syntax/dates.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

template <class Target>
struct Key {
  std::string_view names;  ///< The first is what messages call it.
  std::size_t shortest;
  Result<> (*apply)(Target&, const Given&, Operator) = nullptr;  ///< Null for what is refused by name.
  bool takes_signs = false;                                      ///< `+=` and `-=`
};

template <class Target>
Result<> apply_key(std::span<const Key<Target>> keys, Target& target, const Setting& setting, std::string_view advice) {
  const auto key = std::ranges::find_if(
      keys, [&](const Key<Target>& each) { return abbreviates(setting.key, each.names, each.shortest); });
  if (key == keys.end()) return fail(compose("Unknown parameter {}. Request aborted", setting.key));
  if (key->apply == nullptr) return fail(compose("{} is not supported {}", setting.key, advice));
  const Given given{key->names.substr(0, key->names.find(' ')), setting.value, true};
  if (setting.operation == Operator::None) return fail(compose("{0} needs a value: {0}=VALUE", given.name));
  if (setting.operation != Operator::Assign && !key->takes_signs)
    return fail(compose("{} takes =, and not += or -=", given.name));
  return key->apply(target, given, setting.operation);
}

/// Takes the entity's name, written as `Entity=NAME` or `Entity NAME`, and gives the other settings.
std::vector<std::string_view> take_name(Arguments words, std::string_view entity, std::string& name) {
  std::vector<std::string_view> others;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const Setting setting = Setting::of(words[at]);
    if (!name.empty() || !abbreviates(setting.key, entity, 3)) {
      others.push_back(words[at]);
    } else if (setting.operation != Operator::None) {
      name = setting.value;
    } else if (at + 1 < words.size() && Setting::of(words[at + 1]).operation == Operator::None) {
      name = words[++at];
    }
  }
  return others;
}

/// Scripts quote a reason once more than the shell needs.
std::string unquoted(std::string_view text) {
  const bool is_quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return std::string(is_quoted ? text.substr(1, text.size() - 2) : text);
}

template <auto Member>
constexpr auto take_text = [](auto& draft, const Given& given, Operator) -> Result<> {
  draft.command.*Member = unquoted(given.value);
  return {};
};

Result<> take_state(NodeChange& change, const Given& given, Operator) {
  using enum UpdateNodes::State;
  struct Name {
    std::string_view names;
    std::size_t shortest;
    UpdateNodes::State state;
  };
  constexpr Name names[] = {{"drained draining", 3, Drain}, {"down", 2, Down},       {"failing", 3, Fail},
                            {"resume", 3, Resume},          {"undrain", 3, Undrain}, {"idle", 1, Resume}};
  for (const auto& [name, shortest, state] : names) {
    if (!abbreviates(given.value, name, shortest)) continue;
    change.command.state = state;
    change.may_be_in_service = name == "idle";
    return {};
  }
  if (abbreviates(given.value, "cancel_reboot future noresp power_down_asap power_down_force power_up", 3))
    return not_supported(compose("State={}", given.value));
  return fail_plainly(compose(
      "Invalid input: State={}\nRequest aborted\nValid states are: DOWN DRAIN FAIL IDLE RESUME UNDRAIN", given.value));
}

constexpr Key<NodeChange> node_keys[] = {
    {"State", 1, take_state},
    {"Reason", 3, take_text<&UpdateNodes::reason>},
    {"Comment", 2, take_text<&UpdateNodes::comment>},
    {"ActiveFeatures AvailableFeatures CpuBind Extra Features Gres InstanceId InstanceType NodeAddr NodeHostname "
     "ResumeAfter Topology Weight",
     1},
};

struct ReservationDraft {
  EditReservation command;
  Time now;
};

struct FlagName {
  std::string_view names;  ///< The first is shown.
  ReservationFlag flag;
};

constexpr FlagName reservation_flags[] = {
    {"MAINT MAINTENANCE", ReservationFlag::Maintenance},
    {"FLEX", ReservationFlag::Flex},
    {"OVERLAP", ReservationFlag::Overlap},
    {"IGNORE_JOBS", ReservationFlag::IgnoreJobs},
    {"HOURLY", ReservationFlag::Hourly},
    {"DAILY", ReservationFlag::Daily},
    {"WEEKDAY", ReservationFlag::Weekday},
    {"WEEKEND", ReservationFlag::Weekend},
    {"WEEKLY", ReservationFlag::Weekly},
    {"SPEC_NODES", ReservationFlag::SpecificNodes},
    {"ALL_NODES", ReservationFlag::AllNodes},
    {"ANY_NODES LICENSE_ONLY", ReservationFlag::AnyNodes},
    {"PART_NODES", ReservationFlag::PartitionNodes},
    {"NO_HOLD_JOBS_AFTER_END", ReservationFlag::NoHoldJobsAfter},
};

constexpr std::string_view refused_flags =
    "FIRST_CORES FORCE_START MAGNETIC PURGE_COMP REPLACE_DOWN SKIP STATIC_ALLOC TIME_FLOAT USER_DELETE";

Result<> take_flags(ReservationDraft& draft, const Given& given, Operator operation) {
  for (std::string_view word : split(given.value, ',')) {
    const bool removes = word.starts_with('-') || operation == Operator::Remove;
    if (word.starts_with('-') || word.starts_with('+')) word.remove_prefix(1);
    const auto is_meant = [&](const FlagName& each) { return abbreviates(word, each.names, 3); };
    if (std::ranges::count_if(reservation_flags, is_meant) != 1) {
      if (abbreviates(Setting::of(word).key, refused_flags, 3)) return not_supported(compose("The flag {}", word));
      return fail(compose("Error parsing flags {}", word));
    }
    (removes ? draft.command.flags.remove : draft.command.flags.add)
        .push_back(std::ranges::find_if(reservation_flags, is_meant)->flag);
  }
  return {};
}

void change_list(ListChange<std::string>& change, Operator operation, std::vector<std::string> names) {
  if (operation == Operator::Assign) {
    change.assign = std::move(names);
  } else {
    std::ranges::move(names, std::back_inserter(operation == Operator::Add ? change.add : change.remove));
  }
}

template <auto Member>
Result<> take_names(ReservationDraft& draft, const Given& given, Operator operation) {
  change_list(draft.command.*Member, operation, split_list(given.value));
  return {};
}

Result<> take_nodes(ReservationDraft& draft, const Given& given, Operator operation) {
  change_list(draft.command.nodes, operation, std::vector(given.value.empty() ? 0 : 1, std::string(given.value)));
  return {};
}

template <auto Member>
Result<> take_time(ReservationDraft& draft, const Given& given, Operator) {
  draft.command.*Member = parse_date(given.value, draft.now);
  return draft.command.*Member ? Result<>() : given.invalid(date_examples);
}

Result<> take_duration(ReservationDraft& draft, const Given& given, Operator operation) {
  const std::optional<Minutes> duration = parse_time_limit(given.value);
  if (!duration || (operation != Operator::Assign && duration == unlimited_time))
    return given.invalid("a time such as 90, 8:00:00, 2-0 or UNLIMITED");
  if (operation == Operator::Assign) {
    draft.command.duration = duration;
  } else {
    draft.command.duration_change = operation == Operator::Add ? *duration : -*duration;
  }
  return {};
}

Result<> take_node_count(ReservationDraft& draft, const Given& given, Operator) {
  const bool is_in_k = given.value.ends_with('k') || given.value.ends_with('K');
  const std::int64_t unit = is_in_k ? 1024 : 1;
  const auto count = parse_integer(given.value.substr(0, given.value.size() - (is_in_k ? 1 : 0)));
  if (!count || *count < 0 || *count > max_request_count / unit) return given.invalid("a number of nodes");
  draft.command.node_count = static_cast<std::uint32_t>(*count * unit);
  return {};
}

Result<> take_licenses(ReservationDraft& draft, const Given& given, Operator) {
  draft.command.licenses.emplace();
  if (given.value.empty()) return {};
  return licenses_of(given).map([&](auto licenses) { draft.command.licenses = std::move(licenses); });
}

Result<> take_tres(ReservationDraft& draft, const Given& given, Operator) {
  constexpr std::string_view license = "license/";
  const auto amounts = parse_tres(given.value);
  TRESTLE_TRY(amounts);
  for (const auto& [name, amount] : *amounts) {
    if (amount < 0 || amount > max_request_count) return given.invalid("counts of nodes and licences");
    const auto count = static_cast<std::uint32_t>(amount);
    if (name == "node") {
      draft.command.node_count = count;
    } else if (name.starts_with(license)) {
      if (!draft.command.licenses) draft.command.licenses.emplace();
      draft.command.licenses->push_back({name.substr(license.size()), count});
    } else {
      return fail(compose("TRES={} is not supported in a reservation, which takes whole nodes and licences", name));
    }
  }
  return {};
}

constexpr Key<ReservationDraft> reservation_keys[] = {
    {"StartTime", 2, take_time<&EditReservation::start>},
    {"EndTime", 1, take_time<&EditReservation::end>},
    {"Duration", 1, take_duration, true},
    {"Nodes", 4, take_nodes, true},
    {"NodeCnt NodeCount", 5, take_node_count},
    {"PartitionName", 1, take_text<&EditReservation::partition>},
    {"Features", 2, take_text<&EditReservation::features>},
    {"Licenses", 1, take_licenses},
    {"TRES", 4, take_tres},
    {"Users", 1, take_names<&EditReservation::users>, true},
    {"Groups", 1, take_names<&EditReservation::groups>, true},
    {"Accounts", 1, take_names<&EditReservation::accounts>, true},
    {"Flags", 2, take_flags, true},
    {"Comment", 3, take_text<&EditReservation::comment>},
    {"AllowedPartitions BurstBuffer CoreCnt CoreCount CPUCnt MaxStartDelay QOS Skip TRESPerNode Watts", 1},
};

Seconds utc_offset_at(Time time) {
  const std::time_t seconds = std::chrono::floor<Seconds>(time).time_since_epoch().count();
  std::tm local{};
  localtime_r(&seconds, &local);
  return Seconds{local.tm_gmtoff};
}

}  // namespace

Result<NodeChange> parse_node_change(Arguments words) {
  NodeChange change;
  const std::vector<std::string_view> settings = take_name(words, "NodeName", change.command.nodes);
  if (settings.empty()) return fail_plainly("No changes specified");
  for (const std::string_view word : settings) {
    TRESTLE_TRY(apply_key<NodeChange>(node_keys, change, Setting::of(word),
                                      "in an update. To change a node, edit slurm.conf and run scontrol reconfigure"));
  }
  return change;
}

Result<UpdatePartition> parse_partition_change(Arguments words) {
  UpdatePartition change;
  const std::vector<std::string_view> settings = take_name(words, "PartitionName", change.name);
  if (settings.empty()) return fail_plainly("No changes specified");
  change.settings.assign(settings.begin(), settings.end());
  return change;
}

Result<EditReservation> parse_reservation_change(PolicyVerb verb, Arguments words, Time now) {
  ReservationDraft draft{{.verb = verb}, std::chrono::floor<Seconds>(now)};
  EditReservation& command = draft.command;
  const std::vector<std::string_view> settings = take_name(words, "ReservationName", command.name);
  if (verb != PolicyVerb::Add && command.name.empty()) return fail("The reservation must be named");
  if (verb == PolicyVerb::Delete && !settings.empty()) return fail_plainly("too many arguments for keyword:delete");
  for (const std::string_view word : settings)
    TRESTLE_TRY(apply_key<ReservationDraft>(reservation_keys, draft, Setting::of(word), "in a reservation"));
  if (command.start) command.utc_offset = utc_offset_at(*command.start);
  return std::move(command);
}

std::vector<std::string> flag_names(std::span<const ReservationFlag> flags) {
  std::vector<std::string> names;
  for (const auto& [spellings, flag] : reservation_flags) {
    if (std::ranges::count(flags, flag) > 0) names.emplace_back(spellings.substr(0, spellings.find(' ')));
  }
  return names;
}

}  // namespace trestle::commands
