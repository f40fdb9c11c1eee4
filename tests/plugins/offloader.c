/* A plug-in that offloads a kernel of its own, from the host's memory or from wherever its data is put. */
#include <flopcast/flopcast.h>

static double flops(double m, double n, double k) {
    return 1000 * m;
}

static double bytes(double m, double n, double k) {
    return 2 * sizeof(double) * m;
}

static void body(const fc_call *call) {
    double *values = fc_address(call->c);
    for (int64_t i = 0; i < call->m; i++)
        values[i] += 1;
}

static const fc_kernel step = {.name = "step", .flops = flops, .bytes = bytes, .body = body};

typedef struct {
    int64_t values, in_host;
} settings;

static const fc_setting table[] = {
    {"values", FC_COUNT, offsetof(settings, values), "100000000", 1, 1e12, "the values of its one rank"},
    {"in_host", FC_COUNT, offsetof(settings, in_host), "0", 0, 1, "1 keeps them in the host's memory"},
    {0},
};

static fc_demand plan(void *given, fc_room room) {
    return (fc_demand){.ranks = 1,
                       .accelerator_use = ((settings *)given)->in_host ? FC_OFFLOADED : FC_ANYWHERE};
}

static double memory(const void *given, int rank) {
    return (double)fc_doubles(((const settings *)given)->values);
}

typedef struct {
    fc_rank *rank;
    fc_call call;
} state;

static void *prepare(fc_rank *rank, const void *given) {
    int64_t values = ((const settings *)given)->values;
    state *self = fc_alloc(rank, sizeof *self);
    *self = (state){rank, {&step, values, .c = fc_bulk(rank, fc_doubles(values))}};
    return self;
}

static void run(void *prepared) {
    const state *self = prepared;
    fc_wait(self->rank, fc_offload(self->rank, &self->call));
}

static const fc_workload offloader = {.name = "offloader",
                                      .summary = "one offloaded call",
                                      .settings = table,
                                      .settings_bytes = sizeof(settings),
                                      .size_key = "values",
                                      .activities = (const char *const[]){"step", NULL},
                                      .kernels = (const fc_kernel *const[]){&step, NULL},
                                      .plan = plan,
                                      .memory = memory,
                                      .prepare = prepare,
                                      .run = run};

FC_PLUGIN(offloader);
