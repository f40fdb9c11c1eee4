#include "result/observers/breakdown.h"

#include <glib.h>

fc_breakdown fc_breakdown_new(const fc_place *places, int ranks, int kinds) {
    fc_breakdown breakdown = {.places = places,
                              .ranks = ranks,
                              .last_end_s = g_new0(double, (size_t)ranks),
                              .dgemm_s = g_new0(double, (size_t)ranks),
                              .kinds = g_new0(fc_tally, (size_t)kinds)};
    for (int rank = 0; rank < ranks; rank++)
        breakdown.kinds[places[rank].kind].ranks++;
    return breakdown;
}

void fc_breakdown_clear(fc_breakdown *breakdown) {
    g_free(breakdown->last_end_s);
    g_free(breakdown->dgemm_s);
    g_free(breakdown->kinds);
}

void fc_breakdown_observe(fc_breakdown *breakdown, const fc_event *event) {
    fc_tally *tally = &breakdown->kinds[breakdown->places[event->rank].kind];
    *(event->kind == FC_EVENT_ABSENT ? &tally->idle_s : &tally->activity_s[event->activity]) +=
        event->weight * (event->end_s - breakdown->last_end_s[event->rank]);
    double spent_s = event->weight * (event->end_s - event->start_s);
    if (fc_event_computes(event)) {
        breakdown->kernel_s[event->kernel] += spent_s;
        breakdown->dgemm_s[event->rank] += fc_kernels[event->kernel] == &fc_dgemm ? spent_s : 0;
    } else if (fc_event_is_messaging(event)) {
        tally->messaging_s += spent_s;
    }
    breakdown->messages += event->kind == FC_EVENT_SEND;
    breakdown->last_end_s[event->rank] = event->end_s;
}

void fc_breakdown_add_idle(fc_breakdown *breakdown, int rank, double time_s) {
    breakdown->kinds[breakdown->places[rank].kind].idle_s += time_s;
}

/* The weighted events of a sample may add up to a little more than the time that it stands for. */
static void trim(fc_tally *tally) {
    if (tally->idle_s >= 0)
        return;
    double active_s = 0;
    for (int activity = 0; activity < FC_MAX_ACTIVITIES; activity++)
        active_s += tally->activity_s[activity];
    for (int activity = 0; activity < FC_MAX_ACTIVITIES; activity++)
        tally->activity_s[activity] *= 1 + tally->idle_s / active_s;
    tally->idle_s = 0;
}

void fc_breakdown_finish(fc_breakdown *breakdown, double end_s, const fc_time_map *map) {
    for (int rank = 0; rank < breakdown->ranks; rank++)
        fc_breakdown_add_idle(breakdown, rank,
                              (end_s - breakdown->last_end_s[rank]) * fc_time_map_slope(map));
    for (int rank = 0; rank < breakdown->ranks; rank++)
        trim(&breakdown->kinds[breakdown->places[rank].kind]);
}
