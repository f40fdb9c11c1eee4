/* A tuning or an explanation on a page. */
#include "report/chart.h"
#include "report/html_notes.h"
#include "report/study_tables.h"

#include <math.h>

static void draw_finalists(GString *out, const json_t *tuning) {
    const json_t *runs = json_object_get(tuning, "runs");
    bool rated = json_object_get(json_array_get(runs, 0), "gflops");
    bool efficiency = g_str_equal(fc_text_in(tuning, "aim"), "efficiency");
    const char *key = efficiency ? (rated ? "gflops_per_watt" : "energy_j") : rated ? "gflops" : "time_s";
    const char *quantity = efficiency ? (rated ? "efficiency" : "energy") : rated ? "rate" : "time";
    g_autoptr(json_t) rows = json_array();
    double most = 0;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        double value = fc_number_in(run, key) * (rated && !efficiency ? 1e9 : 1);
        most = fmax(most, value);
        json_array_append_new(
            rows, json_pack("{s:o, s:{s:f}}", "name",
                            json_sprintf("row %zu%s", i + 1,
                                         json_is_true(json_object_get(run, "start")) ? ", as given" : ""),
                            "parts", quantity, value));
    }
    fc_axis axis = fc_axis_to(quantity, most, efficiency ? FC_NUMBER : rated ? FC_FLOP_RATE : FC_SECONDS);
    if (efficiency)
        g_strlcpy(axis.unit.text, rated ? "Gflop/s a watt" : "J", sizeof axis.unit.text);
    fc_stacked_bars(out, rows, axis, "The finalists");
}

void fc_html_tuning(GString *out, const json_t *document) {
    const json_t *best = json_array_get(json_object_get(document, "runs"), 0);
    g_autofree char *title = fc_html_title("a tuning", best);
    g_autofree char *answer = fc_tuning_answer(document);
    fc_html_begin(out, title, answer);
    fc_html_run_facts(out, best);
    fc_html(out, "<h2>The finalists</h2>\n");
    fc_html_runs_table(out, fc_tuning_table(document), document);
    fc_html_asides(out, json_object_get(document, "notes"));
    g_autofree char *passed_over = fc_passed_over_note(document);
    if (passed_over)
        fc_html(out, "<p class=\"aside\">%s</p>\n", passed_over);
    draw_finalists(out, document);
    fc_html_run_details(out, best);
    fc_html_end(out);
}

static void draw_gains(GString *out, const json_t *gains) {
    g_autoptr(json_t) rows = json_array();
    double least = 0;
    double most = 0.1;
    fc_html(out, "<h2>What would help, most first</h2>\n<ol>\n");
    for (size_t i = 0; i < json_array_size(gains); i++) {
        const json_t *entry = json_array_get(gains, i);
        const char *type = fc_text_in(entry, "node_type");
        fc_html(out, "<li>%s</li>\n", fc_text_in(entry, "sentence"));
        json_array_append_new(rows,
                              json_pack("{s:o, s:{s:f}}", "name",
                                        json_sprintf("%zu. %s%s%s", i + 1, fc_text_in(entry, "resource"),
                                                     type ? ", " : "", type ? type : ""),
                                        "parts", "gain", fc_number_in(entry, "gain")));
        least = fmin(least, fc_number_in(entry, "gain"));
        most = fmax(most, fc_number_in(entry, "gain"));
    }
    g_string_append(out, "</ol>\n");
    fc_stacked_bars(out, rows, fc_percent_axis("gain in speed", least, most), "The gain from each change");
}

static const char *surest_help(const json_t *gains) {
    for (size_t i = 0; i < json_array_size(gains); i++) {
        const json_t *entry = json_array_get(gains, i);
        if (fc_number_in(entry, "gain") > 0 && json_is_false(json_object_get(entry, "within_noise")))
            return fc_text_in(entry, "sentence");
    }
    return "None of the changes that were tried would clearly help.";
}

void fc_html_explanation(GString *out, const json_t *document) {
    const json_t *run = json_array_get(json_object_get(document, "runs"), 0);
    const json_t *gains = json_object_get(document, "gains");
    g_autofree char *title = fc_html_title("an explanation", run);
    g_autofree char *figure = fc_run_figure(run);
    g_autofree char *answer =
        g_strdup_printf("The run %s %s. %s", json_object_get(run, "gflops") ? "reaches" : "takes", figure,
                        surest_help(gains));
    g_autofree char *path = fc_path_answer(run);
    fc_html_begin(out, title, answer);
    fc_html_run_facts(out, run);
    draw_gains(out, gains);
    g_autofree char *noise = fc_noise_answer(document);
    fc_html(out, "<p class=\"aside\">%s</p>\n<h2>The critical path</h2>\n<p>%s</p>\n", noise, path);
    fc_html_table(out, fc_critical_path_table(run));
    fc_html_table(out, fc_waits_table(run));
    fc_html_run_details(out, run);
    fc_html_end(out);
}
