/* Seeds come in two rounds. The first may end the matter only at a confidence of 99 %, and the second has
 * 97.5 %. So the two together miss in at most 3.5 % of studies if times are normal, which leaves room within
 * 5 % for those of a chaotic run, which are not quite. */
#include "study/seeds.h"

#include "base/statistics.h"

#include <math.h>

enum { FEW = 3, MANY = 8 };

/* A margin that is not worth more runs. */
static const double narrow = 0.001;

static double student_for(int seeds) {
    return fc_student(seeds == FEW ? 0.99 : 0.975, seeds - 1);
}

/* ---- Running them ---- */

fc_result *fc_simulate_shifted(fc_crew *crew, fc_plan *plan, bool exact, int shift, GError **error) {
    if (shift > 0 && !fc_plan_setup(plan).varies)
        return NULL;
    fc_result *run = fc_crew_simulate(
        crew, plan, &(fc_run_options){.exact = exact, .summary = true, .seed_shift = shift}, error);
    if (!run && shift > 0)
        g_prefix_error(error,
                       "with seed=%.0f: ", fc_result_setting(fc_plan_outline(plan), "seed")->number + shift);
    return run;
}

int fc_further_seeds(const fc_plan *plan) {
    return fc_plan_setup(plan).varies ? (FEW + MANY) / 2 - 1 : 0;
}

void fc_seeds_add(fc_seeds *seeds, const fc_result *run) {
    if (!seeds->runs) {
        seeds->runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
        seeds->made = g_ptr_array_new_with_free_func((GDestroyNotify)fc_result_free);
    }
    GPtrArray *runs = g_ptr_array_new();
    g_ptr_array_add(runs, (void *)run);
    g_ptr_array_add(seeds->runs, runs);
}

void fc_seeds_clear(fc_seeds *seeds) {
    g_clear_pointer(&seeds->runs, g_ptr_array_unref);
    g_clear_pointer(&seeds->made, g_ptr_array_unref);
}

static GPtrArray *runs_of(const fc_seeds *seeds, int index) {
    return seeds->runs->pdata[index];
}

static fc_result *run_of(const fc_seeds *seeds, int index, int shift) {
    return runs_of(seeds, index)->pdata[shift];
}

static bool take_the_same_times(const fc_result *run, const fc_result *other) {
    bool same = run->time_s == other->time_s && run->breakdown_s.count == other->breakdown_s.count;
    for (int i = 0; same && i < run->breakdown_s.count; i++)
        same = run->breakdown_s.items[i].value ==
               fc_figure_named(other->breakdown_s, run->breakdown_s.items[i].name);
    return same;
}

/* Whether the first round has shown that seeds change nothing, not even a wait off the critical path. */
static bool is_fixed(const fc_seeds *seeds, int index) {
    bool fixed = runs_of(seeds, index)->len >= FEW;
    for (int shift = 1; fixed && shift < FEW; shift++)
        fixed = take_the_same_times(run_of(seeds, index, 0), run_of(seeds, index, shift));
    return fixed;
}

typedef struct {
    int index, shift;
} missing_run;

typedef struct {
    const fc_seeds *seeds;
    const GArray *missing;
} seed_order;

static fc_result *make_missing(const void *argument, int position, GError **error) {
    const seed_order *order = argument;
    missing_run wanted = g_array_index(order->missing, missing_run, position);
    return order->seeds->task(order->seeds->argument, wanted.index, wanted.shift, error);
}

static void list_missing(const fc_seeds *seeds, int index, int count, GArray *missing) {
    for (int shift = (int)runs_of(seeds, index)->len; shift < count; shift++) {
        if (is_fixed(seeds, index))
            g_ptr_array_add(runs_of(seeds, index), run_of(seeds, index, 0));
        else
            g_array_append_vals(missing, &(missing_run){index, shift}, 1);
    }
}

/* Brings the reference, and the cases if there are any, up to so many seeds. */
static bool extend(fc_seeds *seeds, int reference, const GArray *cases, int count, GError **error) {
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(missing_run));
    list_missing(seeds, reference, count, missing);
    for (guint i = 0; cases && i < cases->len; i++)
        list_missing(seeds, g_array_index(cases, int, i), count, missing);
    g_autoptr(GPtrArray) made = fc_crew_run(
        seeds->crew,
        (fc_crew_order){make_missing, &(seed_order){seeds, missing}, (int)missing->len, seeds->each_s},
        error);
    for (guint i = 0; made && i < missing->len; i++) {
        int index = g_array_index(missing, missing_run, i).index;
        g_ptr_array_add(runs_of(seeds, index), made->pdata[i] ? made->pdata[i] : run_of(seeds, index, 0));
        g_ptr_array_add(seeds->made, g_steal_pointer(&made->pdata[i]));
    }
    return made != NULL;
}

/* ---- Judging them ---- */

/* The logarithms of a case's scores over those of the reference: with the same seed, or with its own. */
static fc_spread log_ratios(const fc_seeds *seeds, int reference, int index, int count, bool paired) {
    g_autoptr(GArray) ratios = fc_samples_new();
    for (int shift = 0; shift < count; shift++)
        fc_samples_add(ratios, log1p(fc_gain_between(run_of(seeds, reference, paired ? shift : 0),
                                                     run_of(seeds, index, shift), seeds->score, 0)
                                         .gain));
    return fc_spread_of(ratios);
}

bool fc_seeds_noise(fc_seeds *seeds, int index, double enough, fc_gain *noise, GError **error) {
    for (int count = FEW;; count = MANY) {
        if (!extend(seeds, index, NULL, count, error))
            return false;
        /* Two seeds differ by sqrt(2) standard deviations. */
        double apart = student_for(count) * M_SQRT2 * log_ratios(seeds, index, index, count, false).deviation;
        *noise = (fc_gain){0, expm1(apart), is_fixed(seeds, index) ? 1 : count};
        if (count == MANY || noise->margin <= fmax(enough, narrow))
            return true;
    }
}

/* Returns whether more seeds would tell little more. */
static bool judge_pair(const fc_seeds *seeds, int reference, int index, int count, fc_gain *gain) {
    fc_spread spread = log_ratios(seeds, reference, index, count, true);
    double of_seeds = expm1(student_for(count) * spread.deviation / sqrt(count));
    double of_approximations =
        hypot(fc_run_error(run_of(seeds, reference, 0)), fc_run_error(run_of(seeds, index, 0)));
    *gain = (fc_gain){expm1(spread.mean), exp(spread.mean) * hypot(of_seeds, of_approximations),
                      is_fixed(seeds, reference) && is_fixed(seeds, index) ? 1 : count};
    /* Runs with approximations are the long ones, and no seed takes those out of the margin. */
    return of_seeds <= fmax(fmax(narrow, 2 * of_approximations), fabs(spread.mean) / 20) &&
           (of_seeds <= fmax(narrow, of_approximations) || fc_gain_is_clear(*gain) ||
            fabs(gain->gain) < of_approximations);
}

bool fc_seeds_pair(fc_seeds *seeds, int reference, const GArray *cases, fc_gain *gains, GError **error) {
    g_autoptr(GArray) open = g_array_copy((GArray *)cases);
    for (int count = FEW; open->len > 0 && count <= MANY; count += MANY - FEW) {
        if (!extend(seeds, reference, open, count, error))
            return false;
        for (guint i = open->len; i-- > 0;) {
            int index = g_array_index(open, int, i);
            if (judge_pair(seeds, reference, index, count, &gains[index]))
                g_array_remove_index(open, i);
        }
    }
    return true;
}

typedef struct {
    double behind;
    int index;
} rival;

/* The nearest first. */
static GArray *rivals_of(const fc_seeds *seeds, int leader) {
    GArray *rivals = g_array_new(FALSE, FALSE, sizeof(rival));
    for (int i = 0; i < (int)seeds->runs->len; i++) {
        fc_gain gain = fc_gain_between(run_of(seeds, leader, 0), run_of(seeds, i, 0), seeds->score, 0);
        g_array_append_vals(rivals, &(rival){-gain.gain, i}, i != leader);
    }
    g_array_sort(rivals, fc_by_leading_double);
    return rivals;
}

/* A rival may be noisier than the leader, so a near one is in doubt even if the leader is quiet. Once one has
 * tied, those behind it are judged by the leader's noise alone. */
bool fc_seeds_rank(fc_seeds *seeds, int leader, fc_gain *gains, GError **error) {
    enum { AT_A_TIME = 4 };
    const double near = 0.05;
    const fc_result *first = run_of(seeds, leader, 0);
    g_autoptr(GArray) rivals = rivals_of(seeds, leader);
    double lead = rivals->len > 0 ? g_array_index(rivals, rival, 0).behind : 0;
    fc_gain noise;
    if (!fc_seeds_noise(seeds, leader, fmax(lead / 2, fc_run_error(first)), &noise, error))
        return false;
    for (int i = 0; i < (int)seeds->runs->len; i++)
        gains[i] = fc_gain_between(first, run_of(seeds, i, 0), seeds->score, noise.margin);
    bool tied = false;
    for (guint start = 0; !tied && start < rivals->len; start += AT_A_TIME) {
        guint end = MIN(start + AT_A_TIME, rivals->len);
        g_autoptr(GArray) doubted = g_array_new(FALSE, FALSE, sizeof(int));
        for (guint i = start; i < end; i++) {
            int index = g_array_index(rivals, rival, i).index;
            bool may_part =
                fc_gain_is_clear(fc_gain_between(first, run_of(seeds, index, 0), seeds->score, 0));
            if (may_part && (!fc_gain_is_clear(gains[index]) || (start == 0 && -gains[index].gain < near)))
                g_array_append_val(doubted, index);
        }
        if (!fc_seeds_pair(seeds, leader, doubted, gains, error))
            return false;
        for (guint i = start; i < end; i++)
            tied = tied || !fc_gain_is_clear(gains[g_array_index(rivals, rival, i).index]);
    }
    return true;
}
