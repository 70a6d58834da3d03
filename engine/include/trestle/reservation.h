// Nodes and licences that are set aside for a time.
// These records are stored, with each member numbered by its position: add members at the end.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trestle/job.h"
#include "trestle/policy.h"

namespace trestle {

/// The numbers are stored: add at the end.
enum class ReservationFlag {
  Maintenance,  ///< Its nodes show as `maint`, and it may overlap other reservations.
  Overlap,      ///< It may share nodes with other reservations.
  IgnoreJobs,   ///< It may take nodes on which jobs will still run.
  Flex,         ///< Its jobs may also run outside its nodes and its time.
  AnyNodes,     ///< Its jobs may run on any node.
  NoHoldJobsAfter,
  SpecificNodes,  ///< Its nodes were named, and not picked by count.
  AllNodes,
  PartitionNodes,
  Hourly,
  Daily,
  Weekday,
  Weekend,
  Weekly,
};

struct Reservation {
  std::string name;
  Time start{};  ///< Of its present or next occurrence.
  Seconds duration{};
  std::vector<std::string> nodes;
  std::vector<LicenseRequest> licenses;
  std::string partition;
  std::string features;
  // Who may use it. A name that begins with `-` is denied.
  std::vector<std::string> users;
  std::vector<std::string> accounts;
  std::vector<std::string> groups;
  std::vector<ReservationFlag> flags;
  std::string comment;
  Seconds utc_offset{0};  ///< Of the clock by which its repeats tell weekdays from weekends.

  Time end() const { return start + duration; }
};

/// Makes, changes or deletes a reservation, whole or not at all. For operators only. Answered with `PolicyEdited`,
/// whose one record is the name.
struct EditReservation {
  PolicyVerb verb = PolicyVerb::Add;
  std::string name;  ///< A new one is given a name if it has none.
  std::optional<Time> start;
  std::optional<Time> end;
  std::optional<Minutes> duration;
  std::optional<Minutes> duration_change;
  ListChange<std::string> nodes;  ///< `ALL` stands for the partition's, or else the cluster's.
  std::optional<std::uint32_t> node_count;
  std::optional<std::vector<LicenseRequest>> licenses;
  std::optional<std::string> partition;
  std::optional<std::string> features;
  ListChange<std::string> users;
  ListChange<std::string> accounts;
  ListChange<std::string> groups;
  ListChange<ReservationFlag> flags;
  std::optional<std::string> comment;
  std::optional<Seconds> utc_offset;
};

}  // namespace trestle
