/* One kernel alone, on a rank's cores or its accelerator. A sweep over its size gives that processor's rate
 * curve. The time reported is that of one call. */
#include "flopcast/kernels.h"
#include "workloads/pic/plasma.h"
#include "workloads/workloads.h"

#include <string.h>

enum { ANYWHERE, ON_CORES, OFFLOADED, RESIDENT };

typedef struct {
    const char *name;
    int64_t size, m, n, k, on, ranks, calls;
    const fc_kernel *kernel;
} settings;

#define AT(field) offsetof(settings, field)
static const fc_setting table[] = {
    {"name", FC_TEXT, AT(name), "dgemm", 0, 0, "the kernel, by the name that it has in a platform", NULL},
    {"size", FC_COUNT, AT(size), "1024", 1, 1e9, "each of m, n and k that the kernel uses and is not given",
     NULL},
    {"m", FC_COUNT, AT(m), "0", 0, 1e9, "the call's m; 0 for size", NULL},
    {"n", FC_COUNT, AT(n), "0", 0, 1e9, "the call's n; 0 for size", NULL},
    {"k", FC_COUNT, AT(k), "0", 0, 1e9, "the call's k; 0 for size", NULL},
    {"on", FC_CHOICE, AT(on), "any", 0, 0,
     "the cores; the accelerator, with data that crosses the host link for each call; or the accelerator "
     "with "
     "its own data. By default the last that there is",
     (const char *const[]){"any", "cores", "offloaded", "accelerator", NULL}},
    {"ranks", FC_COUNT, AT(ranks), "1", 1, 65536, "how many ranks call it at the same time", NULL},
    {"calls", FC_COUNT, AT(calls), "10", 1, 1e6, "calls to average over", NULL},
    {0},
};

static const fc_kernel *among(const fc_kernel *const *kernels, const char *name) {
    while (kernels && *kernels && (strcmp((*kernels)->name, name) != 0 || *kernels == &fc_timed))
        kernels++;
    return kernels ? *kernels : NULL;
}

/* A swap's plan needs a matrix's pivots, even in a simulation. */
static const fc_kernel *kernel_named(const char *name) {
    const fc_kernel *kernel = among(fc_shared_kernels, name);
    for (const fc_workload *const *workload = fc_workloads; !kernel && *workload; workload++)
        kernel = among((*workload)->kernels, name);
    return kernel == &fc_plan_swap ? NULL : kernel;
}

/* Whether its cost grows with m, n or k. */
static bool uses(const fc_kernel *kernel, int dimension) {
    double sides[3] = {64, 64, 64};
    double before = kernel->bytes(64, 64, 64) + (kernel->flops ? kernel->flops(64, 64, 64) : 0);
    sides[dimension] *= 2;
    return kernel->bytes(sides[0], sides[1], sides[2]) +
               (kernel->flops ? kernel->flops(sides[0], sides[1], sides[2]) : 0) >
           before;
}

static fc_call call_of(const settings *chosen) {
    int64_t sides[] = {chosen->m, chosen->n, chosen->k};
    for (int dimension = 0; dimension < 3; dimension++)
        sides[dimension] = !uses(chosen->kernel, dimension) ? 0
                           : sides[dimension] > 0           ? sides[dimension]
                                                            : chosen->size;
    return (fc_call){chosen->kernel, sides[0], sides[1], sides[2]};
}

/* A real run has a known number of ranks, and no known memory. */
static const char *refusal_of(const settings *chosen, fc_room room) {
    const fc_kernel *kernel = chosen->kernel;
    if (!kernel)
        return "name: no such kernel has a rate; the manual's platforms.md lists them";
    if ((chosen->m > 0 && !uses(kernel, 0)) || (chosen->n > 0 && !uses(kernel, 1)) ||
        (chosen->k > 0 && !uses(kernel, 2)))
        return "this kernel does not use all of the m, n and k that are given";
    if (room.bytes_per_rank == 0 && !among(fc_shared_kernels, chosen->name))
        return "this kernel needs its workload's data to run for real; 'flopcast-native probe' times it "
               "there";
    if (chosen->on >= OFFLOADED && room.accelerated.ranks == 0)
        return "on: no rank has an accelerator";
    if (!room.accelerated.runs_any &&
        (chosen->on == RESIDENT || (chosen->on == OFFLOADED && kernel != &fc_dgemm)))
        return "on: this accelerator takes only dgemm, with on=offloaded";
    return NULL;
}

static fc_demand plan(void *given, fc_room room) {
    settings *chosen = given;
    chosen->kernel = kernel_named(chosen->name);
    if (chosen->on == ANYWHERE)
        chosen->on = room.accelerated.ranks == 0   ? ON_CORES
                     : room.accelerated.runs_any   ? RESIDENT
                     : chosen->kernel == &fc_dgemm ? OFFLOADED
                                                   : ON_CORES;
    static const fc_accelerator_use use_of[] = {
        [ON_CORES] = FC_ON_CORES, [OFFLOADED] = FC_OFFLOADED, [RESIDENT] = FC_RESIDENT};
    fc_demand demand = {chosen->ranks, .repetitions = (double)chosen->calls,
                        .events = (double)(chosen->ranks * chosen->calls),
                        .accelerator_use = use_of[chosen->on], .refusal = refusal_of(chosen, room)};
    if (!chosen->kernel)
        return demand;
    const fc_kernel *kernel = chosen->kernel;
    fc_call call = call_of(chosen);
    double (*work)(double, double, double) =
        chosen->on != ON_CORES && kernel->accelerator_bytes ? kernel->accelerator_bytes : kernel->bytes;
    *(kernel->flops ? &demand.flops : &demand.bus_bytes) =
        (kernel->flops ? kernel->flops : work)((double)call.m, (double)call.n, (double)call.k) *
        (double)chosen->ranks;
    return demand;
}

/* The rows and columns of an operand: a, b or c. See shared_kernels.h. A stencil's has a border. */
static fc_grid shape_of(const fc_call *call, int operand) {
    const fc_kernel *kernel = call->kernel;
    int64_t n = MAX(call->n, 1);
    bool moves_rows = kernel == &fc_pack_rows || kernel == &fc_unpack_rows || kernel == &fc_exchange_rows;
    if (kernel == &fc_dgemm)
        return (fc_grid){operand == 1 ? call->k : call->m, operand == 0 ? call->k : n};
    if (operand == 1)
        return (fc_grid){1, MAX(call->m, n) * (call->n > 0) + 1};
    if (kernel == &fc_fft || (operand == 0 && (kernel == &fc_dtrsm || kernel == &fc_dtrsv)))
        return (fc_grid){call->m, call->m};
    if (operand == 0 ? kernel == &fc_transpose : moves_rows)
        return (fc_grid){n, call->m};
    return kernel == &fc_stencil ? (fc_grid){call->m + 2, n + 2} : (fc_grid){call->m, n};
}

/* Of a workload's own kernel, only what it moves is known. */
static double memory(const void *given, int world_rank) {
    const settings *chosen = given;
    fc_call call = call_of(chosen);
    if (!among(fc_shared_kernels, chosen->name))
        return call.kernel->bytes((double)call.m, (double)call.n, (double)call.k) / 2;
    double doubles = 0;
    for (int operand = 0; operand < 3; operand++)
        doubles += (double)shape_of(&call, operand).rows * (double)shape_of(&call, operand).columns;
    return sizeof(double) * doubles;
}

typedef struct {
    fc_rank *rank;
    const settings *settings;
    fc_call call;
} state;

static void *prepare(fc_rank *rank, const void *given) {
    state *self = fc_alloc(rank, sizeof *self);
    *self = (state){rank, given, call_of(given)};
    fc_data *operands[] = {&self->call.a, &self->call.b, &self->call.c};
    for (int operand = 0; operand < 3; operand++) {
        fc_grid shape = shape_of(&self->call, operand);
        *operands[operand] = fc_matrix(fc_bulk(rank, fc_doubles(shape.rows * shape.columns)), shape.rows);
    }
    if (self->call.kernel == &fc_push) /* it counts the particles that leave */
        self->call.c = fc_control(fc_alloc(rank, sizeof(fc_pushed)));
    if (self->call.kernel == &fc_stencil)
        self->call.a = fc_at(self->call.a, 1, 1);
    return self;
}

/* The matrices stay zero. A list names each row or column once, and a divisor is 1. */
static void fill(void *prepared) {
    const fc_call *call = &((const state *)prepared)->call;
    int32_t *list = fc_address(call->b);
    for (int64_t i = 0; !call->kernel->flops && i < shape_of(call, 1).columns; i++)
        list[i] = (int32_t)i;
    for (int64_t i = 0; call->kernel == &fc_dtrsv && i < call->m; i++)
        *(double *)fc_address(fc_at(call->a, i, i)) = 1;
    if (call->kernel == &fc_dscal)
        *(double *)fc_address(call->b) = 1;
}

static void run(void *prepared) {
    const state *self = prepared;
    for (int64_t call = 0; call < self->settings->calls; call++) {
        if (self->settings->on == OFFLOADED)
            fc_wait(self->rank, fc_offload(self->rank, &self->call));
        else
            fc_compute(self->rank, &self->call);
    }
}

const fc_workload fc_lone_kernel = {.name = "kernel",
                                    .summary =
                                        "the rate of one kernel at one size, on cores or an accelerator",
                                    .settings = table,
                                    .settings_bytes = sizeof(settings),
                                    .ranks_key = "ranks",
                                    .size_key = "size",
                                    .activities = (const char *const[]){"compute", NULL},
                                    .plan = plan,
                                    .memory = memory,
                                    .prepare = prepare,
                                    .run = run,
                                    .fill = fill};
