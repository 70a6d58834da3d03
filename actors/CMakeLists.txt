find_package(Threads REQUIRED)
find_path(CAF_INCLUDE_DIR caf/actor_system.hpp REQUIRED)
find_library(CAF_CORE_LIBRARY caf_core REQUIRED)

# What a program links to embed Trestle.
add_library(trestle_scheduler STATIC
  delivery.cpp
  job_events.cpp
  journal_actor.cpp
  owner_actors.cpp
  scheduler.cpp
  sequencer_actor.cpp)
trestle_expose_folder(trestle_scheduler PRIVATE actors)
target_include_directories(trestle_scheduler PUBLIC include)
target_include_directories(trestle_scheduler SYSTEM PRIVATE ${CAF_INCLUDE_DIR})
target_link_libraries(trestle_scheduler PUBLIC trestle_values PRIVATE trestle_storage ${CAF_CORE_LIBRARY} Threads::Threads)
