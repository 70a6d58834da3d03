// `sshare`: shows the associations' shares and usage, and the fair-share factors that follow from them.
#include <cmath>

#include "apps/commands/programs/listing.h"
#include "apps/commands/reports/policy.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

struct ShareOptions : CommonOptions, TableOptions {
  std::vector<std::string> accounts;
  std::vector<std::string> users;
  bool all_users = false;
  bool only_users = false;
  bool is_long = false;
  bool with_partitions = false;
  bool parsable = false;
  bool parsable_without_end = false;
  bool lists_fields = false;
};

constexpr Option<ShareOptions> table[] = {
    {"accounts", 'A', "LIST", {}, set_names<&ShareOptions::accounts>, "only these accounts"},
    {"all", 'a', {}, {}, set_flag<&ShareOptions::all_users>, "all users, and not only yourself"},
    {"users", 'u', "LIST", {}, set_names<&ShareOptions::users>, "these users"},
    {"Users", 'U', {}, {}, set_flag<&ShareOptions::only_users>, "no row for an account itself"},
    {"format", 'o', "FIELDS", {}, set_format<true>, "fields by name: Account%20,User,FairShare"},
    {"helpformat", 'e', {}, {}, set_flag<&ShareOptions::lists_fields>, "list the fields"},
    {"long", 'l', {}, {}, set_flag<&ShareOptions::is_long>, "add the level, the budget and the minutes booked"},
    {"noheader", 'n', {}, {}, set_flag<&ShareOptions::no_header>, "print no header"},
    {"parsable", 'p', {}, {}, set_flag<&ShareOptions::parsable>, "end each field with |"},
    {"parsable2", 'P', {}, {}, set_flag<&ShareOptions::parsable_without_end>, "put | between the fields"},
    {"partition", 'm', {}, {}, set_flag<&ShareOptions::with_partitions>, "add each association's partition"},
    {"clusters", 'M', "LIST", "SLURM_CLUSTERS", set_names<&ShareOptions::clusters>, "this cluster's name, or all"},
    {"help", 0, {}, {}, ask_for_help, "show this text"},
    {"usage", 0, {}, {}, ask_for_help},
    {"version", 'V', {}, {}, ask_for_version, "show the version"},
    {"verbose", 'v', {}, {}, report_unused},
    {"json", 0, "[PARSER]"},
    {"yaml", 0, "[PARSER]"},
};

struct ShareRow {
  using Trait = std::size_t;  ///< A field's default width.

  const ShareList* list = nullptr;
  const ShareInfo* share = nullptr;
  std::size_t indent = 0;

  bool is_root() const { return share->depth == 0; }
};

using Row = const ShareRow&;

std::string decimal(double number) { return compose("{:f}", number); }

std::string raw_shares(Row row) {
  if (row.is_root()) return {};
  return row.share->shares == shares_of_parent ? "parent" : std::to_string(row.share->shares);
}

std::string level(Row row) {
  const bool has_one = row.list->is_fair_tree && !row.is_root() && row.share->shares != shares_of_parent;
  return has_one ? decimal(row.share->level) : "";
}

template <auto Member>
std::string minutes(Row row) {
  const std::vector<TresAmount>& amounts = row.share->*Member;
  std::vector<std::string> known(amounts.size());
  std::ranges::transform(amounts, known.begin(), &TresAmount::name);
  std::string text;
  for (const std::string_view name : listed_tres(known)) {
    const auto place = std::ranges::find(amounts, name, &TresAmount::name);
    text += compose("{}{}={}", text.empty() ? "" : ",", name, place != amounts.end() ? place->amount : 0);
  }
  return text;
}

// An abbreviation means the first field that it fits.
// clang-format off
constexpr Field<ShareRow> fields[] = {
    {"Account", 0, {}, [](Row row) { return std::string(row.indent, ' ') + row.share->account; }, {}, 20},
    {"Cluster", 0, {}, [](Row row) { return row.list->cluster; }, {}, 10},
    {"EffectvUsage", 0, {}, [](Row row) { return decimal(row.share->effective_usage); }, {}, 13},
    {"FairShare", 0, {}, [](Row row) { return row.share->factor ? decimal(*row.share->factor) : ""; }, {}, 10},
    {"GrpTRESMins", 0, {}, [](Row row) { return format_limit(row.share->budgets, rule_of(Limit::GrpTresMins)); }, {}, 30},
    {"GrpTRESRaw", 0, {}, minutes<&ShareInfo::spent_minutes>, {}, 30},
    {"ID", 0, {}, [](Row row) { return std::to_string(row.share->id); }, {}, 6},
    {"LevelFS", 0, {}, level, {}, 10},
    {"NormShares", 0, {},
     [](Row row) { return decimal(row.is_root() && row.list->is_fair_tree ? 0 : row.share->normalised_shares); }, {}, 11},
    {"NormUsage", 0, {}, [](Row row) { return row.is_root() ? "" : decimal(row.share->normalised_usage); }, {}, 11},
    {"Partition", 0, {}, [](Row row) { return row.share->partition; }, {}, 12},
    {"RawShares", 0, {}, raw_shares, {}, 10},
    {"RawUsage", 0, {}, [](Row row) { return compose("{:.0f}", std::floor(row.share->usage)); }, {}, 11},
    {"TRESRunMins", 0, {}, minutes<&ShareInfo::booked_minutes>, {}, 30},
    {"User", 0, {}, [](Row row) { return row.share->user; }, {}, 10},
};
// clang-format on

void list_fields(Output& output) {
  constexpr std::size_t per_line = 4;
  for (std::size_t at = 0; at < std::size(fields); ++at) {
    output.write(compose("{:<18}", fields[at].names));
    if (at % per_line == per_line - 1 || at + 1 == std::size(fields)) output.line();
  }
}

std::string default_format(const ShareOptions& options, const ShareList& list) {
  const auto when = [](bool is_wanted, std::string_view names) { return is_wanted ? names : ""; };
  return compose("Account,User{},RawShares,NormShares,RawUsage{},EffectvUsage,FairShare{}{}",
                 when(options.with_partitions, ",Partition"), when(options.is_long, ",NormUsage"),
                 when(options.is_long && list.is_fair_tree, ",LevelFS"),
                 when(options.is_long, ",GrpTRESMins,TRESRunMins"));
}

std::vector<ShareRow> pick_rows(const ShareOptions& options, const ShareList& list) {
  const bool shows_everyone =
      options.users.empty() ? options.all_users : options.users == std::vector<std::string>{"-1"};
  const std::vector<std::string> users = options.users.empty() ? std::vector{list.caller} : options.users;
  std::vector<ShareRow> rows;
  std::vector<std::size_t> indents{0};  // By depth. A row stands one further in than its parent, if that is shown.
  for (const ShareInfo& share : list.shares) {
    const bool is_shown =
        is_picked(options.accounts, share.account) &&
        (share.user.empty() ? !options.only_users : shows_everyone || std::ranges::count(users, share.user) > 0);
    indents.resize(share.depth + 1);
    if (is_shown) rows.push_back({&list, &share, indents.back()});
    indents.push_back(is_shown ? indents.back() + 1 : 0);
  }
  return rows;
}

Result<Exit> show_shares(const Call& call) {
  ShareOptions options;
  const auto operands = read_options<ShareOptions>(table, call.words, call.environment, options);
  TRESTLE_TRY(operands);
  if (!operands->empty()) return fail(compose("Unrecognized option: {}", operands->front()));
  if (options.lists_fields) {
    list_fields(call.output);
    return Exit::Success;
  }
  const auto cluster = call.accept(options);
  TRESTLE_TRY(cluster);
  const auto list = call.ask_for<ShareList>(SharesQuery{});
  TRESTLE_TRY(list);

  auto layout = parse_accounting_format(options.format.empty() ? default_format(options, *list) : options.format);
  TRESTLE_TRY(layout);
  std::vector<const Field<ShareRow>*> shown;
  for (Column& column : layout->columns) {
    const auto* field =
        std::ranges::find_if(fields, [&](const auto& one) { return abbreviates(column.field, one.names); });
    if (field == std::end(fields)) return fail(compose("Invalid field requested: \"{}\"", column.field));
    shown.push_back(field);
    column.header = field->names;
    if (column.width != 0) continue;
    column.width = field->trait;
    column.right_aligned = field->names != "Account";
  }
  AccountingLine style;
  style.no_header = options.no_header;
  style.parsable = options.parsable;
  style.parsable_without_end = options.parsable_without_end;
  apply_style(*layout, style);

  if (*cluster && !options.no_header) call.output.line(compose("CLUSTER: {}", **cluster));
  const std::vector<ShareRow> rows = pick_rows(options, *list);
  print_table(call.output, std::move(*layout), rows.size(),
              [&](std::size_t row, std::size_t column) { return shown[column]->show(rows[row]); });
  return Exit::Success;
}

}  // namespace

constinit const Program sshare{
    .name = "sshare",
    .summary = "show shares, usage and fair-share factors",
    .usage = "[OPTIONS]",
    .describe_options = [] { return describe_options<Option<ShareOptions>>(table); },
    .run = show_shares,
    .examples = R"(
sshare -U # show your own shares and usage
sshare --all -A lab # compare the users of an account
)",
};

}  // namespace trestle::commands
