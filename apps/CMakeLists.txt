find_package(mimalloc REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(wire)
add_subdirectory(commands)
add_subdirectory(support)
add_subdirectory(daemons)
add_subdirectory(explain)
add_subdirectory(tools)
