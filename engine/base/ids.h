// Ids that stay inside the engine.
#pragma once

#include <cstdint>

#include "trestle/units.h"

namespace trestle::engine {

enum class PartitionId : std::uint32_t {};  // A position in `Config::partitions`.
enum class QosId : std::uint32_t {};
enum class AssociationId : std::uint32_t {};
enum class TermsId : std::uint32_t {};
enum class ProfileId : std::uint64_t {};
enum class AssignmentId : std::uint64_t {};
enum class CounterId : std::uint32_t {};
enum class ReservationId : std::uint32_t {};  // Never reused; 0 names none.
enum class OwnerId : std::uint32_t {};        // The QOS or association that owns a counter.

// The id of the next element of a table that ids index.
template <class Id, class Table>
Id next_id(const Table& table) {
  return static_cast<Id>(table.size());
}

}  // namespace trestle::engine
