// A node joins or leaves: takes what it says that it runs, and brings that into line with what it should run.
#include <algorithm>

#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

// Gives the runs whose scripts run on the node. Those that only have a share of it do not outlast its reboot.
std::vector<RunId> find_runs(Desk& desk, NodeId node, bool has_rebooted) {
  std::vector<RunId> own;
  std::vector<RunId> others;
  desk.state.for_each_run(node,
                          [&](const Run& run) { (run.grants.front().node == node ? own : others).push_back(run.id); });
  for (const RunId id : has_rebooted ? others : std::vector<RunId>()) kill(desk, id, KillCause::NodeFailed);
  return own;
}

void repeat_orders(Desk& desk, const Run& run, NodeId node) {
  if (run.is_suspended() || run.notes().suspended_for.count() > 0) {
    desk.effects.kills.push_back({run.id, node, run.is_suspended() ? KillCause::Suspend : KillCause::Resume});
  }
  if (run.ending) desk.effects.kills.push_back({run.id, node, *run.ending});
}

void reconcile(Desk& desk, const ReportNode& report) {
  const std::string& known = desk.state.node_status[report.node].incarnation;
  const bool may_have_forgotten = report.incarnation != known;
  const std::vector<RunId> expected = find_runs(desk, report.node, may_have_forgotten && !known.empty());
  std::vector<RunId> present = report.runs;
  std::ranges::sort(present);
  std::vector<RunEnd> gone;
  for (const RunId id : expected) {
    const SharedRun run = desk.state.runs.share(id);

    if (std::ranges::binary_search(present, id)) {
      repeat_orders(desk, *run, report.node);
    } else if (may_have_forgotten || run->ending) {
      gone.push_back({.run = id, .lost = true});
    } else {
      desk.effects.relaunched.push_back(run);
      repeat_orders(desk, *run, report.node);
    }
  }
  end_runs(desk, gone);
  for (const RunId id : present) {
    if (!std::ranges::binary_search(expected, id)) desk.effects.kills.push_back({id, report.node});
  }
  if (may_have_forgotten) {
    desk.state.node_status.edit(report.node).incarnation = report.incarnation;
    desk.effects.incarnations.push_back({desk.cluster().node(report.node).name, report.incarnation});
  }
}

}  // namespace

void take_node_report(Desk& desk, const ReportNode& report) {
  if (report.responding) reconcile(desk, report);
  desk.state.node_status.edit(report.node).responding = report.responding;
  desk.claims.nodes().review(report.node);
  desk.queues.stir(report.node);
}

}  // namespace trestle::engine
