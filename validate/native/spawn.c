/* Spawning, by MPI_Comm_spawn. The children are this program again. Their parents send them the job, which
 * they plan once more, and at their release take in their events. */
#include "base/output.h"
#include "job/context.h"
#include "validate/native/state.h"

/* The job's settings and places follow, unless the part is negative. */
typedef struct {
    int part, ranks;
    bool recorded;
    int64_t seed, settings_bytes;
    double now_s;
    fc_room room;
    int64_t backend, contexts;
    fc_accelerator_use accelerator_use;
} order;

static GVariant *packed(const fc_config *config) {
    GVariantBuilder children;
    g_variant_builder_init(&children, G_VARIANT_TYPE("av"));
    for (int i = 0; i < fc_config_count(config); i++)
        g_variant_builder_add(&children, "v", packed(fc_config_at(config, i)));
    return g_variant_new("(i^ay^ayav)", config->shape, config->name ? config->name : "",
                         config->text ? config->text : "", &children);
}

static fc_config *unpacked(GVariant *value) {
    int shape = 0;
    g_autofree char *name = NULL;
    char *text = NULL;
    g_autoptr(GVariantIter) children = NULL;
    g_variant_get(value, "(i^ay^ayav)", &shape, &name, &text, &children);
    fc_config *config = fc_config_new((fc_shape)shape, *name ? name : NULL, "the parents' job");
    config->text = text;
    for (GVariant *child = NULL; g_variant_iter_loop(children, "v", &child);)
        g_ptr_array_add(config->children, unpacked(child));
    return config;
}

/* The hints are Open MPI's: the children may need more slots than are left, and must not get their parents'
 * cores. */
static MPI_Comm start_children(MPI_Comm parents, int count) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "map_by", "slot:OVERSUBSCRIBE");
    MPI_Info_set(hints, "bind_to", "none");
    MPI_Comm children = MPI_COMM_NULL;
    MPI_Comm_spawn(program, MPI_ARGV_NULL, count, hints, 0, parents, &children, MPI_ERRCODES_IGNORE);
    MPI_Info_free(&hints);
    return children;
}

double fc_native_time_spawn(void) {
    double start_s = fc_native_clock();
    MPI_Comm child = start_children(MPI_COMM_SELF, 1);
    MPI_Bcast(&(order){.part = -1}, sizeof(order), MPI_BYTE, MPI_ROOT, child);
    MPI_Comm_disconnect(&child);
    return fc_native_clock() - start_s;
}

fc_comm fc_spawn(const fc_comm *parents, int part) {
    fc_rank *rank = parents->rank;
    const fc_job *job = fc_native(rank)->job;
    fc_check_part(rank, part);
    double start_s = fc_native_mark(rank);
    MPI_Comm children = start_children(parents->group->mpi, (int)job->demand.parts[part].ranks);
    int root = parents->me == 0 ? MPI_ROOT : MPI_PROC_NULL;
    g_autoptr(GVariant) settings = g_variant_ref_sink(packed(job->given));
    order told = {part,
                  job->ranks,
                  fc_native(rank)->events != NULL,
                  job->seed,
                  (int64_t)g_variant_get_size(settings),
                  fc_now(rank),
                  job->room,
                  job->backend,
                  job->contexts,
                  job->demand.accelerator_use};
    MPI_Bcast(&told, sizeof told, MPI_BYTE, root, children);
    MPI_Bcast((void *)g_variant_get_data(settings), (int)told.settings_bytes, MPI_BYTE, root, children);
    MPI_Bcast(job->places, job->ranks * (int)sizeof(fc_place), MPI_BYTE, root, children);
    fc_comm made = fc_native_comm(rank, children);
    fc_native_record(rank, &(fc_event){.kind = FC_EVENT_SPAWN, .tag = part}, start_s);
    return made;
}

static void keep(fc_event *event, void *events) {
    (void)fwrite(event, sizeof *event, 1, events);
}

void fc_release(const fc_comm *parents, const fc_comm *children) {
    FILE *events = fc_native(parents->rank)->events;
    double start_s = fc_native_mark(parents->rank);
    fc_native_settle_sides(children);
    for (int child = 0; events && parents->me == 0 && child < children->size; child++)
        fc_native_receive_events(child, children->group->mpi, keep, events);
    MPI_Comm_disconnect(&children->group->mpi);
    fc_native_record(parents->rank, &(fc_event){.kind = FC_EVENT_SPAWN}, start_s);
}

void fc_reserve(const fc_comm *comm, const int *parts, int count) {
    for (int i = 0; i < count; i++)
        fc_check_part(comm->rank, parts[i]);
}

void fc_give_back(const fc_comm *comm, const int *parts, int count) {
}

bool fc_native_is_spawned(void) {
    MPI_Comm parents = MPI_COMM_NULL;
    MPI_Comm_get_parent(&parents);
    return parents != MPI_COMM_NULL;
}

static fc_job *job_of(fc_context *context, const order *told, MPI_Comm parents, GError **error) {
    void *bytes = g_malloc((size_t)told->settings_bytes);
    MPI_Bcast(bytes, (int)told->settings_bytes, MPI_BYTE, 0, parents);
    g_autoptr(GVariant) settings = g_variant_ref_sink(g_variant_new_from_data(
        G_VARIANT_TYPE("(iayayav)"), bytes, (size_t)told->settings_bytes, FALSE, g_free, bytes));
    g_autoptr(fc_config) given = unpacked(settings);
    const fc_loaded *loaded = fc_context_workload(context, fc_config_get(given, "workload"), error);
    if (!loaded)
        return NULL;
    const fc_workload *workload = loaded->workload;
    g_autoptr(fc_job) job = g_new(fc_job, 1);
    *job = (fc_job){workload,
                    loaded->sources.kernels,
                    .settings = g_malloc0(workload->settings_bytes),
                    .seed = told->seed,
                    .backend = told->backend,
                    .contexts = told->contexts,
                    .given = fc_config_copy(given),
                    .room = told->room,
                    .ranks = told->ranks,
                    .places = g_new(fc_place, (size_t)told->ranks)};
    MPI_Bcast(job->places, job->ranks * (int)sizeof(fc_place), MPI_BYTE, 0, parents);
    if (!fc_settings_read(given, workload->settings, job->settings, error))
        return NULL;
    job->demand = workload->plan(job->settings, job->room);
    job->demand.accelerator_use = told->accelerator_use;
    return g_steal_pointer(&job);
}

/* The parents dealt out the devices as if this host had as many as theirs. */
static const fc_accelerator_backend *take_devices(fc_job *job, GError **error) {
    int devices = 0;
    const char *why = NULL;
    const fc_accelerator_backend *backend = fc_native_backend(job, &devices, &why);
    for (int rank = 0; rank < job->ranks && devices > 0; rank++)
        if (job->places[rank].accelerator >= 0)
            job->places[rank].accelerator %= devices;
    return devices > 0 || fc_fail(error, "there is no GPU to use: %s", why) ? backend : NULL;
}

/* A spawned rank continues its parents' clock, so its `prepare` counts as time that they wait. */
static void serve(const fc_job *job, const fc_accelerator_backend *backend, const order *told, double told_s,
                  MPI_Comm parents, FILE *events) {
    MPI_Comm world = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &world);
    fc_rank *rank = fc_native_rank_new(world, fc_process_of(job), fc_first_rank_of(&job->demand, told->part),
                                       fc_access_of(job, backend));
    fc_native_rank *self = fc_native(rank);

    self->start_s = told_s - told->now_s;
    rank->part = told->part;
    rank->parents = fc_native_comm(rank, parents);
    void *state = fc_native_prepare(rank, job);
    self->events = events;
    fc_native_record(rank, &(fc_event){.kind = FC_EVENT_ABSENT}, 0);
    job->workload->run(state);
    fc_native_settle(rank);
    fc_native_settle_sides(&rank->parents);
    if (events) {
        rewind(events);
        fc_native_send_events(events, 0, parents);
    }
    MPI_Comm_disconnect(&rank->parents.group->mpi);
    g_free(fc_native_rank_free(rank));
}

int fc_native_serve_parents(void) {
    MPI_Comm parents = MPI_COMM_NULL;
    MPI_Comm_get_parent(&parents);
    order told = {0};
    MPI_Bcast(&told, sizeof told, MPI_BYTE, 0, parents);
    double told_s = fc_native_clock();
    if (told.part < 0)
        return MPI_Comm_disconnect(&parents) != MPI_SUCCESS;
    g_autoptr(GError) error = NULL;
    g_autoptr(fc_context) context = fc_context_new(fc_workloads);
    g_autoptr(fc_job) job = job_of(context, &told, parents, &error);
    const fc_accelerator_backend *backend = job ? take_devices(job, &error) : NULL;
    g_autoptr(FILE) events = backend && told.recorded ? fc_spool_new(&error) : NULL;
    if (error || !job) {
        (void)fprintf(stderr, "flopcast-native: a spawned rank: %s\n", error ? error->message : "no job");
        return MPI_Abort(parents, FC_ERROR_RUN);
    }
    serve(job, backend, &told, told_s, parents, events);
    return 0;
}
