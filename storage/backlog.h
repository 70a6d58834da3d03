// What the journal has yet to tidy up.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "storage/format.h"

namespace trestle::storage {

class PageSet {
 public:
  template <class Id>
  void add(Id id) {
    const std::uint64_t page = raw(id) / ids_per_page;
    std::uint64_t& recent = recent_[page % recent_.size()];
    if (std::exchange(recent, page + 1) != page + 1) pages_.insert(page);
  }

  const std::unordered_set<std::uint64_t>& pages() const { return pages_; }

 private:
  std::unordered_set<std::uint64_t> pages_;
  std::vector<std::uint64_t> recent_ = std::vector<std::uint64_t>(4096);  // Spares nearly every task the set.
};

struct Backlog {
  // Since the last checkpoint.
  PageSet changed_job_pages;
  PageSet changed_run_pages;
  std::vector<std::uint64_t> logged_rounds;
  std::uint64_t logged_records = 0;

  std::deque<std::pair<std::uint64_t, Time>> receipt_rounds;
  // Of the runs that were recovered without a node that has left the configuration, for when they enter history.
  std::map<RunId, StoredGrants> stranded_grants;
};

}  // namespace trestle::storage
