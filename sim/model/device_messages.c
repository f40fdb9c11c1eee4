/* What a message costs that starts or ends in an accelerator's memory. */
#include "model/hloggp.h"

#include <math.h>

/* What a NIC adds by reaching an accelerator's memory in place of the host's: one more crossing of PCI
 * Express. */
static const double direct_latency_s = 1e-6;

/* Ranks of an APU whose fabric is not described exchange data as their cores do. */
fc_way fc_way_between(const fc_platform *platform, fc_end from, fc_end to) {
    if (from.node != to.node)
        return FC_BY_NETWORK;
    if (from.accelerator == to.accelerator)
        return from.accelerator < 0 ? FC_BY_HOST_MEMORY : FC_BY_DEVICE_COPY;
    const fc_accelerator *accelerator = &fc_type_of(platform, from.node)->accelerator;
    if (MIN(from.accelerator, to.accelerator) >= 0 &&
        fc_fabric_bandwidth(accelerator, from.accelerator, to.accelerator) > 0)
        return FC_BY_FABRIC;
    return accelerator->host_memory == FC_ONE_POOL ? FC_BY_HOST_MEMORY : FC_BY_HOST_LINK;
}

static void replace(double *figure, const fc_piecewise *own, int64_t bytes) {
    *figure = own->count > 0 ? fc_piecewise_at(own, bytes) : *figure;
}

static void replace_sender(fc_message_cost *cost, const fc_port *port, int64_t bytes) {
    replace(&cost->send_s, &port->send_s, bytes);
    replace(&cost->late_send_s, &port->late_send_s, bytes);
    replace(&cost->gap_s, &port->gap_s, bytes);
    replace(&cost->node_gap_s, port->node_gap_s.count > 0 ? &port->node_gap_s : &port->gap_s, bytes);
}

/* Infinite where G is 0, and `usual` where there is none. */
static double bandwidth_of(const fc_wire *wire, int64_t bytes, double usual) {
    double byte_s = fc_piecewise_at(&wire->byte_s, bytes);
    return wire->byte_s.count == 0 ? usual : byte_s > 0 ? 1 / byte_s : INFINITY;
}

static fc_message_cost by_fabric(const fc_accelerator *accelerator, fc_end from, fc_end to, int64_t bytes) {
    const fc_fabric *fabric = &accelerator->fabric;
    fc_message_cost cost = {.latency_s = fc_piecewise_at(&fabric->wire.latency_s, bytes),
                            .receive_s = fc_piecewise_at(&fabric->port.receive_s, bytes),
                            .bandwidth =
                                fmin(bandwidth_of(&fabric->wire, bytes, INFINITY),
                                     fc_fabric_bandwidth(accelerator, from.accelerator, to.accelerator)),
                            .wire_bytes = (double)MAX(bytes - 1, 0),
                            .rendezvous = bytes >= fabric->wire.rendezvous_bytes};
    replace_sender(&cost, &fabric->port, bytes);
    return cost;
}

/* A stated L holds from one accelerator to another, so each end has half of what it adds to the network's.
 * Returns that end's bandwidth. */
static double join_network(fc_message_cost *cost, const fc_platform *platform, fc_end end, int64_t bytes) {
    if (end.accelerator < 0)
        return cost->bandwidth;
    const fc_accelerator *accelerator = &fc_type_of(platform, end.node)->accelerator;
    const fc_wire *own = &accelerator->messages.wire;
    bool staged = accelerator->messages.path == FC_STAGED_PATH;
    double hosts_s = fc_piecewise_at(&fc_network_of(platform, end.node)->wire->latency_s, bytes);
    cost->latency_s += own->latency_s.count > 0 ? (fc_piecewise_at(&own->latency_s, bytes) - hosts_s) / 2
                       : staged                 ? accelerator->link_latency_s
                                                : direct_latency_s;
    cost->rendezvous = own->rendezvous_bytes >= 0 ? bytes >= own->rendezvous_bytes : cost->rendezvous;
    return fmin(bandwidth_of(own, bytes, cost->bandwidth), staged ? accelerator->link_bandwidth : INFINITY);
}

static fc_message_cost by_network(const fc_platform *platform, fc_end from, fc_end to, int64_t bytes) {
    fc_message_cost cost = fc_hloggp(platform, from.node, to.node, bytes, 0);
    double bandwidths[] = {join_network(&cost, platform, from, bytes), 0};
    bandwidths[1] = join_network(&cost, platform, to, bytes);
    cost.bandwidth = fmin(bandwidths[0], bandwidths[1]);
    cost.latency_s = MAX(cost.latency_s, 0);
    if (from.accelerator >= 0)
        replace_sender(&cost, &fc_type_of(platform, from.node)->accelerator.messages.port, bytes);
    if (to.accelerator >= 0)
        replace(&cost.receive_s, &fc_type_of(platform, to.node)->accelerator.messages.port.receive_s, bytes);
    return cost;
}

/* The hosts pass the header as they do any other, and copy engines move the data. */
static fc_message_cost by_copy(const fc_platform *platform, fc_way way, fc_end from, fc_end to,
                               int64_t bytes) {
    const fc_accelerator *accelerator = &fc_type_of(platform, from.node)->accelerator;
    fc_message_cost cost = fc_hloggp(platform, from.node, to.node, bytes, 0);
    bool twice = way == FC_BY_HOST_LINK && MIN(from.accelerator, to.accelerator) >= 0;
    cost.latency_s += accelerator->link_latency_s * (twice ? 2 : 1);
    cost.bandwidth =
        way == FC_BY_HOST_LINK ? accelerator->link_bandwidth : accelerator->sustained_bandwidth / 2;
    return cost;
}

/* No message is faster than the memories at its ends. */
fc_message_cost fc_message_between(const fc_platform *platform, fc_end from, fc_end to, int64_t bytes,
                                   double load) {
    if (from.accelerator < 0 && to.accelerator < 0)
        return fc_hloggp(platform, from.node, to.node, bytes, load);
    const fc_accelerator *sender = &fc_type_of(platform, from.node)->accelerator;
    const fc_accelerator *receiver = &fc_type_of(platform, to.node)->accelerator;
    fc_way way = fc_way_between(platform, from, to);
    fc_message_cost cost = way == FC_BY_NETWORK       ? by_network(platform, from, to, bytes)
                           : way == FC_BY_FABRIC      ? by_fabric(sender, from, to, bytes)
                           : way == FC_BY_HOST_MEMORY ? fc_hloggp(platform, from.node, to.node, bytes, 0)
                                                      : by_copy(platform, way, from, to, bytes);
    cost.bandwidth =
        fmin(cost.bandwidth, fmin(from.accelerator >= 0 ? sender->sustained_bandwidth : INFINITY,
                                  to.accelerator >= 0 ? receiver->sustained_bandwidth : INFINITY));
    return cost;
}
