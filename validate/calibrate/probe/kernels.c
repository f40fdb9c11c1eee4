/* Timing kernels where they work: inside short runs of the workloads, with the shapes and the cold caches
 * that they meet there. The sizes here are never those of validate's cases. */
#include "base/output.h"
#include "base/random.h"
#include "validate/calibrate/probe/state.h"
#include "workloads/workloads.h"

#include <math.h>

/* $n stands for Linpack's order, $nb for its block size, $side for a field's and $frame for a radar image's.
 * All but the first change by round. */
static const struct {
    fc_condition condition;
    int ranks;
    const char *job;
} runs[] = {
    {FC_BUSY, 1, "linpack n=$n nb=$nb"},
    {FC_ALONE, 1, "linpack n=$n nb=$nb"},
    {FC_BUSY, 2, "linpack n=$n nb=$nb grid=2x1 swap=0"},
    {FC_ON_HELPER, 1, "linpack n=$n nb=$nb layout.accelerator_ranks=1 matrix=host backend=host"},
    {FC_ON_HELPER, 1, "sar size=$frame frames=6 host_threads=1 backend=host"},
    {FC_BUSY, 2, "linpack n=$n nb=$nb grid=1x2"},
    {FC_BUSY, 2, "linpack n=$n nb=$nb grid=2x1 swap=1 pfact=1"},
    {FC_BUSY, 1, "halo n=$side steps=20"},
    {FC_BUSY, 1,
     "task-pipeline tasks.1.on=cluster tasks.0.flops=$side00000 tasks.1.flops=3e8 "
     "tasks.2.serial_flops=$nb000000 repeat=2"},
    {FC_BUSY, 1, "halo n=$side columns=7 steps=200"},
    {FC_BUSY, 1, "kernel name=first_touch m=$side000 calls=2"},
    {FC_BUSY, 2, "collective op=allreduce bytes=$side000 calls=30"},
};

static const int block_sizes[] = {176, 56, 280, 104};
static const int frames[] = {64, 256, 32};
static const int sides[] = {2801, 301, 1401, 75, 701};

/* A run lasts some tenths of a second on the slowest node. */
static int order_of(const fc_probe_state *probe) {
    double rate = INFINITY;
    for (int i = 0; i < probe->count; i++)
        rate = MIN(rate, probe->members[i].rate);
    double order = cbrt(1.5 * rate * MIN(0.4, probe->seconds / 30));
    return (int)CLAMP(order, 200, 3600) | 1;
}

static fc_job *job_of(const fc_probe_state *probe, size_t run, int round, GError **error) {
    g_autoptr(GString) line = g_string_new(runs[run].job);
    /* Runs share a block size in pairs, since the run on an idle node is compared with the one before. */
    const struct {
        const char *name;
        int value;
    } variables[] = {{"$nb", block_sizes[((size_t)round + run / 2) % G_N_ELEMENTS(block_sizes)]},
                     {"$n", order_of(probe)},
                     {"$frame", frames[(size_t)round % G_N_ELEMENTS(frames)]},
                     {"$side", sides[(size_t)round % G_N_ELEMENTS(sides)]}};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        g_autofree char *value = g_strdup_printf("%d", variables[i].value);
        g_string_replace(line, variables[i].name, value, 0);
    }
    g_autoptr(fc_config) settings = fc_job_line(line->str);
    return fc_job_new(&(fc_job){fc_workload_named(fc_config_get(settings, "workload")->text), probe->kernels,
                                .launched = runs[run].ranks},
                      settings, error);
}

/* Keeps a few calls of each kernel for every factor of four in size, by reservoir sampling. */
void fc_keep_samples(fc_probe_state *probe, FILE *events, fc_condition condition, bool *seen) {
    enum { CLASSES = 24, KEPT = 5 };
    g_autofree struct {
        int seen;
        guint places[KEPT];
    }(*classes)[CLASSES] = g_malloc0_n((size_t)probe->kernels->count, sizeof *classes);
    uint64_t key = probe->samples->len;
    rewind(events);
    for (fc_event event; fread(&event, sizeof event, 1, events) == 1;) {
        bool on_helper = event.kind == FC_EVENT_OFFLOAD ||
                         (fc_event_is_on_device(&event) && event.kind != FC_EVENT_OCCUPANCY);
        if (!(condition == FC_ON_HELPER ? on_helper : event.kind == FC_EVENT_KERNEL) ||
            event.end_s <= event.start_s || (seen && seen[event.kernel]))
            continue;
        double bytes =
            probe->kernels->kernels[event.kernel]->bytes((double)event.m, (double)event.n, (double)event.k);
        int class = MIN((int)log2(bytes + 1) / 2, CLASSES - 1);
        int before = classes[event.kernel][class].seen++;
        key = fc_hash(key, 0);
        int place = before < KEPT ? before : (int)(fc_uniform(key) * (before + 1));
        if (before < KEPT) {
            classes[event.kernel][class].places[place] = probe->samples->len;
            g_array_set_size(probe->samples, probe->samples->len + 1);
        }
        if (place < KEPT)
            g_array_index(probe->samples, fc_sample, classes[event.kernel][class].places[place]) =
                (fc_sample){FC_OF_CALL,   probe->members[probe->me].type, (int)condition,
                            event.kernel, {event.m, event.n, event.k},    event.end_s - event.start_s};
    }
    for (int slot = 0; seen && slot < probe->kernels->count * CLASSES; slot++)
        seen[slot / CLASSES] |= classes[slot / CLASSES][slot % CLASSES].seen > 0;
}

/* Samples are kept only by the first two processes of each type's first node. */
static bool keeps_samples(const fc_probe_state *probe) {
    int node = g_array_index(probe->types, int, probe->members[probe->me].type);
    int before = 0;
    for (int i = node; i < probe->me; i++)
        before += probe->members[i].node == node;
    return probe->members[probe->me].node == node && before < 2;
}

static bool time_run(fc_probe_state *probe, size_t run, int round, GError **error) {
    const fc_probe_member *self = &probe->members[probe->me];
    int ranks = runs[run].ranks;
    bool alone = runs[run].condition == FC_ALONE;
    bool takes_part =
        alone ? probe->me == self->host && self->cores > 1 : probe->me / ranks < probe->count / ranks;
    g_autoptr(fc_job) job = job_of(probe, run, round, error);
    g_autoptr(FILE) events = job && takes_part && keeps_samples(probe) ? fc_spool_new(error) : NULL;
    if (!fc_native_agree(error))
        return false;
    MPI_Comm group = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, takes_part ? probe->me / ranks : MPI_UNDEFINED, probe->me, &group);
    fc_load *load = fc_load_start(probe, !alone && probe->me == self->host
                                             ? self->host_cores - fc_processes_on(probe, self->host, true)
                                             : 0);
    fc_core_time start = fc_core_clocks();
    if (takes_part)
        fc_native_execute(job, group, events, NULL, false);
    if (takes_part && runs[run].condition != FC_ON_HELPER)
        fc_count_core_time(probe, start);
    bool agreed = fc_native_agree(error);
    fc_load_stop(load);
    if (events)
        fc_keep_samples(probe, events, runs[run].condition, NULL);
    return agreed;
}

bool fc_probe_kernels(fc_probe_state *probe, int round, GError **error) {
    for (size_t run = 0; run < G_N_ELEMENTS(runs); run++)
        if (!time_run(probe, run, round, error))
            return false;
    return true;
}
