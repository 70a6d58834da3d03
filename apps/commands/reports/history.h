// What `sacct` prints: a row for each job or run, and one for the batch step of each that started.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/reports/table.h"
#include "apps/commands/requests/history.h"

namespace trestle::commands {

struct HistoryStyle {
  Time now{};
  std::string time_pattern;
  std::string cluster;
  char unit = 0;
  bool expands_patterns = false;
};

struct HistoryRow {
  const JobInfo* job = nullptr;
  const HistoryStyle* style = nullptr;
  std::optional<TaskIndex> index;  ///< If it stands for one task of an array.
  bool is_step = false;

  /// `7`, `7_3`, `7_[4-9%2]` or `7_3.batch`.
  std::string id() const;
  JobState state() const;
  std::string reason() const;
  std::uint32_t exit_status() const;
  std::uint32_t exit_signal() const;

  std::optional<Time> eligible() const;
  Seconds waited() const;
  Seconds elapsed() const;

  std::uint32_t nodes() const { return is_step ? 1 : job->nodes; }
  std::string node_list() const;
  std::uint32_t held_cpus() const;
  std::vector<TresAmount> held_tres() const;
  std::int64_t requested(std::string_view tres) const;
  StreamPaths streams() const;
};

/// In order of job, index and run. The rows point into `jobs`.
Result<std::vector<HistoryRow>> history_rows(std::span<const JobInfo> jobs, const HistoryLine& line,
                                             const HistoryStyle& style);

/// Makes a job look as it did within the period, for `--truncate`.
void cut_to_period(JobInfo& job, Time since, Time until);

struct HistoryField {
  enum class Shown { Always, ForJobs };
  enum class Needs { Nothing, Share, Details, Cluster };  ///< `Share` is the details, for a step's row only.

  std::string_view name;
  int width = 0;                                     ///< Negative for text that starts at the left.
  std::string (*text)(const HistoryRow&) = nullptr;  ///< Null for what Trestle does not record.
  Shown shown = Shown::Always;
  Needs needs = Needs::Nothing;
};

std::span<const HistoryField> history_fields();

class HistoryTable {
 public:
  static Result<HistoryTable> of(const HistoryLine& line);

  bool needs(HistoryField::Needs what) const;
  void print(Output& output, std::span<const HistoryRow> rows) const;

 private:
  Layout layout_;
  std::vector<const HistoryField*> fields_;
};

void print_history_json(Output& output, std::span<const HistoryRow> rows);

}  // namespace trestle::commands
