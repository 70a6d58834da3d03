// A line is `Kind - 'name':Key=Value:Key='Value'`. A `Parent` line names the account of the lines after it.
#include "apps/commands/requests/policy_file.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

constexpr std::size_t max_errors_listed = 20;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool opens_value(std::string_view field) {
  field = trim(field);
  return field.empty() || field.ends_with('=');
}

/// A colon also stands inside times and typed GRES, as in `MaxWall=1:00:00` and `GrpTRES=gres/gpu:a100=2`.
bool is_inside_value(std::string_view field, std::string_view rest) {
  const std::size_t equals = field.find('=');
  if (equals == std::string_view::npos) return false;
  if (!rest.empty() && rest.front() >= '0' && rest.front() <= '9') return true;
  const std::string_view item = trim(field.substr(field.find_last_of(",=") + 1));
  return starts_with_ignoring_case(item, "gres/") && item.find(':') == std::string_view::npos;
}

/// Splits at colons, and drops quotes and a comment at the end.
Result<std::vector<std::string>> split_fields(std::string_view text) {
  std::vector<std::string> fields(1);
  bool after_quotes = false;
  for (std::size_t at = 0; at < text.size() && text[at] != '#'; ++at) {
    const char letter = text[at];
    if ((letter == '\'' || letter == '"') && opens_value(fields.back())) {
      const std::size_t end = text.find(letter, at + 1);
      if (end == std::string_view::npos) return fail("a quote is not closed");
      fields.back().append(text.substr(at + 1, end - at - 1));
      at = end;
      after_quotes = true;
    } else if (letter == ':' && (after_quotes || !is_inside_value(fields.back(), text.substr(at + 1)))) {
      fields.emplace_back();
      after_quotes = false;
    } else {
      fields.back().push_back(letter);
    }
  }
  return fields;
}

class FileReader {
 public:
  explicit FileReader(std::string_view cluster) : cluster_(cluster) {}

  Result<> read(std::string_view text, std::uint32_t number) {
    number_ = number;
    if (!is_policy_line(text))
      return fail("a line opens with Cluster, Parent, Account, User or QOS, a dash and a name");
    const std::size_t dash = text.find('-');
    const std::string_view kind = trim(text.substr(0, dash));
    const auto fields = split_fields(text.substr(dash + 1));
    TRESTLE_TRY(fields);
    const std::string name(trim(fields->front()));
    if (name.empty()) return fail("the name is missing");
    if (is_one_of(kind, "Parent")) {
      parent_ = name;
      return fields->size() == 1 ? Result<>() : fail("a Parent line takes no settings");
    }
    auto edit = open_edit(kind, name);
    TRESTLE_TRY(edit);
    for (const std::string& field : std::span(*fields).subspan(1)) TRESTLE_TRY(read_field(*edit, trim(field)));
    if (edit->entity == PolicyEntity::Qos && !edit->preempts.empty()) {
      postponed_.push_back(
          {number_, {.verb = PolicyVerb::Modify, .names = edit->names, .preempts = std::exchange(edit->preempts, {})}});
    }
    const bool names_holders = edit->entity == PolicyEntity::Qos && !edit->accounts.empty();
    (names_holders ? postponed_ : file_.lines).push_back({number_, std::move(*edit)});
    return {};
  }

  LoadPolicy finish() && {
    std::ranges::move(postponed_, std::back_inserter(file_.lines));
    return std::move(file_);
  }

 private:
  Result<EditPolicy> open_edit(std::string_view kind, const std::string& name) const {
    if (is_one_of(kind, "QOS")) return EditPolicy{.names = {name}};
    // A cluster's settings are those of the root of its tree.
    if (is_one_of(kind, "Cluster Machine")) {
      return EditPolicy{
          .entity = PolicyEntity::Account, .names = {"root"}, .clusters = {cluster_.empty() ? name : cluster_}};
    }
    if (parent_.empty()) return fail("a Parent line must come first");
    if (is_one_of(kind, "User"))
      return EditPolicy{.entity = PolicyEntity::User, .names = {name}, .accounts = {parent_}};
    return EditPolicy{.entity = PolicyEntity::Account, .names = {name}, .parent = parent_};
  }

  Result<> read_field(EditPolicy& edit, std::string_view field) {
    if (field.empty()) return {};
    Setting setting = Setting::of(field);
    setting.key = trim(setting.key);
    setting.value = trim(setting.value);
    if (edit.entity == PolicyEntity::Qos && is_one_of(setting.key, "Account User")) {
      (is_one_of(setting.key, "User") ? edit.users : edit.accounts).emplace_back(setting.value);
      return {};
    }
    if (edit.entity != PolicyEntity::User || setting.operation != Operator::Assign)
      return apply_setting(edit, setting, field);
    // Each of a user's lines repeats these two.
    const bool is_of_user = abbreviates(setting.key, "DefaultAccount", 8) || abbreviates(setting.key, "Coordinator", 3);
    if (is_of_user &&
        std::exchange(latest_values_[{edit.names[0], lower_case(setting.key)}], std::string(field)) == field)
      return {};
    if (abbreviates(setting.key, "Partition", 4)) {
      edit.partitions = split_list(setting.value);
    } else if (abbreviates(setting.key, "DefaultAccount", 8)) {
      postponed_.push_back({number_,
                            {.verb = PolicyVerb::Modify,
                             .entity = PolicyEntity::User,
                             .names = edit.names,
                             .default_account = std::string(setting.value)}});
    } else if (abbreviates(setting.key, "Coordinator", 3)) {
      postponed_.push_back({number_,
                            {.verb = PolicyVerb::Modify,
                             .entity = PolicyEntity::Account,
                             .names = split_list(setting.value),
                             .coordinators = {.add = edit.names}}});
    } else {
      return apply_setting(edit, setting, field);
    }
    return {};
  }

  std::string cluster_;
  std::string parent_;
  std::uint32_t number_ = 0;
  LoadPolicy file_;
  std::map<std::pair<std::string, std::string>, std::string> latest_values_;  // By user and key.
  std::vector<PolicyLine> postponed_;  // They may name accounts or QOS that come later in the file.
};

}  // namespace

Result<FileArguments> parse_file_arguments(const AccountingLine& line) {
  FileArguments arguments;
  const bool is_dump = line.action == AccountingAction::Dump;
  for (const std::string_view word : line.arguments) {
    const Setting setting = unquoted_setting(word);
    const bool is_bare = setting.operation == Operator::None;
    if (!is_dump && is_one_of(word, "clean")) {
      arguments.is_clean = true;
      continue;
    }
    std::string* target = is_bare ? (is_dump ? &arguments.cluster : &arguments.path) : nullptr;
    if (!is_bare && abbreviates(setting.key, "File")) target = &arguments.path;
    if (!is_bare && abbreviates(setting.key, "Cluster")) target = &arguments.cluster;
    if (target == nullptr || !target->empty()) return fail_plainly(compose(" Unknown option: {}", word));
    *target = is_bare ? word : setting.value;
  }
  if (is_dump && arguments.cluster.empty()) return fail_plainly(" We need a cluster to dump.");
  if (!is_dump && arguments.path.empty()) return fail_plainly(" No filename given, specify one with file=''");
  return arguments;
}

bool is_policy_line(std::string_view text) {
  const std::size_t dash = text.find('-');
  return dash != std::string_view::npos &&
         is_one_of(trim(text.substr(0, dash)), "Cluster Machine Parent Account Project User QOS");
}

std::vector<std::string> unused_settings(const LoadPolicy& file) {
  std::set<std::string> seen;
  std::vector<std::string> warnings;
  for (const PolicyLine& line : file.lines) {
    for (const std::string& name : line.edit.unused) {
      if (seen.insert(lower_case(name)).second)
        warnings.push_back(compose("line {}: {} is not used", line.number, name));
    }
  }
  return warnings;
}

Result<LoadPolicy> parse_policy_file(std::string_view text, std::string_view cluster) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.find('\0') != std::string_view::npos) return fail("this is not a text file in UTF-8");
  FileReader reader(cluster);
  std::vector<std::string> errors;
  for (std::uint32_t number = 1; !text.empty() && errors.size() < max_errors_listed; ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = trim(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
    if (line.empty() || line.starts_with('#')) continue;
    if (const auto read = reader.read(line, number); !read) {
      errors.push_back(compose("line {}: {:.200}", number, trim(read.error().detail)));
    }
  }
  if (!errors.empty()) return fail(join(errors, "\n"));
  return std::move(reader).finish();
}

}  // namespace trestle::commands
