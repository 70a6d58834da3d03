// Who a caller is comes from the kernel alone. Nothing in a message bears on it.
#include "apps/daemons/controller/reception.h"

#include "apps/daemons/controller/letter.h"

namespace trestle::daemons {
namespace {

// Scripts often keep a template's placeholder here, so it refuses no job.
std::string warning_on_mail(const Command& command) {
  const auto* job = std::get_if<SubmitJob>(&command);
  if (job == nullptr || job->settings.mail.events.empty() || job->settings.mail.user.empty()) return {};
  const Result<> checked = check_recipients(job->settings.mail.user);
  return checked ? "" : "no mail will be sent: " + checked.error().detail;
}

}  // namespace

void Reception::receive(LinkId link, wire::Peer peer, std::string_view payload) {
  Result<wire::Opening> opening = wire::from_frame<wire::Opening>(payload);
  if (!opening) return core_.refuse(link, opening.error());
  Purpose& purpose = opening->purpose;
  if (const Result<> permitted = permit(purpose, peer.uid); !permitted) return core_.refuse(link, permitted.error());

  if (auto* join = std::get_if<wire::Join>(&purpose)) return agents_.join(link, std::move(*join));
  if (auto* nodes = std::get_if<wire::AwaitNodes>(&purpose)) return agents_.await(link, std::move(nodes->names));
  const bool lasts =
      std::holds_alternative<wire::AwaitJob>(purpose) || std::holds_alternative<wire::Subscribe>(purpose);
  const auto on_close = [this, link] {
    waiters_.remove(link);
    streams_.remove(link);
  };
  if (!lasts || core_.server.hold(link, on_close)) identify(link, peer, std::move(purpose));
}

Result<> Reception::permit(const Purpose& purpose, Uid caller) const {
  if (const auto* ask = std::get_if<wire::Ask>(&purpose)) {
    if (std::holds_alternative<ReportEnds>(ask->command) || std::holds_alternative<ReportNode>(ask->command)) {
      return fail(ErrorCode::AccessDenied, "only a node's agent may report for it");
    }
    if (std::holds_alternative<SubmitJob>(ask->command) && own_uid_ != 0 && caller != own_uid_) {
      return fail(ErrorCode::AccessDenied, concat("this cluster was started by user ", own_uid_,
                                                  " and not by root, so it runs only that user's jobs"));
    }
  }
  const auto* awaited = std::get_if<wire::AwaitNodes>(&purpose);  // With no names, it is a ping.
  const bool concerns_nodes = std::holds_alternative<wire::Join>(purpose) || (awaited && !awaited->names.empty());
  if (!concerns_nodes || core_.is_owner(caller)) return {};
  return fail(ErrorCode::AccessDenied, "only root and the cluster's own user may start or serve its nodes");
}

void Reception::identify(LinkId link, wire::Peer peer, Purpose purpose) {
  if (const Caller* known = callers_.find(peer)) return hand_on(link, *known, std::move(purpose));
  // The outer task may outlive this object, so it touches only the server.
  core_.server.offload([this, &server = core_.server, link, peer, purpose = std::move(purpose)]() mutable {
    server.post([this, link, peer, purpose = std::move(purpose), caller = find_caller(peer)]() mutable {
      if (!caller) return core_.refuse(link, caller.error());
      callers_.add(peer, *caller);
      hand_on(link, *caller, std::move(purpose));
    });
  });
}

void Reception::hand_on(LinkId link, const Caller& caller, Purpose purpose) {
  if (auto* ask = std::get_if<wire::Ask>(&purpose)) return submit(link, caller, std::move(*ask));
  if (auto* awaited = std::get_if<wire::AwaitJob>(&purpose)) return waiters_.add(link, caller, std::move(awaited->job));
  if (auto* filter = std::get_if<wire::Subscribe>(&purpose)) return streams_.add(link, caller, std::move(*filter));
  administer(link, caller, std::get<wire::Administer>(purpose).action);
}

// The answer is encoded on the scheduler's thread, since a long one would hold up the server's.
void Reception::submit(LinkId link, const Caller& caller, wire::Ask ask) {
  if (!core_.scheduler) return;
  const bool edits_policy =
      std::holds_alternative<EditPolicy>(ask.command) || std::holds_alternative<LoadPolicy>(ask.command);
  auto on_reply = [this, link, warning = warning_on_mail(ask.command)](Reply reply) {
    if (auto* job = std::get_if<Submitted>(&reply); job && !warning.empty()) job->warnings.push_back(warning);
    core_.server.post(
        [this, link, frame = wire::to_frame(reply)]() mutable { core_.server.finish(link, std::move(frame)); });
  };
  core_.scheduler->send({caller, std::move(ask.command), ask.token}, std::move(on_reply));
  if (edits_policy) streams_.review_rights();
}

void Reception::administer(LinkId link, const Caller& caller, wire::Administer::Action action) {
  using Action = wire::Administer::Action;
  if (action < Action::ShowSettings || action > Action::StopAll)
    return core_.refuse(link, {.detail = "no such action"});
  if (action == Action::ShowSettings || core_.is_owner(caller.uid)) return on_action_(link, caller, action);
  core_.ask({Caller(), PolicyQuery()}, [this, link, caller, action](Reply reply) {
    const Result<PolicyInfo> policy = expect<PolicyInfo>(std::move(reply));
    if (!policy) return core_.refuse(link, policy.error());
    if (Clearance::of(caller, *policy).level == AdminLevel::Administrator) return on_action_(link, caller, action);
    core_.refuse(link, {ErrorCode::InvalidUser, "only an administrator may reconfigure or stop the controller"});
  });
}

}  // namespace trestle::daemons
