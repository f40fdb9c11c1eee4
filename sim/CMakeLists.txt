# A target for each folder. docs/architecture.md draws their dependencies.

add_library(fc_base STATIC base/child.c base/config.c base/config_file.c base/config_scan.c
  base/config_write.c base/csv.c base/error.c base/files.c base/json.c base/lanes.c base/settings.c base/statistics.c base/units.c)
target_link_libraries(fc_base PUBLIC PkgConfig::GLib PkgConfig::Jansson m PRIVATE PkgConfig::LibConfig
  PkgConfig::Zlib ${CSV_LIBRARY})

add_library(fc_platform STATIC platform/accelerator.c platform/coupling.c platform/dragonfly.c platform/fat_tree.c platform/hloggp_read.c platform/kernel_speeds.c
  platform/modules.c platform/network.c platform/pairs.c platform/scheduler.c
  platform/node_type.c platform/overview.c platform/platform.c platform/power.c platform/single_switch.c
  platform/starter.c platform/topology.c platform/torus.c)
target_link_libraries(fc_platform PUBLIC fc_kernels)

add_library(fc_model STATIC model/blocks.c model/coupling.c model/hloggp.c model/kernel_cost.c model/occupancy.c model/pace.c)
target_link_libraries(fc_model PUBLIC fc_platform)

add_library(fc_runtime STATIC runtime/collectives.c runtime/graph_plan.c runtime/graph_run.c runtime/loop.c
  runtime/messages.c runtime/rank.c runtime/ring.c runtime/shares.c)
target_link_libraries(fc_runtime PUBLIC fc_base)

add_library(fc_trace STATIC trace/archive.c trace/otf2_file.c trace/breakdown.c trace/critical_path.c trace/event.c trace/launch_log.c
  trace/profile.c trace/time_map.c trace/timeline.c)
target_link_libraries(fc_trace PUBLIC fc_kernels PkgConfig::OTF2)

add_library(fc_job STATIC job/balance.c job/energy.c job/kernels.c job/job.c job/launches.c job/layout.c job/memory.c
  job/parts.c job/result.c job/stock.c)
target_link_libraries(fc_job PUBLIC fc_model fc_trace)

# Objects and not an archive: a program links exactly one implementation of the runtime, whole.
add_library(fc_engine OBJECT engine/agenda.c engine/copies.c engine/deadlock.c engine/device.c engine/driver.c
  engine/engine.c engine/pool.c engine/spawn.c engine/streams.c engine/threads.c engine/fiber.cpp engine/flow.c
  engine/groups.c engine/kernel_calls.c engine/link_use.c engine/merged_roll.c engine/messages.c engine/misuse.c engine/ranks.c
  engine/sampling.c engine/simgrid.cpp engine/summary.c)
target_link_libraries(fc_engine PUBLIC fc_job fc_model fc_runtime PkgConfig::SimGrid Boost::context)

add_library(fc_batch STATIC batch/batch.c batch/replay.c)
target_link_libraries(fc_batch PUBLIC fc_job fc_workloads)

add_library(fc_study STATIC study/axes.c study/explain.c study/hpl_files.c study/knobs.c study/samples.c
  study/store.c study/sweep.c study/trials.c study/tune.c study/what_if.c)
target_link_libraries(fc_study PUBLIC fc_batch)

add_library(fc_report STATIC report/chart.c report/csv.c report/html.c report/html_advice.c report/html_run.c
  report/html_streams.c report/html_sweep.c report/html_validation.c report/study_tables.c report/text_calibration.c
  report/coupling.c report/drift.c report/text_layout.c report/parts_tables.c report/text_platform.c report/text_run.c
  report/text_streams.c report/text_study.c report/text_validation.c)
target_link_libraries(fc_report PUBLIC fc_job PRIVATE ${CSV_LIBRARY})

add_library(fc_cli STATIC cli/command.c cli/help.c cli/progress.c cli/runner.c)
target_link_libraries(fc_cli PUBLIC fc_batch fc_report)
target_compile_definitions(fc_cli PRIVATE FC_VERSION="${PROJECT_VERSION}")

# Two programs, because SimGrid's library exports MPI's functions too.
add_executable(flopcast cli/main.c cli/calibrate.c cli/check.c cli/explain.c cli/list.c cli/measurements.c
  cli/compare.c cli/couple.c cli/new.c cli/record.c cli/run.c cli/sweep.c cli/tune.c cli/validate.c)
target_link_libraries(flopcast PRIVATE fc_cli fc_engine fc_study fc_validation)
set(programs flopcast)

if(FLOPCAST_MPI)
  add_dependencies(flopcast flopcast-record)
  add_executable(flopcast-native cli/native_main.c cli/probe.c)
  target_link_libraries(flopcast-native PRIVATE fc_cli fc_native fc_native_rank)
  list(APPEND programs flopcast-native)
endif()

foreach(program IN LISTS programs)
  # Plug-ins call the runtime of the program that loads them.
  target_link_options(${program} PRIVATE "LINKER:--export-dynamic-symbol=fc_*")
  install(TARGETS ${program} DESTINATION bin)
  set(page ${PROJECT_BINARY_DIR}/share/man/man1/${program}.1)
  add_custom_command(TARGET ${program} POST_BUILD COMMAND ${program} --man > ${page} BYPRODUCTS ${page})
  install(FILES ${page} DESTINATION share/man/man1)
endforeach()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/man/man1)
