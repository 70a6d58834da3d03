#include "engine/round/sequencer.h"

#include <algorithm>
#include <set>

#include "engine/base/invariant.h"
#include "engine/priority/accrual.h"
#include "engine/round/merge.h"
#include "engine/round/operations.h"
#include "engine/round/steps.h"
#include "engine/round/upkeep.h"

namespace trestle::engine {
namespace {

// A refusal corrects the view that caused it. If they go on, an owner and its view disagree on the rules themselves.
constexpr int max_refusals_per_round = 100'000;

// Passes in which only slots move. The plan settles in a few; what is left after this many waits for the next round.
constexpr int max_idle_passes = 32;

State initial_state(std::shared_ptr<const Cluster> cluster, const Restored& restored, Time now, bool nodes_report) {
  State state{.policy = std::make_shared<Policy>(), .head = restored.head};
  state.head.time = std::max(state.head.time, now);
  state.policy->apply(restored.head.sequence == 0 ? Policy::founding_records() : restored.policy);
  state.nodes = NodeLedgers(cluster->node_count());
  state.node_runs = decltype(state.node_runs)(cluster->node_count() + cluster->config().licenses.size());
  state.queues = decltype(state.queues)(cluster->partition_count());
  while (state.node_status.size() < cluster->node_count()) state.node_status.push_back({!nodes_report});
  state.cluster = std::move(cluster);
  return state;
}

}  // namespace

bool is_query(const Command& command) {
  return std::visit([]<class Kind>(const Kind&) { return QueryCommand<Kind>; }, command);
}

bool reads_history(const Command& command) {
  if (const auto* submission = std::get_if<SubmitJob>(&command)) return !submission->settings.dependencies.empty();
  if (const auto* update = std::get_if<UpdateJobs>(&command)) return update->dependencies.has_value();
  return std::holds_alternative<ControlJobs>(command);
}

class Sequencer::Round {
 public:
  Round(std::shared_ptr<const Cluster> cluster, Restored restored, Time now, const SequencerOptions& options)
      : desk_(initial_state(std::move(cluster), restored, now, options.nodes_report), options.max_job_records),
        merge_(desk_, planner_, preemptor_, options.threads),
        stranded_runs_(std::move(restored.stranded_runs)) {
    desk_.history = options.history;
    if (restored.head.sequence == 0) desk_.effects.policy = Policy::founding_records();
    restore(desk_, std::move(restored));
  }

  void begin(Time now, std::vector<Request> requests, bool wants_snapshot) {
    desk_.state.head.time = std::max(desk_.now(), now);
    requests_ = std::move(requests);
    replies_.assign(requests_.size(), Done());
    wants_snapshot_ = wants_snapshot;
    refusals_ = 0;
    planner_.begin_round(requests_.empty());
    preemptor_.begin_round(requests_.empty());
    steps_ = play();
  }

  const Exchange* resume() { return steps_.next(); }

  RoundOutcome finish() {
    desk_.jobs.close_round();
    accruals_.close_round();
    desk_.watchlist.close_round();
    planner_.end_round();
    watch_budgets(desk_);
    if (!desk_.effects.changes_nothing()) ++desk_.state.head.sequence;
    desk_.effects.head = desk_.state.head;
    RoundOutcome outcome{std::exchange(desk_.effects, {}), std::move(requests_), std::move(replies_), {}, next_timer()};
    if (wants_snapshot_ || outcome.effects.needs_checkpoint) outcome.snapshot = desk_.state;
    return outcome;
  }

  const State& state() const { return desk_.state; }

 private:
  // A command whose claims the owners have yet to grant.
  struct Pending {
    std::size_t request;
    ClaimNumber first_claim;
    std::variant<SubmissionPlan, UpdatePlan> plan;
  };

  std::optional<Time> next_timer() const {
    std::optional<Time> next = desk_.timers.next();
    for (const auto& timer : {desk_.watchlist.next_alarm(), desk_.payloads.next_expiry(), desk_.epochs.timer(),
                              planner_.timer(), preemptor_.timer()}) {
      if (timer) next = std::min(next.value_or(*timer), *timer);
    }
    return next;
  }

  Steps play() {
    if (std::exchange(is_first_, false)) co_yield tell_all_owners(Action::Adopt);
    if (desk_.epochs.reset_usage_if_due()) co_yield tell_all_owners(Action::Adopt);
    take_reports();
    fire_timers(desk_);
    co_yield judge_commands();
    fire_timers(desk_);  // An update may have set a time limit that has passed.
    desk_.epochs.renew_if_due();
    co_yield start_jobs();
    const auto is_audit = [](const Request& request) { return std::holds_alternative<AuditQuery>(request.command); };
    if (std::ranges::any_of(requests_, is_audit)) co_yield tell_all_owners(Action::Report);
  }

  // What has ended gives back its room before anything is judged.
  void take_reports() {
    for (const RunId run : std::exchange(stranded_runs_, {})) end_runs(desk_, {{.run = run, .lost = true}});
    std::vector<const ReportNode*> nodes;
    for (std::size_t at = 0; at < requests_.size(); ++at) {
      const auto* ends = std::get_if<ReportEnds>(&requests_[at].command);
      const auto* node = std::get_if<ReportNode>(&requests_[at].command);
      if (ends == nullptr && node == nullptr) continue;
      if (!desk_.rights_of(requests_[at].caller).is_administrator()) {
        replies_[at] = Error{ErrorCode::AccessDenied, "only an administrator may report for a node"};
      } else if (ends != nullptr) {
        end_runs(desk_, ends->ends);
      } else if (raw(node->node) < desk_.cluster().node_count()) {
        nodes.push_back(node);
      } else {
        replies_[at] = Error{ErrorCode::InvalidNodeName};
      }
    }
    for (const ReportNode* node : nodes) take_node_report(desk_, *node);
  }

  Steps judge_commands() {
    for (next_ = 0; next_ < requests_.size() || !pending_.empty();) {
      if (!pending_.empty() && (next_ == requests_.size() || !can_follow_pending(requests_[next_]))) {
        co_yield settle_commands();
        continue;
      }
      const std::size_t at = next_++;
      Request& request = requests_[at];
      wants_snapshot_ |= is_query(request.command);
      if (auto reply = desk_.receipts.find(request); reply && !is_query(request.command)) {
        replies_[at] = std::move(*reply);
      } else if (const auto* edit = std::get_if<EditPolicy>(&request.command)) {
        co_yield settle_commands();  // Unsettled claims point into the terms that the edit may replace.
        co_yield conclude_edit(at, edit_policy(desk_, request.caller, *edit));
      } else if (auto* file = std::get_if<LoadPolicy>(&request.command)) {
        co_yield settle_commands();
        co_yield conclude_edit(at, load_policy(desk_, request.caller, std::move(*file)));
      } else if (const auto* change = std::get_if<UpdatePartition>(&request.command)) {
        co_yield settle_commands();
        co_yield conclude_edit(at, update_partition(desk_, request.caller, *change));
      } else {
        judge(at);
      }
    }
  }

  Steps conclude_edit(std::size_t at, Result<PolicyOutcome> outcome) {
    if (outcome && outcome->owners_must_adopt) co_yield tell_all_owners(Action::Adopt);
    answer(at, as_reply(std::move(outcome).map([](PolicyOutcome edited) { return std::move(edited.answer); })));
  }

  // Submissions without dependencies read no job, so any number of them can wait for the owners together.
  bool can_follow_pending(const Request& request) const {
    return std::holds_alternative<SubmitJob>(request.command) && !reads_history(request.command) &&
           std::holds_alternative<SubmissionPlan>(pending_.back().plan) && !pending_tokens_.contains(request.token) &&
           has_records_to_spare(request.caller.uid);
  }

  // All pending submissions count against the caller's share of the records, so near it they are settled first.
  bool has_records_to_spare(Uid uid) const {
    const UserJobs* user = desk_.state.users.find(UserId{uid});
    return (user != nullptr ? user->count : 0) + pending_.size() < desk_.max_job_records - desk_.max_job_records / 4;
  }

  void judge(std::size_t at) {
    const Request& request = requests_[at];
    const ClaimNumber first_claim = desk_.claims.next_number();
    const auto await_owners = [&](auto plan) {
      if (!plan) return answer(at, std::move(plan.error()));
      Pending pending{at, first_claim, std::move(*plan)};
      if (pending_.empty() && !desk_.claims.meets_a_cap(first_claim)) return confirm(std::move(pending));
      pending_.push_back(std::move(pending));
      if (request.token != 0) pending_tokens_.insert(request.token);
    };
    if (const auto* trial = std::get_if<SubmitJob>(&request.command); trial != nullptr && trial->is_trial) {
      answer(at, as_reply(try_submission(desk_, request.caller, *trial)));
    } else if (const auto* submission = std::get_if<SubmitJob>(&request.command)) {
      await_owners(plan_submission(desk_, request.caller, *submission, pending_.size()));
    } else if (const auto* update = std::get_if<UpdateJobs>(&request.command)) {
      await_owners(plan_update(desk_, request.caller, *update));
    } else if (const auto* cancellation = std::get_if<CancelJobs>(&request.command)) {
      answer(at, as_reply(cancel(desk_, request.caller, *cancellation)));
    } else if (const auto* action = std::get_if<ControlJobs>(&request.command)) {
      answer(at, as_reply(control(desk_, request.caller, *action)));
    } else if (const auto* nodes = std::get_if<UpdateNodes>(&request.command)) {
      answer(at, as_reply(update_nodes(desk_, request.caller, *nodes)));
    } else if (const auto* reservation = std::get_if<EditReservation>(&request.command)) {
      answer(at, as_reply(edit_reservation(desk_, request.caller, *reservation)));
    }
  }

  void confirm(Pending pending) {
    if (auto* plan = std::get_if<SubmissionPlan>(&pending.plan)) {
      auto& command = std::get<SubmitJob>(requests_[pending.request].command);
      answer(pending.request, carry_out(desk_, std::move(*plan), std::move(command)));
    } else {
      answer(pending.request, carry_out(desk_, std::move(std::get<UpdatePlan>(pending.plan))));
    }
  }

  void answer(std::size_t at, Reply reply) {
    if (auto receipt = Receipts::write(requests_[at], reply, desk_.now())) {
      desk_.receipts.keep(desk_.effects.receipts.emplace_back(std::move(*receipt)));
    }
    replies_[at] = std::move(reply);
  }

  // If an owner refuses a claim, the commands before it stand, and the rest are judged again.
  Steps settle_commands() {
    desk_.claims.address(new_exchange(Action::Claim));
    co_yield exchange_;
    if (const auto refused = desk_.claims.first_refused()) {
      const auto after = std::ranges::upper_bound(pending_, *refused, {}, &Pending::first_claim);
      TRESTLE_INVARIANT(after != pending_.begin());
      next_ = (after - 1)->request;
      co_yield undo_from((after - 1)->first_claim);
      pending_.erase(after - 1, pending_.end());
    }
    desk_.claims.settle();
    for (Pending& pending : pending_) confirm(std::move(pending));
    pending_.clear();
    pending_tokens_.clear();
  }

  Steps start_jobs() {
    review_waits(desk_);
    accruals_.review();
    for (int idle_passes = 0; idle_passes < max_idle_passes;) {
      resume_runs(desk_, planner_.promises());
      planner_.prepare();
      desk_.queues.address(new_exchange(Action::Claim), true);
      co_yield exchange_;
      desk_.queues.settle(exchange_);
      const std::size_t earlier_starts = desk_.effects.started.size();
      const bool has_offers = !exchange_.queues.empty();
      merge_.run(exchange_.queues);

      desk_.claims.address(new_exchange(Action::Claim));
      desk_.queues.address(exchange_, false);
      co_yield exchange_;
      desk_.queues.settle(exchange_);
      const auto refused = desk_.claims.first_refused();
      if (refused) {
        const std::vector<SharedRun> claimed = desk_.effects.started;  // The claims point into these.
        co_yield undo_from(merge_.undo_from(*refused));
        desk_.queues.start_afresh();
        planner_.start_afresh();
      }
      desk_.claims.settle();
      if (desk_.effects.started.size() > earlier_starts) desk_.queues.stir_for_starts();
      const bool has_preempted = !refused && preemptor_.hunt(has_offers || !desk_.effects.policy.empty());
      const bool has_woken = review_waits(desk_);
      const bool has_news = accruals_.review() || has_woken || has_preempted || refused || planner_.has_news();
      if (!has_news && !desk_.queues.is_stirred()) break;
      idle_passes = has_news || desk_.effects.started.size() > earlier_starts ? 0 : idle_passes + 1;
    }
  }

  Steps undo_from(ClaimNumber first) {
    ++refusals_;
    TRESTLE_INVARIANT(refusals_ < max_refusals_per_round);
    desk_.claims.address(new_exchange(Action::Undo));
    exchange_.undo_from = first;
    co_yield exchange_;
  }

  Steps tell_all_owners(Action action) {
    desk_.claims.address_all(new_exchange(action));
    co_yield exchange_;
    desk_.claims.settle();
  }

  Exchange& new_exchange(Action action) { return exchange_ = {.action = action, .now = desk_.now()}; }

  Desk desk_;
  Planner planner_{desk_};
  Preemptor preemptor_{desk_, planner_};
  Merge merge_;
  AccrualBook accruals_{desk_};
  std::vector<RunId> stranded_runs_;
  bool is_first_ = true;

  std::vector<Request> requests_;
  std::vector<Reply> replies_;
  bool wants_snapshot_ = false;
  std::size_t next_ = 0;
  std::vector<Pending> pending_;
  std::set<std::uint64_t> pending_tokens_;
  int refusals_ = 0;
  Exchange exchange_;
  Steps steps_;
};

Sequencer::Sequencer(std::shared_ptr<const Cluster> cluster, Restored restored, Time now,
                     const SequencerOptions& options)
    : round_(std::make_unique<Round>(std::move(cluster), std::move(restored), now, options)) {}

Sequencer::~Sequencer() = default;

void Sequencer::begin(Time now, std::vector<Request> requests, bool wants_snapshot) {
  round_->begin(now, std::move(requests), wants_snapshot);
}
const Exchange* Sequencer::resume() { return round_->resume(); }
RoundOutcome Sequencer::finish() { return round_->finish(); }
const State& Sequencer::state() const { return round_->state(); }

}  // namespace trestle::engine
