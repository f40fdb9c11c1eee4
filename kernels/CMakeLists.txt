add_library(fc_kernels STATIC kernels.c ../workloads/linpack/swap_plan.c table.c)
target_link_libraries(fc_kernels PUBLIC PkgConfig::GLib m)

if(FLOPCAST_MPI)
  add_library(fc_kernel_bodies STATIC blas.c bodies.c copies.c ../workloads/pic/field_kernels.c ../workloads/adi/kernels.c ../workloads/pic/particle_kernels.c ../workloads/linpack/pivots.c ../workloads/sar/kernels.c stencil.c
    work.c)
  target_link_libraries(fc_kernel_bodies PUBLIC fc_kernels PRIVATE PkgConfig::OpenBLAS PkgConfig::KissFFT
    OpenMP::OpenMP_C)
endif()

if(FLOPCAST_CUDA)
  add_library(fc_cuda_bodies STATIC cuda_bodies.cu)
  target_link_libraries(fc_cuda_bodies PUBLIC CUDA::cudart_static)
endif()
