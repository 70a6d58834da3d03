// Reads the record of changes from the newest back, so that a bounded answer holds the latest.
#include <algorithm>

#include "engine/base/lists.h"
#include "engine/queries/privacy.h"
#include "engine/queries/queries.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

constexpr std::size_t max_transactions = 10'000;
constexpr std::size_t max_answer_bytes = 16 << 20;
constexpr std::size_t max_filter_values = 1000;

bool meets(std::span<const std::string> wanted, std::span<const std::string> values) {
  return wanted.empty() || std::ranges::find_first_of(values, wanted, equals_ignoring_case) != values.end();
}

bool is_picked(const Transaction& each, const TransactionsQuery& query) {
  return (query.ids.empty() || contains(query.ids, each.id)) && (!query.end || each.time < *query.end) &&
         meets(query.actors, {&each.actor, 1}) && meets(query.actions, {&each.action, 1}) &&
         meets(query.accounts, each.accounts) && meets(query.users, each.users);
}

std::size_t size_of(const Transaction& each) {
  std::size_t bytes = each.where.size() + each.info.size();
  for (const auto* names : {&each.accounts, &each.users}) {
    for (const std::string& name : *names) bytes += name.size() + 2;
  }
  return bytes;
}

}  // namespace

Result<TransactionList> list_transactions(const State& state, const History& history, const Caller& caller,
                                          const TransactionsQuery& query) {
  if (query.ids.size() + query.actors.size() + query.actions.size() + query.accounts.size() + query.users.size() >
      max_filter_values) {
    return fail("the conditions may have " + std::to_string(max_filter_values) + " values");
  }
  const Privacy privacy(state, caller);
  const std::uint64_t latest = state.head.last_transaction;
  const std::uint64_t first_id = query.ids.empty() ? 0 : std::ranges::min(query.ids);
  const std::uint64_t last_id = query.ids.empty() ? latest : std::min(std::ranges::max(query.ids), latest);
  TransactionList list{state.cluster->config().cluster_name};
  std::size_t bytes = 0;
  TRESTLE_TRY(history.read_transactions(last_id, [&](Transaction each) {
    if (each.id < first_id || (query.start && each.time < *query.start)) return false;
    if (!privacy.shows_changes_by(each.actor) || !is_picked(each, query)) return true;
    bytes += size_of(each);
    list.is_cut =
        list.transactions.size() == max_transactions || (bytes > max_answer_bytes && !list.transactions.empty());
    if (!list.is_cut) list.transactions.push_back(std::move(each));
    return !list.is_cut;
  }));
  std::ranges::reverse(list.transactions);
  return list;
}

}  // namespace trestle::engine
