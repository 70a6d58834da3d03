add_library(trestle_daemon_common STATIC common/daemon.cpp common/process.cpp common/users.cpp)
target_link_libraries(trestle_daemon_common PUBLIC trestle_wire)

# The agent forks for every run, and each shared library makes a fork dearer. The C library stays shared for the sake
# of its name service.
add_executable(trestle-node
  node/agent.cpp
  node/environment.cpp
  node/main.cpp
  node/runs.cpp
  node/script.cpp
  node/spool.cpp
  node/supervisor.cpp)
target_link_libraries(trestle-node PRIVATE trestle_daemon_common)
# Symbols are bound once at the start, and not again in every supervisor.
target_link_options(trestle-node PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed LINKER:-z,now)

# Apart, so that tests can give it any time.
add_library(trestle_mail_rules STATIC controller/letter.cpp controller/mail_rules.cpp)
target_link_libraries(trestle_mail_rules PUBLIC trestle_wire)

add_executable(trestle-controller
  main.cpp
  cluster/down.cpp
  cluster/personal.cpp
  cluster/up.cpp
  controller/agents.cpp
  controller/child.cpp
  controller/clearance.cpp
  controller/controller.cpp
  controller/event_streams.cpp
  controller/job_variables.cpp
  controller/mailer.cpp
  controller/reception.cpp
  controller/server.cpp
  controller/service.cpp
  controller/site_change.cpp
  controller/waiters.cpp)
target_link_libraries(trestle-controller
  PRIVATE mimalloc trestle_daemon_common trestle_mail_rules trestle_scheduler Threads::Threads)
add_dependencies(trestle-controller trestle-node)

set_target_properties(trestle-controller trestle-node PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/trestle)
