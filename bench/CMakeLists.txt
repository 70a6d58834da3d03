find_package(benchmark REQUIRED)

foreach(name history_bench policy_bench queue_bench round_bench)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE trestle_scheduler benchmark::benchmark_main)
  trestle_expose_folder(${name} PRIVATE bench)
endforeach()
