# Compiled once, and linked into both programs.
add_library(fc_workloads STATIC helpers.c plugin.c seating.c workloads.c
  adi/adi.c adi/stages.c
  collective/collective.c
  halo/halo.c halo/rebalance.c
  linpack/broadcast.c linpack/deal.c linpack/hpl_dat.c linpack/linpack.c linpack/lu.c linpack/multiply.c
  linpack/panel.c linpack/residual.c linpack/solve.c linpack/swap.c linpack/update.c
  mix/mix.c
  pic/mover.c pic/pic.c pic/solver.c
  pingpong/pingpong.c
  replay/gpu_replay.c replay/gpu_script.c replay/json_walk.c replay/kineto.c replay/kineto_script.c replay/nvprof.c
  replay/mpi_collectives.c replay/mpi_replay.c replay/mpi_script.c replay/otf2.c replay/otf2_definitions.c
  replay/otf2_events.c replay/otf2_messages.c replay/simgrid_files.c replay/simgrid_trace.c replay/trace.c
  sar/sar.c sar/scene.c
  streams/launch_list.c streams/streams.c
  tasks/task_list.c tasks/tasks.c)
target_link_libraries(fc_workloads PUBLIC fc_kernels fc_runtime fc_trace PRIVATE ${CMAKE_DL_LIBS})

# Built as a user would, against the headers as they are installed.
add_library(heat MODULE example/heat.c)
target_include_directories(heat PRIVATE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(heat PRIVATE m)
set_target_properties(heat PROPERTIES PREFIX "")
