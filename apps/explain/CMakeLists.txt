# A program of its own: the JSON library would slow the start of sbatch, and the engine's libraries that of this.
add_executable(trestle-explain limits.cpp main.cpp why.cpp)
target_link_libraries(trestle-explain PRIVATE trestle_command_reports trestle_tool_support)
target_link_options(trestle-explain PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
set_target_properties(trestle-explain PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/trestle)
