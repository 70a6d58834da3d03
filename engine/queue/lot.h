// The classes parked at one gate, in order of rank. They lie in blocks that know their least need, so the search for
// the next class that fits passes over those that do not.
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "engine/base/prefetch.h"
#include "engine/queue/queue_class.h"

namespace trestle::engine {

class Lot {
 public:
  struct Parked {
    Rank rank;
    std::int64_t need;
    QueueClass* queue_class;
  };

  // Valid until the lot changes.
  struct Position {
    std::uint32_t block = 0;
    std::uint32_t offset = 0;

    Position next() const { return {block, offset + 1}; }
  };

  explicit Lot(const Gate& gate) : gate_(gate) {}

  const Gate& gate() const { return gate_; }
  bool empty() const { return blocks_.empty(); }
  const Parked& front() const { return blocks_.front().parked.front(); }

  void prefetch_front() const { prefetch_bytes(blocks_.front().parked.data(), 3 * sizeof(Parked)); }

  void insert(const Parked& parked);
  void erase(const Rank& rank, const QueueClass* queue_class);

  // For a new epoch: adds every class to `all`, whose ranks may then be changed until `restore_order`.
  void list(std::vector<Parked*>& all);
  void restore_order();

  // Moves on to the first class, from `position`, that needs at most `room`. Null if there is none.
  const Parked* seek(Position& position, std::int64_t room) const;
  // Of the first class that is not ahead of `rank`.
  Position position_of(const Rank& rank) const;

 private:
  struct Block {
    std::int64_t least_need = std::numeric_limits<std::int64_t>::max();
    std::vector<Parked> parked;  // Never empty.

    void find_least_need();
  };

  Block* first_block_reaching(const Rank& rank);

  Gate gate_;
  absl::InlinedVector<Block, 1> blocks_;
};

}  // namespace trestle::engine
