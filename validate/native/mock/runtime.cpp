/* The mock of CUDA's runtime. All streams are one queue. */
#include "validate/native/mock/mock.h"

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <vector>

uint3 blockIdx, threadIdx, gridDim, blockDim;

struct CUevent_st {
    std::chrono::steady_clock::time_point time;
};

namespace {

struct allocation {
    size_t bytes;
    cudaMemoryType type;
};

struct device {
    int major = 9, minor = 0, sms = 2, clock_khz = 1000000, ratio = 2;

    std::recursive_mutex lock;
    std::map<const char *, allocation, std::greater<>> allocations;
    std::vector<std::function<void()>> queue;
    std::set<std::string> logged;
    std::vector<char> shared;
    cudaError_t failure = cudaSuccess;
    int64_t readings = 0;
};

device &gpu() {
    static device one;
    static std::once_flag described;
    std::call_once(described, [] {
        if (const char *given = getenv("MOCK_CUDA_DEVICE"))
            std::istringstream(given) >> one.major >> one.minor >> one.sms >> one.clock_khz >> one.ratio;
    });
    return one;
}

cudaMemoryType type_of(const void *address) {
    std::scoped_lock held(gpu().lock);
    const auto *byte = static_cast<const char *>(address);
    auto found = gpu().allocations.lower_bound(byte);
    bool inside = found != gpu().allocations.end() && byte <= found->first + found->second.bytes;
    return inside ? found->second.type : cudaMemoryTypeUnregistered;
}

/* CUDA does not clear it. */
cudaError_t allocate(const char *function, void **address, size_t bytes, cudaMemoryType type) {
    if (mock::is_to_fail(function))
        return cudaErrorMemoryAllocation;
    std::scoped_lock held(gpu().lock);
    *address = memset(::operator new(bytes), 0x7f, bytes);
    gpu().allocations[static_cast<const char *>(*address)] = {bytes, type};
    return cudaSuccess;
}

cudaError_t release(void *address) {
    cudaDeviceSynchronize();
    std::scoped_lock held(gpu().lock);
    gpu().allocations.erase(static_cast<const char *>(address));
    ::operator delete(address);
    return cudaSuccess;
}

CUresult give_context(CUcontext *context) {
    *context = reinterpret_cast<CUcontext>(&gpu());
    return CUDA_SUCCESS;
}

CUresult create_context(CUcontext *context, unsigned, CUdevice) {
    return give_context(context);
}

CUresult take_context(CUcontext context) {
    return context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

cudaError_t look_up(const std::string &name, void **function) {
    *function = name == "cuCtxCreate"       ? reinterpret_cast<void *>(create_context)
                : name == "cuCtxGetCurrent" ? reinterpret_cast<void *>(give_context)
                                            : reinterpret_cast<void *>(take_context);
    return cudaSuccess;
}

} // namespace

void mock::log(const std::string &line) {
    std::scoped_lock held(gpu().lock);
    const char *path = getenv("MOCK_CUDA_LOG");
    if (path && gpu().logged.insert(line).second)
        std::ofstream(path, std::ios::app) << line + "\n";
}

bool mock::is_to_fail(const char *function) {
    const char *name = getenv("MOCK_CUDA_FAIL");
    return name && strcmp(name, function) == 0;
}

const char *mock::memory_of(const void *address) {
    static const char *const names[] = {"pageable", "pinned", "device", "managed"};
    return names[type_of(address)];
}

bool mock::reach(const void *address) {
    std::scoped_lock held(gpu().lock);
    if (type_of(address) == cudaMemoryTypeUnregistered)
        gpu().failure = cudaErrorIllegalAddress;
    log(std::string("kernel on ") + memory_of(address));
    return gpu().failure == cudaSuccess;
}

void mock::enqueue(std::function<void()> work) {
    std::scoped_lock held(gpu().lock);
    gpu().queue.push_back(std::move(work));
}

/* Threads go last to first, lest a body rely on the order of a loop. Those that share memory wait for each
 * other, so such a block is given only one. */
void mock::enqueue_grid(unsigned blocks, unsigned threads, size_t shared_bytes,
                        const std::function<void()> &thread) {
    enqueue([=] {
        int64_t readings_before = gpu().readings;
        gpu().shared.resize(shared_bytes);
        gridDim.x = blocks;
        blockDim.x = shared_bytes > 0 ? 1 : threads;
        for (blockIdx.x = gridDim.x; blockIdx.x-- > 0;)
            for (threadIdx.x = blockDim.x; threadIdx.x-- > 0;)
                thread();
        if (gpu().readings > readings_before)
            log("spun for " + std::to_string((gpu().readings - readings_before) / 1000) + " ms");
    });
}

int64_t mock::clock_ns() {
    int64_t readings = ++gpu().readings;
    return 1000 * readings + 2000000 * (readings / 1000);
}

void *mock::shared_memory() {
    return gpu().shared.data();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the declarations are NVIDIA's

/* ---- The device ---- */

const char *cudaGetErrorString(cudaError_t status) {
    return status == cudaErrorMemoryAllocation ? "out of memory"
           : status == cudaErrorIllegalAddress ? "illegal address"
                                               : "an error of the mock";
}

cudaError_t cudaGetLastError() {
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = 2;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int number) {
    mock::log("device " + std::to_string(number));
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *number) {
    *number = 0;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
    *properties = {"A mock"};
    properties->major = gpu().major;
    properties->minor = gpu().minor;
    properties->multiProcessorCount = gpu().sms;
    properties->asyncEngineCount = 2;
    properties->totalGlobalMem = size_t{1} << 30;
    properties->memoryBusWidth = 5120;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr which, int) {
    std::map<cudaDeviceAttr, int> known = {{cudaDevAttrMultiProcessorCount, gpu().sms},
                                           {cudaDevAttrMaxThreadsPerMultiProcessor, 256},
                                           {cudaDevAttrClockRate, gpu().clock_khz},
                                           {cudaDevAttrMemoryClockRate, 2619000},
                                           {cudaDevAttrSingleToDoublePrecisionPerfRatio, gpu().ratio},
                                           {cudaDevAttrConcurrentManagedAccess, gpu().major >= 6}};
    *value = known[which];
    return cudaSuccess;
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned, unsigned long long,
                                             cudaDriverEntryPointQueryResult *) {
#elif CUDART_VERSION >= 12000
cudaError_t cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long,
                                    cudaDriverEntryPointQueryResult *) {
#else
cudaError_t cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long) {
#endif
    return look_up(name, function);
}

/* ---- Memory ---- */

cudaError_t cudaMalloc(void **address, size_t bytes) {
    return allocate(__func__, address, bytes, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocManaged(void **address, size_t bytes, unsigned) {
    return allocate(__func__, address, bytes, cudaMemoryTypeManaged);
}

cudaError_t cudaHostAlloc(void **address, size_t bytes, unsigned) {
    return allocate(__func__, address, bytes, cudaMemoryTypeHost);
}

cudaError_t cudaFree(void *address) {
    return release(address);
}

cudaError_t cudaFreeHost(void *address) {
    return release(address);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *address) {
    attributes->type = type_of(address);
    return cudaSuccess;
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void *address, size_t, cudaMemLocation, unsigned, cudaStream_t) {
#else
cudaError_t cudaMemPrefetchAsync(const void *address, size_t, int, cudaStream_t) {
#endif
    mock::log("prefetch");
    return type_of(address) == cudaMemoryTypeManaged ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemset(void *address, int value, size_t bytes) {
    mock::enqueue([=] { memset(address, value, bytes); });
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind, cudaStream_t) {
    mock::log(std::string("copy from ") + mock::memory_of(from) + " to " + mock::memory_of(to));
    mock::enqueue([=] { memcpy(to, from, bytes); });
    return cudaSuccess;
}

/* ---- Streams and events ---- */

cudaError_t cudaDeviceSynchronize() {
    std::scoped_lock held(gpu().lock);
    for (const auto &work : gpu().queue)
        work();
    gpu().queue.clear();
    return gpu().failure;
}

cudaError_t cudaStreamSynchronize(cudaStream_t) {
    return cudaDeviceSynchronize();
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    *stream = reinterpret_cast<cudaStream_t>(&gpu());
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int) {
    return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t) {
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) {
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    *event = new CUevent_st;
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    return cudaEventCreate(event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
    mock::enqueue([=] { event->time = std::chrono::steady_clock::now(); });
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    *ms = std::chrono::duration<float, std::milli>(end->time - start->time).count();
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    cudaDeviceSynchronize();
    delete event;
    return cudaSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
