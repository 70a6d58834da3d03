trestle_add_test(config_test SOURCES site_test.cpp LIBRARIES trestle_config)
