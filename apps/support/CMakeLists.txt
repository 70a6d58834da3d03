find_package(nlohmann_json REQUIRED)

# What the subcommands of `trestle` share.
add_library(trestle_tool_support STATIC arguments.cpp json.cpp subcommand.cpp)
target_link_libraries(trestle_tool_support PUBLIC trestle_wire PRIVATE nlohmann_json::nlohmann_json)
