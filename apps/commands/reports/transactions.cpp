// The fields of `sacctmgr show transactions`.
#include "apps/commands/reports/fields.h"
#include "apps/commands/reports/policy.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

struct TransactionRow {
  using Trait = std::size_t;  ///< A field's default width.

  const Transaction& change;
  std::string_view cluster;
};

using Row = const TransactionRow&;

constexpr Field<TransactionRow> fields[] = {
    {"Accounts", 0, "Account", [](Row row) { return join(row.change.accounts); }, {}, 10},
    {"Action", 0, "Action", [](Row row) { return row.change.action; }, {}, 20},
    {"Actor", 0, "Actor", [](Row row) { return row.change.actor; }, {}, 10},
    {"Clusters", 0, "Cluster", [](Row row) { return std::string(row.cluster); }, {}, 10},
    {"ID", 0, "ID", [](Row row) { return std::to_string(row.change.id); }, {}, 6},
    {"Info", 0, "Info", [](Row row) { return row.change.info; }, {}, 20},
    {"TimeStamp", 0, "Time", [](Row row) { return local_time_text(row.change.time, standard_time_pattern); }, {}, 19},
    {"Users", 0, "User", [](Row row) { return join(row.change.users); }, {}, 10},
    {"Where", 0, "Where", [](Row row) { return row.change.where; }, {}, 20},
};

}  // namespace

Result<> print_transactions(Output& output, const TransactionList& list, const TransactionSelection& selection,
                            const AccountingLine& line) {
  const std::string usual =
      compose("Time,Action,Actor,Where,Info{}", selection.with_associations ? ",User,Account,Cluster" : "");
  auto layout = parse_accounting_format(selection.format.empty() ? usual : selection.format);
  TRESTLE_TRY(layout);
  std::vector<const Field<TransactionRow>*> shown;
  for (Column& column : layout->columns) {
    const auto* field =
        std::ranges::find_if(fields, [&](const auto& each) { return abbreviates(column.field, each.names); });
    if (field == std::end(fields)) return fail_plainly(compose("Unknown field '{}'", column.field));
    shown.push_back(field);
    column.header = field->header;
    if (column.width == 0) column.width = field->trait;
  }
  apply_style(*layout, line);
  print_table(
      output, std::move(*layout), is_picked(selection.clusters, list.cluster) ? list.transactions.size() : 0,
      [&](std::size_t row, std::size_t column) { return shown[column]->show({list.transactions[row], list.cluster}); });
  return {};
}

}  // namespace trestle::commands
