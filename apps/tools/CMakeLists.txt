add_executable(trestle-tools
  arguments.cpp
  audit.cpp
  main.cpp
  simulate.cpp
  simulator/calendar.cpp
  simulator/lines.cpp
  simulator/nodes.cpp
  simulator/player.cpp
  simulator/workload.cpp)
target_link_libraries(trestle-tools PRIVATE
  mimalloc trestle_scheduler trestle_wire trestle_command_parsers Threads::Threads)
set_target_properties(trestle-tools PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/trestle)
