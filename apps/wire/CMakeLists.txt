# How programs find and reach the controller. The commands link this statically, so it keeps to plain POSIX calls.
add_library(trestle_wire STATIC client.cpp protocol.cpp site.cpp socket.cpp system.cpp)
target_link_libraries(trestle_wire PUBLIC trestle_config)
trestle_expose_folder(trestle_wire PUBLIC apps)
