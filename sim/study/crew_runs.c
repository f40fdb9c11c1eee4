/* How a crew shares out a batch of runs. */
#include "base/child.h"
#include "base/meter.h"
#include "study/crew.h"

/* ---- One run ---- */

fc_result *fc_crew_simulate(fc_crew *crew, fc_plan *plan, const fc_run_options *options, GError **error) {
    if (!crew->store.directory)
        return fc_simulate(plan, options, error);
    g_autofree char *name = fc_store_name(&crew->store, plan, options);
    crew->found_busy = !fc_store_claim(&crew->store, name, crew->waits);
    if (crew->found_busy)
        return NULL;
    g_autoptr(fc_result) run = fc_store_load(&crew->store, name);
    crew->found_finished = run != NULL;
    if (run)
        return g_steal_pointer(&run);
    run = fc_simulate(plan, options, error);
    return run && fc_store_save(&crew->store, name, run, error) ? g_steal_pointer(&run) : NULL;
}

/* ---- A batch ---- */

typedef struct {
    fc_crew *crew;
    fc_crew_order order;
    bool stops;      /* at the first failure */
    GArray *pending; /* the indices that have no outcome yet */
    GArray *outcomes;
} batch;

/* A worker's answer is the packed result or the error's message, and then one byte: one of these, or the
 * error's code. */
enum { MADE = 0, REUSED = 'r', BUSY = 'b' };

static GString *work(const void *argument, int position, GError **error) {
    const batch *self = argument;
    GError *cause = NULL;
    GString *answer = fc_result_pack(
        self->order.task(self->order.argument, g_array_index(self->pending, int, position), &cause));
    int outcome = cause                        ? cause->code
                  : self->crew->found_busy     ? BUSY
                  : self->crew->found_finished ? REUSED
                                               : MADE;
    if (cause) {
        g_string_assign(answer, cause->message);
        g_propagate_error(self->stops ? error : NULL, cause);
    }
    return g_string_append_c(answer, (char)outcome);
}

/* Returns false if another process is at it. */
static bool take_answer(fc_outcome *outcome, GString *answer) {
    char kind = answer->str[answer->len - 1];
    g_string_truncate(answer, answer->len - 1);
    outcome->reused = kind == REUSED;
    if (kind == MADE || kind == REUSED)
        outcome->result = fc_result_unpack(answer);
    else if (kind != BUSY)
        outcome->failure = g_error_new_literal(FC_ERROR, kind, answer->str);
    return kind != BUSY;
}

/* Leaves pending what other processes are at. */
static bool make_round(batch *self, GError **error) {
    GArray *pending = self->pending;
    g_autofree double *costs_s = g_new(double, pending->len);
    double total_s = 0;
    for (guint i = 0; i < pending->len; i++)
        total_s += costs_s[i] =
            self->order.costs_s ? self->order.costs_s[g_array_index(pending, int, i)] : self->order.each_s;
    fc_meter_next(total_s);
    g_autoptr(GPtrArray) answers =
        fc_run_in_children(work, self, (int)pending->len, self->crew->workers, costs_s, error);
    guint left = 0;
    for (guint i = 0; answers && i < pending->len; i++) {
        int index = g_array_index(pending, int, i);
        if (!take_answer(&g_array_index(self->outcomes, fc_outcome, index), answers->pdata[i]))
            g_array_index(pending, int, left++) = index;
    }
    g_array_set_size(pending, left);
    return answers != NULL;
}

static void outcome_clear(void *outcome) {
    fc_result_free(((fc_outcome *)outcome)->result);
    g_clear_error(&((fc_outcome *)outcome)->failure);
}

/* The copies start at different places, so that they seldom ask for the same run. */
static GArray *outcomes_of(fc_crew *crew, fc_crew_order order, bool stops, GError **error) {
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) outcomes = g_array_new(FALSE, TRUE, sizeof(fc_outcome));
    g_array_set_clear_func(outcomes, outcome_clear);
    g_array_set_size(outcomes, (guint)order.count);
    int64_t first = (int64_t)order.count * crew->copy / crew->copies;
    for (int i = 0; i < order.count; i++)
        g_array_append_vals(pending, &(int){(int)((first + i) % order.count)}, 1);
    batch self = {crew, order, stops, pending, outcomes};
    for (crew->waits = false; pending->len > 0; crew->waits = true)
        if (!make_round(&self, error))
            return NULL;
    return g_steal_pointer(&outcomes);
}

GArray *fc_crew_try(fc_crew *crew, fc_crew_order order, GError **error) {
    return outcomes_of(crew, order, false, error);
}

GPtrArray *fc_crew_run(fc_crew *crew, fc_crew_order order, GError **error) {
    g_autoptr(GArray) outcomes = outcomes_of(crew, order, true, error);
    GPtrArray *results = outcomes ? g_ptr_array_new_with_free_func((GDestroyNotify)fc_result_free) : NULL;
    for (guint i = 0; results && i < outcomes->len; i++)
        g_ptr_array_add(results, g_steal_pointer(&g_array_index(outcomes, fc_outcome, i).result));
    return results;
}
