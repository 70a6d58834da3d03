// The wording of errors.
#include "trestle/result.h"

namespace trestle {

std::string_view standard_text(ErrorCode code) {
  switch (code) {
    case ErrorCode::Invalid:
    case ErrorCode::Unavailable:
    case ErrorCode::Storage: return {};
    case ErrorCode::AccessDenied: return "Access/permission denied";
    case ErrorCode::InvalidUser: return "Invalid user id";
    case ErrorCode::InvalidJobId: return "Invalid job id specified";
    case ErrorCode::InvalidArray: return "Invalid job array specification";
    case ErrorCode::InvalidAccount: return "Invalid account or account/partition combination specified";
    case ErrorCode::InvalidQos: return "Invalid qos specification";
    case ErrorCode::InvalidPartition: return "Invalid partition name specified";
    case ErrorCode::NoDefaultPartition: return "No partition specified or system default partition";
    case ErrorCode::PartitionClosed: return "Required partition not available (inactive or drain)";
    case ErrorCode::GroupNotPermitted: return "User's group not permitted to use this partition";
    case ErrorCode::InvalidTimeLimit: return "Requested time limit is invalid (missing or exceeds some limit)";
    case ErrorCode::InvalidNodeCount: return "Node count specification invalid";
    case ErrorCode::InvalidNodeName: return "Invalid node name specified";
    case ErrorCode::NodesNotInPartition: return "Requested nodes not in this partition";
    case ErrorCode::InvalidGres: return "Invalid generic resource (gres) specification";
    case ErrorCode::InvalidLicense: return "Invalid license specification";
    case ErrorCode::TooManyCpus: return "More processors requested than permitted";
    case ErrorCode::NodeConfiguration: return "Requested node configuration is not available";
    case ErrorCode::PolicyViolation:
      return "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)";
    case ErrorCode::QueueFull: return "Resource temporarily unavailable";
    case ErrorCode::JobNotPending: return "Job is no longer pending execution";
    case ErrorCode::JobNotRunning: return "Job is pending execution";
    case ErrorCode::JobFinished: return "Job has already finished";
    case ErrorCode::InvalidDependency: return "Job dependency problem";
    case ErrorCode::CircularDependency: return "Circular job dependency";
    case ErrorCode::InvalidFeature: return "Invalid feature specification";
    case ErrorCode::InvalidMemory: return "Memory required by task is not available";
    case ErrorCode::Disabled: return "Requested operation is presently disabled";
    case ErrorCode::JobNotSuspended: return "Job is not suspended";
    case ErrorCode::JobSuspended: return "Job is current suspended, requested operation disabled";
    case ErrorCode::InvalidReservation: return "Requested reservation is invalid";
    case ErrorCode::ReservationDenied: return "Access denied to requested reservation";
    case ErrorCode::ReservationOverlaps: return "Requested reservation overlaps with another reservation";
    case ErrorCode::ReservationInUse: return "Requested reservation is in use";
    case ErrorCode::InvalidNodeState: return "Invalid node state specified";
    case ErrorCode::NodesBusy: return "Requested nodes are busy";
  }
  return {};
}

std::string describe(const Error& error) {
  std::string text(standard_text(error.code));
  if (!text.empty() && !error.detail.empty()) text += ": ";
  return text + error.detail;
}

}  // namespace trestle
