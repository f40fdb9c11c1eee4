/* Grouping the processes into nodes, and the nodes into types: by what hwloc says, and by measured speed. */
#include "kernels/libraries.h"
#include "validate/calibrate/probe/state.h"

#include <math.h>

/* Nodes with the same hardware are of one type unless their speeds differ by more. */
static const double same_speed = 1.2, same_memory = 1.05;

/* The best of several short calls, which a passing disturbance does not lower. */
static double dgemm_rate(void) {
    enum { SIDE = 400, TRIES = 12 };
    fc_call call = fc_dgemm_new(SIDE, SIDE, SIDE);
    double least_s = INFINITY;
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < TRIES; i++) {
        double start_s = MPI_Wtime();
        fc_kernel_run(&call);
        double time_s = MPI_Wtime() - start_s;
        least_s = MIN(least_s, time_s);
    }
    g_free(call.a.base);
    return fc_dgemm.flops(SIDE, SIDE, SIDE) / least_s;
}

static fc_probe_member describe_self(const fc_probe_state *probe) {
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, probe->me, MPI_INFO_NULL, &host);
    fc_probe_member self = {.host = probe->me};
    MPI_Bcast(&self.host, 1, MPI_INT, 0, host);
    MPI_Comm_free(&host);
    self.host_cores = hwloc_get_nbobjs_by_type(probe->topology, HWLOC_OBJ_CORE);
    self.sockets = MAX(1, hwloc_get_nbobjs_by_type(probe->topology, HWLOC_OBJ_PACKAGE));
    self.memory_bytes = (int64_t)hwloc_get_root_obj(probe->topology)->total_memory;
    hwloc_obj_t package = hwloc_get_obj_by_type(probe->topology, HWLOC_OBJ_PACKAGE, 0);
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    g_strlcpy(self.processor, model ? model : "", sizeof self.processor);
    g_strlcpy(self.blas, fc_blas.processor(), sizeof self.blas);
    for (int level = 0; level < FC_CACHES; level++) {
        hwloc_obj_t cache =
            hwloc_get_obj_by_type(probe->topology, (hwloc_obj_type_t)(HWLOC_OBJ_L1CACHE + level), 0);
        self.cache_bytes[level] = cache ? (int64_t)cache->attr->cache.size : 0;
    }
    self.rate = dgemm_rate();
    return self;
}

int fc_processes_on(const fc_probe_state *probe, int host_or_node, bool host) {
    int count = 0;
    for (const fc_probe_member *member = probe->members; member < probe->members + probe->count; member++)
        count += (host ? member->host : member->node) == host_or_node;
    return count;
}

static void form_nodes(fc_probe_state *probe) {
    for (int i = 0; i < probe->count; i++) {
        fc_probe_member *member = &probe->members[i];
        member->node = member->host;
        while (probe->members[member->node].host != member->host ||
               !g_str_equal(probe->members[member->node].blas, member->blas))
            member->node++;
        probe->members[member->node].rate = MAX(probe->members[member->node].rate, member->rate);
    }
    for (int i = 0; i < probe->count; i++) {
        fc_probe_member *member = &probe->members[i];
        if (member->node != i) {
            *member = probe->members[member->node];
            continue;
        }
        int on_host = fc_processes_on(probe, member->host, true);
        int on_node = fc_processes_on(probe, i, false);
        member->cores = on_node < on_host ? on_node : MAX(member->host_cores, on_host);
        member->sockets = on_node < on_host ? 1 : MIN(member->sockets, member->cores);
        member->memory_bytes = (member->memory_bytes / on_host * on_node) & -(INT64_C(1) << 20);
    }
}

static bool near(double a, double b, double factor) {
    return a <= factor * b && b <= factor * a;
}

static bool alike(const fc_probe_member *a, const fc_probe_member *b) {
    return a->cores == b->cores && a->sockets == b->sockets && g_str_equal(a->processor, b->processor) &&
           g_str_equal(a->blas, b->blas) &&
           near((double)a->memory_bytes, (double)b->memory_bytes, same_memory) &&
           near(a->rate, b->rate, same_speed);
}

static void form_types(fc_probe_state *probe) {
    for (int i = 0; i < probe->count; i++) {
        fc_probe_member *member = &probe->members[i];
        member->type = 0;
        while (member->type < (int)probe->types->len &&
               !alike(member, &probe->members[g_array_index(probe->types, int, member->type)]))
            member->type++;
        if (member->type == (int)probe->types->len)
            g_array_append_val(probe->types, i);
    }
}

static int next_on(const fc_probe_state *probe, int node, int after) {
    int process = after + 1;
    while (process < probe->count && probe->members[process].node != node)
        process++;
    return process;
}

/* Pairs off the processes of two nodes, or of one. */
static void add_link(fc_probe_state *probe, int from_node, int to_node) {
    fc_probed_link link = {probe->members[from_node].type, probe->members[to_node].type, from_node == to_node,
                           g_array_new(FALSE, FALSE, sizeof(int))};
    for (int pair[2] = {-1, -1};;) {
        pair[0] = next_on(probe, from_node, pair[link.within]);
        pair[1] = next_on(probe, to_node, pair[!link.within]);
        if (MAX(pair[0], pair[1]) >= probe->count)
            break;
        g_array_append_vals(link.processes, pair, 2);
    }
    if (link.processes->len > 0)
        g_array_append_val(probe->links, link);
    else
        g_array_unref(link.processes);
}

void fc_survey_hosts(fc_probe_state *probe) {
    fc_probe_member self = describe_self(probe);
    MPI_Allgather(&self, sizeof self, MPI_BYTE, probe->members, sizeof self, MPI_BYTE, MPI_COMM_WORLD);
    form_nodes(probe);
    form_types(probe);
    for (guint from = 0; from < probe->types->len; from++) {
        int sender = g_array_index(probe->types, int, from);
        add_link(probe, sender, sender);
        for (int to = 0; to < (int)probe->types->len; to++) {
            int node = 0;
            while (node < probe->count &&
                   (probe->members[node].node != node || probe->members[node].type != to || node == sender))
                node++;
            if (node < probe->count)
                add_link(probe, sender, node);
        }
    }
}
