add_library(fc_evidence STATIC evidence/bandwidth_test.c evidence/evidence.c evidence/hpcc.c evidence/hpl_log.c
  evidence/imb.c evidence/importer.c evidence/netgauge.c evidence/netpipe.c evidence/osu.c evidence/pool.c
  evidence/probe_file.c)
target_link_libraries(fc_evidence PUBLIC fc_kernels)

# For flopcast. The program that links it supplies the engine.
add_library(fc_validation STATIC
  compare/cases.c compare/comparison.c compare/launch.c compare/naive.c compare/published.c
  compare/published_runs.c compare/recorded.c compare/suite.c
  fit/anchor.c fit/calibration.c fit/draft.c fit/kernel_fit.c fit/least_squares.c fit/link_fit.c
  fit/network_fit.c fit/pieces.c)
target_link_libraries(fc_validation PUBLIC fc_evidence fc_job fc_model fc_workloads)

# For flopcast-native.
add_library(fc_native OBJECT native/kernel_calls.c native/messages.c native/processes.c native/rank.c
  native/run.c native/speeds.c probe/hosts.c probe/kernels.c probe/load.c probe/messages.c probe/probe.c)
target_link_libraries(fc_native PUBLIC fc_evidence fc_job fc_workloads fc_kernel_bodies MPI::MPI_C
  PkgConfig::Hwloc)
