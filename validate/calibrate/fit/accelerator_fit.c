/* An accelerator's speeds and its link to the host. Each is the median over the GPUs that were measured. The
 * figures are laid over the platform as a change, so that those which depend on them follow. */
#include "base/statistics.h"
#include "base/units.h"
#include "platform/changes.h"
#include "platform/follow.h"
#include "validate/calibrate/fit/draft.h"
#include "validate/calibrate/fit/least_squares.h"

#include <math.h>

static double median_of(const fc_draft *draft, fc_gauge gauge) {
    return fc_gauge_quantile(draft->evidence, gauge, 0.5);
}

/* Reports how far the readings of a gauge lie from the figure that stands for them all. */
static void report_scatter(fc_draft *draft, const char *what, fc_gauge gauge, double figure) {
    g_autoptr(GArray) errors = fc_samples_new();
    FC_EACH (const fc_reading, reading, draft->evidence->device[gauge].all)
        fc_samples_add(errors, fabs(figure / reading->value - 1));
    if (errors->len > 1)
        fc_draft_fit(draft, what, draft->evidence->device[gauge].source, errors, NULL);
}

/* ---- What a platform needs, and the files lack ---- */

static void assume(fc_draft *draft, fc_config *accelerator, const char *path, double value, fc_type unit) {
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    g_autofree char *how = g_strdup_printf("platform.nodes.%s.accelerator.%s=%s", draft->chosen->name, path,
                                           unit == FC_BYTES ? "SIZE" : "RATE");
    GStrv key = keys;
    for (; key[1]; key++)
        accelerator = fc_draft_group(accelerator, *key);
    fc_draft_assume(draft, accelerator, *key, value, unit, how);
}

/* The most GPUs that any file shows in one node. */
static void write_count(fc_draft *draft, fc_config *own, const fc_config *stated) {
    double seen = fc_gauge_quantile(draft->evidence, FC_DEVICE_COUNT, 1);
    FC_EACH (const fc_reading, pair, draft->evidence->device[FC_PEER].all)
        seen = fmax(seen, MAX(pair->from, pair->to) + 1);
    FC_EACH_POINTER (const fc_recorded_run, run, draft->evidence->runs)
        seen = fmax(seen, run->on_gpus ? (double)run->ranks_on_a_node : 0);
    FC_EACH_POINTER (const fc_link_evidence, link, draft->evidence->links)
        seen = fmax(seen, link->on_gpus && link->reach == FC_WITHIN ? 2 : 0);
    seen = CLAMP(seen, 1, FC_MAX_ACCELERATORS);
    const fc_config *count = fc_config_get(stated, "count");
    double before = count && count->text ? g_ascii_strtod(count->text, NULL) : 1;
    if (seen > before)
        fc_draft_quantity(own, "count", seen, FC_COUNT, (fc_basis){FC_ASSUMED, "the most that a file shows"});
    if (seen > before || !stated)
        fc_note(draft->undetermined,
                "The accelerators in a node: the files show %.0f. If there are more, state them as "
                "platform.nodes.%s.accelerator.count=N.",
                seen, draft->chosen->name);
}

static bool shares_memory(const fc_config *stated) {
    const fc_config *memory = fc_config_get(stated, "host_memory");
    return memory && g_strcmp0(memory->text, "shared") == 0;
}

static bool times_link(const fc_evidence *evidence) {
    return evidence->bus_source || evidence->device[FC_TO_DEVICE].source ||
           evidence->device[FC_TO_HOST].source || evidence->device[FC_LINK_IN_LINPACK].source;
}

/* What is about to be measured gets a figure too, which only stands in until then. */
static void complete(fc_draft *draft, fc_config *own, const fc_config *stated, bool anchored) {
    const fc_evidence *evidence = draft->evidence;
    const double usual_bytes = 16 * 0x1p30, usual_peak = 7e12, usual_rate = 5e12, usual_link = 25e9;
    write_count(draft, own, stated);
    if (evidence->device[FC_DEVICE_BYTES].source)
        fc_draft_text(own, "memory",
                      fc_quantity(fc_gauge_quantile(evidence, FC_DEVICE_BYTES, 0), FC_BYTES).text,
                      fc_gauge_basis(draft, FC_DEVICE_BYTES));
    else if (!fc_config_get(stated, "memory") ||
             fc_stated(stated, "memory", FC_BYTES) < fc_gauge_quantile(evidence, FC_DEVICE_HELD, 1))
        assume(draft, own, "memory", fmax(usual_bytes, fc_memory_for_runs(evidence, true, INFINITY, 1)),
               FC_BYTES);
    if (!fc_config_get(stated, "peak") && !fc_config_find(stated, "kernels.dgemm.rate")) {
        if (evidence->device[FC_DEVICE_DGEMM].source)
            fc_draft_quantity(fc_draft_group(fc_draft_group(own, "kernels"), "dgemm"), "rate",
                              median_of(draft, FC_DEVICE_DGEMM), FC_FLOP_RATE, fc_unknown_basis);
        else /* a peak that is only a guess must not bound an anchor */
            assume(draft, own, anchored ? "kernels.dgemm.rate" : "peak", anchored ? usual_rate : usual_peak,
                   FC_FLOP_RATE);
    }
    if (fc_config_find(stated, "link.bandwidth") || shares_memory(stated))
        return;
    if (times_link(evidence))
        fc_draft_quantity(fc_draft_group(own, "link"), "bandwidth", usual_link, FC_BANDWIDTH,
                          fc_unknown_basis);
    else
        assume(draft, own, "link.bandwidth", usual_link, FC_BANDWIDTH);
}

/* ---- Speeds ---- */

/* A measurement overrules a limit from a data sheet. */
static void lift(fc_draft *draft, fc_config *own, const char *key, double limit, double reached,
                 fc_type unit) {
    const double usual_share = 0.9;
    fc_draft_quantity(own, key, reached / usual_share, unit,
                      (fc_basis){FC_ASSUMED, "raised to allow the measured speed"});
    fc_note(draft->notes, "The accelerator's %s, %s, is below the %s that it reached. It is now %s.", key,
            fc_quantity(limit, unit).text, fc_quantity(reached, unit).text,
            fc_quantity(reached / usual_share, unit).text);
}

/* A copy stands in for the triad. Short ones are slow, so the fastest counts. */
static void fit_memory(fc_draft *draft, const fc_accelerator *before, const fc_config *stated,
                       fc_config *changes) {
    fc_gauge gauge = draft->evidence->device[FC_TRIAD].source ? FC_TRIAD : FC_LOCAL_COPY;
    double sustained = fc_gauge_quantile(draft->evidence, gauge, gauge == FC_TRIAD ? 0.5 : 1);
    double nominal = median_of(draft, FC_NOMINAL_MEMORY);
    if (sustained == 0)
        return;
    fc_draft_quantity(changes, "sustained_bandwidth", sustained, FC_BANDWIDTH, fc_gauge_basis(draft, gauge));
    if (gauge == FC_TRIAD)
        report_scatter(draft, "the accelerator's memory", gauge, sustained);
    if (nominal >= sustained)
        fc_draft_quantity(changes, "memory_bandwidth", nominal, FC_BANDWIDTH,
                          (fc_basis){FC_PUBLISHED, draft->evidence->device[FC_NOMINAL_MEMORY].source});
    else if (fc_config_get(stated, "memory_bandwidth") && sustained > before->memory_bandwidth)
        lift(draft, changes, "memory_bandwidth", before->memory_bandwidth, sustained, FC_BANDWIDTH);
}

/* The self-tests' matrices are large but for k. The platform's half_k stays, so the rate is the one that
 * gives what was measured at that k. */
static void fit_dgemm(fc_draft *draft, const fc_accelerator *before, const fc_config *stated,
                      fc_config *changes) {
    g_autoptr(GArray) rates = fc_samples_new();
    FC_EACH (const fc_reading, call, draft->evidence->device[FC_DEVICE_DGEMM].all)
        fc_samples_add(rates, call->value *
                                  (1 + (call->k > 0 ? before->kernels[FC_DGEMM_SLOT].half_k / call->k : 0)));
    if (rates->len == 0)
        return;
    double reached = median_of(draft, FC_DEVICE_DGEMM);
    double rate = fc_median(rates);
    if (fc_config_get(stated, "peak") && rate > 0.999 * before->peak) {
        rate = fmax(reached, 0.999 * before->peak);
        if (reached > 0.999 * before->peak)
            lift(draft, changes, "peak", before->peak, reached, FC_FLOP_RATE);
    }
    fc_draft_quantity(fc_draft_group(fc_draft_group(changes, "kernels"), "dgemm"), "rate", rate, FC_FLOP_RATE,
                      fc_gauge_basis(draft, FC_DEVICE_DGEMM));
    report_scatter(draft, "DGEMM on the accelerator", FC_DEVICE_DGEMM, reached);
}

/* Linpack queues about five kernels for each column of a panel. */
static void fit_dispatch(const fc_draft *draft, fc_config *changes) {
    const double kernels_a_column = 5;
    g_autoptr(GArray) delays = fc_samples_new();
    FC_EACH (const fc_reading, panel, draft->evidence->device[FC_SQUARE_PANEL].all)
        fc_samples_add(delays, fmin(panel->k * panel->k / panel->value / kernels_a_column, 1));
    if (delays->len > 0)
        fc_draft_quantity(changes, "dispatch", fc_median(delays), FC_SECONDS,
                          fc_gauge_basis(draft, FC_SQUARE_PANEL));
}

/* ---- The link to the host ---- */

/* A copy takes latency + size / bandwidth. Returns the bandwidth. */
static double fit_copies(fc_draft *draft, fc_config *link) {
    const fc_evidence *evidence = draft->evidence;
    fc_basis measured = {FC_MEASURED, evidence->bus_source};
    g_autoptr(GArray) copies = fc_curve_medians(evidence->bus);
    fc_least_squares system = {.count = 2};
    FC_EACH (const fc_timing, copy, copies)
        fc_least_squares_add(&system, (double[]){copy->bytes, 1}, copy->time_s,
                             1 / (copy->time_s * copy->time_s));
    double line[2] = {0, 0};
    fc_least_squares_solve(&system, line);
    g_autoptr(GArray) errors = fc_samples_new();
    FC_EACH (const fc_timing, copy, copies)
        fc_samples_add(errors, fabs((line[0] * copy->bytes + line[1]) / copy->time_s - 1));
    double bandwidth = 1 / MAX(line[0], 1e-15);
    fc_draft_quantity(link, "bandwidth", bandwidth, FC_BANDWIDTH, measured);
    fc_draft_fit(draft, "copies to and from the accelerator", evidence->bus_source, errors, NULL);
    if (line[1] > 0)
        fc_draft_quantity(link, "latency", line[1], FC_SECONDS, measured);
    return bandwidth;
}

/* Returns the bandwidth, or 0 if none was measured. Linpack's ranks all copy at once, so their rate shows
 * only a link that is not shared. */
static double fit_bandwidth(fc_draft *draft, const fc_accelerator *before, fc_config *link) {
    double bandwidth = draft->evidence->bus_source ? fit_copies(draft, link) : 0;
    double in = median_of(draft, FC_TO_DEVICE);
    double out = median_of(draft, FC_TO_HOST);
    fc_gauge gauge = in > 0 ? FC_TO_DEVICE : out > 0 ? FC_TO_HOST : FC_LINK_IN_LINPACK;
    if (gauge == FC_LINK_IN_LINPACK && (bandwidth > 0 || median_of(draft, gauge) == 0))
        return bandwidth;
    if (gauge == FC_LINK_IN_LINPACK && before->link_sharers > 1) {
        fc_note(draft->notes, "HPL's test of the host link is left out, since accelerators share that link.");
        return 0;
    }
    bandwidth = in > 0 && out > 0 ? (in + out) / 2 : median_of(draft, gauge);
    fc_draft_quantity(link, "bandwidth", bandwidth, FC_BANDWIDTH, fc_gauge_basis(draft, gauge));
    report_scatter(draft, "long copies to the accelerator", FC_TO_DEVICE, bandwidth);
    report_scatter(draft, "long copies from the accelerator", FC_TO_HOST, bandwidth);
    return bandwidth;
}

/* Of the two kinds of duplex, and of the whole numbers of sharers, the nearest is taken. */
static void fit_link(fc_draft *draft, const fc_accelerator *before, fc_config *link) {
    double bandwidth = fit_bandwidth(draft, before, link);
    double both_ways = median_of(draft, FC_BOTH_WAYS);
    double among_all = median_of(draft, FC_LINK_AMONG_ALL);
    if (bandwidth == 0) {
        if (among_all > 0 || (both_ways > 0 && !times_link(draft->evidence)))
            fc_note(draft->undetermined, "The link to the host. Add nvbandwidth's host_to_device_memcpy_ce.");
        return;
    }
    if (!fc_config_get(link, "latency"))
        fc_note(draft->undetermined, "The latency of the accelerator's link. To measure it, time short "
                                     "copies with bandwidthTest --mode=shmoo.");
    if (both_ways > 0) {
        bool full = both_ways > G_SQRT2 * bandwidth;
        fc_draft_text(link, "duplex", full ? "full" : "half", fc_gauge_basis(draft, FC_BOTH_WAYS));
        report_scatter(draft, "copies both ways at once", FC_BOTH_WAYS, (full ? 2 : 1) * bandwidth);
    }
    double gpus = fc_gauge_quantile(draft->evidence, FC_DEVICE_COUNT, 1);
    if (among_all > 0 && gpus >= (double)before->count && gpus > 1) {
        double sharers = CLAMP(round(bandwidth / among_all), 1, gpus);
        fc_draft_quantity(link, "shared_by", sharers, FC_COUNT, fc_gauge_basis(draft, FC_LINK_AMONG_ALL));
        report_scatter(draft, "copies of all accelerators at once", FC_LINK_AMONG_ALL, bandwidth / sharers);
    }
}

bool fc_fit_accelerator(fc_draft *draft, fc_config *type, bool anchored, GError **error) {
    g_autoptr(fc_config) expanded = fc_draft_expanded(draft, type, error);
    const fc_config *stated = fc_config_get(expanded, "accelerator");
    if (!expanded)
        return false;
    if (fc_config_get(stated, "mig"))
        return fc_refuse(
            error, fc_config_get(stated, "mig")->where,
            "mig: measurements are taken to be of a whole GPU; calibrate without this key, and add "
            "it afterwards");
    fc_config *own = fc_draft_group(type, "accelerator");
    complete(draft, own, stated, anchored);
    g_autoptr(fc_platform) platform = fc_draft_platform(draft, error);
    if (!platform)
        return false;
    const fc_accelerator *before = &fc_draft_type(platform, type)->accelerator;
    g_autoptr(fc_config) change = fc_config_new(FC_GROUP, NULL, NULL);
    fc_config *changes =
        fc_draft_group(fc_draft_group(fc_draft_group(change, "nodes"), type->name), "accelerator");
    fit_memory(draft, before, stated, changes);
    fit_dgemm(draft, before, stated, changes);
    if (draft->evidence->device[FC_DEVICE_DGEMM].source)
        fc_draft_keep_shape(
            fc_draft_group(fc_draft_group(changes, "kernels"), "dgemm"),
            fc_config_get(fc_config_get(fc_config_get(platform->figures, "nodes"), type->name),
                          "accelerator"));
    fit_dispatch(draft, changes);
    g_autoptr(fc_config) link = fc_config_new(FC_GROUP, "link", own->where);
    if (before->host_memory != FC_ONE_POOL)
        fit_link(draft, before, link);
    else if (times_link(draft->evidence))
        fc_note(draft->notes,
                "Copies to and from the host are left out, since the node has one pool of memory.");
    if (fc_config_count(link) > 0)
        g_ptr_array_add(changes->children, g_steal_pointer(&link));
    fc_fit_fabric(draft, before, stated, own, changes);
    fc_platform_overlay(draft->settings, change, draft->evidence->known);
    return true;
}
