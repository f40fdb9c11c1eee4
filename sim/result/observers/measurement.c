/* Puts what a trace has measured beside the result of its replay. */
#include "result/observers/observers.h"

static bool begin(void *state, const fc_watched *run, GError **error) {
    return run->job->recording != NULL;
}

static bool report(void *state, const fc_watched *run, fc_result *result, GError **error) {
    fc_trace_compare(run->job->recording->trace, result);
    return true;
}

const fc_observer fc_measurement_observer = {.begin = begin, .report = report};
