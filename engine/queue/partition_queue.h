// One partition's waiting jobs. Between rounds every class is parked at the gate that blocks it, so a round looks only
// at the gates that have gained room, and its cost does not depend on the queue's depth.
#pragma once

#include <memory>

#include "engine/priority/priorities.h"
#include "engine/queue/queue_mail.h"

namespace trestle::engine {

class PartitionQueue {
 public:
  PartitionQueue();
  PartitionQueue(PartitionQueue&&) noexcept;
  PartitionQueue& operator=(PartitionQueue&&) noexcept;
  ~PartitionQueue();

  // Applies the mail's verdicts and changes, and ranks all classes anew if the epoch has moved. With `stirrings`, also
  // makes an offer.
  void handle(QueueMail& mail, const TermsTable& terms, const Priorities& priorities, const Stirrings* stirrings);

 private:
  class Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace trestle::engine
