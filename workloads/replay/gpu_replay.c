/* Replaying a GPU trace. Every host thread goes through the host's whole history, and issues the work of its
 * own streams. */
#include "flopcast/tuning.h"
#include "trace/gpu/script.h"
#include "workloads/workloads.h"

enum { IN_HOST, IN_ISSUE, IN_WAIT };

typedef struct {
    int64_t host_threads;
    double memory_share;
    const fc_gpu_script *script;
} settings;

static const fc_setting table[] = {
    FC_TRACE_SETTINGS,
    {"gpu", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "which of the trace's GPUs to replay; by default the first",
     NULL},
    {"host_threads", FC_COUNT, offsetof(settings, host_threads), "1", 1, 1024,
     "host threads, to which the trace's streams are assigned round-robin", NULL},
    {"memory_share", FC_NUMBER, offsetof(settings, memory_share), "0.5", 0, 1,
     "the memory-bound share of each kernel's time, which scales with the device's memory bandwidth", NULL},
    {0},
};

typedef struct {
    fc_rank *rank;
    const settings *settings;
    fc_stream **streams;
} state;

static fc_demand plan(void *given, fc_room room) {
    settings *chosen = given;
    const fc_trace *trace = room.trace;
    chosen->script = trace ? trace->content : NULL;
    return (fc_demand){.ranks = 1,
                       .repetitions = 1,
                       .host_threads = chosen->host_threads,
                       .effort.launches = trace ? chosen->script->steps->len : 0,
                       .refusal = trace ? NULL : "no trace is given; see flopcast replay --help"};
}

static double memory(const void *given, int world_rank) {
    return 0;
}

static bool launch_at(const void *given, int64_t index, fc_operation *launch) {
    const fc_gpu_script *script = ((const settings *)given)->script;
    if (index < script->steps->len)
        *launch = fc_gpu_step_at(script, index)->operation;
    return index < script->steps->len;
}

static void *prepare(fc_rank *rank, const void *given) {
    const settings *chosen = given;
    int count = (int)chosen->script->streams->len;
    state *self = fc_alloc(rank, sizeof *self);
    *self = (state){rank, chosen, fc_alloc(rank, sizeof(fc_stream *) * (size_t)count)};
    for (int slot = 0; slot < count; slot++) {
        fc_stream_role role = fc_gpu_stream_at(chosen->script, slot)->role;
        role.thread = slot % (int)chosen->host_threads;
        self->streams[slot] = fc_stream_new(rank, role);
    }
    return self;
}

static void take_step(fc_rank *thread, const state *self, const fc_gpu_step *step) {
    fc_stream *stream = self->streams[step->stream];
    fc_operation operation = step->operation;
    operation.memory_share = MAX(operation.memory_share, self->settings->memory_share);
    fc_activity(thread, step->kind == FC_STEP_WAIT ? IN_WAIT : IN_ISSUE);
    if (step->kind == FC_STEP_RUN)
        fc_enqueue(thread, stream, &operation);
    else if (step->kind == FC_STEP_FOLLOW)
        fc_stream_follow(thread, stream, self->streams[step->other], step->point);
    else
        fc_stream_wait(thread, stream, step->point);
}

static void replay(fc_rank *thread, int number, void *prepared) {
    const state *self = prepared;
    const fc_gpu_script *script = self->settings->script;
    FC_EACH (const fc_gpu_step, step, script->steps) {
        bool mine = step->kind == FC_STEP_WAIT || step->stream % self->settings->host_threads == number;
        double host_s = step->before_s + (mine ? 0 : step->operation.recorded_call_s);
        fc_activity(thread, IN_HOST);
        if (host_s > 0)
            fc_spend(thread, host_s);
        if (mine)
            take_step(thread, self, step);
    }
    fc_activity(thread, IN_WAIT);
}

static void run(void *prepared) {
    fc_parallel(((state *)prepared)->rank, replay, prepared);
}

const fc_workload fc_gpu_replay = {.name = "gpu-replay",
                                   .summary = "a GPU trace from nvprof or PyTorch; see flopcast replay",
                                   .settings = table,
                                   .settings_bytes = sizeof(settings),
                                   .activities = (const char *const[]){"host", "issue", "wait", NULL},
                                   .input = &(const fc_input){.replays = FC_GPU_TRACE},
                                   .search =
                                       &(const fc_search){FC_KEYS("host_threads"), .ignores_seed = true},
                                   .plan = plan,
                                   .memory = memory,
                                   .streaming = &(const fc_streaming){launch_at, .listed = true},
                                   .prepare = prepare,
                                   .run = run};
