/* Writes the time-independent trace that the options ask for. */
#include "trace/export/ti_trace.h"

#include "base/output.h"
#include "base/units.h"
#include "result/observers/observers.h"

static bool begin(void *state, const fc_watched *run, GError **error) {
    const char *folder = run->options->ti_trace;
    return folder && fc_output_ensure(folder, &fc_ti_trace_output, run->options->force, error) &&
           fc_ti_trace_open(state, folder, run->job->platform, &run->cast, error);
}

static void observe(void *state, const fc_event *event) {
    fc_ti_trace_observe(state, event);
}

static bool report(void *state, const fc_watched *run, fc_result *result, GError **error) {
    fc_ti_trace *trace = state;
    if (!fc_ti_trace_write(trace, error))
        return false;
    fc_result_note(result,
                   "A time-independent trace holds every step and message, so no approximation was taken.");
    if (run->job->demand.repetitions > 1)
        fc_result_note(result, "The trace holds all %.0f repetitions, which take %s.",
                       run->job->demand.repetitions, fc_quantity(run->end_s, FC_SECONDS).text);
    if (fc_is_pooled(run->job))
        fc_result_note(result, "The trace's ranks keep one node each, while the pool gave them nodes as they "
                               "became free. A replay may therefore contend for other links.");
    fc_note_unplaced_messages(run, result);
    if (trace->largest_bytes > INT32_MAX)
        fc_result_note(result, "The trace has messages of 2 GiB or more. smpirun may send those eagerly, and "
                               "cannot replay any of 16 GiB or more.");
    return true;
}

static void clear(void *state) {
    fc_ti_trace_clear(state);
}

const fc_observer fc_ti_trace_observer = {
    FC_RANK_EVENTS | FC_EVENTS(FC_EVENT_POST), sizeof(fc_ti_trace), begin, observe, report, clear};
