add_library(fc_native OBJECT native/kernel_calls.c native/messages.c native/processes.c native/rank.c
  native/run.c)
target_link_libraries(fc_native PUBLIC fc_job fc_runtime fc_kernel_bodies MPI::MPI_C)
