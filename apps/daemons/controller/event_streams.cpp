#include "apps/daemons/controller/event_streams.h"

#include <algorithm>

namespace trestle::daemons {
namespace {

constexpr std::ptrdiff_t max_streams_per_user = 8;
constexpr std::size_t max_backlog_bytes = 4 << 20;
constexpr std::size_t max_name_bytes = 256;

wire::Event copy_of(const JobEvent& event, Time time) {
  return {.time = time,
          .kind = event.kind,
          .id = event.id,
          .array_id = event.array_id,
          .indices = event.indices,
          .state = event.state,
          .uid = event.uid,
          .user = std::string(event.user),
          .name = event.settings->name.substr(0, max_name_bytes),
          .account = event.settings->account,
          .qos = event.settings->qos,
          .partition = std::string(event.partition),
          .submit_time = event.submit_time,
          .start_time = event.start_time,
          .exit_status = event.exit_status,
          .exit_signal = event.exit_signal};
}

bool overlap(const IndexSet& one, const IndexSet& other) {
  if (one.size() == 1) return other.contains(one.front());
  // With two steps the intersection could take a range for each index, so the outlines have to do.
  if (one.step != other.step) return one.front() <= other.back() && one.back() >= other.front();
  return !one.intersection(other).empty();
}

bool names(const std::vector<JobRef>& jobs, const wire::Event& event) {
  const auto covers = [&](const JobRef& job) {
    return !job.indices ||
           (job.id == event.array_id && (event.indices.empty() || overlap(event.indices, *job.indices)));
  };
  return std::ranges::any_of(std::ranges::equal_range(jobs, event.id, {}, &JobRef::id), covers) ||
         (event.array_id != JobId{} &&
          std::ranges::any_of(std::ranges::equal_range(jobs, event.array_id, {}, &JobRef::id), covers));
}

bool matches(const wire::Subscribe& filter, const wire::Event& event) {
  return (filter.jobs.empty() || names(filter.jobs, event)) &&
         (filter.users.empty() || std::ranges::binary_search(filter.users, event.user) ||
          std::ranges::binary_search(filter.users, std::to_string(event.uid)));
}

// Each event is tried against these on the thread that serves everybody.
Result<> check_size(const wire::Subscribe& filter) {
  constexpr std::size_t max_ranges = 10'000;
  constexpr std::ptrdiff_t max_parts = 16;
  std::size_t ranges = 0;
  for (const JobRef& job : filter.jobs) {
    if (job.indices && (job.indices->empty() || !job.indices->well_formed())) {
      return fail(ErrorCode::InvalidArray, "the indices are malformed");
    }
    ranges += job.indices ? job.indices->ranges.size() : 1;
    if (std::ranges::ssize(std::ranges::equal_range(filter.jobs, job.id, {}, &JobRef::id)) > max_parts) {
      return fail(concat("job ", raw(job.id), " is named over ", max_parts, " times: list its tasks as in 7_[1,5,9]"));
    }
  }
  if (ranges > max_ranges) return fail(concat("a stream may name ", max_ranges, " jobs or ranges of tasks"));
  return {};
}

}  // namespace

void EventStreams::add(LinkId link, Caller caller, wire::Subscribe filter) {
  if (!core_.server.is_open(link)) return;
  const auto is_callers = [&](const auto& entry) { return entry.second.caller.uid == caller.uid; };
  if (!core_.is_owner(caller.uid) && std::ranges::count_if(readers_, is_callers) >= max_streams_per_user) {
    return core_.refuse(link, {.detail = concat("you have ", max_streams_per_user, " streams of events open")});
  }
  std::ranges::sort(filter.users);
  std::ranges::sort(filter.jobs, {}, &JobRef::id);
  if (const Result<> fits = check_size(filter); !fits) return core_.refuse(link, fits.error());
  Reader& reader = readers_[link] = {std::move(caller), std::move(filter)};
  has_readers_ = true;
  if (is_restricted(reader)) return review_rights();
  begin(link, reader);
}

void EventStreams::remove(LinkId link) {
  readers_.erase(link);
  has_readers_ = !readers_.empty();
}

bool EventStreams::is_restricted(const Reader& reader) const {
  return core_.site.config.private_data.jobs && !core_.is_owner(reader.caller.uid);
}

void EventStreams::begin(LinkId link, Reader& reader) {
  reader.has_begun = true;
  core_.server.send(link, wire::to_frame<wire::Notice>(Done()));
}

void EventStreams::review_rights() {
  wants_review_ = is_reviewing_;
  const auto needs_it = [&](const auto& entry) { return is_restricted(entry.second); };
  if (is_reviewing_ || std::ranges::none_of(readers_, needs_it)) return;
  is_reviewing_ = true;
  core_.ask({Caller(), PolicyQuery()}, [this](const Reply& reply) {
    const auto* policy = std::get_if<PolicyInfo>(&reply);
    std::vector<LinkId> newcomers;
    for (auto& [link, reader] : readers_) {
      reader.clearance = policy != nullptr ? Clearance::of(reader.caller, *policy) : Clearance();
      if (!reader.has_begun) newcomers.push_back(link);
    }
    for (const LinkId link : newcomers) begin(link, readers_.at(link));  // Sending may close the link.
    is_reviewing_ = false;
    if (wants_review_) review_rights();
  });
}

void EventStreams::notify(Time time, std::span<const JobEvent> events) {
  if (!has_readers_) return;
  std::vector<wire::Event> copies;
  copies.reserve(events.size());
  for (const JobEvent& event : events) copies.push_back(copy_of(event, time));
  core_.server.post([this, copies = std::move(copies)] { send(copies); });
}

void EventStreams::send(const std::vector<wire::Event>& events) {
  std::vector<std::string> frames(events.size());  // Each is encoded once, if anybody reads it.
  for (auto entry = readers_.begin(); entry != readers_.end();) {
    auto& [link, reader] = *entry++;  // Sending may close the link, which removes its reader.
    if (!reader.has_begun || reader.is_cut_off) continue;
    // One round may pass the limit, or no reader could keep up with a large cancellation.
    if (core_.server.backlog(link) > max_backlog_bytes) {
      reader.is_cut_off = true;
      core_.refuse(link, {.detail = concat("the stream was cut off, as its reader fell more than ",
                                           max_backlog_bytes >> 20, " MiB behind")});
      continue;
    }
    const bool sees_all = !is_restricted(reader);
    std::string picked;
    for (std::size_t at = 0; at < events.size(); ++at) {
      const wire::Event& event = events[at];
      const bool is_visible = sees_all || event.uid == reader.caller.uid || reader.clearance.oversees(event.account);
      if (!is_visible || !matches(reader.filter, event)) continue;
      if (frames[at].empty()) frames[at] = wire::to_frame<wire::Notice>(event);
      picked += frames[at];
    }
    if (!picked.empty()) core_.server.send(link, std::move(picked));
  }
}

}  // namespace trestle::daemons
