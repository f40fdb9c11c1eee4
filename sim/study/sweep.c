#include "study/sweep.h"

#include "base/child.h"
#include "base/meter.h"
#include "base/random.h"
#include "study/seeds.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct {
    const fc_sweep_request *request;
    fc_job_request *job; /* with the keys that have one value */
    fc_crew *crew;
    fc_sweep *sweep;
    GArray *valid;   /* the numbers of the points whose files could be read */
    double *costs_s; /* of each of those */
} sweeper;

/* ---- Running the points ---- */

static fc_plan *plan_at(const sweeper *state, const fc_run *point, GError **error) {
    g_autoptr(fc_job_request) request = fc_request_with(state->job, point->point);
    return fc_plan_new(request, 0, error);
}

static const fc_run *valid_point(const sweeper *state, guint position) {
    return fc_run_at(state->sweep->points, g_array_index(state->valid, guint, position));
}

static fc_result *finish_point(const sweeper *state, const fc_run *point, int shift, GError **error) {
    g_autoptr(fc_plan) plan = plan_at(state, point, error);
    return plan ? fc_simulate_shifted(state->crew, plan, state->request->options.exact, shift, error) : NULL;
}

static fc_result *try_point(const void *argument, int position, GError **error) {
    return finish_point(argument, valid_point(argument, (guint)position), 0, error);
}

/* A point's failure is its outcome, and not the sweep's. */
static bool run_points(const sweeper *state, GError **error) {
    g_autoptr(GArray) outcomes = fc_crew_try(
        state->crew, (fc_crew_order){try_point, state, (int)state->valid->len, .costs_s = state->costs_s},
        error);
    for (guint i = 0; outcomes && i < outcomes->len; i++) {
        fc_outcome *outcome = &g_array_index(outcomes, fc_outcome, i);
        fc_run *point = fc_run_at(state->sweep->points, g_array_index(state->valid, guint, i));
        point->result = g_steal_pointer(&outcome->result);
        point->failure = g_steal_pointer(&outcome->failure);
        state->sweep->reused += outcome->reused && state->crew->copies == 1;
    }
    return outcomes != NULL;
}

/* ---- What they will cost ---- */

/* Planning takes time too. So a large sweep is cut into stretches, and one point stands for each. */
static guint stretches_of(const sweeper *state) {
    enum { MOST = 64 };
    return MIN(state->valid->len, MOST);
}

static guint start_of(const sweeper *state, guint stretch) {
    return state->valid->len * stretch / stretches_of(state);
}

/* The place in a stretch is random, so that it cannot fall in step with an axis. Lists mostly rise, so the
 * last point is always taken. A point that is finished or invalid costs only its process. */
static GString *cost_of_stretch(const void *argument, int stretch, GError **error) {
    const sweeper *state = argument;
    guint first = start_of(state, (guint)stretch);
    guint end = start_of(state, (guint)stretch + 1);
    guint position = end == state->valid->len ? end - 1 : first + (guint)(fc_hash(1, first) % (end - first));
    g_autoptr(fc_plan) plan = plan_at(state, valid_point(state, position), NULL);
    fc_run_options options = {.exact = state->request->options.exact, .summary = true};
    g_autofree char *name = plan ? fc_store_name(&state->crew->store, plan, &options) : NULL;
    double cost_s = name && !fc_store_has(&state->crew->store, name) ? fc_plan_cost(plan, &options) : 0.001;
    return g_string_new_len((const char *)&cost_s, sizeof cost_s);
}

static bool estimate(const sweeper *state, fc_bill *bill, GError **error) {
    g_auto(fc_meter) meter = {.doing = "planning"};
    fc_meter_begin(&meter);
    g_autoptr(GPtrArray) answers = fc_run_in_children(cost_of_stretch, state, (int)stretches_of(state),
                                                      state->crew->workers, NULL, error);
    for (guint stretch = 0; answers && stretch < answers->len; stretch++) {
        for (guint i = start_of(state, stretch); i < start_of(state, stretch + 1); i++) {
            memcpy(&state->costs_s[i], ((const GString *)answers->pdata[stretch])->str, sizeof(double));
            fc_bill_add(bill, 1, state->costs_s[i]);
        }
    }
    return answers && fc_crew_affords(state->crew, "this sweep", *bill, state->request->options.exact, error);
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
        g_array_append_vals(state->valid, &i, point->failure == NULL);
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
    return finish_point(state, fc_run_at(state->sweep->ranking.runs, (guint)index), shift, error);
}

/* A run that fails with another seed leaves the points as they are, and unranked. */
static void rank_with_seeds(const sweeper *state, double each_s) {
    fc_ranking *ranking = &state->sweep->ranking;
    g_auto(fc_seeds) seeds = {with_another_seed, state, fc_result_merit, state->crew, each_s};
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
    fc_meter_next(plan ? fc_plan_cost(plan, &state->request->options) : 0);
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

bool fc_sweep_run(const fc_sweep_request *request, fc_sweep *sweep, GError **error) {
    *sweep = (fc_sweep){fc_lists_new(), fc_runs_new(), .idle_keys = g_ptr_array_new(),
                        g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(fc_lists) axes = fc_axes_read(request->job, request->words, true, error);
    g_auto(fc_crew) crew = {0};
    if (!axes || !fc_crew_open(&crew, request->crew, FC_RESUMING_STUDY, error))
        return false;
    g_autoptr(fc_job_request) job = fc_job_request_copy(request->job);
    g_autoptr(GArray) valid = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autofree double *costs_s = g_new(double, (size_t)fc_axes_points(axes));
    sweeper state = {request, job, &crew, sweep, valid, costs_s};
    const fc_workload *workload = list_points(&state, axes);
    fc_bill bill = {0};
    if (!estimate(&state, &bill, error))
        return false;
    const double usual_further_runs = 2;
    double mean_s = bill.total_s / MAX(valid->len, 1);
    g_auto(fc_meter)
        meter = {bill.total_s + usual_further_runs * mean_s, .expected_s = fc_crew_time(&crew, bill)};
    fc_meter_begin(&meter);
    if (!run_points(&state, error) || !check_any_valid(sweep->points, error))
        return false;
    find_idle_keys(sweep);
    sweep->ranking = fc_ranking_new(sweep->points, workload);
    if (sweep->ranking.runs->len > 1 && sweep->ranking.comparable)
        rank_with_seeds(&state, mean_s);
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
