#include "trace/chrome/timeline.h"

#include "base/statistics.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>

bool fc_timeline_open(fc_timeline *timeline, fc_timeline_request request, GError **error) {
    *timeline = (fc_timeline){request, fc_lanes_new(sizeof(fc_event), error)};
    return timeline->events != NULL;
}

void fc_timeline_clear(fc_timeline *timeline) {
    fc_lanes_free(timeline->events);
}

void fc_timeline_observe(fc_timeline *timeline, const fc_event *event) {
    if (event->rank < timeline->request.first_rank || event->rank > timeline->request.last_rank)
        return;
    fc_lanes_add(timeline->events, 0, event);
    timeline->event_count++;
}

/* Drops all but the earliest starts, and returns the last of those. */
static double keep_earliest(GArray *starts_s) {
    g_array_sort(starts_s, fc_by_leading_double);
    g_array_set_size(starts_s, FC_DEFAULT_TIMELINE_EVENTS);
    return g_array_index(starts_s, double, FC_DEFAULT_TIMELINE_EVENTS - 1);
}

/* Ranks run ahead of each other, so their events are not in the order of time. */
static double default_end_s(const fc_timeline *timeline, const fc_time_map *map) {
    if (timeline->event_count <= FC_DEFAULT_TIMELINE_EVENTS)
        return INFINITY;
    g_autoptr(GArray) starts_s = g_array_new(FALSE, FALSE, sizeof(double));
    double last_s = INFINITY;
    fc_lane_reader events;
    fc_lane_open(&events, timeline->events, 0);
    for (const fc_event *event = NULL; (event = fc_lane_next(&events));) {
        if (event->start_s < last_s)
            g_array_append_val(starts_s, event->start_s);
        if (starts_s->len == 2 * FC_DEFAULT_TIMELINE_EVENTS)
            last_s = keep_earliest(starts_s);
    }
    return starts_s->len < FC_DEFAULT_TIMELINE_EVENTS ? INFINITY
                                                      : fc_time_map_at(map, keep_earliest(starts_s));
}

void fc_timeline_add_notes(const fc_timeline *timeline, int ranks, json_t *notes) {
    const fc_timeline_request *shown = &timeline->request;
    if (shown->first_rank > 0 || shown->last_rank < ranks - 1)
        fc_note(notes, "The timeline shows ranks %d to %d of %d; --timeline-ranks chooses others.",
                shown->first_rank, MIN(shown->last_rank, ranks - 1), ranks);
    if (timeline->written_count == timeline->event_count)
        return;
    fc_label length = fc_quantity(timeline->length_s, FC_SECONDS);
    if (shown->from_s > timeline->length_s)
        fc_note(notes, "The timeline is empty: its ranks end at %s, before --timeline-window starts.",
                length.text);
    else
        fc_note(notes,
                "The timeline shows %s to %s of %s, and leaves out %s of %s events; to change that, give "
                "--timeline-window FROM:TO or all.",
                fc_quantity(shown->from_s, FC_SECONDS).text,
                fc_quantity(fmin(shown->until_s, timeline->length_s), FC_SECONDS).text, length.text,
                fc_thousands(timeline->event_count - timeline->written_count).text,
                fc_thousands(timeline->event_count).text);
}

/* A run of one rank's events with the same activity, which is drawn as a slice round them. */
typedef struct {
    int activity;
    double start_us, end_us;
    bool open;
} span;

typedef struct {
    FILE *out;
    const fc_cast *names;
    const fc_time_map *map;
    span *spans;
    const char *separator;
    GHashTable *tracks; /* the number of each stream's, by its name */
} writer;

/* A rank's own track has its number. Those of streams follow. */
static void put(writer *to, json_t *record, int rank, int track) {
    json_object_set_new(record, "pid", json_integer(to->names->places[rank].node));
    json_object_set_new(record, "tid", json_integer(track));
    (void)fputs(to->separator, to->out);
    json_dumpf(record, to->out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(record);
    to->separator = ",\n";
}

static void put_name(writer *to, const char *what, json_t *name, int rank, int track) {
    put(to, json_pack("{s:s, s:s, s:{s:o}}", "ph", "M", "name", what, "args", "name", name), rank, track);
}

/* Whole nanoseconds, as the viewers keep, so that rounding cannot make neighbours overlap. */
static double microseconds(const writer *to, double time_s) {
    return round(fc_time_map_at(to->map, time_s) * 1e9) / 1e3;
}

static void put_slice(writer *to, int rank, int track, const char *name, const char *category,
                      double start_us, double end_us, json_t *details) {
    put(to,
        json_pack("{s:s, s:s, s:s, s:f, s:f, s:o*}", "ph", "X", "name", name, "cat", category, "ts", start_us,
                  "dur", round((end_us - start_us) * 1e3) / 1e3, "args", details),
        rank, track);
}

static void close_span(writer *to, int rank) {
    const span *run = &to->spans[rank];
    if (run->open)
        put_slice(to, rank, rank, to->names->activities[run->activity], "activity", run->start_us,
                  run->end_us, NULL);
}

static void put_operation(writer *to, const fc_event *event) {
    char *name = g_strdup_printf("rank %d stream %d", event->rank, event->tag);
    int *track = g_hash_table_lookup(to->tracks, name);
    if (track) {
        g_free(name);
    } else {
        track = g_new(int, 1);
        *track = to->names->ranks + (int)g_hash_table_size(to->tracks);
        put_name(to, "thread_name", json_string(name), event->rank, *track);
        g_hash_table_insert(to->tracks, name, track);
    }
    json_t *details = json_pack("{s:i, s:f, s:o*}", "host thread", event->peer, "issued us",
                                microseconds(to, event->issued_s), "bytes",
                                event->kind == FC_EVENT_LAUNCH ? NULL : json_integer(event->bytes));
    put_slice(to, event->rank, *track, fc_event_name(to->names->kernels, event),
              event->kind == FC_EVENT_LAUNCH ? "launch" : "copy", microseconds(to, event->start_s),
              microseconds(to, event->end_s), details);
}

/* A counter keeps its last value, and of two at one time the later. */
static void put_occupancy(writer *to, const fc_event *event) {
    for (int end = 0; end < 2; end++)
        put(to,
            json_pack("{s:s, s:o, s:f, s:{s:f}}", "ph", "C", "name",
                      json_sprintf("accelerator %d SM occupancy", to->names->places[event->rank].accelerator),
                      "ts", microseconds(to, end ? event->end_s : event->start_s), "args", "%",
                      end ? 0 : 100 * event->occupancy),
            event->rank, event->rank);
}

static void put_event(writer *to, const fc_event *event) {
    static const char *const categories[] = {"kernel",  "accelerator",
                                             "send",    "wait for receiver",
                                             "receive", "merged ring allgather",
                                             "issue",   "wait for stream",
                                             "spawn",   "pause"};
    double start_us = microseconds(to, event->start_s);
    double end_us = microseconds(to, event->end_s);
    span *run = &to->spans[event->rank];
    if (event->kind == FC_EVENT_ABSENT) {
        close_span(to, event->rank);
        run->open = false;
        return;
    }
    if (!run->open || run->activity != event->activity) {
        close_span(to, event->rank);
        *run = (span){event->activity, start_us, end_us, true};
    }
    run->end_us = end_us;

    bool computes = fc_event_computes(event);
    json_t *details = computes ? json_pack("{s:I, s:I, s:I}", "m", (json_int_t)event->m, "n",
                                           (json_int_t)event->n, "k", (json_int_t)event->k)
                      : !fc_event_is_messaging(event)
                          ? json_pack("{s:i}", event->kind == FC_EVENT_SPAWN ? "part" : "stream", event->tag)
                          : json_pack("{s:i, s:i, s:I}", "peer", event->peer, "tag", event->tag, "bytes",
                                      (json_int_t)event->bytes);
    json_object_set_new(details, "activity", json_string(to->names->activities[event->activity]));
    if (event->message > 0)
        json_object_set_new(details, "message", json_integer(event->message));
    if (event->weight != 1)
        json_object_set_new(details, "weight", json_real(event->weight));
    put_slice(to, event->rank, event->rank,
              computes ? fc_event_name(to->names->kernels, event) : categories[event->kind],
              categories[event->kind], start_us, end_us, details);
}

static void put_events(writer *to, fc_timeline *timeline) {
    fc_lane_reader events;
    fc_lane_open(&events, timeline->events, 0);
    for (const fc_event *event = NULL; (event = fc_lane_next(&events));) {
        double end_s = fc_time_map_at(to->map, event->end_s);
        timeline->length_s = fmax(timeline->length_s, end_s);
        if (end_s < timeline->request.from_s ||
            fc_time_map_at(to->map, event->start_s) > timeline->request.until_s)
            continue;
        timeline->written_count++;
        (event->kind == FC_EVENT_OCCUPANCY ? put_occupancy
         : fc_event_is_on_device(event)    ? put_operation
                                           : put_event)(to, event);
    }
}

/* The file outlasts the text that came with it, so it says too what it leaves out. */
static void put_end(const writer *to, const fc_timeline *timeline) {
    g_autoptr(json_t) notes = json_array();
    fc_timeline_add_notes(timeline, to->names->ranks, notes);
    g_autofree char *text = json_dumps(notes, JSON_COMPACT);
    (void)fprintf(to->out, "\n],\"otherData\":{\"notes\":%s}}\n", text);
}

bool fc_timeline_write(fc_timeline *timeline, const fc_cast *names, const fc_time_map *map, GError **error) {

    g_autoptr(FILE) out = fc_lanes_close(timeline->events, error) ? fc_spool_new(error) : NULL;
    if (!out)
        return false;
    g_autofree span *spans = g_new0(span, (size_t)names->ranks);
    g_autoptr(GHashTable) tracks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    writer to = {out, names, map, spans, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", tracks};
    int first = timeline->request.first_rank;
    int last = MIN(timeline->request.last_rank, names->ranks - 1);
    for (int rank = first; rank <= last; rank++) {
        if (rank == first || names->places[rank].node != names->places[rank - 1].node)
            put_name(&to, "process_name", json_sprintf("node %d", names->places[rank].node), rank, rank);
        put_name(&to, "thread_name",
                 json_sprintf("rank %d: %s", rank, names->kinds[names->places[rank].kind]), rank, rank);
    }
    if (!timeline->request.has_window)
        timeline->request.until_s = default_end_s(timeline, map);
    put_events(&to, timeline);
    for (int rank = first; rank <= last; rank++)
        close_span(&to, rank);
    put_end(&to, timeline);
    return fc_spool_publish(out, timeline->request.path, error);
}
