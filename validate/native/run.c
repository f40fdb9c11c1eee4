/* A real run from start to end. */
#include "base/output.h"
#include "base/text.h"
#include "base/units.h"
#include "job/request.h"
#include "validate/native/state.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

const fc_accelerator_backend *fc_native_backend(const fc_job *job, int *devices, const char **why) {
    bool wanted = false;
    for (int rank = 0; rank < job->ranks; rank++)
        wanted = wanted || job->places[rank].accelerator >= 0;
    *why = "this program was built without nvcc";
    *devices = 0;
#ifdef FC_WITH_CUDA
    *devices = wanted && job->backend != FC_HOST_BACKEND ? fc_cuda_backend.count(why) : 0;
    if (*devices > 0)
        return &fc_cuda_backend;
#endif
    if (!wanted || job->backend != FC_CUDA_BACKEND)
        *devices = fc_host_backend.count(why);
    return &fc_host_backend;
}

/* A host's ranks take its devices in turn. Spawned ranks count as on one more host, which is like the first.
 */
static bool take_devices(fc_job *job, int hosts, const fc_accelerator_backend **backend, GError **error) {
    int own = 0;
    const char *why = NULL;
    *backend = fc_native_backend(job, &own, &why);
    g_autofree int *devices = g_new(int, (size_t)fc_native_processes());
    g_autofree int *taken = g_new0(int, (size_t)hosts + 1);
    MPI_Allgather(&own, 1, MPI_INT, devices, 1, MPI_INT, MPI_COMM_WORLD);
    for (int rank = 0; rank < job->ranks; rank++) {
        int count = devices[rank < job->starting ? rank : 0];
        if (job->places[rank].accelerator >= 0 && count > 0)
            job->places[rank].accelerator = taken[job->places[rank].node]++ % count;
    }
    return own > 0 || fc_refuse(error, "backend=cuda", "there is no GPU to use: %s", why);
}

/* Replaces the layout's nodes by the real hosts, and refuses a job that would not fit in their memory. */
static bool settle_on_hosts(fc_job *job, int *hosts, GError **error) {
    int me = fc_native_process();
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, me, MPI_INFO_NULL, &host);
    double needed = me < job->starting ? job->workload->memory(job->settings, me) : 0;
    int leader = me;
    MPI_Allreduce(MPI_IN_PLACE, &needed, 1, MPI_DOUBLE, MPI_SUM, host);
    MPI_Bcast(&leader, 1, MPI_INT, 0, host);
    MPI_Comm_free(&host);

    g_autofree int *leaders = g_new(int, (size_t)fc_native_processes());
    MPI_Allgather(&leader, 1, MPI_INT, leaders, 1, MPI_INT, MPI_COMM_WORLD);
    for (int rank = 0; rank < job->starting; rank++)
        job->places[rank].node = leaders[rank] == rank ? (*hosts)++ : job->places[leaders[rank]].node;
    for (int rank = job->starting; rank < job->ranks; rank++)
        job->places[rank].node = *hosts; /* wherever MPI puts them */

    double present = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return needed <= present ||
           fc_refuse(error, NULL, "the job needs %s of memory on the host of rank %d, which has %s; lower %s",
                     fc_quantity(needed, FC_BYTES).text, me, fc_quantity(present, FC_BYTES).text,
                     job->workload->size_key);
}

fc_native_outcome fc_native_execute(const fc_job *job, MPI_Comm mpi, FILE *events, fc_progress *progress,
                                    bool check) {
    const fc_accelerator_backend *backend = fc_native_backend(job, &(int){0}, &(const char *){NULL});
    fc_rank *rank = fc_native_rank_new(mpi, fc_process_of(job), 0, fc_access_of(job, backend));
    while (rank->part + 1 < job->demand.part_count &&
           fc_first_rank_of(&job->demand, rank->part + 1) <= rank->id)
        rank->part++;
    void *state = fc_native_prepare(rank, job);
    fc_native(rank)->progress = progress;
    fc_native_barrier(fc_world(rank));
    fc_native_outcome result = {.end_s = fc_native_time(rank, state, events)};
    fc_native_settle(rank);
    MPI_Allreduce(MPI_IN_PLACE, &result.end_s, 1, MPI_DOUBLE, MPI_MAX, mpi);
    if (check && job->workload->check)
        result.verdict = job->workload->check(state);
    g_autofree char *failure = fc_native_rank_free(rank);
    g_strlcpy(result.failure, failure ? failure : "", sizeof result.failure);
    return result;
}

static fc_native_outcome execute_on_first_ranks(const fc_job *job, FILE *events, fc_progress *progress) {
    int me = fc_native_process();
    MPI_Comm mpi = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, me < job->starting ? 0 : MPI_UNDEFINED, me, &mpi);
    return me < job->starting ? fc_native_execute(job, mpi, events, progress, events != NULL)
                              : (fc_native_outcome){0};
}

/* Recording an event takes about 0.1 us. Where that could be 2 % of a run, the run is timed again without.
 * On a GPU, timing each launch takes microseconds. */
static bool recording_distorts(FILE *events, double end_s, bool on_gpu) {
    const double shortest_undistorted_event_s = 5e-6;
    int distorts = on_gpu || (double)ftell(events) / sizeof(fc_event) * shortest_undistorted_event_s > end_s;
    MPI_Allreduce(MPI_IN_PLACE, &distorts, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return distorts;
}

typedef struct {
    fc_observers *observers;
    double weight;
    bool *worked;   /* for each rank, whether its accelerator did */
    bool *declined; /* for each kernel, whether an accelerator left a call of it to the host */
} audience;

static void show(fc_event *event, void *context) {
    const audience *watching = context;
    watching->worked[event->rank] |= event->kind == FC_EVENT_OFFLOAD || fc_event_is_on_device(event) ||
                                     (fc_event_is_messaging(event) && event->kernel == FC_TRANSFER_SLOT);
    if (event->kind == FC_EVENT_KERNEL && event->tag == FC_TAG_DECLINED)
        watching->declined[event->kernel] = true;
    event->weight = watching->weight;
    fc_observe(watching->observers, event);
}

static int64_t accelerators_that_worked(const fc_job *job, const bool *worked) {
    g_autoptr(GHashTable) devices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int rank = 0; rank < job->ranks; rank++)
        if (worked[rank])
            g_hash_table_add(devices,
                             g_strdup_printf("%d/%d", job->places[rank].node, job->places[rank].accelerator));
    return g_hash_table_size(devices);
}

static void note_declined(const fc_job *job, const bool *declined) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (int slot = 0; slot < job->kernels->count; slot++)
        if (declined[slot])
            g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "",
                                   job->kernels->kernels[slot]->name);
    if (names->len > 0)
        fc_note(
            job->notes,
            "The GPU had no body for calls of %s, so the host's cores made them. A simulation runs them on "
            "the GPU.",
            names->str);
}

/* Shows every rank's events to the first one's observers, rank after rank. */
static void collect_events(const fc_job *job, FILE *events, audience watching) {
    int me = fc_native_process();
    if (me > 0 && me < job->starting)
        fc_native_send_events(events, 0, MPI_COMM_WORLD);
    for (fc_event event; me == 0 && fread(&event, sizeof event, 1, events) == 1;)
        show(&event, &watching);
    for (int rank = 1; me == 0 && rank < job->starting; rank++)
        fc_native_receive_events(rank, MPI_COMM_WORLD, show, &watching);
}

/* Only the first process has seen the events. */
static fc_result *summarise(fc_observers *observers, fc_native_outcome outcome, int hosts,
                            const char *backend, GError **error) {
    const fc_job *job = observers->run.job;
    observers->run.end_s = outcome.end_s;
    observers->run.whole = true;
    fc_result *run = fc_native_process() == 0 ? fc_observers_finish(observers, error) : fc_job_outline(job);
    if (!run)
        return NULL;
    run->exact = run->native = true;
    run->nodes = hosts;
    run->backend = fc_cast_devices(&observers->run.cast) > 0 ? backend : NULL;
    if (!job->workload->check_name || fc_native_process() > 0)
        return run;
    const fc_verdict *verdict = &outcome.verdict;
    run->passed = fc_result_alloc(run, sizeof *run->passed);
    *run->passed = verdict->passed;
    FC_LIST_RESERVE(run, run->check, 1 + G_N_ELEMENTS(verdict->figures));
    FC_LIST_ADD(run->check) = (fc_figure){job->workload->check_name, verdict->value};
    for (size_t i = 0; i < G_N_ELEMENTS(verdict->figures) && verdict->figures[i].name; i++)
        FC_LIST_ADD(run->check) =
            (fc_figure){fc_result_text(run, verdict->figures[i].name), verdict->figures[i].value};
    return run;
}

fc_result *fc_run_natively(const fc_plan *plan, const fc_run_options *options, GError **error) {
    fc_job *job = plan->job;
    int me = fc_native_process();
    int hosts = 0;
    if (fc_is_weighted(job) && !job->platform)
        fc_native_weigh(job);
    fc_run_options own = me == 0 ? *options : (fc_run_options){0};
    own.by_rank = true;
    g_auto(fc_observers) observers;
    const fc_accelerator_backend *backend = NULL;
    bool fits = settle_on_hosts(job, &hosts, error);
    fits = take_devices(job, hosts, &backend, fits ? error : NULL) && fits;
    bool observed = fc_observers_init(&observers, job, &own, NULL, fits ? error : NULL);
    g_autoptr(FILE) events = fits && observed ? fc_spool_new(error) : NULL;
    if (!fc_native_agree(error))
        return NULL;

    fc_native_outcome result = execute_on_first_ranks(job, events, own.progress);
    fc_native_rest();
    double weight = 1;
    if (recording_distorts(events, result.end_s, !backend->serial && job->workload->streaming)) {
        double unrecorded_s = execute_on_first_ranks(job, NULL, NULL).end_s;
        weight = result.end_s > 0 ? unrecorded_s / result.end_s : 1;
        fc_time_map_bend(&observers.run.map, 0, weight - 1);
        fc_note(job->notes,
                "Recording such short events slows a run, so the time comes from a second run without "
                "recording. The breakdown comes from the first run, scaled to that time.");
    }
    if (*result.failure)
        fc_fail(error, FC_ACCELERATOR_FAILED, me, result.failure);
    else if (fflush(events) != 0 || ferror(events) || fseek(events, 0, SEEK_SET) != 0)
        fc_fail(error, "rank %d cannot keep its events in a temporary file: %s", me, g_strerror(errno));
    if (!fc_native_agree(error))
        return NULL;

    g_autofree bool *worked = g_new0(bool, (size_t)job->ranks);
    g_autofree bool *declined = g_new0(bool, (size_t)job->kernels->count);
    collect_events(job, events, (audience){&observers, weight, worked, declined});
    note_declined(job, declined);
    g_autoptr(fc_result) run = summarise(&observers, result, hosts, backend->name, error);
    if (run)
        run->accelerators = accelerators_that_worked(job, worked);
    return fc_native_agree(error) ? g_steal_pointer(&run) : NULL;
}
