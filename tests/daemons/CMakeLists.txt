# A throwaway cluster of the real programs, for every suite that drives them from outside.
add_library(trestle_test_cluster STATIC cluster.cpp)
target_link_libraries(trestle_test_cluster PUBLIC trestle_wire GTest::gmock)
target_compile_definitions(trestle_test_cluster PRIVATE TRESTLE_BUILD_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(trestle_test_cluster PRIVATE -O0)
trestle_expose_folder(trestle_test_cluster PRIVATE tests)
add_dependencies(trestle_test_cluster trestle trestle-controller trestle-explain trestle-follow trestle-tools)

trestle_add_test(daemons_test
  SOURCES following_test.cpp jobs_test.cpp lifecycle_test.cpp settings_test.cpp socket_test.cpp
  LIBRARIES trestle_mail_rules trestle_test_cluster)
