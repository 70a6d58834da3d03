// Ordered keys on a disk: the one seam between the journal and what carries it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/result.h"

namespace trestle::storage {

struct Write {
  std::string key;
  std::optional<std::string> value;  // None deletes.
};

using Batch = std::vector<Write>;

// One thread writes, and any may read meanwhile.
class Store {
 public:
  // Returns whether to go on. Its arguments last until it returns.
  using Visitor = std::function<bool(std::string_view key, std::string_view value)>;
  enum class Direction { Forward, Backward };

  virtual ~Store() = default;

  // All or nothing, and on the disk when it returns.
  virtual Result<> write(const Batch& batch) = 0;

  virtual Result<std::optional<std::string>> get(std::string_view key) const = 0;

  // Visits the keys that share `start`'s first byte, from the nearest one at or beyond `start`.
  virtual Result<> scan(std::string_view start, Direction direction, const Visitor& visit) const = 0;
};

enum class Access { ReadWrite, ReadOnly };

// A RocksDB database in a folder that only the current user can enter. It is refused while another has it open.
Result<std::unique_ptr<Store>> open_store(const std::string& folder, Access access);

}  // namespace trestle::storage
