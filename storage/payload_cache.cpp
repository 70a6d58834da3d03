#include "storage/payload_cache.h"

#include <absl/container/node_hash_map.h>

namespace trestle::storage {
namespace {

constexpr std::size_t max_kept_bytes = std::size_t{16} << 20U;
constexpr std::size_t bytes_per_entry = 128;

struct KeyHash {
  std::size_t operator()(const engine::PayloadKey& key) const { return absl::HashOf(key.owner, key.low); }
};

}  // namespace

struct PayloadCache::Entries {
  absl::node_hash_map<engine::PayloadKey, std::string, KeyHash> by_key;
  std::size_t bytes = 0;
};

PayloadCache::PayloadCache(const Journal& journal) : journal_(journal), entries_(std::make_unique<Entries>()) {}
PayloadCache::~PayloadCache() = default;

void PayloadCache::begin_round(std::span<const engine::PayloadChange> changes) {
  if (entries_->bytes > max_kept_bytes) *entries_ = {};
  for (const engine::PayloadChange& change : changes) entries_->by_key.erase(change.key);
}

const std::string* PayloadCache::find(const engine::PayloadKey& key) {
  static const std::string none;
  if (key.empty()) return &none;
  if (const auto known = entries_->by_key.find(key); known != entries_->by_key.end()) return &known->second;
  auto payload = journal_.payload(key);
  if (!payload) status_ = fail(std::move(payload.error()));
  if (!payload || !*payload) return nullptr;
  entries_->bytes += (*payload)->size() + bytes_per_entry;
  return &(entries_->by_key[key] = std::move(**payload));
}

}  // namespace trestle::storage
