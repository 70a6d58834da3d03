// What keeps a job out of the queues: takes the jobs that the watchlist has woken, and lets their tasks in, drops those
// that can never run, or notes what they still wait for.
#include "engine/round/admission.h"
#include "engine/round/dependencies.h"
#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

// Each new version of a job's settings is stored, so a long list sheds what is met only in large pieces. Until then
// such entries name jobs that have left the queue, and queries leave them out.
bool is_worth_storing(const Dependencies& before, const Dependencies& after, const State& state) {
  constexpr std::size_t share = 8;
  if ((before.list.size() - after.list.size()) * share >= before.list.size()) return true;
  auto kept = after.list.begin();
  for (const Dependency& each : before.list) {
    if (kept != after.list.end() && *kept == each) {
      ++kept;
    } else if (!is_met_unnoted(each, state)) {
      return true;
    }
  }
  return kept != after.list.end();
}

void give_up_switches(Desk& desk, Profile& profile) {
  profile.settings.resources.switches = 0;
  for (Route& route : profile.routes) {
    if (route.demand)
      route.demand =
          derive_demand(desk.demands, profile.settings.resources, desk.state.terms_of(route)).value_or(nullptr);
  }
}

class Review {
 public:
  explicit Review(Desk& desk) : desk_(desk), judge_(desk) {}

  void plan(const Segment& segment) {
    const Profile& profile = *segment.profile;
    const JobSettings& settings = profile.settings;
    if (settings.deadline && last_start(profile) < desk_.now()) {
      drops_.push_back({segment.profile, segment.indices, desk_.now(), JobState::Deadline});
      return;
    }
    for (Remainder& left : judge_.judge(profile, segment.indices)) {
      const bool is_dropped = left.dependencies.can_never_be_met() &&
                              settings.kill_on_invalid_dependency.value_or(desk_.config().kill_on_invalid_dependency);
      const bool begins = !profile.eligible && left.dependencies.empty() && settings.hold == Hold::None &&
                          settings.begin.value_or(Time()) <= desk_.now();
      const bool stops_waiting = profile.eligible && settings.resources.switches > 0 &&
                                 end_of_switch_wait(profile, desk_.config()) <= desk_.now();
      const bool has_news = left.dependencies != settings.dependencies &&
                            is_worth_storing(settings.dependencies, left.dependencies, desk_.state);
      if (!is_dropped && !begins && !stops_waiting && !has_news) continue;
      auto changed = std::make_shared<Profile>(profile);
      changed->settings.dependencies = std::move(left.dependencies);
      if (stops_waiting) give_up_switches(desk_, *changed);
      moves_.push_back({{profile.id, std::move(left.indices), std::move(changed)}, is_dropped});
    }
  }

  void carry_out() && {
    for (auto& [move, is_dropped] : moves_) {
      const JobId job = move.to->submission->id;
      desk_.jobs.remove_waiting(job, move.from, move.indices);
      const auto& profile = desk_.jobs.add_waiting(job, std::move(move.to), move.indices);
      if (is_dropped) drops_.push_back({profile, std::move(move.indices), desk_.now()});
    }
    for (DroppedTasks& dropped : drops_) drop_waiting(desk_, std::move(dropped));
  }

 private:
  struct Move {
    UpdatePlan::Waiting change;
    bool is_dropped;
  };

  Desk& desk_;
  DependencyJudge judge_;
  std::vector<Move> moves_;
  std::vector<DroppedTasks> drops_;
};

}  // namespace

bool review_waits(Desk& desk) {
  bool has_woken = false;
  // A job that is dropped may doom others in turn.
  for (auto woken = desk.watchlist.take_woken(); !woken.empty(); woken = desk.watchlist.take_woken()) {
    has_woken = true;
    Review review(desk);
    for (const JobId id : woken) {
      const Job* job = desk.state.jobs.find(id);
      if (job == nullptr) continue;
      for (const Segment& segment : job->segments) review.plan(segment);
    }
    std::move(review).carry_out();
  }
  return has_woken;
}

}  // namespace trestle::engine
