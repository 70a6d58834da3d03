# Reads slurm.conf, gres.conf and topology.conf. The caller supplies the files.
add_library(trestle_config STATIC
  cluster_keys.cpp
  gres.cpp
  keys.cpp
  known_keys.cpp
  nodes.cpp
  partitions.cpp
  scheduling_keys.cpp
  shown.cpp
  site.cpp
  tokenizer.cpp
  topology.cpp)
target_link_libraries(trestle_config PUBLIC trestle_values)
