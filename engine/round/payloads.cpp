#include "engine/round/payloads.h"
#include <absl/container/btree_map.h>
#include <deque>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace trestle::engine {

struct Payloads::Index {
  struct Use {
    std::size_t holders = 0;
    std::size_t releases = 0;  // Its entries in `released`.
  };

  absl::btree_map<PayloadKey, Use> uses;
  std::deque<std::pair<Time, PayloadKey>> released;
};

Payloads::Payloads(const State& state, Effects& effects)
    : state_(state), effects_(effects), index_(std::make_unique<Index>()) {}

Payloads::~Payloads() = default;

PayloadKey Payloads::keep(Uid owner, std::string bytes) {
  if (bytes.empty()) return {};
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  const PayloadKey key{owner, hash.high64, hash.low64};
  if (index_->uses.try_emplace(key).second) effects_.payloads.push_back({key, std::move(bytes)});
  return key;
}

void Payloads::restore(const PayloadKey& key) {
  ++index_->uses[key].releases;
  index_->released.emplace_back(state_.head.time, key);
}

bool Payloads::has_those_of(const Submission& submission) const {
  const auto has = [&](const PayloadKey& key) { return key.empty() || index_->uses.contains(key); };
  return has(submission.script) && has(submission.environment);
}

void Payloads::hold(const Submission& submission) {
  for (const PayloadKey& key : {submission.script, submission.environment}) {
    if (!key.empty()) ++index_->uses[key].holders;
  }
}

void Payloads::release(const Submission& submission) {
  for (const PayloadKey& key : {submission.script, submission.environment}) {
    if (!key.empty() && --index_->uses[key].holders == 0) restore(key);
  }
}

void Payloads::expire() {
  for (; next_expiry().value_or(Time::max()) <= state_.head.time; index_->released.pop_front()) {
    const auto use = index_->uses.find(index_->released.front().second);
    if (--use->second.releases > 0 || use->second.holders > 0) continue;
    effects_.payloads.push_back({use->first});
    index_->uses.erase(use);
  }
}

std::optional<Time> Payloads::next_expiry() const {
  if (index_->released.empty()) return std::nullopt;
  // Whole seconds, so that many go in one round.
  return std::chrono::floor<Seconds>(index_->released.front().first) + state_.cluster->config().min_job_age +
         Seconds(1);
}

}  // namespace trestle::engine
