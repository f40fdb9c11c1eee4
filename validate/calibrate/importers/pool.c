/* Sorting tables of message times into links. Most benchmarks do not say where their two ranks ran, and a
 * test meant for two nodes has often run on one. */
#include "base/statistics.h"
#include "base/units.h"
#include "validate/calibrate/importers/evidence.h"

#include <math.h>
#include <string.h>

/* No network has a latency below the first; few nodes have one above the second inside them. */
static const double least_network_latency_s = 0.7e-6, most_inner_latency_s = 1.3e-6;

/* A little above 400 Gb/s. */
static const double fastest_nic_bandwidth = 55e9;

static double latency_of(const fc_link_evidence *link) {
    const GArray *curve = link->curves[FC_ONE_WAY];
    double least_s = INFINITY;
    for (guint i = 0; i < curve->len; i++)
        least_s = MIN(least_s, g_array_index(curve, fc_timing, i).time_s);
    return least_s;
}

/* The median of log(a / b), over a's sizes from `least_bytes` that lie within b's. 0 if there are none. */
static double log_ratio(const GArray *a, const GArray *b, double least_bytes) {
    g_autoptr(GArray) ours = fc_curve_medians(a);
    g_autoptr(GArray) theirs = fc_curve_medians(b);
    g_autoptr(GArray) ratios = fc_samples_new();
    for (guint i = 0; i < ours->len && theirs->len > 0; i++) {
        const fc_timing *own = &g_array_index(ours, fc_timing, i);
        if (own->bytes >= MAX(least_bytes, g_array_index(theirs, fc_timing, 0).bytes) &&
            own->bytes <= g_array_index(theirs, fc_timing, theirs->len - 1).bytes)
            fc_samples_add(ratios, log(own->time_s / fc_curve_at(theirs, own->bytes)));
    }
    return fc_median(ratios);
}

static void place_by_latency(fc_evidence *evidence, fc_link_evidence *link) {
    double latency_s = latency_of(link);
    bool beside_slower = false;
    FC_EACH_POINTER (const fc_link_evidence, other, evidence->links) {
        double other_s = latency_of(other);
        beside_slower = beside_slower || (!other->on_gpus && isfinite(other_s) && other_s > 2 * latency_s);
    }
    bool within =
        evidence->nodes == 1 || latency_s < (beside_slower ? most_inner_latency_s : least_network_latency_s);
    link->reach = within ? FC_WITHIN : FC_BETWEEN;
    if (evidence->nodes != 1 && latency_s < most_inner_latency_s)
        fc_note(evidence->notes,
                "%s: with a latency of %s, its ranks are assumed to have run on %s. If they did not, give "
                "the file as %s=FILE.",
                link->source, fc_quantity(latency_s, FC_SECONDS).text, within ? "one node" : "two nodes",
                within ? "between" : "within");
}

/* A table of bandwidths goes with the latencies whose long messages are most like its own. */
static void place_by_bandwidth(const fc_evidence *evidence, fc_link_evidence *link) {
    enum { LONG_BYTES = 128 << 10 };
    double nearest = INFINITY;
    link->reach = evidence->nodes == 1 ? FC_WITHIN : FC_BETWEEN;
    FC_EACH_POINTER (const fc_link_evidence, other, evidence->links) {
        const GArray *own = link->curves[link->curves[FC_STREAM]->len > 0 ? FC_STREAM : FC_EXCHANGE];
        double distance = fabs(log_ratio(own, other->curves[FC_ONE_WAY], LONG_BYTES));
        if (!other->on_gpus && distance > 0 && distance < MIN(nearest, log(3))) {
            nearest = distance;
            link->reach = other->reach;
        }
    }
}

/* The highest rate of one pair of ranks in one direction, or 0 if the table has no long messages. */
static double pair_bandwidth_of(const fc_link_evidence *link) {
    double best = 0;
    for (fc_curve curve = FC_ONE_WAY; curve < FC_NODE_STREAM; curve++)
        FC_EACH (const fc_timing, timing, link->curves[curve])
            best = timing->bytes >= 1 << 20 ? fmax(best, timing->bytes / timing->time_s) : best;
    return best;
}

/* Between GPUs, the latency is much the same in a node as over a network, so the bandwidth decides. A table
 * that does not show it goes with the others. */
static void place_on_gpus(fc_evidence *evidence, fc_link_evidence *link) {
    double bandwidth = pair_bandwidth_of(link);
    bool seen[FC_WITHIN + 1] = {false};
    FC_EACH_POINTER (const fc_link_evidence, other, evidence->links)
        seen[other->reach] |= other->on_gpus;
    bool within = evidence->nodes == 1 ||
                  (bandwidth > 0 ? bandwidth > fastest_nic_bandwidth : seen[FC_WITHIN] && !seen[FC_BETWEEN]);
    link->reach = within ? FC_WITHIN : FC_BETWEEN;
    g_autofree char *sign = bandwidth > 0
                                ? g_strdup_printf("at up to %s, ", fc_quantity(bandwidth, FC_BANDWIDTH).text)
                                : g_strdup("");
    if (evidence->nodes != 1)
        fc_note(evidence->notes,
                "%s: %sits GPUs are assumed to have been in %s. If they were not, give the file as %s=FILE.",
                link->source, sign, within ? "one node" : "two nodes", within ? "between" : "within");
}

/* Curves of one kind must agree at all sizes. From 1 MiB on, so must a burst and a single message. */
static double disagreement(const fc_link_evidence *a, const fc_link_evidence *b) {
    double most = 0;
    for (fc_curve ours = FC_ONE_WAY; ours <= FC_STREAM; ours++) {
        most = fmax(most, fabs(log_ratio(a->curves[ours], b->curves[ours], 0)));
        for (fc_curve theirs = FC_ONE_WAY; theirs <= FC_STREAM; theirs++)
            most = fmax(most, fabs(log_ratio(a->curves[ours], b->curves[theirs], 1 << 20)));
    }
    return exp(most);
}

static bool absorb(fc_link_evidence *pool, const fc_link_evidence *link, GError **error) {
    /* Within a node, times differ several-fold with the cores that were chosen. */
    double factor =
        link->reach == FC_BETWEEN && !(pool->probed && link->probed) ? disagreement(pool, link) : 1;
    if (factor > 2)
        return fc_refuse(error, link->source,
                         "this file's times differ %s-fold from those of %s, so they cannot be from the same "
                         "network. Leave one file out, or give a single-node run as within=FILE",
                         fc_quantity(round(10 * factor) / 10, FC_NUMBER).text, pool->source);
    for (int curve = 0; curve < FC_CURVES; curve++)
        g_array_append_vals(pool->curves[curve], link->curves[curve]->data, link->curves[curve]->len);
    pool->rendezvous_bytes = pool->rendezvous_bytes > 0 ? pool->rendezvous_bytes : link->rendezvous_bytes;
    pool->probes = pool->probes > 0 ? pool->probes : link->probes;
    pool->starved = pool->starved || link->starved;
    pool->fills_node = pool->fills_node || link->fills_node;
    fc_sources_add(&pool->source, link->source);
    return true;
}

/* The first table of the same link. */
static fc_link_evidence *pool_of(const fc_evidence *evidence, const fc_link_evidence *link) {
    FC_EACH_POINTER (fc_link_evidence, other, evidence->links)
        if (other->reach == link->reach && other->on_gpus == link->on_gpus && other->from == link->from &&
            other->to == link->to)
            return other;
    return NULL;
}

bool fc_evidence_place(fc_evidence *evidence, GError **error) {
    enum { MOST_TABLES = 1000 };
    GPtrArray *links = evidence->links;
    if (links->len > MOST_TABLES)
        return fc_refuse(error, NULL, "there are more than the limit of %d tables of message times",
                         MOST_TABLES);
    /* First the tables that show their own place, then those that go with another. */
    for (int first = 1; first >= 0; first--) {
        FC_EACH_POINTER (fc_link_evidence, link, links) {
            bool telling = link->on_gpus ? pair_bandwidth_of(link) > 0 : link->curves[FC_ONE_WAY]->len > 0;
            if (link->reach != FC_UNPLACED || (first && !telling))
                continue;
            if (link->on_gpus)
                place_on_gpus(evidence, link);
            else if (telling)
                place_by_latency(evidence, link);
            else
                place_by_bandwidth(evidence, link);
        }
    }
    return true;
}

bool fc_evidence_pool(fc_evidence *evidence, GError **error) {
    GPtrArray *links = evidence->links;
    if (!fc_evidence_place(evidence, error))
        return false;
    for (guint i = 0; i < evidence->runs->len; i++)
        ((fc_recorded_run *)evidence->runs->pdata[i])->link = NULL;
    for (guint i = 0; i < links->len;) {
        const fc_link_evidence *link = links->pdata[i];
        fc_link_evidence *pool = pool_of(evidence, link);
        if (pool == link) {
            i++;
            continue;
        }
        if (!absorb(pool, link, error))
            return false;
        g_ptr_array_remove_index(links, i);
    }
    return true;
}
