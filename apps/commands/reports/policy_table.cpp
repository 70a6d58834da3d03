// The fields and layouts of `sacctmgr show`. A limit's field comes from its row in `limit_rules()`.
#include "apps/commands/reports/fields.h"
#include "apps/commands/reports/policy.h"
#include "apps/commands/requests/limit_names.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

using Row = const PolicyRow&;

constexpr std::string_view blank;

/// A text of a record that the row may lack.
template <auto Record, auto... Path>
std::string text(Row row) {
  return row.*Record == nullptr ? "" : (*(row.*Record).*....*Path);
}

template <std::string (*Show)(const Qos&)>
std::string of_qos(Row row) {
  return row.qos != nullptr ? Show(row.qos->qos) : "";
}

std::string grace_time(const Qos& qos) { return format_long_duration(qos.grace_time); }
std::string preempts(const Qos& qos) { return join(qos.preempts); }
std::string exempt_time(const Qos& qos) {
  return qos.preempt_exempt_time ? format_long_duration(*qos.preempt_exempt_time) : "";
}
std::string preempt_mode(const Qos& qos) {
  return qos.preempt_mode ? lower_case(preempt_mode_name(*qos.preempt_mode)) : "cluster";
}

template <std::optional<std::uint32_t> Association::* Number>
std::string inherited(Row row) {
  const auto number = row.association != nullptr ? row.association->effective.*Number : std::nullopt;
  return number ? std::to_string(*number) : "";
}

std::string priority(Row row) {
  return row.qos != nullptr ? std::to_string(row.qos->qos.priority) : inherited<&Association::priority>(row);
}

std::string threshold(Row row) {
  if (row.qos == nullptr) return inherited<&Association::min_priority_to_reserve>(row);
  return row.qos->qos.min_priority_to_reserve > 0 ? std::to_string(row.qos->qos.min_priority_to_reserve) : "";
}

std::string name(Row row) {
  if (row.qos != nullptr) return row.qos->qos.name;
  if (row.tres.empty()) return std::string(row.user.empty() ? row.account : row.user);
  const std::size_t slash = row.tres.find('/');
  return std::string(slash == std::string_view::npos ? blank : row.tres.substr(slash + 1));
}

std::string id(Row row) {
  if (row.qos != nullptr) return std::to_string(row.qos->id);
  if (row.association != nullptr) return std::to_string(row.association->id);
  return row.tres.empty() ? "" : std::to_string(row.tres_id);
}

std::string description(Row row) {
  return row.qos != nullptr ? row.qos->qos.description
                            : text<&PolicyRow::account_record, &Association::description>(row);
}

std::string flags(Row row) { return row.qos != nullptr ? flag_list(row.qos->qos) : ""; }

std::string shares(Row row) {
  if (row.association == nullptr) return {};
  return row.association->own.shares == shares_of_parent ? "parent" : std::to_string(row.association->own.shares);
}

template <auto Member>
std::string factor(Row row) {
  if (row.qos == nullptr) return {};
  const std::optional<double> value = row.qos->qos.*Member;
  return value ? compose("{:f}", *value) : "";
}

std::string allowed_qos(Row row) {
  if (row.qos != nullptr) return row.qos->qos.name;
  return row.association != nullptr && row.association->effective.qos ? join(*row.association->effective.qos) : "";
}

std::string admin_level(Row row) {
  return std::string(row.user_record != nullptr ? admin_level_name(row.user_record->admin_level) : blank);
}

// An abbreviation means the first field that it fits.
// clang-format off
constexpr Field<PolicyRow> fields[] = {
    {"Accounts Acct", 0, "Account", [](Row row) { return std::string(row.indent, ' ').append(row.account); }, {}, 10},
    {"AdminLevel", 0, "Admin", admin_level, {}, 9},
    {"Clusters", 0, "Cluster", [](Row row) { return std::string(row.cluster); }, {}, 10},
    {"Coordinators", 0, "Coord Accounts", [](Row row) { return row.coordinators; }, {}, 20},
    {"DefaultAccount", 0, "Def Acct", text<&PolicyRow::user_record, &User::default_account>, {}, 10},
    {"DefaultQOS", 0, "Def QOS",
     text<&PolicyRow::association, &AssociationInfo::effective, &Association::default_qos>, {}, 9},
    {"Description", 0, "Descr", description, {}, 20},
    {"Fairshare Shares", 0, "Share", shares, {}, 9},
    {"Flags", 0, "Flags", flags, {}, 20},
    {"ID", 0, "ID", id, {}, 6},
    {"LimitFactor", 0, "LimitFactor", factor<&Qos::limit_factor>, {}, 11},
    {"Name", 0, "Name", name, {}, 10},
    {"Organization", 0, "Org", text<&PolicyRow::account_record, &Association::organization>, {}, 20},
    {"Partition", 0, "Partition", text<&PolicyRow::association, &AssociationInfo::own, &Association::partition>, {}, 10},
    {"ParentName", 0, "ParentName", text<&PolicyRow::association, &AssociationInfo::own, &Association::parent>, {}, 10},
    {"Priority", 0, "Priority", priority, {}, 10},
    {"QOSLevel", 0, "QOS", allowed_qos, {}, 20},
    {"Type", 0, "Type", [](Row row) { return std::string(row.tres.substr(0, row.tres.find('/'))); }, {}, 8},
    {"Users", 0, "User", [](Row row) { return std::string(row.user); }, {}, 10},
    {"UsageFactor", 0, "UsageFactor", factor<&Qos::usage_factor>, {}, 11},
    {"GraceTime", 0, "GraceTime", of_qos<grace_time>, {}, 10},
    {"MinPrioThreshold", 0, "MinPrioThres", threshold, {}, 12},
    {"Preempt", 0, "Preempt", of_qos<preempts>, {}, 10},
    {"PreemptExemptTime", 0, "PreemptExemptTime", of_qos<exempt_time>, {}, 19},
    {"PreemptMode", 0, "PreemptMode", of_qos<preempt_mode>, {}, 11},

    // This is not kept, so it shows what Slurm shows when it is not set.
    {"UsageThreshold", 0, "UsageThres", always<blank>, {}, 10},
};
// clang-format on

/// Slurm's default layouts. Scripts count their columns.
std::string_view default_format(const PolicySelection& selection) {
  switch (selection.entity) {
    case Entity::Qos:
      return "Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags%40,UsageThres,UsageFactor,GrpTRES,"
             "GrpTRESMins,GrpTRESRunMins%13,GrpJobs,GrpSubmit,GrpWall,MaxTRES,MaxTRESPerNode,MaxTRESMins,MaxWall,"
             "MaxTRESPU,MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxTRESRunMinsPA,MaxTRESRunMinsPU,MaxJobsPA,MaxSubmitPA,"
             "MinTRES";
    case Entity::Account:
      return !selection.with_associations
                 ? "Account,Descr,Org"
                 : "Account,Descr,Org,Cluster,ParentName,User,Share,Priority,GrpJobs,GrpNodes,GrpCPUs,GrpMem,GrpSubmit,"
                   "GrpWall,GrpCPUMins,MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS";
    case Entity::User:
      return !selection.with_associations ? "User,DefaultAccount,Admin"
                                          : "User,DefaultAccount,Admin,Cluster,Account,Partition,Share,Priority,"
                                            "MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS";
    case Entity::Association:
      if (selection.without_limits) return "Cluster,Account,User,Partition";
      return "Cluster,Account,User,Partition,Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,MaxJobs,"
             "MaxTRES,MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,QOS,DefaultQOS,GrpTRESRunMins%13";
    case Entity::Cluster:
      return "Cluster,Share,GrpJobs,GrpTRES,GrpSubmit,MaxJobs,MaxTRES,MaxSubmit,MaxWall,QOS,DefaultQOS";
    case Entity::Coordinator:
    case Entity::Transaction:
    case Entity::Tres: break;
  }
  return "Type,Name%15,ID";
}

/// What a column shows: a field of the table above, or else a limit.
struct Content {
  const Field<PolicyRow>* field = nullptr;
  LimitName limit;

  std::string show(Row row) const {
    if (field != nullptr) return field->show(row);
    if (limit.tres.empty()) return format_limit(row.limits, *limit.rule);
    const auto value = find_value(row.limits, limit.rule->limit, limit.tres);
    return value ? std::to_string(*value) : "";
  }
};

Result<Content> find_content(std::string_view word) {
  for (const Spelling spelling : {Spelling::Whole, Spelling::Abbreviated}) {
    if (const auto limit = find_limit_name(word, spelling)) return Content{nullptr, *limit};
    for (const Field<PolicyRow>& field : fields) {
      if (spelling == Spelling::Whole ? is_one_of(word, field.names) : abbreviates(word, field.names)) {
        return Content{&field};
      }
    }
  }
  return fail_plainly(compose("Unknown field '{}'", word));
}

/// Room for a typical value.
std::size_t value_width(const LimitName& limit) {
  if (limit.tres.empty() && limit.rule->per_tres()) return 13;
  if (limit.tres.empty()) return limit.rule->is_duration() ? 11 : 7;
  if (limit.rule->measure != Measure::Tres) return 11;
  return limit.tres == "mem" ? 7 : 8;
}

/// `MaxJobs` and `MaxJobsPU` are one limit, whose header follows the spelling that was asked for.
Owner owner_meant(std::string_view word, const LimitRule& rule) {
  const std::string lower = lower_case(word);
  const bool says_per_user = lower.ends_with("pu") && !lower.ends_with("cpu");
  return says_per_user || lower.find("peru") != std::string::npos || !rule.for_associations() ? Owner::Qos
                                                                                              : Owner::Association;
}

void lay_out(Column& column, const Content& content, const PolicySelection& selection) {
  column.header = content.field != nullptr
                      ? content.field->header
                      : limit_header(content.limit, owner_meant(column.field, *content.limit.rule));
  if (column.width != 0) return;
  column.width =
      content.field != nullptr ? content.field->trait : std::max(column.header.size(), value_width(content.limit));
  if (selection.as_tree && column.header == "Account") {
    column.width *= 2;
    column.right_aligned = false;
  }
}

}  // namespace

void apply_style(Layout& layout, const AccountingLine& line) {
  AccountingStyle{line.no_header, line.parsable, line.parsable_without_end}.apply(layout);
}

Result<> print_policy_table(Output& output, const PolicyInfo& policy, const PolicySelection& selection,
                            const AccountingLine& line) {
  std::string format = selection.format;
  if (format.empty())
    format = compose("{}{}", default_format(selection), selection.with_coordinators ? ",Coordinators" : "");
  auto layout = parse_accounting_format(format);
  TRESTLE_TRY(layout);

  std::vector<Content> contents;
  for (Column& column : layout->columns) {
    const auto content = find_content(column.field);
    TRESTLE_TRY(content);
    contents.push_back(*content);
    lay_out(column, *content, selection);
  }
  apply_style(*layout, line);

  const std::vector<PolicyRow> rows = policy_rows(policy, selection);
  print_table(output, std::move(*layout), rows.size(),
              [&](std::size_t row, std::size_t column) { return contents[column].show(rows[row]); });
  return {};
}

}  // namespace trestle::commands
