// `sinfo`: lists partitions, nodes and reservations.
#include "apps/commands/programs/listing.h"
#include "apps/commands/reports/nodes.h"
#include "apps/commands/requests/job_filters.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

/// `idle,mixed` picks the nodes in either state, `idle&drain` those in both, and `~idle` those that are not.
struct StateFilter {
  struct Term {
    NodeTest test;
    bool is_negated;
  };

  std::vector<Term> terms;
  bool needs_all = false;

  bool picks(const NodeInfo& node) const {
    const auto holds = [&](const Term& term) { return term.test(node) != term.is_negated; };
    return terms.empty() || (needs_all ? std::ranges::all_of(terms, holds) : std::ranges::any_of(terms, holds));
  }
};

struct InfoOptions : CommonOptions, ListingOptions {
  std::vector<std::string> partitions;
  std::vector<std::string> nodes;
  StateFilter states;
  bool all = false;
  bool with_future = false;
  bool by_node = false;
  bool is_summary = false;
  bool lists_reasons = false;
  bool lists_reservations = false;
  bool exact = false;
  bool only_silent = false;
  bool only_responding = false;

  /// `nodes` must be sorted.
  bool picks(const NodeInfo& node) const {
    if (node.responding ? only_silent : only_responding) return false;
    if (lists_reasons && node.note.is_in_service()) return false;
    if (!with_future && is_future(node)) return false;
    return (nodes.empty() || std::ranges::binary_search(nodes, node.config.name)) && states.picks(node);
  }
};

Result<> choose_node_states(InfoOptions& options, const Given& given) {
  StateFilter filter{.needs_all = given.value.find('&') != std::string_view::npos};
  for (std::string_view name : split(given.value, filter.needs_all ? '&' : ',')) {
    const bool is_negated = name.starts_with('~');
    const NodeTest test = find_node_state(trim(name.substr(is_negated ? 1 : 0)));
    if (test == nullptr) return fail(compose("Bad state string: \"{}\"", name));
    options.with_future |= !is_negated && test == find_node_state("future");
    filter.terms.push_back({test, is_negated});
  }
  if (filter.terms.empty()) return given.invalid("a list of states");
  options.states = std::move(filter);
  return {};
}

Result<> hide_unlisted(InfoOptions& options, const Given&) {
  options.all = false;
  return {};
}

constexpr Option<InfoOptions> table[] = {
    {"all", 'a', {}, "SINFO_ALL", set_flag<&InfoOptions::all>, "also hidden partitions, and those of other groups"},
    {"hide", 0, {}, {}, hide_unlisted},
    {"future", 'F', {}, "SINFO_FUTURE", set_flag<&InfoOptions::with_future>, "also nodes configured as FUTURE"},
    {"dead", 'd', {}, {}, set_flag<&InfoOptions::only_silent>, "only nodes that do not respond"},
    {"responding", 'r', {}, {}, set_flag<&InfoOptions::only_responding>, "only nodes that respond"},
    {"nodes", 'n', "HOSTS", {}, set_parsed<hosts_of, &InfoOptions::nodes>, "only these nodes"},
    {"partition", 'p', "LIST", "SINFO_PARTITION", set_names<&InfoOptions::partitions>, "only these partitions"},
    {"states", 't', "LIST", {}, choose_node_states, "only nodes in these states"},
    {"Node", 'N', {}, {}, set_flag<&InfoOptions::by_node>, "a row for each node and partition"},
    {"exact", 'e', {}, {}, set_flag<&InfoOptions::exact>, "group only nodes of one size"},
    {"list-reasons", 'R', {}, {}, set_flag<&InfoOptions::lists_reasons>, "say why nodes are down or drained"},
    {"reservation", 'T', {}, {}, set_flag<&InfoOptions::lists_reservations>, "list reservations"},
    {"long", 'l', {}, {}, set_flag<&InfoOptions::is_long>, "show more columns"},
    {"summarize", 's', {}, {}, set_flag<&InfoOptions::is_summary>, "a row for each partition"},
    {"Format", 'O', "FIELDS", {}, set_format<true>, "fields by name: NodeList:10,StateLong"},
    {"format", 'o', "FORMAT", "SINFO_FORMAT", set_format<false>, "fields by letter: '%10N %T'"},
    {"noheader", 'h', {}, {}, set_flag<&InfoOptions::no_header>, "print no header"},
    {"sort", 'S', "FIELDS", "SINFO_SORT", set_text<&InfoOptions::sort>, "sort by these letters; - reverses one"},
    {"iterate", 'i', "SECONDS", {}, set_interval, "list again and again"},
    {"json", 0, "[]", {}, set_flag<&InfoOptions::json>, "print JSON"},
    {"clusters", 'M', "LIST", "SLURM_CLUSTERS", set_names<&InfoOptions::clusters>, "this cluster's name, or all"},
    {"help", 0, {}, {}, ask_for_help, "show this text"},
    {"usage", 0, {}, {}, ask_for_help},
    {"version", 'V', {}, {}, ask_for_version, "show the version"},
    // There is one cluster, and sizes are in MiB.
    {"local", 0, {}, "SINFO_LOCAL", already_so},
    {"noconvert", 0, {}, {}, already_so},
    {"verbose", 'v', {}, {}, report_unused},
    {"federation"},
    {"yaml", 0, "[PARSER]"},
};

/// `--json` groups only the nodes that agree in all that it prints.
constexpr std::string_view json_fields =
    "PartitionName,StateComplete,Reason,TimeStamp,User,Comment,Reservation,Features,Gres,GresUsed,AllocMem,CPUs,Memory,"
    "Disk,Weight,SocketCoreThread";

std::string_view default_format(const InfoOptions& options) {
  if (options.is_summary) return "%#P %.5a %.10l %.16F %N";
  if (options.lists_reasons) return options.is_long ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N";
  if (options.by_node) {
    return options.is_long ? "%#N %.6D %.#P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%#N %.6D %.#P %6t";
  }
  return options.is_long ? "%#P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %.11i %N" : "%#P %.5a %.10l %.6D %.6t %N";
}

Result<InfoOptions> parse_options(const Call& call) {
  InfoOptions options;
  const auto operands = read_options<InfoOptions>(table, call.words, call.environment, options);
  TRESTLE_TRY(operands);
  if (!operands->empty()) return stop_for(stop::usage, compose("unexpected argument '{}'", operands->front()));
  if (options.format.empty()) options.format = default_format(options);
  if (options.format_has_names && equals_ignoring_case(options.format, "all")) {
    options.format = "%all";
    options.format_has_names = false;
  }
  if (options.json) {
    options.format = json_fields;
    options.format_has_names = options.exact = true;
  }
  if (options.sort.empty()) options.sort = options.by_node ? "N" : "#P,-t";
  std::ranges::sort(options.nodes);
  return options;
}

void print_reservations(Output& output, const ClusterView& view, const InfoOptions& options) {
  if (!options.json) return print_reservation_table(output, view, !options.no_header);
  std::vector<const Reservation*> all(view.cluster.reservations.size());
  std::ranges::transform(view.cluster.reservations, all.begin(), [](const Reservation& each) { return &each; });
  print_json(output, view, all);
}

void print_nodes(Output& output, const ClusterView& view, const InfoOptions& options,
                 const Listing<NodeGroup>& listing) {
  const auto picks = [&](const NodeInfo& node) { return options.picks(node); };
  const std::vector<NodeGroup> rows =
      group_nodes(view, listing, {options.partitions, picks, options.by_node, options.exact});
  if (options.json) {
    print_json(output, view, rows);
  } else {
    listing.print(output, rows);
  }
}

Result<Exit> list_nodes(const Call& call) {
  const auto options = parse_options(call);
  TRESTLE_TRY(options);
  const auto listing = Listing<NodeGroup>::of(node_fields(), *options, "node");
  TRESTLE_TRY(listing);
  const std::string time_pattern = call.time_pattern();
  return run_listing(call, *options, *options, [&]() -> Result<Exit> {
    const auto cluster = call.ask_for<ClusterInfo>(ClusterQuery{});
    TRESTLE_TRY(cluster);
    const ClusterView view{*cluster, time_pattern, options->all};
    if (options->lists_reservations) {
      print_reservations(call.output, view, *options);
    } else {
      print_nodes(call.output, view, *options, *listing);
    }
    return Exit::Success;
  });
}

}  // namespace

constinit const Program sinfo{
    .name = "sinfo",
    .summary = "list partitions and nodes",
    .usage = "[OPTIONS]",
    .describe_options = [] { return describe_options<Option<InfoOptions>>(table); },
    .run = list_nodes,
    .examples = R"(
sinfo # list each partition's nodes by state
sinfo -N -o '%N %C %G' # list each node with its CPUs and devices
sinfo -R # say why nodes are out of service
)",
};

}  // namespace trestle::commands
