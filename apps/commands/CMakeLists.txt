find_package(fmt REQUIRED)

# Command lines into requests. No I/O, so that the simulator can read its workload with it.
add_library(trestle_command_parsers STATIC
  parsers.cpp
  requests/accounting.cpp
  requests/cancellation.cpp
  requests/control.cpp
  requests/directives.cpp
  requests/history.cpp
  requests/job_changes.cpp
  requests/job_draft.cpp
  requests/job_environment.cpp
  requests/job_filters.cpp
  requests/job_options.cpp
  requests/job_values.cpp
  requests/limit_names.cpp
  requests/named_files.cpp
  requests/policy_edit.cpp
  requests/policy_file.cpp
  requests/policy_settings.cpp
  requests/submission.cpp
  requests/transactions.cpp
  requests/upkeep.cpp
  syntax/compose.cpp
  syntax/dates.cpp
  syntax/options.cpp
  syntax/words.cpp)
trestle_expose_folder(trestle_command_parsers PUBLIC apps)
target_link_libraries(trestle_command_parsers PUBLIC trestle_values)
# Only {fmt}'s headers: syntax/compose.cpp holds its implementation.
get_target_property(fmt_headers fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(trestle_command_parsers SYSTEM PUBLIC ${fmt_headers})

# Replies into text. No I/O either.
add_library(trestle_command_reports STATIC
  reports/history_fields.cpp
  reports/history_json.cpp
  reports/history_rows.cpp
  reports/job_fields.cpp
  reports/job_json.cpp
  reports/job_records.cpp
  reports/job_rows.cpp
  reports/job_text.cpp
  reports/json.cpp
  reports/node_json.cpp
  reports/node_records.cpp
  reports/node_reservations.cpp
  reports/node_states.cpp
  reports/node_table.cpp
  reports/output.cpp
  reports/policy_changes.cpp
  reports/policy_dump.cpp
  reports/policy_rows.cpp
  reports/policy_table.cpp
  reports/sheet.cpp
  reports/table.cpp
  reports/transactions.cpp
  reports/usage_records.cpp)
target_link_libraries(trestle_command_reports PUBLIC trestle_command_parsers)

add_library(trestle_command_programs STATIC
  programs/listing.cpp
  programs/identity.cpp
  programs/input.cpp
  programs/program.cpp
  programs/sacct.cpp
  programs/sacctmgr.cpp
  programs/sbatch.cpp
  programs/scancel.cpp
  programs/scontrol.cpp
  programs/scontrol/daemon.cpp
  programs/scontrol/hosts.cpp
  programs/scontrol/jobs.cpp
  programs/scontrol/nodes.cpp
  programs/scontrol/usage.cpp
  programs/session.cpp
  programs/sinfo.cpp
  programs/sprio.cpp
  programs/squeue.cpp
  programs/sshare.cpp)
target_link_libraries(trestle_command_programs PUBLIC trestle_command_reports trestle_wire)

add_executable(trestle main.cpp)
target_link_libraries(trestle PRIVATE trestle_command_programs)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS TRESTLE_VERSION="${PROJECT_VERSION}")
set_target_properties(trestle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Loading shared libraries takes longer than all that sbatch does. Sanitizers need this off.
option(TRESTLE_STATIC_COMMANDS "Link the trestle program statically" ON)
if(TRESTLE_STATIC_COMMANDS)
  target_link_options(trestle PRIVATE -static)
endif()

set(slurm_names ${PROJECT_BINARY_DIR}/libexec/trestle/slurm)
file(MAKE_DIRECTORY ${slurm_names})
foreach(name IN ITEMS sacct sacctmgr sbatch scancel scontrol sinfo sprio squeue sshare)
  file(CREATE_LINK ../../../bin/trestle ${slurm_names}/${name} SYMBOLIC)
endforeach()
