/* A mock of CUDA's runtime and of cuBLAS, on which the tests run the CUDA back end and the GPU bodies.
 *
 * It shows what the code asks of CUDA, and that its arithmetic is right. It cannot show a race or a speed.
 * Work waits until the host synchronises, so a missing wait gives a wrong result. A pointer to pageable
 * memory fails as it would on a GPU. The tests steer it by three variables:
 *
 *   MOCK_CUDA_DEVICE  "MAJOR MINOR SMS CLOCK_KHZ SINGLE_TO_DOUBLE_RATIO"
 *   MOCK_CUDA_FAIL    the name of a function that is to fail
 *   MOCK_CUDA_LOG     a file that gets each different thing that a process did, as a line */
#pragma once

#include <cstdint>
#include <cuda_runtime_api.h>
#include <functional>
#include <string>

extern uint3 blockIdx, threadIdx, gridDim, blockDim;

namespace mock {

void log(const std::string &line);
bool is_to_fail(const char *function);

/* "pageable", "pinned", "managed" or "device". */
const char *memory_of(const void *address);

/* Whether a kernel could use it. If not, the device has failed from then on. */
bool reach(const void *address);

void enqueue(std::function<void()> work);

/* Runs `thread` for each of a grid's threads, one after the other. */
void enqueue_grid(unsigned blocks, unsigned threads, size_t shared_bytes,
                  const std::function<void()> &thread);

/* Each reading takes 1 us, and after every thousand another context has the device for 2 ms. */
int64_t clock_ns();

void *shared_memory();

} // namespace mock
