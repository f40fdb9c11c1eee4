flopcast_library(fc_importers STATIC calibrate/importers)
target_link_libraries(fc_importers PUBLIC fc_workloads)

# For flopcast. The program that links it supplies the engine.
flopcast_library(fc_validation STATIC commands compare report calibrate/coupling calibrate/fit)
target_link_libraries(fc_validation PUBLIC fc_importers fc_report)
flopcast_ship(publications "compare/publications/*.cfg")

# A real rank without its messages, and with a host thread as its accelerator.
add_library(fc_native_rank OBJECT native/rank.c native/calls.c native/streams.c native/host_backend.c)
target_link_libraries(fc_native_rank PUBLIC fc_sim)

if(FLOPCAST_MPI) # for flopcast-native
  flopcast_library(fc_native OBJECT native calibrate/probe EXCEPT "^native/(gpu/|mock/|calls|cuda_|host_backend|rank|streams)")
  target_link_libraries(fc_native PUBLIC fc_importers fc_cpu_libraries MPI::MPI_C PkgConfig::Hwloc)
endif()

flopcast_library(fc_gpu OBJECT native/gpu EXCEPT cuda_)
target_link_libraries(fc_gpu PUBLIC fc_workloads)

if(FLOPCAST_CUDA)
  add_library(fc_cuda_backend STATIC native/cuda_backend.c native/cuda_blas.c native/cuda_calls.c)
  target_link_libraries(fc_cuda_backend PUBLIC fc_gpu_bodies fc_kernels)
  if(FLOPCAST_MPI)
    target_link_libraries(fc_native PUBLIC fc_cuda_backend)
    target_compile_definitions(fc_native PRIVATE FC_WITH_CUDA)
  endif()

  # One file that needs only the C library: archives named here come before the shared libraries, which are then dropped.
  add_executable(flopcast-gpu native/gpu/cuda_device.c ../kernels/libraries.c)
  target_include_directories(flopcast-gpu SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
  target_link_directories(flopcast-gpu PRIVATE ${OpenBLAS_LIBRARY_DIRS})
  set(own fc_cuda_backend fc_workloads fc_sim fc_kernels)
  list(TRANSFORM own REPLACE "(.+)" "$<TARGET_FILE:\\1>")
  set(archives ${GLib_STATIC_LIBRARIES} jansson config z csv otf2 yajl_s openblas)
  list(REMOVE_ITEM archives m pthread)
  list(TRANSFORM archives REPLACE "(.+)" "-l:lib\\1.a")
  target_link_libraries(flopcast-gpu PRIVATE ${own} ${archives}
    fc_gpu fc_native_rank fc_cuda_backend)
  target_link_options(flopcast-gpu PRIVATE -Wl,--as-needed -static-libstdc++ -static-libgcc)
  install(TARGETS flopcast-gpu DESTINATION bin)

  if(FLOPCAST_TESTS AND FLOPCAST_MPI AND Criterion_FOUND)
    add_subdirectory(native/mock)
  endif()
endif()
