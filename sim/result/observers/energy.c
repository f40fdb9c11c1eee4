#include "result/observers/energy.h"

#include "job/stock.h"
#include "model/kernel_cost.h"

static double switches_per_node(const fc_network *network) {
    return (double)network->switches / network->node_count;
}

fc_energy fc_energy_new(const fc_job *job) {
    const fc_platform *platform = job->platform;
    fc_energy energy = {job};
    for (int rank = 0; rank < job->ranks; rank++)
        if (!platform || fc_type_of(platform, job->places[rank].node)->power.busy_w == 0)
            return energy;
    energy.nodes = g_new(int, (size_t)job->ranks);
    g_autofree bool *used = g_new0(bool, (size_t)platform->node_count);
    for (int rank = 0; rank < job->ranks; rank++)
        used[energy.nodes[rank] = job->places[rank].node] = true;
    g_autoptr(GArray) stock = fc_stock_new(platform, job->accelerated, 0);
    for (guint i = 0; i < stock->len; i++) {
        const fc_nodes *nodes = &g_array_index(stock, fc_nodes, i);
        for (int node = nodes->first; node < nodes->first + nodes->count; node++) {
            if (!used[node])
                continue;
            energy.idle_w[FC_IN_NODES] += nodes->type->power.idle_w;
            energy.idle_w[FC_IN_ACCELERATORS] += nodes->accelerators * nodes->type->accelerator.power.idle_w;
            energy.idle_w[FC_IN_SWITCHES] += switches_per_node(fc_network_of(platform, node)) *
                                             fc_network_of(platform, node)->power.idle_w;
            energy.accelerators_unstated |=
                nodes->accelerators > 0 && nodes->type->accelerator.power.busy_w == 0;
        }
    }
    return energy;
}

void fc_energy_clear(fc_energy *energy) {
    g_free(energy->nodes);
}

static double load_w(fc_power power) {
    return power.busy_w - power.idle_w;
}

void fc_energy_observe(fc_energy *energy, const fc_event *event) {
    const fc_platform *platform = energy->job->platform;
    int node = energy->nodes[event->rank];
    const fc_node_type *type = fc_type_of(platform, node);
    const fc_network *network = &platform->modules[type->module];
    if (event->kind == FC_EVENT_KERNEL) {
        int cores = fc_kernels[event->kernel]->threaded ? energy->job->places[event->rank].threads : 1;
        energy->load_j[FC_IN_NODES] += event->weight * (event->end_s - event->start_s) * cores /
                                       (double)type->cores * load_w(type->power);
    } else if (event->kind == FC_EVENT_OFFLOAD && !event->unfinished) {
        /* The rank's wait would count the bus and the other ranks' turns too. */
        const fc_kernel *kernel = fc_kernels[event->kernel];
        fc_kernel_speed speed = fc_speed_on_accelerator(&type->accelerator, kernel);
        energy->load_j[FC_IN_ACCELERATORS] +=
            event->weight *
            fc_kernel_time(&speed, kernel, 1, (double)event->m, (double)event->n, (double)event->k) *
            load_w(type->accelerator.power);
    } else if (event->kind == FC_EVENT_OCCUPANCY) {
        energy->load_j[FC_IN_ACCELERATORS] +=
            event->weight * (event->end_s - event->start_s) * load_w(type->accelerator.power);
    } else if ((event->kind == FC_EVENT_SEND || event->kind == FC_EVENT_RING) &&
               energy->nodes[event->peer] != node) {
        energy->load_j[FC_IN_SWITCHES] += event->weight * (double)event->bytes /
                                          ((double)network->rails * type->link_bandwidth) *
                                          switches_per_node(network) * load_w(network->power);
    }
}

void fc_energy_report(const fc_energy *energy, json_t *run) {
    static const char *const names[] = {"nodes", "accelerators", "switches"};
    const fc_job *job = energy->job;
    double time_s = fc_number_in(run, "time_s");
    if (time_s <= 0)
        return;
    json_t *parts = json_object();
    double total_j = 0;
    for (int part = 0; part < FC_CONSUMERS; part++) {
        double part_j = energy->idle_w[part] * time_s + energy->load_j[part] / job->demand.repetitions;
        json_object_set_new(parts, names[part], json_real(part_j));
        total_j += part_j;
    }
    json_object_update_new(run, json_pack("{s:f, s:f, s:o}", "energy_j", total_j, "power_w", total_j / time_s,
                                          "energy_parts_j", parts));
    if (job->demand.flops > 0 && total_j > 0)
        json_object_set_new(run, "gflops_per_watt", json_real(job->demand.flops / 1e9 / total_j));
    json_t *notes = json_object_get(run, "notes");
    if (energy->accelerators_unstated)
        json_array_append_new(notes,
                              json_string("The energy leaves out accelerators whose power is not stated."));
    if (job->launched > 0)
        json_array_append_new(
            notes,
            json_string("The energy is not measured: it is the platform's power over this run's times."));
}
