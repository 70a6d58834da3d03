// The fields of `sacct`.
#include <algorithm>
#include <cstdlib>

#include "apps/commands/reports/history.h"
#include "apps/commands/reports/job_text.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

using Row = HistoryRow;
using Shown = HistoryField::Shown;
using Needs = HistoryField::Needs;

template <auto Member>
std::string setting(const Row& row) {
  return row.job->settings.*Member;
}

template <auto Span>
std::string duration(const Row& row) {
  return format_long_duration(std::invoke(Span, row));
}

template <auto Span>
std::string seconds(const Row& row) {
  return std::to_string(std::invoke(Span, row).count());
}

Seconds cpu_time(const Row& row) { return row.elapsed() * row.held_cpus(); }
Seconds waited_cpu_time(const Row& row) { return row.waited() * row.job->cpus; }
std::string cpus_text(const Row& row) { return std::to_string(row.held_cpus()); }
std::string minutes_text(Seconds limit) { return std::to_string(std::chrono::floor<Minutes>(limit).count()); }

std::string licenses(const Row& row) {
  const Resources& asked = row.job->settings.resources;
  return asked.licenses.empty() ? "" : licenses_text(asked);
}

std::string time_text(const Row& row, std::optional<Time> time, std::string_view absent = "Unknown") {
  return time ? local_time_text(*time, row.style->time_pattern.c_str()) : std::string(absent);
}

std::string state_text(const Row& row) {
  const std::optional<Uid> by = row.job->cancelled_by;
  if (row.state() == JobState::Cancelled && by && !row.is_step) return compose("CANCELLED by {}", *by);
  return std::string(state_name(row.state()));
}

std::string size_text(const Row& row, Mebibytes size) {
  const char unit = row.style->unit;
  if (unit == 0 || size == 0) return format_memory(size);
  if (unit == 'K') return compose("{}K", size * 1024);
  const std::int64_t one = std::int64_t{1} << (10 * std::string_view("MGTP").find(unit));
  if (size % one == 0) return compose("{}{}", size / one, unit);
  const std::int64_t hundredths = (size * 100 + one / 2) / one;
  return compose("{}.{:02}{}", hundredths / 100, hundredths % 100, unit);
}

std::string tres_text(const Row& row, std::span<const TresAmount> unsorted) {
  std::vector<TresAmount> amounts(unsorted.begin(), unsorted.end());
  std::ranges::sort(amounts, {}, &TresAmount::name);
  std::string text;
  for (const auto& [name, amount] : amounts) {
    text.append(text.empty() ? "" : ",").append(name).append("=");
    text += name == "mem" ? size_text(row, amount) : std::to_string(amount);
  }
  return text;
}

// In alphabetical order, which settles what an abbreviation means.
constexpr HistoryField fields[] = {
    {"Account", 10, setting<&JobSettings::account>},
    {"AdminComment", 15, setting<&JobSettings::admin_comment>, Shown::ForJobs},
    {"AllocCPUS", 10, cpus_text, Shown::Always, Needs::Share},
    {"AllocNodes", 10, [](const Row& row) { return std::to_string(row.job->has_started ? row.nodes() : 0); }},
    {"AllocTRES", 10, [](const Row& row) { return tres_text(row, row.held_tres()); }, Shown::Always, Needs::Details},
    {"AssocID", 7},
    {"AveCPU", 10},
    {"AveCPUFreq", 10},
    {"AveDiskRead", 14},
    {"AveDiskWrite", 14},
    {"AvePages", 10},
    {"AveRSS", 10},
    {"AveVMSize", 10},
    {"BlockID", 16},
    {"Cluster", 10, [](const Row& row) { return row.style->cluster; }, Shown::Always, Needs::Cluster},
    {"Comment", 14, setting<&JobSettings::comment>, Shown::ForJobs},
    {"Constraints", 19, [](const Row& row) { return row.job->settings.resources.constraint; }, Shown::ForJobs},
    {"ConsumedEnergy", 14},
    {"ConsumedEnergyRaw", 17},
    {"Container", 19},
    {"CPUTime", 10, duration<cpu_time>, Shown::Always, Needs::Share},
    {"CPUTimeRAW", 10, seconds<cpu_time>, Shown::Always, Needs::Share},
    {"DBIndex", 10},
    {"DerivedExitCode", 15},
    {"Elapsed", 10, duration<&Row::elapsed>},
    {"ElapsedRaw", 10, seconds<&Row::elapsed>},
    {"Eligible", 19, [](const Row& row) { return time_text(row, row.eligible()); }},
    {"End", 19, [](const Row& row) { return time_text(row, row.job->end_time); }},
    {"ExitCode", 8, [](const Row& row) { return compose("{}:{}", row.exit_status(), row.exit_signal()); }},
    {"Extra", 19},
    {"FailedNode", 10},
    {"Flags", 19},
    {"GID", 6, [](const Row& row) { return std::to_string(row.job->gid); }, Shown::ForJobs},
    {"Group", 9, [](const Row& row) { return row.job->group; }, Shown::ForJobs},
    {"JobID", -12, [](const Row& row) { return row.id(); }},
    {"JobIDRaw", -12, [](const Row& row) { return compose("{}{}", raw(row.job->id), row.is_step ? ".batch" : ""); }},
    {"JobName", 10, [](const Row& row) { return row.is_step ? "batch" : row.job->settings.name; }},
    {"Layout", 9},
    {"Licenses", 10, licenses, Shown::ForJobs},
    {"MaxDiskRead", 12},
    {"MaxDiskReadNode", 15},
    {"MaxDiskReadTask", 15},
    {"MaxDiskWrite", 12},
    {"MaxDiskWriteNode", 16},
    {"MaxDiskWriteTask", 16},
    {"MaxPages", 8},
    {"MaxPagesNode", 12},
    {"MaxPagesTask", 14},
    {"MaxRSS", 10},
    {"MaxRSSNode", 10},
    {"MaxRSSTask", 10},
    {"MaxVMSize", 10},
    {"MaxVMSizeNode", 14},
    {"MaxVMSizeTask", 14},
    {"McsLabel", 12},
    {"MinCPU", 10},
    {"MinCPUNode", 10},
    {"MinCPUTask", 10},
    {"NCPUS", 10, cpus_text, Shown::Always, Needs::Share},
    {"NNodes", 8, [](const Row& row) { return std::to_string(row.nodes()); }},
    {"NodeList", 15, [](const Row& row) { return row.node_list(); }},
    {"NTasks", 8, [](const Row& row) { return std::string(row.is_step ? "1" : ""); }},
    {"Partition", 10, [](const Row& row) { return join(row.job->settings.partitions); }, Shown::ForJobs},
    {"Planned", 10, duration<&Row::waited>, Shown::ForJobs},
    {"PlannedCPU", 10, duration<waited_cpu_time>, Shown::ForJobs},
    {"PlannedCPURAW", 10, seconds<waited_cpu_time>, Shown::ForJobs},
    {"Priority", 10, [](const Row& row) { return row.job->end_time ? "" : std::to_string(row.job->priority); },
     Shown::ForJobs},
    {"QOS", 10, setting<&JobSettings::qos>, Shown::ForJobs},
    {"QOSRAW", 6},
    {"Reason", 22, [](const Row& row) { return row.reason(); }, Shown::ForJobs},
    {"ReqCPUFreq", 10},
    {"ReqCPUFreqGov", 13},
    {"ReqCPUFreqMax", 13},
    {"ReqCPUFreqMin", 13},
    {"ReqCPUS", 8, [](const Row& row) { return row.is_step ? cpus_text(row) : std::to_string(row.requested("cpu")); },
     Shown::Always, Needs::Details},
    {"ReqMem", 10, [](const Row& row) { return size_text(row, row.requested("mem")); }, Shown::ForJobs, Needs::Details},
    {"ReqNodes", 8, [](const Row& row) { return std::to_string(row.is_step ? 1 : row.requested("node")); },
     Shown::Always, Needs::Details},
    {"ReqReservation", 20, setting<&JobSettings::reservation>, Shown::ForJobs},
    {"ReqTRES", 10, [](const Row& row) { return tres_text(row, requested_tres(*row.job)); }, Shown::ForJobs,
     Needs::Details},
    {"Reservation", 20, [](const Row& row) { return row.job->has_started ? row.job->settings.reservation : ""; },
     Shown::ForJobs},
    {"ReservationId", 8},
    {"Reserved", 10, duration<&Row::waited>, Shown::ForJobs},
    {"Restarts", 8, [](const Row& row) { return std::to_string(row.job->settings.restarts); }, Shown::ForJobs},
    {"ResvCPU", 10, duration<waited_cpu_time>, Shown::ForJobs},
    {"ResvCPURAW", 10, seconds<waited_cpu_time>, Shown::ForJobs},
    {"Start", 19,
     [](const Row& row) { return time_text(row, row.job->start_time, row.job->end_time ? "None" : "Unknown"); }},
    {"State", 10, state_text},
    {"StdErr", 20, [](const Row& row) { return row.streams().error; }, Shown::ForJobs, Needs::Details},
    {"StdIn", 20, [](const Row& row) { return row.streams().input; }, Shown::ForJobs, Needs::Details},
    {"StdOut", 20, [](const Row& row) { return row.streams().output; }, Shown::ForJobs, Needs::Details},
    {"Submit", 19,
     [](const Row& row) { return time_text(row, row.is_step ? row.job->start_time : row.job->submit_time); }},
    {"SubmitLine", 20},
    {"Suspended", 10, [](const Row& row) { return format_long_duration(row.job->suspended_for); }},
    {"SystemComment", 15},
    {"SystemCPU", 10},
    {"Timelimit", 10, [](const Row& row) { return limit_text(time_limit(*row.job), format_long_duration); },
     Shown::ForJobs},
    {"TimelimitRaw", 10, [](const Row& row) { return limit_text(time_limit(*row.job), minutes_text); }, Shown::ForJobs},
    {"TotalCPU", 10},
    {"TRESUsageInAve", 14},
    {"TRESUsageInMax", 14},
    {"TRESUsageInMaxNode", 18},
    {"TRESUsageInMaxTask", 18},
    {"TRESUsageInMin", 14},
    {"TRESUsageInMinNode", 18},
    {"TRESUsageInMinTask", 18},
    {"TRESUsageInTot", 14},
    {"TRESUsageOutAve", 15},
    {"TRESUsageOutMax", 15},
    {"TRESUsageOutMaxNode", 19},
    {"TRESUsageOutMaxTask", 19},
    {"TRESUsageOutMin", 15},
    {"TRESUsageOutMinNode", 19},
    {"TRESUsageOutMinTask", 19},
    {"TRESUsageOutTot", 15},
    {"UID", 6, [](const Row& row) { return std::to_string(row.job->uid); }, Shown::ForJobs},
    {"User", 9, [](const Row& row) { return row.job->user; }, Shown::ForJobs},
    {"UserCPU", 10},
    {"WCKey", 10, [](const Row& row) { return row.job->wckey; }, Shown::ForJobs},
    {"WCKeyID", 10},
    {"WorkDir", 20, [](const Row& row) { return row.job->program ? row.job->program->work_dir : ""; }, Shown::ForJobs,
     Needs::Details},
};

const HistoryField* find_field(std::string_view word) {
  if (word.empty()) return nullptr;
  const std::string_view name = is_one_of(word, "name") ? "JobName" : word;
  const auto* found = std::ranges::find_if(
      fields, [&](const HistoryField& field) { return starts_with_ignoring_case(field.name, name); });
  return found == std::end(fields) ? nullptr : found;
}

}  // namespace

std::span<const HistoryField> history_fields() { return fields; }

Result<HistoryTable> HistoryTable::of(const HistoryLine& line) {
  const auto asked = parse_accounting_format(line.format);
  TRESTLE_TRY(asked);
  HistoryTable table;
  const auto add = [&](Column column, const HistoryField& field) {
    column.header = field.name;
    if (column.width == 0) {
      column.width = static_cast<std::size_t>(std::abs(field.width));
      column.right_aligned = field.width > 0;
    }
    table.layout_.columns.push_back(std::move(column));
    table.fields_.push_back(&field);
  };
  for (const Column& column : asked->columns) {
    if (is_one_of(column.field, "all")) {
      for (const HistoryField& field : fields) add(column, field);
    } else if (const HistoryField* field = find_field(column.field)) {
      add(column, *field);
    } else {
      return fail(compose("Invalid field requested: \"{}\"", column.field));
    }
  }
  AccountingStyle{line.no_header, line.parsable, line.parsable_without_end, line.delimiter}.apply(table.layout_);
  return table;
}

bool HistoryTable::needs(Needs what) const {
  return std::ranges::any_of(fields_, [&](const HistoryField* field) { return field->needs == what; });
}

void HistoryTable::print(Output& output, std::span<const Row> rows) const {
  print_table(output, layout_, rows.size(), [&](std::size_t row, std::size_t column) {
    const HistoryField& field = *fields_[column];
    const bool is_blank = field.text == nullptr || (rows[row].is_step && field.shown == Shown::ForJobs);
    return is_blank ? std::string() : field.text(rows[row]);
  });
}

}  // namespace trestle::commands
