#include "trestle/dependency.h"

#include <algorithm>
#include <array>

#include "trestle/detail/concat.h"
#include "trestle/job.h"
#include "trestle/text.h"

namespace trestle {
namespace {

constexpr std::array<std::string_view, 6> kind_names = {"after",      "afterany",  "afterok",
                                                        "afternotok", "aftercorr", "singleton"};

tl::unexpected<Error> refuse(std::string_view text, std::string_view cause) {
  return fail(ErrorCode::InvalidDependency, concat("'", text.substr(0, 80), "' ", cause));
}

// Reads `7`, `7_3`, `7_*`, `7_[1-3]` or `7+10`. What `squeue` prints in brackets after it is passed over.
Result<> add_targets(DependencyKind kind, std::string_view text, std::vector<Dependency>& list) {
  text = text.substr(0, text.find('('));
  const std::size_t plus = text.find('+');
  const auto job = JobRef::parse(trim(text.substr(0, plus)));
  if (!job) return refuse(text, "is not a job id");
  const auto delay = plus == std::string_view::npos ? 0 : parse_integer(text.substr(plus + 1));
  if (!delay || *delay < 0 || *delay >= unlimited_time.count()) return refuse(text, "has no minutes after the +");
  if (*delay > 0 && kind != DependencyKind::After) return refuse(text, "has a delay, which only 'after' takes");
  if (list.size() + (job->indices ? job->indices->size() : 1) > max_dependencies) {
    return fail(ErrorCode::InvalidDependency, concat("a job may have ", max_dependencies, " dependencies"));
  }
  if (job->indices) {
    job->indices->for_each([&](TaskIndex index) { list.push_back({kind, job->id, index, Minutes(*delay)}); });
  } else {
    list.push_back({kind, job->id, std::nullopt, Minutes(*delay)});
  }
  return {};
}

Result<> add_item(std::string_view item, std::vector<Dependency>& list) {
  const std::vector<std::string_view> words = split(item, ':');
  if (words.empty()) return refuse(item, "names no job");
  const std::string name = lower_case(trim(words.front().substr(0, words.front().find('('))));
  const auto* known = std::ranges::find(kind_names, name);
  if (known == kind_names.end()) {
    if (words.size() == 1 && JobRef::parse(name)) return add_targets(DependencyKind::AfterAny, name, list);
    return refuse(name, "is none of after, afterany, afterok, afternotok, aftercorr and singleton");
  }
  const auto kind = static_cast<DependencyKind>(known - kind_names.begin());
  if (kind == DependencyKind::Singleton) {
    if (words.size() > 1) return refuse(item, "names a job, and singleton takes none");
    list.push_back({kind});
  } else if (words.size() == 1) {
    return refuse(item, "names no job");
  }
  for (const std::string_view word : std::span(words).subspan(1)) TRESTLE_TRY(add_targets(kind, word, list));
  return {};
}

}  // namespace

Result<Dependencies> Dependencies::parse(std::string_view text) {
  text = trim(text);
  Dependencies parsed{{}, text.find('?') != std::string_view::npos};
  if (text == "0") return parsed;
  if (parsed.one_will_do && text.find(',') != std::string_view::npos) return refuse(text, "mixes ',' and '?'");
  for (const std::string_view item : split(text, parsed.one_will_do ? '?' : ','))
    TRESTLE_TRY(add_item(item, parsed.list));
  return parsed;
}

bool Dependencies::can_never_be_met() const {
  return one_will_do ? !empty() && std::ranges::all_of(list, &Dependency::has_failed)
                     : std::ranges::any_of(list, &Dependency::has_failed);
}

std::string Dependencies::to_string() const {
  std::string text;
  for (const Dependency& each : list) {
    if (!text.empty()) text += one_will_do ? '?' : ',';
    text += kind_names.at(static_cast<std::size_t>(each.kind));
    if (each.kind != DependencyKind::Singleton) text += concat(":", raw(each.job));
    if (each.index) text += *each.index > max_task_index ? "_*" : concat("_", *each.index);
    if (each.delay.count() > 0) text += concat("+", each.delay.count());
    text += each.has_failed ? "(failed)" : "(unfulfilled)";
  }
  return text;
}

}  // namespace trestle
