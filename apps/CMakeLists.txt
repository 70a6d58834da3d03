add_subdirectory(wire)
add_subdirectory(commands)
add_subdirectory(daemons)
