// The wording of a job's values, for both its row in the queue and its record.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/reports/jobs.h"

namespace trestle::commands {

/// The local time in the row's style, or `absent`.
std::string time_text(const JobRow& row, std::optional<Time> time, std::string_view absent);

/// `UNLIMITED`, or the limit as `format` writes it.
std::string limit_text(Minutes limit, std::string (*format)(Seconds));

/// `3` or `1-9%2`.
std::string indices_text(const JobRow& row);

/// `gres/gpu:a100:2`, for the requests that go by `per`. Empty if there is none.
std::string gres_text(const Resources& resources, Per per);

std::string licenses_text(const Resources& resources);

/// `gpu:a100:2(IDX:0-1)`.
std::string held_devices_text(const NodeShare& share);

/// `BEGIN` and the like.
std::vector<std::string> mail_event_names(const Mail& mail);

/// `OK`, `NO` or `USER`: whether other jobs may share its nodes.
std::string sharing_text(const Resources& resources);

/// The count, or `*` if it asked for none.
std::string count_or_any(std::uint32_t count);

/// Sockets, cores and threads: `*:*:1`.
std::string shape_text(const Resources& resources);

/// `gres/gpu:4`, for what is asked with each GPU. Empty for 0.
std::string per_gpu_text(std::int64_t amount);

/// `0-2,5`, for ascending numbers.
std::string ranges_text(std::span<const std::uint32_t> numbers);

/// Its own id for a job, and the array's for a task.
JobId leading_id(const JobInfo& job);

Minutes time_limit(const JobInfo& job);

/// Less the time that it was suspended.
Seconds time_used(const JobRow& row);

/// When it started, or is expected to. Without a forecast, a begin time that is still to come stands in.
std::optional<Time> start_time(const JobRow& row);

/// When it ended, or when its time limit will end it.
std::optional<Time> end_time(const JobRow& row);

/// Since when nothing of its own has kept it back, or a begin time that is still to come.
std::optional<Time> eligible_time(const JobRow& row);

/// When the scheduler last considered it. A job that waits is considered in every round.
Time considered_time(const JobRow& row);

std::string partition_text(const JobRow& row);
std::uint32_t priority(const JobRow& row);

std::span<const TresAmount> requested_tres(const JobInfo& job);
std::uint32_t most_nodes(const JobInfo& job);

/// For each CPU if that is how it asked, and otherwise for each node.
Mebibytes asked_memory(const JobInfo& job);

std::uint32_t cpus_per_task(const JobInfo& job);
std::uint32_t least_cpus_per_node(const JobInfo& job);

/// Empty paths unless the job is detailed.
StreamPaths streams(const JobRow& row);

}  // namespace trestle::commands
