// Opens, replaces and closes the scheduler, in an order that loses no answer.
#include "apps/daemons/controller/service.h"

#include <algorithm>

#include "apps/daemons/controller/child.h"
#include "apps/daemons/controller/mailer.h"
#include "apps/daemons/controller/reception.h"
#include "apps/daemons/controller/site_change.h"
#include "apps/wire/site.h"
#include "trestle/host_list.h"
#include "trestle/text.h"

namespace trestle::daemons {
namespace {

using Action = wire::Administer::Action;

constexpr Seconds node_start_timeout{25};

Time now() { return std::chrono::floor<Time::duration>(std::chrono::system_clock::now()); }

// Through `trestle up`, so that the agents are no children of the controller's.
Result<> start_agents(const std::string& conf_path, const std::vector<std::string>& nodes) {
  ChildProgram program{.arguments = {"/proc/self/exe", "up", "--nodes", fold_hosts(nodes)},
                       .environment = {"SLURM_CONF=" + conf_path},
                       .time_limit = node_start_timeout};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("SLURM_CONF=")) program.environment.emplace_back(*entry);
  }
  return run_child(program);
}

class Service final : public Executor {
 public:
  Service(Server& server, std::string conf_path, Site site)
      : conf_path_(std::move(conf_path)), core_{server, std::move(site)} {}

  Result<> run(Descriptor hangups, Mode mode) {
    TRESTLE_TRY(open());
    tell_user(join(core_.site.unused, "\n"), "note: ");
    announce_ready(mode);
    log(concat("controller started as process ", ::getpid()));
    core_.server.watch(std::move(hangups), [this] { reconfigure(LinkId{}); });
    core_.server.run(std::bind_front(&Reception::receive, &reception_));

    core_.scheduler.reset();
    core_.server.flush();
    if (failure_) return fail(concat("the controller halted: ", describe(*failure_)));
    log("controller stopped");
    return {};
  }

  void dispatch(const Orders& orders) override { agents_.dispatch(orders); }

  void halt(const Error& error) override {
    core_.server.post([this, error] { stop_for(error); });
  }

  bool wants_all_events() const override {
    return waiters_.wants_events() || streams_.wants_events() || mailer_.wants_all_events();
  }

  void notify(Time time, std::span<const JobEvent> events) override {
    waiters_.notify(events);
    streams_.notify(time, events);
    mailer_.notify(time, events);
  }

 private:
  Result<> open() {
    mailer_.configure(core_.site);
    auto opened = Scheduler::open({.config = core_.site.config,
                                   .state_dir = wire::journal_path(core_.site.daemons.state_dir),
                                   .nodes_report = true},
                                  *this);
    TRESTLE_TRY(opened);
    core_.scheduler = std::move(*opened);
    agents_.attach();
    return {};
  }

  void stop_for(const Error& error) {
    failure_ = error;
    core_.server.stop();
  }

  void administer(LinkId link, const Caller& caller, Action action) {
    if (!core_.scheduler) return;
    if (action == Action::ShowSettings) {
      return core_.server.finish(
          link, wire::to_frame<wire::Notice>(wire::RunningSettings{now(), boot_time_, core_.site.shown}));
    }
    log(concat(caller.user, action == Action::Reconfigure ? " asks to reconfigure" : " asks to shut down"));
    if (action == Action::Reconfigure) return reconfigure(link);
    if (action == Action::StopAll) agents_.dismiss_all();
    core_.confirm(link);
    core_.server.stop();
  }

  // The server's thread is busy throughout, so whatever arrives meanwhile waits, and meets the new scheduler.
  void reconfigure(LinkId link) {
    Result<SiteChange> change = read_site_change(conf_path_, core_.site);
    const Result<> applied = change ? replace_site(std::move(change->site)) : fail(change.error());
    if (!applied) {
      const std::string text = concat(describe(applied.error()), failure_ ? "" : "\nthe settings in use are kept");
      for (const std::string_view line : split(text, '\n')) log(concat("cannot reconfigure: ", line));
      return core_.refuse(link, {.detail = text});
    }
    for (const std::string& note : core_.site.unused) log("note: " + note);
    log("reconfigured");
    streams_.review_rights();
    if (change->new_local_nodes.empty()) return core_.confirm(link);
    // The outer task may outlive this object, so it touches only the server.
    core_.server.offload([this, &server = core_.server, link, path = conf_path_, nodes = change->new_local_nodes] {
      server.post([this, link, nodes, started = start_agents(path, nodes)] {
        if (started) return agents_.await(link, nodes);
        const std::string text = concat("the new settings are in use, but not all of ", fold_hosts(nodes), " started");
        log(concat(text, ": ", started.error().detail));
        core_.refuse(link, {.detail = concat(text, ": see ", core_.site.daemons.controller_log_file)});
      });
    });
  }

  // Recovery copes with any change of nodes, partitions and licences, so a new scheduler is the one way to apply them.
  Result<> replace_site(Site site) {
    core_.scheduler.reset();
    std::swap(core_.site, site);
    Result<> opened = open();
    if (opened) return {};
    core_.site = std::move(site);
    if (const Result<> reopened = open(); !reopened) stop_for(reopened.error());
    return opened;
  }

  const std::string conf_path_;
  const Time boot_time_ = now();
  Core core_;
  Agents agents_{core_};
  Waiters waiters_{core_};
  EventStreams streams_{core_};
  Mailer mailer_;
  Reception reception_{core_, agents_, waiters_, streams_, std::bind_front(&Service::administer, this)};
  std::optional<Error> failure_;
};

}  // namespace

Result<> serve(Server& server, const std::string& conf_path, Site site, Descriptor hangups, Mode mode) {
  return Service(server, conf_path, std::move(site)).run(std::move(hangups), mode);
}

}  // namespace trestle::daemons
