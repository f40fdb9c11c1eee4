/* A plug-in whose author knows nothing of sampling: its steps do not all cost the same. */
#include <flopcast/flopcast.h>
#include <flopcast/helpers.h>
#include <flopcast/kernels.h>

static double work_flops(double m, double n, double k) {
    return 4 * m;
}

static double work_bytes(double m, double n, double k) {
    return 2 * sizeof(double) * m;
}

static void work_body(const fc_call *call) {
}

static const fc_kernel work = {.name = "work", .flops = work_flops, .bytes = work_bytes, .body = work_body};

enum { EVEN, PERIODIC, DRIFT, BURST, WANDERING, TIMED, STEERED, CONVERGING, BACKLOG };
enum { CHAIN, RING, PIPELINE, SUM };
enum { ALL, FIRST, MESSAGES };
enum { INDEX, COUNTER };

typedef struct {
    int64_t ranks, steps, cells, bytes, heavy, every, cost, pattern, on, clock, vouched;
} settings;

static const char *const costs[] = {"even",  "periodic", "drift",      "burst",   "wandering",
                                    "timed", "steered",  "converging", "backlog", NULL};
static const char *const patterns[] = {"chain", "ring", "pipeline", "sum", NULL};
static const char *const targets[] = {"all", "first", "messages", NULL};
static const char *const clocks[] = {"index", "counter", NULL};

static const fc_setting table[] = {
    {"ranks", FC_COUNT, offsetof(settings, ranks), "64", 2, 1e6, "in a row"},
    {"steps", FC_COUNT, offsetof(settings, steps), "4000", 1, 1e9, "of the loop"},
    {"cells", FC_COUNT, offsetof(settings, cells), "50000", 1, 1e9, "of a rank, in a light step"},
    {"bytes", FC_COUNT, offsetof(settings, bytes), "8", 1, 1e9, "of a message, in a light step"},
    {"heavy", FC_COUNT, offsetof(settings, heavy), "100", 1, 1e6, "the factor on a heavy step"},
    {"every", FC_COUNT, offsetof(settings, every), "100", 1, 1e6, "the period, or a burst's length"},
    {"cost", FC_CHOICE, offsetof(settings, cost), "even", 0, 0, "which steps are heavy", costs},
    {"pattern", FC_CHOICE, offsetof(settings, pattern), "chain", 0, 0, "who talks to whom", patterns},
    {"on", FC_CHOICE, offsetof(settings, on), "all", 0, 0, "whose kernels are heavy, if any", targets},
    {"clock", FC_CHOICE, offsetof(settings, clock), "index", 0, 0, "how it numbers its steps", clocks},
    {"vouched", FC_COUNT, offsetof(settings, vouched), "0", 0, 1, "1 vouches for a smooth cost"},
    {0},
};

static fc_demand plan(void *given, fc_room room) {
    const settings *chosen = given;
    return (fc_demand){
        .ranks = chosen->ranks, .repetitions = 1, .events = 5.0 * (double)(chosen->ranks * chosen->steps)};
}

static double memory(const void *given, int rank) {
    return 1e6;
}

typedef struct {
    const settings *settings;
    const fc_comm *world;
    double residual, scratch;
    double due_s; /* of the next heavy step, where the time decides */
} state;

static void *prepare(fc_rank *rank, const void *given) {
    state *self = fc_alloc(rank, sizeof *self);
    *self = (state){given, fc_world(rank), 1};
    return self;
}

static bool is_heavy(state *self, int64_t step) {
    const settings *chosen = self->settings;
    int64_t since = step - chosen->steps * 3 / 7;
    int64_t order = since >= 0 && since < chosen->every;
    if (chosen->cost == TIMED && fc_stopwatch(self->world->rank) >= self->due_s) {
        self->due_s = fc_stopwatch(self->world->rank) + 1e-3 * (double)chosen->every;
        return true;
    }
    if (chosen->cost == STEERED) {
        order = self->world->me == 0 && order;
        fc_bcast(self->world, 0, fc_control(&order), sizeof order);
        return self->world->me > 0 && order;
    }
    if (chosen->cost == CONVERGING) {
        self->residual *= 0.999;
        fc_allreduce(self->world, &(fc_reduction){fc_control(&self->residual),
                                                  fc_control(&self->scratch),
                                                  sizeof(double),
                                                  {&fc_combine, 1, .option = {FC_MAX}}});
        return self->residual < 0.1;
    }
    if (chosen->cost == WANDERING)
        return (step * chosen->ranks * 3 / chosen->steps + self->world->me) % chosen->ranks < chosen->every;
    return chosen->cost == PERIODIC ? step % chosen->every == 0 : chosen->cost == BURST && order;
}

static double factor_of(state *self, int64_t step) {
    const settings *chosen = self->settings;
    if (chosen->cost == DRIFT)
        return 1 + (double)((chosen->heavy - 1) * step) / (double)chosen->steps;
    return is_heavy(self, step) ? (double)chosen->heavy : 1;
}

static void talk(const state *self, int64_t bytes) {
    const fc_comm *world = self->world;
    fc_data data = fc_bulk(world->rank, bytes);
    int64_t pattern = self->settings->pattern;
    if (pattern == SUM) {
        fc_greatest(world, 1);
    } else if (pattern == RING) {
        fc_request *incoming = fc_irecv(world, (world->me + world->size - 1) % world->size, 0, data, bytes);
        fc_send(world, (world->me + 1) % world->size, 0, data, bytes);
        fc_wait(world->rank, incoming);
    } else if (pattern == PIPELINE && world->me > 0) {
        fc_recv(world, world->me - 1, 0, data, bytes);
    }
    for (int turn = 0; turn < 2 && pattern == CHAIN; turn++) {
        int peer = world->me + ((world->me + turn) % 2 ? -1 : 1);
        if (peer >= 0 && peer < world->size)
            fc_exchange(world, peer, 0, data, bytes, data, bytes);
    }
}

static void run(void *prepared) {
    state *self = prepared;
    const settings *chosen = self->settings;
    const fc_comm *world = self->world;
    bool computes = chosen->on == ALL || (chosen->on == FIRST && world->me == 0);
    int64_t counter = 0;
    int64_t backlog = chosen->cost == BACKLOG ? chosen->heavy << 20 : 0; /* bytes that travel meanwhile */
    int opposite = (world->me + world->size / 2) % world->size;
    fc_data far = fc_bulk(world->rank, backlog);
    fc_request *in = backlog > 0 ? fc_irecv(world, opposite, 1, far, backlog) : NULL;
    fc_request *out = backlog > 0 ? fc_isend(world, opposite, 1, far, backlog) : NULL;
    fc_loop loop = chosen->vouched ? fc_loop_vouched(world->rank, chosen->steps, 1, FC_STEPS_SMOOTH)
                                   : fc_loop_over(world->rank, chosen->steps, 1);
    while (fc_loop_next(&loop)) {
        double factor =
            factor_of(self, chosen->clock == INDEX ? fc_loop_index(&loop, loop.ordinal) : counter++);
        int64_t bytes = (int64_t)((double)chosen->bytes * (chosen->on == MESSAGES ? factor : 1));
        fc_activity(world->rank, 0);
        talk(self, bytes);
        fc_activity(world->rank, 1);
        fc_compute(world->rank,
                   &(fc_call){&work, (int64_t)((double)chosen->cells * (computes ? factor : 1))});
        if (chosen->pattern == PIPELINE && world->me + 1 < world->size)
            fc_send(world, world->me + 1, 0, fc_bulk(world->rank, bytes), bytes);
    }
    fc_wait(world->rank, in);
    fc_wait(world->rank, out);
}

static const fc_workload uneven = {.name = "uneven",
                                   .summary = "steps of uneven cost",
                                   .settings = table,
                                   .settings_bytes = sizeof(settings),
                                   .ranks_key = "ranks",
                                   .size_key = "cells",
                                   .activities = (const char *const[]){"talk", "work", NULL},
                                   .plan = plan,
                                   .memory = memory,
                                   .prepare = prepare,
                                   .run = run,
                                   .kernels = (const fc_kernel *const[]){&work, NULL}};

FC_PLUGIN(uneven);
