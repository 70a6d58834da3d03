// The readers of `trestle events`. Each has a bounded backlog, so none can hold up a round or another reader.
#pragma once

#include <atomic>
#include <map>
#include <span>
#include <vector>

#include "apps/daemons/controller/clearance.h"
#include "apps/daemons/controller/core.h"

namespace trestle::daemons {

/// `wants_events` and `notify` run on the scheduler's thread, and all else on the server's.
class EventStreams {
 public:
  explicit EventStreams(Core& core) : core_(core) {}

  void add(LinkId link, Caller caller, wire::Subscribe filter);
  void remove(LinkId link);

  /// Finds anew whose jobs each reader may see. It follows a change to the accounts or to PrivateData.
  void review_rights();

  bool wants_events() const { return has_readers_; }
  void notify(Time time, std::span<const JobEvent> events);

 private:
  struct Reader {
    Caller caller;
    wire::Subscribe filter;  // With both lists sorted.
    Clearance clearance;
    bool has_begun = false;
    bool is_cut_off = false;
  };

  bool is_restricted(const Reader& reader) const;
  void begin(LinkId link, Reader& reader);
  void send(const std::vector<wire::Event>& events);

  Core& core_;
  std::map<LinkId, Reader> readers_;
  std::atomic<bool> has_readers_ = false;
  bool is_reviewing_ = false;
  bool wants_review_ = false;
};

}  // namespace trestle::daemons
