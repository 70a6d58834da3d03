#include "storage/reader.h"

#include "trestle/detail/concat.h"

namespace trestle::storage {

void report_damage(std::string_view key) {
  throw Unreadable{{ErrorCode::Storage, concat("the state is damaged: record ", first_number(key), " of table '",
                                               key.substr(0, 1), "' is missing or malformed")}};
}

std::string_view Archive::find_record(Table table, Packs& packs, std::uint64_t id) {
  const auto holds_it = [&](Packs::iterator loaded) {
    return loaded != packs.end() && id - loaded->first < loaded->second.pack.records.size();
  };
  auto loaded = packs.lower_bound(id);
  if (!holds_it(loaded)) {
    unwrap(
        store_.scan(key_of(table, id), Store::Direction::Backward, [&](std::string_view key, std::string_view value) {
          loaded = packs.insert_or_assign(first_number(key), LoadedPack{std::string(value)}).first;
          loaded->second.pack = decode<Pack>(key, loaded->second.bytes);
          pack_bytes_ += value.size();
          return false;
        }));
    if (!holds_it(loaded)) report_damage(key_of(table, id));
  }
  return loaded->second.pack.records[id - loaded->first];
}

const std::shared_ptr<engine::Profile>& Archive::profile(engine::ProfileId id) {
  const auto [place, is_new] = profile_places_.try_emplace(id, profiles_.size());
  if (!is_new) return profiles_[place->second];
  const std::string key = key_of(Table::Profiles, raw(id));
  auto stored = decode<StoredProfile>(key, find_record(Table::Profiles, profile_packs_, raw(id)));
  if (!stored.submission || !stored.submission->origin || !stored.settings || stored.routes.empty()) report_damage(key);

  auto submission = std::make_shared<engine::Submission>(*stored.submission);
  auto& latest = latest_origins_[submission->origin->uid];
  if (!latest || *latest != *submission->origin) latest = submission->origin;
  submission->origin = latest;
  stored.submission = std::move(submission);
  if (keeps_ == Keeps::NamedTres) {
    auto& by_route = requested_.emplace_back();
    by_route.reserve(stored.routes.size());
    for (const StoredRoute& route : stored.routes) by_route.push_back(records_.describe(route.requested));
  }
  return profiles_.emplace_back(std::make_shared<engine::Profile>(Records::load(id, stored)));
}

const std::shared_ptr<engine::Assignment>& Archive::assignment(engine::AssignmentId id) {
  const auto [place, is_new] = assignment_places_.try_emplace(id, assignments_.size());
  if (!is_new) return assignments_[place->second];
  const std::string key = key_of(Table::Assignments, raw(id));
  const auto stored = decode<StoredAssignment>(key, find_record(Table::Assignments, assignment_packs_, raw(id)));
  const auto& its_profile = profile(stored.profile);
  if (stored.route >= its_profile->routes.size()) report_damage(key);
  if (keeps_ == Keeps::NamedTres) held_.push_back(records_.describe(stored.tres));
  return assignments_.emplace_back(std::make_shared<engine::Assignment>(records_.load(id, stored, its_profile)));
}

void Archive::hand_over(engine::Restored& restored) && {
  restored.profiles = std::move(profiles_);
  restored.assignments = std::move(assignments_);
}

}  // namespace trestle::storage
