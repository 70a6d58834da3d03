// Who a caller is comes from the kernel alone. Nothing in a message bears on it.
#include "apps/daemons/controller/reception.h"

namespace trestle::daemons {

void Reception::receive(LinkId link, wire::Peer peer, std::string_view payload) {
  Result<wire::Opening> opening = wire::from_frame<wire::Opening>(payload);
  if (!opening) return refuse(link, opening.error());
  if (const Result<> permitted = permit(*opening, peer.uid); !permitted) return refuse(link, permitted.error());

  if (auto* ask = std::get_if<wire::Ask>(&opening->purpose)) return identify(link, peer, std::move(*ask));
  if (auto* join = std::get_if<wire::Join>(&opening->purpose)) return agents_.join(link, std::move(*join));
  agents_.await(link, std::get<wire::AwaitNodes>(opening->purpose));
}

Result<> Reception::permit(const wire::Opening& opening, Uid caller) const {
  if (const auto* ask = std::get_if<wire::Ask>(&opening.purpose)) {
    if (std::holds_alternative<ReportEnds>(ask->command) || std::holds_alternative<ReportNode>(ask->command)) {
      return fail(ErrorCode::AccessDenied, "only a node's agent may report for it");
    }
    if (std::holds_alternative<SubmitJob>(ask->command) && own_uid_ != 0 && caller != own_uid_) {
      return fail(ErrorCode::AccessDenied, concat("this cluster was started by user ", own_uid_,
                                                  " and not by root, so it runs only that user's jobs"));
    }
    return {};
  }
  const auto* awaited = std::get_if<wire::AwaitNodes>(&opening.purpose);
  const bool is_ping = awaited && awaited->names.empty();
  if (is_ping || caller == 0 || caller == scheduler_->config().administrator) return {};
  return fail(ErrorCode::AccessDenied, "only root and the cluster's own user may start or serve its nodes");
}

void Reception::identify(LinkId link, wire::Peer peer, wire::Ask ask) {
  if (const Caller* known = callers_.find(peer)) return submit(link, *known, std::move(ask));
  // The outer task may outlive this object, so it touches only the server.
  server_.offload([this, &server = server_, link, peer, ask = std::move(ask)]() mutable {
    server.post([this, link, peer, ask = std::move(ask), caller = find_caller(peer)]() mutable {
      if (!caller) return refuse(link, caller.error());
      callers_.add(peer, *caller);
      submit(link, *caller, std::move(ask));
    });
  });
}

void Reception::submit(LinkId link, const Caller& caller, wire::Ask ask) {
  if (!scheduler_) return;
  scheduler_->send({caller, std::move(ask.command), ask.token}, [&server = server_, link](const Reply& reply) {
    server.post([&server, link, frame = wire::to_frame(reply)]() mutable { server.finish(link, std::move(frame)); });
  });
}

void Reception::refuse(LinkId link, const Error& error) { server_.finish(link, wire::to_frame<Reply>(error)); }

}  // namespace trestle::daemons
