#include "engine/queue/queue_class.h"

#include <absl/container/btree_set.h>

#include "engine/base/invariant.h"

namespace trestle::engine {

struct QueueClass::Entries : absl::btree_set<Entry> {};

QueueClass::QueueClass(const ClassKey& class_key, const Entry& first) : key(class_key), head(first) {}
QueueClass::~QueueClass() = default;

void QueueClass::insert(const Entry& entry) {
  if (!rest_) rest_ = std::make_unique<Entries>();
  rest_->insert(rest_->end(), entry < head ? std::exchange(head, entry) : entry);
}

bool QueueClass::erase(const Entry& entry) {
  if (entry == head && !rest_) return false;
  if (entry == head) head = *rest_->begin();
  TRESTLE_INVARIANT(rest_ && rest_->erase(std::max(entry, head)) == 1);
  if (rest_->empty()) rest_.reset();
  return true;
}

std::optional<Entry> QueueClass::entry_after(const Entry& entry) const {
  if (!rest_) return std::nullopt;
  const auto next = rest_->upper_bound(entry);
  return next == rest_->end() ? std::nullopt : std::optional(*next);
}

}  // namespace trestle::engine
