#include "result/observers/observers.h"

/* They report in this order. */
#define ALL(each)                                                                                            \
    each(fc_timeline_observer), each(fc_archive_observer), each(fc_ti_trace_observer),                       \
        each(fc_breakdown_observer), each(fc_launch_observer), each(fc_measurement_observer),                \
        each(fc_energy_observer), each(fc_profile_observer), each(fc_critical_path_observer)
extern const fc_observer ALL(FC_NAME);

static const fc_observer *const table[] = {ALL(FC_ADDRESS)};
enum { OBSERVERS = G_N_ELEMENTS(table) };

static void enlist(fc_observers *observers, const fc_observer *observer, void *state) {
    for (int kind = 0; kind < FC_EVENT_KINDS; kind++) {
        fc_listener *end = observers->listeners[kind];
        while (end->observe)
            end++;
        if (observer->events & FC_EVENTS(kind))
            *end = (fc_listener){observer->observe, state};
    }
}

bool fc_observers_init(fc_observers *observers, const fc_job *job, const fc_run_options *options,
                       const int *stand_ins, GError **error) {
    int *stood_for = stand_ins ? g_new0(int, (size_t)job->ranks) : NULL;
    for (int rank = 0; stand_ins && rank < job->ranks; rank++)
        stood_for[stand_ins[rank]]++;
    *observers = (fc_observers){
        {job,
         options,
         {job->ranks, job->places, job->kinds, job->workload->activities, job->kernels, stand_ins, stood_for},
         fc_time_map_new()},
        g_new0(void *, OBSERVERS)};
    for (int kind = 0; kind < FC_EVENT_KINDS; kind++)
        observers->listeners[kind] = g_new0(fc_listener, OBSERVERS + 1);
    for (int i = 0; i < OBSERVERS; i++) {
        g_autofree void *state = g_malloc0(MAX(table[i]->state_bytes, 1));
        GError *cause = NULL;
        if (table[i]->begin(state, &observers->run, &cause))
            enlist(observers, table[i], observers->states[i] = g_steal_pointer(&state));
        if (cause) {
            g_propagate_error(error, cause);
            return false;
        }
    }
    return true;
}

void fc_observers_clear(fc_observers *observers) {
    for (int i = 0; i < OBSERVERS; i++) {
        if (observers->states[i] && table[i]->clear)
            table[i]->clear(observers->states[i]);
        g_free(observers->states[i]);
    }
    for (int kind = 0; kind < FC_EVENT_KINDS; kind++)
        g_free(observers->listeners[kind]);
    g_free(observers->states);
    g_free((void *)observers->run.cast.stood_for);
    fc_time_map_clear(&observers->run.map);
}

void *fc_observer_state(const fc_observers *observers, const fc_observer *observer) {
    for (int i = 0; i < OBSERVERS; i++)
        if (table[i] == observer)
            return observers->states[i];
    return NULL;
}

fc_result *fc_observers_finish(fc_observers *observers, GError **error) {
    const fc_watched *run = &observers->run;
    const fc_job *job = run->job;
    g_autoptr(fc_result) result = fc_job_outline(job);
    result->time_s = fc_time_map_at(&run->map, run->end_s) / job->demand.repetitions;
    if (job->demand.flops > 0 && result->time_s > 0)
        result->gflops = job->demand.flops / result->time_s / 1e9;
    if (job->demand.bus_bytes > 0 && result->time_s > 0)
        result->bus_bytes_per_s = job->demand.bus_bytes / result->time_s;
    if (job->workload->table) {
        char row[160] = "";
        job->workload->table->row(job->settings, result->time_s, row, sizeof row);
        result->table_row = fc_result_text(result, row);
    }
    for (int i = 0; i < OBSERVERS; i++)
        if (observers->states[i] && !table[i]->report(observers->states[i], run, result, error))
            return NULL;
    return g_steal_pointer(&result);
}
