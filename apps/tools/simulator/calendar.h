// The runs under way, filed by the second in which they end. A second's runs and rows lie side by side in buffers that
// are used again, so a run costs two appends and no allocation.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/requests.h"

namespace trestle::tools {

class Calendar {
 public:
  /// Runs must come in ascending order. Each of `rows` has `end` as its last cell.
  void add(RunId run, Seconds end, std::string_view rows);

  /// Ends the run at `now` instead, unless it has been taken already. The next `take` must be at `now` too.
  void kill(RunId run, Seconds now);

  /// The first second in which a run ends.
  std::optional<Seconds> next() const;

  /// Removes the runs that end at `now` or before, and appends their rows to `rows`.
  std::vector<RunEnd> take(Seconds now, std::string& rows);

  std::size_t size() const { return size_; }

 private:
  struct Entry {
    RunId run;
    std::size_t rows_end;
    bool was_killed = false;
  };

  struct Page {
    std::vector<Entry> entries;  // By run.
    std::string rows;
    std::size_t killed = 0;

    std::string_view rows_of(const Entry& entry) const;
  };

  struct Booking {
    RunId run;
    Seconds end;
  };

  using Pages = std::map<Seconds, Page>;

  Page& page_for(Seconds end);
  void recycle(Pages::iterator page);

  Pages pages_;
  std::vector<Pages::node_type> spare_pages_;
  std::vector<Booking> bookings_;  // By run, to find the page of one that is killed. Holds some that have ended.
  std::size_t bookings_after_sweep_ = 0;
  std::vector<RunId> killed_;
  std::string killed_rows_;
  Seconds killed_at_{};
  std::size_t size_ = 0;
};

}  // namespace trestle::tools
