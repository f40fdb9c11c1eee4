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

static double hops_latency_s(const fc_platform *platform, int from, int to) {
    int links[FC_MAX_SWITCH_HOPS];
    const fc_network *network = &platform->network;
    return network->hop_latency_s > 0 && from != to
               ? network->hop_latency_s * network->topology->route(platform, from, to, links)
               : 0;
}

fc_message_cost fc_hloggp(const fc_platform *platform, int from_node, int to_node, int64_t bytes,
                          double load) {
    const fc_port *sender = fc_port_of(platform, from_node, from_node == to_node);
    const fc_port *receiver = fc_port_of(platform, to_node, from_node == to_node);
    const fc_wire *wire = fc_wire_between(platform, from_node, to_node);
    /* Without a G, one message runs at the speed of one rail. */
    double byte_s = wire->byte_s.count > 0 ? fc_piecewise_at(&wire->byte_s, bytes)
                                           : 1 / MIN(platform->nodes[from_node].link_bandwidth,
                                                     platform->nodes[to_node].link_bandwidth);
    double loaded_byte_s = fc_piecewise_at(&wire->loaded_byte_s, bytes);
    byte_s += load * MAX(loaded_byte_s - byte_s, 0);
    double gap_s = fc_piecewise_at(&sender->gap_s, bytes);
    return (fc_message_cost){
        .send_s = fc_piecewise_at(&sender->send_s, bytes),
        .late_send_s = fc_piecewise_at(&sender->late_send_s, bytes),
        .latency_s = fc_piecewise_at(&wire->latency_s, bytes) + hops_latency_s(platform, from_node, to_node),
        .receive_s = fc_piecewise_at(&receiver->receive_s, bytes),
        .gap_s = gap_s,
        .node_gap_s = sender->node_gap_s.count > 0 ? fc_piecewise_at(&sender->node_gap_s, bytes) : gap_s,
        .bandwidth = byte_s > 0 ? 1 / byte_s : INFINITY,
        .wire_bytes = (double)MAX(bytes - 1, 0),
        .rendezvous = bytes >= wire->rendezvous_bytes};
}
