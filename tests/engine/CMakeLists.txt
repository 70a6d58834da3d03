trestle_add_test(engine_test SOURCES explain_test.cpp jobs_test.cpp limits_test.cpp placement_search_test.cpp placement_test.cpp waits_test.cpp workload_test.cpp LIBRARIES trestle_test_support)
