// What each cluster-wide key means to Trestle: a value to read, a restriction that it lacks, or nothing.
#include "cluster_keys.h"

#include "scheduling_keys.h"
#include "trestle/index_set.h"
#include "trestle/quantities.h"

namespace trestle::conf {
namespace {

using Draft = ClusterDraft;

constexpr std::int64_t max_seconds = 65'533;
constexpr std::int64_t max_weight = 0xffff'ffff;

// `name` or `name(address)`. Any after the first is a backup.
Verdict read_controller_host(Draft& draft, Value value) {
  if (std::exchange(draft.has_controller_host, true)) return unused(value);
  return read_name(value.substr(0, value.find_first_of("(,")), draft.daemons.controller_host);
}

Verdict read_select_type(Draft& draft, Value value) {
  return read_choice(value, draft.whole_nodes,
                     {{"select/cons_tres select/cons_res cons_tres cons_res", false}, {"select/linear linear", true}});
}

Verdict read_select_parameters(Draft& draft, Value value) {
  std::vector<std::string> ignored;
  for (const std::string& word : split_list(value)) {
    if (!starts_with_ignoring_case(word, "CR_") && !is_one_of(word,
                                                              "ENFORCE_BINDING_GRES LL_SHARED_GRES "
                                                              "MULTIPLE_SHARING_GRES_PJ ONE_TASK_PER_SHARING_GRES")) {
      return invalid("expected CR_CPU, CR_Core or CR_Socket, with or without _Memory");
    }
    if (read_choice(word, draft.config.allocation_unit,
                    {{"CR_CPU CR_CPU_Memory CR_Memory", AllocationUnit::Cpu},
                     {"CR_Core CR_Core_Memory", AllocationUnit::Core},
                     {"CR_Socket CR_Socket_Memory", AllocationUnit::Socket}})) {
      ignored.push_back(word);
    } else {
      draft.config.memory_is_consumable = lower_case(word).ends_with("_memory");
    }
  }
  return ignored.empty() ? Verdict() : unused(join(ignored));
}

Verdict read_topology_plugin(Draft& draft, Value value) {
  draft.has_tree = false;
  if (is_one_of(value, "topology/3d_torus topology/block topology/hypercube topology/ring")) return unused(value);
  return read_choice(value, draft.has_tree,
                     {{"topology/tree tree", true}, {"topology/flat topology/default topology/none none", false}});
}

Verdict read_enforcement(Draft& draft, Value value) {
  draft.config.require_associations = draft.config.safe_budgets = false;
  for (const std::string& word : split_list(value)) {
    draft.config.safe_budgets |= is_one_of(word, "safe");
    if (is_one_of(word, "wckeys all")) return unsupported(word);
    if (is_one_of(word, "associations limits qos safe 1 2")) {
      draft.config.require_associations = true;
    } else if (!is_one_of(word, "none 0 nojobs nosteps")) {
      return invalid("expected a list of associations, limits, qos and safe");
    }
  }
  return {};
}

Verdict read_private_data(Draft& draft, Value value) {
  PrivateData& hidden = draft.config.private_data = {};
  for (const std::string& word : split_list(value)) {
    // Trestle keeps nothing of these kinds.
    if (is_one_of(word, "none cloud events event")) continue;
    bool* flag = nullptr;
    if (Verdict verdict = read_choice<bool*>(word, flag,
                                             {{"accounts account", &hidden.accounts},
                                              {"jobs job", &hidden.jobs},
                                              {"nodes node", &hidden.nodes},
                                              {"partitions partition", &hidden.partitions},
                                              {"reservations reservation", &hidden.reservations},
                                              {"usage", &hidden.usage},
                                              {"users user", &hidden.users}})) {
      return verdict;
    }
    *flag = true;
  }
  return {};
}

Verdict read_half_life(Draft& draft, Value value) {
  const auto time = parse_time_limit(value);
  if (!time) return invalid("expected a time such as 7-0, or 0 for no decay");
  draft.half_life = *time == unlimited_time ? Minutes(0) : *time;
  return {};
}

Verdict read_licenses(Draft& draft, Value value) {
  auto& licenses = draft.config.licenses;
  licenses.clear();
  for (const std::string& item : split_list(lower_case(value))) {
    const std::size_t colon = item.find(':');
    LicenseConfig license;
    if (Verdict verdict = read_name(item.substr(0, colon), license.name)) return verdict;
    if (colon != std::string::npos && read_number(item.substr(colon + 1), license.count, 0, max_amount)) {
      return invalid(concat("expected NAME or NAME:COUNT, but found '", excerpt(item), "'"));
    }
    if (std::ranges::count(licenses, license.name, &LicenseConfig::name) > 0) {
      return invalid(license.name + " is listed twice");
    }
    licenses.push_back(std::move(license));
  }
  return {};
}

Verdict read_node_parameters(Draft& draft, Value value) {
  std::vector<std::string> words = split_list(value);
  draft.daemons.config_overrides =
      std::erase_if(words, [](const std::string& word) { return is_one_of(word, "config_overrides"); }) > 0;
  return words.empty() ? Verdict() : unused(join(words));
}

Verdict read_gather_parameters(Draft& /*draft*/, Value value) {
  for (const std::string& word : split_list(value)) {
    if (is_one_of(word, "OverMemoryKill")) return unsupported(word);
  }
  return unused("");
}

Verdict read_overrun(Value value, Minutes& out) {
  return is_unlimited(value) ? read_time(value, out) : read_number(value, out, 0, max_seconds);
}

// Backfill costs nothing to leave on, and delays no job that the plan protects.
Verdict read_scheduler_type(Draft& /*draft*/, Value value) {
  bool backfills = true;
  const Verdict verdict =
      read_choice(value, backfills, {{"sched/backfill backfill", true}, {"sched/builtin builtin", false}});
  return backfills ? verdict : unused(value);
}

constexpr Key<Draft> keys[] = {
    {"AccountingStorageEnforce", read_enforcement},
    {"ClusterName", [](Draft& d, Value v) { return read_name(lower_case(v), d.config.cluster_name); }},
    {"DefCpuPerGPU",
     [](Draft& d, Value v) { return read_optional_count(v, d.config.gpu_defaults.cpus, max_cpus_per_node); }},
    {"DefMemPerCPU",
     [](Draft& d, Value v) { return read_memory_default(v, d.config.default_memory, &MemoryDefault::per_cpu); }},
    {"DefMemPerGPU", [](Draft& d, Value v) { return read_optional_memory(v, d.config.gpu_defaults.memory); }},
    {"DefMemPerNode",
     [](Draft& d, Value v) { return read_memory_default(v, d.config.default_memory, &MemoryDefault::per_node); }},
    {"EnforcePartLimits",
     [](Draft& d, Value v) {
       using enum PartitionEnforcement;
       return read_choice(v, d.config.enforce_partition_limits,
                          {{"NO FALSE 0", No}, {"ANY YES TRUE 1", Any}, {"ALL", All}});
     }},
    {"FairShareDampeningFactor",
     [](Draft& d, Value v) { return read_number(v, d.config.priority.dampening, 1, max_seconds); }},
    {"FirstJobId", [](Draft& d, Value v) { return read_number(v, d.config.first_job_id, 1, max_amount); }},
    {"GresTypes",
     [](Draft& d, Value v) {
       d.config.gres_types = split_list(lower_case(v));
       return Verdict();
     }},
    {"JobAcctGatherParams", read_gather_parameters},
    {"JobRequeue", [](Draft& d, Value v) { return read_flag(v, d.config.requeue_jobs); }},
    {"KillWait", [](Draft& d, Value v) { return read_number(v, d.daemons.kill_wait, 0, max_seconds); }},
    {"Licenses", read_licenses},
    {"MailDomain", [](Draft& d, Value v) { return v.empty() ? Verdict() : read_name(v, d.daemons.mail_domain); }},
    {"MailProg", [](Draft& d, Value v) { return read_text(v, d.daemons.mail_program); }},
    {"MaxArraySize", [](Draft& d, Value v) { return read_number(v, d.config.max_array_size, 0, max_task_index + 1); }},
    {"MaxJobCount", [](Draft& d, Value v) { return read_number(v, d.config.max_job_count.emplace(), 1, max_amount); }},
    {"MaxMemPerCPU",
     [](Draft& d, Value v) { return read_memory_default(v, d.config.max_memory, &MemoryDefault::per_cpu); }},
    {"MaxMemPerNode",
     [](Draft& d, Value v) { return read_memory_default(v, d.config.max_memory, &MemoryDefault::per_node); }},
    {"MessageTimeout", [](Draft& d, Value v) { return read_number(v, d.daemons.message_timeout, 1, max_seconds); }},
    {"MinJobAge", [](Draft& d, Value v) { return read_number(v, d.config.min_job_age, 0, max_weight); }},
    {"OverTimeLimit", [](Draft& d, Value v) { return read_overrun(v, d.config.over_time_limit); }},
    {"PreemptExemptTime", read_exempt_time},
    {"PreemptMode", [](Draft& d, Value v) { return read_preempt_mode(v, d.config.preemption.mode); }},
    {"PreemptType", read_preempt_type},
    {"PriorityCalcPeriod", read_priority_period},
    {"PriorityDecayHalfLife", read_half_life},
    {"PriorityFavorSmall", [](Draft& d, Value v) { return read_flag(v, d.config.priority.favours_small); }},
    {"PriorityFlags", read_priority_flags},
    {"PriorityMaxAge", [](Draft& d, Value v) { return read_time(v, d.config.priority.max_age); }},
    {"PriorityType",
     [](Draft& d, Value v) {
       return read_choice(v, d.multifactor,
                          {{"priority/basic basic", false}, {"priority/multifactor multifactor", true}});
     }},
    {"PriorityUsageResetPeriod", read_usage_reset},
    {"PriorityWeightAge",
     [](Draft& d, Value v) { return read_number(v, d.config.priority.age_weight, 0, max_weight); }},
    {"PriorityWeightAssoc",
     [](Draft& d, Value v) { return read_number(v, d.config.priority.association_weight, 0, max_weight); }},
    {"PriorityWeightFairshare",
     [](Draft& d, Value v) { return read_number(v, d.config.priority.fair_share_weight, 0, max_weight); }},
    {"PriorityWeightJobSize",
     [](Draft& d, Value v) { return read_number(v, d.config.priority.size_weight, 0, max_weight); }},
    {"PriorityWeightPartition",
     [](Draft& d, Value v) { return read_number(v, d.config.priority.partition_weight, 0, max_weight); }},
    {"PriorityWeightQOS",
     [](Draft& d, Value v) { return read_number(v, d.config.priority.qos_weight, 0, max_weight); }},
    {"PriorityWeightTRES", read_tres_weights},
    {"PrivateData", read_private_data},
    {"ResvOverRun", [](Draft& d, Value v) { return read_overrun(v, d.config.reservation_overrun); }},
    {"SchedulerParameters DependencyParameters PreemptParameters", read_scheduler_parameters},
    {"SchedulerType", read_scheduler_type},
    {"SelectType", read_select_type},
    {"SelectTypeParameters", read_select_parameters},
    {"SlurmctldHost ControlMachine", read_controller_host},
    {"SlurmctldLogFile", [](Draft& d, Value v) { return read_text(v, d.daemons.controller_log_file); }},
    {"SlurmctldPidFile", [](Draft& d, Value v) { return read_text(v, d.daemons.controller_pid_file); }},
    {"SlurmdLogFile", [](Draft& d, Value v) { return read_text(v, d.daemons.node_log_file); }},
    {"SlurmdParameters", read_node_parameters},
    {"SlurmdPidFile", [](Draft& d, Value v) { return read_text(v, d.daemons.node_pid_file); }},
    {"SlurmdSpoolDir", [](Draft& d, Value v) { return read_text(v, d.daemons.node_spool_dir); }},
    {"SlurmUser", [](Draft& d, Value v) { return read_name(v, d.daemons.user); }},
    {"StateSaveLocation", [](Draft& d, Value v) { return read_text(v, d.daemons.state_dir); }},
    {"TopologyPlugin", read_topology_plugin},
};

constexpr Restriction restrictions[] = {
    {"CliFilterPlugins JobSubmitPlugins PlugStackConfig", "none"},
    {"DisableRootJobs UsePAM", "NO FALSE 0"},
    {"Epilog EpilogSlurmctld Prolog PrologSlurmctld ResvEpilog ResvProlog SrunEpilog SrunProlog TaskEpilog TaskProlog",
     ""},
    {"JobContainerType NamespaceType", "job_container/none namespace/none"},
    {"VSizeFactor", "0 UNLIMITED INFINITE"},
    {"MCSPlugin", "mcs/none"},
    {"MemLimitEnforce", "NO"},
    {"ProctrackType", "proctrack/linuxproc proctrack/pgid"},
    {"PrologFlags", "Alloc NoHold Serial DeferBatch ForceRequeueOnFail"},
    {"TaskPlugin", "task/none none"},
};

constexpr std::string_view unused_names =
    "AccountingStorageBackupHost AccountingStorageExternalHost AccountingStorageHost AccountingStorageLoc "
    "AccountingStorageParameters AccountingStoragePass AccountingStoragePort AccountingStorageTRES "
    "AccountingStorageType AccountingStorageUser AccountingStoreFlags AccountingStoreJobComment AcctGatherEnergyType "
    "AcctGatherFilesystemType AcctGatherInfinibandType AcctGatherInterconnectType AcctGatherNodeFreq "
    "AcctGatherProfileType AllowSpecResourcesUsage AuthAltParameters AuthAltTypes AuthInfo AuthType BackupAddr "
    "BackupController BatchStartTimeout BcastExclude BcastParameters BurstBufferType CacheGroups CertgenParameters "
    "CertgenType CertmgrParameters CertmgrType CheckpointType CliFilterParameters CommunicationParameters CompleteWait "
    "ControlAddr CoreSpecPlugin CpuFreqDef CpuFreqGovernors CredType CryptoType DataParserParameters DebugFlags "
    "EioTimeout EpilogMsgTime EpilogTimeout ExtSensorsFreq "
    "ExtSensorsType FastSchedule FederationParameters GetEnvTimeout GpuFreqDef "
    "GroupUpdateForce GroupUpdateTime HashPlugin HealthCheckInterval HealthCheckNodeState HealthCheckProgram "
    "HttpParserType InactiveLimit InteractiveStepOptions JobAcctGatherFrequency JobAcctGatherType JobCheckpointDir "
    "JobCompHost JobCompLoc JobCompParams JobCompPass JobCompPort JobCompType JobCompUser JobCredentialPrivateKey "
    "JobCredentialPublicCertificate JobFileAppend KeepAliveTime KillOnBadExit LaunchParameters LaunchType "
    "LogTimeFormat MaxBatchRequeue MaxDBDMsgs MaxJobId MaxNodeCount MaxStepCount MaxTasksPerNode "
    "MCSParameters MetricsType MpiDefault MpiParams NodeFeaturesPlugins PluginDir PowerParameters PowerPlugin "
    "PrEpParameters PrEpPlugins "
    "PriorityParameters "
    "PrioritySiteFactorParameters PrioritySiteFactorPlugin "
    "PrologEpilogTimeout "
    "PrologTimeout PropagatePrioProcess PropagateResourceLimits PropagateResourceLimitsExcept RebootProgram "
    "ReconfigFlags RequeueExit RequeueExitHold ResumeFailProgram ResumeProgram ResumeRate ResumeTimeout "
    "ReturnToService RoutePlugin SallocDefaultCommand SbcastParameters SchedulerPort "
    "SchedulerTimeSlice ScronParameters SlurmctldAddr SlurmctldDebug SlurmctldParameters "
    "SlurmctldPlugstack SlurmctldPort SlurmctldPrimaryOffProg SlurmctldPrimaryOnProg SlurmctldSyslogDebug "
    "SlurmctldTimeout SlurmdDebug SlurmdPort SlurmdSyslogDebug SlurmdTimeout SlurmdUser SlurmSchedLogFile "
    "SlurmSchedLogLevel SrunPortRange SuspendExcNodes SuspendExcParts SuspendExcStates SuspendProgram SuspendRate "
    "SuspendTime SuspendTimeout SwitchParameters SwitchType TaskPluginParam TCPTimeout TLSParameters TLSType TmpFS "
    "TopologyParam TrackWCKey TreeWidth UnkillableStepProgram UnkillableStepTimeout UrlParserType "
    "WaitTime X11Parameters";

}  // namespace

const KeyTable<ClusterDraft> cluster_keys{keys, restrictions, unused_names};

void finish(ClusterDraft& draft, std::string_view slurm_conf_path) {
  Config& config = draft.config;
  if (draft.multifactor) config.usage_half_life = draft.half_life;
  if (!draft.multifactor) {
    std::erase_if(config.priority.flags, [](const std::string& flag) { return !flag.starts_with("MAX_TRES"); });
    config.priority = {.flags = std::move(config.priority.flags)};  // Billing does not rest on the priority type.
  }
  config.priority.is_multifactor = draft.multifactor;
  for (PartitionConfig& partition : config.partitions) partition.exclusive = partition.exclusive || draft.whole_nodes;

  const auto settle = [&](std::string& path, std::string fallback) {
    path = path.empty() ? std::move(fallback) : path_beside(slurm_conf_path, path);
  };
  DaemonSettings& daemons = draft.daemons;
  settle(daemons.mail_program, "/usr/bin/mail");
  settle(daemons.state_dir, "/var/spool/trestle");
  settle(daemons.controller_pid_file, daemons.state_dir + "/controller.pid");
  settle(daemons.controller_log_file, daemons.state_dir + "/controller.log");
  settle(daemons.node_spool_dir, daemons.state_dir + "/nodes/%n");
  settle(daemons.node_pid_file, daemons.state_dir + "/nodes/%n.pid");
  settle(daemons.node_log_file, daemons.state_dir + "/nodes/%n.log");
}

}  // namespace trestle::conf
