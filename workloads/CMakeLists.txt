# Compiled once, and linked into both programs.
add_library(fc_workloads STATIC seating.c workloads.c
  collective/collective.c
  halo/halo.c halo/rebalance.c
  linpack/broadcast.c linpack/deal.c linpack/hpl_dat.c linpack/linpack.c linpack/lu.c linpack/multiply.c
  linpack/panel.c linpack/residual.c linpack/solve.c linpack/swap.c linpack/update.c
  mix/mix.c
  pic/mover.c pic/pic.c pic/solver.c
  pingpong/pingpong.c
  replay/gpu_replay.c replay/gpu_script.c replay/json_walk.c replay/kineto.c replay/kineto_script.c replay/nvprof.c
  replay/trace.c
  sar/sar.c sar/scene.c
  streams/launch_list.c streams/streams.c
  tasks/task_list.c tasks/tasks.c)
target_link_libraries(fc_workloads PUBLIC fc_kernels fc_runtime PRIVATE ${CSV_LIBRARY})
