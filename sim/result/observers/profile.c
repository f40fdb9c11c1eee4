/* Bins a run in time: what each kind of rank does, and the flops that all do. */
#include "result/observers/observers.h"

#include <math.h>
#include <string.h>

enum { BINS = 2048, SHOWN_BINS = 100 };
enum { FLOPS, OCCUPANCY, FIRST_ACTIVITY };

/* The end of a rank's last event, in the runtime's time and with each event stretched by its weight. */
typedef struct {
    double last_end_s, stretched_s;
} rank_clock;

typedef struct {
    const fc_cast *cast;
    int series;   /* the flops, and then the seconds of each kind and activity */
    double bin_s; /* doubles whenever the run outgrows the bins */
    double *bins;
    double *call_start_s; /* of each rank's unfinished call, or -1 */
    rank_clock *clocks;
    double latest_s;
} histogram;

static int series_of(int kind, int activity) {
    return FIRST_ACTIVITY + kind * FC_MAX_ACTIVITIES + activity;
}

static bool begin(void *state, const fc_watched *run, GError **error) {
    if (!run->options->profile)
        return false;
    const fc_cast *cast = &run->cast;
    histogram *profile = state;
    int series = series_of((int)g_strv_length((GStrv)cast->kinds), 0);
    *profile = (histogram){cast,
                           series,
                           1e-9,
                           g_new0(double, (size_t)series *BINS),
                           g_new(double, (size_t)cast->ranks),
                           g_new0(rank_clock, (size_t)cast->ranks)};
    for (int rank = 0; rank < cast->ranks; rank++)
        profile->call_start_s[rank] = -1;
    return true;
}

static void clear(void *state) {
    histogram *profile = state;
    g_free(profile->bins);
    g_free(profile->call_start_s);
    g_free(profile->clocks);
}

static double *bins_of(const histogram *profile, int series) {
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

static void widen(histogram *profile) {
    for (int series = 0; series < profile->series; series++) {
        double *bins = bins_of(profile, series);
        for (size_t bin = 0; bin < BINS / 2; bin++)
            bins[bin] = bins[2 * bin] + bins[2 * bin + 1];
        memset(bins + BINS / 2, 0, sizeof(double) * BINS / 2);
    }
    profile->bin_s *= 2;
}

static double flops_of(const fc_cast *cast, const fc_event *event) {
    return fc_event_count(cast, event) *
           cast->kernels->kernels[event->kernel]->flops((double)event->m, (double)event->n, (double)event->k);
}

/* Ranks come to a sample at different times, so each one's events are stretched on a clock of its own. */
static void observe(void *state, const fc_event *event) {
    histogram *profile = state;
    const fc_kernel *kernel = profile->cast->kernels->kernels[event->kernel];
    rank_clock *clock = &profile->clocks[event->rank];
    double start_s = fmax(clock->stretched_s + event->weight * (event->start_s - clock->last_end_s), 0);
    double end_s = start_s + event->weight * (event->end_s - event->start_s);
    if (!fc_event_is_on_device(event))
        *clock = (rank_clock){event->end_s, end_s};
    profile->latest_s = fmax(profile->latest_s, end_s);
    while (end_s >= profile->bin_s * BINS)
        widen(profile);
    double end = end_s / profile->bin_s;
    if (event->kind == FC_EVENT_OCCUPANCY)
        spread(bins_of(profile, OCCUPANCY), BINS, start_s / profile->bin_s, end,
               event->weight * event->occupancy * (event->end_s - event->start_s));
    /* A rank's wait for a tiled DGEMM counts its flops. */
    if (event->kind == FC_EVENT_LAUNCH && kernel->flops && event->kernel != FC_DGEMM_SLOT)
        spread(bins_of(profile, FLOPS), BINS, start_s / profile->bin_s, end, flops_of(profile->cast, event));
    if (fc_event_is_on_device(event) || event->kind == FC_EVENT_ABSENT)
        return;
    spread(bins_of(profile, series_of(profile->cast->places[event->rank].kind, event->activity)), BINS,
           start_s / profile->bin_s, end,
           fc_cast_count(profile->cast, event->rank) * event->weight * (event->end_s - event->start_s));
    if (!fc_event_computes(event) || !kernel->flops)
        return;
    double *call_start_s = &profile->call_start_s[event->rank];
    start_s = *call_start_s >= 0 ? *call_start_s : start_s;
    *call_start_s = event->unfinished ? start_s : -1;
    if (!event->unfinished)
        spread(bins_of(profile, FLOPS), BINS, start_s / profile->bin_s, end, flops_of(profile->cast, event));
}

/* A series in bins of reported time, as an amount a second divided by `unit`. */
static fc_numbers resample(fc_result *result, const histogram *profile, int series, const double *edges,
                           double unit) {
    double *shown = fc_result_alloc(result, sizeof(double) * SHOWN_BINS);
    for (int bin = 0; bin < BINS; bin++)
        spread(shown, SHOWN_BINS, edges[bin], edges[bin + 1], bins_of(profile, series)[bin]);
    for (int bin = 0; bin < SHOWN_BINS; bin++)
        shown[bin] /= unit;
    return (fc_numbers){shown, SHOWN_BINS};
}

static bool report(void *state, const fc_watched *run, fc_result *result, GError **error) {
    const histogram *profile = state;
    const fc_cast *cast = profile->cast;
    double shown_s = fmax(fc_time_map_at(&run->map, run->end_s), 1e-12) / SHOWN_BINS;
    double latest_s = fmax(profile->latest_s, shown_s * SHOWN_BINS);
    g_autofree double *edges = g_new(double, BINS + 1);
    for (int bin = 0; bin <= BINS; bin++)
        edges[bin] = fmin(bin * profile->bin_s / latest_s, 1) * SHOWN_BINS;
    fc_time_profile *shown = result->profile = fc_result_alloc(result, sizeof *shown);
    *shown = (fc_time_profile){shown_s, resample(result, profile, FLOPS, edges, 1e9 * shown_s)};
    if (result->sm_occupancy > 0)
        shown->sm_occupancy = resample(result, profile, OCCUPANCY, edges, fc_cast_devices(cast) * shown_s);
    FC_LIST_RESERVE(result, shown->rank_kinds, g_strv_length((GStrv)cast->kinds));
    for (int kind = 0; cast->kinds[kind]; kind++) {
        int ranks = 0;
        for (int rank = 0; rank < cast->ranks; rank++)
            ranks += cast->places[rank].kind == kind;
        if (ranks == 0)
            continue;
        fc_kind_profile *of = &FC_LIST_ADD(shown->rank_kinds);
        of->name = fc_result_text(result, cast->kinds[kind]);
        FC_LIST_RESERVE(result, of->shares, FC_MAX_ACTIVITIES);
        for (int activity = 0; cast->activities[activity]; activity++)
            FC_LIST_ADD(of->shares) =
                (fc_series){fc_result_text(result, cast->activities[activity]),
                            resample(result, profile, series_of(kind, activity), edges, ranks * shown_s)};
    }
    return true;
}

const fc_observer fc_profile_observer = {
    FC_RANK_EVENTS | FC_DEVICE_EVENTS, sizeof(histogram), begin, observe, report, clear};
