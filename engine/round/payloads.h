// Scripts and environments, stored once for each user by their content. One stays for as long as a job that had it is
// shown with the queue, so that the job can be requeued.
#pragma once

#include <memory>
#include "engine/round/effects.h"

namespace trestle::engine {

class Payloads {
 public:
  Payloads(const State& state, Effects& effects);
  ~Payloads();

  // Names a payload, and stores it if it is new. A job must then hold it.
  PayloadKey keep(Uid owner, std::string bytes);
  void restore(const PayloadKey& key);

  bool has_those_of(const Submission& submission) const;
  void hold(const Submission& submission);
  void release(const Submission& submission);

  void expire();
  std::optional<Time> next_expiry() const;

 private:
  struct Index;

  const State& state_;
  Effects& effects_;
  std::unique_ptr<Index> index_;
};

}  // namespace trestle::engine
