/* The model that a user would work out on paper, to show what the simulator adds. */
#include "model/hloggp.h"
#include "validate/compare/comparison.h"

static const double unlimited = 1e18;

static double one_way_s(const fc_wire *wire, const fc_port *from, const fc_port *to, double link_bandwidth,
                        int64_t bytes) {
    double byte_s = wire->byte_s.count > 0 ? fc_piecewise_at(&wire->byte_s, bytes) : 1 / link_bandwidth;
    return fc_piecewise_at(&from->send_s, bytes) + fc_piecewise_at(&wire->latency_s, bytes) +
           (double)(bytes - 1) * byte_s + fc_piecewise_at(&to->receive_s, bytes);
}

enum { LONG_BYTES = 4 << 20 };

/* One latency and one bandwidth, through the times of a single byte and of a long message. */
static fc_wire straight_wire(double short_s, double long_s) {
    return (fc_wire){.latency_s = {1, {{0, short_s}}},
                     .byte_s = {1, {{0, MAX((long_s - short_s) / LONG_BYTES, 0)}}},
                     .rendezvous_bytes = INT64_MAX};
}

static void simplify_wire(fc_wire *wire, const fc_port *from, const fc_port *to, double link_bandwidth) {
    if (wire && wire->rendezvous_bytes != INT64_MAX)
        *wire = straight_wire(one_way_s(wire, from, to, link_bandwidth, 1),
                              one_way_s(wire, from, to, link_bandwidth, LONG_BYTES));
}

static fc_wire wire_between(const fc_platform *platform, fc_end from, fc_end to) {
    fc_message_cost costs[] = {fc_message_between(platform, from, to, 1, 0),
                               fc_message_between(platform, from, to, LONG_BYTES, 0)};
    return straight_wire(fc_one_way_s(&costs[0]), fc_one_way_s(&costs[1]));
}

/* Every two GPUs of a node are as the first two, and so are those of every two nodes. */
static void simplify_gpu_paths(fc_accelerator *naive, const fc_platform *platform, int node) {
    const fc_node_type *type = fc_type_of(platform, node);
    if (naive->count > 1)
        naive->fabric = (fc_fabric){FC_SWITCHED_FABRIC,
                                    unlimited,
                                    0,
                                    naive->fabric.pairs,
                                    naive->fabric.next,
                                    .wire = wire_between(platform, (fc_end){node, 0}, (fc_end){node, 1})};
    naive->messages.port = (fc_port){0};
    if (naive->count > 0 && type->count > 1)
        naive->messages.wire = wire_between(platform, (fc_end){node, 0}, (fc_end){node + 1, 0});
}

fc_platform *fc_naive_platform(const fc_platform *platform, GError **error) {
    fc_platform *naive =
        fc_platform_new(platform->name, fc_config_copy(platform->figures), &platform->sources, error);
    if (!naive)
        return NULL;
    fc_node_type *types = naive->types;
    for (int from = 0; from < naive->type_count; from++)
        for (int to = 0; to < naive->type_count; to++)
            simplify_wire((fc_wire *)naive->matrix[from * naive->type_count + to], &types[from].port,
                          &types[to].port, MIN(types[from].link_bandwidth, types[to].link_bandwidth));
    g_hash_table_remove_all(naive->node_wires);
    naive->network_model = FC_HLOGGP;
    naive->libraries.overhead_s = naive->libraries.pack_s = 0;
    for (fc_network *network = naive->modules; network < naive->modules + naive->module_count; network++) {
        network->rails = INT32_MAX;
        network->probes = 1;
        network->spawn_s = network->spawn_rank_s = network->loaded_latency_s = 0;
    }
    for (int type = 0, node = 0; type < naive->type_count; node += (int)types[type++].count)
        if (types[type].count > 0)
            simplify_gpu_paths(&types[type].accelerator, platform, node);
    for (fc_node_type *type = types; type < types + naive->type_count; type++) {
        simplify_wire(&type->inner_wire, &type->inner_port, &type->inner_port, type->inner_bandwidth);
        type->port = type->inner_port = (fc_port){0};
        type->inner_bandwidth = type->accelerator.link_bandwidth = unlimited;
        type->socket_bandwidth = type->buffer_bandwidth = 0;
        type->alone_rate = type->alone_bandwidth = 1;
        type->accelerator.link_latency_s = 0;
        fc_scheduler *scheduler = &type->accelerator.scheduler;
        scheduler->launch_s = scheduler->lock_s = scheduler->dispatch_s = scheduler->switch_s = 0;
        fc_kernel_speed on_board = {.rate = type->accelerator.kernels[FC_DGEMM_SLOT].rate,
                                    .bandwidth = unlimited};
        fc_kernel_speed flat = {.rate = type->kernels[FC_DGEMM_SLOT].rate, .bandwidth = unlimited};
        for (int slot = 0; slot < naive->sources.kernels->count; slot++) {
            type->kernels[slot] = flat;
            type->accelerator.kernels[slot] = on_board;
        }
    }
    return naive;
}
