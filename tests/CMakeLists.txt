find_program(SMPIRUN smpirun)
find_program(OTF2_PRINT otf2-print)

# A suite is the file test_<suite>.c.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
list(TRANSFORM sources REPLACE "^test_(.+)[.]c$" "\\1" OUTPUT_VARIABLE suites)

# The event queue and the flows are tested in a program of their own, which shows that they need no other part of the engine.
set(suites_apart event_queue flows)
list(FILTER sources EXCLUDE REGEX "^test_(event_queue|flows)[.]c$")
set(parts machine/event_queue.c machine/work.c fast/aggregates.c fast/fast.c fast/patterns.c simgrid/library.cpp
  simgrid/simgrid.cpp simgrid/solver.cpp)
list(TRANSFORM parts PREPEND ${PROJECT_SOURCE_DIR}/sim/engine/)
add_executable(flow-tests test_event_queue.c test_flows.c ${parts})
target_link_libraries(flow-tests PRIVATE PkgConfig::Criterion PkgConfig::GLib PkgConfig::SimGrid m)
set_target_properties(flow-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(flopcast-tests support.c simgrid/watch.cpp ${sources})
target_link_libraries(flopcast-tests PRIVATE fc_engine fc_report fc_workloads PkgConfig::Criterion PkgConfig::Zlib)
target_compile_definitions(flopcast-tests PRIVATE FC_BIN="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  FC_SOURCE="${PROJECT_SOURCE_DIR}" FC_MPIEXEC="${MPIEXEC_EXECUTABLE}" FC_SMPIRUN="${SMPIRUN}"
  FC_PLUGIN_FILE="$<TARGET_FILE:heat>" FC_FAULTY_PLUGIN="$<TARGET_FILE:faulty>"
  FC_OTF2_PRINT="${OTF2_PRINT}" FC_MPI_PROGRAM="$<TARGET_FILE:mpi-program>")
if(FLOPCAST_CUDA)
  target_include_directories(flopcast-tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(flopcast-tests PRIVATE FC_WITH_CUDA)
endif()
set_target_properties(flopcast-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(gpu-rehearsal gpu_rehearsal.c)
target_link_libraries(gpu-rehearsal PRIVATE fc_gpu fc_native_rank fc_cpu_libraries)
set_target_properties(gpu-rehearsal PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(mpi-program mpi_program.c)
target_link_libraries(mpi-program PRIVATE MPI::MPI_C)
set_target_properties(mpi-program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_library(faulty MODULE faulty_plugin.c)

# Each file of programs/ is an MPI program, and each of plugins/ a plug-in, built under its own name in FC_BUILT.
target_compile_definitions(flopcast-tests PRIVATE FC_BUILT="${CMAKE_CURRENT_BINARY_DIR}")
file(GLOB helpers CONFIGURE_DEPENDS programs/*.c plugins/*.c)
foreach(source IN LISTS helpers)
  cmake_path(GET source STEM name)
  if(source MATCHES "/plugins/[^/]+$")
    add_library(${name} MODULE ${source})
    target_link_libraries(${name} PRIVATE m)
  else()
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE MPI::MPI_C PkgConfig::OTF2)
  endif()
  set_target_properties(${name} PROPERTIES PREFIX "" RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(flopcast-tests ${name})
endforeach()
add_dependencies(flopcast-tests faulty heat mpi-program flopcast flopcast-native libflopcast gpu-rehearsal)

if(FLOPCAST_SANITIZE)
  # Full-size runs and long studies, which the sanitizers would slow to minutes. Other suites run small studies.
  list(REMOVE_ITEM suites published docs explain intervals metamorphic ranking tune)
endif()
set(known_leaks "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt:print_suppressions=0")
foreach(suite IN LISTS suites)
  set(program flopcast-tests)
  if(suite IN_LIST suites_apart)
    set(program flow-tests)
  endif()
  add_test(NAME ${suite} COMMAND ${program} --filter "${suite}/*" --jobs 1)
  set_tests_properties(${suite} PROPERTIES TIMEOUT 900 FAIL_REGULAR_EXPRESSION "Tested: 0 " ENVIRONMENT ${known_leaks})
endforeach()
if(FLOPCAST_SANITIZE)
  set_property(TEST engines APPEND PROPERTY ENVIRONMENT FLOPCAST_SEEDS=4)
endif()
# Ranks that spin would starve each other. So these queue, and start first, lest the end of the queue run alone.
set(real_runs RESOURCE_LOCK cores COST 1000)
set_tests_properties(native native_accelerators offload record validate coupling plugin outputs released catalogue
  PROPERTIES ${real_runs})

add_subdirectory(fuzz)
file(GLOB inputs CONFIGURE_DEPENDS fuzz/*/*)
add_test(NAME fuzzed COMMAND flopcast-fuzz ${inputs})
set_tests_properties(fuzzed PROPERTIES ENVIRONMENT ${known_leaks})

add_test(NAME layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers ${PROJECT_BINARY_DIR})
if(NOT FLOPCAST_SANITIZE)
  add_test(NAME manual COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/follow_docs ${PROJECT_BINARY_DIR} README.md docs/tutorial.md docs/plugins.md
    docs/library.md docs/traces.md docs/coupling.md docs/gpus.md docs/gpu-nodes.md docs/engines.md docs/export.md)
  set_tests_properties(manual PROPERTIES TIMEOUT 900 ${real_runs})
  set_tests_properties(published detail explain tune PROPERTIES COST 100) # the longest
endif()

# For the strict build and clang-tidy. The test `manual` builds it against an installed copy.
add_library(study-example OBJECT ${PROJECT_SOURCE_DIR}/docs/examples/study.c)
