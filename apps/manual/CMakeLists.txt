add_executable(trestle-manual compatibility.cpp completion.cpp main.cpp man_pages.cpp)
target_link_libraries(trestle-manual PRIVATE trestle_command_programs trestle_config)
target_compile_definitions(trestle-manual PRIVATE TRESTLE_VERSION="${PROJECT_VERSION}")
target_compile_options(trestle-manual PRIVATE -O0) # It takes far longer to compile than to run.

set(last_page ${PROJECT_BINARY_DIR}/share/man/man1/trestle.1)
add_custom_command(OUTPUT ${last_page}
  COMMAND trestle-manual share ${PROJECT_BINARY_DIR}
  DEPENDS trestle-manual
  COMMENT "Writing the manual pages and the completion script")
add_custom_target(manual ALL DEPENDS ${last_page})

add_custom_target(compatibility COMMAND trestle-manual compatibility ${PROJECT_SOURCE_DIR}/docs/compatibility.md)
