add_executable(trestle-tools
  audit.cpp
  check.cpp
  main.cpp
  simulate.cpp
  simulator/calendar.cpp
  simulator/lines.cpp
  simulator/nodes.cpp
  simulator/player.cpp
  simulator/workload.cpp)
target_link_libraries(trestle-tools PRIVATE
  mimalloc trestle_scheduler trestle_tool_support trestle_command_reports Threads::Threads)
set_target_properties(trestle-tools PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/trestle)
