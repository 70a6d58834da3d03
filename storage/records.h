// Turns the engine's records into stored ones and back.
#pragma once

#include <optional>
#include <vector>

#include "storage/format.h"

namespace trestle::storage {

// Translates between the configuration's numbering of nodes and TRES and the stored one. Any thread may use it.
class Records {
 public:
  // Adds to `names` what it lacks.
  Records(const engine::Cluster& cluster, Names& names);

  StoredProfile store(const std::shared_ptr<const engine::Profile>& profile) const;
  static StoredJob store(const engine::Job& job);
  StoredAssignment store(const engine::Assignment& assignment) const;
  StoredRun store(const engine::Run& run) const;
  StoredEnd store(const engine::EndedRun& ended) const;
  StoredUsage store(engine::Source owner, const engine::Tally& tally, Time now) const;

  // Nodes and TRES that have left the configuration are left out.
  static engine::Profile load(engine::ProfileId id, const StoredProfile& stored);
  engine::Assignment load(engine::AssignmentId id, const StoredAssignment& stored,
                          std::shared_ptr<const engine::Profile> profile) const;
  engine::Run load(const StoredRun& stored, std::shared_ptr<const engine::Assignment> assignment) const;
  engine::EndedRun load(const StoredEnd& stored, std::shared_ptr<const engine::Assignment> assignment) const;
  engine::SavedUsage load(const StoredUsage& stored, Time time) const;

  // These two know the nodes and TRES that have left, too.
  std::string_view node_name(std::uint32_t stored) const;
  std::vector<TresAmount> describe(const StoredAmounts& stored) const;

 private:
  StoredAmounts store(const engine::Amounts& amounts) const;

  struct Numbering {
    std::vector<std::uint32_t> stored;                  // By the configuration's number.
    std::vector<std::optional<std::uint32_t>> current;  // By the stored number.

    Numbering(const std::vector<std::string_view>& configured, std::vector<std::string>& known);
    std::optional<std::uint32_t> find(std::size_t number) const {
      return number < current.size() ? current[number] : std::nullopt;
    }
  };

  Numbering nodes_;
  Numbering tres_;
  Names names_;
};

}  // namespace trestle::storage
