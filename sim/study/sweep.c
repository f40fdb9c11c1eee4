#include "study/sweep.h"

#include "base/child.h"
#include "base/json_children.h"
#include "base/json_runs.h"
#include "engine/engine.h"
#include "study/axes.h"
#include "study/ranking.h"
#include "study/seeds.h"
#include "study/store.h"

#include <float.h>

typedef struct {
    const fc_sweep_request *request;
    const json_t *axes;
    fc_store store;
    const fc_workload *workload;
    const json_t *runs; /* of the finished sweep */
    GArray *pending;    /* the numbers of the points that this pass takes */
    bool waits;         /* for points that other processes are at */
} sweep;

/* {"run", "reused"}; or JSON's null if another process is at it, or if seeds cannot change it. */
static json_t *finish_point(const sweep *state, const json_t *values, int shift, GError **error) {
    g_autoptr(fc_plan) plan = fc_plan_at(state->request->order, values, error);
    if (!plan)
        return NULL;
    const fc_job *job = plan->job;
    bool exact = state->request->options.exact;
    g_autofree char *key = fc_store_key(&state->store, plan, exact);
    if (shift > 0 ? !fc_seed_may_matter(job) : !fc_store_claim(&state->store, key, state->waits))
        return json_null();
    g_autoptr(json_t) run = fc_store_load(&state->store, key, shift);
    bool reused = run != NULL;
    if (!reused)
        run = fc_simulate_shifted(job, exact, shift, error);
    if (!run || (!reused && !fc_store_save(&state->store, key, shift, run, error)))
        return NULL;
    return json_pack("{s:O, s:b}", "run", run, "reused", reused);
}

/* A point's failure is its outcome, and not the sweep's. */
static json_t *failure_of(const GError *cause) {
    return json_pack("{s:o, s:i}", "error", fc_json_text(cause->message), "status", cause->code);
}

static json_t *try_point(const void *argument, int position, GError **error) {
    const sweep *state = argument;
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) values = fc_axes_point(state->axes, g_array_index(state->pending, size_t, position));
    json_t *outcome = finish_point(state, values, 0, &cause);
    return cause ? failure_of(cause) : outcome;
}

/* Reads the files of every point before any is run. Returns the outcomes: null, or why a point cannot be
 * opened. */
static json_t *read_inputs(sweep *state) {
    json_t *outcomes = json_array();
    for (size_t index = 0, points = fc_axes_points(state->axes); index < points; index++) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(json_t) values = fc_axes_point(state->axes, index);
        const fc_workload *workload = fc_hold_files_at(state->request->order, values, &cause);
        state->workload = workload ? workload : state->workload;
        json_array_append_new(outcomes, workload ? json_null() : failure_of(cause));
    }
    return outcomes;
}

/* Takes the points that have no outcome yet, starting at `first`. */
static bool make_pass(sweep *state, json_t *outcomes, size_t first, int workers, GError **error) {
    g_autoptr(GArray) pending = state->pending = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < json_array_size(outcomes); i++) {
        size_t index = (first + i) % json_array_size(outcomes);
        if (json_is_null(json_array_get(outcomes, index)))
            g_array_append_val(pending, index);
    }
    g_autoptr(json_t) made = fc_json_in_children(try_point, state, (int)pending->len, workers,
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

static bool give_the_same(const json_t *run, const json_t *other) {
    static const char *const figures[] = {"time_s", "gflops", "energy_j", "waiting_s", "utilisation"};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        if (!G_APPROX_VALUE(fc_number_in(run, figures[i]), fc_number_in(other, figures[i]),
                            1e-9 * fc_number_in(run, figures[i]) + DBL_MIN))
            return false;
    return true;
}

/* Whether any point differs from that with the axis's first value, which lies a multiple of `stride` before
 * it. To make a point fail is an effect too. */
static bool moves_anything(const json_t *outcomes, size_t values, size_t stride) {
    bool compared = false;
    for (size_t index = 0; index < json_array_size(outcomes); index++) {
        size_t first = index - index / stride % values * stride;
        const json_t *run = json_object_get(json_array_get(outcomes, index), "run");
        const json_t *other = json_object_get(json_array_get(outcomes, first), "run");
        if (!run != !other || !give_the_same(run, other))
            return true;
        compared = compared || run;
    }
    return !compared;
}

/* Adds the keys that move nothing, and a note on each. */
static void add_idle_keys(json_t *document, const json_t *outcomes) {
    const json_t *swept = json_object_get(document, "axes");
    json_t *keys = json_array();
    json_t *notes = json_array();
    size_t stride = json_array_size(outcomes);
    for (size_t i = 0; i < json_array_size(swept); i++) {
        const char *key = fc_text_in(json_array_get(swept, i), "key");
        size_t values = json_array_size(json_object_get(json_array_get(swept, i), "values"));
        stride /= values;
        if (moves_anything(outcomes, values, stride))
            continue;
        json_array_append_new(keys, json_string(key));
        json_array_append_new(
            notes, json_sprintf("%s has no effect here: all its values give the same result.", key));
    }
    json_object_update_new(document, json_pack("{s:o, s:o}", "no_effect", keys, "notes", notes));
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
    json_t *document = json_pack("{s:o, s:o, s:o}", "axes", swept, "runs", runs, "failures", failures);
    add_idle_keys(document, outcomes);
    return document;
}

static json_t *values_of(const sweep *state, const json_t *run) {
    json_t *values = fc_axes_point(state->axes, 0);
    json_object_update(values, json_object_get(run, "point"));
    return values;
}

static json_t *with_another_seed(const void *argument, int index, int shift, GError **error) {
    const sweep *state = argument;
    g_autoptr(json_t) values = values_of(state, json_array_get(state->runs, (size_t)index));
    g_autoptr(json_t) outcome = finish_point(state, values, shift, error);
    return json_incref(json_is_null(outcome) ? outcome : json_object_get(outcome, "run"));
}

/* A run that fails with another seed leaves the points as they are, and unranked. */
static void rank(sweep *state, json_t *document) {
    const json_t *runs = state->runs = json_object_get(document, "runs");
    if (json_array_size(runs) < 2 || !fc_runs_compare(runs, state->workload)) {
        fc_rank_runs(document, state->workload);
        return;
    }
    g_auto(fc_seeds) seeds = {with_another_seed, state, fc_run_merit, state->request->workers,
                              state->request->options.progress};
    fc_seeds_begin(&seeds, runs);
    int leader = 0;
    for (const json_t *first = fc_best_run(runs); json_array_get(runs, (size_t)leader) != first;)
        leader++;
    g_autofree fc_gain *gains = g_new0(fc_gain, json_array_size(runs));
    g_autoptr(GError) cause = NULL;
    bool ranked = fc_seeds_rank(&seeds, leader, gains, &cause);
    fc_rank_by_gains(document, state->workload, gains);
    if (ranked)
        return;
    json_object_update_new(json_object_get(document, "ranking"), json_pack("{s:[], s:n}", "leaders", "best"));
    json_array_append_new(json_object_get(document, "notes"),
                          json_sprintf("A run that was to show the noise failed: %s", cause->message));
}

static bool profile_best(const sweep *state, json_t *document, GError **error) {
    json_t *best = fc_best_run(json_object_get(document, "runs"));
    if (!best)
        return true;
    g_autoptr(json_t) values = values_of(state, best);
    g_autoptr(fc_plan) plan = fc_plan_at(state->request->order, values, error);
    json_t *again = plan ? fc_json_of_run(fc_simulate(plan, &state->request->options, error)) : NULL;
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
    g_autoptr(json_t) outcomes = read_inputs(&state);
    if (!make_pass(&state, outcomes, points * (size_t)copy / (size_t)MAX(copies, 1), workers, error))
        return NULL;
    if (copy > 0 && copies > 1)
        return json_null();
    state.waits = true;
    g_autoptr(json_t) document =
        make_pass(&state, outcomes, 0, workers, error) ? merge(axes, outcomes, reused) : NULL;
    *reused = copies > 1 ? 0 : *reused;
    if (!document || !check_any_valid(document, error))
        return NULL;
    rank(&state, document);
    return !request->options.profile || profile_best(&state, document, error) ? g_steal_pointer(&document)
                                                                              : NULL;
}
