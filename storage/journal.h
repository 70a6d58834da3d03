// The write-ahead journal: live state and history, a round at a time.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "engine/queries/history.h"
#include "storage/backlog.h"
#include "storage/history_index.h"
#include "storage/records.h"
#include "storage/store.h"

namespace trestle::storage {

class Journal final : public engine::History {
 public:
  struct Opened {
    std::unique_ptr<Journal> journal;
    engine::Restored restored;
  };

  // Recovers what the store holds, or founds a new state in an empty one.
  static Result<Opened> open(std::unique_ptr<Store> store, const engine::Cluster& cluster);

  // One synced batch. A snapshot must come with effects that need a checkpoint. After a failure the journal must be
  // opened again. One thread commits; any may call the others.
  Result<> commit(const engine::Effects& effects, const engine::State* snapshot);

  // Whether the log has grown so long that the next commit with a snapshot will fold it away.
  bool wants_checkpoint() const { return wants_checkpoint_; }

  Result<std::optional<std::string>> payload(const engine::PayloadKey& key) const override {
    return store_->get(payload_key(key));
  }

  Result<> search(const Search& search) const override;
  Result<std::optional<engine::Outcome>> find_outcome(JobId id, std::uint64_t last_sequence) const override;
  Result<> read_transactions(std::uint64_t last_id, const std::function<bool(Transaction)>& visit) const override;

 private:
  Journal(std::unique_ptr<Store> store, Records records)
      : store_(std::move(store)), records_(std::move(records)), index_(*store_) {}

  std::unique_ptr<Store> store_;
  Records records_;
  HistoryIndex index_;
  Backlog backlog_;
  std::atomic<bool> wants_checkpoint_ = false;
};

// Whether the store holds a state. One in another format, or something else altogether, is an error.
Result<bool> holds_state(const Store& store);

// Recounts a store's jobs and its whole history. Changes nothing.
Result<AuditReport> audit_store(const Store& store);

}  // namespace trestle::storage
