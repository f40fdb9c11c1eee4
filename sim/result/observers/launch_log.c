/* Lists what ran on the first accelerator, and averages the occupancy of all. */
#include "result/observers/observers.h"

#include <math.h>

/* A result with more would take gigabytes, and a page with more could not be read. */
enum { MOST_LISTED = 250000, MOST_DRAWN = 2000 };

typedef struct {
    const fc_cast *cast;
    const fc_place *first; /* rank with an accelerator */
    guint most;            /* operations that are listed */
    GArray *listed;        /* of fc_event */
    int64_t counts[2];     /* of all launches, and of all copies */
    int64_t unlisted;
    double occupied_s;
} launch_log;

static bool begin(void *state, const fc_watched *run, GError **error) {
    launch_log *log = state;
    const fc_streaming *streaming = run->job->workload->streaming;
    *log = (launch_log){&run->cast, run->cast.places,
                        streaming && streaming->listed && !run->options->summary ? MOST_LISTED
                        : run->options->profile                                  ? MOST_DRAWN
                                                                                 : 0,
                        g_array_new(FALSE, FALSE, sizeof(fc_event))};
    while (log->first->accelerator < 0 && log->first + 1 < run->cast.places + run->cast.ranks)
        log->first++;
    return true;
}

static void clear(void *state) {
    g_array_unref(((launch_log *)state)->listed);
}

static void observe(void *state, const fc_event *event) {
    launch_log *log = state;
    fc_place place = log->cast->places[event->rank];
    if (event->kind == FC_EVENT_OCCUPANCY) {
        log->occupied_s += event->weight * event->occupancy * (event->end_s - event->start_s);
        return;
    }
    log->counts[event->kind != FC_EVENT_LAUNCH]++;
    if (place.node != log->first->node || place.accelerator != log->first->accelerator)
        return;
    if (log->listed->len < log->most)
        g_array_append_vals(log->listed, event, 1);
    else
        log->unlisted++;
}

static int by_rank_and_label(const void *a, const void *b) {
    const fc_event *x = a;
    const fc_event *y = b;
    return x->rank != y->rank ? x->rank - y->rank : (x->message > y->message) - (x->message < y->message);
}

static fc_launch entry_of(const fc_watched *run, const fc_event *event, fc_result *result) {
    bool copies = event->kind != FC_EVENT_LAUNCH;
    return (fc_launch){fc_result_text(result, fc_event_name(run->cast.kernels, event)),
                       event->message,
                       event->tag,
                       run->cast.ranks > 1 ? event->rank : FC_MISSING,
                       fc_time_map_at(&run->map, event->issued_s),
                       fc_time_map_at(&run->map, event->start_s),
                       fc_time_map_at(&run->map, event->end_s),
                       !copies                           ? NULL
                       : event->kind == FC_EVENT_COPY_IN ? "in"
                                                         : "out",
                       copies ? event->bytes : FC_MISSING,
                       NAN,
                       NAN,
                       NAN};
}

static bool report(void *state, const fc_watched *run, fc_result *result, GError **error) {
    launch_log *log = state;
    if (log->occupied_s <= 0 && !run->job->workload->streaming)
        return true;
    result->launch_count = log->counts[0];
    result->copy_count = log->counts[1];
    if (log->occupied_s > 0)
        result->sm_occupancy = log->occupied_s / fc_cast_devices(&run->cast) / result->time_s;
    if (log->most == 0)
        return true;
    g_array_sort(log->listed, by_rank_and_label);
    FC_LIST_RESERVE(result, result->launches, MIN(log->counts[0], log->listed->len));
    FC_LIST_RESERVE(result, result->copies, MIN(log->counts[1], log->listed->len));
    for (guint i = 0; i < log->listed->len; i++) {
        const fc_event *event = &g_array_index(log->listed, fc_event, i);
        fc_launches *list = event->kind == FC_EVENT_LAUNCH ? &result->launches : &result->copies;
        FC_LIST_ADD(*list) = entry_of(run, event, result);
    }
    if (log->unlisted > 0) {
        result->unlisted = log->unlisted;
        fc_result_note(
            result, "Only the first %u launches and copies to finish are listed; --timeline writes them all.",
            log->most);
    }
    return true;
}

const fc_observer fc_launch_observer = {FC_DEVICE_EVENTS, sizeof(launch_log), begin, observe, report, clear};
