trestle_add_test(values_test SOURCES codec_test.cpp sets_test.cpp text_forms_test.cpp LIBRARIES trestle_values)
