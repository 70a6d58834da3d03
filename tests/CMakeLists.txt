find_package(GTest REQUIRED)
include(GoogleTest)

# trestle_add_test(NAME SOURCES ... LIBRARIES ...)
function(trestle_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 TEST "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${TEST_SOURCES})
  target_link_libraries(${name} PRIVATE ${TEST_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0) # Tests build in half the time; the code under test stays optimised.
  trestle_expose_folder(${name} PRIVATE tests)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
endfunction()

add_subdirectory(commands)
add_subdirectory(config)
add_subdirectory(daemons)
add_subdirectory(engine)
add_subdirectory(tools)
add_subdirectory(values)
