# The subcommands that stay with jobs as they go on. A program of its own, for the same reasons as trestle-explain.
add_executable(trestle-follow events.cpp main.cpp status.cpp wait.cpp)
target_link_libraries(trestle-follow PRIVATE trestle_command_reports trestle_tool_support)
target_link_options(trestle-follow PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
set_target_properties(trestle-follow PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/trestle)
