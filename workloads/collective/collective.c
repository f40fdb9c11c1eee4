/* One of the runtime's collectives. A native run checks what every rank ends up with. */
#include "flopcast/helpers.h"
#include "flopcast/kernels.h"
#include "flopcast/tuning.h"
#include "workloads/workloads.h"

enum { BARRIER, BCAST, REDUCE, ALLREDUCE, ALLGATHER, ALLTOALL };
static const char *const op_names[] = {"barrier",   "bcast",    "reduce", "allreduce",
                                       "allgather", "alltoall", NULL};

typedef struct {
    int64_t op, bytes, ranks, calls;
} settings;

static const fc_setting table[] = {
    {"op", FC_CHOICE, offsetof(settings, op), "allreduce", 0, 0, "the operation", op_names},
    {"bytes", FC_BYTES, offsetof(settings, bytes), "8", 0, 0x1p40,
     "the size of each rank's contribution; reductions round it up to whole doubles", NULL},
    {"ranks", FC_COUNT, offsetof(settings, ranks), FC_OPTIONAL, 1, 1e9,
     "the number of ranks; by default all, up to 1,024", NULL},
    {"calls", FC_COUNT, offsetof(settings, calls), "1", 1, 1e6, "back-to-back calls to average over", NULL},
    {0},
};

enum { MOST_DEFAULT_RANKS = 1024 };

typedef struct {
    const settings *settings;
    const fc_comm *world;
    fc_data data, other;
} state;

static bool reduces(const settings *chosen) {
    return chosen->op == REDUCE || chosen->op == ALLREDUCE;
}

static int64_t part_bytes(const settings *chosen) {
    return reduces(chosen) ? fc_doubles((chosen->bytes + 7) / 8) : chosen->op == BARRIER ? 0 : chosen->bytes;
}

static int64_t parts(const settings *chosen) {
    return chosen->op == ALLGATHER || chosen->op == ALLTOALL ? chosen->ranks : 1;
}

static bool has_second_buffer(const settings *chosen) {
    return reduces(chosen) || chosen->op == ALLTOALL;
}

static fc_demand plan(void *given, fc_room room) {
    settings *chosen = given;
    if (chosen->ranks == 0)
        chosen->ranks = room.ranks < MOST_DEFAULT_RANKS ? room.ranks : MOST_DEFAULT_RANKS;
    double ranks = (double)chosen->ranks;
    return (fc_demand){.ranks = chosen->ranks,
                       .repetitions = (double)chosen->calls,
                       .events = (double)chosen->calls * ranks * ranks};
}

static double memory(const void *chosen, int world_rank) {
    return (double)part_bytes(chosen) * (double)parts(chosen) * (has_second_buffer(chosen) ? 2 : 1);
}

static void *prepare(fc_rank *rank, const void *chosen) {
    state *self = fc_alloc(rank, sizeof *self);
    int64_t bytes = part_bytes(chosen) * parts(chosen);
    *self = (state){chosen, fc_world(rank), fc_bulk(rank, bytes),
                    fc_bulk(rank, has_second_buffer(chosen) ? bytes : 0)};
    return self;
}

static void make_call(const state *self) {
    int64_t bytes = part_bytes(self->settings);
    fc_reduction sum = {self->data, self->other, bytes, {.kernel = &fc_combine, .option = {FC_SUM}}, true};
    switch (self->settings->op) {
    case BARRIER:
        fc_barrier(self->world);
        break;
    case BCAST:
        fc_bcast(self->world, 0, self->data, bytes);
        break;
    case REDUCE:
        fc_reduce(self->world, 0, &sum);
        break;
    case ALLREDUCE:
        fc_allreduce(self->world, &sum);
        break;
    case ALLGATHER:
        fc_allgather(self->world, self->data, bytes);
        break;
    default:
        fc_alltoall(self->world, self->data, self->other, bytes);
    }
}

static void run(void *prepared) {
    const state *self = prepared;
    for (int64_t call = 0; call < self->settings->calls; call++)
        make_call(self);
}

/* What rank `from` puts at byte `at` of its part number `part`. */
static unsigned char pattern(int64_t from, int64_t part, int64_t at) {
    return (unsigned char)(1 + (31 * from + 7 * part + at) % 251);
}

static int64_t wrong_sums(const state *self) {
    double *values = fc_address(self->data);
    int64_t count = part_bytes(self->settings) / fc_doubles(1);
    int64_t ranks = self->world->size;
    for (int64_t i = 0; i < count; i++)
        values[i] = (double)(i + self->world->me);
    make_call(self);
    int64_t wrong = 0;
    for (int64_t i = 0; i < count && (self->settings->op == ALLREDUCE || self->world->me == 0); i++)
        wrong += 2 * values[i] != (double)(ranks * (2 * i + ranks - 1));
    return wrong;
}

static int64_t wrong_bytes(const state *self) {
    int64_t bytes = part_bytes(self->settings);
    int64_t total = bytes * parts(self->settings);
    bool personal = self->settings->op == ALLTOALL;
    unsigned char *out = fc_address(self->data);
    for (int64_t i = 0; i < total; i++)
        out[i] = pattern(self->world->me, i / bytes, i % bytes);
    make_call(self);
    const unsigned char *in = personal ? fc_address(self->other) : out;
    int64_t wrong = 0;
    for (int64_t i = 0; i < total; i++)
        wrong += in[i] != pattern(i / bytes, personal ? self->world->me : i / bytes, i % bytes);
    return wrong;
}

/* One more call, on known data. */
static fc_verdict check(void *prepared) {
    const state *self = prepared;
    double wrong =
        fc_total(self->world, (double)(reduces(self->settings) ? wrong_sums(self) : wrong_bytes(self)));
    return (fc_verdict){wrong, wrong == 0};
}

const fc_workload fc_collective = {.name = "collective",
                                   .summary =
                                       "the time of one collective operation, until its last rank finishes",
                                   .settings = table,
                                   .settings_bytes = sizeof(settings),
                                   .ranks_key = "ranks",
                                   .size_key = "bytes",
                                   .activities = (const char *const[]){"collective", NULL},
                                   .search = &(const fc_search){.ignores_seed = true},
                                   .plan = plan,
                                   .memory = memory,
                                   .prepare = prepare,
                                   .run = run,
                                   .check = check,
                                   .check_name = "wrong_values"};
