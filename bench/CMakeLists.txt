find_package(benchmark REQUIRED)

foreach(name backfill_bench history_bench policy_bench queue_bench round_bench socket_bench)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE trestle_scheduler benchmark::benchmark_main)
  trestle_expose_folder(${name} PRIVATE bench)
endforeach()

target_link_libraries(socket_bench PRIVATE trestle_wire)
target_compile_definitions(socket_bench PRIVATE TRESTLE_PROGRAM="'$<TARGET_FILE:trestle>'")
add_dependencies(socket_bench trestle trestle-controller)
