find_package(Boost 1.81 REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(tl-expected REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

# The public records and their text forms. This is all of the engine that the commands link.
add_library(trestle_values STATIC
  values/config.cpp
  values/host_list.cpp
  values/index_set.cpp
  values/job.cpp
  values/limits.cpp
  values/policy.cpp
  values/quantities.cpp
  values/result.cpp
  values/text.cpp)
target_include_directories(trestle_values PUBLIC include)
target_include_directories(trestle_values SYSTEM PUBLIC ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(trestle_values PUBLIC tl::expected Boost::headers)

add_subdirectory(config)
