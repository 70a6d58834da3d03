// A store in memory that outlives its journal, keeps every batch, and can be made to stall or fail.
#pragma once

#include <map>
#include <mutex>

#include "storage/store.h"

namespace trestle::test {

struct Disk {
  std::map<std::string, std::string, std::less<>> keys;
  std::vector<storage::Batch> batches;
  std::function<Result<>()> before_write = [] { return Result<>(); };
  std::recursive_mutex mutex;  // A visitor may read the store.

  void apply(const storage::Batch& batch) {
    const std::lock_guard lock(mutex);
    for (const auto& [key, value] : batch) {
      keys.erase(key);
      if (value) keys.emplace(key, *value);
    }
    batches.push_back(batch);
  }

  // What a power cut would leave now.
  std::shared_ptr<Disk> copy() const {
    auto disk = std::make_shared<Disk>();
    disk->keys = keys;
    return disk;
  }
};

class MemoryStore final : public storage::Store {
 public:
  explicit MemoryStore(std::shared_ptr<Disk> disk) : disk_(std::move(disk)) {}

  Result<> write(const storage::Batch& batch) override {
    TRESTLE_TRY(disk_->before_write());
    disk_->apply(batch);
    return {};
  }

  Result<std::optional<std::string>> get(std::string_view key) const override {
    const std::lock_guard lock(disk_->mutex);
    const auto place = disk_->keys.find(key);
    return place == disk_->keys.end() ? std::nullopt : std::optional(place->second);
  }

  Result<> scan(std::string_view start, Direction direction, const Visitor& visit) const override {
    const std::lock_guard lock(disk_->mutex);
    const auto walk = [&](auto place, const auto& end) {
      while (place != end && place->first.front() == start.front() && visit(place->first, place->second)) ++place;
    };
    auto& keys = disk_->keys;
    direction == Direction::Forward ? walk(keys.lower_bound(start), keys.end())
                                    : walk(std::make_reverse_iterator(keys.upper_bound(start)), keys.rend());
    return {};
  }

 private:
  std::shared_ptr<Disk> disk_;
};

}  // namespace trestle::test
