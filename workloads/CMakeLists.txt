# Compiled once, and linked into both programs.
flopcast_library(fc_workloads STATIC . EXCEPT example/)
target_link_libraries(fc_workloads PUBLIC fc_sim)

add_library(heat MODULE example/heat.c)
target_link_libraries(heat PRIVATE m)
set_target_properties(heat PROPERTIES PREFIX "")
