/* A GPU's memory, and the kernel calls on it that are in no stream of the workload's.
 *
 * Resident data is managed memory, which migrates to whichever side touches it. So `fill`, `check` and the
 * kernels that have no GPU body are right as they are. */
#include "flopcast/shared_kernels.h"
#include "validate/native/cuda_context.h"

#include <string.h>

enum { BLOCK_THREADS = 256 };

/* ---- Memory ---- */

typedef struct {
    void *address;
    size_t bytes;
    fc_allocation kind;
    bool pageable; /* in place of what CUDA refused */
} allocation;

static int attribute(const fc_cuda_context *in, enum cudaDeviceAttr which) {
    int value = 0;
    fc_cuda_ok(in->owner, cudaDeviceGetAttribute(&value, which, in->owner->number), "asking about the GPU");
    return value;
}

static bool allocate(const fc_cuda_context *in, allocation *made) {
    fc_cuda_device *device = in->owner;
    if (made->kind == FC_PINNED)
        return fc_cuda_ok(
            device, cudaHostAlloc(&made->address, made->bytes, cudaHostAllocPortable | cudaHostAllocMapped),
            "pinning memory");
    if (made->kind == FC_DEVICE_ONLY)
        return fc_cuda_ok(device, cudaMalloc(&made->address, made->bytes), "allocating the GPU's memory") &&
               fc_cuda_ok(device, cudaMemset(made->address, 0, made->bytes), "clearing memory") &&
               fc_cuda_ok(device, cudaDeviceSynchronize(), "waiting");
    if (!attribute(in, cudaDevAttrConcurrentManagedAccess))
        return fc_cuda_fail(device, g_strdup("this GPU cannot migrate managed memory on demand; give "
                                             "accelerator_data=staged, or Linpack's matrix=host"));
    return fc_cuda_ok(device, cudaMallocManaged(&made->address, made->bytes, cudaMemAttachGlobal),
                      "allocating managed memory");
}

/* What the host can touch is there even after a failure, since a workload fills it. */
void *fc_cuda_memory(void *context, int64_t bytes, fc_allocation kind) {
    fc_cuda_context *in = context;
    allocation made = {NULL, (size_t)MAX(bytes, 1), kind};
    bool granted = fc_cuda_enter(in) && allocate(in, &made);
    if (kind != FC_DEVICE_ONLY) {
        made.pageable = !granted;
        made.address = memset(granted ? made.address : g_malloc(made.bytes), 0, made.bytes);
    }
    g_mutex_lock(&in->lock);
    g_array_append_val(in->allocations, made);
    g_mutex_unlock(&in->lock);
    return made.address;
}

static cudaError_t prefetch(const fc_cuda_context *in, const allocation *managed) {
#if CUDART_VERSION >= 13000
    struct cudaMemLocation device = {.type = cudaMemLocationTypeDevice, .id = in->owner->number};
    return cudaMemPrefetchAsync(managed->address, managed->bytes, device, 0, in->launch.stream);
#else
    return cudaMemPrefetchAsync(managed->address, managed->bytes, in->owner->number, in->launch.stream);
#endif
}

void fc_cuda_copy(void *context, void *to, const void *from, int64_t bytes) {
    const fc_cuda_context *in = context;
    if (fc_cuda_enter(in) &&
        fc_cuda_ok(in->owner, cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDefault, in->copies),
                   "copying a message"))
        fc_cuda_ok(in->owner, cudaStreamSynchronize(in->copies), "copying a message");
}

/* ---- Calls ---- */

fc_gpu_body fc_copy_on_gpu, fc_transpose_on_gpu, fc_move_rows_on_gpu, fc_swap_rows_on_gpu, fc_combine_on_gpu;

fc_gpu_body *fc_cuda_body_of(const fc_kernel *kernel) {
    static const struct {
        const fc_kernel *kernel;
        fc_gpu_body *body;
    } copies[] = {{&fc_copy, fc_copy_on_gpu},
                  {&fc_permute, fc_copy_on_gpu},
                  {&fc_merge_rows, fc_copy_on_gpu},
                  {&fc_transpose, fc_transpose_on_gpu},
                  {&fc_pack_rows, fc_move_rows_on_gpu},
                  {&fc_unpack_rows, fc_move_rows_on_gpu},
                  {&fc_exchange_rows, fc_move_rows_on_gpu},
                  {&fc_swap_rows, fc_swap_rows_on_gpu},
                  {&fc_combine, fc_combine_on_gpu}};
    for (size_t i = 0; i < G_N_ELEMENTS(copies); i++)
        if (copies[i].kernel == kernel)
            return copies[i].body;
    return kernel->gpu_body;
}

static bool has_operand_in(const fc_call *call, enum cudaMemoryType type) {
    const fc_data operands[] = {call->a, call->b, call->c};
    for (size_t i = 0; i < G_N_ELEMENTS(operands); i++) {
        struct cudaPointerAttributes found;
        if (operands[i].base && cudaPointerGetAttributes(&found, operands[i].base) == cudaSuccess &&
            found.type == type)
            return true;
    }
    return false;
}

/* Returns false if the GPU declines it. Only cuBLASXt can take operands in pageable memory. */
static bool start(fc_cuda_context *in, const fc_call *call) {
    if (fc_cuda_blas_has(call->kernel)) {
        bool tiled = call->kernel == &fc_dgemm && call->a.memory != FC_IN_ACCELERATOR &&
                     call->b.memory != FC_IN_ACCELERATOR && call->c.memory != FC_IN_ACCELERATOR;
        if (!tiled && has_operand_in(call, cudaMemoryTypeUnregistered))
            return false;
        in->blas = in->blas ? in->blas : fc_cuda_blas_new(in->launch.stream);
        char *failure = fc_cuda_blas_call(in->blas, call, tiled);
        if (failure)
            fc_cuda_fail(in->owner, failure);
        return true;
    }
    fc_gpu_body *body = fc_cuda_body_of(call->kernel);
    cudaError_t status = body ? (cudaError_t)body(call, &in->launch) : cudaErrorNotSupported;
    if (status != cudaErrorNotSupported)
        fc_cuda_ok(in->owner, status, call->kernel->name);
    return status != cudaErrorNotSupported;
}

bool fc_cuda_compute(void *context, const fc_call *call) {
    fc_cuda_context *in = context;
    if (!fc_cuda_enter(in))
        return true;
    g_mutex_lock(&in->lock);
    bool taken = start(in, call);
    if (taken)
        fc_cuda_ok(in->owner, cudaStreamSynchronize(in->launch.stream), call->kernel->name);
    g_mutex_unlock(&in->lock);
    if (taken || !has_operand_in(call, cudaMemoryTypeDevice))
        return taken;
    fc_cuda_fail(in->owner, g_strdup_printf("%s has no GPU body, and the host cannot reach a stream's memory",
                                            call->kernel->name));
    return true;
}

/* cuBLAS loads a routine's code and takes its workspace at the first call. */
static void warm_up_blas(fc_cuda_context *in) {
    enum { SIDE = 256 };
    for (int resident = 0; resident < 2; resident++) {
        fc_data a = {
            fc_cuda_memory(in, fc_doubles(INT64_C(2) * SIDE * SIDE), resident ? FC_DEVICE_ONLY : FC_PINNED),
            0, SIDE, resident ? FC_IN_ACCELERATOR : FC_IN_HOST};
        const fc_kernel *const routines[] = {&fc_dgemm, &fc_dtrsm, &fc_dgemv, &fc_dtrsv};
        for (size_t i = 0; i < (resident ? G_N_ELEMENTS(routines) : 1); i++)
            for (int transposed = 0; transposed < 2; transposed++)
                fc_cuda_compute(
                    in, &(fc_call){routines[i], SIDE, SIDE, SIDE, a, a, fc_at(a, 0, SIDE), {transposed}});
    }
}

/* A missing cuBLAS fails only a job that calls it. */
void fc_cuda_ready(void *context, bool with_blas) {
    fc_cuda_context *in = context;
    if (with_blas && !in->blas && !fc_cuda_blas_missing())
        warm_up_blas(in);
    for (guint i = 0; i < in->allocations->len && fc_cuda_enter(in); i++) {
        const allocation *each = &g_array_index(in->allocations, allocation, i);
        if (each->kind == FC_MANAGED)
            fc_cuda_ok(in->owner, prefetch(in, each), "moving data to the GPU");
    }
    if (fc_cuda_enter(in))
        fc_cuda_ok(in->owner, cudaStreamSynchronize(in->launch.stream), "moving data to the GPU");
}

void fc_cuda_calls_init(fc_cuda_context *context) {
    fc_cuda_device *device = context->owner;
    g_mutex_init(&context->lock);
    context->allocations = g_array_new(FALSE, FALSE, sizeof(allocation));
    if (!fc_cuda_enter(context))
        return;
    cudaStream_t calls = NULL;
    fc_cuda_ok(device, cudaStreamCreateWithFlags(&calls, cudaStreamNonBlocking), "making a stream");
    fc_cuda_ok(device, cudaStreamCreateWithFlags(&context->copies, cudaStreamNonBlocking), "making a stream");
    int blocks = attribute(context, cudaDevAttrMultiProcessorCount) *
                 (attribute(context, cudaDevAttrMaxThreadsPerMultiProcessor) / BLOCK_THREADS);
    context->launch = (fc_cuda_launch){(unsigned)blocks, BLOCK_THREADS, 0, calls};
}

void fc_cuda_calls_clear(fc_cuda_context *context) {
    fc_cuda_blas_free(context->blas);
    for (guint i = 0; i < context->allocations->len; i++) {
        const allocation *each = &g_array_index(context->allocations, allocation, i);
        if (each->pageable)
            g_free(each->address);
        else if (each->address)
            (each->kind == FC_PINNED ? cudaFreeHost : cudaFree)(each->address);
    }
    if (context->launch.stream)
        cudaStreamDestroy(context->launch.stream);
    if (context->copies)
        cudaStreamDestroy(context->copies);
    g_array_unref(context->allocations);
    g_mutex_clear(&context->lock);
}
