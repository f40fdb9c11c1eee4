/* Writes the timeline that the options ask for. */
#include "trace/chrome/timeline.h"

#include "result/observers/observers.h"

static bool begin(void *state, const fc_watched *run, GError **error) {
    fc_timeline_request request = run->options->timeline;
    return request.path && fc_output_ensure(request.path, &fc_timeline_output, run->options->force, error) &&
           fc_timeline_open(state, request, error);
}

static void observe(void *state, const fc_event *event) {
    fc_timeline_observe(state, event);
}

static bool report(void *state, const fc_watched *run, fc_result *result, GError **error) {
    if (!fc_timeline_write(state, &run->cast, &run->map, error))
        return false;
    g_autoptr(json_t) notes = json_array();
    fc_timeline_add_notes(state, run->cast.ranks, notes);
    for (size_t i = 0; i < json_array_size(notes); i++)
        fc_result_note(result, "%s", json_string_value(json_array_get(notes, i)));
    return true;
}

static void clear(void *state) {
    fc_timeline_clear(state);
}

const fc_observer fc_timeline_observer = {
    FC_RANK_EVENTS | FC_DEVICE_EVENTS, sizeof(fc_timeline), begin, observe, report, clear};
