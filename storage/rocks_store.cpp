#include <fcntl.h>
#include <rocksdb/db.h>
#include <rocksdb/write_batch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "storage/store.h"
#include "trestle/detail/concat.h"

namespace trestle::storage {
namespace {

tl::unexpected<Error> system_failure(std::string_view action, const std::string& folder) {
  return fail(ErrorCode::Storage, concat("cannot ", action, " ", folder, ": ", std::strerror(errno)));
}

rocksdb::Options database_options() {
  rocksdb::Options options;
  options.create_if_missing = true;
  // Much of what is fresh is log, and soon deleted. History is compressed when it sinks.
  options.compression_per_level = {rocksdb::kNoCompression, rocksdb::kLZ4Compression};
  options.level0_file_num_compaction_trigger = 12;
  options.level0_slowdown_writes_trigger = 40;
  options.level0_stop_writes_trigger = 60;
  // A torn last record was never acknowledged. Damage anywhere else must stop the start, not shorten the past.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.avoid_flush_during_recovery = true;
  options.allow_concurrent_memtable_write = false;
  options.write_buffer_size = std::size_t{32} << 20U;
  options.level_compaction_dynamic_level_bytes = true;
  options.max_open_files = 256;
  options.max_file_opening_threads = 1;
  options.keep_log_file_num = 2;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

class RocksStore final : public Store {
 public:
  RocksStore(std::string folder, int descriptor) : folder_(std::move(folder)), descriptor_(descriptor) {}

  ~RocksStore() override {
    database_.reset();
    ::close(descriptor_);
  }

  // RocksDB's own lock does not cover readers.
  Result<> open(Access access) {
    if (::flock(descriptor_, (access == Access::ReadOnly ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) return system_failure("lock", folder_);
      return fail(ErrorCode::Storage, concat("the state in ", folder_, " is in use by another controller"));
    }
    if (access == Access::ReadWrite && ::fchmod(descriptor_, S_IRWXU) != 0) return system_failure("restrict", folder_);
    rocksdb::DB* database = nullptr;
    const rocksdb::Status status = access == Access::ReadOnly
                                       ? rocksdb::DB::OpenForReadOnly(database_options(), folder_, &database)
                                       : rocksdb::DB::Open(database_options(), folder_, &database);
    database_.reset(database);
    return check(status, "open");
  }

  Result<> write(const Batch& batch) override {
    constexpr std::size_t framing_bytes = 16;
    std::size_t bytes = framing_bytes;
    for (const auto& [key, value] : batch) bytes += key.size() + (value ? value->size() : 0) + framing_bytes;
    rocksdb::WriteBatch writes(bytes);
    for (const auto& [key, value] : batch)
      TRESTLE_TRY(check(value ? writes.Put(key, *value) : writes.Delete(key), "write"));
    rocksdb::WriteOptions options;
    options.sync = true;
    return check(database_->Write(options, &writes), "write");
  }

  Result<std::optional<std::string>> get(std::string_view key) const override {
    std::string value;
    const rocksdb::Status status = database_->Get({}, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    TRESTLE_TRY(check(status, "read"));
    return value;
  }

  Result<> scan(std::string_view start, Direction direction, const Visitor& visit) const override {
    const std::string lowest(1, start.front());
    const std::string beyond(1, static_cast<char>(start.front() + 1));
    const rocksdb::Slice lower_bound(lowest);
    const rocksdb::Slice upper_bound(beyond);
    rocksdb::ReadOptions options;
    options.iterate_lower_bound = &lower_bound;
    options.iterate_upper_bound = &upper_bound;
    const std::unique_ptr<rocksdb::Iterator> cursor(database_->NewIterator(options));
    const bool is_forward = direction == Direction::Forward;
    is_forward ? cursor->Seek(start) : cursor->SeekForPrev(start);
    while (cursor->Valid() && visit(cursor->key().ToStringView(), cursor->value().ToStringView())) {
      is_forward ? cursor->Next() : cursor->Prev();
    }
    return check(cursor->status(), "read");
  }

 private:
  Result<> check(const rocksdb::Status& status, std::string_view action) const {
    if (status.ok()) return {};
    return fail(ErrorCode::Storage, concat("cannot ", action, " the state in ", folder_, ": ", status.ToString()));
  }

  std::string folder_;
  int descriptor_;
  std::unique_ptr<rocksdb::DB> database_;
};

// A new folder survives a power cut only once the folder above it is synced.
Result<> make_durable_folder(const std::filesystem::path& folder) {
  std::error_code ignored;
  if (std::filesystem::exists(folder, ignored)) return {};
  TRESTLE_TRY(make_durable_folder(folder.parent_path()));
  if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) return system_failure("create", folder);
  const int parent = ::open(folder.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  Result<> synced = parent >= 0 && ::fsync(parent) == 0 ? Result<>() : system_failure("sync", folder.parent_path());
  if (parent >= 0) ::close(parent);
  return synced;
}

}  // namespace

Result<std::unique_ptr<Store>> open_store(const std::string& folder, Access access) {
  if (folder.empty()) return fail("no folder is named for the state");
  if (access == Access::ReadWrite) TRESTLE_TRY(make_durable_folder(std::filesystem::absolute(folder)));
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return system_failure("open", folder);
  auto store = std::make_unique<RocksStore>(folder, descriptor);
  TRESTLE_TRY(store->open(access));
  return store;
}

}  // namespace trestle::storage
