flopcast_library(fc_evidence STATIC evidence)
target_link_libraries(fc_evidence PUBLIC fc_job fc_workloads)

# For flopcast. The program that links it supplies the engine.
flopcast_library(fc_validation STATIC compare couple fit)
target_link_libraries(fc_validation PUBLIC fc_evidence fc_job fc_model fc_workloads)

# A real rank without its messages.
add_library(fc_native_rank OBJECT native/rank.c native/streams.c)
target_link_libraries(fc_native_rank PUBLIC fc_job)

if(FLOPCAST_MPI)
  add_library(fc_host_backend STATIC native/host_backend.c)
  target_link_libraries(fc_host_backend PUBLIC fc_kernel_bodies)

  # For flopcast-native.
  add_library(fc_native OBJECT native/kernel_calls.c native/messages.c native/misuse.c native/processes.c native/run.c
    native/spawn.c native/speeds.c probe/hosts.c probe/kernels.c probe/load.c probe/messages.c probe/probe.c probe/subjects.c)
  target_link_libraries(fc_native PUBLIC fc_evidence fc_host_backend fc_job fc_workloads MPI::MPI_C PkgConfig::Hwloc)

  # Preloaded into users' programs, to which it shows only MPI's names.
  flopcast_library(flopcast-record MODULE record)
  target_sources(flopcast-record PRIVATE ${PROJECT_SOURCE_DIR}/sim/trace/otf2_file.c)
  target_link_libraries(flopcast-record PRIVATE MPI::MPI_C PkgConfig::GLib PkgConfig::OTF2 ${CMAKE_DL_LIBS})
  target_compile_options(flopcast-record PRIVATE -ftls-model=initial-exec)
  target_link_options(flopcast-record PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/record/exports.map)
  set_target_properties(flopcast-record PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/flopcast)
  install(TARGETS flopcast-record DESTINATION lib/flopcast)
endif()

add_library(fc_gpu OBJECT gpu/main.c gpu/probe.c gpu/solo.c)
target_link_libraries(fc_gpu PUBLIC fc_job fc_workloads)

if(FLOPCAST_CUDA)
  add_library(fc_cuda_backend STATIC native/cuda_backend.c native/cuda_blas.c)
  target_link_libraries(fc_cuda_backend PUBLIC fc_cuda_bodies fc_kernels)
  if(FLOPCAST_MPI)
    target_link_libraries(fc_native PUBLIC fc_cuda_backend)
    target_compile_definitions(fc_native PRIVATE FC_WITH_CUDA)
  endif()

  # One file that needs only the C library: archives named here come before the shared libraries, which are then dropped.
  add_executable(flopcast-gpu gpu/cuda_device.c)
  set(own fc_cuda_backend fc_cuda_bodies fc_workloads fc_runtime fc_job fc_trace fc_model fc_platform fc_kernels fc_base)
  list(TRANSFORM own REPLACE "(.+)" "$<TARGET_FILE:\\1>")
  set(archives ${GLib_STATIC_LIBRARIES} jansson config z csv otf2)
  list(REMOVE_ITEM archives m pthread)
  list(TRANSFORM archives REPLACE "(.+)" "-l:lib\\1.a")
  target_link_libraries(flopcast-gpu PRIVATE ${own} ${archives}
    fc_gpu fc_native_rank fc_cuda_backend)
  target_link_options(flopcast-gpu PRIVATE -Wl,--as-needed -static-libstdc++ -static-libgcc)
  install(TARGETS flopcast-gpu DESTINATION bin)
endif()
