// A key shows what was made of it, where that is listed here, and otherwise what was written.
#include "shown.h"

#include "trestle/policy.h"
#include "trestle/quantities.h"

namespace trestle::conf {
namespace {

using Draft = const ClusterDraft&;

std::string seconds(Seconds time) { return concat(time.count(), " sec"); }
std::string minutes(Minutes time) { return time == unlimited_time ? "UNLIMITED" : concat(time.count(), " min"); }

std::string names_of(std::initializer_list<std::pair<bool, std::string_view>> flags) {
  std::vector<std::string> names;
  for (const auto& [is_set, name] : flags) {
    if (is_set) names.emplace_back(name);
  }
  return names.empty() ? "none" : join(names);
}

template <class Enum>
std::string name_of(Enum value, std::initializer_list<std::string_view> names) {
  return std::string(std::data(names)[static_cast<std::size_t>(value)]);
}

// Of the two keys that replace each other, only the one in effect is shown.
std::optional<std::string> per_cpu(const MemoryDefault& memory) {
  return memory.per_cpu ? std::optional(concat(*memory.per_cpu)) : std::nullopt;
}
std::optional<std::string> per_node(const MemoryDefault& memory) {
  if (memory.per_cpu) return std::nullopt;
  return memory.per_node ? concat(*memory.per_node) : "UNLIMITED";
}

using Text = std::optional<std::string>;

struct Shown {
  std::string_view key;
  Text (*text)(Draft);
};

constexpr Shown shown_values[] = {
    {"AccountingStorageEnforce",
     [](Draft d) -> Text {
       return names_of(
           {{d.config.require_associations, "associations"}, {true, "limits,qos"}, {d.config.safe_budgets, "safe"}});
     }},
    {"ClusterName", [](Draft d) -> Text { return d.config.cluster_name; }},
    {"DefMemPerCPU", [](Draft d) { return per_cpu(d.config.default_memory); }},
    {"DefMemPerNode", [](Draft d) { return per_node(d.config.default_memory); }},
    {"EnforcePartLimits",
     [](Draft d) -> Text { return name_of(d.config.enforce_partition_limits, {"NO", "ANY", "ALL"}); }},
    {"FairShareDampeningFactor", [](Draft d) -> Text { return concat(d.config.priority.dampening); }},
    {"FirstJobId", [](Draft d) -> Text { return concat(d.config.first_job_id); }},
    {"JobRequeue", [](Draft d) -> Text { return d.config.requeue_jobs ? "1" : "0"; }},
    {"KillWait", [](Draft d) -> Text { return seconds(d.daemons.kill_wait); }},
    {"MailProg", [](Draft d) -> Text { return d.daemons.mail_program; }},
    {"MaxArraySize", [](Draft d) -> Text { return concat(d.config.max_array_size); }},
    {"MaxJobCount",
     [](Draft d) -> Text { return d.config.max_job_count ? concat(*d.config.max_job_count) : "UNLIMITED"; }},
    {"MaxMemPerCPU", [](Draft d) { return per_cpu(d.config.max_memory); }},
    {"MaxMemPerNode", [](Draft d) { return per_node(d.config.max_memory); }},
    {"MessageTimeout", [](Draft d) -> Text { return seconds(d.daemons.message_timeout); }},
    {"MinJobAge", [](Draft d) -> Text { return seconds(d.config.min_job_age); }},
    {"OverTimeLimit", [](Draft d) -> Text { return minutes(d.config.over_time_limit); }},
    {"PreemptExemptTime", [](Draft d) -> Text { return format_long_duration(d.config.preemption.exempt_time); }},
    {"PreemptMode", [](Draft d) -> Text { return std::string(preempt_mode_name(d.config.preemption.mode)); }},
    {"PreemptType",
     [](Draft d) -> Text { return "preempt/" + name_of(d.config.preemption.type, {"none", "qos", "partition_prio"}); }},
    {"PriorityCalcPeriod", [](Draft d) -> Text { return format_long_duration(d.config.priority.period); }},
    {"PriorityDecayHalfLife", [](Draft d) -> Text { return format_long_duration(d.config.usage_half_life); }},
    {"PriorityFavorSmall", [](Draft d) -> Text { return d.config.priority.favours_small ? "Yes" : "No"; }},
    {"PriorityFlags", [](Draft d) -> Text { return join(d.config.priority.flags); }},
    {"PriorityMaxAge", [](Draft d) -> Text { return format_long_duration(d.config.priority.max_age); }},
    {"PriorityType", [](Draft d) -> Text { return d.multifactor ? "priority/multifactor" : "priority/basic"; }},
    {"PriorityUsageResetPeriod",
     [](Draft d) -> Text {
       return name_of(d.config.priority.usage_reset,
                      {"NONE", "NOW", "DAILY", "WEEKLY", "MONTHLY", "QUARTERLY", "YEARLY"});
     }},
    {"PriorityWeightAge", [](Draft d) -> Text { return concat(d.config.priority.age_weight); }},
    {"PriorityWeightAssoc", [](Draft d) -> Text { return concat(d.config.priority.association_weight); }},
    {"PriorityWeightFairShare", [](Draft d) -> Text { return concat(d.config.priority.fair_share_weight); }},
    {"PriorityWeightJobSize", [](Draft d) -> Text { return concat(d.config.priority.size_weight); }},
    {"PriorityWeightPartition", [](Draft d) -> Text { return concat(d.config.priority.partition_weight); }},
    {"PriorityWeightQOS", [](Draft d) -> Text { return concat(d.config.priority.qos_weight); }},
    {"PrivateData",
     [](Draft d) -> Text {
       const PrivateData& hidden = d.config.private_data;
       return names_of({{hidden.accounts, "accounts"},
                        {hidden.jobs, "jobs"},
                        {hidden.nodes, "nodes"},
                        {hidden.partitions, "partitions"},
                        {hidden.reservations, "reservations"},
                        {hidden.usage, "usage"},
                        {hidden.users, "users"}});
     }},
    {"ResvOverRun", [](Draft d) -> Text { return minutes(d.config.reservation_overrun); }},
    {"SchedulerType", [](Draft) -> Text { return "sched/backfill"; }},
    {"SelectType", [](Draft d) -> Text { return d.whole_nodes ? "select/linear" : "select/cons_tres"; }},
    {"SelectTypeParameters",
     [](Draft d) -> Text {
       return name_of(d.config.allocation_unit, {"CR_CPU", "CR_CORE", "CR_SOCKET"}) +
              (d.config.memory_is_consumable ? "_MEMORY" : "");
     }},
    {"SlurmctldHost[0]", [](Draft d) -> Text { return d.daemons.controller_host; }},
    {"SlurmctldLogFile", [](Draft d) -> Text { return d.daemons.controller_log_file; }},
    {"SlurmctldPidFile", [](Draft d) -> Text { return d.daemons.controller_pid_file; }},
    {"SlurmdLogFile", [](Draft d) -> Text { return d.daemons.node_log_file; }},
    {"SlurmdPidFile", [](Draft d) -> Text { return d.daemons.node_pid_file; }},
    {"SlurmdSpoolDir", [](Draft d) -> Text { return d.daemons.node_spool_dir; }},
    {"StateSaveLocation", [](Draft d) -> Text { return d.daemons.state_dir; }},
    {"TopologyPlugin", [](Draft d) -> Text { return d.config.switches.empty() ? "topology/flat" : "topology/tree"; }},
};

const Shown* find_shown(std::string_view key) {
  const auto names_it = [&](const Shown& row) {
    return equals_ignoring_case(row.key.substr(0, row.key.find('[')), key);
  };
  const Shown* row = std::ranges::find_if(shown_values, names_it);
  return row == std::end(shown_values) ? nullptr : row;
}

}  // namespace

void WrittenSettings::note(std::span<const Setting> settings) {
  for (const Setting& setting : settings) {
    std::vector<std::string> words = split_list(setting.value);
    if (const auto* key = cluster_keys.find(setting.key)) {
      ClusterDraft scratch;
      const Verdict verdict = key->read(scratch, setting.value);
      for (const std::string& idle : verdict ? split_list(verdict->text) : std::vector<std::string>()) {
        std::erase(words, idle);
      }
      if (verdict && verdict->text.empty()) words.clear();
    }
    values_[lower_case(setting.key)] = join(words);
  }
}

std::vector<ShownSetting> WrittenSettings::show(const ClusterDraft& draft, const std::string& slurm_conf_path) const {
  std::vector<ShownSetting> lines{{"SLURM_CONF", slurm_conf_path}};
  const auto add = [&](std::string_view names) {
    const std::vector<std::string_view> keys = split(names, ' ');
    for (const std::string_view key : keys) {
      const Shown* row = find_shown(key);
      if (row == nullptr && keys.size() == 2 && find_shown(keys.front()) != nullptr) continue;  // An older name.
      const auto written = values_.find(lower_case(key));
      const Text text = row != nullptr ? row->text(draft) : written != values_.end() ? written->second : "";
      if (text) lines.push_back({std::string(row != nullptr ? row->key : key), text->empty() ? "(null)" : *text});
    }
  };
  for (const auto& key : cluster_keys.keys) add(key.names);
  for (const Restriction& restriction : cluster_keys.restrictions) add(restriction.names);
  std::ranges::sort(lines, {}, [](const ShownSetting& line) { return lower_case(line.key); });
  return lines;
}

}  // namespace trestle::conf
