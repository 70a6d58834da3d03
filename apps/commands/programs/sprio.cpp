// `sprio`: shows what makes up the priorities of waiting jobs, or the factors' weights.
#include <cmath>
#include <limits>
#include <set>

#include "apps/commands/programs/listing.h"
#include "apps/commands/requests/job_filters.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

struct PriorityOptions : FilterOptions, TableOptions {
  bool is_long = false;
  bool is_normalised = false;
  bool shows_weights = false;
  bool awaits_ids = false;
};

/// The value is optional, so that in `-j 1,2` the list is an operand.
Result<> filter_by_id(PriorityOptions& options, const Given& given) {
  if (given.has_value()) return append_jobs(options.filter.jobs, given.value, "Invalid job id:");
  options.awaits_ids = true;
  return {};
}

constexpr Option<PriorityOptions> table[] = {
    {"jobs", 'j', "[LIST]", {}, filter_by_id, "only these jobs"},
    {"partition", 'p', "LIST", {}, filter_by<&JobFilter::partitions>, "only jobs in these partitions"},
    {"users", 'u', "LIST", {}, filter_by<&JobFilter::users>, "only jobs of these users"},
    {"format", 'o', "FORMAT", "SPRIO_FORMAT", set_format<false>, "fields by letter: '%.10i %.10Y %.10F'"},
    {"long", 'l', {}, {}, set_flag<&PriorityOptions::is_long>, "show every factor, and the user, account and QOS"},
    {"noheader", 'h', {}, {}, set_flag<&PriorityOptions::no_header>, "print no header"},
    {"norm", 'n', {}, {}, set_flag<&PriorityOptions::is_normalised>, "show the factors before their weights"},
    {"sort", 'S', "FIELDS", {}, set_text<&PriorityOptions::sort>, "sort by these letters; - reverses one"},
    {"weights", 'w', {}, {}, set_flag<&PriorityOptions::shows_weights>, "show the weights, and no job"},
    {"clusters", 'M', "LIST", "SLURM_CLUSTERS", set_names<&PriorityOptions::clusters>, "this cluster's name, or all"},
    {"help", 0, {}, {}, ask_for_help, "show this text"},
    {"usage", 0, {}, {}, ask_for_help},
    {"version", 'V', {}, {}, ask_for_version, "show the version"},
    {"local", 0, {}, "SPRIO_LOCAL", already_so},
    {"verbose", 'v', {}, {}, report_unused},
    {"federation", 0, {}, "SPRIO_FEDERATION"},
    {"sibling", 0, {}, "SPRIO_SIBLING"},
};

/// One job in one partition and QOS. Without a job, the row of weights.
struct PriorityRow {
  enum class Trait { Plain, NeedsCluster };

  const PriorityConfig* weights = nullptr;
  std::string_view cluster;
  const JobInfo* job = nullptr;
  const PriorityFactors* factors = nullptr;
};

using Row = const PriorityRow&;

template <auto Factor, auto Weight>
std::string normalised(Row row) {
  return row.job != nullptr ? compose("{:.7f}", row.factors->*Factor) : std::to_string(row.weights->*Weight);
}

template <auto Factor, auto Weight>
std::string weighted(Row row) {
  return compose("{:.0f}", (row.job != nullptr ? row.factors->*Factor : 1) * (row.weights->*Weight));
}

std::int64_t sort_key(double number) { return std::llround(std::clamp(number * 1e8, -1e18, 1e18)); }

template <auto Factor>
std::int64_t by_factor(Row row) {
  return row.job != nullptr ? sort_key(row.factors->*Factor) : 0;
}

double tres_weight(Row row, const std::string& tres) {
  const auto& all = row.weights->tres_weights;
  const auto place = std::ranges::find(all, tres, &BillingWeight::tres);
  return place != all.end() ? place->weight : 0;
}

template <bool IsWeighted>
std::string tres_factors(Row row) {
  std::vector<std::string> items;
  for (const auto& [tres, value] : row.job != nullptr ? row.factors->tres : row.weights->tres_weights) {
    if (value == 0) continue;
    items.push_back(row.job == nullptr ? compose("{}={:.10g}", tres, value)
                    : IsWeighted       ? compose("{}={:.0f}", tres, value * tres_weight(row, tres))
                                       : compose("{}={:.2f}", tres, value));
  }
  return join(items);
}

template <bool IsWeighted>
std::int64_t by_tres(Row row) {
  if (row.job == nullptr) return 0;
  double sum = 0;
  for (const auto& [tres, value] : row.factors->tres) sum += value * (IsWeighted ? tres_weight(row, tres) : 1);
  return sort_key(sum);
}

template <auto Record, auto... Path>
std::string text(Row row) {
  return row.job != nullptr ? (*(row.*Record).*....*Path) : "";
}

template <std::int64_t (*Number)(Row)>
std::string unless_weights(Row row) {
  return row.job != nullptr ? std::to_string(Number(row)) : "";
}

std::int64_t job_id(Row row) { return row.job != nullptr ? static_cast<std::int64_t>(raw(row.job->id)) : 0; }
std::int64_t priority(Row row) { return row.job != nullptr ? row.factors->priority : 0; }
std::int64_t nice(Row row) { return row.job != nullptr ? row.job->settings.nice : 0; }

std::string normalised_priority(Row row) {
  constexpr double highest = std::numeric_limits<std::uint32_t>::max();
  return row.job != nullptr ? compose("{:.14f}", row.factors->priority / highest) : "";
}

template <auto Factor, auto Weight>
constexpr Field<PriorityRow> factor_field(char letter, std::string_view header) {
  const bool is_weighted = letter <= 'Z';
  return {{}, letter, header, is_weighted ? weighted<Factor, Weight> : normalised<Factor, Weight>, by_factor<Factor>};
}

constexpr auto age = factor_field<&PriorityFactors::age, &PriorityConfig::age_weight>;
constexpr auto association = factor_field<&PriorityFactors::association, &PriorityConfig::association_weight>;
constexpr auto fair_share = factor_field<&PriorityFactors::fair_share, &PriorityConfig::fair_share_weight>;
constexpr auto job_size = factor_field<&PriorityFactors::size, &PriorityConfig::size_weight>;
constexpr auto partition = factor_field<&PriorityFactors::partition_factor, &PriorityConfig::partition_weight>;
constexpr auto qos = factor_field<&PriorityFactors::qos_factor, &PriorityConfig::qos_weight>;

// clang-format off
constexpr Field<PriorityRow> fields[] = {
    age('a', "AGE"), age('A', "AGE"),
    association('b', "ASSOC"), association('B', "ASSOC"),
    fair_share('f', "FAIRSHARE"), fair_share('F', "FAIRSHARE"),
    job_size('j', "JOBSIZE"), job_size('J', "JOBSIZE"),
    partition('p', "PARTITION"), partition('P', "PARTITION"),
    qos('q', "QOS"), qos('Q', "QOS"),
    {{}, 't', "TRES", tres_factors<false>, by_tres<false>},
    {{}, 'T', "TRES", tres_factors<true>, by_tres<true>},
    {{}, 'y', "PRIORITY", normalised_priority, priority},
    {{}, 'Y', "PRIORITY", unless_weights<priority>, priority},
    {{}, 'c', "CLUSTER", [](Row row) { return std::string(row.cluster); }, {}, PriorityRow::Trait::NeedsCluster},
    {{}, 'i', "JOBID", [](Row row) { return row.job != nullptr ? std::to_string(job_id(row)) : "Weights"; }, job_id},
    {{}, 'n', "QOSNAME", text<&PriorityRow::factors, &PriorityFactors::qos>},
    {{}, 'N', "NICE", unless_weights<nice>, nice},
    {{}, 'o', "ACCOUNT", text<&PriorityRow::job, &JobInfo::settings, &JobSettings::account>},
    {{}, 'r', "PARTITION", text<&PriorityRow::factors, &PriorityFactors::partition>},
    {{}, 'u', "USER", text<&PriorityRow::job, &JobInfo::user>},
    // No job has a site factor, whose weight is always 1.
    {{}, 'S', "SITE", nullptr, [](Row row) -> std::int64_t { return row.job != nullptr ? 0 : 1; }},
};
// clang-format on

/// The short form has the factors that have a weight.
std::string default_format(const PriorityOptions& options, const PriorityConfig& weights) {
  const bool is_long = options.is_long;
  std::string format = "%.15i %9r";
  const auto add = [&](bool is_wanted, std::string_view weighted_form, std::string_view normalised_form) {
    const std::string_view form = options.is_normalised ? normalised_form : weighted_form;
    if ((is_wanted || is_long) && !form.empty()) format.append(" ").append(form);
  };
  add(!options.filter.users.empty(), "%.8u", "%.8u");
  add(false, "%.8o", "%.8o");
  add(true, "%.10Y %.10S", "%10y");
  add(weights.age_weight > 0, "%.10A", "%10a");
  add(weights.association_weight > 0, "%.10B", "%10b");
  add(weights.fair_share_weight > 0, "%.10F", "%10f");
  add(weights.size_weight > 0, "%.10J", "%10j");
  add(weights.partition_weight > 0, "%.10P", "%10p");
  add(false, "%.10n", "%10n");
  add(weights.qos_weight > 0, "%.10Q", "%10q");
  add(false, "%.11N", "");
  add(!weights.tres_weights.empty(), "%.20T", "%20t");
  return format;
}

std::vector<PriorityRow> job_rows(const JobList& list, const JobFilter& filter, std::string_view cluster) {
  std::vector<PriorityRow> rows;
  // Parts of an array share its id, and get rows of their own only where they differ.
  std::set<std::tuple<JobId, std::string_view, std::string_view, std::uint32_t>> parts;
  for (const JobInfo& job : list.jobs) {
    for (const PriorityFactors& factors : job.factors) {
      if (!filter.partitions.empty() && std::ranges::count(filter.partitions, factors.partition) == 0) continue;
      if (job.indices.empty() || parts.emplace(job.id, factors.partition, factors.qos, factors.priority).second)
        rows.push_back({&list.weights, cluster, &job, &factors});
    }
  }
  return rows;
}

Result<PriorityOptions> parse_options(const Call& call) {
  PriorityOptions options;
  const auto operands = read_options<PriorityOptions>(table, call.words, call.environment, options);
  TRESTLE_TRY(operands);
  for (const std::string_view list : *operands) {
    if (!options.awaits_ids) return fail(compose("Unrecognized option: {}", list));
    TRESTLE_TRY(append_jobs(options.filter.jobs, list, "Invalid job id:"));
  }
  options.filter.states = {JobState::Pending};
  // The weights come with any list of jobs, and this one is empty.
  if (options.shows_weights) options.filter.jobs = {{JobId{std::numeric_limits<std::int64_t>::max()}}};
  options.sort += ",i";
  return options;
}

Result<Exit> show_priorities(const Call& call) {
  auto options = parse_options(call);
  TRESTLE_TRY(options);
  const auto named_cluster = call.accept(*options);
  TRESTLE_TRY(named_cluster);
  const auto list = call.ask_for<JobList>(JobsQuery{.filter = options->filter, .with_factors = true});
  TRESTLE_TRY(list);
  if (!list->weights.is_multifactor) return fail("priorities have no factors under PriorityType=priority/basic");
  if (options->format.empty()) options->format = default_format(*options, list->weights);
  const auto listing = Listing<PriorityRow>::of(fields, *options, "job");
  TRESTLE_TRY(listing);

  std::string cluster;
  if (listing->uses(PriorityRow::Trait::NeedsCluster)) {
    const auto name = call.accept({.clusters = {"all"}});
    TRESTLE_TRY(name);
    cluster = name->value_or("");
  }
  std::vector<PriorityRow> rows = job_rows(*list, options->filter, cluster);
  if (options->shows_weights) rows = {{&list->weights, cluster}};
  if (rows.empty() && !options->filter.jobs.empty()) {
    call.output.line("Unable to find jobs matching user/id(s) specified");
  } else {
    listing->print(call.output, rows);
  }
  return Exit::Success;
}

}  // namespace

constinit const Program sprio{
    .name = "sprio",
    .summary = "show what makes up the priorities of waiting jobs",
    .usage = "[OPTIONS]",
    .describe_options = [] { return describe_options<Option<PriorityOptions>>(table); },
    .run = show_priorities,
    .examples = R"(
sprio -j 7 # show the parts of a job's priority
sprio --weights # show the weight of each factor
)",
};

}  // namespace trestle::commands
