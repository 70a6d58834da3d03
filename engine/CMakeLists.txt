find_package(Boost 1.81 REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(tl-expected REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

# The public records and their text forms. This is all of the engine that the commands link.
add_library(trestle_values STATIC
  values/config.cpp
  values/cpu_caps.cpp
  values/dependency.cpp
  values/host_list.cpp
  values/index_set.cpp
  values/job.cpp
  values/limits.cpp
  values/policy.cpp
  values/policy_settings.cpp
  values/quantities.cpp
  values/result.cpp
  values/switches.cpp
  values/text.cpp)
target_include_directories(trestle_values PUBLIC include)
target_include_directories(trestle_values SYSTEM PUBLIC ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(trestle_values PUBLIC tl::expected Boost::headers)

# The rules. They have no clock, I/O, actor or database.
add_library(trestle_engine STATIC
  accounts/association_edits.cpp
  accounts/edit_summary.cpp
  accounts/load.cpp
  accounts/policy.cpp
  accounts/policy_editor.cpp
  accounts/qos_edits.cpp
  accounts/renaming.cpp
  accounts/rights.cpp
  base/parallel.cpp
  cluster/cluster.cpp
  cluster/reserved.cpp
  cluster/topology.cpp
  cluster/tres.cpp
  jobs/array_notes.cpp
  jobs/evaluation.cpp
  jobs/recount.cpp
  jobs/selection.cpp
  limits/judge.cpp
  limits/precedence.cpp
  limits/remedies.cpp
  limits/tally.cpp
  limits/traps.cpp
  limits/wording.cpp
  owners/owners.cpp
  placement/bounds.cpp
  placement/carve.cpp
  placement/contiguous.cpp
  placement/demand.cpp
  placement/demand_book.cpp
  placement/device_demands.cpp
  placement/features.cpp
  placement/mixture.cpp
  placement/node_index.cpp
  placement/node_rules.cpp
  placement/placer.cpp
  placement/quotas.cpp
  placement/search.cpp
  placement/shape.cpp
  plan/fence.cpp
  plan/forecast.cpp
  plan/slot_book.cpp
  plan/timetable.cpp
  plan/windows.cpp
  preemption/rules.cpp
  preemption/victims.cpp
  priority/accrual.cpp
  priority/epochs.cpp
  priority/fair_share.cpp
  priority/priorities.cpp
  priority/reports.cpp
  priority/standing.cpp
  placement/spread.cpp
  placement/switch_fit.cpp
  queries/cluster_info.cpp
  queries/forecasts.cpp
  queries/holdings.cpp
  queries/job_list.cpp
  queries/limits_in_effect.cpp
  queries/past_jobs.cpp
  queries/policy_info.cpp
  queries/preemptions.cpp
  queries/privacy.cpp
  queries/progress.cpp
  queries/queries.cpp
  queries/reasons.cpp
  queries/transactions.cpp
  queries/why.cpp
  queue/lot.cpp
  queue/partition_queue.cpp
  queue/queue_class.cpp
  reservations/access.cpp
  reservations/calendar.cpp
  reservations/editor.cpp
  reservations/node_choice.cpp
  round/admission.cpp
  round/cancel.cpp
  round/change_usage.cpp
  round/claims.cpp
  round/control.cpp
  round/dependencies.cpp
  round/edit_policy.cpp
  round/end.cpp
  round/job_table.cpp
  round/merge.cpp
  round/node_claims.cpp
  round/node_reports.cpp
  round/payloads.cpp
  round/planner.cpp
  round/preemptor.cpp
  round/promises.cpp
  round/queue_post.cpp
  round/requeue.cpp
  round/reservations.cpp
  round/restore.cpp
  round/sequencer.cpp
  round/starter.cpp
  round/submit.cpp
  round/suspend.cpp
  round/terms_book.cpp
  round/time_limits.cpp
  round/timers.cpp
  round/update.cpp
  round/update_nodes.cpp
  round/update_partition.cpp
  round/waits.cpp
  round/watchlist.cpp)
trestle_expose_folder(trestle_engine PUBLIC engine)
target_link_libraries(trestle_engine
  PUBLIC trestle_values absl::inlined_vector absl::function_ref fmt::fmt
  PRIVATE trestle_config absl::btree absl::flat_hash_map absl::flat_hash_set TBB::tbb)

add_subdirectory(config)
