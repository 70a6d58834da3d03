// The stored format. A key is a letter and big-endian numbers; a value is a record below in Protocol Buffers' wire
// format, with its members numbered by position. Add members at the end.
//
//   key              value                    written
//   V                the version, in decimal  at creation
//   C, N             Config, Names            at each start
//   H                Head                     by every round
//   q ID, a ID       a QOS, an association    when it changes; a deleted one stays, empty, so its id is not reused
//   Q ID             a QOS's name             with the QOS; never deleted, as history refers to it
//   u NAME, i NAME   User, Incarnation        when it changes
//   P NAME           PartitionChange          by an update, and deleted when the configuration overtakes it
//   n NAME           NodeChange               by an update, and deleted when it says no more than the configuration
//   v ID             ReservationChange        when it changes or moves on, and deleted when it has gone
//   s UID HASH       a script or environment  with its first job, and deleted MinJobAge after its last
//   p ID, g ID       Pack from that id on     with new profiles, or assignments; history refers to them
//   l ROUND          Page of what changed     by a round that changes jobs or runs; deleted at a checkpoint
//   h ROUND CHUNK    HistoryChunk             by a round in which tasks end
//   t ROUND          StoredReceipts           by a round that answers tokens; deleted when they expire
//   x ID             Transaction              with the change that it records; never deleted
//   K                Checkpoint               at a checkpoint
//   j PAGE, r PAGE   Page of jobs, of runs    at a checkpoint, if it has changed since the last
//   d LABEL ROUND    Drawer                   at a checkpoint: history's index by id, of the rounds before it
//   w TIME ROUND     Stretch                  at a checkpoint: the same by time
//
// So a round writes a handful of keys, however many tasks it handles. Live state is the pages, then the log of the
// rounds since the checkpoint, less the runs that those rounds put into history.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/round/effects.h"

namespace trestle::storage {

inline constexpr std::string_view format_version = "1";

enum class Table : char {
  Version = 'V',
  Config = 'C',
  Names = 'N',
  Head = 'H',
  Qos = 'q',
  Associations = 'a',
  Users = 'u',
  Incarnations = 'i',
  Partitions = 'P',
  Payloads = 's',
  Profiles = 'p',
  Assignments = 'g',
  Log = 'l',
  History = 'h',
  Receipts = 't',
  Checkpoint = 'K',
  JobPages = 'j',
  RunPages = 'r',
  Transactions = 'x',
  QosNames = 'Q',
  Drawers = 'd',
  Stretches = 'w',
  NodeNotes = 'n',
  Reservations = 'v',
};

inline constexpr std::uint64_t ids_per_page = 256;
inline constexpr std::size_t records_per_pack = 256;
inline constexpr std::size_t records_per_chunk = 256;  // To find one record, its whole chunk is read.
inline constexpr std::uint64_t ids_per_drawer = 1024;
inline constexpr std::size_t chunks_per_stretch = 64;

template <class... Numbers>
std::string key_of(Table table, Numbers... numbers) {
  std::string key(1, static_cast<char>(table));
  for (const std::uint64_t number : std::initializer_list<std::uint64_t>{numbers...}) {
    for (int shift = 56; shift >= 0; shift -= 8) key.push_back(static_cast<char>(number >> shift));
  }
  return key;
}

inline std::string named_key(Table table, std::string_view name) { return key_of(table).append(name); }
inline std::string payload_key(const engine::PayloadKey& key) {
  return key_of(Table::Payloads, key.owner, key.high, key.low);
}

inline std::uint64_t first_number(std::string_view key) {
  std::uint64_t number = 0;
  for (const char byte : key.substr(1, 8)) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

inline std::uint64_t second_number(std::string_view key) { return key.size() > 8 ? first_number(key.substr(8)) : 0; }

// Records name nodes and TRES by their place in these lists, which only grow. So they outlast any configuration.
struct Names {
  std::vector<std::string> nodes;
  std::vector<std::string> tres;
};

// Records whose ids follow one another, each decoded only when it is needed.
struct Pack {
  std::vector<std::string_view> records;
};

using StoredAmounts = absl::InlinedVector<std::int64_t, 8>;

struct StoredRoute {
  engine::AssociationId association{};
  engine::QosId qos{};
  std::string_view partition;
  Minutes time_limit{};
  StoredAmounts requested;  // Only for history.
};

struct StoredProfile {
  std::shared_ptr<const engine::Submission> submission;
  std::shared_ptr<const JobSettings> settings;
  absl::InlinedVector<StoredRoute, 2> routes;
  std::optional<Time> eligible;
  std::optional<Time> accrues_since;
  engine::ReservationId reservation{};
};

struct StoredAssignment {
  engine::ProfileId profile{};
  std::uint32_t route = 0;
  StoredAmounts tres;
  std::int64_t usage_factor = 0;
  Minutes time_limit{};
};

struct StoredSegment {
  engine::ProfileId profile{};
  IndexSet indices;
};

struct StoredJob {
  JobId id{};
  std::uint32_t throttle = 0;
  absl::InlinedVector<StoredSegment, 1> segments;
  std::shared_ptr<const engine::ArrayNotes> notes;
};

struct StoredGrant {
  std::uint32_t node = 0;
  std::uint32_t tasks = 0;
  std::uint32_t cpus = 0;
  Mebibytes memory = 0;
  std::uint64_t devices = 0;
  absl::InlinedVector<std::uint64_t, 2> units;
};

using StoredGrants = absl::InlinedVector<StoredGrant, 1>;

struct StoredRun {
  RunId id{};
  JobId job{};
  JobId task_id{};  // 0 if it is the job's,
  JobId id_mark{};  // and this 0 if it is `task_id`.
  TaskIndex index = 0;
  Time start{};
  engine::AssignmentId assignment{};
  StoredGrants grants;
  bool is_overdue = false;
  std::optional<KillCause> ending;
  std::shared_ptr<const engine::RunNotes> notes;
};

inline JobId own_id(const StoredRun& run) { return run.task_id == JobId{} ? run.job : run.task_id; }

// In the log, runs apply first: each takes its task out of its job's segments.
struct Page {
  enum Field : std::uint32_t { Runs = 1, Jobs };

  std::vector<StoredRun> runs;
  std::vector<StoredJob> jobs;
};

struct StoredEnd {
  StoredRun run;
  std::chrono::milliseconds elapsed{};
  JobState state{};
  std::uint32_t exit_status = 0;
  std::uint32_t exit_signal = 0;
  std::string_view failure;
  bool is_requeued = false;
};

struct StoredDrop {
  JobId job{};
  StoredSegment tasks;
  JobState state = JobState::Cancelled;
  std::optional<Uid> cancelled_by;
  bool is_of_array = false;
};

struct StoredArray {
  JobId job{};
  engine::ProfileId profile{};
  std::shared_ptr<const engine::ArrayNotes> notes;
};

struct HistoryChunk {
  enum Field : std::uint32_t { RoundTime = 1, Ends, Drops, Arrays, LastJob };

  Time time{};
  std::vector<StoredEnd> ends;
  std::vector<StoredDrop> drops;
  std::vector<StoredArray> arrays;  // Those whose last task has ended.
  JobId last_job{};
};

// A drawer's label is its number times `shelves`, plus its shelf.
enum class Shelf : std::uint64_t {
  Ids,    // A drawer for each `ids_per_drawer` ids. Its ranges are of ids, less the drawer's first.
  Tasks,  // A drawer for each array: the runs that have an id of their own. Its ranges are of indices.
  Drops,  // The same for the tasks that never started.
};
inline constexpr std::uint64_t shelves = 4;

struct Drawer {
  IndexRange all;
  Time time{};  // Of the last entry.
  // Each is four varints: its round less the previous entry's, its chunk, its range's first, and its last less that.
  std::string_view entries;
};

// Rounds whose chunks follow one another. Its key has the time and the number of the last.
struct Stretch {
  std::uint64_t first_round = 0;
  std::uint64_t last_round = 0;
  Time time{};
  JobId lowest_job{};  // Of those that ended in it.
  JobId last_job{};    // Given out by its end.
};

struct StoredReceipts {
  std::vector<engine::Receipt> receipts;
};

struct StoredUsage {
  engine::Source owner;
  double wall_seconds = 0;
  std::vector<double> tres_seconds;
};

struct Checkpoint {
  std::uint64_t sequence = 0;
  Time time{};
  std::vector<StoredUsage> usage;  // At that time.
};

}  // namespace trestle::storage
