#include "apps/support/json.h"

#include <array>
#include <nlohmann/json.hpp>

namespace trestle::tools {
namespace {

using Json = nlohmann::json;

// Names may hold bytes that are not UTF-8.
std::string text_of(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }
std::string line_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'; }

// The second in which something happened, as `squeue` and `sacct` show it.
Json second_of(std::optional<Time> time) {
  return time ? Json(std::chrono::floor<Seconds>(*time).time_since_epoch().count()) : Json();
}

std::int64_t seconds_of(Time time) { return std::chrono::ceil<Seconds>(time).time_since_epoch().count(); }
Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json or_null(std::optional<std::int64_t> number) { return number ? Json(*number) : Json(); }
Json or_null(std::optional<Time> time) { return time ? Json(seconds_of(*time)) : Json(); }

Json json_of(const LimitFigures& figures) {
  return {{"name", figures.name},          {"owner", figures.owner}, {"owner_kind", figures.owner_kind},
          {"tres", or_null(figures.tres)}, {"limit", figures.limit}, {"used", or_null(figures.used)}};
}

// One that is no limit has the same keys, with nulls.
Json json_of(const Blocker& blocker) {
  Json json = json_of(blocker.figures.value_or(LimitFigures()));
  json["asked"] = blocker.asked;
  if (!blocker.figures) {
    for (Json& value : json) value = nullptr;
  }
  json.update({{"reason", blocker.reason},
               {"partition", or_null(blocker.partition)},
               {"qos", or_null(blocker.qos)},
               {"text", blocker.text},
               {"holders", Json::array()},
               {"clears_by", or_null(blocker.clears_by)},
               {"remedies", blocker.remedies}});
  for (const Holder& holder : blocker.holders) {
    json["holders"].push_back({{"job", raw(holder.job)}, {"user", holder.user}, {"amount", holder.amount}});
  }
  return json;
}

Json json_of(const NodeCensus& census) {
  return {{"partition", census.partition}, {"needed", census.needed},   {"excluded", census.excluded},
          {"too_small", census.too_small}, {"drained", census.drained}, {"not_responding", census.not_responding},
          {"busy", census.busy},           {"free", census.free},       {"reserved", census.reserved},
          {"planned", census.planned}};
}

Json json_of(const LimitInEffect& limit) {
  Json json = json_of(limit.figures);
  json.update({{"room", or_null(limit.figures.room())},
               {"is_minimum", limit.is_minimum},
               {"partitions", limit.partitions},
               {"overrides", limit.overrides}});
  return json;
}

template <class Item>
Json json_of(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(json_of(item));
  return list;
}

}  // namespace

std::string as_json(const AuditReport& report) {
  return text_of({{"waiting", report.waiting},
                  {"running", report.running},
                  {"ended", report.ended},
                  {"counters", report.counters},
                  {"nodes", report.nodes},
                  {"differences", report.differences}});
}

std::string as_json(const Explanation& explanation) {
  return text_of({{"now", seconds_of(explanation.now)},
                  {"job", explanation.job},
                  {"state", state_name(explanation.state)},
                  {"reason", explanation.reason},
                  {"blockers", json_of(explanation.blockers)},
                  {"nodes", json_of(explanation.nodes)},
                  {"other_waiting_tasks", explanation.other_waiting_tasks},
                  {"expected_start", or_null(explanation.expected_start)},
                  {"expected_nodes", or_null(explanation.expected_nodes)},
                  {"preemptions", explanation.preemptions}});
}

std::string as_json(const LimitsInEffect& limits) {
  return text_of({{"user", or_null(limits.user)},
                  {"account", limits.account},
                  {"qos", limits.qos},
                  {"partitions", limits.partitions},
                  {"limits", json_of(limits.limits)},
                  {"notes", limits.notes}});
}

std::string as_json_line(const JobProgress& progress) {
  const std::uint64_t failed = progress.failed.size();
  return line_of({{"now", second_of(progress.now)},
                  {"job", raw(progress.id)},
                  {"name", progress.name},
                  {"is_array", progress.is_array},
                  {"tasks", progress.waiting + progress.running + progress.completed + failed},
                  {"waiting", progress.waiting},
                  {"running", progress.running},
                  {"completed", progress.completed},
                  {"failed", failed},
                  {"failed_indices", or_null(progress.is_array ? progress.failed.to_string() : "")},
                  {"exit_status", progress.exit_status},
                  {"submit_time", second_of(progress.submit_time)},
                  {"end_time", second_of(progress.end_time)}});
}

std::string as_json_line(const wire::Event& event) {
  constexpr std::array kinds{"submitted", "updated", "started", "suspended", "resumed", "ended", "requeued", "left"};
  const auto kind = static_cast<std::size_t>(event.kind);
  const bool is_array = event.array_id != JobId{};
  const bool has_exit = has_ended(event.state) && (event.start_time || event.kind == JobEvent::Kind::Left);
  return line_of({{"time", second_of(event.time)},
                  {"event", kind < kinds.size() ? kinds[kind] : "unknown"},
                  {"job", raw(event.id)},
                  {"array", is_array ? Json(raw(event.array_id)) : Json()},
                  {"indices", or_null(event.indices.to_string())},
                  {"state", state_name(event.state)},
                  {"user", event.user},
                  {"uid", event.uid},
                  {"name", event.name},
                  {"account", event.account},
                  {"qos", event.qos},
                  {"partition", event.partition},
                  {"submit_time", second_of(event.submit_time)},
                  {"start_time", second_of(event.start_time)},
                  {"exit_status", has_exit ? Json(event.exit_status) : Json()},
                  {"exit_signal", has_exit ? Json(event.exit_signal) : Json()}});
}

}  // namespace trestle::tools
