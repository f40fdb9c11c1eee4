/* The micro-benchmark of concurrent kernels. Host threads take the streams in turn. */
#include "workloads/streams/streams.h"
#include "flopcast/tuning.h"

#include <stdio.h>

enum { DEPTH_FIRST, BREADTH_FIRST };

#define AT(field) offsetof(fc_streams_settings, field)
static const fc_setting table[] = {
    {"streams", FC_COUNT, AT(streams), "4", 1, FC_MAX_STREAMS,
     "streams per rank; at least one for each host thread", NULL},
    {"kernels", FC_COUNT, AT(kernels), "2", 1, FC_MAX_STREAM_ENTRIES, "kernels per stream", NULL},
    {"kernel_time", FC_SECONDS, AT(kernel_s), "1 ms", 0, 1e4, "how long one thread block runs", NULL},
    {"blocks", FC_COUNT, AT(geometry.blocks), "1", 1, INT32_MAX, "thread blocks per kernel", NULL},
    {"threads", FC_COUNT, AT(geometry.threads), "32", 1, 1e6, "threads per block", NULL},
    {"sm_share", FC_NUMBER, AT(sm_share), "0", 0, 1,
     "the share of an SM's arithmetic throughput that one block needs; with 0 it only waits out its time",
     NULL},
    {"memory_share", FC_NUMBER, AT(memory_share), "0", 0, 1,
     "the share of the device's memory bandwidth that one block needs", NULL},
    {"copy", FC_BYTES, AT(copy_bytes), "0", 0, 0x1p40,
     "bytes that each stream copies to the device before its kernels, and back after them", NULL},
    {"order", FC_CHOICE, AT(order), "depth-first", 0, 0,
     "the order of issue (one whole stream at a time, or round-robin over the streams)",
     (const char *const[]){"depth-first", "breadth-first", NULL}},
    {"host_threads", FC_COUNT, AT(host_threads), "1", 1, 1024, "host threads per rank, which issue its work",
     NULL},
    {"ranks", FC_COUNT, AT(ranks), "1", 1, INT32_MAX,
     "the number of ranks, each of which issues all this work", NULL},
    {"launches", FC_RECORDS, AT(launches), FC_OPTIONAL, 1, 0,
     "a job file's list of individual launches, which replaces these keys",
     (const char *const[]){"streams", "kernels", "kernel_time", "blocks", "threads", "copy", "order", NULL},
     fc_listed_launch_settings, sizeof(fc_listed_launch)},
    {0},
};

static int64_t entries_of(const fc_streams_settings *settings) {
    return settings->kernels + (settings->copy_bytes > 0 ? 2 : 0);
}

static fc_demand plan(void *given, fc_room room) {
    fc_streams_settings *settings = given;
    fc_demand demand = {.ranks = settings->ranks, .repetitions = 1, .host_threads = settings->host_threads};
    settings->slots = settings->streams > settings->host_threads ? settings->streams : settings->host_threads;
    if (settings->launches.count > 0)
        fc_launch_list_plan(settings, &demand);
    else if ((double)(settings->slots * entries_of(settings)) * (double)settings->ranks >
             FC_MAX_STREAM_ENTRIES)
        demand.refusal = "ranks x streams x kernels is more than the limit of 1,000,000 launches and copies";
    int64_t entries =
        settings->launches.count > 0 ? settings->launches.count : settings->slots * entries_of(settings);
    demand.effort.launches = (double)entries * (double)settings->ranks;
    return demand;
}

static double memory(const void *given, int world_rank) {
    const fc_streams_settings *settings = given;
    return settings->launches.count > 0 ? fc_launch_list_memory(settings)
                                        : (double)settings->slots * (double)settings->copy_bytes;
}

static fc_operation pattern_kernel(const fc_streams_settings *settings, const char *name, int64_t label) {
    return (fc_operation){.name = name,
                          .label = label,
                          .geometry = settings->geometry,
                          .block_s = settings->kernel_s,
                          .sm_share = settings->sm_share,
                          .memory_share = settings->memory_share};
}

static bool launch_at(const void *given, int64_t index, fc_operation *launch) {
    const fc_streams_settings *settings = given;
    *launch = index < settings->launches.count ? fc_launch_list_at(settings, index)
                                               : pattern_kernel(settings, "s1k1", 0);
    return index == 0 || index < settings->launches.count;
}

fc_lane fc_lane_new(fc_rank *rank, fc_stream_role role, int64_t bytes) {
    fc_stream *stream = fc_stream_new(rank, role);
    return bytes > 0
               ? (fc_lane){stream, fc_stream_bulk(stream, bytes, false), fc_stream_bulk(stream, bytes, true)}
               : (fc_lane){stream};
}

void fc_lane_copy(fc_rank *thread, const fc_lane *lane, fc_operation_kind kind, int64_t bytes,
                  int64_t label) {
    fc_call call = {.m = bytes,
                    .a = kind == FC_COPY_IN ? lane->host : lane->device,
                    .c = kind == FC_COPY_IN ? lane->device : lane->host};
    if (bytes > 0)
        fc_enqueue(thread, lane->stream, &(fc_operation){kind, .label = label, .call = call});
}

static void *prepare(fc_rank *rank, const void *given) {
    const fc_streams_settings *settings = given;
    fc_streams_state *self = fc_alloc(rank, sizeof *self);
    *self = (fc_streams_state){rank, settings, fc_alloc(rank, sizeof(fc_lane) * (size_t)settings->slots)};
    if (settings->launches.count > 0) {
        fc_launch_list_prepare(self);
        return self;
    }
    self->names = fc_alloc(rank, sizeof *self->names * (size_t)(settings->slots * settings->kernels));
    for (int slot = 0; slot < settings->slots; slot++) {
        self->lanes[slot] = fc_lane_new(rank, (fc_stream_role){slot + 1, slot % (int)settings->host_threads},
                                        settings->copy_bytes);
        for (int kernel = 0; kernel < settings->kernels; kernel++)
            (void)snprintf(self->names[slot * settings->kernels + kernel], sizeof *self->names, "s%dk%d",
                           slot % FC_MAX_STREAMS + 1, kernel + 1);
    }
    return self;
}

static void issue_entry(fc_rank *thread, const fc_streams_state *self, int64_t slot, int64_t entry) {
    const fc_streams_settings *settings = self->settings;
    int64_t label =
        settings->order == DEPTH_FIRST ? slot * entries_of(settings) + entry : entry * settings->slots + slot;
    int64_t kernel = entry - (settings->copy_bytes > 0);
    if (kernel < 0 || kernel == settings->kernels) {
        fc_lane_copy(thread, &self->lanes[slot], kernel < 0 ? FC_COPY_IN : FC_COPY_OUT, settings->copy_bytes,
                     label);
        return;
    }
    fc_operation launch = pattern_kernel(settings, self->names[slot * settings->kernels + kernel], label);
    fc_enqueue(thread, self->lanes[slot].stream, &launch);
}

static void issue_pattern(fc_rank *thread, int number, void *prepared) {
    const fc_streams_state *self = prepared;
    const fc_streams_settings *settings = self->settings;
    int64_t entries = entries_of(settings);
    int64_t own = (settings->slots - number - 1) / settings->host_threads + 1;
    for (int64_t turn = 0; turn < own * entries; turn++) {
        bool deep = settings->order == DEPTH_FIRST;
        issue_entry(thread, self, number + settings->host_threads * (deep ? turn / entries : turn % own),
                    deep ? turn % entries : turn / own);
    }
}

/* The rank ends when its streams are empty. */
static void run(void *prepared) {
    fc_streams_state *self = prepared;
    fc_parallel(self->rank, self->settings->launches.count > 0 ? fc_launch_list_issue : issue_pattern, self);
    fc_activity(self->rank, FC_IN_WAIT);
}

const fc_workload fc_streams = {
    .name = "streams",
    .summary = "kernels of a given duration in GPU streams, from one or more host threads",
    .settings = table,
    .settings_bytes = sizeof(fc_streams_settings),
    .ranks_key = "ranks",
    .size_key = "copy",
    .activities = (const char *const[]){"issue", "wait", NULL},
    .search = &(const fc_search){FC_KEYS("order", "host_threads"), .ignores_seed = true},
    .plan = plan,
    .memory = memory,
    .streaming = &(const fc_streaming){launch_at, .listed = true},
    .prepare = prepare,
    .run = run};
