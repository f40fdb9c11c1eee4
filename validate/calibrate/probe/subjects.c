/* Timing one workload at several sizes and numbers of ranks. Where its loop has stages, each is timed alone,
 * then each chain, then the whole loop, within a fraction of a second, so that the machine's drift touches
 * them alike. Its kernels' speeds are then those that they have alone, which is what coupling coefficients
 * multiply. */
#include "base/output.h"
#include "validate/calibrate/probe/state.h"

#include <math.h>

typedef struct {
    fc_probe_state *probe;
    int subject, type;
    int ranks;
    bool gives_speeds; /* it has the most ranks, and the other cores are kept busy */
} series;

static fc_job *job_at(const series *at, int64_t size, GError **error) {
    const fc_subject *subject = &at->probe->subjects[at->subject];
    const fc_workload *workload = subject->workload;
    g_autofree char *line = g_strjoin(" ", workload->name, workload->probed, NULL);
    g_autoptr(fc_config) short_run = fc_job_line(line);
    g_autoptr(fc_config) settings = fc_config_copy(subject->settings ? subject->settings : short_run);
    fc_config_merge(settings, short_run);
    fc_config_free(fc_config_take(settings, "layout"));
    if (workload->ranks_key)
        fc_config_free(fc_config_take(settings, workload->ranks_key));
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, size);
    if (workload->size_key)
        fc_config_set(settings, workload->size_key, text, "sizes");
    return fc_job_new(&(fc_job){workload, at->probe->kernels, .launched = at->ranks}, settings, error);
}

/* The largest size at which the first rank needs at most `bytes` of memory. */
static int64_t size_for(const series *at, double bytes) {
    const fc_workload *workload = at->probe->subjects[at->subject].workload;
    const fc_setting *key = fc_setting_named(workload->settings, workload->size_key);
    int64_t fits = (int64_t)key->least;
    for (int64_t most = (int64_t)fmin(key->most, bytes); fits < most;) {
        int64_t middle = fits + (most - fits + 1) / 2;
        g_autoptr(fc_job) job = job_at(at, middle, NULL);
        if (!job || workload->memory(job->settings, 0) <= bytes)
            fits = middle;
        else
            most = middle - 1;
    }
    return fits;
}

/* By factors of four, from twice the last cache down to where a core's own caches hold it. A short probe
 * starts lower. */
static GArray *usual_sizes(const series *at) {
    const double least_bytes = 128e3, bytes_a_second = 2e6, unknown_cache_bytes = 32e6;
    const fc_probe_member *first = &at->probe->members[g_array_index(at->probe->types, int, at->type)];
    double cache_bytes = (double)MAX(first->cache_bytes[1], first->cache_bytes[2]);
    double bytes =
        fmin(2 * (cache_bytes > 0 ? cache_bytes : unknown_cache_bytes), bytes_a_second * at->probe->seconds);
    GArray *sizes = g_array_new(FALSE, TRUE, sizeof(int64_t));
    if (!at->probe->subjects[at->subject].workload->size_key)
        return g_array_set_size(sizes, 1);
    for (int step = 0; step == 0 || ldexp(bytes, -2 * step) >= least_bytes; step++)
        g_array_prepend_vals(sizes, &(int64_t){size_for(at, fmax(ldexp(bytes, -2 * step), least_bytes))}, 1);
    return sizes;
}

typedef struct {
    const fc_job *job;
    void *state;
    MPI_Comm mpi;
    int stages, repeats;
} bench;

static void run_chain(const bench *on, int first, int length, int repeats) {
    for (int i = 0; i < repeats * length; i++)
        on->job->workload->stage(on->state, (first + i % length) % on->stages);
}

/* A first pass leaves the caches as the chain itself would. */
static double time_chain(const bench *on, int first, int length) {
    run_chain(on, first, length, 1);
    MPI_Barrier(on->mpi);
    double start_s = MPI_Wtime();
    run_chain(on, first, length, on->repeats);
    double time_s = (MPI_Wtime() - start_s) / on->repeats;
    MPI_Allreduce(MPI_IN_PLACE, &time_s, 1, MPI_DOUBLE, MPI_MAX, on->mpi);
    return time_s;
}

/* A core that has slept is slow at first, and what is timed early must not differ from what is timed late. So
 * the loop runs for a while, and each pass begins with another chain. */
static void time_chains(const series *at, bench *on, fc_rank *rank, int64_t size, FILE *alone) {
    enum { MOST_REPEATS = 100 };
    const double loop_burst_s = 8e-3;
    int64_t wanted = at->probe->subjects[at->subject].chain;
    int length = wanted > 0 && wanted < on->stages ? (int)wanted : on->stages - 1;
    int count = length > 1 ? 2 * on->stages + 1 : on->stages + (on->stages > 1);
    on->repeats = 1;
    on->repeats = (int)fmin(1 + ceil(loop_burst_s / time_chain(on, 0, on->stages)), MOST_REPEATS);
    for (double warm_s = 0; warm_s < loop_burst_s && on->repeats > 2;)
        warm_s += on->repeats * fmax(time_chain(on, 0, on->stages), 1e-6);
    for (int turn = 0; turn < count; turn++) {
        int which = (turn + 3 * (at->probe->subject_passes - 1)) % count;
        int own = which < on->stages ? 1 : which + 1 < count ? length : on->stages;
        int first = which % on->stages;
        fc_sample sample = {FC_OF_CHAIN,
                            at->type,
                            at->subject,
                            first + FC_MAX_STAGES * own,
                            {at->ranks, size, (int64_t)on->job->workload->memory(on->job->settings, 0)},
                            time_chain(on, first, own)};
        g_array_append_vals(at->probe->samples, &sample, rank->id == 0);
        fc_native(rank)->events = alone;
        run_chain(on, first, 1, own == 1 && at->gives_speeds);
        fc_native(rank)->events = NULL;
    }
}

static void time_job(const series *at, const fc_job *job, int64_t size, MPI_Comm mpi) {
    const fc_workload *workload = job->workload;
    fc_rank *rank = fc_native_rank_new(mpi, fc_process_of(job), 0, fc_access_of(job, &fc_host_backend));
    bench on = {job, fc_native_prepare(rank, job), mpi,
                workload->stages ? (int)g_strv_length((GStrv)workload->stages) : 0};

    g_autoptr(FILE) in_run = at->gives_speeds && rank->id == 0 ? fc_spool_new(NULL) : NULL;
    g_autoptr(FILE) alone = in_run ? fc_spool_new(NULL) : NULL;
    fc_native_barrier(fc_world(rank));
    fc_native_time(rank, on.state, in_run);
    fc_native_settle(rank);
    if (on.stages > 0) {
        fc_core_time start = fc_core_clocks();
        time_chains(at, &on, rank, size, alone);
        fc_count_core_time(at->probe, start);
    }
    g_free(fc_native_rank_free(rank));
    if (!alone)
        return;
    g_autofree bool *seen = g_new0(bool, (size_t)at->probe->kernels->count);
    fc_keep_samples(at->probe, alone, FC_BUSY, seen);
    fc_keep_samples(at->probe, in_run, FC_BUSY, seen);
}

/* How many processes of a type come before this one. */
static int place_in_type(const fc_probe_state *probe, int type, int process) {
    int before = 0;
    for (int i = 0; i < process; i++)
        before += probe->members[i].type == type;
    return before;
}

/* The first processes of the type take part. A usual size that the workload refuses is left out. */
static bool time_point(const series *at, int64_t size, GError **error) {
    fc_probe_state *probe = at->probe;
    const fc_probe_member *self = &probe->members[probe->me];
    g_autoptr(fc_job) job = job_at(at, size, probe->subjects[at->subject].sizes ? error : NULL);
    if (!fc_native_agree(error))
        return false;
    int ranks = job && (job->ranks == at->ranks || !job->workload->stages) ? job->ranks : 0;
    int spare = self->host_cores;
    for (int i = 0, place = 0; i < probe->count; i++)
        spare -=
            probe->members[i].type == at->type && place++ < ranks && probe->members[i].host == self->host;
    bool takes_part = self->type == at->type && place_in_type(probe, at->type, probe->me) < ranks;
    MPI_Comm group = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, takes_part ? 0 : MPI_UNDEFINED, probe->me, &group);
    fc_load *load = fc_load_start(
        probe, at->gives_speeds && probe->me == self->host && spare < self->host_cores ? spare : 0);
    if (takes_part)
        time_job(at, job, size, group);
    fc_native_rest();
    fc_load_stop(load);
    return true;
}

static bool time_series(const series *at, GError **error) {
    const GArray *given = at->probe->subjects[at->subject].sizes;
    g_autoptr(GArray) sizes = given ? g_array_copy((GArray *)given) : usual_sizes(at);
    for (guint i = 0; i < sizes->len; i++)
        if (!time_point(at, g_array_index(sizes, int64_t, i), error))
            return false;
    return true;
}

/* Unless the subject says otherwise: one rank, two, and all. Without stages, only all. */
static bool time_subject(series at, GError **error) {
    const fc_subject *subject = &at.probe->subjects[at.subject];
    int all = place_in_type(at.probe, at.type, at.probe->count);
    const int64_t usual[] = {1, 2, all};
    const int64_t *counts = subject->ranks ? (const int64_t *)(const void *)subject->ranks->data : usual;
    guint count = subject->ranks ? subject->ranks->len : MIN((guint)all, 3U);
    int64_t most = 0;
    for (guint i = 0; i < count; i++)
        most = counts[i] <= all ? MAX(most, counts[i]) : most;
    for (guint i = 0; i < count; i++) {
        at.ranks = (int)counts[i];
        at.gives_speeds = counts[i] == most;
        if (counts[i] <= all && (at.gives_speeds || subject->workload->stages) && !time_series(&at, error))
            return false;
    }
    return true;
}

bool fc_probe_subjects(fc_probe_state *probe, GError **error) {
    probe->subject_passes++;
    for (int subject = 0; probe->subjects[subject].workload; subject++)
        for (int type = 0; type < (int)probe->types->len; type++)
            if (!time_subject((series){probe, subject, type}, error))
                return false;
    return true;
}
