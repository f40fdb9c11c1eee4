#include "study/sweep.h"

#include "base/child.h"
#include "study/seeds.h"
#include "study/store.h"

#include <float.h>
#include <math.h>

typedef struct {
    const fc_sweep_request *request;
    fc_job_request *job; /* with the keys that have one value */
    fc_store store;
    fc_sweep *sweep;
    GArray *pending; /* the numbers of the points that this pass takes */
    bool waits;      /* for points that other processes are at */
} sweeper;

/* ---- Running the points ---- */

static fc_plan *plan_at(const sweeper *state, const fc_run *point, GError **error) {
    g_autoptr(fc_job_request) request = fc_request_with(state->job, point->point);
    return fc_plan_new(request, 0, error);
}

/* NULL with no error if another process is at it, or if seeds cannot change it. */
static fc_result *finish_point(const sweeper *state, const fc_run *point, int shift, bool *reused,
                               GError **error) {
    g_autoptr(fc_plan) plan = plan_at(state, point, error);
    if (!plan)
        return NULL;
    bool exact = state->request->options.exact;
    g_autofree char *key = fc_store_key(&state->store, plan, exact);
    if (shift > 0 ? !fc_plan_setup(plan).varies : !fc_store_claim(&state->store, key, state->waits))
        return NULL;
    g_autoptr(fc_result) run = fc_store_load(&state->store, key, shift);
    *reused = run != NULL;
    if (!*reused)
        run = fc_simulate_shifted(plan, exact, shift, error);
    return run && (*reused || fc_store_save(&state->store, key, shift, run, error)) ? g_steal_pointer(&run)
                                                                                    : NULL;
}

/* A point's failure is its outcome, and not the sweep's. So the answer is the packed result or the error's
 * message, and then one byte: 0, REUSED or the error's code. */
enum { REUSED = 'r' };

static GString *try_point(const void *argument, int position, GError **error) {
    const sweeper *state = argument;
    g_autoptr(GError) cause = NULL;
    bool reused = false;
    const fc_run *point = fc_run_at(state->sweep->points, g_array_index(state->pending, guint, position));
    GString *answer = fc_result_pack(finish_point(state, point, 0, &reused, &cause));
    if (cause)
        return g_string_append_c(g_string_append(answer, cause->message), (char)cause->code);
    return g_string_append_c(answer, reused ? REUSED : 0);
}

static void take_answer(fc_sweep *sweep, fc_run *point, GString *answer) {
    char outcome = answer->str[answer->len - 1];
    g_string_truncate(answer, answer->len - 1);
    sweep->reused += outcome == REUSED;
    if (outcome == 0 || outcome == REUSED)
        point->result = fc_result_unpack(answer);
    else
        point->failure = g_error_new_literal(FC_ERROR, outcome, answer->str);
}

/* Takes the points that have no outcome yet, starting at `first`. */
static bool make_pass(sweeper *state, guint first, int workers, GError **error) {
    fc_runs *points = state->sweep->points;
    g_autoptr(GArray) pending = state->pending = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < points->len; i++) {
        guint index = (first + i) % points->len;
        if (!fc_run_at(points, index)->result && !fc_run_at(points, index)->failure)
            g_array_append_val(pending, index);
    }
    g_autoptr(GPtrArray) answers =
        fc_run_in_children(try_point, state, (int)pending->len, workers,
                           first == 0 ? state->request->options.progress : NULL, error);
    for (guint i = 0; answers && i < pending->len; i++)
        take_answer(state->sweep, fc_run_at(points, g_array_index(pending, guint, i)), answers->pdata[i]);
    return answers != NULL;
}

/* Lists the points, and reads the files of each before any is run. Returns the workload, or NULL if no point
 * can be opened. */
static const fc_workload *list_points(const sweeper *state, const fc_lists *axes) {
    fc_sweep *sweep = state->sweep;
    for (const fc_value_list *axis = fc_list_at(axes, 0); axis->key; axis++) {
        fc_job_request_set(state->job, axis->key, axis->values[0]);
        if (axis->count > 1)
            fc_lists_set(sweep->axes, axis->key, axis->values, axis->count);
    }
    const fc_workload *workload = NULL;
    g_array_set_size(sweep->points, (guint)fc_axes_points(axes));
    for (guint i = 0; i < sweep->points->len; i++) {
        fc_run *point = fc_run_at(sweep->points, i);
        point->point = fc_axes_point(sweep->axes, i);
        const fc_workload *own = fc_read_files_at(state->job, point->point, &point->failure);
        workload = own ? own : workload;
    }
    return workload;
}

/* ---- What they show ---- */

/* A figure that both lack is the same in both. */
static bool give_the_same(const fc_result *run, const fc_result *other) {
    static const char *const figures[] = {"time_s", "gflops", "energy_j", "waiting_s", "utilisation"};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        double own = fmax(fc_result_figure(run, figures[i]), 0);
        if (!G_APPROX_VALUE(own, fmax(fc_result_figure(other, figures[i]), 0), 1e-9 * own + DBL_MIN))
            return false;
    }
    return true;
}

/* Whether any point differs from that with the axis's first value, which lies a multiple of `stride` before
 * it. To make a point fail is an effect too. */
static bool moves_anything(const fc_runs *points, guint values, guint stride) {
    bool compared = false;
    for (guint index = 0; index < points->len; index++) {
        const fc_result *run = fc_run_at(points, index)->result;
        const fc_result *other = fc_run_at(points, index - index / stride % values * stride)->result;
        if (!run != !other || !give_the_same(run, other))
            return true;
        compared = compared || run;
    }
    return !compared;
}

static void find_idle_keys(fc_sweep *sweep) {
    guint stride = sweep->points->len;
    for (const fc_value_list *axis = fc_list_at(sweep->axes, 0); axis->key; axis++) {
        stride /= (guint)axis->count;
        if (moves_anything(sweep->points, (guint)axis->count, stride))
            continue;
        g_ptr_array_add(sweep->idle_keys, (void *)axis->key);
        g_ptr_array_add(
            sweep->notes,
            g_strdup_printf("%s has no effect here: all its values give the same result.", axis->key));
    }
}

static fc_result *with_another_seed(const void *argument, int index, int shift, GError **error) {
    const sweeper *state = argument;
    return finish_point(state, fc_run_at(state->sweep->ranking.runs, (guint)index), shift, &(bool){false},
                        error);
}

/* A run that fails with another seed leaves the points as they are, and unranked. */
static void rank_with_seeds(const sweeper *state) {
    fc_ranking *ranking = &state->sweep->ranking;
    g_auto(fc_seeds) seeds = {with_another_seed, state, fc_result_merit, state->request->workers,
                              state->request->options.progress};
    for (guint i = 0; i < ranking->runs->len; i++)
        fc_seeds_add(&seeds, fc_run_at(ranking->runs, i)->result);
    g_autofree fc_gain *gains = g_new0(fc_gain, ranking->runs->len);
    g_autoptr(GError) cause = NULL;
    if (fc_seeds_rank(&seeds, ranking->first, gains, &cause)) {
        fc_ranking_judge(ranking, gains);
        return;
    }
    g_array_set_size(ranking->leaders, 0);
    g_ptr_array_add(state->sweep->notes,
                    g_strdup_printf("An extra run to estimate the noise failed: %s", cause->message));
}

static bool profile_first(const sweeper *state, GError **error) {
    fc_run *first = fc_run_at(state->sweep->ranking.runs, (guint)state->sweep->ranking.first);
    g_autoptr(fc_plan) plan = plan_at(state, first, error);
    fc_result *again = plan ? fc_simulate(plan, &state->request->options, error) : NULL;
    if (!again)
        return false;
    fc_run *owner = fc_run_at(state->sweep->points, 0);
    while (owner->result != first->result)
        owner++;
    fc_result_free(owner->result);
    owner->result = first->result = again;
    return true;
}

/* A sweep in which every point is bad input is bad input itself. */
static bool check_any_valid(const fc_runs *points, GError **error) {
    for (guint i = 0; i < points->len; i++)
        if (!g_error_matches(fc_run_at(points, i)->failure, FC_ERROR, FC_ERROR_INPUT))
            return true;
    return fc_refuse(error, NULL, "%s", fc_run_at(points, 0)->failure->message);
}

/* Every copy takes whatever points are free. The first then waits for the others', or makes them itself if
 * their process has gone. */
bool fc_sweep_run(const fc_sweep_request *request, fc_sweep *sweep, GError **error) {
    guint copy = (guint)fc_launched_copy();
    guint copies = (guint)MAX(fc_launched_copies(), 1);
    int workers = request->workers == 0 && copies > 1 ? 1 : request->workers;
    *sweep = (fc_sweep){fc_lists_new(), fc_runs_new(), .idle_keys = g_ptr_array_new(),
                        g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(fc_lists) axes = fc_axes_read(request->job, request->words, true, error);
    g_auto(fc_store) store = {0};
    if (!axes || !fc_store_open(&store, request->directory, error))
        return false;
    g_autoptr(fc_job_request) job = fc_job_request_copy(request->job);
    sweeper state = {request, job, store, sweep};
    const fc_workload *workload = list_points(&state, axes);
    if (!make_pass(&state, (guint)((size_t)sweep->points->len * copy / copies), workers, error))
        return false;
    if (copy > 0 && copies > 1)
        return true;
    state.waits = true;
    if (!make_pass(&state, 0, workers, error) || !check_any_valid(sweep->points, error))
        return false;
    sweep->reused = copies > 1 ? 0 : sweep->reused;
    find_idle_keys(sweep);
    sweep->ranking = fc_ranking_new(sweep->points, workload);
    if (sweep->ranking.runs->len > 1 && sweep->ranking.comparable)
        rank_with_seeds(&state);
    return !request->options.profile || sweep->ranking.first < 0 || profile_first(&state, error);
}

void fc_sweep_clear(fc_sweep *sweep) {
    if (!sweep->points)
        return;
    for (guint i = 0; i < sweep->points->len; i++) {
        fc_result_free(fc_run_at(sweep->points, i)->result);
        g_array_unref(fc_run_at(sweep->points, i)->point);
        g_clear_error(&fc_run_at(sweep->points, i)->failure);
    }
    g_array_unref(sweep->points);
    g_array_unref(sweep->axes);
    fc_ranking_clear(&sweep->ranking);
    g_ptr_array_unref(sweep->idle_keys);
    g_ptr_array_unref(sweep->notes);
}
