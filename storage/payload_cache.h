// The scripts and environments of the latest launches. An array's tasks start over many rounds, and share them.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "storage/journal.h"

namespace trestle::storage {

// For the thread that commits.
class PayloadCache {
 public:
  explicit PayloadCache(const Journal& journal);
  ~PayloadCache();

  // Takes the changes of the round just committed. What `find` gave before is void.
  void begin_round(std::span<const engine::PayloadChange> changes);

  // Null if its last job has gone, or if it cannot be read, which `status` then tells.
  const std::string* find(const engine::PayloadKey& key);
  const Result<>& status() const { return status_; }

 private:
  struct Entries;

  const Journal& journal_;
  std::unique_ptr<Entries> entries_;
  Result<> status_;
};

}  // namespace trestle::storage
