// The sequencer, its owners and a journal in memory, all on the calling thread; and short ways to word requests.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <set>
#include "trestle/executor.h"
#include "trestle/requests.h"

namespace trestle::test {

struct Disk;

inline const Caller root{};
inline const Caller ann{1001, 100, "ann", "users"};
inline const Caller bob{1002, 100, "bob", "users"};

// Nodes n0, n1... with 8 CPUs, 8000 MiB, two a100 and two v100 each, in the partitions `main` and `side`.
// A job gets 100 MiB for each CPU, and there are 10 licences of `cad`.
Config small_cluster(std::uint32_t nodes = 4);

SubmitJob job(Resources resources = {}, Minutes time_limit = Minutes(10));
SubmitJob array(std::string_view indices, Resources resources = {});
JobRef ref(std::string_view text);
CancelJobs cancel(std::string_view job_ref);

// `limits` is as for sacctmgr: `GrpJobs=2 MaxTRES=cpu=4`.
EditPolicy modify(PolicyEntity entity, const std::string& name, std::string_view limits = {});
EditPolicy add(PolicyEntity entity, const std::string& name, std::string_view limits = {});

// Makes the QOS `high` and `part`, and the account `lab` below `science`, with ann and bob in it.
std::vector<Request> founding_policy();

struct RigOptions {
  std::shared_ptr<Disk> disk;  // Recovered from, if given.
  Time now{};
  bool nodes_report = false;
  std::size_t max_job_records = 1 << 20;
};

struct Started {
  RunId run{};
  JobId job{};
  TaskIndex index = 0;
  std::uint32_t restarts = 0;

  bool operator==(const Started&) const = default;
};

class Rig {
 public:
  // A new state gets the founding policy. What only a broken engine or test would cause throws.
  explicit Rig(Config config = small_cluster(), const RigOptions& options = {});
  ~Rig();

  std::vector<Reply> round(std::vector<Request> requests);
  Reply call(const Caller& caller, Command command, std::uint64_t token = 0);
  void must(Command command);
  JobId submit(SubmitJob command, const Caller& caller = ann);
  void end(RunId run);

  // The code of the refusal, or of the first job's failure.
  std::optional<ErrorCode> refusal(const Caller& caller, Command command);

  // Plays a round only when a timer that the engine asked for is due, as the actors do.
  void pass(std::chrono::milliseconds time);

  // These read the last round's snapshot, and play none.
  std::vector<JobInfo> jobs(JobFilter filter = {}) const;
  std::string status(JobId id) const;  // Its tasks' reason if some wait, or else its state.
  PolicyInfo policy() const;
  std::string describe() const;  // All jobs, live and ended, all counters and all nodes.
  std::vector<double> seconds_spent() const;

  std::vector<std::string> audit();

  // Behind the view's back, the owner takes the first claim that it next gets once more.
  void forge_at_node(NodeId node);
  void forge_at_qos(const std::string& name);

  Time now() const;
  const std::shared_ptr<Disk>& disk() const;

  std::vector<Started> started;
  std::vector<Kill> kills;
  std::vector<RunId> relaunched;
  std::set<JobId> preemptors;
  int undone_exchanges = 0;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace trestle::test
