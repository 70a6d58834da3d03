#include "engine/round/watchlist.h"
#include <absl/container/btree_set.h>
#include <absl/container/node_hash_map.h>
#include "engine/base/lists.h"

namespace trestle::engine {
namespace {

// Outcomes that nobody depends on any more are kept for a while, as a workflow names one parent again and again.
constexpr std::size_t max_spare_outcomes = 1024;

template <class Set>
void set_membership(Set& set, typename Set::value_type item, bool is_member) {
  if (is_member) {
    set.insert(std::move(item));
  } else {
    set.erase(item);
  }
}

}  // namespace

struct Watchlist::Lists {
  struct Parent {
    absl::btree_set<std::pair<JobId, ProfileId>> children;
    std::optional<Outcome> outcome;
    bool is_stirred = false;
  };
  struct Read {
    std::size_t started = 0;
    std::size_t ended = 0;
    std::size_t dropped = 0;
    std::size_t finished_arrays = 0;
  };

  absl::node_hash_map<JobId, Parent> parents;
  absl::btree_set<std::tuple<Uid, std::string, JobId, ProfileId>> singletons;
  absl::btree_set<std::tuple<Time, JobId, ProfileId>> alarms;
  std::vector<JobId> woken;
  std::vector<JobId> perhaps_childless;
  Read read;
};

Time last_start(const Profile& profile) {
  return *profile.settings.deadline - profile.settings.time_limit.value_or(Minutes(1));
}

Time end_of_switch_wait(const Profile& profile, const Config& config) {
  return *profile.eligible +
         std::min(profile.settings.switch_wait.value_or(config.max_switch_wait), config.max_switch_wait);
}

Watchlist::Watchlist(const State& state, const Effects& effects)
    : state_(state), effects_(effects), lists_(std::make_unique<Lists>()) {}

Watchlist::~Watchlist() = default;

void Watchlist::list(const Profile& profile, bool enters) {
  const JobSettings& settings = profile.settings;
  const JobId job = profile.submission->id;
  const auto alarm = [&](Time time) { set_membership(lists_->alarms, {time, job, profile.id}, enters); };
  if (settings.begin && !profile.eligible) alarm(*settings.begin);
  if (settings.deadline) alarm(last_start(profile) + Time::duration(1));
  if (settings.resources.switches > 0 && profile.eligible) alarm(end_of_switch_wait(profile, state_.cluster->config()));
  for (const Dependency& each : settings.dependencies.list) {
    if (each.due) alarm(*each.due);
    if (each.kind == DependencyKind::Singleton) {
      set_membership(lists_->singletons, {profile.submission->origin->uid, settings.name, job, profile.id}, enters);
      continue;
    }
    auto& children = lists_->parents[each.job].children;
    set_membership(children, {job, profile.id}, enters);
    if (children.empty()) lists_->perhaps_childless.push_back(each.job);
  }
}

void Watchlist::wake(JobId job) { lists_->woken.push_back(job); }

// Only the earliest can be free, as the others wait for it too.
void Watchlist::wake_namesakes(const Profile& profile) {
  if (lists_->singletons.empty()) return;
  const Uid owner = profile.submission->origin->uid;
  const auto first = lists_->singletons.lower_bound({owner, profile.settings.name, {}, {}});
  if (first != lists_->singletons.end() && std::get<0>(*first) == owner &&
      std::get<1>(*first) == profile.settings.name) {
    wake(std::get<JobId>(*first));
  }
}

void Watchlist::read_effects() {
  const Lists::Read from = std::exchange(lists_->read, {effects_.started.size(), effects_.ended.size(),
                                                        effects_.dropped.size(), effects_.finished_arrays.size()});
  if (lists_->parents.empty() && lists_->singletons.empty()) return;
  std::vector<Lists::Parent*> stirred;
  // Gives the job's entry if it is watched and has left the queue.
  const auto stir = [&](JobId job) -> Lists::Parent* {
    const auto place = lists_->parents.find(job);
    if (place == lists_->parents.end()) return nullptr;
    if (!std::exchange(place->second.is_stirred, true)) stirred.push_back(&place->second);
    return state_.jobs.find(job) == nullptr ? &place->second : nullptr;
  };
  for (const SharedRun& run : std::span(effects_.started).subspan(from.started)) stir(run->assignment->job);
  for (const EndedRun& ended : std::span(effects_.ended).subspan(from.ended)) {
    if (auto* parent = stir(ended.run->assignment->job)) parent->outcome = Outcome::of(ended);
    wake_namesakes(*ended.run->assignment->profile);
  }
  for (const DroppedTasks& dropped : std::span(effects_.dropped).subspan(from.dropped)) {
    if (auto* parent = stir(dropped.profile->submission->id)) parent->outcome = Outcome::of(dropped);
    wake_namesakes(*dropped.profile);
  }
  for (const Outcome& array : std::span(effects_.finished_arrays).subspan(from.finished_arrays)) {
    if (auto* parent = stir(array.profile->submission->id)) parent->outcome = array;
  }
  for (Lists::Parent* parent : stirred) {
    parent->is_stirred = false;
    for (const auto& [child, profile] : parent->children) wake(child);
  }
}

std::vector<JobId> Watchlist::take_woken() {
  read_effects();
  for (; next_alarm().value_or(Time::max()) <= state_.head.time; lists_->alarms.erase(lists_->alarms.begin())) {
    wake(std::get<JobId>(*lists_->alarms.begin()));
  }
  sort_and_deduplicate(lists_->woken);
  return std::exchange(lists_->woken, {});
}

std::optional<Time> Watchlist::next_alarm() const {
  return lists_->alarms.empty() ? std::nullopt : std::optional(std::get<Time>(*lists_->alarms.begin()));
}

const Outcome* Watchlist::find_outcome(JobId job) const {
  const auto place = lists_->parents.find(job);
  return place != lists_->parents.end() && place->second.outcome ? &*place->second.outcome : nullptr;
}

void Watchlist::remember(JobId job, Outcome outcome) {
  lists_->parents[job].outcome = std::move(outcome);
  lists_->perhaps_childless.push_back(job);
}

void Watchlist::forget(JobId job) {
  const auto place = lists_->parents.find(job);
  if (place == lists_->parents.end()) return;
  place->second.outcome.reset();
  for (const auto& [child, profile] : place->second.children) wake(child);  // What had failed may yet be met.
}

void Watchlist::close_round() {
  lists_->read = {};
  if (lists_->perhaps_childless.size() <= max_spare_outcomes) return;
  for (const JobId job : std::exchange(lists_->perhaps_childless, {})) {
    const auto place = lists_->parents.find(job);
    if (place != lists_->parents.end() && place->second.children.empty()) lists_->parents.erase(place);
  }
}

}  // namespace trestle::engine
