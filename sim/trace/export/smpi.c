#include "trace/export/smpi.h"

#include "platform/topology.h"
#include "trace/export/hosts.h"

#include <math.h>

/* SMPI adds an envelope to each message, and reads sizes as int. */
enum { ENVELOPE_BYTES = 16, LARGEST_BYTES = INT32_MAX - ENVELOPE_BYTES };

/* smpirun's resolution of time. */
static const double precision_s = 1e-9;

/* A node type's figures, between its nodes or inside one. */
typedef struct {
    const fc_port *port;
    const fc_wire *wire;
    double rail_bandwidth, capacity;
} way;

static way way_of(const fc_platform *platform, const fc_node_type *type, bool within) {
    const fc_network *network = &platform->modules[type->module];
    return within ? (way){&type->inner_port, &type->inner_wire, type->inner_bandwidth, type->inner_bandwidth}
                  : (way){&type->port, network->wire, type->link_bandwidth,
                          (double)network->rails * type->link_bandwidth};
}

static double speed_at(way over, int64_t bytes) {
    if (over.wire->byte_s.count == 0)
        return over.rail_bandwidth;
    return 1 / MAX(fc_piecewise_at(&over.wire->byte_s, bytes), 1 / over.capacity);
}

static double one_way_s(way over, int64_t bytes) {
    return fc_piecewise_at(&over.port->send_s, bytes) + fc_piecewise_at(&over.wire->latency_s, bytes) +
           (double)(bytes - 1) / speed_at(over, bytes) + fc_piecewise_at(&over.port->receive_s, bytes);
}

double fc_smpi_top_speed(const fc_platform *platform, int node, bool within) {
    way over = way_of(platform, fc_type_of(platform, node), within);
    if (!within) {
        over.rail_bandwidth = platform->nodes[node].link_bandwidth;
        over.capacity = INFINITY;
    }
    return speed_at(over, LARGEST_BYTES);
}

static way reference_way(const fc_smpi *smpi) {
    return way_of(smpi->platform, &smpi->platform->types[smpi->reference], false);
}

/* A factor below 1 would slow a message without freeing its links, and would slow those inside a node too. So
 * sizes that are slower than the longest get latency instead. */
static double bandwidth_factor(const fc_smpi *smpi, int64_t bytes) {
    return MAX(speed_at(reference_way(smpi), bytes) / speed_at(reference_way(smpi), LARGEST_BYTES), 1);
}

/* The latency with which SMPI's time is ours. */
static double latency_needed_s(const fc_smpi *smpi, int type, bool within, int64_t bytes) {
    const fc_node_type *of = &smpi->platform->types[type];
    way over = way_of(smpi->platform, of, within);
    bool eager = bytes < reference_way(smpi).wire->rendezvous_bytes;
    double overheads_s = fc_piecewise_at(&of->port.send_s, bytes) +
                         fc_piecewise_at(&of->port.late_send_s, bytes) +
                         (eager ? fc_piecewise_at(&of->port.receive_s, bytes) : 0);
    double flow_s =
        (double)(bytes + ENVELOPE_BYTES) / (speed_at(over, LARGEST_BYTES) * bandwidth_factor(smpi, bytes));
    return MAX(one_way_s(over, bytes) - smpi->types[type].overhead_share * overheads_s - flow_s, 0);
}

static double least_latency_s(const fc_smpi *smpi, int type) {
    return MAX(latency_needed_s(smpi, type, false, 1), 2 * precision_s);
}

/* The factor acts on hop_latency too, so it is exact for a route of the mean length. */
static double latency_factor(const fc_smpi *smpi, int64_t bytes) {
    return (latency_needed_s(smpi, smpi->reference, false, bytes) + smpi->hops_s) /
           (least_latency_s(smpi, smpi->reference) + smpi->hops_s);
}

static double mean_hops_s(const fc_network *network) {
    int links[FC_MAX_SWITCH_HOPS];
    double hops = 0;
    for (int to = 1; to < network->node_count; to++)
        hops += network->topology->route(network, 0, to, links);
    return network->hop_latency_s * hops / MAX(network->node_count - 1, 1);
}

/* The network's factor acts inside a node too. This latency has the least squared relative error in a
 * message's time, over the powers of two. */
static double inner_latency_s(const fc_smpi *smpi, int type) {
    way within = way_of(smpi->platform, &smpi->platform->types[type], true);
    double products = 0;
    double squares = 0;
    for (int64_t bytes = 1; bytes < LARGEST_BYTES; bytes *= 2) {
        double factor = latency_factor(smpi, bytes);
        double weight = pow(MAX(one_way_s(within, bytes), precision_s), -2);
        products += weight * factor * latency_needed_s(smpi, type, true, bytes);
        squares += weight * factor * factor;
    }
    return squares > 0 && products / squares >= precision_s ? products / squares : 0;
}

/* ---- Functions of the size, as text. An entry "SIZE:..." holds for the sizes above SIZE. ---- */

static int64_t next_piece(const fc_piecewise *function, int64_t bytes) {
    for (int piece = 0; piece < function->count; piece++)
        if (function->pieces[piece].from_bytes > bytes)
            return MIN(function->pieces[piece].from_bytes, LARGEST_BYTES);
    return LARGEST_BYTES;
}

/* The sum of two overheads, times a share. */
static char *overhead_text(const fc_piecewise *one, const fc_piecewise *other, double share) {
    g_autoptr(GString) out = g_string_new(NULL);
    bool costs = false;
    for (int64_t from = 1, end = 0; from < LARGEST_BYTES; from = end) {
        end = MIN(next_piece(one, from), next_piece(other, from));
        double first_s = share * (fc_piecewise_at(one, from) + fc_piecewise_at(other, from));
        double last_s = share * (fc_piecewise_at(one, end - 1) + fc_piecewise_at(other, end - 1));
        double byte_s = (last_s - first_s) / (double)MAX(end - 1 - from, 1);
        g_string_append_printf(out, "%s%d:%s:%s", from > 1 ? ";" : "", (int)from - 1,
                               fc_plain_number(first_s - byte_s * (double)from).text,
                               fc_plain_number(byte_s).text);
        costs = costs || last_s > 0;
    }
    return costs ? g_strdup(out->str) : NULL;
}

static int64_t next_change(way over, int64_t bytes) {
    const fc_piecewise *functions[] = {&over.port->send_s, &over.port->late_send_s, &over.port->receive_s,
                                       &over.wire->latency_s, &over.wire->byte_s};
    int64_t next = over.wire->rendezvous_bytes > bytes ? over.wire->rendezvous_bytes : LARGEST_BYTES;
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        next = MIN(next, next_piece(functions[i], bytes));
    return next;
}

/* Adds an entry, unless its factor is that of the last. */
static void add_step(GString *out, double *last, int64_t from, double factor) {
    if (from == 1 || fabs(factor - *last) > 1e-5 * *last)
        g_string_append_printf(out, "%s%d:%s", from > 1 ? ";" : "",
                               from > 1 ? (int)from + ENVELOPE_BYTES - 1 : 0,
                               fc_plain_number(*last = factor).text);
}

/* The factors are constant between entries. A latency that grows with the size becomes a staircase, each step
 * of which is 1 % of the message's time. */
static void set_factors(fc_smpi *smpi) {
    const double step = 0.01;
    way over = reference_way(smpi);
    g_autoptr(GString) latencies = g_string_new(NULL);
    g_autoptr(GString) bandwidths = g_string_new(NULL);
    double last[2] = {0};
    for (int64_t from = 1, end = 0; from < LARGEST_BYTES; from = end) {
        end = next_change(over, from);
        double growth_s = fabs(latency_needed_s(smpi, smpi->reference, false, end - 1) -
                               latency_needed_s(smpi, smpi->reference, false, from));
        double steps = growth_s / (step * MAX(one_way_s(over, from), precision_s));
        if (steps > 1)
            end = from + (int64_t)ceil((double)(end - from) / steps);
        add_step(latencies, &last[0], from, latency_factor(smpi, (from + end - 1) / 2));
        add_step(bandwidths, &last[1], from, bandwidth_factor(smpi, from));
    }
    json_object_update_new(smpi->options, json_pack("{s:s, s:s}", "smpi/lat-factor", latencies->str,
                                                    "smpi/bw-factor", bandwidths->str));
}

/* ---- The whole ---- */

/* A host pays its overheads on messages inside the node too, which they must not make slower than ours. */
static double overhead_share(const fc_platform *platform, const fc_node_type *type) {
    double overheads_s = fc_piecewise_at(&type->port.send_s, 1) +
                         fc_piecewise_at(&type->port.late_send_s, 1) +
                         fc_piecewise_at(&type->port.receive_s, 1);
    double inner_s = one_way_s(way_of(platform, type, true), 1);
    return type->cores > 1 && overheads_s > inner_s ? inner_s / overheads_s : 1;
}

/* The model SMPI is CM02 with factors by size, which SimGrid 3.32 offers in no other model. */
static void map_hloggp(fc_smpi *smpi) {
    const fc_platform *platform = smpi->platform;
    smpi->hops_s = mean_hops_s(&platform->modules[platform->types[smpi->reference].module]);
    for (int type = 0; type < platform->type_count; type++)
        smpi->types[type].overhead_share = overhead_share(platform, &platform->types[type]);
    for (int type = 0; type < platform->type_count; type++) {
        smpi->types[type].latency_s = least_latency_s(smpi, type);
        smpi->types[type].inner_latency_s = inner_latency_s(smpi, type);
    }
    json_object_update_new(smpi->options,
                           json_pack("{s:s, s:s, s:s, s:s}", "network/model", "SMPI", "network/crosstraffic",
                                     "0", "network/weight-S", "0", "network/TCP-gamma", "1e300"));
    set_factors(smpi);
}

fc_smpi fc_smpi_of(const fc_platform *platform) {
    fc_smpi smpi = {platform, .options = json_object(), g_new0(fc_smpi_type, (size_t)platform->type_count)};
    for (int type = 0; type < platform->type_count; type++) {
        const fc_node_type *of = &platform->types[type];
        smpi.types[type] = (fc_smpi_type){1, fc_module_latency_s(platform, of->module),
                                          fc_piecewise_at(&of->inner_wire.latency_s, 1)};
        if (of->count > platform->types[smpi.reference].count)
            smpi.reference = type;
    }
    json_object_set_new(smpi.options, "network/model",
                        json_string(fc_network_models[platform->network_model]));
    if (platform->network_model == FC_HLOGGP)
        map_hloggp(&smpi);
    for (int type = 0; type < platform->type_count; type++) {
        const fc_port *port = &platform->types[type].port;
        fc_smpi_type *to = &smpi.types[type];
        to->send = overhead_text(&port->send_s, &port->late_send_s, to->overhead_share);
        to->receive = overhead_text(&port->receive_s, &(fc_piecewise){0}, to->overhead_share);
    }
    /* Below the first a sender goes on at once, and below the second its data leaves without a receive. */
    g_autoptr(json_t) eager =
        json_sprintf("%d", (int)MIN(reference_way(&smpi).wire->rendezvous_bytes, INT32_MAX));
    json_object_set(smpi.options, "smpi/send-is-detached-thresh", eager);
    json_object_set(smpi.options, "smpi/async-small-thresh", eager);
    return smpi;
}

void fc_smpi_clear(fc_smpi *smpi) {
    for (int type = 0; type < smpi->platform->type_count; type++) {
        g_free(smpi->types[type].send);
        g_free(smpi->types[type].receive);
    }
    g_free(smpi->types);
    json_decref(smpi->options);
}
