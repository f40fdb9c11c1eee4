/* What flopcast couple found, as text and as a page. */
#include "base/statistics.h"
#include "base/text.h"
#include "validate/report/reports.h"

#include <math.h>

enum { MOST_CHARTS = 12, MOST_TRANSITIONS = 40, LEFT = 62 };

static json_t *seconds(const json_t *object, const char *key) {
    return json_string(json_object_get(object, key) ? fc_seconds(fc_number_in(object, key)).text : "-");
}

static json_t *percent(const json_t *object, const char *key) {
    return json_object_get(object, key) ? json_sprintf("%+.1f %%", 100 * fc_number_in(object, key))
                                        : json_string("-");
}

static json_t *runs_of(const json_t *document, const json_t *loop) {
    json_t *own = json_array();
    const json_t *runs = json_object_get(document, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (json_equal(json_object_get(json_array_get(runs, i), "workload"),
                       json_object_get(loop, "workload")))
            json_array_append(own, json_array_get(runs, i));
    return own;
}

static bool has_machines(const json_t *runs) {
    const json_t *first = json_object_get(json_array_get(runs, 0), "settings");
    const json_t *last = json_object_get(json_array_get(runs, json_array_size(runs) - 1), "settings");
    return g_strcmp0(fc_text_or(first, "machine", NULL), fc_text_or(last, "machine", NULL)) != 0;
}

/* "ranks=2 size=64", with the machine only where there are several. A `series` has all sizes. */
static char *name_of(const json_t *point, const json_t *runs, bool series) {
    GString *name = g_string_new(NULL);
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)point, key, value) {
        g_autofree char *text = fc_value_text(value);
        bool is_implied = (g_str_equal(key, "bytes") && (series || json_object_get(point, "size"))) ||
                          (g_str_equal(key, "size") && series) ||
                          (g_str_equal(key, "machine") && !has_machines(runs));
        if (!is_implied)
            g_string_append_printf(name, "%s%s=%s", name->len > 0 ? " " : "", key, text);
    }
    return g_string_free(name, FALSE);
}

static void add_errors(GString *out, const json_t *runs, bool reused) {
    g_autoptr(GArray) coupled = fc_samples_new();
    g_autoptr(GArray) summed = fc_samples_new();
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        if (json_object_get(run, "error") && (json_object_get(run, "reused") != NULL) == reused) {
            fc_samples_add(coupled, fabs(fc_number_in(run, "error")));
            fc_samples_add(summed, fabs(fc_number_in(run, "sum_error")));
        }
    }
    if (coupled->len > 0)
        g_string_append_printf(
            out,
            " At %u point%s %s, the median absolute error is %.1f %%, against %.1f %% for the plain sum.",
            coupled->len, fc_plural(coupled->len), reused ? "with reused couplings" : "with timed chains",
            100 * fc_median(coupled), 100 * fc_median(summed));
}

static char *answer_of(const json_t *loop, const json_t *runs) {
    const json_t *first = json_array_get(runs, 0);
    size_t classes = json_array_size(json_object_get(loop, "classes"));
    GString *out = g_string_new(NULL);
    if (json_array_size(runs) == 1)
        g_string_printf(
            out, "One iteration takes %s with coupling; the plain sum of its kernels' times is %s.",
            fc_seconds(fc_number_in(first, "time_s")).text, fc_seconds(fc_number_in(first, "sum_s")).text);
    else
        g_string_printf(out, "The %zu points of %s fall into %zu class%s.", json_array_size(runs),
                        *fc_text_in(loop, "workload") ? fc_text_in(loop, "workload") : "the loop", classes,
                        classes == 1 ? "" : "es");
    add_errors(out, runs, false);
    add_errors(out, runs, true);
    return g_string_free(out, FALSE);
}

static json_t *origin_of(const json_t *run, const json_t *runs) {
    const json_t *reused = json_object_get(run, "reused");
    g_autofree char *nearest = reused ? name_of(json_object_get(reused, "nearest"), runs, false) : NULL;
    return reused ? json_sprintf("reused from %s%s", nearest,
                                 json_is_true(json_object_get(reused, "beyond_range"))
                                     ? "; beyond the measured range"
                                     : "")
                  : json_string("its own");
}

static json_t *points_table(const json_t *runs) {
    json_t *table = json_pack("[[sssssssss]]", "point", "data per rank", "coupled", "plain sum", "measured",
                              "error", "sum's error", "class", "values");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        const json_t *point = json_object_get(run, "settings");
        g_autofree char *name = name_of(point, runs, false);
        json_array_append_new(
            table, json_pack("[ssooooooo]", name,
                             json_object_get(point, "bytes")
                                 ? fc_quantity(fc_number_in(point, "bytes"), FC_BYTES).text
                                 : "-",
                             seconds(run, "time_s"), seconds(run, "sum_s"), seconds(run, "measured_s"),
                             percent(run, "error"), percent(run, "sum_error"),
                             json_sprintf("%d", (int)fc_count_in(run, "class")), origin_of(run, runs)));
    }
    return table;
}

/* A row for each point, and a column for each of its chains or kernels. */
static json_t *values_table(const json_t *runs, bool of_chains) {
    const char *list = of_chains ? "chains" : "kernels";
    json_t *table = json_pack("[[s]]", of_chains ? "Coupling (spread)" : "Coefficients");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *entries = json_object_get(json_array_get(runs, i), list);
        g_autofree char *name = name_of(json_object_get(json_array_get(runs, i), "settings"), runs, false);
        json_t *row = json_pack("[s]", name);
        for (size_t j = 0; j < json_array_size(entries); j++) {
            const json_t *entry = json_array_get(entries, j);
            if (i == 0)
                json_array_append(json_array_get(table, 0),
                                  json_object_get(entry, of_chains ? "chain" : "name"));
            json_array_append_new(
                row, fc_number_or(entry, "spread", 0) > 0
                         ? json_sprintf("%.3f (%.2f)", fc_number_in(entry, "coupling"),
                                        fc_number_in(entry, "spread"))
                         : json_sprintf("%.4f", fc_number_in(entry, of_chains ? "coupling" : "coefficient")));
        }
        json_array_append_new(table, row);
    }
    return table;
}

static json_t *findings_of(const json_t *loop, const json_t *runs) {
    json_t *sentences = json_array();
    const json_t *transitions = json_object_get(loop, "transitions");
    for (size_t i = 0; i < MIN(json_array_size(transitions), MOST_TRANSITIONS); i++) {
        const json_t *transition = json_array_get(transitions, i);
        g_autofree char *from = name_of(json_object_get(transition, "from"), runs, false);
        g_autofree char *to = name_of(json_object_get(transition, "to"), runs, false);
        fc_note(sentences, "A transition along %s, from %s to %s: the coupling of %s changes by %+.2f.",
                fc_text_in(transition, "along"), from, to, fc_text_in(transition, "chain"),
                fc_number_in(transition, "change"));
    }
    if (json_array_size(transitions) > MOST_TRANSITIONS)
        fc_note(sentences, "--json lists all %zu transitions.", json_array_size(transitions));
    const json_t *next = json_object_get(loop, "measure_next");
    g_autofree char *point = next ? name_of(json_object_get(next, "point"), runs, false) : NULL;
    if (next)
        fc_note(sentences, "Measure the chains next at %s: %s.", point, fc_text_in(next, "reason"));
    return sentences;
}

void fc_text_coupling(GString *out, const json_t *document) {
    const json_t *loops = json_object_get(document, "loops");
    for (size_t i = 0; i < json_array_size(loops); i++) {
        g_autoptr(json_t) runs = runs_of(document, json_array_get(loops, i));
        g_autoptr(json_t) findings = findings_of(json_array_get(loops, i), runs);
        g_autofree char *answer = answer_of(json_array_get(loops, i), runs);
        g_string_append(out, i > 0 ? "\n" : "");
        fc_text_wrap(out, "", answer);
        g_string_append_c(out, '\n');
        if (json_array_size(runs) > 1)
            fc_text_grid(out, points_table(runs), false);
        fc_text_grid(out, values_table(runs, true), true);
        fc_text_grid(out, values_table(runs, false), true);
        fc_text_items(out, "", findings);
    }
}

/* ---- The page ---- */

/* All of a loop's charts have the same axes. */
static fc_chart chart_for(GString *out, const json_t *runs) {
    bool in_bytes = json_object_get(json_object_get(json_array_get(runs, 0), "settings"), "bytes");
    fc_chart chart = {out,
                      {in_bytes ? "data per rank" : "size / ranks", {""}, 1, INFINITY, 0, true},
                      {"coupling", {""}, 1, 0.9, 1.1},
                      LEFT,
                      190};
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *chains = json_object_get(json_array_get(runs, i), "chains");
        chart.x.least = fmin(chart.x.least, fc_number_in(json_array_get(runs, i), "data") / 2);
        chart.x.most = fmax(chart.x.most, fc_number_in(json_array_get(runs, i), "data") * 2);
        for (size_t j = 0; j < json_array_size(chains); j++) {
            chart.y.least = fmin(chart.y.least, 0.97 * fc_number_in(json_array_get(chains, j), "coupling"));
            chart.y.most = fmax(chart.y.most, 1.03 * fc_number_in(json_array_get(chains, j), "coupling"));
        }
    }
    chart.x.unit = in_bytes ? (fc_label){"MB"} : chart.x.unit;
    chart.x.factor = in_bytes ? 1e6 : 1;
    return chart;
}

static void mark_caches(const fc_chart *chart, const json_t *caches) {
    for (size_t level = 0; level < json_array_size(caches) && *chart->x.unit.text; level++) {
        double bytes = json_number_value(json_array_get(caches, level));
        if (bytes > chart->x.least && bytes < chart->x.most)
            fc_html(chart->out,
                    "<path d=\"M%.1f %.1fv%.1f\" stroke=\"#566372\" stroke-dasharray=\"4 3\"/><text "
                    "x=\"%.1f\" y=\"%.1f\">L%zu, %s</text>\n",
                    fc_chart_x(chart, bytes), fc_chart_y(chart, chart->y.most), chart->height,
                    fc_chart_x(chart, bytes) + 4, fc_chart_y(chart, chart->y.most) + 11, level + 1,
                    fc_quantity(bytes, FC_BYTES).text);
    }
}

/* Measured values are joined and filled, and reused ones are rings. */
static void draw_chain(const fc_chart *chart, const json_t *runs, size_t first, size_t end, size_t chain) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = first; i < end; i++) {
        const json_t *run = json_array_get(runs, i);
        const json_t *entry = json_array_get(json_object_get(run, "chains"), chain);
        double x = fc_chart_x(chart, fc_number_in(run, "data"));
        double y = fc_chart_y(chart, fc_number_in(entry, "coupling"));
        if (!json_object_get(run, "reused"))
            g_string_append_printf(line, "%.1f,%.1f ", x, y);
        fc_html(chart->out,
                "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\" stroke=\"%s\" fill=\"%s\"><title>%s: %.3f, class "
                "%d</title></circle>\n",
                x, y, fc_colour(chain), json_object_get(run, "reused") ? "none" : fc_colour(chain),
                fc_text_in(entry, "chain"), fc_number_in(entry, "coupling"), (int)fc_count_in(run, "class"));
    }
    fc_html(chart->out, "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\" points=\"%s\"/>\n",
            fc_colour(chain), line->str);
}

static char *series_of(const json_t *runs, size_t index) {
    return name_of(json_object_get(json_array_get(runs, index), "settings"), runs, true);
}

static void draw_series(GString *out, const json_t *runs, const json_t *caches) {
    const json_t *chains = json_object_get(json_array_get(runs, 0), "chains");
    g_autoptr(json_t) names = json_array();
    for (size_t i = 0; i < json_array_size(chains); i++)
        json_array_append(names, json_object_get(json_array_get(chains, i), "chain"));
    fc_html(out, "<p class=\"aside\">Below 1, a chain's kernels run faster together than alone. Hollow "
                 "circles are reused values, and dashed lines mark the cache sizes.</p>\n");
    fc_legend(out, names);
    fc_chart chart = chart_for(out, runs);
    for (size_t first = 0, end = 0, drawn = 0; first < json_array_size(runs) && drawn < MOST_CHARTS;
         first = end, drawn++) {
        g_autofree char *series = series_of(runs, first);
        for (bool same = true; same && ++end < json_array_size(runs);) {
            g_autofree char *next = series_of(runs, end);
            same = g_str_equal(series, next);
        }
        fc_html(out, "<h3>%s</h3>\n", series);
        fc_chart_begin(&chart, "Coupling against the data per rank");
        mark_caches(&chart, caches);
        for (size_t chain = 0; chain < json_array_size(chains); chain++)
            draw_chain(&chart, runs, first, end, chain);
        fc_chart_end(&chart);
    }
}

void fc_html_coupling(GString *out, const json_t *document) {
    const json_t *loops = json_object_get(document, "loops");
    for (size_t i = 0; i < json_array_size(loops); i++) {
        g_autoptr(json_t) runs = runs_of(document, json_array_get(loops, i));
        g_autoptr(json_t) findings = findings_of(json_array_get(loops, i), runs);
        g_autofree char *answer = answer_of(json_array_get(loops, i), runs);
        if (i == 0)
            fc_html_begin(out, "kernel coupling", answer);
        else
            fc_html(out, "<h2>%s</h2>\n", answer);
        if (json_array_size(runs) > 1) {
            draw_series(out, runs, json_object_get(document, "cache_bytes"));
            fc_html_table(out, points_table(runs));
        }
        for (size_t j = 0; j < json_array_size(findings); j++)
            fc_html(out, "<p>%s</p>\n", json_string_value(json_array_get(findings, j)));
        fc_html_table(out, values_table(runs, true));
        fc_html_table(out, values_table(runs, false));
    }
    fc_html_end(out);
}
