#include "result/observers/launch_log.h"

fc_launch_log fc_launch_log_new(const fc_cast *cast, guint most) {
    fc_launch_log log = {cast, .most = most, .listed = g_array_new(FALSE, FALSE, sizeof(fc_event))};
    fc_place last = {.node = -1};
    for (const fc_place *place = cast->places; place < cast->places + cast->ranks; place++) {
        if (place->accelerator < 0 || (place->node == last.node && place->accelerator <= last.accelerator))
            continue;
        last = *place;
        if (log.devices++ == 0)
            log.device = last;
    }
    return log;
}

void fc_launch_log_clear(fc_launch_log *log) {
    g_array_unref(log->listed);
}

void fc_launch_log_observe(fc_launch_log *log, const fc_event *event) {
    fc_place place = log->cast->places[event->rank];
    if (event->kind == FC_EVENT_OCCUPANCY) {
        log->occupied_s += event->weight * event->occupancy * (event->end_s - event->start_s);
        return;
    }
    log->counts[event->kind != FC_EVENT_LAUNCH]++;
    if (place.node != log->device.node || place.accelerator != log->device.accelerator)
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

static json_t *entry_of(const fc_launch_log *log, const fc_time_map *map, const fc_event *event) {
    json_t *entry = json_pack(
        "{s:s, s:I, s:i, s:f, s:f, s:f}", "name", fc_event_name(event), "index", (json_int_t)event->message,
        "stream", event->tag, "issued_s", fc_time_map_at(map, event->issued_s), "start_s",
        fc_time_map_at(map, event->start_s), "end_s", fc_time_map_at(map, event->end_s));
    if (log->cast->ranks > 1)
        json_object_set_new(entry, "rank", json_integer(event->rank));
    if (event->kind != FC_EVENT_LAUNCH)
        json_object_update_new(entry, json_pack("{s:s, s:I}", "direction",
                                                event->kind == FC_EVENT_COPY_IN ? "in" : "out", "bytes",
                                                (json_int_t)event->bytes));
    return entry;
}

void fc_launch_log_report(fc_launch_log *log, const fc_time_map *map, json_t *run) {
    json_object_update_new(run, json_pack("{s:I, s:I}", "launch_count", (json_int_t)log->counts[0],
                                          "copy_count", (json_int_t)log->counts[1]));
    if (log->occupied_s > 0)
        json_object_set_new(run, "sm_occupancy",
                            json_real(log->occupied_s / log->devices / fc_number_in(run, "time_s")));
    if (log->most == 0)
        return;
    g_array_sort(log->listed, by_rank_and_label);
    json_t *lists[] = {json_array(), json_array()};
    for (guint i = 0; i < log->listed->len; i++) {
        const fc_event *event = &g_array_index(log->listed, fc_event, i);
        json_array_append_new(lists[event->kind != FC_EVENT_LAUNCH], entry_of(log, map, event));
    }
    json_object_update_new(run, json_pack("{s:o, s:o}", "launches", lists[0], "copies", lists[1]));
    if (log->unlisted == 0)
        return;
    json_object_set_new(run, "unlisted", json_integer(log->unlisted));
    json_array_append_new(
        json_object_get(run, "notes"),
        json_sprintf("Only the first %u launches and copies to end are listed; --timeline writes them all.",
                     log->most));
}
