/* What lets a C++ compiler build a .cu file, once to_host.sed has been over it. A warp has one thread. */
#pragma once

#include "flopcast/kernel.h"
#include "validate/native/mock/mock.h"

#include <math.h>

constexpr int warpSize = 1;

inline void __syncthreads() {
}

inline double __shfl_down_sync(unsigned, double value, int) {
    return value;
}

template <typename Number> Number atomicAdd(Number *sum, Number more) {
    Number before = *sum;
    *sum += more;
    return before;
}

template <typename... Parameters>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, void (*)(Parameters...)) {
    return cudaSuccess;
}

template <typename... Parameters>
cudaError_t cudaFuncSetAttribute(void (*)(Parameters...), cudaFuncAttribute, int) {
    return cudaSuccess;
}

template <typename Symbol> cudaError_t cudaGetSymbolAddress(void **address, Symbol &symbol) {
    *address = &symbol;
    return cudaSuccess;
}

namespace mock {

template <typename Value> bool can_pass(Value) {
    return true;
}

template <typename Value> bool can_pass(Value *pointer) {
    return !pointer || reach(pointer);
}

template <typename... Parameters>
auto launch(void (*function)(Parameters...), unsigned blocks, unsigned threads, size_t shared_bytes,
            cudaStream_t) {
    return [=](Parameters... arguments) {
        if ((can_pass(arguments) && ...))
            enqueue_grid(blocks, threads, shared_bytes, [=] { function(arguments...); });
    };
}

} // namespace mock
