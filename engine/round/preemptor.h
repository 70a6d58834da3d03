// Preemption. After a merge, jobs that are still blocked look for victims. A job that finds a whole plan is promised
// its nodes and its room under the limits, and starts ahead of the next merge once its victims are gone.
#pragma once

#include "engine/preemption/victims.h"
#include "engine/round/planner.h"
#include "engine/round/starter.h"

namespace trestle::engine {

class Preemptor {
 public:
  Preemptor(Desk& desk, Planner& planner);

  void begin_round(bool is_idle);
  std::optional<Time> timer() const;

  // Starts the jobs whose victims are gone, and drops the promises that no longer hold.
  void keep_promises(Starter& starter);

  // A class that is new looks for victims at once. The others take turns, as credit allows.
  void note_arrival(const ClassKey& key, const Entry& entry) { arrivals_.emplace_back(key, entry); }
  // No claim may be unsettled. Gives whether any run was preempted.
  bool hunt(bool has_changed);

 private:
  bool is_on() const { return desk_.config().preemption.type != PreemptType::None; }
  void read_runs();
  void take_turns(Outlook& outlook);
  // Gives whether every task of the entry now has a promise.
  bool serve(const ClassKey& key, const Entry& entry, Outlook& outlook);
  std::optional<Preemption> search(const ClassKey& key, const Segment& segment, const Rank& rank, Outlook& outlook);
  void carry_out(const ClassKey& key, const Entry& entry, const Segment& segment, Preemption plan, Outlook& outlook);
  void preempt(const Victim& victim, JobId job);

  bool still_holds(const Promise& promise, std::int64_t earlier) const;
  bool try_start(const Promise& promise, Starter& starter);
  void reprieve(const Promise& promise);
  void count_promised();

  Desk& desk_;
  const State& state_;
  Planner& planner_;
  Credit credit_;
  std::vector<std::vector<RunId>> runs_;  // By group. Ascending, among some that have ended.
  std::vector<RunId> leaving_;            // Those that have been told to end, or are in their grace.
  RunId last_read_{};
  std::size_t changed_runs_read_ = 0;
  std::vector<std::pair<ClassKey, Entry>> arrivals_;
  std::optional<Rank> next_turn_;  // Nothing between two passes through the classes.
  bool wants_pass_ = true;
  std::optional<Time> exemption_ends_;
  std::size_t promises_made_ = 0;
};

}  // namespace trestle::engine
