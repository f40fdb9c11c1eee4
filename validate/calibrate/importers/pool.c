/* Sorting tables of message times into links. Most benchmarks do not say where their two ranks ran, and a
 * test meant for two nodes has often run on one. */
#include "base/statistics.h"
#include "base/units.h"
#include "validate/calibrate/importers/evidence.h"

#include <math.h>
#include <string.h>

/* No network has a latency below the first; few nodes have one above the second inside them. */
static const double least_network_latency_s = 0.7e-6, most_inner_latency_s = 1.3e-6;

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
    for (guint i = 0; i < evidence->links->len; i++) {
        double other_s = latency_of(evidence->links->pdata[i]);
        beside_slower = beside_slower || (isfinite(other_s) && other_s > 2 * latency_s);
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
        if (distance > 0 && distance < MIN(nearest, log(3))) {
            nearest = distance;
            link->reach = other->reach;
        }
    }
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
    enum { LONGEST_LIST = 80 };
    if (!strstr(pool->source, link->source) && !g_str_has_suffix(pool->source, "...")) {
        g_autofree char *before = pool->source;
        pool->source = g_strconcat(before, ", ", strlen(before) < LONGEST_LIST ? link->source : "...", NULL);
    }
    return true;
}

const fc_link_evidence *fc_evidence_link(const fc_evidence *evidence, fc_reach reach, int from, int to) {
    FC_EACH_POINTER (const fc_link_evidence, link, evidence->links)
        if (link->reach == reach && link->from == from && link->to == to)
            return link;
    return NULL;
}

bool fc_evidence_place(fc_evidence *evidence, GError **error) {
    enum { MOST_TABLES = 1000 };
    GPtrArray *links = evidence->links;
    if (links->len > MOST_TABLES)
        return fc_refuse(error, NULL, "there are more than the limit of %d tables of message times",
                         MOST_TABLES);
    for (int has_latency = 1; has_latency >= 0; has_latency--) {
        FC_EACH_POINTER (fc_link_evidence, link, links) {
            if (link->reach == FC_UNPLACED && !has_latency)
                place_by_bandwidth(evidence, link);
            else if (link->reach == FC_UNPLACED && link->curves[FC_ONE_WAY]->len > 0)
                place_by_latency(evidence, link);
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
        const fc_link_evidence *pool = fc_evidence_link(evidence, link->reach, link->from, link->to);
        if (pool == link) {
            i++;
            continue;
        }
        if (!absorb((fc_link_evidence *)pool, link, error))
            return false;
        g_ptr_array_remove_index(links, i);
    }
    return true;
}
