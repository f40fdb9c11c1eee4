/* What a study found, in sentences that claim no more than it shows. */
#include "report/study_tables.h"

#include <math.h>

fc_label fc_run_figure(const fc_result *run) {
    return isnan(run->gflops) ? fc_seconds(run->time_s) : fc_rate(run->gflops);
}

/* ---- Sweeps and batches ---- */

static void append_problems(GString *answer, const GPtrArray *keys, const char *noun) {
    g_string_append_printf(answer, "The %ss solve different problems: they differ in", noun);
    for (guint i = 0; i < keys->len; i++)
        g_string_append_printf(answer, "%s%s",
                               i == 0              ? " "
                               : i + 1 < keys->len ? ", "
                                                   : " and ",
                               (const char *)keys->pdata[i]);
    g_string_append(answer, ". ");
}

static void append_span(GString *answer, const fc_runs *runs) {
    double least_s = INFINITY;
    double most_s = 0;
    for (guint i = 0; i < runs->len; i++) {
        least_s = fmin(least_s, fc_run_at(runs, i)->result->time_s);
        most_s = fmax(most_s, fc_run_at(runs, i)->result->time_s);
    }
    g_string_append_printf(answer, "They take from %s to %s, and are not ranked.", fc_seconds(least_s).text,
                           fc_seconds(most_s).text);
}

/* The swept values that all the leaders have, as words. */
static char *values_in_common(const fc_ranking *ranking) {
    g_autoptr(fc_values) common = NULL;
    for (guint i = 0; i < ranking->leaders->len; i++) {
        const fc_values *point =
            fc_run_at(ranking->runs, (guint)g_array_index(ranking->leaders, int, i))->point;
        common = common ? common : fc_values_copy(point);
        fc_values_intersect(common, point);
    }
    return fc_values_text(common);
}

char *fc_ranking_answer(const fc_ranking *ranking, guint failed, const char *noun) {
    const fc_runs *runs = ranking->runs;
    guint leaders = ranking->leaders->len;
    if (runs->len == 0)
        return g_strdup("Every point failed.");
    fc_label count = fc_thousands(runs->len);
    fc_label figure = fc_run_figure(fc_first_run(ranking)->result);
    g_autofree char *point = values_in_common(ranking);
    GString *answer = g_string_new(NULL);
    if (ranking->problem_keys->len > 0)
        append_problems(answer, ranking->problem_keys, noun);
    if (runs->len == 1)
        g_string_append_printf(answer, "The only %s %sgives %s", noun, failed > 0 ? "that ran " : "",
                               figure.text);
    else if (leaders == 0)
        append_span(answer, runs);
    else if (leaders == runs->len)
        g_string_append_printf(answer, "All %s %ss tie, within their noise, at about %s", count.text, noun,
                               figure.text);
    else if (leaders > 1)
        g_string_append_printf(answer, "Of %s %ss, %s tie for the lead, within their noise, at about %s",
                               count.text, noun, fc_thousands(leaders).text, figure.text);
    else
        g_string_append_printf(answer, "The %s of %s %ss is %s",
                               ranking->problem_keys->len > 0 || !*point ? "highest rate" : "best",
                               count.text, noun, figure.text);
    if (leaders > 0)
        g_string_append_printf(answer, "%s%s.", *point ? ", with " : "", point);
    if (failed > 0)
        g_string_append_printf(answer, " %u failed.", failed);
    return g_string_free(answer, FALSE);
}

/* ---- Tunings ---- */

static void append_restrictions(GString *answer, const GPtrArray *finalists) {
    const fc_trial *best = finalists->pdata[0];
    if (best->stock->len == 0)
        return;
    const char *program = fc_plan_workload(best->plan)->search->program;
    g_string_append_printf(answer, " This set-up needs a vendor %s that supports", program);
    for (guint i = 0; i < best->stock->len; i++) {
        const char *key = fc_value_at(best->stock, i)->name;
        const char *value = fc_restricted_value(best, key);
        if (!g_str_equal(value, "any")) /* a key that this set-up leaves open asks for nothing */
            g_string_append_printf(answer, "%s %s=%s", i > 0 ? " and" : "", key, value);
    }
    guint stock = 1;
    while (stock < finalists->len && fc_trial_at(finalists, stock)->stock->len > 0)
        stock++;
    if (stock < finalists->len)
        g_string_append_printf(answer, "; stock %s reaches %s", program,
                               fc_run_figure(fc_trial_at(finalists, stock)->run).text);
    g_string_append_c(answer, '.');
}

static void append_gain_over_start(GString *answer, const fc_tuning *tuning) {
    const fc_trial *start = tuning->trials.all->pdata[0];
    double kept = 1 + start->gain.gain;
    if (start == tuning->finalists->pdata[0])
        g_string_append(answer, ", with the job as given.");
    else if (start->tied)
        g_string_append(answer, ", which is no clear gain over the job as given.");
    else
        g_string_append_printf(answer, ", %s better than the job as given.",
                               fc_percentage(1 / kept - 1, start->gain.margin / kept / kept).text);
}

char *fc_tuning_answer(const fc_tuning *tuning) {
    const fc_result *first = fc_run_at(tuning->runs, 0)->result;
    guint screened = tuning->trials.all->len;
    int tied = 0;
    for (guint i = 0; i < tuning->finalists->len; i++)
        tied += fc_trial_at(tuning->finalists, i)->tied;
    fc_label figure = fc_run_figure(first);
    GString *answer = g_string_new(NULL);
    if (screened == 1)
        g_string_printf(answer, "The only candidate set-up gives %s", figure.text);
    else if (tied > 0)
        g_string_printf(answer, "Of %u set-ups, %d finalists tie within their noise. The first gives %s",
                        screened, tied + 1, figure.text);
    else if (tuning->trials.aim == FC_AIM_EFFICIENCY)
        g_string_printf(answer, "The most efficient of %u set-ups gives %s", screened, figure.text);
    else if (!isnan(first->gflops))
        g_string_printf(answer, "The highest rate of %u set-ups is %s", screened, figure.text);
    else
        g_string_printf(answer, "The fastest of %u set-ups takes %s", screened, figure.text);
    if (!isnan(first->gflops_per_watt))
        g_string_append_printf(answer, " at %.3g Gflop/s per watt", first->gflops_per_watt);
    append_gain_over_start(answer, tuning);
    append_restrictions(answer, tuning->finalists);
    if (tuning->trials.ran_out)
        g_string_append(answer, " The budget ran out, so a larger --budget may find a better set-up.");
    return g_string_free(answer, FALSE);
}

char *fc_passed_over_note(const fc_tuning *tuning) {
    const GPtrArray *passed_over = tuning->trials.passed_over;
    if (passed_over->len == 0)
        return NULL;
    g_autofree char *words = fc_values_text(passed_over->pdata[0]);
    return g_strdup_printf("Skipped %u set-ups that are slow to simulate, such as %s. To start the search "
                           "from such values, give them on the command line.",
                           passed_over->len, words);
}

/* ---- Explanations ---- */

char *fc_advice_sentence(const fc_advice *advice) {
    fc_gain gain = advice->gain;
    const char *what = advice->change->what;
    if (fc_gain_is_clear(gain))
        return g_strdup_printf("%s would make it %s %s.", what,
                               fc_percentage(fabs(gain.gain), gain.margin).text,
                               gain.gain > 0 ? "faster" : "slower");
    fc_label figure = fc_percentage(gain.gain, gain.margin);
    return g_str_equal(figure.text, "0.0 %")
               ? g_strdup_printf("%s would make no clear difference.", what)
               : g_strdup_printf("%s would make no clear difference: %s.", what, figure.text);
}

char *fc_noise_answer(fc_gain noise) {
    double percent = 100 * noise.margin;
    if (noise.seeds > 1)
        return g_strdup_printf("Another seed, or a small shift in timing, may move the time by up to %.2f "
                               "%%, judged from %d seeds. This figure and the margins are 95 %% intervals.",
                               percent, noise.seeds);
    return percent < 0.005
               ? g_strdup("The seed changes nothing.")
               : g_strdup_printf("The seed changes nothing, but a small shift in timing moves the "
                                 "time by %.2f %%.",
                                 percent);
}

char *fc_path_answer(const fc_result *run) {
    const fc_path_part *part = run->critical_path.items;
    const fc_node_share *node = run->critical_nodes.items;
    const fc_node_share *awaited = run->awaited_nodes.items;
    GString *answer = g_string_new(NULL);
    if (run->critical_path.count > 0)
        g_string_printf(answer,
                        "The largest part of the critical path, %.0f %%, is '%s' on the ranks of kind [%s].",
                        100 * part->time_s / run->time_s, part->activity, part->kind);
    if (run->critical_nodes.count > 0 && run->nodes > 1)
        g_string_append_printf(answer, " Node %d has the largest share of the critical path, %.1f %%.",
                               (int)node->node, 100 * node->share);
    if (run->awaited_nodes.count > 0 && run->nodes > 1)
        g_string_append_printf(
            answer, " Node %d is waited for most: it causes %.1f %% of all waiting for late ranks.",
            (int)awaited->node, 100 * awaited->share);
    return g_string_free(answer, FALSE);
}
