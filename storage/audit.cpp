// The audit of a store that no scheduler is using.
#include <fmt/core.h>

#include "engine/jobs/recount.h"
#include "engine/round/sequencer.h"
#include "storage/journal.h"
#include "storage/reader.h"
#include "storage/recovery.h"

namespace trestle::storage {
namespace {

// Every run that was ever numbered must be live or in history, and only once.
void audit_history(const Store& store, const engine::State& state, AuditReport& report) {
  constexpr std::size_t max_differences = 100;
  std::vector<bool> is_seen(raw(state.head.last_run) + 1);
  std::uint64_t runs = 0;
  const auto see = [&](RunId id) {
    ++runs;
    if (raw(id) < is_seen.size() && !is_seen[raw(id)]) {
      is_seen[raw(id)] = true;
    } else if (report.differences.size() < max_differences) {
      report.differences.push_back(fmt::format("run {} is on record twice, or was never started", raw(id)));
    }
  };
  state.runs.for_each([&](const engine::Run& run) { see(run.id); });
  report.ended = 0;
  read_each<HistoryChunk>(store, key_of(Table::History), [&](std::string_view, const HistoryChunk& chunk) {
    for (const StoredEnd& end : chunk.ends) see(end.run.id);
    report.ended += static_cast<std::uint64_t>(std::ranges::count(chunk.ends, false, &StoredEnd::is_requeued));
    for (const StoredDrop& drop : chunk.drops) report.ended += drop.tasks.indices.size();
  });
  if (runs != raw(state.head.last_run)) {
    report.differences.push_back(
        fmt::format("{} runs were started, but {} are on record", raw(state.head.last_run), runs));
  }
  if (report.ended != state.head.ended_tasks) {
    report.differences.push_back(
        fmt::format("{} tasks have ended, but history holds {}", state.head.ended_tasks, report.ended));
  }
}

}  // namespace

Result<AuditReport> audit_store(const Store& store) {
  return guarded([&] {
    if (!unwrap(holds_state(store))) throw Unreadable{{ErrorCode::Storage, "the folder holds no state of Trestle's"}};
    auto config = read_single<Config>(store, Table::Config);
    unwrap(validate(config));
    const auto cluster = std::make_shared<const engine::Cluster>(std::move(config));
    auto names = read_single<Names>(store, Table::Names);
    Backlog backlog;
    const engine::Sequencer sequencer(cluster, unwrap(recover(store, Records(*cluster, names), backlog)), {}, {});
    AuditReport report = audit_jobs(sequencer.state(), recount(sequencer.state()));
    audit_history(store, sequencer.state(), report);
    return report;
  });
}

}  // namespace trestle::storage
