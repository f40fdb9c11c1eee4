/* A plug-in to copy: heat spreads along a rod, of which each rank has a piece. docs/plugins.md walks through
 * it. */
#include <flopcast/flopcast.h>
#include <flopcast/helpers.h>

#include <math.h>

/* ---- The kernel: what a call of m cells costs, and what it does ---- */

static double smooth_flops(double m, double n, double k) {
    return 4 * m;
}

static double smooth_bytes(double m, double n, double k) {
    return 2 * sizeof(double) * m;
}

static void smooth_body(const fc_call *call) {
    const double *now = fc_address(call->a);
    double *next = fc_address(call->c);
    for (int64_t i = 0; i < call->m; i++)
        next[i] = 0.5 * now[i] + 0.25 * (now[i - 1] + now[i + 1]);
}

/* It is NULL unless heat.cu is linked in. */
__attribute__((weak)) fc_gpu_body smooth_on_gpu;

static const fc_kernel smooth = {.name = "smooth",
                                 .flops = smooth_flops,
                                 .bytes = smooth_bytes,
                                 .body = smooth_body,
                                 .gpu_body = smooth_on_gpu};

/* ---- The settings, and what a job of them needs ---- */

typedef struct {
    int64_t cells, steps, ranks;
} settings;

static const fc_setting table[] = {
    {"cells", FC_COUNT, offsetof(settings, cells), "100000", 1, 1e12, "the number of cells in the whole rod"},
    {"steps", FC_COUNT, offsetof(settings, steps), "1000", 1, 1e9, "the number of time steps"},
    {"ranks", FC_COUNT, offsetof(settings, ranks), FC_OPTIONAL, 1, 1e6,
     "the number of ranks; by default all"},
    {0},
};

static fc_demand plan(void *given, fc_room room) {
    settings *chosen = given;
    chosen->ranks = chosen->ranks > 0 ? chosen->ranks : room.ranks;
    return (fc_demand){.ranks = chosen->ranks,
                       .flops = smooth_flops((double)chosen->cells, 0, 0) * (double)chosen->steps,
                       .repetitions = 1,
                       .events = 5.0 * (double)chosen->ranks * (double)chosen->steps,
                       .effort = {.steps = chosen->steps},
                       .refusal = chosen->cells < chosen->ranks
                                      ? "each rank needs a cell; give more cells or fewer ranks"
                                      : NULL};
}

static int64_t first_cell(const settings *chosen, int rank) {
    return fc_share_start(chosen->cells, rank, (int)chosen->ranks);
}

static double memory(const void *given, int rank) {
    return 2.0 * (double)fc_doubles(first_cell(given, rank + 1) - first_cell(given, rank) + 2);
}

/* ---- One rank's program ---- */

enum { IN_EXCHANGE, IN_SMOOTH };

typedef struct {
    const settings *settings;
    const fc_comm *world;
    int64_t cells;
    fc_data now, next; /* with a cell more at either end */
} piece;

static void *prepare(fc_rank *rank, const void *given) {
    piece *self = fc_alloc(rank, sizeof *self);
    const fc_comm *world = fc_world(rank);
    int64_t cells = first_cell(given, world->me + 1) - first_cell(given, world->me);
    *self = (piece){given, world, cells, fc_at(fc_bulk(rank, fc_doubles(cells + 2)), 1, 0),
                    fc_at(fc_bulk(rank, fc_doubles(cells + 2)), 1, 0)};
    return self;
}

/* Even ranks talk to the right first, and odd ones to the left. */
static void exchange_ends(const piece *self) {
    for (int turn = 0; turn < 2; turn++) {
        int side = (self->world->me + turn) % 2 ? -1 : 1;
        int peer = self->world->me + side;
        fc_data end = fc_at(self->now, side > 0 ? self->cells - 1 : 0, 0);
        if (peer >= 0 && peer < self->world->size)
            fc_exchange(self->world, peer, 0, end, sizeof(double), fc_at(end, side, 0), sizeof(double));
    }
}

static void run(void *prepared) {
    piece *self = prepared;
    fc_rank *rank = self->world->rank;
    for (fc_loop step = fc_loop_over(rank, self->settings->steps, 1); fc_loop_next(&step);) {
        fc_activity(rank, IN_EXCHANGE);
        exchange_ends(self);
        fc_activity(rank, IN_SMOOTH);
        fc_compute(rank, &(fc_call){&smooth, self->cells, .a = self->now, .c = self->next});
        fc_data smoothed = self->next;
        self->next = self->now;
        self->now = smoothed;
    }
}

/* ---- In a real run only: the data, and a check. The rod starts as a sine, which each step only scales. ----
 */

static double angle(const piece *self) {
    return acos(-1) / (double)(self->settings->cells + 1);
}

static double sine(const piece *self, int64_t cell) {
    return sin(angle(self) * (double)(first_cell(self->settings, self->world->me) + cell + 1));
}

static void fill(void *prepared) {
    const piece *self = prepared;
    for (int64_t i = 0; i < self->cells; i++)
        ((double *)fc_address(self->now))[i] = sine(self, i);
}

static fc_verdict check(void *prepared) {
    const piece *self = prepared;
    double scale = pow(0.5 + 0.5 * cos(angle(self)), (double)self->settings->steps);
    double sum = 0;
    for (int64_t i = 0; i < self->cells; i++)
        sum += fabs(((const double *)fc_address(self->now))[i] - scale * sine(self, i));
    double worst = fc_greatest(self->world, sum / (double)self->cells);
    return (fc_verdict){worst, worst < 1e-9};
}

static const fc_workload heat = {.name = "heat",
                                 .summary = "heat diffusion along a rod",
                                 .settings = table,
                                 .settings_bytes = sizeof(settings),
                                 .ranks_key = "ranks",
                                 .size_key = "cells",
                                 .activities = (const char *const[]){"exchange", "smooth", NULL},
                                 .plan = plan,
                                 .memory = memory,
                                 .prepare = prepare,
                                 .run = run,
                                 .probed = "steps=20",
                                 .kernels = (const fc_kernel *const[]){&smooth, NULL},
                                 .fill = fill,
                                 .check = check,
                                 .check_name = "deviation"};

FC_PLUGIN(heat);
