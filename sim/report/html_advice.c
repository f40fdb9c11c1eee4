/* A tuning or an explanation on a page. */
#include "report/chart.h"
#include "report/study_tables.h"

#include <math.h>

static void draw_finalists(GString *out, const fc_tuning *tuning) {
    bool rated = !isnan(fc_run_at(tuning->runs, 0)->result->gflops);
    bool efficiency = tuning->trials.aim == FC_AIM_EFFICIENCY;
    const char *key = efficiency ? (rated ? "gflops_per_watt" : "energy_j") : rated ? "gflops" : "time_s";
    const char *quantity = efficiency ? (rated ? "efficiency" : "energy") : rated ? "rate" : "time";
    g_autoptr(json_t) rows = json_array();
    double most = 0;
    for (guint i = 0; i < tuning->finalists->len; i++) {
        const fc_trial *trial = tuning->finalists->pdata[i];
        double value = fmax(fc_result_figure(trial->run, key), 0) * (rated && !efficiency ? 1e9 : 1);
        most = fmax(most, value);
        json_array_append_new(
            rows, json_pack("{s:o, s:{s:f}}", "name",
                            json_sprintf("row %u%s", i + 1, fc_is_start(tuning, trial) ? ", as given" : ""),
                            "parts", quantity, value));
    }
    fc_axis axis = fc_axis_to(quantity, most, efficiency ? FC_NUMBER : rated ? FC_FLOP_RATE : FC_SECONDS);
    if (efficiency)
        g_strlcpy(axis.unit.text, rated ? "Gflop/s a watt" : "J", sizeof axis.unit.text);
    fc_stacked_bars(out, rows, axis, "The finalists");
}

void fc_html_tuning(GString *out, const fc_tuning *tuning) {
    const fc_result *best = fc_run_at(tuning->runs, 0)->result;
    g_autofree char *title = fc_html_title("a tuning", best);
    g_autofree char *answer = fc_tuning_answer(tuning);
    g_autofree char *passed_over = fc_passed_over_note(tuning);
    fc_html_begin(out, title, answer);
    fc_html_run_facts(out, best);
    fc_html(out, "<h2>The finalists</h2>\n");
    fc_html_runs_table(out, fc_tuning_table(tuning), tuning->runs);
    fc_html_asides(out, tuning->notes);
    fc_html_aside(out, passed_over);
    draw_finalists(out, tuning);
    fc_html_run_details(out, best);
    fc_html_end(out);
}

static void draw_gains(GString *out, const GArray *all) {
    g_autoptr(json_t) rows = json_array();
    double least = 0;
    double most = 0.1;
    fc_html(out, "<h2>What would help, most first</h2>\n<ol>\n");
    for (guint i = 0; i < all->len; i++) {
        const fc_advice *advice = &g_array_index(all, fc_advice, i);
        const char *type = advice->change->node_type;
        g_autofree char *sentence = fc_advice_sentence(advice);
        fc_html(out, "<li>%s</li>\n", sentence);
        json_array_append_new(rows, json_pack("{s:o, s:{s:f}}", "name",
                                              json_sprintf("%u. %s%s%s", i + 1, advice->change->resource,
                                                           type ? ", " : "", type ? type : ""),
                                              "parts", "gain", advice->gain.gain));
        least = fmin(least, advice->gain.gain);
        most = fmax(most, advice->gain.gain);
    }
    g_string_append(out, "</ol>\n");
    fc_stacked_bars(out, rows, fc_percent_axis("gain in speed", least, most), "The gain from each change");
}

static char *surest_help(const GArray *all) {
    for (guint i = 0; i < all->len; i++) {
        const fc_advice *advice = &g_array_index(all, fc_advice, i);
        if (advice->gain.gain > 0 && fc_gain_is_clear(advice->gain))
            return fc_advice_sentence(advice);
    }
    return g_strdup("None of the changes that were tried would clearly help.");
}

void fc_html_explanation(GString *out, const fc_explanation *explanation) {
    const fc_result *run = explanation->run;
    g_autofree char *title = fc_html_title("an explanation", run);
    g_autofree char *help = surest_help(explanation->advice);
    g_autofree char *answer = g_strdup_printf("The run %s %s. %s", isnan(run->gflops) ? "takes" : "reaches",
                                              fc_run_figure(run).text, help);
    g_autofree char *noise = fc_noise_answer(explanation->noise);
    g_autofree char *path = fc_path_answer(run);
    fc_html_begin(out, title, answer);
    fc_html_run_facts(out, run);
    draw_gains(out, explanation->advice);
    fc_html_aside(out, noise);
    fc_html(out, "<h2>The critical path</h2>\n<p>%s</p>\n", path);
    fc_html_table(out, fc_critical_path_table(run));
    fc_html_table(out, fc_waits_table(run));
    fc_html_run_details(out, run);
    fc_html_end(out);
}
