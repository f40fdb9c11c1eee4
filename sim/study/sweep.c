#include "study/sweep.h"

#include "base/child.h"
#include "engine/engine.h"
#include "study/axes.h"
#include "study/store.h"

typedef struct {
    const fc_sweep_request *request;
    const json_t *axes;
    fc_store store;
    GArray *pending; /* the numbers of the points that this pass takes */
    bool waits;      /* for points that other processes are at */
} sweep;

/* {"run", "reused"}, or JSON's null if another process is at it. */
static json_t *finish_point(const sweep *state, size_t index, GError **error) {
    g_autoptr(json_t) values = fc_axes_point(state->axes, index);
    g_autoptr(fc_batch) batch = fc_batch_at(state->request->order, values, error);
    g_autoptr(fc_config) settings = batch ? fc_batch_settings(batch, 0) : NULL;
    g_autoptr(fc_job) job = batch ? fc_batch_job_of(batch, settings, error) : NULL;
    if (!job)
        return NULL;
    bool exact = state->request->options.exact;
    g_autofree char *key = fc_store_key(&state->store, job, settings, exact);
    if (!fc_store_claim(&state->store, key, state->waits))
        return json_null();
    g_autoptr(json_t) run = fc_store_load(&state->store, key);
    bool reused = run != NULL;
    if (!reused)
        run = fc_simulate(job, &(fc_run_options){.exact = exact, .summary = true}, error);
    if (!run || (!reused && !fc_store_save(&state->store, key, run, error)))
        return NULL;
    return json_pack("{s:O, s:b}", "run", run, "reused", reused);
}

/* A point's failure is its outcome, and not the sweep's. */
static json_t *try_point(const void *argument, int position, GError **error) {
    const sweep *state = argument;
    g_autoptr(GError) cause = NULL;
    json_t *outcome = finish_point(state, g_array_index(state->pending, size_t, position), &cause);
    g_autofree char *message = cause ? g_utf8_make_valid(cause->message, -1) : NULL;
    return cause ? json_pack("{s:s, s:i}", "error", message, "status", cause->code) : outcome;
}

/* Takes the points that have no outcome yet, starting at `first`. */
static bool make_pass(sweep *state, json_t *outcomes, size_t first, int workers, GError **error) {
    g_autoptr(GArray) pending = state->pending = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < json_array_size(outcomes); i++) {
        size_t index = (first + i) % json_array_size(outcomes);
        if (json_is_null(json_array_get(outcomes, index)))
            g_array_append_val(pending, index);
    }
    g_autoptr(json_t) made = fc_run_in_children(try_point, state, (int)pending->len, workers,
                                                first == 0 ? state->request->options.progress : NULL, error);
    for (guint i = 0; made && i < pending->len; i++)
        json_array_set(outcomes, g_array_index(pending, size_t, i), json_array_get(made, i));
    return made != NULL;
}

static json_t *swept_axes(const json_t *axes) {
    json_t *swept = json_array();
    for (size_t i = 0; i < json_array_size(axes); i++)
        if (json_array_size(json_object_get(json_array_get(axes, i), "values")) > 1)
            json_array_append(swept, json_array_get(axes, i));
    return swept;
}

static json_t *merge(const json_t *axes, const json_t *outcomes, int *reused) {
    json_t *swept = swept_axes(axes);
    json_t *runs = json_array();
    json_t *failures = json_array();
    for (size_t index = 0; index < json_array_size(outcomes); index++) {
        json_t *outcome = json_array_get(outcomes, index);
        json_t *run = json_object_get(outcome, "run");
        *reused += json_is_true(json_object_get(outcome, "reused"));
        json_object_set_new(run ? run : outcome, "point", fc_axes_point(swept, index));
        if (!run)
            json_object_set_new(outcome, "index", json_integer((json_int_t)index));
        json_array_append(run ? runs : failures, run ? run : outcome);
    }
    return json_pack("{s:o, s:o, s:o}", "axes", swept, "runs", runs, "failures", failures);
}

static bool profile_best(const sweep *state, json_t *document, GError **error) {
    json_t *best = fc_best_run(json_object_get(document, "runs"));
    if (!best)
        return true;
    g_autoptr(json_t) values = fc_axes_point(state->axes, 0);
    json_object_update(values, json_object_get(best, "point"));
    g_autoptr(fc_batch) batch = fc_batch_at(state->request->order, values, error);
    g_autoptr(fc_job) job = batch ? fc_batch_job(batch, 0, error) : NULL;
    json_t *again = job ? fc_simulate(job, &state->request->options, error) : NULL;
    return again && json_object_update_new(best, again) == 0;
}

/* A sweep in which every point is bad input is bad input itself. */
static bool check_any_valid(const json_t *document, GError **error) {
    const json_t *failures = json_object_get(document, "failures");
    bool any = json_array_size(json_object_get(document, "runs")) > 0;
    for (size_t i = 0; i < json_array_size(failures); i++)
        any = any || fc_count_in(json_array_get(failures, i), "status") != FC_ERROR_INPUT;
    return any || fc_refuse(error, NULL, "%s", fc_text_in(json_array_get(failures, 0), "error"));
}

/* Every copy takes whatever points are free. The first then waits for the others', or makes them itself if
 * their process has gone. */
json_t *fc_sweep(const fc_sweep_request *request, int *reused, GError **error) {
    int copy = fc_launched_copy();
    int copies = fc_launched_copies();
    int workers = request->workers == 0 && copies > 1 ? 1 : request->workers;
    g_autoptr(json_t) axes = fc_axes_read(request->order, true, error);
    g_auto(fc_store) store = {0};
    if (!axes || !fc_store_open(&store, request->directory, error))
        return NULL;
    sweep state = {request, axes, store};
    size_t points = fc_axes_points(axes);
    g_autoptr(json_t) outcomes = json_array();
    for (size_t i = 0; i < points; i++)
        json_array_append_new(outcomes, json_null());
    if (!make_pass(&state, outcomes, points * (size_t)copy / (size_t)MAX(copies, 1), workers, error))
        return NULL;
    if (copy > 0 && copies > 1)
        return json_null();
    state.waits = true;
    g_autoptr(json_t) document =
        make_pass(&state, outcomes, 0, workers, error) ? merge(axes, outcomes, reused) : NULL;
    *reused = copies > 1 ? 0 : *reused;
    return document && check_any_valid(document, error) &&
                   (!request->options.profile || profile_best(&state, document, error))
               ? g_steal_pointer(&document)
               : NULL;
}
