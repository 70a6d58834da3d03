// Tables whose copies cost nothing and share their pages. The writer copies a page only while a snapshot holds it, so
// rounds pay for readers only while one is reading. One thread writes a table; any thread may read a copy of its own.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "engine/base/prefetch.h"
#include "trestle/units.h"

namespace trestle::engine {

template <class T, class Held>
[[gnu::noinline]] void replace_with_copy(std::shared_ptr<Held>& pointer) {
  pointer = pointer ? std::make_shared<T>(*static_cast<const T*>(pointer.get())) : std::make_shared<T>();
}

// Gives `pointer` a `T` that nobody else holds: its own, a copy, or a new one.
template <class T, class Held>
inline T& unshare(std::shared_ptr<Held>& pointer) {
  if (pointer.use_count() != 1) replace_with_copy<T>(pointer);
  std::atomic_thread_fence(std::memory_order_acquire);  // The last reader may have let go only just now.
  return *static_cast<T*>(pointer.get());
}

// For ids that count from 0 without gaps.
template <class Id, class T>
class CowVector {
 public:
  CowVector() = default;
  explicit CowVector(std::size_t count) {
    while (size_ < count) push_back({});
  }

  std::size_t size() const { return size_; }
  const T& operator[](Id id) const { return (*(*pages_)[raw(id) / page_size])[raw(id) % page_size]; }
  T& edit(Id id) { return unshare<Page>(unshare<Pages>(pages_)[raw(id) / page_size])[raw(id) % page_size]; }

  Id push_back(T value) {
    if (size_ % page_size == 0) unshare<Pages>(pages_).emplace_back();
    const auto id = static_cast<Id>(size_++);
    edit(id) = std::move(value);
    return id;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t at = 0; at < size_; ++at) visit(static_cast<Id>(at), (*this)[static_cast<Id>(at)]);
  }

 private:
  static constexpr std::size_t page_size = 64;
  using Page = std::array<T, page_size>;
  using Pages = std::vector<std::shared_ptr<Page>>;

  std::shared_ptr<Pages> pages_;
  std::size_t size_ = 0;
};

// For ids that come and go: a radix tree, as tall as the largest id needs. The records are shared too.
template <class Id, class T>
class CowMap {
 public:
  std::size_t size() const { return size_; }

  const T* find(Id id) const {
    const Pointer* slot = find_slot(id);
    return slot != nullptr ? static_cast<const T*>(slot->get()) : nullptr;
  }

  // The record as it is now, which no later edit changes. Null if there is none.
  std::shared_ptr<const T> share(Id id) const {
    const Pointer* slot = find_slot(id);
    return slot != nullptr ? std::static_pointer_cast<const T>(*slot) : nullptr;
  }

  // Two stages of a `pipeline`, ahead of `find`, `edit` or `take`.
  void prefetch_slot(Id id) const {
    if (const Pointer* lowest = find_slot(id, digit_bits)) {
      const auto* branch = static_cast<const Branch*>(lowest->get());
      prefetch_shared(branch, 1);
      prefetch(&branch->children[digit(raw(id), 0)]);
    }
  }
  void prefetch_record(Id id) const { prefetch_shared(find(id), sizeof(T)); }

  // The record must exist.
  T& edit(Id id) { return unshare<T>(own_slot(id)); }

  // `record` must have been made as a mutable object: `edit` writes to it once nobody else holds it.
  void put(Id id, std::shared_ptr<const T> record) {
    while (!covers(id)) grow();
    Pointer& slot = own_slot(id);
    size_ += slot ? 0 : 1;
    slot = std::const_pointer_cast<T>(std::move(record));
  }

  // Removes and returns the record, which must exist.
  std::shared_ptr<const T> take(Id id) {
    --size_;
    return std::static_pointer_cast<const T>(take_below(root_, top_shift_, raw(id)));
  }

  // In the order of the ids, from `first` on and for as long as `visit` returns true.
  template <class Visit>
  void visit_from(Id first, Visit visit) const {
    if (root_ && covers(first)) visit_below(root_, top_shift_, raw(first), visit);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    visit_from(Id{}, [&](const T& record) { return visit(record), true; });
  }

 private:
  static constexpr int digit_bits = 6;
  using Pointer = std::shared_ptr<void>;  // To a `Branch`, or from the lowest level to a `T`.
  struct Branch {
    std::uint64_t present = 0;
    std::array<Pointer, 64> children;
  };

  static std::size_t digit(std::uint64_t id, int shift) { return id >> shift & 63U; }
  static std::uint64_t bit(std::uint64_t id, int shift) { return std::uint64_t{1} << digit(id, shift); }
  bool covers(Id id) const { return raw(id) >> top_shift_ < 64; }

  void grow() {
    if (root_) root_ = std::make_shared<Branch>(Branch{1, {std::move(root_)}});
    top_shift_ += digit_bits;
  }

  // `make_shared` puts the counts just before the object.
  static void prefetch_shared(const void* object, std::size_t bytes) {
    constexpr std::size_t counts = 16;
    if (object != nullptr) prefetch_bytes(static_cast<const char*>(object) - counts, counts + bytes);
  }

  const Pointer* find_slot(Id id, int lowest_shift = 0) const {
    if (!root_ || !covers(id)) return nullptr;
    const Pointer* slot = &root_;
    for (int shift = top_shift_; shift >= lowest_shift; shift -= digit_bits) {
      const auto* branch = static_cast<const Branch*>(slot->get());
      if ((branch->present & bit(raw(id), shift)) == 0) return nullptr;
      slot = &branch->children[digit(raw(id), shift)];
    }
    return slot;
  }

  Pointer& own_slot(Id id) {
    Pointer* slot = &root_;
    for (int shift = top_shift_; shift >= 0; shift -= digit_bits) {
      Branch& branch = unshare<Branch>(*slot);
      branch.present |= bit(raw(id), shift);
      slot = &branch.children[digit(raw(id), shift)];
    }
    return *slot;
  }

  static Pointer take_below(Pointer& slot, int shift, std::uint64_t id) {
    Branch& branch = unshare<Branch>(slot);
    Pointer& child = branch.children[digit(id, shift)];
    Pointer record = shift == 0 ? std::exchange(child, nullptr) : take_below(child, shift - digit_bits, id);
    if (!child) branch.present &= ~bit(id, shift);
    if (branch.present == 0) slot.reset();
    return record;
  }

  template <class Visit>
  static bool visit_below(const Pointer& slot, int shift, std::uint64_t first, Visit& visit) {
    const auto& branch = *static_cast<const Branch*>(slot.get());
    for (std::uint64_t left = branch.present & ~(bit(first, shift) - 1); left != 0; left &= left - 1) {
      const auto at = static_cast<std::size_t>(std::countr_zero(left));
      const Pointer& child = branch.children[at];
      const bool goes_on = shift == 0
                               ? visit(*static_cast<const T*>(child.get()))
                               : visit_below(child, shift - digit_bits, at == digit(first, shift) ? first : 0, visit);
      if (!goes_on) return false;
    }
    return true;
  }

  Pointer root_;
  int top_shift_ = 0;
  std::size_t size_ = 0;
};

}  // namespace trestle::engine
