// Reads stored records. A damaged or missing one throws, and `guarded` turns that into an error at the journal's edge.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <unordered_map>

#include "storage/records.h"
#include "storage/store.h"
#include "trestle/detail/codec.h"

namespace trestle::storage {

struct Unreadable {
  Error error;
};

[[noreturn]] void report_damage(std::string_view key);

template <class Function>
auto guarded(Function function) -> Result<decltype(function())> {
  try {
    if constexpr (std::is_void_v<decltype(function())>) {
      return function(), Result<>();
    } else {
      return function();
    }
  } catch (Unreadable& unreadable) {
    return fail(std::move(unreadable.error));
  }
}

template <class T>
T unwrap(Result<T> result) {
  if (!result) throw Unreadable{std::move(result.error())};
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <class Record>
Record decode(std::string_view key, std::string_view bytes) {
  auto record = codec::decode<Record>(bytes);
  if (!record) report_damage(key);
  return std::move(*record);
}

// The record's default if the table has none.
template <class Record>
Record read_single(const Store& store, Table table) {
  return decode<Record>(key_of(table), unwrap(store.get(key_of(table))).value_or(""));
}

// Calls `visit` with each key from `start` on, and its record.
template <class Record, class Visit>
void read_each(const Store& store, const std::string& start, Visit visit) {
  unwrap(store.scan(start, Store::Direction::Forward, [&](std::string_view key, std::string_view value) {
    visit(key, decode<Record>(key, value));
    return true;
  }));
}

// Finds the profiles and assignments that other records refer to, and makes each once.
class Archive {
 public:
  enum class Keeps { Records, NamedTres };

  Archive(const Store& store, const Records& records, Keeps keeps = Keeps::Records)
      : store_(store), records_(records), keeps_(keeps) {}

  const std::shared_ptr<engine::Profile>& profile(engine::ProfileId id);
  const std::shared_ptr<engine::Assignment>& assignment(engine::AssignmentId id);

  // With `Keeps::NamedTres`, of a record that it has made.
  std::span<const TresAmount> requested(engine::ProfileId id, std::uint32_t route) const {
    return requested_[profile_places_.at(id)][route];
  }
  std::span<const TresAmount> held(engine::AssignmentId id) const { return held_[assignment_places_.at(id)]; }

  // Roughly, the memory that it holds.
  std::size_t bytes() const { return 2 * pack_bytes_ + profiles_.size() * 2 * sizeof(engine::Profile); }

  // All that it has made, in the order in which they were asked for.
  void hand_over(engine::Restored& restored) &&;

 private:
  struct LoadedPack {
    std::string bytes;
    Pack pack;
  };
  using Packs = std::map<std::uint64_t, LoadedPack, std::greater<>>;

  std::string_view find_record(Table table, Packs& packs, std::uint64_t id);

  const Store& store_;
  const Records& records_;
  Keeps keeps_;
  std::size_t pack_bytes_ = 0;
  Packs profile_packs_;
  Packs assignment_packs_;
  std::unordered_map<engine::ProfileId, std::size_t> profile_places_;
  std::unordered_map<engine::AssignmentId, std::size_t> assignment_places_;
  std::vector<std::shared_ptr<engine::Profile>> profiles_;
  std::vector<std::shared_ptr<engine::Assignment>> assignments_;
  std::vector<absl::InlinedVector<std::vector<TresAmount>, 1>> requested_;  // As `profiles_`, by route.
  std::vector<std::vector<TresAmount>> held_;                               // As `assignments_`.
  std::unordered_map<Uid, std::shared_ptr<const engine::Origin>> latest_origins_;
};

}  // namespace trestle::storage
