#include "study/knobs.h"

#include "base/settings.h"
#include "base/units.h"
#include "study/writers.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_CUTS = 2, LONGEST_LIST_TRIED_WHOLE = 6, NEIGHBOURS = 2, WIDEST_ASPECT = 6 };

/* Every policy, and how many slow nodes it may pay to leave out. */
static void set_balancing_knobs(fc_lists *knobs, const fc_plan *start) {
    const char *const *policies =
        fc_setting_named(fc_job_settings, "balance")->choices + 1; /* after "none" */
    fc_lists_set(knobs, "balance", policies, (int)g_strv_length((GStrv)policies));
    int counts[1 + MOST_CUTS] = {0};
    int cuts = 1 + fc_plan_slow_nodes(start, counts + 1, MOST_CUTS);
    g_auto(GStrv) texts = g_new0(char *, 2 + MOST_CUTS);
    for (int i = 0; i < cuts; i++)
        texts[i] = g_strdup_printf("%d", counts[i]);
    fc_lists_set(knobs, "leave_out", (const char *const *)texts, cuts);
}

void fc_set_knobs(fc_trials *trials, GPtrArray *notes) {
    const fc_plan *start = fc_trial_at(trials->all, 0)->plan;
    const fc_workload *workload = fc_plan_workload(start);
    const char *const *accelerator_keys = fc_search_of(workload)->accelerator_keys;
    const fc_lists *axes = trials->axes;
    fc_job_setup setup = fc_plan_setup(start);
    if (workload->balancing)
        set_balancing_knobs(trials->knobs, start);
    g_autoptr(fc_lists) own = fc_lists_read(workload->tuning, false, NULL); /* checked when it was loaded */
    for (const fc_value_list *list = fc_list_at(own, 0); list->key; list++) {

        if (setup.demand->flops == 0 && g_strcmp0(list->key, workload->size_key) == 0 &&
            !fc_list_for(fc_list_at(axes, 0), list->key)->key)
            g_ptr_array_add(
                notes,
                g_strdup_printf("%s was not tuned: %s has no rate, so the smallest problem would always win.",
                                list->key, workload->name));
        else if (setup.has_accelerators || !accelerator_keys || !g_strv_contains(accelerator_keys, list->key))
            fc_lists_set(trials->knobs, list->key, list->values, fc_list_is_any(list) ? 0 : list->count);
    }
    for (const fc_value_list *axis = fc_list_at(axes, 0); axis->key; axis++)
        fc_lists_set(trials->knobs, axis->key, axis->values, axis->count);
}

/* A process grid that was worked out for one policy and set of nodes does not suit another. */
fc_values *fc_choice_changed(const fc_trials *trials, const fc_values *choice, const fc_values *changes) {
    const fc_workload *workload = fc_plan_workload(fc_trial_at(trials->all, 0)->plan);
    fc_values *changed = fc_values_copy(choice);
    bool moves_ranks = fc_values_get(changes, "balance") || fc_values_get(changes, "leave_out");
    for (const fc_value_list *knob = fc_list_at(trials->knobs, 0); moves_ranks && knob->key; knob++)
        if (knob->count == 0 && fc_is_grid_key(workload, knob->key))
            fc_values_remove(changed, knob->key);
    fc_values_merge(changed, changes);
    return changed;
}

static void add_turn(const fc_trials *trials, const fc_values *choice, const char *key, const char *value,
                     GPtrArray *choices) {
    g_autoptr(fc_values) change = fc_values_copy(NULL);
    fc_values_set(change, key, value);
    g_ptr_array_add(choices, fc_choice_changed(trials, choice, change));
}

/* Whether a proposal gives each of the user's keys one of the user's values. */
static bool keeps_to(const fc_lists *axes, const fc_values *proposal) {
    for (const fc_value_list *axis = fc_list_at(axes, 0); axis->key; axis++) {
        const fc_value *value = fc_values_get(proposal, axis->key);
        if (value && !g_strv_contains(axis->values, value->text))
            return false;
    }
    return true;
}

static bool add_proposals(const fc_trials *trials, fc_setup_writer *write, const fc_trial *from,
                          GPtrArray *choices, GError **error) {
    g_autoptr(GPtrArray) proposals = fc_proposals_of(write, from->plan, trials->knobs, error);
    for (guint i = 0; proposals && i < proposals->len; i++)
        if (keeps_to(trials->axes, proposals->pdata[i]))
            g_ptr_array_add(choices, fc_choice_changed(trials, from->choice, proposals->pdata[i]));
    return proposals != NULL;
}

/* ---- The neighbours of a value of type FC_GRID ---- */

/* The one with about so many rows that leaves the fewest ranks unused. */
static char *grid_near(double rows, int64_t ranks) {
    const double leeway = 1.15;
    int64_t best = MAX(MIN(llround(rows), ranks), 1);
    for (int64_t p = (int64_t)ceil(rows / leeway); p <= ranks && (double)p <= rows * leeway; p++)
        best = ranks % p < ranks % best ? p : best;
    return g_strdup_printf("%" PRId64 "x%" PRId64, best, ranks / MAX(best, 1));
}

/* Flatter and taller ones that fill the nodes; and where a policy can place them, half and twice the ranks.
 */
static void add_process_grids(double rows, const fc_job_setup *setup, GPtrArray *grids) {
    int64_t ranks = setup->slots;
    g_ptr_array_add(grids, grid_near(rows * M_SQRT2, ranks));
    /* Wider ones are slow to simulate, and won in none of the measured studies. */
    const double flattest = sqrt((double)ranks / WIDEST_ASPECT);
    for (int step = 1; step <= 2 && rows > flattest; step++)
        g_ptr_array_add(grids, grid_near(fmax(rows / pow(M_SQRT2, step), flattest), ranks));
    if (setup->balanced) {
        g_ptr_array_add(grids, grid_near(rows / M_SQRT2, MAX(ranks / 2, 1)));
        g_ptr_array_add(grids, grid_near(rows * M_SQRT2, 2 * ranks));
    }
}

/* The next flatter and the next taller one with just as many cells. */
static void add_reshaped(fc_grid present, GPtrArray *grids) {
    enum { FURTHEST = 1 << 20 };
    int64_t cells = present.rows * present.columns;
    for (int step = -1; step <= 1; step += 2) {
        int64_t rows = present.rows + step;
        while (rows >= 1 && rows <= cells && cells % rows != 0 && ABS(rows - present.rows) < FURTHEST)
            rows += step;
        if (rows >= 1 && rows <= cells && cells % rows == 0)
            g_ptr_array_add(grids, g_strdup_printf("%" PRId64 "x%" PRId64, rows, cells / rows));
    }
}

static GPtrArray *grids_near(const fc_plan *plan, const char *key) {
    const fc_workload *workload = fc_plan_workload(plan);
    fc_job_setup setup = fc_plan_setup(plan);
    const fc_grid *present =
        (const void *)((const char *)setup.settings + fc_setting_named(workload->settings, key)->offset);
    GPtrArray *grids = g_ptr_array_new_with_free_func(g_free);
    if (g_strcmp0(key, workload->ranks_key) == 0 ||
        (!workload->ranks_key && present->rows * present->columns == setup.demand->ranks))
        add_process_grids((double)MAX(present->rows, 1), &setup, grids);
    else
        add_reshaped(*present, grids);
    return grids;
}

/* ---- Turning a knob ---- */

static double number_of(const char *text) {
    double bytes = 0;
    return fc_quantity_parse(text, FC_BYTES, &bytes, NULL) ? bytes : g_ascii_strtod(text, NULL);
}

/* Of a long list of numbers, only those next to the present one are tried. */
static void add_listed(const fc_trials *trials, const fc_value_list *knob, const fc_trial *from,
                       GPtrArray *choices) {
    const fc_value *present = fc_result_setting(fc_plan_outline(from->plan), knob->key);
    bool whole = knob->count <= LONGEST_LIST_TRIED_WHOLE || !present || isnan(present->number);
    g_autofree double *numbers = g_new(double, (size_t)knob->count);
    for (int i = 0; i < knob->count; i++)
        numbers[i] = number_of(knob->values[i]);
    for (int i = 0; i < knob->count; i++) {
        int between = 0;
        for (int j = 0; !whole && j < knob->count; j++)
            between += (numbers[j] - numbers[i]) * (numbers[j] - present->number) < 0;
        if (between < NEIGHBOURS)
            add_turn(trials, from->choice, knob->key, knob->values[i], choices);
    }
}

bool fc_add_turns(const fc_trials *trials, const fc_value_list *knob, const fc_trial *from,
                  GPtrArray *choices, GError **error) {
    const fc_workload *workload = fc_plan_workload(from->plan);
    const fc_named_writer *own = fc_writer_named(fc_search_of(workload)->neighbours, knob->key);
    if (knob->count > 0) {
        add_listed(trials, knob, from, choices);
    } else if (own) {
        return add_proposals(trials, own->write, from, choices, error);
    } else if (fc_is_grid_key(workload, knob->key)) {
        g_autoptr(GPtrArray) grids = grids_near(from->plan, knob->key);
        for (guint i = 0; i < grids->len; i++)
            add_turn(trials, from->choice, knob->key, grids->pdata[i], choices);
    }
    return true;
}

/* Each policy comes first. Leaving slow nodes out pays only with equal shares, which the first policy gives.
 */
bool fc_add_openings(const fc_trials *trials, GPtrArray *choices, GError **error) {
    const fc_trial *start = trials->all->pdata[0];
    const fc_value_list *policies = fc_list_for(fc_list_at(trials->knobs, 0), "balance");
    const fc_value_list *cuts = fc_list_for(fc_list_at(trials->knobs, 0), "leave_out");
    guint first = choices->len;
    for (int i = 0; i < policies->count; i++)
        add_turn(trials, start->choice, policies->key, policies->values[i], choices);
    for (int i = 1; policies->count > 0 && i < cuts->count; i++)
        add_turn(trials, choices->pdata[first], cuts->key, cuts->values[i], choices);
    return add_proposals(trials, fc_search_of(fc_plan_workload(start->plan))->openings, start, choices,
                         error);
}
