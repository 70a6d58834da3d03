// Remembers the answers to requests that carried a token, so that a retry changes nothing.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "engine/round/effects.h"

namespace trestle::engine {

class Receipts {
 public:
  std::optional<Reply> find(const Request& request) const {
    const auto place = request.token == 0 ? by_token_.end() : by_token_.find({request.caller.uid, request.token});
    if (place == by_token_.end()) return std::nullopt;
    return std::visit([](const auto& answer) { return Reply(answer); }, place->second->answer);
  }

  // A refusal changed nothing, so it gets no receipt.
  static std::optional<Receipt> write(const Request& request, const Reply& reply, Time now) {
    if (request.token == 0) return std::nullopt;
    return std::visit(
        [&]<class Answer>(const Answer& answer) -> std::optional<Receipt> {
          if constexpr (std::is_constructible_v<decltype(Receipt::answer), Answer>) {
            return Receipt{request.caller.uid, request.token, now, answer};
          }
          return std::nullopt;
        },
        reply);
  }

  void keep(Receipt receipt) {
    const Receipt& kept = by_age_.emplace_back(std::move(receipt));
    by_token_[{kept.uid, kept.token}] = &kept;
  }

  void expire(Time now) {
    for (; !by_age_.empty() && by_age_.front().time + token_lifetime < now; by_age_.pop_front()) {
      // After recovery, a token that was used again once it had expired has two receipts.
      const auto place = by_token_.find({by_age_.front().uid, by_age_.front().token});
      if (place->second == &by_age_.front()) by_token_.erase(place);
    }
  }

 private:
  std::deque<Receipt> by_age_;
  std::map<std::pair<Uid, std::uint64_t>, const Receipt*> by_token_;
};

}  // namespace trestle::engine
