// Waiting jobs that share all that decides whether they can start.
#pragma once

#include <memory>
#include <optional>

#include "engine/queue/gate.h"

namespace trestle::engine {

class Lot;

class QueueClass {
 public:
  QueueClass(const ClassKey& class_key, const Entry& first);
  ~QueueClass();

  void insert(const Entry& entry);
  // Returns whether any entry is left.
  bool erase(const Entry& entry);
  std::optional<Entry> entry_after(const Entry& entry) const;

  ClassKey key;
  Entry head;
  // Where it is parked.
  Lot* lot = nullptr;
  Rank rank;
  std::int64_t need = 0;
  bool may_preempt = false;

 private:
  struct Entries;
  std::unique_ptr<Entries> rest_;  // Most classes have one entry, and none of this.
};

}  // namespace trestle::engine
