// A change to nodes: takes a host list and a state, notes it on each node, and ends the runs of those that go down.
#include <fmt/core.h>

#include <array>

#include "engine/jobs/node_note.h"
#include "engine/reservations/node_choice.h"
#include "engine/round/operations.h"
#include "engine/round/upkeep.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

using Change = UpdateNodes::State;

constexpr std::size_t max_note_bytes = 1024;
constexpr std::array<std::string_view, 5> change_names = {"DRAIN", "DOWN", "FAIL", "RESUME", "UNDRAIN"};

bool takes_out_of_service(const UpdateNodes& command) {
  return command.state == Change::Drain || command.state == Change::Down || command.state == Change::Fail;
}

Result<> check(const UpdateNodes& command) {
  if (command.state && static_cast<std::size_t>(*command.state) >= change_names.size())
    return fail(ErrorCode::InvalidNodeState);
  if (takes_out_of_service(command) && trim(command.reason.value_or("")).empty())
    return fail("You must specify a reason when DOWNING or DRAINING a node. Request denied");
  for (const auto* text : {&command.reason, &command.comment}) {
    if (*text && (*text)->size() > max_note_bytes)
      return fail(fmt::format("a node's reason or comment may have {} bytes", max_note_bytes));
  }
  return {};
}

void change_state(NodeNote& note, Change change) {
  switch (change) {
    case Change::Drain:
    case Change::Fail:
      note.is_drained = change == Change::Drain;
      note.is_failing = change == Change::Fail;
      break;
    case Change::Down: note.is_down = true; break;
    case Change::Resume: note.is_drained = note.is_down = note.is_failing = false; break;
    case Change::Undrain: note.is_drained = false; break;
  }
}

// Only a node that is out of service has a reason.
NodeNote changed(NodeNote note, const UpdateNodes& command, const Caller& caller, Time now) {
  if (command.state) change_state(note, *command.state);
  if (command.comment) note.comment = *command.comment;
  if (note.is_in_service()) return {.comment = std::move(note.comment)};
  if (command.reason && !trim(*command.reason).empty()) {
    note.reason = *command.reason;
    note.reason_by = caller.user;
    note.reason_time = now;
  }
  return note;
}

void put_note(Desk& desk, NodeId node, NodeNote note) {
  const NodeConfig& config = desk.cluster().node(node);
  const NodeChange& change =
      desk.effects.node_notes.emplace_back(NodeChange{config.name, configured_note(config), std::move(note)});
  desk.state.node_status.edit(node).note =
      change.note == change.configured ? nullptr : std::make_shared<const NodeNote>(change.note);
}

// Nobody would report the end of a run whose script is on a silent node.
void end_runs_on(Desk& desk, const std::vector<NodeId>& nodes) {
  std::vector<RunId> runs;
  for (const NodeId node : nodes) desk.state.for_each_run(node, [&](const Run& run) { runs.push_back(run.id); });
  sort_and_deduplicate(runs);
  std::vector<RunEnd> lost;
  for (const RunId id : runs) {
    kill(desk, id, KillCause::NodeFailed);
    const NodeId host = desk.state.runs.find(id)->grants.front().node;
    if (!desk.state.node_status[host].responding) lost.push_back({.run = id, .lost = true});
  }
  end_runs(desk, lost);
}

std::string summary_of(const UpdateNodes& command) {
  std::vector<std::string> settings;
  if (command.state) settings.push_back(fmt::format("State={}", change_names.at(raw(*command.state))));
  if (command.reason) settings.push_back("Reason=" + *command.reason);
  if (command.comment) settings.push_back("Comment=" + *command.comment);
  return join(settings, " ");
}

}  // namespace

Result<PolicyEdited> update_nodes(Desk& desk, const Caller& caller, const UpdateNodes& command) {
  if (!desk.rights_of(caller).is_administrator()) return fail(ErrorCode::InvalidUser);
  TRESTLE_TRY(check(command));
  const auto nodes = find_nodes(desk.cluster(), {&command.nodes, 1});
  TRESTLE_TRY(nodes);
  if (nodes->empty()) return fail(ErrorCode::InvalidNodeName, "no node is named");
  const std::string names = fold_nodes(desk.cluster(), *nodes);
  const auto is_in_service = [&](NodeId node) { return desk.state.is_in_service(node); };
  if (command.state == Change::Resume && std::ranges::all_of(*nodes, is_in_service))
    return fail(ErrorCode::InvalidNodeState, fmt::format("{:.200} is not down, drained or failing", names));

  for (const NodeId node : *nodes) {
    const NodeNote before = note_on(desk.state, node);
    NodeNote after = changed(before, command, caller, desk.now());
    if (after == before) continue;
    put_note(desk, node, std::move(after));
    desk.claims.nodes().review(node);
    desk.queues.stir(node);
  }
  if (command.state == Change::Down) end_runs_on(desk, *nodes);
  if (command.state) replace_lost_nodes(desk);
  desk.put_on_record(caller, {.action = "Modify Nodes", .where = names, .info = summary_of(command)});
  return PolicyEdited{{names}};
}

void restore_node_notes(Desk& desk, const std::vector<NodeChange>& changes) {
  for (const auto& [name, was_configured, note] : changes) {
    const auto node = desk.cluster().find_node(name);
    if (!node) continue;
    NodeNote configured = configured_note(desk.cluster().node(*node));
    if (configured == was_configured) {
      desk.state.node_status.edit(*node).note = std::make_shared<const NodeNote>(note);
      continue;
    }
    // Dropping a State= from slurm.conf does not put a node to work that an administrator has taken out.
    const bool stands = configured.is_in_service() && !note.reason_by.empty();
    configured.comment = note.comment;
    put_note(desk, *node, stands ? note : configured);
  }
}

}  // namespace trestle::engine
