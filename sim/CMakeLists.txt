# A target for each folder. docs/architecture.md draws their dependencies.

flopcast_library(fc_base STATIC base)
target_link_libraries(fc_base PUBLIC PkgConfig::GLib PkgConfig::Jansson m PRIVATE PkgConfig::LibConfig
  PkgConfig::Zlib ${CSV_LIBRARY})

flopcast_library(fc_platform STATIC platform)
target_link_libraries(fc_platform PUBLIC fc_kernels)

flopcast_library(fc_model STATIC model)
target_link_libraries(fc_model PUBLIC fc_platform)

flopcast_library(fc_runtime STATIC runtime)
target_link_libraries(fc_runtime PUBLIC fc_base)

flopcast_library(fc_trace STATIC trace)
target_link_libraries(fc_trace PUBLIC fc_kernels PkgConfig::OTF2)

flopcast_library(fc_job STATIC job)
target_link_libraries(fc_job PUBLIC fc_model fc_trace)
target_compile_definitions(fc_job PUBLIC FC_VERSION="${PROJECT_VERSION}")

# Objects and not an archive: a program links exactly one implementation of the runtime, whole.
flopcast_library(fc_engine OBJECT engine)
target_link_libraries(fc_engine PUBLIC fc_job fc_model fc_runtime PkgConfig::SimGrid Boost::context)

flopcast_library(fc_batch STATIC batch)
target_link_libraries(fc_batch PUBLIC fc_job fc_workloads)

flopcast_library(fc_study STATIC study)
target_link_libraries(fc_study PUBLIC fc_batch)

flopcast_library(fc_report STATIC report)
target_link_libraries(fc_report PUBLIC fc_job PRIVATE ${CSV_LIBRARY})

add_library(fc_cli STATIC cli/command.c cli/help.c cli/progress.c cli/runner.c)
target_link_libraries(fc_cli PUBLIC fc_study fc_report)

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
