#include <algorithm>
#include <caf/event_based_actor.hpp>

#include "actors/spawn.h"

namespace trestle::actors {
namespace {

// More than one, so that a listing of the whole queue holds up no small query.
constexpr std::size_t reader_count = 3;

using Backlog = std::atomic<std::size_t>;

class ReaderActor final : public caf::event_based_actor {
 public:
  ReaderActor(caf::actor_config& config, const engine::History* history, std::shared_ptr<Backlog> backlog)
      : event_based_actor(config), history_(history), backlog_(std::move(backlog)) {}

  caf::behavior make_behavior() override {
    return {[this](const Read& read) {
              read.reading->answer(*history_);
              --*backlog_;
            },
            [this](Stop) { quit(); }};
  }

 private:
  const engine::History* history_;
  std::shared_ptr<Backlog> backlog_;
};

class JournalActor final : public caf::event_based_actor {
 public:
  JournalActor(caf::actor_config& config, Delivery* delivery, const engine::History* history)
      : event_based_actor(config), delivery_(delivery) {
    for (Reader& reader : readers_) reader.actor = system().spawn<ReaderActor, caf::detached>(history, reader.backlog);
  }

  caf::behavior make_behavior() override {
    return {[this](const Commit& commit) { handle(*commit.round); },
            [this](Stop) {
              for (const Reader& reader : readers_) send(reader.actor, Stop());
              quit();
            }};
  }

 private:
  struct Reader {
    caf::actor actor;
    std::shared_ptr<Backlog> backlog = std::make_shared<Backlog>(0);
  };

  void handle(FinishedRound& round) {
    delivery_->commit(round);
    send(caf::actor_cast<caf::actor>(current_sender()), Committed());
    for (auto& reading : delivery_->release(round)) {
      const Reader& idlest =
          *std::ranges::min_element(readers_, {}, [](const Reader& reader) { return reader.backlog->load(); });
      ++*idlest.backlog;
      send(idlest.actor, Read{std::move(reading)});
    }
  }

  Delivery* delivery_;
  std::array<Reader, reader_count> readers_;
};

}  // namespace

caf::actor spawn_journal(caf::actor_system& system, Delivery& delivery, const engine::History& history) {
  return system.spawn<JournalActor, caf::detached>(&delivery, &history);
}

}  // namespace trestle::actors
