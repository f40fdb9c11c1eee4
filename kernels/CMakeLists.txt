flopcast_library(fc_kernels STATIC . EXCEPT ^libraries)
target_link_libraries(fc_kernels PUBLIC PkgConfig::GLib m)

# These define the weak names of libraries.h. A weak name takes nothing from an archive, so their users link the objects.
if(FLOPCAST_MPI)
  add_library(fc_cpu_libraries OBJECT libraries.c libraries_fft.c)
  target_link_libraries(fc_cpu_libraries PUBLIC fc_kernels PRIVATE PkgConfig::OpenBLAS PkgConfig::KissFFT OpenMP::OpenMP_C
    INTERFACE $<TARGET_OBJECTS:fc_cpu_libraries>)
endif()

if(FLOPCAST_CUDA)
  file(GLOB_RECURSE gpu_bodies CONFIGURE_DEPENDS *.cu ${PROJECT_SOURCE_DIR}/workloads/*.cu)
  list(FILTER gpu_bodies EXCLUDE REGEX /workloads/example/[^/]+$)
  add_library(fc_gpu_bodies OBJECT ${gpu_bodies})
  target_link_libraries(fc_gpu_bodies PUBLIC CUDA::cudart_static INTERFACE $<TARGET_OBJECTS:fc_gpu_bodies>)
endif()
