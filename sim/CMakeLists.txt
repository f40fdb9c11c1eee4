# All that both runtimes stand on. docs/architecture.md draws the folders' dependencies.
flopcast_library(fc_sim STATIC base runtime platform model trace job result EXCEPT "^trace/record/|/router[.]cpp$")
target_link_libraries(fc_sim PUBLIC fc_kernels PkgConfig::GLib PkgConfig::Jansson PkgConfig::OTF2 m
  PRIVATE PkgConfig::LibConfig PkgConfig::Zlib PkgConfig::Yajl ${CSV_LIBRARY} ${CMAKE_DL_LIBS})
target_compile_definitions(fc_sim PUBLIC FC_VERSION="${PROJECT_VERSION}")

# SimGrid loads XML platforms in this program. It limits its own address space, which no sanitizer would fit into.
add_executable(flopcast-router platform/simgrid/router.cpp)
target_link_libraries(flopcast-router PRIVATE PkgConfig::SimGrid Boost::boost ${CMAKE_DL_LIBS})
target_compile_options(flopcast-router PRIVATE -fno-sanitize=all)
target_link_options(flopcast-router PRIVATE -fno-sanitize=all)
set_target_properties(flopcast-router PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/flopcast)
install(TARGETS flopcast-router DESTINATION lib/flopcast)
add_dependencies(fc_sim flopcast-router)

# Objects and not an archive: a program links exactly one implementation of the runtime, whole.
flopcast_library(fc_engine OBJECT engine)
target_link_libraries(fc_engine PUBLIC fc_sim PkgConfig::SimGrid Boost::context)

# A message or a kernel call passes through many small functions in these files. Optimising only them together keeps
# the links short.
include(CheckIPOSupported)
check_ipo_supported(RESULT has_lto LANGUAGES C)
if(has_lto AND FLOPCAST_LTO AND CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_BUILD_TYPE STREQUAL Release)
  file(GLOB hot_files engine/pass.c engine/sharing.c engine/core/*.c engine/compute/*.c engine/fast/*.c engine/machine/*.c
    engine/messages/*.c model/hloggp.c model/device_messages.c model/kernel_cost.c platform/topology.c runtime/misuse.c
    runtime/messages.c runtime/rank.c runtime/collectives/*.c trace/event.c base/lanes.c
    trace/mpi/script.c trace/simgrid/*.c)
  set_source_files_properties(${hot_files} PROPERTIES COMPILE_OPTIONS -flto=auto)
endif()

# The engine, all beneath it, and the shipped workloads.
add_library(libflopcast SHARED)
target_link_libraries(libflopcast PRIVATE -Wl,--whole-archive fc_workloads fc_sim fc_kernels -Wl,--no-whole-archive fc_engine)
target_link_options(libflopcast PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(libflopcast PROPERTIES PREFIX "" SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS libflopcast DESTINATION lib)

flopcast_library(fc_study STATIC study)
target_link_libraries(fc_study PUBLIC fc_sim)

flopcast_library(fc_report STATIC report)
target_link_libraries(fc_report PUBLIC fc_study PRIVATE ${CSV_LIBRARY})

# An archive, from which each program takes the commands that it lists.
flopcast_library(fc_cli STATIC cli EXCEPT "main[.]c$|probe[.]c$")
target_link_libraries(fc_cli PUBLIC fc_validation)

# Two programs, because SimGrid's library exports MPI's functions too.
add_executable(flopcast cli/main.c)
target_link_libraries(flopcast PRIVATE fc_cli fc_engine)
set(programs flopcast)

if(FLOPCAST_MPI)
  # Preloaded into users' programs, to which it shows only MPI's names.
  flopcast_library(flopcast-record MODULE trace/record)
  target_sources(flopcast-record PRIVATE trace/otf2/format.c)
  target_link_libraries(flopcast-record PRIVATE MPI::MPI_C PkgConfig::GLib PkgConfig::OTF2 ${CMAKE_DL_LIBS})
  target_compile_options(flopcast-record PRIVATE -ftls-model=initial-exec)
  target_link_options(flopcast-record PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/trace/record/exports.map)
  set_target_properties(flopcast-record PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/flopcast)
  install(TARGETS flopcast-record DESTINATION lib/flopcast)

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
