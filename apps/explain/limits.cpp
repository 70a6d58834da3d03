// `trestle limits`: asks which limits hold, and prints them as a table.
#include "apps/commands/reports/table.h"
#include "apps/explain/explain.h"
#include "apps/support/arguments.h"
#include "apps/support/json.h"
#include "apps/support/subcommand.h"
#include "apps/wire/client.h"
#include "trestle/detail/concat.h"
#include "trestle/text.h"

namespace trestle::tools {
namespace {

using commands::printable;

std::string format_figure(const LimitInEffect& limit, std::optional<std::int64_t> figure) {
  if (!figure) return "-";
  return limit.is_duration ? format_long_duration(Minutes(*figure))
                           : format_amount(limit.figures.name, limit.figures.tres, *figure);
}

struct Field {
  std::string_view header;
  bool is_figure;
  std::string (*text)(const LimitInEffect&);
};

constexpr Field fields[] = {
    {"LIMIT", false, [](const LimitInEffect& each) { return each.figures.name; }},
    {"FROM", false, [](const LimitInEffect& each) { return concat(each.figures.owner_kind, " ", each.figures.owner); }},
    {"TRES", false, [](const LimitInEffect& each) { return each.figures.tres.empty() ? "-" : each.figures.tres; }},
    {"VALUE", true, [](const LimitInEffect& each) { return format_figure(each, each.figures.limit); }},
    {"USED", true, [](const LimitInEffect& each) { return format_figure(each, each.figures.used); }},
    {"ROOM", true, [](const LimitInEffect& each) { return format_figure(each, each.figures.room()); }},
    {"PARTITIONS", false, [](const LimitInEffect& each) { return join(each.partitions); }},
};

std::string as_text(const LimitsInEffect& answer) {
  commands::Output output;
  output.line(printable(concat(answer.user.empty() ? "A user" : "User " + answer.user, " in account ", answer.account,
                               answer.qos.empty() ? "" : ", under QOS " + join(answer.qos), ":")));
  commands::Layout layout;
  for (const Field& field : fields) {
    const bool is_last = &field == std::end(fields) - 1;
    layout.columns.push_back({.header = std::string(field.header),
                              .fits_cells = !is_last,
                              .right_aligned = field.is_figure,
                              .suffix = is_last ? "" : "  "});
  }
  if (answer.limits.empty()) {
    output.line(answer.partitions.empty() ? "No partition takes such jobs." : "No limit holds.");
  } else {
    print_table(output, layout, answer.limits.size(),
                [&](std::size_t row, std::size_t column) { return fields[column].text(answer.limits[row]); });
  }
  for (const LimitInEffect& limit : answer.limits) {
    for (const std::string& other : limit.overrides) {
      output.line(printable(concat("Overridden: ", other, ", but that of ", limit.figures.owner_kind, " ",
                                   limit.figures.owner, " holds in its place.")));
    }
  }
  for (const std::string& note : answer.notes) output.line(printable(concat("Note: ", note, ".")));
  return output.text();
}

}  // namespace

Result<> limits(std::span<const std::string> words) {
  LimitsQuery query;
  bool wants_json = false;
  const auto operands = read_arguments(words, {{"--user", &query.user},
                                               {"--account", &query.account},
                                               {"--partition", &query.partition},
                                               {"--qos", &query.qos},
                                               {"--json", &wants_json}});
  TRESTLE_TRY(operands);
  if (!operands->empty()) return fail("limits takes only options, such as --user NAME");
  const auto answer = wire::ask_for<LimitsInEffect>(query);
  TRESTLE_TRY(answer);
  return print(wants_json ? as_json(*answer) : as_text(*answer));
}

}  // namespace trestle::tools
