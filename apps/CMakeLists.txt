find_package(mimalloc REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(wire)
add_subdirectory(commands)
add_subdirectory(support)
add_subdirectory(daemons)
add_subdirectory(explain)
add_subdirectory(follow)
add_subdirectory(tools)
add_subdirectory(manual)

# The programs find each other by relative paths, so the build tree is laid out as it is installed.
install(TARGETS trestle DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/libexec ${PROJECT_BINARY_DIR}/share DESTINATION . USE_SOURCE_PERMISSIONS)
