// The classes parked at one gate, in order of rank. They lie in blocks that know their least need, so the search for
// the next class that fits passes over those that do not.
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "engine/queue/gate.h"

namespace trestle::engine {

struct QueueClass;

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
  };

  explicit Lot(const Gate& gate) : gate_(gate) {}

  const Gate& gate() const { return gate_; }
  bool empty() const { return blocks_.empty(); }
  const Parked& front() const { return blocks_.front().parked.front(); }

  void insert(const Parked& parked);
  void erase(const Rank& rank, const QueueClass* queue_class);

  // Moves on to the first class, from `position`, that needs at most `room`. Null if there is none.
  const Parked* seek(Position& position, std::int64_t room) const;

 private:
  struct Block {
    std::int64_t least_need = std::numeric_limits<std::int64_t>::max();
    std::vector<Parked> parked;  // Never empty.

    void find_least_need();
  };

  std::vector<Block>::iterator first_block_reaching(const Rank& rank);

  Gate gate_;
  std::vector<Block> blocks_;
};

}  // namespace trestle::engine
