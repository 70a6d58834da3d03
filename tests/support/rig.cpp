#include "tests/support/rig.h"

#include <algorithm>
#include <deque>
#include <stdexcept>

#include "engine/owners/owners.h"
#include "engine/queries/queries.h"
#include "engine/round/sequencer.h"
#include "storage/journal.h"
#include "tests/support/memory_store.h"
#include "trestle/detail/concat.h"
#include "trestle/text.h"

namespace trestle::test {
namespace {

using namespace engine;

template <class T>
T sure(Result<T> result) {
  if (!result) throw std::runtime_error(trestle::describe(result.error()));
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

const std::vector<JobState> all_states = all_job_states();

std::string line_of(const JobInfo& info) {
  const JobSettings& settings = info.settings;
  std::string line = concat(raw(info.array_id), "_", info.indices.to_string(), "%", info.throttle, " ", raw(info.id),
                            " ", info.user, " ", state_name(info.state), " ", settings.name, " ", settings.account, " ",
                            settings.qos, " ", join(settings.partitions), " ", settings.time_limit->count(), " ",
                            info.priority, " ", info.start_time.value_or(Time()).time_since_epoch().count(), " ",
                            info.end_time.value_or(Time()).time_since_epoch().count(), " ", format_tres(info.tres));
  for (const NodeShare& share : info.shares) line += concat(" ", share.node, ":", share.cpu_ids.to_string());
  return line;
}

template <class Owner, class Mail>
void take_first_claim(Owner& owner, const Exchange& exchange, Mail letter) {
  letter.claims.erase(letter.claims.begin() + 1, letter.claims.end());
  owner.handle(exchange, letter);
}

}  // namespace

Config small_cluster(std::uint32_t nodes) {
  Config config{.partitions = {{.name = "main", .is_default = true}, {.name = "side"}},
                .licenses = {{"cad", 10}},
                .default_memory = {.per_cpu = 100}};
  for (std::uint32_t id = 0; id < nodes; ++id) {
    config.nodes.push_back({.name = concat("n", id),
                            .cpus = 8,
                            .cores_per_socket = 8,
                            .memory = 8000,
                            .devices = {{"gpu", "a100"}, {"gpu", "a100"}, {"gpu", "v100"}, {"gpu", "v100"}}});
    for (PartitionConfig& partition : config.partitions) partition.nodes.push_back(NodeId{id});
  }
  return config;
}

SubmitJob job(Resources resources, Minutes time_limit) {
  return {.settings = {.name = "job", .resources = std::move(resources), .time_limit = time_limit}, .script = "#!/s"};
}

SubmitJob array(std::string_view indices, Resources resources) {
  SubmitJob command = job(std::move(resources));
  command.array = sure(IndexSet::parse(indices));
  return command;
}

JobRef ref(std::string_view text) { return JobRef::parse(text).value(); }
CancelJobs cancel(std::string_view job_ref) { return {{.jobs = {ref(job_ref)}}}; }

EditPolicy modify(PolicyEntity entity, const std::string& name, std::string_view limits) {
  EditPolicy command{PolicyVerb::Modify, entity, {name}};
  for (const std::string_view setting : split(limits, ' ')) {
    if (setting.empty()) continue;
    const std::size_t equals = setting.find('=');
    const auto values = sure(parse_limit(*find_limit(setting.substr(0, equals)), setting.substr(equals + 1)));
    command.limits.insert(command.limits.end(), values.begin(), values.end());
  }
  return command;
}

EditPolicy add(PolicyEntity entity, const std::string& name, std::string_view limits) {
  EditPolicy command = modify(entity, name, limits);
  command.verb = PolicyVerb::Add;
  return command;
}

std::vector<Request> founding_policy() {
  EditPolicy science = add(PolicyEntity::Account, "science");
  science.qos.assign = {"high", "normal"};
  EditPolicy lab = add(PolicyEntity::Account, "lab");
  lab.parent = "science";
  return {{root, add(PolicyEntity::Qos, "high")},
          {root, add(PolicyEntity::Qos, "part")},
          {root, science},
          {root, lab},
          {root, EditPolicy{.entity = PolicyEntity::User, .names = {"ann", "bob"}, .accounts = {"lab"}}}};
}

struct Rig::Parts {
  std::shared_ptr<Disk> disk;
  std::shared_ptr<const Cluster> cluster;
  std::unique_ptr<storage::Journal> journal;
  std::optional<Sequencer> sequencer;
  std::deque<CounterOwner> counters;
  std::deque<NodeOwner> nodes;
  std::deque<QueueOwner> queues;
  std::optional<State> snapshot;
  Time now{};
  std::optional<Time> timer;
  std::optional<NodeId> forged_node;
  std::optional<OwnerId> forged_owner;

  void deliver(const Exchange& exchange) {
    for (QueueMail* mail : exchange.queues) queues[raw(mail->partition)].handle(exchange, *mail);
    for (CounterMail* mail : exchange.counters) {
      while (counters.size() <= raw(mail->owner)) counters.emplace_back();
      if (forged_owner == mail->owner && !mail->claims.empty()) {
        take_first_claim(counters[raw(mail->owner)], exchange, *mail);
        forged_owner.reset();
      }
      counters[raw(mail->owner)].handle(exchange, *mail);
    }
    for (NodeMail* mail : exchange.nodes) {
      if (forged_node == mail->node && !mail->claims.empty()) {
        take_first_claim(nodes[raw(mail->node)], exchange, *mail);
        forged_node.reset();
      }
      nodes[raw(mail->node)].handle(exchange, *mail);
    }
  }

  Reply ask(const Request& query) const { return answer_query(*snapshot, *journal, query); }
};

Rig::Rig(Config config, const RigOptions& options) : parts_(std::make_unique<Parts>()) {
  Parts& parts = *parts_;
  sure(validate(config));
  parts.disk = options.disk ? options.disk : std::make_shared<Disk>();
  parts.now = options.now;
  parts.cluster = std::make_shared<const Cluster>(std::move(config));
  auto opened = sure(storage::Journal::open(std::make_unique<MemoryStore>(parts.disk), *parts.cluster));
  parts.journal = std::move(opened.journal);
  parts.sequencer.emplace(parts.cluster, std::move(opened.restored), parts.now,
                          SequencerOptions{options.nodes_report, 1, options.max_job_records, parts.journal.get()});
  parts.queues.resize(parts.cluster->partition_count());
  for (std::uint32_t id = 0; id < parts.cluster->node_count(); ++id) {
    parts.nodes.emplace_back(parts.cluster->hardware(NodeId{id}));
  }
  round({});
  if (options.disk) return;
  for (Request& request : founding_policy()) must(std::move(request.command));
}

Rig::~Rig() = default;

std::vector<Reply> Rig::round(std::vector<Request> requests) {
  Parts& parts = *parts_;
  parts.sequencer->begin(parts.now, std::move(requests), true);
  while (const Exchange* exchange = parts.sequencer->resume()) {
    if (exchange->action == Action::Undo) ++undone_exchanges;
    parts.deliver(*exchange);
  }
  RoundOutcome outcome = parts.sequencer->finish();
  sure(parts.journal->commit(outcome.effects, &*outcome.snapshot));
  parts.snapshot = std::move(outcome.snapshot);
  parts.now = parts.snapshot->head.time;
  parts.timer = outcome.next_timer;
  for (const auto& run : outcome.effects.started)
    started.push_back({run->id, run->assignment->job, run->index, run->assignment->profile->settings.restarts});
  for (const auto& run : outcome.effects.changed_runs) preemptors.insert(run->notes().preempted_for);
  for (const auto& run : outcome.effects.relaunched) relaunched.push_back(run->id);
  kills.insert(kills.end(), outcome.effects.kills.begin(), outcome.effects.kills.end());
  for (std::size_t at = 0; at < outcome.requests.size(); ++at) {
    if (is_query(outcome.requests[at].command)) outcome.replies[at] = parts.ask(outcome.requests[at]);
  }
  return std::move(outcome.replies);
}

Reply Rig::call(const Caller& caller, Command command, std::uint64_t token) {
  return round({{caller, std::move(command), token}}).front();
}

void Rig::must(Command command) {
  const Reply reply = call(root, std::move(command));
  if (const auto* error = std::get_if<Error>(&reply)) sure<void>(fail(*error));
  if (const auto* outcomes = std::get_if<JobOutcomes>(&reply); outcomes && !outcomes->failures.empty()) {
    sure<void>(fail(outcomes->failures.front().error));
  }
}

JobId Rig::submit(SubmitJob command, const Caller& caller) {
  return sure(expect<Submitted>(call(caller, std::move(command)))).id;
}

void Rig::end(RunId run) { must(ReportEnds{{{run}}}); }

std::optional<ErrorCode> Rig::refusal(const Caller& caller, Command command) {
  const Reply reply = call(caller, std::move(command));
  if (const auto* error = std::get_if<Error>(&reply)) return error->code;
  const auto* outcomes = std::get_if<JobOutcomes>(&reply);
  if (outcomes == nullptr || outcomes->failures.empty()) return std::nullopt;
  return outcomes->failures.front().error.code;
}

void Rig::pass(std::chrono::milliseconds time) {
  const Time until = parts_->now + time;
  while (parts_->timer && *parts_->timer <= until) {
    parts_->now = *parts_->timer;
    round({});
  }
  parts_->now = until;
}

std::vector<JobInfo> Rig::jobs(JobFilter filter) const {
  return sure(expect<JobList>(parts_->ask({root, JobsQuery{std::move(filter), true}}))).jobs;
}

std::string Rig::status(JobId id) const {
  const auto found = jobs({.jobs = {{id}}, .states = all_states});
  const auto waiting = std::ranges::find(found, JobState::Pending, &JobInfo::state);
  return waiting != found.end() ? waiting->reason : std::string(state_name(found.at(0).state));
}

PolicyInfo Rig::policy() const { return sure(expect<PolicyInfo>(parts_->ask({root, PolicyQuery{true}}))); }

std::string Rig::describe() const {
  std::vector<std::string> lines;
  for (const JobInfo& info : jobs({.states = all_states})) lines.push_back(line_of(info));
  const auto add_counter = [&](std::string line, const Usage& usage, const Limits& limits) {
    for (const LimitRule& rule : limit_rules()) line += "|" + format_limit(limits, rule);
    for (const std::int64_t amount : usage.tres) line += amount == 0 ? "" : concat(" ", amount);
    lines.push_back(concat(line, " ", usage.running_jobs, " of ", usage.submitted_jobs));
  };
  const PolicyInfo info = policy();
  for (const QosInfo& qos : info.qos) add_counter(qos.qos.name, qos.usage, qos.qos.limits);
  for (const auto& each : info.associations) add_counter(each.own.account + each.own.user, each.usage, each.own.limits);
  for (const NodeInfo& node : sure(expect<ClusterInfo>(parts_->ask({root, ClusterQuery()}))).nodes) {
    lines.push_back(concat(node.config.name, " ", format_tres(node.allocated_tres), " ", node.allocated_devices));
  }
  std::ranges::sort(lines);
  return join(lines, "\n");
}

// Of each QOS and then each association: wall time and CPU time.
std::vector<double> Rig::seconds_spent() const {
  const State& state = *parts_->snapshot;
  const std::size_t qos_count = state.policy->all_qos().size();
  std::vector<double> seconds(2 * (qos_count + state.policy->all_associations().size()));
  state.counters.for_each([&](CounterId id, const Counter& counter) {
    if (counter.key.scope != Scope::Group) return;
    const std::size_t at = 2 * (counter.key.owner.id + (counter.key.owner.authority == Authority::Qos ? 0 : qos_count));
    seconds[at] = state.tallies[id].seconds_spent(wall_meter, now());
    seconds[at + 1] = state.tallies[id].seconds_spent(meter_of(cpu_tres), now());
  });
  return seconds;
}

std::vector<std::string> Rig::audit() { return sure(expect<AuditReport>(call(root, AuditQuery()))).differences; }

void Rig::forge_at_node(NodeId node) { parts_->forged_node = node; }

void Rig::forge_at_qos(const std::string& name) {
  const State& state = *parts_->snapshot;
  state.counters.for_each([&](CounterId, const Counter& counter) {
    if (counter.key.owner == Source::of(*state.policy->find_qos(name))) parts_->forged_owner = counter.owner;
  });
}

Time Rig::now() const { return parts_->now; }
const std::shared_ptr<Disk>& Rig::disk() const { return parts_->disk; }

}  // namespace trestle::test
