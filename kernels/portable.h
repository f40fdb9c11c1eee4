/* For a header whose functions both a C body and a CUDA one call. */
#pragma once

#include "flopcast/kernel.h"

#ifdef __CUDACC__
#define FC_PORTABLE static inline __host__ __device__
#else
#define FC_PORTABLE static inline
#endif
