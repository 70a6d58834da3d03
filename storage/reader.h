// Reads stored records. A damaged or missing one throws, and `guarded` turns that into an error at the journal's edge.
#pragma once

#include <map>
#include <memory>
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
  Archive(const Store& store, const Records& records) : store_(store), records_(records) {}

  const std::shared_ptr<engine::Profile>& profile(engine::ProfileId id);
  const std::shared_ptr<engine::Assignment>& assignment(engine::AssignmentId id);

  // All that it has made, in the order in which they were asked for.
  void hand_over(engine::Restored& restored) &&;

 private:
  struct LoadedPack {
    std::string bytes;
    Pack pack;
  };
  using Packs = std::map<std::uint64_t, LoadedPack, std::greater<>>;

  std::string_view find_record(Table table, Packs& packs, std::uint64_t id) const;

  const Store& store_;
  const Records& records_;
  Packs profile_packs_;
  Packs assignment_packs_;
  std::unordered_map<engine::ProfileId, std::size_t> profile_places_;
  std::unordered_map<engine::AssignmentId, std::size_t> assignment_places_;
  std::vector<std::shared_ptr<engine::Profile>> profiles_;
  std::vector<std::shared_ptr<engine::Assignment>> assignments_;
  std::unordered_map<Uid, std::shared_ptr<const engine::Origin>> latest_origins_;
};

}  // namespace trestle::storage
