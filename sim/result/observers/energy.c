/* Adds up the energy of the nodes in use, their accelerators and their share of the switches. Each draws its
 * idle power all the time, and the rest of its busy power in proportion to its load. */
#include "job/stock.h"
#include "model/kernel_cost.h"
#include "result/observers/observers.h"

enum { IN_NODES, IN_ACCELERATORS, IN_SWITCHES, CONSUMERS };

typedef struct {
    const fc_job *job;
    const fc_cast *cast;
    int *nodes; /* of each rank on the platform, which a real run's places do not keep */
    double idle_w[CONSUMERS], load_j[CONSUMERS];
    bool accelerators_unstated;
} meter;

static double switches_per_node(const fc_network *network) {
    return (double)network->switches / network->node_count;
}

static bool begin(void *state, const fc_watched *run, GError **error) {
    const fc_job *job = run->job;
    const fc_platform *platform = job->platform;
    if (!fc_job_states_power(job))
        return false;
    meter *energy = state;
    energy->job = job;
    energy->cast = &run->cast;
    energy->nodes = g_new(int, (size_t)job->ranks);
    g_autofree bool *used = g_new0(bool, (size_t)platform->node_count);
    for (int rank = 0; rank < job->ranks; rank++)
        used[energy->nodes[rank] = job->places[rank].node] = true;
    g_autoptr(GArray) stock = fc_stock_new(platform, job->accelerated, 0);
    for (guint i = 0; i < stock->len; i++) {
        const fc_nodes *nodes = &g_array_index(stock, fc_nodes, i);
        for (int node = nodes->first; node < nodes->first + nodes->count; node++) {
            if (!used[node])
                continue;
            energy->idle_w[IN_NODES] += nodes->type->power.idle_w;
            energy->idle_w[IN_ACCELERATORS] += nodes->accelerators * nodes->type->accelerator.power.idle_w;
            energy->idle_w[IN_SWITCHES] += switches_per_node(fc_network_of(platform, node)) *
                                           fc_network_of(platform, node)->power.idle_w;
            energy->accelerators_unstated |=
                nodes->accelerators > 0 && nodes->type->accelerator.power.busy_w == 0;
        }
    }
    return true;
}

static void clear(void *state) {
    g_free(((meter *)state)->nodes);
}

static double load_w(fc_power power) {
    return power.busy_w - power.idle_w;
}

static void observe(void *state, const fc_event *event) {
    meter *energy = state;
    const fc_platform *platform = energy->job->platform;
    int node = energy->nodes[event->rank];
    const fc_node_type *type = fc_type_of(platform, node);
    const fc_network *network = &platform->modules[type->module];
    double count = fc_event_count(energy->cast, event);
    if (event->kind == FC_EVENT_KERNEL) {
        int cores = energy->job->kernels->kernels[event->kernel]->threaded
                        ? energy->job->places[event->rank].threads
                        : 1;
        energy->load_j[IN_NODES] +=
            count * (event->end_s - event->start_s) * cores / (double)type->cores * load_w(type->power);
    } else if (event->kind == FC_EVENT_OFFLOAD && !event->unfinished) {
        /* The rank's wait would count the bus and the other ranks' turns too. */
        const fc_kernel *kernel = energy->job->kernels->kernels[event->kernel];
        fc_kernel_speed speed = fc_speed_on_accelerator(&type->accelerator, kernel);
        energy->load_j[IN_ACCELERATORS] +=
            count * fc_kernel_time(&speed, kernel, 1, (double)event->m, (double)event->n, (double)event->k) *
            load_w(type->accelerator.power);
    } else if (event->kind == FC_EVENT_OCCUPANCY) {
        energy->load_j[IN_ACCELERATORS] +=
            count * (event->end_s - event->start_s) * load_w(type->accelerator.power);
    } else if ((event->kind == FC_EVENT_SEND || event->kind == FC_EVENT_MERGED) &&
               energy->nodes[event->peer] != node) {
        energy->load_j[IN_SWITCHES] += count * (double)event->bytes /
                                       ((double)network->rails * type->link_bandwidth) *
                                       switches_per_node(network) * load_w(network->power);
    }
}

static bool report(void *state, const fc_watched *run, fc_result *result, GError **error) {
    static const char *const names[] = {"nodes", "accelerators", "switches"};
    const meter *energy = state;
    const fc_job *job = run->job;
    if (result->time_s <= 0)
        return true;
    result->energy_j = 0;
    FC_LIST_RESERVE(result, result->energy_parts_j, CONSUMERS);
    for (int part = 0; part < CONSUMERS; part++) {
        double part_j =
            energy->idle_w[part] * result->time_s + energy->load_j[part] / job->demand.repetitions;
        FC_LIST_ADD(result->energy_parts_j) = (fc_figure){names[part], part_j};
        result->energy_j += part_j;
    }
    result->power_w = result->energy_j / result->time_s;
    if (job->demand.flops > 0 && result->energy_j > 0)
        result->gflops_per_watt = job->demand.flops / 1e9 / result->energy_j;
    if (energy->accelerators_unstated)
        fc_result_note(result, "The energy leaves out accelerators whose power is not stated.");
    if (job->launched > 0)
        fc_result_note(result, "The energy is not measured: it is computed from the platform's power figures "
                               "and this run's times.");
    return true;
}

const fc_observer fc_energy_observer = {FC_EVENTS(FC_EVENT_KERNEL) | FC_EVENTS(FC_EVENT_OFFLOAD) |
                                            FC_EVENTS(FC_EVENT_OCCUPANCY) | FC_EVENTS(FC_EVENT_SEND) |
                                            FC_EVENTS(FC_EVENT_MERGED),
                                        sizeof(meter),
                                        begin,
                                        observe,
                                        report,
                                        clear};
