/* Launches that a job file lists, in the order of their issue. */
#include "workloads/streams/streams.h"

#include <glib.h>

#define AT(field) offsetof(fc_listed_launch, field)
const fc_setting fc_listed_launch_settings[] = {
    {"name", FC_TEXT, AT(name), "kernel", 0, 0, "the launch's name in the result", NULL},
    {"stream", FC_COUNT, AT(stream), "1", 0, INT32_MAX, "the stream's number; 0 is the default stream", NULL},
    {"blocks", FC_COUNT, AT(geometry.blocks), "1", 1, INT32_MAX, "thread blocks in the kernel's grid", NULL},
    {"threads", FC_COUNT, AT(geometry.threads), "32", 1, 1e6, "threads per block", NULL},
    {"block_time", FC_SECONDS, AT(block_s), FC_REQUIRED, 0, 1e4,
     "how long one thread block runs, as in block_time = \"1 ms\"", NULL},
    {"registers", FC_COUNT, AT(geometry.registers), "0", 0, 1e6, "registers per thread", NULL},
    {"shared", FC_BYTES, AT(geometry.shared_bytes), "0", 0, 0x1p30, "a block's shared memory", NULL},
    {"sm_share", FC_NUMBER, AT(sm_share), "0", 0, 1,
     "the share of an SM's arithmetic throughput that one block needs; with 0, the job's", NULL},
    {"memory_share", FC_NUMBER, AT(memory_share), "0", 0, 1,
     "the share of the device's memory bandwidth that one block needs; with 0, the job's", NULL},
    {"priority", FC_COUNT, AT(priority), "0", -100, 100, "the stream's priority; a lower number goes first",
     NULL},
    {"at", FC_SECONDS, AT(at_s), "0 s", 0, 1e6, "the earliest time at which the host issues the launch",
     NULL},
    {"after", FC_TEXT, AT(after), FC_OPTIONAL, 0, 0, "the name of an earlier launch to wait for", NULL},
    {"copy_in", FC_BYTES, AT(copy_in), "0", 0, 0x1p40, "bytes copied to the device before the kernel", NULL},
    {"copy_out", FC_BYTES, AT(copy_out), "0", 0, 0x1p40, "bytes copied back to the host after the kernel",
     NULL},
    {0},
};

/* Its copies in and out have the labels on either side. */
enum { LABELS = 3 };

/* Gives a launch its place behind the last one of its stream, which may be NULL. */
static const char *append(fc_streams_settings *settings, fc_listed_launch *launch,
                          const fc_listed_launch *last) {
    launch->slot = last ? last->slot : settings->slots++;
    launch->point =
        (last ? last->point + (last->copy_out > 0) : 0) + (launch->after != NULL) + (launch->copy_in > 0) + 1;
    if (last && launch->priority != 0 && launch->priority != last->priority)
        return "priority: a stream has one priority, so give it in the stream's first launch";
    launch->priority = last ? last->priority : launch->priority;
    return launch->after && launch->follows < 0 ? "after: no earlier launch has that name" : NULL;
}

void fc_launch_list_plan(fc_streams_settings *settings, fc_demand *demand) {
    fc_listed_launch *launches = settings->launches.items;
    g_autoptr(GHashTable) by_stream = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    settings->slots = 0;
    for (fc_listed_launch *launch = launches;
         launch < launches + settings->launches.count && !demand->refusal; launch++) {
        const fc_listed_launch *awaited = launch->after ? g_hash_table_lookup(by_name, launch->after) : NULL;
        launch->follows = awaited ? awaited - launches : -1;
        demand->refusal = append(settings, launch, g_hash_table_lookup(by_stream, &launch->stream));
        demand->refused_at = launch->where;
        g_hash_table_insert(by_stream, &launch->stream, launch);
        g_hash_table_insert(by_name, (void *)launch->name, launch);
    }
}

fc_operation fc_launch_list_at(const fc_streams_settings *settings, int64_t index) {
    const fc_listed_launch *launch = (const fc_listed_launch *)settings->launches.items + index;
    return (fc_operation){FC_LAUNCH,
                          launch->name,
                          launch->where,
                          LABELS * index + 1,
                          .geometry = launch->geometry,
                          .block_s = launch->block_s,
                          .sm_share = launch->sm_share > 0 ? launch->sm_share : settings->sm_share,
                          .memory_share =
                              launch->memory_share > 0 ? launch->memory_share : settings->memory_share};
}

/* The longest copy of each stream. */
static int64_t *buffer_bytes(const fc_streams_settings *settings) {
    const fc_listed_launch *launches = settings->launches.items;
    int64_t *bytes = g_new0(int64_t, (size_t)settings->slots);
    for (const fc_listed_launch *launch = launches; launch < launches + settings->launches.count; launch++)
        bytes[launch->slot] = MAX(bytes[launch->slot], MAX(launch->copy_in, launch->copy_out));
    return bytes;
}

double fc_launch_list_memory(const fc_streams_settings *settings) {
    g_autofree int64_t *bytes = buffer_bytes(settings);
    double sum = 0;
    for (int64_t slot = 0; slot < settings->slots; slot++)
        sum += (double)bytes[slot];
    return sum;
}

void fc_launch_list_prepare(fc_streams_state *state) {
    const fc_streams_settings *settings = state->settings;
    const fc_listed_launch *launches = settings->launches.items;
    g_autofree int64_t *bytes = buffer_bytes(settings);
    for (const fc_listed_launch *launch = launches; launch < launches + settings->launches.count; launch++) {
        fc_stream_role role = {(int)launch->stream, (int)(launch->slot % settings->host_threads),
                               (int)launch->priority, launch->stream == 0 ? FC_DEFAULT_STREAM : FC_BLOCKING};
        if (!state->lanes[launch->slot].stream)
            state->lanes[launch->slot] = fc_lane_new(state->rank, role, bytes[launch->slot]);
    }
}

void fc_launch_list_issue(fc_rank *thread, int number, void *context) {
    const fc_streams_state *state = context;
    const fc_listed_launch *launches = state->settings->launches.items;
    for (int64_t index = 0; index < state->settings->launches.count; index++) {
        const fc_listed_launch *launch = &launches[index];
        const fc_lane *lane = &state->lanes[launch->slot];
        if (launch->slot % state->settings->host_threads != number)
            continue;
        double early_s = launch->at_s - fc_stopwatch(thread);
        if (early_s > 0)
            fc_pause(thread, early_s);
        if (launch->follows >= 0)
            fc_stream_follow(thread, lane->stream, state->lanes[launches[launch->follows].slot].stream,
                             launches[launch->follows].point);
        fc_operation kernel = fc_launch_list_at(state->settings, index);
        fc_lane_copy(thread, lane, FC_COPY_IN, launch->copy_in, kernel.label - 1);
        fc_enqueue(thread, lane->stream, &kernel);
        fc_lane_copy(thread, lane, FC_COPY_OUT, launch->copy_out, kernel.label + 1);
    }
}
