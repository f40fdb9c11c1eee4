/* A GPU as the accelerator: its contexts and streams. Contexts come from CUDA's driver, through its runtime,
 * so that a program with this back end also starts on a host that has no driver. */
#include "flopcast/shared_kernels.h"
#include "validate/native/cuda_context.h"

#include <string.h>

typedef fc_cuda_device device;
typedef fc_cuda_context context;

typedef struct {
    fc_event *event;
    cudaEvent_t start, end;
} timing;

typedef struct {
    context *in;
    cudaStream_t handle;
    cudaEvent_t mark;
    GArray *timings;
} stream;

bool fc_cuda_fail(device *self, char *text) {
    if (!g_atomic_pointer_compare_and_exchange(&self->failure, (char *)NULL, text))
        g_free(text);
    return false;
}

bool fc_cuda_ok(device *self, cudaError_t status, const char *what) {
    return status == cudaSuccess ||
           fc_cuda_fail(self, g_strdup_printf("%s: %s", what, cudaGetErrorString(status)));
}

/* The runtime's calls go to the calling thread's current context. The driver's errors have the runtime's
 * numbers. */
bool fc_cuda_enter(const context *in) {
    device *self = in->owner;
    return !g_atomic_pointer_get(&self->failure) &&
           fc_cuda_ok(self, (cudaError_t)self->enter(in->handle), "entering a context");
}

static int count(const char **why) {
    int devices = 0;
    cudaError_t status = cudaGetDeviceCount(&devices);
    *why = cudaGetErrorString(status);
    return status == cudaSuccess ? devices : 0;
}

/* As it was in CUDA 11.3; cuCtxCreate has had more arguments since. */
static bool look_up(device *self, const char *name, void *function) {
    void *address = NULL;
#if CUDART_VERSION >= 12050
    cudaError_t status = cudaGetDriverEntryPointByVersion(name, &address, 11030, cudaEnableDefault, NULL);
#elif CUDART_VERSION >= 12000
    cudaError_t status = cudaGetDriverEntryPoint(name, &address, cudaEnableDefault, NULL);
#else
    cudaError_t status = cudaGetDriverEntryPoint(name, &address, cudaEnableDefault);
#endif
    memcpy(function, &address, sizeof address);
    return fc_cuda_ok(self, status == cudaSuccess && !address ? cudaErrorSymbolNotFound : status, name);
}

static void *open_device(int number, const fc_kernel *const *kernels) {
    device *self = g_new(device, 1);
    *self = (device){number, kernels, NULL, g_ptr_array_new_with_free_func(g_free)};
    (void)(look_up(self, "cuCtxCreate", &self->create) && look_up(self, "cuCtxDestroy", &self->destroy) &&
           look_up(self, "cuCtxGetCurrent", &self->current) &&
           look_up(self, "cuCtxSetCurrent", &self->enter));
    return self;
}

/* Into the current context, which their first launches would otherwise do. */
static bool load_kernels(device *self) {
    for (const fc_kernel *const *kernel = self->kernels; *kernel; kernel++) {
        fc_gpu_body *body = fc_cuda_body_of(*kernel);
        if (body && !fc_cuda_ok(self, (cudaError_t)body(&(fc_call){*kernel}, &(fc_cuda_launch){0}),
                                "loading the kernels"))
            return false;
    }
    return true;
}

static bool make_current(context *in) {
    device *self = in->owner;
    if (in->own)
        return fc_cuda_ok(self, (cudaError_t)self->create(&in->handle, 0, self->number), "making a context");
    return fc_cuda_ok(self, cudaSetDevice(self->number), "choosing the GPU") &&
           fc_cuda_ok(self, cudaFree(NULL), "starting CUDA") &&
           fc_cuda_ok(self, (cudaError_t)self->current(&in->handle), "finding the context");
}

static void *context_new(void *opened, bool own) {
    device *self = opened;
    context *in = g_new(context, 1);
    *in = (context){self, NULL, own, g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(self->contexts, in);
    if (!self->failure && make_current(in) && load_kernels(self) &&
        fc_cuda_ok(self, cudaEventCreate(&in->origin), "making an event") &&
        fc_cuda_ok(self, cudaEventRecord(in->origin, NULL), "recording an event") &&
        fc_cuda_ok(self, cudaDeviceSynchronize(), "waiting"))
        in->origin_s = fc_native_clock();
    fc_cuda_calls_init(in);
    return in;
}

static const char *failure(void *within) {
    return g_atomic_pointer_get(&((context *)within)->owner->failure);
}

static void *stream_new(void *within, fc_stream_role role) {
    context *in = within;
    stream *self = g_new(stream, 1);
    *self = (stream){in, cudaStreamLegacy, NULL, g_array_new(FALSE, FALSE, sizeof(timing))};
    g_ptr_array_add(in->streams, self);
    unsigned flags = role.kind == FC_NON_BLOCKING ? cudaStreamNonBlocking : cudaStreamDefault;
    if (fc_cuda_enter(in) &&
        fc_cuda_ok(in->owner, cudaEventCreateWithFlags(&self->mark, cudaEventDisableTiming),
                   "making an event") &&
        role.kind != FC_DEFAULT_STREAM)
        fc_cuda_ok(in->owner, cudaStreamCreateWithPriority(&self->handle, flags, role.priority),
                   "making a stream");
    return self;
}

static bool stamp(const stream *self, cudaEvent_t *event) {
    return fc_cuda_ok(self->in->owner, cudaEventCreate(event), "making an event") &&
           fc_cuda_ok(self->in->owner, cudaEventRecord(*event, self->handle), "recording an event");
}

static cudaError_t launch(const fc_operation *operation, cudaStream_t into) {
    fc_geometry grid = operation->geometry;
    fc_call call =
        operation->call.kernel ? operation->call : (fc_call){&fc_timed, (int64_t)(operation->block_s * 1e9)};
    fc_gpu_body *body = fc_cuda_body_of(call.kernel);
    if (!body)
        return cudaErrorInvalidDeviceFunction;
    if (grid.blocks < 1)
        return cudaErrorInvalidConfiguration;
    return (cudaError_t)body(&call, &(fc_cuda_launch){(unsigned)grid.blocks, (unsigned)grid.threads,
                                                      (size_t)grid.shared_bytes, into});
}

static void submit(void *into, const fc_operation *operation, fc_event *timed) {
    stream *self = into;
    const fc_call *call = &operation->call;
    timing times = {timed};
    if (!fc_cuda_enter(self->in) || (timed && !stamp(self, &times.start)))
        return;
    cudaError_t status =
        operation->kind == FC_LAUNCH
            ? launch(operation, self->handle)
            : cudaMemcpyAsync(fc_address(call->c), fc_address(call->a), (size_t)call->m,
                              operation->kind == FC_COPY_IN ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost,
                              self->handle);
    if (fc_cuda_ok(self->in->owner, status, operation->name ? operation->name : "a launch or copy") &&
        timed && stamp(self, &times.end))
        g_array_append_val(self->timings, times);
}

static void follow(void *into, void *awaited) {
    stream *self = into;
    stream *other = awaited;
    if (fc_cuda_enter(other->in) &&
        fc_cuda_ok(self->in->owner, cudaEventRecord(other->mark, other->handle), "recording an event") &&
        fc_cuda_enter(self->in))
        fc_cuda_ok(self->in->owner, cudaStreamWaitEvent(self->handle, other->mark, 0),
                   "waiting for an event");
}

static void wait_for(void *awaited) {
    const stream *self = awaited;
    if (fc_cuda_enter(self->in))
        fc_cuda_ok(self->in->owner, cudaStreamSynchronize(self->handle), "waiting for a stream");
}

static double time_of(const context *in, cudaEvent_t event) {
    float ms = 0;
    fc_cuda_ok(in->owner, cudaEventElapsedTime(&ms, in->origin, event), "reading an event");
    cudaEventDestroy(event);
    return in->origin_s + 1e-3 * (double)ms;
}

static void collect(void *opened) {
    const device *self = opened;
    for (guint i = 0; i < self->contexts->len && fc_cuda_enter(self->contexts->pdata[i]); i++) {
        const context *in = self->contexts->pdata[i];
        for (guint number = 0; number < in->streams->len; number++) {
            GArray *timings = ((stream *)in->streams->pdata[number])->timings;
            for (guint each = 0; each < timings->len; each++) {
                timing times = g_array_index(timings, timing, each);
                times.event->start_s = time_of(in, times.start);
                times.event->end_s = time_of(in, times.end);
            }
            g_array_set_size(timings, 0);
        }
    }
}

static void close_context(context *in) {
    bool alive = in->handle && in->owner->enter(in->handle) == CUDA_SUCCESS;
    for (guint i = 0; i < in->streams->len; i++) {
        stream *self = in->streams->pdata[i];
        if (alive && self->mark)
            cudaEventDestroy(self->mark);
        if (alive && self->handle != cudaStreamLegacy)
            cudaStreamDestroy(self->handle);
        g_array_unref(self->timings);
    }
    fc_cuda_calls_clear(in);
    if (in->origin)
        cudaEventDestroy(in->origin);
    if (alive && in->own)
        in->owner->destroy(in->handle);
    g_ptr_array_unref(in->streams);
}

static char *close_device(void *opened) {
    g_autofree device *self = opened;
    for (guint i = self->contexts->len; i-- > 0;)
        close_context(self->contexts->pdata[i]);
    g_ptr_array_unref(self->contexts);
    return self->failure;
}

const fc_accelerator_backend fc_cuda_backend = {.name = "cuda",
                                                .count = count,
                                                .open = open_device,
                                                .close = close_device,
                                                .context_new = context_new,
                                                .failure = failure,
                                                .memory = fc_cuda_memory,
                                                .ready = fc_cuda_ready,
                                                .compute = fc_cuda_compute,
                                                .copy = fc_cuda_copy,
                                                .stream_new = stream_new,
                                                .submit = submit,
                                                .follow = follow,
                                                .wait = wait_for,
                                                .collect = collect};
