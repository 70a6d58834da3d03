#include "apps/daemons/controller/mailer.h"

#include "apps/daemons/common/daemon.h"
#include "apps/daemons/common/users.h"
#include "apps/daemons/controller/child.h"

namespace trestle::daemons {
namespace {

constexpr std::size_t max_programs = 4;
constexpr std::size_t max_letters = 50'000;
constexpr std::size_t max_letters_per_user = 10'000;
constexpr Seconds program_timeout{20};
constexpr Seconds stop_patience{3};

Result<> send(Letter letter, const std::string& program, Uid administrator) {
  TRESTLE_TRY(letter.recipients);
  ChildProgram child{{program, "-s", std::move(letter.subject), std::move(*letter.recipients)},
                     std::move(letter.environment),
                     std::nullopt,
                     program_timeout};
  child.environment.emplace_back("PATH=/usr/local/bin:/usr/bin:/bin");
  if (administrator != ::geteuid()) {
    const Result<Gid> group = find_own_group(administrator);
    TRESTLE_TRY(group);
    child.user = {administrator, *group};
  }
  return run_child(child);
}

}  // namespace

Mailer::~Mailer() {
  {
    const std::lock_guard lock(mutex_);
    stop_deadline_ = deadline_in(stop_patience);
  }
  has_work_.notify_all();
  for (std::thread& worker : workers_) worker.join();
  if (queued_ + dropped_ > 0) log(concat(queued_ + dropped_, " mails were not sent"));
}

void Mailer::configure(const Site& site) {
  const std::lock_guard lock(mutex_);
  rules_.settings = {site.config.cluster_name, site.daemons.mail_domain};
  program_ = site.daemons.mail_program;
  administrator_ = site.config.administrator;
}

void Mailer::notify(Time time, std::span<const JobEvent> events) {
  const std::lock_guard lock(mutex_);
  const std::optional<Time> due = rules_.next_due();
  std::vector<Letter> letters;
  for (const JobEvent& event : events) rules_.take(event, time, letters);
  follows_runs_ = rules_.follows_runs();
  if (letters.empty() && rules_.next_due() == due) return;
  enqueue(std::move(letters));
  while (workers_.size() < max_programs) workers_.emplace_back(&Mailer::work, this);
  has_work_.notify_all();
}

void Mailer::enqueue(std::vector<Letter> letters) {
  for (Letter& letter : letters) {
    const auto own = queues_.find(letter.owner);
    if (queued_ == max_letters || (own != queues_.end() && own->second.size() == max_letters_per_user)) {
      ++dropped_;
      continue;
    }
    queues_[letter.owner].push_back(std::move(letter));
    ++queued_;
  }
}

void Mailer::work() {
  std::unique_lock lock(mutex_);
  while (!stop_deadline_ || (queued_ > 0 && !wire::has_passed(*stop_deadline_))) {
    std::vector<Letter> letters;
    rules_.take_due(std::chrono::floor<Time::duration>(std::chrono::system_clock::now()), letters);
    enqueue(std::move(letters));
    if (queued_ > 0) {
      send_next(lock);
    } else if (const std::optional<Time> due = rules_.next_due()) {
      // A time limit may be longer than the clock can count.
      const auto now = std::chrono::floor<Time::duration>(std::chrono::system_clock::now());
      has_work_.wait_until(lock, std::min<Time>(*due, now + std::chrono::hours(24)));
    } else {
      has_work_.wait(lock);
    }
  }
}

void Mailer::send_next(std::unique_lock<std::mutex>& lock) {
  auto turn = queues_.upper_bound(last_served_);
  if (turn == queues_.end()) turn = queues_.begin();
  last_served_ = turn->first;
  Letter letter = std::move(turn->second.front());
  turn->second.pop_front();
  if (turn->second.empty()) queues_.erase(turn);
  --queued_;
  const std::size_t dropped = std::exchange(dropped_, 0);
  const std::string program = program_;
  const Uid administrator = administrator_;

  lock.unlock();
  if (dropped > 0) log(concat(dropped, " mails were dropped, as too many wait"));
  const JobId job = letter.job;
  if (const Result<> sent = send(std::move(letter), program, administrator); !sent) {
    log(concat("mail for job ", raw(job), ": ", sent.error().detail));
  }
  lock.lock();
}

}  // namespace trestle::daemons
