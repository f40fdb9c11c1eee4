/* Messages between the first two nodes, or between their accelerators. The time reported is that of one
 * message. */
#include "flopcast/flopcast.h"
#include "flopcast/tuning.h"
#include "workloads/workloads.h"

enum { BOUNCE, BURST, EXCHANGE };
static const char *const patterns[] = {"bounce", "burst", "exchange", NULL};

typedef struct {
    int64_t bytes, trips, pattern, burst;
} settings;

static const fc_setting table[] = {
    {"bytes", FC_BYTES, offsetof(settings, bytes), "8", 0, 0x1p40, "the size of a message", NULL},
    {"trips", FC_COUNT, offsetof(settings, trips), "100", 1, 1e7, "repetitions to average over", NULL},
    {"pattern", FC_CHOICE, offsetof(settings, pattern), "bounce", 0, 0,
     "the traffic (a round trip, many messages one way and a short reply, or both ways at once)", patterns},
    {"burst", FC_COUNT, offsetof(settings, burst), "16", 1, 1e6, "messages per burst, with pattern=burst",
     NULL},
    {0},
};

typedef struct {
    const settings *settings;
    const fc_comm *world;
    fc_data buffers[2];
} state;

static fc_demand plan(void *given, fc_room room) {
    const settings *chosen = given;
    int64_t in_a_trip[] = {2, chosen->burst, 1};
    double messages = (double)(chosen->trips * in_a_trip[chosen->pattern]);
    return (fc_demand){
        .ranks = 2, .repetitions = messages, .events = messages, .effort.events = 2 * messages};
}

static double memory(const void *given, int world_rank) {
    const settings *chosen = given;
    return (double)chosen->bytes * (chosen->pattern == EXCHANGE ? 2 : 1);
}

static void *prepare(fc_rank *rank, const void *given) {
    const settings *chosen = given;
    state *self = fc_alloc(rank, sizeof *self);
    *self = (state){
        chosen,
        fc_world(rank),
        {fc_bulk(rank, chosen->bytes), fc_bulk(rank, chosen->pattern == EXCHANGE ? chosen->bytes : 0)}};
    return self;
}

static void pass(const state *self, int from, int64_t bytes) {
    if (from == self->world->me)
        fc_send(self->world, 1 - from, 0, self->buffers[0], bytes);
    else
        fc_recv(self->world, from, 0, self->buffers[0], bytes);
}

/* An exchange passes on what it last received, as a program sends data that it has just written. */
static void exchange(const state *self, int64_t trip) {
    int peer = 1 - self->world->me;
    fc_request *incoming = fc_irecv(self->world, peer, 0, self->buffers[1 - trip % 2], self->settings->bytes);
    fc_send(self->world, peer, 0, self->buffers[trip % 2], self->settings->bytes);
    fc_wait(self->world->rank, incoming);
}

static void run(void *prepared) {
    const state *self = prepared;
    const settings *chosen = self->settings;
    for (int64_t trip = 0; trip < chosen->trips; trip++) {
        if (chosen->pattern == EXCHANGE) {
            exchange(self, trip);
            continue;
        }
        for (int64_t sent = 0; sent < (chosen->pattern == BURST ? chosen->burst : 1); sent++)
            pass(self, 0, chosen->bytes);
        pass(self, 1, chosen->pattern == BURST ? 0 : chosen->bytes);
    }
}

const fc_workload fc_pingpong = {.name = "pingpong",
                                 .summary = "the time of a message between the first two nodes",
                                 .settings = table,
                                 .settings_bytes = sizeof(settings),
                                 .size_key = "bytes",
                                 .activities = (const char *const[]){"messages", NULL},
                                 .placement = FC_RANK_PER_NODE,
                                 .search = &(const fc_search){.ignores_seed = true},
                                 .plan = plan,
                                 .memory = memory,
                                 .prepare = prepare,
                                 .run = run};
