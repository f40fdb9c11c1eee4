# Compiled once, and linked into both programs.
flopcast_library(fc_workloads STATIC . adi collective halo linpack mix pic pingpong replay sar streams tasks)
target_link_libraries(fc_workloads PUBLIC fc_kernels fc_runtime fc_trace PRIVATE ${CMAKE_DL_LIBS})

# Built as a user would, against the headers as they are installed.
add_library(heat MODULE example/heat.c)
target_include_directories(heat PRIVATE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(heat PRIVATE m)
set_target_properties(heat PROPERTIES PREFIX "")
