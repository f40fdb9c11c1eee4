/* Spotlight radar images by the polar format algorithm, as many small kernels.
 *
 * Each frame is a look at one scene. It is copied in, compressed in range (an FFT and a matched filter),
 * moved to a square grid, transformed back both ways, and copied out. The host threads of all ranks take the
 * frames in turn, and the powers of all looks are summed on the first rank. */
#include "flopcast/kernels.h"
#include "flopcast/tuning.h"
#include "workloads/sar/scene.h"
#include "workloads/workloads.h"

enum { IN_ISSUE, IN_WAIT, IN_SUM };
enum { KERNELS = 5, ENTRIES = KERNELS + 2, BLOCK = 256, FRAMES_A_RANK = 64 };

typedef struct {
    int64_t size, frames, streams, host_threads, ranks;
} settings;

static const fc_setting table[] = {
    {"size", FC_COUNT, offsetof(settings, size), "128", 32, 4096, "the side of a frame, a power of two",
     NULL},
    {"frames", FC_COUNT, offsetof(settings, frames), FC_OPTIONAL, 1, 1e7,
     "the total number of frames; by default 64 per rank", NULL},
    {"streams", FC_COUNT, offsetof(settings, streams), "1", 1, 64,
     "streams per host thread; each works on one frame at a time", NULL},
    {"host_threads", FC_COUNT, offsetof(settings, host_threads), "4", 1, 1024, "host threads per rank", NULL},
    {"ranks", FC_COUNT, offsetof(settings, ranks), FC_OPTIONAL, 1, INT32_MAX,
     "the number of ranks; by default all", NULL},
    {0},
};

typedef struct {
    fc_stream *stream;
    fc_data pulses, chirp, image;  /* on the host */
    fc_data reference, buffers[2]; /* on the accelerator */
} lane;

typedef struct {
    fc_rank *rank;
    const settings *settings;
    lane *lanes;   /* by thread, then stream */
    fc_data *sums; /* of each thread */
} state;

static int64_t frame_bytes(const settings *chosen) {
    return chosen->size * chosen->size * (int64_t)sizeof(fc_pair);
}

static fc_operation kernel_at(int64_t side, int64_t step, const lane *on) {
    const fc_data *data = on->buffers;
    const fc_call calls[KERNELS] = {
        {&fc_fft, side, .a = data[0], .c = data[1], .option = {FC_FFT_FORWARD}},
        {&fc_matched_filter, side, .b = on->reference, .c = data[1]},
        {&fc_regrid, side, .a = data[1], .c = data[0]},
        {&fc_fft, side, .a = data[0], .c = data[1], .option = {FC_FFT_INVERSE}},
        {&fc_fft, side, .a = data[1], .c = data[0], .option = {FC_FFT_INVERSE_POWER}},
    };
    fc_geometry by_column = {side, side / 2 < BLOCK ? side / 2 : BLOCK, 32, side * (int64_t)sizeof(fc_pair)};
    fc_geometry by_value = {side * side / BLOCK, BLOCK, 32, 0};
    return (fc_operation){.call = calls[step],
                          .geometry = calls[step].kernel == &fc_fft ? by_column : by_value};
}

static bool launch_at(const void *given, int64_t index, fc_operation *launch) {
    *launch = kernel_at(((const settings *)given)->size, index % KERNELS, &(lane){0});
    return index < KERNELS;
}

static fc_demand plan(void *given, fc_room room) {
    settings *chosen = given;
    chosen->ranks = chosen->ranks > 0 ? chosen->ranks : room.ranks;
    chosen->frames = chosen->frames > 0 ? chosen->frames : FRAMES_A_RANK * chosen->ranks;
    fc_demand demand = {.ranks = chosen->ranks,
                        .repetitions = 1,
                        .host_threads = chosen->host_threads,
                        .events = (double)chosen->ranks,
                        .effort.launches = (double)chosen->frames * (KERNELS + 2)};
    for (int step = 0; step < KERNELS; step++)
        demand.flops +=
            (double)chosen->frames *
            kernel_at(chosen->size, step, &(lane){0}).call.kernel->flops((double)chosen->size, 1, 1);
    if (chosen->size & (chosen->size - 1))
        demand.refusal = "size: expected a power of two";
    return demand;
}

/* On the accelerator. The host needs 1.5 times as much. */
static double memory(const void *given, int world_rank) {
    const settings *chosen = given;
    return 2 * (double)(chosen->host_threads * chosen->streams) * (double)frame_bytes(chosen);
}

static void *prepare(fc_rank *rank, const void *given) {
    const settings *chosen = given;
    int64_t bytes = frame_bytes(chosen);
    int lanes = (int)(chosen->host_threads * chosen->streams);
    state *self = fc_alloc(rank, sizeof *self);
    *self = (state){rank, chosen, fc_alloc(rank, sizeof(lane) * (size_t)lanes),
                    fc_alloc(rank, sizeof(fc_data) * (size_t)chosen->host_threads)};
    for (int i = 0; i < lanes; i++) {
        fc_stream *stream = fc_stream_new(rank, (fc_stream_role){i + 1, i / (int)chosen->streams});
        self->lanes[i] = (lane){stream,
                                fc_stream_bulk(stream, bytes, false),
                                fc_stream_bulk(stream, bytes / chosen->size, false),
                                fc_stream_bulk(stream, bytes, false),
                                fc_stream_bulk(stream, bytes / chosen->size, true),
                                {fc_stream_bulk(stream, bytes, true), fc_stream_bulk(stream, bytes, true)}};
    }
    for (int thread = 0; thread < chosen->host_threads; thread++)
        self->sums[thread] = fc_bulk(rank, bytes);
    return self;
}

static void fill(void *prepared) {
    const state *self = prepared;
    for (int64_t i = 0; i < self->settings->host_threads * self->settings->streams; i++) {
        fc_scene_echoes(fc_seed(self->rank), (int)self->settings->size, fc_address(self->lanes[i].pulses));
        fc_scene_reference((int)self->settings->size, fc_address(self->lanes[i].chirp));
    }
}

static fc_call addition(const settings *chosen, fc_data from, fc_data into) {
    return (fc_call){&fc_combine, chosen->size * chosen->size, .a = from, .c = into, .option = {FC_SUM}};
}

static void start_frame(fc_rank *thread, const settings *chosen, const lane *on, int64_t frame, bool first) {
    int64_t bytes = frame_bytes(chosen);
    int64_t label = frame * ENTRIES;
    fc_activity(thread, IN_ISSUE);
    if (first)
        fc_enqueue(thread, on->stream,
                   &(fc_operation){FC_COPY_IN, .label = label,
                                   .call = {.m = bytes / chosen->size, .a = on->chirp, .c = on->reference}});
    fc_enqueue(thread, on->stream,
               &(fc_operation){FC_COPY_IN, .label = label,
                               .call = {.m = bytes, .a = on->pulses, .c = on->buffers[0]}});
    for (int step = 0; step < KERNELS; step++) {
        fc_operation kernel = kernel_at(chosen->size, step, on);
        kernel.label = ++label;
        fc_enqueue(thread, on->stream, &kernel);
    }
    fc_enqueue(thread, on->stream,
               &(fc_operation){FC_COPY_OUT, .label = label + 1,
                               .call = {.m = bytes, .a = on->buffers[0], .c = on->image}});
}

static void form_images(fc_rank *thread, int number, void *prepared) {
    const state *self = prepared;
    const settings *chosen = self->settings;
    int64_t workers = chosen->ranks * chosen->host_threads;
    int64_t first = number * chosen->ranks + fc_world(self->rank)->me;
    int64_t own = (chosen->frames - first + workers - 1) / workers;
    for (int64_t turn = 0; turn < own + chosen->streams; turn++) {
        const lane *on = &self->lanes[number * chosen->streams + turn % chosen->streams];
        if (turn >= chosen->streams) {
            fc_activity(thread, IN_WAIT);
            fc_stream_wait(thread, on->stream, FC_STREAM_END);
            fc_activity(thread, IN_SUM);
            fc_call add = addition(chosen, on->image, self->sums[number]);
            fc_compute(thread, &add);
        }
        if (turn < own)
            start_frame(thread, chosen, on, first + turn * workers, turn < chosen->streams);
    }
    fc_activity(thread, IN_WAIT);
}

static void run(void *prepared) {
    state *self = prepared;
    const settings *chosen = self->settings;
    fc_parallel(self->rank, form_images, self);
    fc_activity(self->rank, IN_SUM);
    for (int thread = 1; thread < chosen->host_threads; thread++) {
        fc_call add = addition(chosen, self->sums[thread], self->sums[0]);
        fc_compute(self->rank, &add);
    }
    fc_data scratch = self->lanes[0].image;
    if (chosen->ranks > 1)
        fc_reduce(fc_world(self->rank), 0,
                  &(fc_reduction){self->sums[0], scratch, frame_bytes(chosen),
                                  addition(chosen, scratch, self->sums[0]), true});
}

static fc_verdict check(void *prepared) {
    const state *self = prepared;
    int missed = fc_scene_missed(fc_seed(self->rank), (int)self->settings->size, fc_address(self->sums[0]),
                                 (double)self->settings->frames);
    return (fc_verdict){missed, missed == 0};
}

const fc_workload fc_sar = {.name = "sar",
                            .summary =
                                "radar imaging, as small kernels that host threads and ranks launch on GPUs",
                            .settings = table,
                            .settings_bytes = sizeof(settings),
                            .ranks_key = "ranks",
                            .size_key = "size",
                            .activities = (const char *const[]){"issue", "wait", "sum", NULL},
                            .kernels = (const fc_kernel *const[]){&fc_matched_filter, &fc_regrid, NULL},
                            .search = &(const fc_search){FC_KEYS("ranks"), .ignores_seed = true},
                            .plan = plan,
                            .memory = memory,
                            .streaming = &(const fc_streaming){launch_at},
                            .tuning = (const char *const[]){"contexts=switched,funneled,shared,mps",
                                                            "host_threads=1,2,4,8", "streams=1,2,4", NULL},
                            .prepare = prepare,
                            .run = run,
                            .fill = fill,
                            .check = check,
                            .check_name = "missed_targets"};
