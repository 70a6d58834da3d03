#include "storage/journal.h"

#include "storage/history_search.h"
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
  TRESTLE_TRY(guarded([&] { journal->index_.restore(); }));
  TRESTLE_TRY(journal->store_->write({{key_of(Table::Version), std::string(format_version)},
                                      {key_of(Table::Names), codec::encode(*names)},
                                      {key_of(Table::Config), codec::encode(cluster.config())}}));
  return Opened{std::move(journal), std::move(*restored)};
}

Result<> Journal::commit(const engine::Effects& effects, const engine::State* snapshot) {
  if (effects.changes_nothing()) return {};
  const engine::State* checkpoint = effects.needs_checkpoint || wants_checkpoint_ ? snapshot : nullptr;
  Endings endings;
  Batch batch = record_round(effects, checkpoint, records_, backlog_, endings);
  if (checkpoint != nullptr) index_.save(effects.head.sequence, batch);
  TRESTLE_TRY(store_->write(batch));
  if (checkpoint != nullptr) index_.forget_saved();
  index_.add(effects.head, endings);
  wants_checkpoint_ =
      backlog_.logged_rounds.size() >= max_logged_rounds || backlog_.logged_records >= max_logged_records;
  return {};
}

Result<> Journal::search(const Search& search) const {
  return guarded([&] { search_history({*store_, records_, index_}, search); });
}

Result<std::optional<engine::Outcome>> Journal::find_outcome(JobId id, std::uint64_t last_sequence) const {
  return guarded([&] { return find_in_history({*store_, records_, index_}, id, last_sequence); });
}

Result<> Journal::read_transactions(std::uint64_t last_id, const std::function<bool(Transaction)>& visit) const {
  const auto read = [&](std::string_view key, std::string_view value) {
    return visit(decode<Transaction>(key, value));
  };
  return guarded([&] { unwrap(store_->scan(key_of(Table::Transactions, last_id), Store::Direction::Backward, read)); });
}

}  // namespace trestle::storage
