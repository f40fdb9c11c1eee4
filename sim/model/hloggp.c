#include "model/hloggp.h"

#include "platform/topology.h"

#include <math.h>

double fc_piecewise_at(const fc_piecewise *function, int64_t bytes) {
    int piece = function->count - 1;
    while (piece > 0 && function->pieces[piece].from_bytes > bytes)
        piece--;
    return piece < 0
               ? 0
               : function->pieces[piece].value + function->pieces[piece].per_byte * (double)MAX(bytes - 1, 0);
}

/* HLogGP's matrices at one size. Wires in a row add their latencies, and the slowest sets the pace. */
typedef struct {
    double latency_s, byte_s;
    bool rendezvous;
} crossing;

/* Without a G, one message runs at the speed of one rail. */
static void cross(crossing *way, const fc_wire *wire, double rail_bandwidth, int64_t bytes, double load) {
    double byte_s = wire->byte_s.count > 0 ? fc_piecewise_at(&wire->byte_s, bytes) : 1 / rail_bandwidth;
    byte_s += load * MAX(fc_piecewise_at(&wire->loaded_byte_s, bytes) - byte_s, 0);
    way->latency_s += fc_piecewise_at(&wire->latency_s, bytes);
    way->byte_s = MAX(way->byte_s, byte_s);
    way->rendezvous |= bytes >= wire->rendezvous_bytes;
}

static bool has_one_leg_without_delay(const fc_platform *platform) {
    return platform->module_count == 1 && platform->modules[0].hop_latency_s == 0;
}

bool fc_costs_go_by_type(const fc_platform *platform) {
    return has_one_leg_without_delay(platform) && !platform->modules[0].topology->whole &&
           g_hash_table_size(platform->node_wires) == 0;
}

static crossing crossing_of(const fc_platform *platform, int from, int to, int64_t bytes, double load) {
    const fc_wire *wire = fc_wire_between(platform, from, to);
    const fc_whole_network *whole = platform->modules[0].topology->whole;
    double rail_bandwidth = MIN(platform->nodes[from].link_bandwidth, platform->nodes[to].link_bandwidth);
    crossing way = {0};
    if (whole && from != to) {
        fc_span span =
            whole->span(platform->modules, platform->nodes[from].position, platform->nodes[to].position);
        way.latency_s = span.latency_s;
        way.byte_s = 1 / span.bandwidth;
        rail_bandwidth = span.bandwidth;
    }
    if (wire)
        cross(&way, wire, rail_bandwidth, bytes, load);
    if (from == to || has_one_leg_without_delay(platform))
        return way;
    fc_leg legs[FC_MAX_MODULES];
    int links[FC_MAX_SWITCH_HOPS];
    int count = fc_legs(platform, from, to, NULL, legs);
    for (const fc_leg *leg = legs; leg < legs + count; leg++) {
        const fc_network *network = leg->network;
        if (network->hop_latency_s > 0)
            way.latency_s +=
                network->hop_latency_s * network->topology->route(network, leg->from, leg->to, links);
        if (!wire) {
            cross(&way, network->wire, rail_bandwidth, bytes, load);
            way.latency_s += leg->gateways ? leg->gateways->latency_s : 0;
        }
    }
    return way;
}

fc_message_cost fc_hloggp(const fc_platform *platform, int from_node, int to_node, int64_t bytes,
                          double load) {
    const fc_port *sender = fc_port_of(platform, from_node, from_node == to_node);
    const fc_port *receiver = fc_port_of(platform, to_node, from_node == to_node);
    crossing way = crossing_of(platform, from_node, to_node, bytes, load);
    double gap_s = fc_piecewise_at(&sender->gap_s, bytes);
    return (fc_message_cost){
        .send_s = fc_piecewise_at(&sender->send_s, bytes),
        .late_send_s = fc_piecewise_at(&sender->late_send_s, bytes),
        .latency_s = way.latency_s,
        .receive_s = fc_piecewise_at(&receiver->receive_s, bytes),
        .gap_s = gap_s,
        .node_gap_s = sender->node_gap_s.count > 0 ? fc_piecewise_at(&sender->node_gap_s, bytes) : gap_s,
        .bandwidth = way.byte_s > 0 ? 1 / way.byte_s : INFINITY,
        .wire_bytes = (double)MAX(bytes - 1, 0),
        .rendezvous = way.rendezvous};
}
