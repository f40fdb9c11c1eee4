/* What lies between these two is exported to plug-ins and from libflopcast, and can be called from C++. */
#pragma once

#ifdef __cplusplus
#define FC_BEGIN_PUBLIC _Pragma("GCC visibility push(default)") extern "C" {
#define FC_END_PUBLIC                                                                                        \
    }                                                                                                        \
    _Pragma("GCC visibility pop")
#else
#define FC_BEGIN_PUBLIC _Pragma("GCC visibility push(default)")
#define FC_END_PUBLIC _Pragma("GCC visibility pop")
#endif
