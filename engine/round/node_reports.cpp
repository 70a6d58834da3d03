// A node joins or leaves: takes what it says that it runs, and brings that into line with what it should run.
#include <algorithm>
#include <map>

#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

// The runs whose scripts run on each of the nodes that join.
std::map<NodeId, std::vector<RunId>> find_runs(const State& state, const std::vector<const ReportNode*>& reports) {
  std::map<NodeId, std::vector<RunId>> runs;
  for (const ReportNode* report : reports) {
    if (report->responding && state.nodes[report->node].cpus > 0) runs[report->node];
  }
  if (runs.empty()) return runs;
  state.runs.for_each([&](const Run& run) {
    if (const auto place = runs.find(run.grants.front().node); place != runs.end()) place->second.push_back(run.id);
  });
  return runs;
}

void reconcile(Desk& desk, const ReportNode& report, const std::vector<RunId>& expected) {
  const bool may_have_forgotten = report.incarnation != desk.state.node_status[report.node].incarnation;
  std::vector<RunId> present = report.runs;
  std::ranges::sort(present);
  std::vector<RunEnd> gone;
  for (const RunId id : expected) {
    const SharedRun run = desk.state.runs.share(id);
    if (!run) continue;
    if (std::ranges::binary_search(present, id)) {
      if (run->ending) desk.effects.kills.push_back({id, report.node, *run->ending});
    } else if (may_have_forgotten || run->ending) {
      gone.push_back({.run = id, .lost = true});
    } else {
      desk.effects.relaunched.push_back(run);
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

void take_node_reports(Desk& desk, const std::vector<const ReportNode*>& reports) {
  auto runs = find_runs(desk.state, reports);
  for (const ReportNode* report : reports) {
    if (report->responding) reconcile(desk, *report, runs[report->node]);
    desk.state.node_status.edit(report->node).responding = report->responding;
    desk.claims.nodes().review(report->node);
    desk.queues.stir(report->node);
  }
}

}  // namespace trestle::engine
