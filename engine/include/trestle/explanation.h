// Why a job waits, and which limits hold. Members are numbered by position on the wire: add at the end.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trestle/job.h"

namespace trestle {

/// One limit on one TRES. Figures are in the limit's unit: a count, MiB or minutes.
struct LimitFigures {
  std::string name;        ///< `MaxTRESPerUser`
  std::string owner;       ///< `normal`
  std::string owner_kind;  ///< `qos`, `account`, `user`, `partition`, `cluster` or `array`
  std::string tres;        ///< Empty if the limit measures none.
  std::int64_t limit = 0;
  std::optional<std::int64_t> used;  ///< None for a limit on each job by itself.

  std::optional<std::int64_t> room() const {
    return used ? std::optional(std::max<std::int64_t>(limit - *used, 0)) : used;
  }
};

/// One job's or one array's running tasks, and how much of a limit they hold.
struct Holder {
  JobId job{};
  std::string user;
  std::int64_t amount = 0;
};

/// One thing in a job's way.
struct Blocker {
  std::string reason;     ///< Slurm's code.
  std::string partition;  ///< This and `qos` are empty if it stops the job everywhere.
  std::string qos;
  std::string text;  ///< In plain words, with the figures.
  std::optional<LimitFigures> figures;
  std::int64_t asked = 0;
  std::vector<Holder> holders;    ///< The largest five that the caller may see.
  std::optional<Time> clears_by;  ///< When enough will have reached their time limits. Another job may then be first.
  std::vector<std::string> remedies;  ///< Commands, quoted for a shell, each of which would lift it.
};

/// A partition's nodes as one job sees them. Each counts once, under the first of these that it is.
struct NodeCensus {
  std::string partition;
  std::uint32_t needed = 0;
  std::uint32_t excluded = 0;  ///< By the job's own lists of nodes.
  std::uint32_t too_small = 0;
  std::uint32_t drained = 0;
  std::uint32_t not_responding = 0;
  std::uint32_t busy = 0;
  std::uint32_t free = 0;
  std::uint32_t reserved = 0;  ///< They have room, which a reservation keeps from the job.
  std::uint32_t planned = 0;   ///< They have room, which a job ahead in line needs before this one would end.
};

struct Explanation {
  Time now{};
  std::string job;  ///< For an array, the tasks explained: the first that wait, and all that share their settings.
  JobState state = JobState::Pending;
  std::string reason;
  std::vector<Blocker> blockers;
  std::vector<NodeCensus> nodes;
  std::uint64_t other_waiting_tasks = 0;  ///< Of those asked about, with other settings.
  std::optional<Time> expected_start;
  std::string expected_nodes;
  std::vector<std::string> preemptions;  ///< In plain words: what was preempted for the job, or what it was for.
};

struct LimitInEffect {
  LimitFigures figures;
  bool is_minimum = false;
  bool is_duration = false;
  std::vector<std::string> partitions;
  std::vector<std::string> overrides;  ///< In plain words: each limit that does not hold because this one is set.
};

struct LimitsInEffect {
  std::string user;  ///< Empty if only an account was asked about.
  std::string account;
  std::vector<std::string> qos;
  std::vector<std::string> partitions;  ///< Those in which jobs can run on these terms.
  std::vector<LimitInEffect> limits;
  std::vector<std::string> notes;  ///< Why a partition is left out, and which of its limits a QOS's flag waives.
};

}  // namespace trestle
