trestle_add_test(commands_test
  SOURCES changes_test.cpp jobs_test.cpp nodes_test.cpp policy_test.cpp sacct_test.cpp sbatch_test.cpp
  LIBRARIES trestle_command_programs)

add_test(NAME Compatibility.PageIsInStepWithTheTables
  COMMAND trestle-manual check ${PROJECT_SOURCE_DIR}/docs/compatibility.md)
