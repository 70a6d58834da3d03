#include "storage/journal.h"

#include <limits>

#include "storage/reader.h"
#include "storage/recovery.h"
#include "storage/round_record.h"
#include "trestle/detail/concat.h"

namespace trestle::storage {
namespace {

// These bound the log that recovery replays. A checkpoint rewrites every live run, so it should not come much sooner.
constexpr std::size_t max_logged_rounds = 4096;
constexpr std::uint64_t max_logged_records = 1'500'000;

}  // namespace

Result<bool> holds_state(const Store& store) {
  const auto version = store.get(key_of(Table::Version));
  TRESTLE_TRY(version);
  if (*version && **version != format_version) {
    return fail(ErrorCode::Storage, concat("the state has format ", (*version)->substr(0, 20),
                                           ", and this release reads format ", format_version));
  }
  return version->has_value();
}

Result<Journal::Opened> Journal::open(std::unique_ptr<Store> store, const engine::Cluster& cluster) {
  TRESTLE_TRY(holds_state(*store));
  auto names = guarded([&] { return read_single<Names>(*store, Table::Names); });
  TRESTLE_TRY(names);
  std::unique_ptr<Journal> journal(new Journal(std::move(store), Records(cluster, *names)));
  auto restored = recover(*journal->store_, journal->records_, journal->backlog_);
  TRESTLE_TRY(restored);
  TRESTLE_TRY(journal->store_->write({{key_of(Table::Version), std::string(format_version)},
                                      {key_of(Table::Names), codec::encode(*names)},
                                      {key_of(Table::Config), codec::encode(cluster.config())}}));
  return Opened{std::move(journal), std::move(*restored)};
}

Result<> Journal::commit(const engine::Effects& effects, const engine::State* snapshot) {
  if (effects.changes_nothing()) return {};
  const bool checkpoints = effects.needs_checkpoint || wants_checkpoint_;
  TRESTLE_TRY(store_->write(record_round(effects, checkpoints ? snapshot : nullptr, records_, backlog_)));
  wants_checkpoint_ =
      backlog_.logged_rounds.size() >= max_logged_rounds || backlog_.logged_records >= max_logged_records;
  return {};
}

Result<> Journal::search(const Search& search) const {
  Archive archive(*store_, records_);
  const auto wants = [&](JobId job, JobId task) {
    const auto is_named = [&](JobId id) { return id == job || id == task; };
    return (search.ids.empty() || std::ranges::any_of(search.ids, is_named)) &&
           (!search.wants || search.wants(job, task));
  };
  const auto visit = [&](std::string_view key, std::string_view value) {
    const auto chunk = decode<HistoryChunk>(key, value);
    if (chunk.time < search.since) return false;
    for (const StoredEnd& end : chunk.ends) {
      if (wants(end.run.job, end.run.task_id))
        search.on_run({records_.load(end, archive.assignment(end.run.assignment))});
    }
    for (const auto& [job, tasks, state, by] : chunk.drops) {
      if (wants(job, job)) search.on_dropped({{archive.profile(tasks.profile), tasks.indices, chunk.time, state, by}});
    }
    return true;
  };
  const std::string last = key_of(Table::History, search.last_sequence, std::numeric_limits<std::uint64_t>::max());
  return guarded([&] { unwrap(store_->scan(last, Store::Direction::Backward, visit)); });
}

Result<std::optional<engine::Outcome>> Journal::find_outcome(JobId id, std::uint64_t last_sequence) const {
  Archive archive(*store_, records_);
  std::optional<engine::Outcome> found;
  const auto visit = [&](std::string_view key, std::string_view value) {
    const auto chunk = decode<HistoryChunk>(key, value);
    for (const StoredEnd& end : chunk.ends) {
      if (end.is_requeued || (end.run.task_id == JobId{} ? end.run.job : end.run.task_id) != id) continue;
      found = engine::Outcome::of(records_.load(end, archive.assignment(end.run.assignment)));
    }
    for (const StoredDrop& drop : chunk.drops) {
      if (drop.job == id) found = engine::Outcome::of({archive.profile(drop.tasks.profile), {}, chunk.time});
    }
    for (const StoredArray& array : chunk.arrays) {
      if (array.job == id) found = {archive.profile(array.profile), true, {}, chunk.time, array.notes};
    }
    return !found;
  };
  const std::string last = key_of(Table::History, last_sequence, std::numeric_limits<std::uint64_t>::max());
  return guarded([&] { return unwrap(store_->scan(last, Store::Direction::Backward, visit)), found; });
}

Result<> Journal::read_transactions(std::uint64_t last_id, const std::function<bool(Transaction)>& visit) const {
  const auto read = [&](std::string_view key, std::string_view value) {
    return visit(decode<Transaction>(key, value));
  };
  return guarded([&] { unwrap(store_->scan(key_of(Table::Transactions, last_id), Store::Direction::Backward, read)); });
}

}  // namespace trestle::storage
