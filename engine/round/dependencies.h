// Dependencies: checks those of a request, and judges them against live jobs and against history.
#pragma once

#include <map>
#include "engine/round/desk.h"

namespace trestle::engine {

// Refuses a dependency on a job that never was, or that would close a cycle through `dependant`. Names an array's task
// by its index. Every round before this one must be in history.
Result<> check_dependencies(Desk& desk, Dependencies& dependencies, std::optional<JobId> dependant);

// Null if the job is live or never was.
Result<const Outcome*> find_outcome(Desk& desk, JobId job);

// Tasks, and what they still wait for.
struct Remainder {
  IndexSet indices;
  Dependencies dependencies;
};

// No task may start or end while one of these is in use.
class DependencyJudge {
 public:
  explicit DependencyJudge(Desk& desk) : desk_(desk) {}

  // More than one only if tasks follow those of another array index by index.
  std::vector<Remainder> judge(const Profile& profile, const IndexSet& indices);

 private:
  enum class Verdict { Open, Met, Failed };

  // A job as its dependants see it. One that is no array has the one index 0.
  struct Parent {
    IndexSet all;
    IndexSet waiting;
    IndexSet live;
    std::shared_ptr<const ArrayNotes> notes;
    Time since{};  // Of its latest start, or else its end.
    bool is_array = false;
    bool is_known = true;
  };

  const Parent& parent_of(JobId id);
  Verdict judge(Dependency& dependency, const Profile& profile);
  Verdict judge_start(Dependency& dependency, const Parent& parent);
  bool has_namesake_ahead(const Profile& profile) const;
  void split(std::vector<Remainder>& remainders, const Dependency& dependency, Verdict otherwise);
  static void conclude(Remainder& remainder, Dependency dependency, Verdict verdict);

  Desk& desk_;
  std::map<JobId, Parent> parents_;
};

}  // namespace trestle::engine
