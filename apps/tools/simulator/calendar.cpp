// A killed run stays on its page with a mark, and a copy of its rows gets the true end.
#include "apps/tools/simulator/calendar.h"

#include <algorithm>
#include <csignal>

#include "trestle/detail/concat.h"
#include "trestle/text.h"

namespace trestle::tools {
namespace {

constexpr std::size_t max_spare_pages = 16;

}  // namespace

void Calendar::add(RunId run, Seconds end, std::string_view rows) {
  Page& page = page_for(end);
  page.rows += rows;
  page.entries.push_back({run, page.rows.size()});
  bookings_.push_back({run, end});
  ++size_;
}

void Calendar::kill(RunId run, Seconds now) {
  const auto booking = std::ranges::lower_bound(bookings_, run, {}, &Booking::run);
  const auto found = booking != bookings_.end() && booking->run == run ? pages_.find(booking->end) : pages_.end();
  if (found == pages_.end()) return;
  Page& page = found->second;
  const auto entry = std::ranges::lower_bound(page.entries, run, {}, &Entry::run);
  if (entry == page.entries.end() || entry->run != run || std::exchange(entry->was_killed, true)) return;

  for (const std::string_view row : split(page.rows_of(*entry), '\n')) {
    killed_rows_ += concat(row.substr(0, row.rfind('\t') + 1), now.count(), "\n");
  }
  killed_.push_back(run);
  killed_at_ = now;
  if (++page.killed == page.entries.size()) recycle(found);
}

std::optional<Seconds> Calendar::next() const {
  if (!killed_.empty()) return killed_at_;
  return pages_.empty() ? std::nullopt : std::optional(pages_.begin()->first);
}

std::vector<RunEnd> Calendar::take(Seconds now, std::string& rows) {
  std::vector<RunEnd> ends;
  ends.reserve(killed_.size());
  for (const RunId run : std::exchange(killed_, {})) ends.push_back({.run = run, .exit_signal = SIGTERM});
  rows += std::exchange(killed_rows_, {});

  for (; !pages_.empty() && pages_.begin()->first <= now; recycle(pages_.begin())) {
    const Page& page = pages_.begin()->second;
    ends.reserve(ends.size() + page.entries.size());
    if (page.killed == 0) rows += page.rows;
    for (const Entry& entry : page.entries) {
      if (entry.was_killed) continue;
      ends.emplace_back().run = entry.run;
      if (page.killed > 0) rows += page.rows_of(entry);
    }
  }
  size_ -= ends.size();
  if (bookings_.size() > 2 * bookings_after_sweep_) {
    std::erase_if(bookings_, [&](const Booking& booking) { return booking.end <= now; });
    bookings_after_sweep_ = bookings_.size();
  }
  return ends;
}

std::string_view Calendar::Page::rows_of(const Entry& entry) const {
  const std::size_t begin = &entry == entries.data() ? 0 : (&entry - 1)->rows_end;
  return std::string_view(rows).substr(begin, entry.rows_end - begin);
}

Calendar::Page& Calendar::page_for(Seconds end) {
  const auto page = pages_.lower_bound(end);
  if (page != pages_.end() && page->first == end) return page->second;
  if (spare_pages_.empty()) return pages_.emplace_hint(page, end, Page())->second;
  Pages::node_type spare = std::move(spare_pages_.back());
  spare_pages_.pop_back();
  spare.key() = end;
  return pages_.insert(page, std::move(spare))->second;
}

void Calendar::recycle(Pages::iterator page) {
  page->second.entries.clear();
  page->second.rows.clear();
  page->second.killed = 0;
  Pages::node_type spare = pages_.extract(page);
  if (spare_pages_.size() < max_spare_pages) spare_pages_.push_back(std::move(spare));
}

}  // namespace trestle::tools
