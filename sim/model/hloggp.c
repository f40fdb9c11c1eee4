#include "model/hloggp.h"

#include <math.h>

double fc_piecewise_at(const fc_piecewise *function, int64_t bytes) {
    int piece = function->count - 1;
    while (piece > 0 && function->pieces[piece].from_bytes > bytes)
        piece--;
    return piece < 0 ? 0 : function->pieces[piece].value;
}

fc_message_cost fc_hloggp(const fc_platform *platform, int from_node, int to_node, int64_t bytes) {
    const fc_port *sender = fc_port_of(platform, from_node, from_node == to_node);
    const fc_port *receiver = fc_port_of(platform, to_node, from_node == to_node);
    const fc_wire *wire = fc_wire_between(platform, from_node, to_node);
    /* Without a G, one message runs at the speed of one rail. */
    double bandwidth =
        MIN(platform->nodes[from_node].link_bandwidth, platform->nodes[to_node].link_bandwidth);
    if (wire->byte_s.count > 0) {
        double byte_s = fc_piecewise_at(&wire->byte_s, bytes);
        bandwidth = byte_s > 0 ? 1 / byte_s : INFINITY;
    }
    return (fc_message_cost){.send_s = fc_piecewise_at(&sender->send_s, bytes),
                             .latency_s = fc_piecewise_at(&wire->latency_s, bytes),
                             .receive_s = fc_piecewise_at(&receiver->receive_s, bytes),
                             .gap_s = fc_piecewise_at(&sender->gap_s, bytes),
                             .bandwidth = bandwidth,
                             .wire_bytes = (double)MAX(bytes - 1, 0),
                             .rendezvous = bytes >= wire->rendezvous_bytes};
}
