/* A message bounced between the first two nodes. The time reported is one way. */
#include "workloads/workloads.h"

typedef struct {
    int64_t bytes, trips;
} settings;

static const fc_setting table[] = {
    {"bytes", FC_BYTES, offsetof(settings, bytes), "8", 0, 0x1p40, "the size of the message", NULL},
    {"trips", FC_COUNT, offsetof(settings, trips), "100", 1, 1e7, "round trips to average over", NULL},
    {0},
};

typedef struct {
    const settings *settings;
    const fc_comm *world;
    fc_data message;
} state;

static fc_demand plan(void *chosen, fc_room room) {
    double messages = 2 * (double)((const settings *)chosen)->trips;
    return (fc_demand){.ranks = 2, .repetitions = messages, .events = messages};
}

static double memory(const void *chosen, int world_rank) {
    return (double)((const settings *)chosen)->bytes;
}

static void *prepare(fc_rank *rank, const void *chosen) {
    state *self = fc_alloc(rank, sizeof *self);
    *self = (state){chosen, fc_world(rank), fc_bulk(rank, ((const settings *)chosen)->bytes)};
    return self;
}

static void run(void *prepared) {
    const state *self = prepared;
    int peer = 1 - self->world->me;
    for (int64_t turn = 0; turn < 2 * self->settings->trips; turn++) {
        if (turn % 2 == self->world->me)
            fc_send(self->world, peer, 0, self->message, self->settings->bytes);
        else
            fc_recv(self->world, peer, 0, self->message, self->settings->bytes);
    }
}

const fc_workload fc_pingpong = {.name = "pingpong",
                                 .summary = "the one-way time of a message between the first two nodes",
                                 .settings = table,
                                 .settings_bytes = sizeof(settings),
                                 .size_key = "bytes",
                                 .activities = (const char *const[]){"messages", NULL},
                                 .spread = true,
                                 .plan = plan,
                                 .memory = memory,
                                 .prepare = prepare,
                                 .run = run};
