#include "result/observers/profile.h"

#include "flopcast/kernels.h"

#include <math.h>
#include <string.h>

enum { BINS = 2048, SHOWN_BINS = 100 };
enum { FLOPS, OCCUPANCY, FIRST_ACTIVITY };

static int series_of(int kind, int activity) {
    return FIRST_ACTIVITY + kind * FC_MAX_ACTIVITIES + activity;
}

fc_profile fc_profile_new(const fc_cast *cast) {
    int series = series_of((int)g_strv_length((GStrv)cast->kinds), 0);
    fc_profile profile = {cast,
                          series,
                          1e-9,
                          g_new0(double, (size_t)series *BINS),
                          g_new(double, (size_t)cast->ranks),
                          g_new0(fc_profile_clock, (size_t)cast->ranks)};
    for (int rank = 0; rank < cast->ranks; rank++)
        profile.call_start_s[rank] = -1;
    return profile;
}

void fc_profile_clear(fc_profile *profile) {
    g_free(profile->bins);
    g_free(profile->call_start_s);
    g_free(profile->clocks);
}

static double *bins_of(const fc_profile *profile, int series) {
    return profile->bins + (ptrdiff_t)series * BINS;
}

/* Adds `amount` evenly from one position to another, both counted in bins. */
static void spread(double *bins, int count, double from, double to, double amount) {
    int first = MIN((int)from, count - 1);
    int last = MIN((int)to, count - 1);
    if (first >= last)
        bins[last] += amount;
    for (int bin = first; first < last && bin <= last; bin++)
        bins[bin] += amount * (fmin(to, bin + 1) - fmax(from, bin)) / (to - from);
}

static void widen(fc_profile *profile) {
    for (int series = 0; series < profile->series; series++) {
        double *bins = bins_of(profile, series);
        for (size_t bin = 0; bin < BINS / 2; bin++)
            bins[bin] = bins[2 * bin] + bins[2 * bin + 1];
        memset(bins + BINS / 2, 0, sizeof(double) * BINS / 2);
    }
    profile->bin_s *= 2;
}

static double flops_of(const fc_event *event) {
    return event->weight *
           fc_kernels[event->kernel]->flops((double)event->m, (double)event->n, (double)event->k);
}

/* Ranks come to a sample at different times, so each one's events are stretched on a clock of its own. */
void fc_profile_observe(fc_profile *profile, const fc_event *event) {
    fc_profile_clock *clock = &profile->clocks[event->rank];
    double start_s = fmax(clock->stretched_s + event->weight * (event->start_s - clock->last_end_s), 0);
    double end_s = start_s + event->weight * (event->end_s - event->start_s);
    if (!fc_event_is_on_device(event))
        *clock = (fc_profile_clock){event->end_s, end_s};
    profile->latest_s = fmax(profile->latest_s, end_s);
    while (end_s >= profile->bin_s * BINS)
        widen(profile);
    double end = end_s / profile->bin_s;
    if (event->kind == FC_EVENT_OCCUPANCY)
        spread(bins_of(profile, OCCUPANCY), BINS, start_s / profile->bin_s, end,
               event->weight * event->occupancy * (event->end_s - event->start_s));
    /* A rank's wait for a tiled DGEMM counts its flops. */
    if (event->kind == FC_EVENT_LAUNCH && fc_kernels[event->kernel]->flops && event->kernel != FC_DGEMM_SLOT)
        spread(bins_of(profile, FLOPS), BINS, start_s / profile->bin_s, end, flops_of(event));
    if (fc_event_is_on_device(event) || event->kind == FC_EVENT_ABSENT)
        return;
    spread(bins_of(profile, series_of(profile->cast->places[event->rank].kind, event->activity)), BINS,
           start_s / profile->bin_s, end, event->weight * (event->end_s - event->start_s));
    if (!fc_event_computes(event) || !fc_kernels[event->kernel]->flops)
        return;
    double *call_start_s = &profile->call_start_s[event->rank];
    start_s = *call_start_s >= 0 ? *call_start_s : start_s;
    *call_start_s = event->unfinished ? start_s : -1;
    if (!event->unfinished)
        spread(bins_of(profile, FLOPS), BINS, start_s / profile->bin_s, end, flops_of(event));
}

/* A series in bins of reported time, as an amount a second divided by `unit`. */
static json_t *resample(const fc_profile *profile, int series, const double *edges, double unit) {
    double shown[SHOWN_BINS] = {0};
    for (int bin = 0; bin < BINS; bin++)
        spread(shown, SHOWN_BINS, edges[bin], edges[bin + 1], bins_of(profile, series)[bin]);
    json_t *values = json_array();
    for (int bin = 0; bin < SHOWN_BINS; bin++)
        json_array_append_new(values, json_real(shown[bin] / unit));
    return values;
}

json_t *fc_profile_json(const fc_profile *profile, double time_s, int devices) {
    const fc_cast *cast = profile->cast;
    double shown_s = fmax(time_s, 1e-12) / SHOWN_BINS;
    double latest_s = fmax(profile->latest_s, shown_s * SHOWN_BINS);
    g_autofree double *edges = g_new(double, BINS + 1);
    for (int bin = 0; bin <= BINS; bin++)
        edges[bin] = fmin(bin * profile->bin_s / latest_s, 1) * SHOWN_BINS;
    json_t *kinds = json_array();
    for (int kind = 0; cast->kinds[kind]; kind++) {
        int ranks = 0;
        for (int rank = 0; rank < cast->ranks; rank++)
            ranks += cast->places[rank].kind == kind;
        if (ranks == 0)
            continue;
        json_t *shares = json_object();
        for (int activity = 0; cast->activities[activity]; activity++)
            json_object_set_new(shares, cast->activities[activity],
                                resample(profile, series_of(kind, activity), edges, ranks * shown_s));
        json_array_append_new(kinds, json_pack("{s:s, s:o}", "name", cast->kinds[kind], "shares", shares));
    }
    return json_pack("{s:f, s:o, s:o, s:o*}", "bin_s", shown_s, "gflops",
                     resample(profile, FLOPS, edges, 1e9 * shown_s), "rank_kinds", kinds, "sm_occupancy",
                     devices > 0 ? resample(profile, OCCUPANCY, edges, devices * shown_s) : NULL);
}
