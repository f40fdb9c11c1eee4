/* The probe's rounds, and its file. Every round measures everything, so that a drift in the machine's speed
 * touches all figures alike. */
#include "validate/calibrate/probe/probe.h"

#include "base/statistics.h"
#include "base/text.h"
#include "kernels/libraries.h"
#include "validate/calibrate/probe/state.h"

#include <string.h>

static void gather_samples(fc_probe_state *probe) {
    int bytes = (int)(probe->samples->len * sizeof(fc_sample));
    g_autofree int *sizes = g_new0(int, (size_t)probe->count);
    g_autofree int *starts = g_new0(int, (size_t)probe->count + 1);
    MPI_Gather(&bytes, 1, MPI_INT, sizes, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int i = 0; i < probe->count; i++)
        starts[i + 1] = starts[i] + sizes[i];
    if (probe->me == 0)
        g_array_set_size(probe->samples, (guint)((size_t)starts[probe->count] / sizeof(fc_sample)));
    MPI_Gatherv(probe->me == 0 ? MPI_IN_PLACE : probe->samples->data, bytes, MPI_BYTE, probe->samples->data,
                sizes, starts, MPI_BYTE, 0, MPI_COMM_WORLD);
}

static json_t *type_json(const fc_probe_state *probe, int type) {
    const fc_probe_member *first = &probe->members[g_array_index(probe->types, int, type)];
    json_t *ranks = json_array();
    for (int i = 0; i < probe->count; i++)
        if (probe->members[i].node == i && probe->members[i].type == type)
            json_array_append_new(ranks, json_integer(fc_processes_on(probe, i, false)));

    return json_pack("{s:o, s:s, s:s, s:I, s:i, s:i, s:I, s:o, s:[III], s:{}, s:{}}", "name",
                     probe->types->len == 1 ? json_string("node") : json_sprintf("type%d", type + 1),
                     "processor", fc_valid_text(first->processor), "blas", first->blas, "nodes",
                     (json_int_t)json_array_size(ranks), "cores", first->cores, "sockets", first->sockets,
                     "memory_bytes", (json_int_t)first->memory_bytes, "ranks", ranks, "cache_bytes",
                     (json_int_t)first->cache_bytes[0], (json_int_t)first->cache_bytes[1],
                     (json_int_t)first->cache_bytes[2], "kernels", "chains");
}

static json_t *link_json(const fc_probe_state *probe, const fc_probed_link *link) {
    int cores = probe->members[g_array_index(link->processes, int, 0)].cores;
    return json_pack(
        "{s:i, s:i, s:b, s:b, s:I, s:I}", "from", link->from, "to", link->to, "within", link->within,
        "fills_node", (int)link->processes->len >= (link->within ? cores - cores % 2 : 2 * cores),
        "rendezvous_bytes", (json_int_t)link->rendezvous_bytes, "probes", (json_int_t)link->probes);
}

static json_t *member_of(json_t *object, const char *key, json_t *(*make)(void)) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, make());
    return json_object_get(object, key);
}

static void add_chain(json_t *type, const fc_workload *workload, const fc_sample *sample) {
    int count = (int)g_strv_length((GStrv)workload->stages);
    g_autoptr(GString) chain = g_string_new(NULL);
    for (int i = 0; i < sample->slot / FC_MAX_STAGES; i++)
        g_string_append_printf(chain, "%s%s", i > 0 ? "+" : "",
                               workload->stages[(sample->slot % FC_MAX_STAGES + i) % count]);
    json_array_append_new(member_of(json_object_get(type, "chains"), workload->name, json_array),
                          json_pack("[sIIIf]", chain->str, (json_int_t)sample->sizes[0],
                                    (json_int_t)sample->sizes[1], (json_int_t)sample->sizes[2],
                                    sample->time_s));
}

static json_t *probe_json(const fc_probe_state *probe) {
    json_t *types = json_array();
    json_t *links = json_array();
    json_t *collectives = json_object();
    for (guint type = 0; type < probe->types->len; type++)
        json_array_append_new(types, type_json(probe, (int)type));
    for (guint link = 0; link < probe->links->len; link++)
        json_array_append_new(links, link_json(probe, &g_array_index(probe->links, fc_probed_link, link)));
    for (guint i = 0; i < probe->samples->len; i++) {
        const fc_sample *sample = &g_array_index(probe->samples, fc_sample, i);
        const int64_t *sizes = sample->sizes;
        json_t *owner = json_array_get(sample->kind == FC_OF_MESSAGE ? links : types, (size_t)sample->owner);
        if (sample->kind == FC_OF_COLLECTIVE)
            json_array_append_new(member_of(collectives, fc_operation_names[sample->series], json_array),
                                  json_pack("[If]", (json_int_t)sizes[0], sample->time_s));
        else if (sample->kind == FC_OF_CHAIN)
            add_chain(owner, probe->subjects[sample->series].workload, sample);
        else if (sample->kind == FC_OF_CALL)
            json_array_append_new(member_of(member_of(json_object_get(owner, "kernels"),
                                                      fc_condition_names[sample->series], json_object),
                                            probe->kernels->kernels[sample->slot]->name, json_array),
                                  json_pack("[IIIf]", (json_int_t)sizes[0], (json_int_t)sizes[1],
                                            (json_int_t)sizes[2], sample->time_s));
        else
            json_array_append_new(member_of(owner, fc_curve_names[sample->series], json_array),
                                  json_pack("[If]", (json_int_t)sizes[0], sample->time_s));
    }
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(mpi, &(int){0});
    mpi[strcspn(mpi, ",\n")] = '\0';
    json_t *spawns = json_array();
    for (guint i = 0; i < probe->spawns->len; i++)
        json_array_append_new(spawns, json_real(g_array_index(probe->spawns, double, i)));
    return json_pack("{s:s, s:o, s:o, s:i, s:i, s:f, s:o, s:o}", "mpi", fc_valid_text(mpi), "collectives",
                     collectives, "spawn_s", spawns, "ranks", probe->count, "rounds", probe->passes,
                     "elapsed_s", MPI_Wtime() - probe->start_s, "types", types, "links", links);
}

/* The share of the timings that a process spent on a core. A type gets the least of its processes' shares. */
static void add_core_shares(const fc_probe_state *probe, const json_t *types) {
    const double least_fed_share = 0.9;
    double own = probe->timed.elapsed_s > 0 ? probe->timed.on_core_s / probe->timed.elapsed_s : 1;
    for (int type = 0; type < (int)probe->types->len; type++) {
        double least = probe->members[probe->me].type == type ? MIN(own, 1) : 1;
        MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
        if (types)
            json_object_update_new(
                json_array_get(types, (size_t)type),
                json_pack("{s:f, s:b}", "core_share", least, "starved", least < least_fed_share));
    }
}

json_t *fc_probe_end(fc_probe_state *probe) {
    gather_samples(probe);
    json_t *result = probe->me == 0 ? probe_json(probe) : json_null();
    add_core_shares(probe, json_object_get(result, "types"));
    return result;
}

void fc_probe_spawn(fc_probe_state *probe) {
    if (probe->me == 0)
        fc_samples_add(probe->spawns, fc_native_time_spawn());
    fc_native_rest();
}

bool fc_probe_rounds(fc_probe_state *probe, double share, void (*progress)(double done), GError **error) {
    enum { MACHINE, SUBJECTS, DONE };
    double spent_s[2] = {0, 0};
    int passes[2] = {0, 0};
    for (int next = MACHINE; next != DONE;) {
        double start_s = MPI_Wtime();
        if (next == SUBJECTS ? !fc_probe_subjects(probe, error)
                             : !fc_probe_kernels(probe, passes[MACHINE], error))
            return false;
        if (next == MACHINE) {
            fc_probe_links(probe);
            fc_probe_collectives(probe);
        }
        spent_s[next] += MPI_Wtime() - start_s;
        passes[next]++;
        double elapsed_s = MPI_Wtime() - probe->start_s;
        next = passes[SUBJECTS] == 0 || spent_s[SUBJECTS] < share * elapsed_s ? SUBJECTS : MACHINE;
        next = passes[next] == 0 || elapsed_s + spent_s[next] / passes[next] <= probe->seconds ? next : DONE;
        MPI_Bcast(&next, 1, MPI_INT, 0, MPI_COMM_WORLD);
        if (progress)
            progress(MIN(elapsed_s / probe->seconds, 1));
    }
    return true;
}

static void clear_link(void *link) {
    g_array_unref(((fc_probed_link *)link)->processes);
}

fc_probe_state *fc_probe_begin(double seconds, const fc_kernel_table *kernels, const fc_subject *subjects,
                               GError **error) {
    g_autoptr(fc_probe_state) probe = g_new(fc_probe_state, 1);
    *probe = (fc_probe_state){.me = fc_native_process(),
                              .count = fc_native_processes(),
                              .members = g_new(fc_probe_member, (size_t)fc_native_processes()),
                              .types = g_array_new(FALSE, FALSE, sizeof(int)),
                              .links = g_array_new(FALSE, FALSE, sizeof(fc_probed_link)),
                              .samples = g_array_new(FALSE, FALSE, sizeof(fc_sample)),
                              .spawns = fc_samples_new(),
                              .kernels = kernels,
                              .subjects = subjects,
                              .seconds = seconds,
                              .start_s = MPI_Wtime()};
    g_array_set_clear_func(probe->links, clear_link);
    if (hwloc_topology_init(&probe->topology) != 0 || hwloc_topology_load(probe->topology) != 0)
        fc_fail(error, "hwloc cannot describe the host of rank %d", probe->me);
    if (!fc_native_agree(error))
        return NULL;
    fc_kernel_threads(1);
    fc_survey_hosts(probe);
    return g_steal_pointer(&probe);
}

void fc_probe_free(fc_probe_state *probe) {
    if (probe->topology)
        hwloc_topology_destroy(probe->topology);
    g_array_unref(probe->types);
    g_array_unref(probe->links);
    g_array_unref(probe->samples);
    g_array_unref(probe->spawns);
    g_free(probe->members);
    g_free(probe);
}
