// `sinfo`: lists partitions and nodes.
#include "apps/commands/programs/program.h"
#include "apps/commands/reports/nodes.h"
#include "apps/commands/requests/job_filters.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

using NodeTest = bool (*)(const NodeInfo&);

template <NodeState State>
bool is_in(const NodeInfo& node) {
  return state_of(node) == State;
}

bool is_silent(const NodeInfo& node) { return !node.responding; }
bool has_reason(const NodeInfo& node) { return !node.config.drain_reason.empty(); }

struct StateName {
  std::string_view names;
  NodeTest test;
};

constexpr StateName state_names[] = {
    {"idle", is_in<NodeState::Idle>},
    {"alloc allocated", is_in<NodeState::Allocated>},
    {"mix mixed", is_in<NodeState::Mixed>},
    {"drain", has_reason},
    {"drained", is_in<NodeState::Drained>},
    {"drng draining", is_in<NodeState::Draining>},
    {"down no_respond unk unknown", is_silent},
    {"all", [](const NodeInfo&) { return true; }},
    // States of Slurm's that no node here is ever in.
    {"cloud comp completing fail future maint planned power_down powered_down powering_down powering_up reboot resv "
     "reserved",
     [](const NodeInfo&) { return false; }},
};

struct InfoOptions : CommonOptions, TableOptions {
  std::vector<std::string> partitions;
  std::vector<std::string> nodes;
  std::vector<NodeTest> states;
  bool by_node = false;
  bool is_long = false;
  bool is_summary = false;
  bool lists_reasons = false;
  bool exact = false;
  bool only_silent = false;
  bool only_responding = false;

  bool filters_nodes() const {
    return !nodes.empty() || !states.empty() || lists_reasons || only_silent || only_responding;
  }

  /// `nodes` must be sorted.
  bool picks(const NodeInfo& node) const {
    if (node.responding ? only_silent : only_responding) return false;
    if (lists_reasons && !has_reason(node)) return false;
    if (!nodes.empty() && !std::ranges::binary_search(nodes, node.config.name)) return false;
    return states.empty() || std::ranges::any_of(states, [&](NodeTest test) { return test(node); });
  }
};

Result<std::vector<NodeTest>> states_of(const Given& given) {
  const auto names = names_of(given);
  TRESTLE_TRY(names);
  std::vector<NodeTest> tests;
  for (const std::string& name : *names) {
    const auto* known =
        std::ranges::find_if(state_names, [&](const auto& state) { return is_one_of(name, state.names); });
    if (known == std::end(state_names)) return fail(compose("Bad state string: \"{}\"", name));
    tests.push_back(known->test);
  }
  return tests;
}

constexpr Option<InfoOptions> table[] = {
    {"dead", 'd', {}, {}, set_flag<&InfoOptions::only_silent>, "only nodes that do not respond"},
    {"responding", 'r', {}, {}, set_flag<&InfoOptions::only_responding>, "only nodes that respond"},
    {"nodes", 'n', "HOSTS", {}, set_parsed<hosts_of, &InfoOptions::nodes>, "only these nodes"},
    {"partition", 'p', "LIST", "SINFO_PARTITION", set_names<&InfoOptions::partitions>, "only these partitions"},
    {"states", 't', "LIST", {}, set_parsed<states_of, &InfoOptions::states>, "only nodes in these states"},
    {"Node", 'N', {}, {}, set_flag<&InfoOptions::by_node>, "a row for each node and partition"},
    {"exact", 'e', {}, {}, set_flag<&InfoOptions::exact>, "group only nodes of one size"},
    {"list-reasons", 'R', {}, {}, set_flag<&InfoOptions::lists_reasons>, "say why nodes are drained"},
    {"long", 'l', {}, {}, set_flag<&InfoOptions::is_long>, "show more columns"},
    {"summarize", 's', {}, {}, set_flag<&InfoOptions::is_summary>, "a row for each partition"},
    {"Format", 'O', "FIELDS", {}, set_format<true>, "fields by name: NodeList:10,StateLong"},
    {"format", 'o', "FORMAT", "SINFO_FORMAT", set_format<false>, "fields by letter: '%10N %T'"},
    {"noheader", 'h', {}, {}, set_flag<&InfoOptions::no_header>, "print no header"},
    {"sort", 'S', "FIELDS", "SINFO_SORT", set_text<&InfoOptions::sort>, "sort by these letters; - reverses one"},
    {"clusters", 'M', "LIST", {}, set_names<&InfoOptions::clusters>, "this cluster's name, or all"},
    {"help", 0, {}, {}, ask_for_help, "show this text"},
    {"usage", 0, {}, {}, ask_for_help},
    {"version", 'V', {}, {}, ask_for_version, "show the version"},
    // There is one cluster, no partition is hidden, and sizes are in MiB.
    {"all", 'a', {}, {}, already_so},
    {"hide", 0, {}, {}, already_so},
    {"local", 0, {}, {}, already_so},
    {"noconvert", 0, {}, {}, already_so},
    {"verbose", 'v', {}, {}, report_unused},
    {"federation"},
    {"future", 'F'},
    {"iterate", 'i', "SECONDS"},
    {"json", 0, "[PARSER]"},
    {"reservation", 'T'},
    {"yaml", 0, "[PARSER]"},
};

std::string_view default_format(const InfoOptions& options) {
  if (options.is_summary) return "%#P %.5a %.10l %.16F %N";
  if (options.lists_reasons) return options.is_long ? "%20E %12u %19H %6t %N" : "%20E %9u %19H %N";
  if (options.by_node) {
    return options.is_long ? "%#N %.6D %.#P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%#N %.6D %.#P %6t";
  }
  return options.is_long ? "%#P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N" : "%#P %.5a %.10l %.6D %.6t %N";
}

Result<InfoOptions> parse_options(const Call& call) {
  InfoOptions options;
  const auto operands = read_options<InfoOptions>(table, call.words, call.environment, options);
  TRESTLE_TRY(operands);
  if (!operands->empty()) return stop_for(stop::usage, compose("unexpected argument '{}'", operands->front()));
  if (options.format.empty()) options.format = default_format(options);
  if (options.sort.empty()) options.sort = options.by_node || options.lists_reasons ? "N" : "#P,-t";
  std::ranges::sort(options.nodes);
  return options;
}

Result<Exit> list_nodes(const Call& call) {
  const auto options = parse_options(call);
  TRESTLE_TRY(options);
  const auto listing = Listing<NodeGroup>::of(node_fields(), *options, "node");
  TRESTLE_TRY(listing);
  const auto named_cluster = call.accept(*options);
  TRESTLE_TRY(named_cluster);
  const auto cluster = call.ask_for<ClusterInfo>(ClusterQuery{});
  TRESTLE_TRY(cluster);

  if (!options->no_header && *named_cluster) call.output.line(compose("CLUSTER: {}", cluster->name));
  if (!options->no_header && options->is_long) call.output.line(date_line());
  NodeSelection selection{options->partitions, nullptr, options->by_node, options->exact};
  if (options->filters_nodes()) selection.picks = [&](const NodeInfo& node) { return options->picks(node); };
  print_node_table(call.output, *cluster, *listing, selection);
  return Exit::Success;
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
