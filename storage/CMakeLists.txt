find_package(absl REQUIRED)
find_package(RocksDB REQUIRED)

add_library(trestle_storage STATIC
  audit.cpp
  history_index.cpp
  history_search.cpp
  journal.cpp
  payload_cache.cpp
  reader.cpp
  records.cpp
  recovery.cpp
  rocks_store.cpp
  round_record.cpp)
trestle_expose_folder(trestle_storage PUBLIC storage)
target_link_libraries(trestle_storage PUBLIC trestle_engine PRIVATE absl::flat_hash_map absl::node_hash_map RocksDB::rocksdb-shared)
