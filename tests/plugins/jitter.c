/* A plug-in for studies to be tested on. It has no rate, and takes `work` * (1 + shared * a + own * b), where
 * a and b are normal, a depends on the seed alone, and b on `work` too. Each run may also meddle with files.
 */
#include <flopcast/flopcast.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    double work, shared, own;
    int64_t failing_seed;
    const char *log, *from, *to, *removed;
} settings;

static const fc_setting table[] = {
    {"work", FC_NUMBER, offsetof(settings, work), "1", 0.1, 10, "in 1e9 flops"},
    {"shared", FC_NUMBER, offsetof(settings, shared), "0", 0, 0.1, "noise that a seed gives every set-up"},
    {"own", FC_NUMBER, offsetof(settings, own), "0", 0, 0.1, "noise that differs between set-ups"},
    {"failing_seed", FC_COUNT, offsetof(settings, failing_seed), "0", 0, 100, "with which a run fails"},
    {"log", FC_TEXT, offsetof(settings, log), FC_OPTIONAL, 0, 0, "a file that gets a byte for each run"},
    {"from", FC_TEXT, offsetof(settings, from), FC_OPTIONAL, 0, 0, "a file that is copied ..."},
    {"to", FC_TEXT, offsetof(settings, to), FC_OPTIONAL, 0, 0, "... over this one, in place"},
    {"removed", FC_TEXT, offsetof(settings, removed), FC_OPTIONAL, 0, 0, "a file that is removed"},
    {0},
};

static double count_flops(double m, double n, double k) {
    return m;
}

static double no_bytes(double m, double n, double k) {
    return 0;
}

static void no_body(const fc_call *call) {
}

/* It has the name of heat's kernel, as two versions of one plug-in would. */
static const fc_kernel smooth = {.name = "smooth", .flops = count_flops, .bytes = no_bytes, .body = no_body};

static fc_demand plan(void *given, fc_room room) {
    return (fc_demand){.ranks = 1, .repetitions = 1};
}

static double memory(const void *given, int rank) {
    return 0;
}

static void write_file(const char *path, const char *mode, const char *source) {
    FILE *in = source ? fopen(source, "rb") : NULL;
    FILE *out = fopen(path, mode);
    if (!out)
        abort();
    for (int byte = in ? fgetc(in) : '.'; byte != EOF; byte = in ? fgetc(in) : EOF)
        (void)fputc(byte, out);
    if (fclose(out) != 0 || (in && fclose(in) != 0))
        abort();
}

/* Box and Muller's, from two steps of a generator that `key` starts. */
static double normal(uint64_t key) {
    double uniform[2];
    for (int i = 0; i < 2; i++) {
        for (int round = 0; round < 3; round++)
            key = ((key ^ (key >> 29U)) + 1) * 0xbf58476d1ce4e5b9U;
        uniform[i] = ((double)(key >> 11U) + 1) * 0x1p-53;
    }
    return sqrt(-2 * log(uniform[0])) * cos(2 * acos(-1) * uniform[1]);
}

typedef struct {
    fc_rank *rank;
    const settings *chosen;
} state;

static void *prepare(fc_rank *rank, const void *given) {
    const settings *chosen = given;
    if (fc_seed(rank) == (uint64_t)chosen->failing_seed)
        _Exit(1);
    if (chosen->log)
        write_file(chosen->log, "a", NULL);
    if (chosen->to)
        write_file(chosen->to, "wb", chosen->from);
    if (chosen->removed)
        (void)remove(chosen->removed);
    state *self = fc_alloc(rank, sizeof *self);
    *self = (state){rank, chosen};
    return self;
}

static void run(void *prepared) {
    const state *self = prepared;
    const settings *chosen = self->chosen;
    uint64_t seed = fc_seed(self->rank);
    double noise =
        chosen->shared * normal(seed) + chosen->own * normal(seed + ((uint64_t)(1e6 * chosen->work) << 32U));
    fc_compute(self->rank, &(fc_call){&smooth, llround(1e9 * chosen->work * (1 + noise))});
}

static const fc_workload jitter = {.name = "jitter",
                                   .summary = "noisy work",
                                   .settings = table,
                                   .settings_bytes = sizeof(settings),
                                   .activities = (const char *const[]){"work", NULL},
                                   .plan = plan,
                                   .memory = memory,
                                   .tuning = (const char *const[]){"work=1,2", NULL},
                                   .prepare = prepare,
                                   .run = run,
                                   .kernels = (const fc_kernel *const[]){&smooth, NULL}};

FC_PLUGIN(jitter);
