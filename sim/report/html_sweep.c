/* A sweep on a page: curves along its longest axis, one for each combination of the others. */
#include "base/json_runs.h"
#include "report/chart.h"
#include "report/html_notes.h"
#include "report/study_tables.h"
#include "result/observers.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *key;
    fc_axis axis;
    json_t *positions; /* of each value on the axis */
} abscissa;

/* Numbers with one unit are drawn to scale, and anything else as a row of choices. */
static abscissa abscissa_of(const json_t *swept) {
    const json_t *values = json_object_get(swept, "values");
    abscissa made = {fc_text_in(swept, "key"),
                     {fc_text_in(swept, "key"), .factor = 1, .least = INFINITY, .most = -INFINITY},
                     json_object()};
    bool numeric = true;
    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *text = json_string_value(json_array_get(values, i));
        char *unit = NULL;
        double number = g_ascii_strtod(text, &unit);
        if (i == 0)
            g_strlcpy(made.axis.unit.text, unit, sizeof made.axis.unit.text);
        numeric = numeric && unit != text && fabs(number) < 1e30 && *unit != 'x' &&
                  g_str_equal(unit, made.axis.unit.text);
        made.axis.least = fmin(made.axis.least, number);
        made.axis.most = fmax(made.axis.most, number);
        json_object_set_new(made.positions, text, json_real(numeric ? number : 0));
    }
    const double ratio_for_logarithms = 100;
    made.axis.logarithmic = made.axis.least > 0 && made.axis.most >= ratio_for_logarithms * made.axis.least;
    if (numeric && made.axis.most - made.axis.least > 1e-9 * fabs(made.axis.most))
        return made;
    for (size_t i = 0; i < json_array_size(values); i++)
        json_object_set_new(made.positions, json_string_value(json_array_get(values, i)),
                            json_real((double)i));
    made.axis = (fc_axis){made.key, .factor = 1, .least = -0.3, .most = (double)json_array_size(values) - 0.7,
                          .names = values};
    return made;
}

/* An array of {"name", "merit", "points": [{"x", "run"}]}; if there are too many, those of most merit first.
 */
static json_t *curves_of(const json_t *runs, const abscissa *along) {
    g_autoptr(json_t) by_name = json_object();
    json_t *curves = json_array();
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        g_autoptr(json_t) others = json_copy(json_object_get(run, "point"));
        double x = fc_number_in(along->positions, fc_text_in(others, along->key));
        json_object_del(others, along->key);
        g_autofree char *name = fc_words_text(others);
        if (!json_object_get(by_name, name)) {
            json_object_set_new(by_name, name, json_pack("{s:s, s:[]}", "name", name, "points"));
            json_array_append(curves, json_object_get(by_name, name));
        }
        json_t *curve = json_object_get(by_name, name);
        json_object_set_new(curve, "merit", json_real(fmax(fc_number_in(curve, "merit"), fc_run_merit(run))));
        json_array_append_new(json_object_get(curve, "points"), json_pack("{s:f, s:O}", "x", x, "run", run));
    }
    if (json_array_size(curves) > FC_COLOURS)
        fc_sort_by_number(curves, "merit", true);
    return curves;
}

static void draw_curve(const fc_chart *chart, json_t *points, const char *key, double unit,
                       const char *colour) {
    enum { MOST_MARKED = 200 };
    fc_sort_by_number(points, "x", false);
    fc_html(chart->out, "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\" points=\"", colour);
    for (int marking = 0; marking <= (json_array_size(points) <= MOST_MARKED); marking++) {
        for (size_t i = 0; i < json_array_size(points); i++) {
            const json_t *run = json_object_get(json_array_get(points, i), "run");
            double x = fc_chart_x(chart, fc_number_in(json_array_get(points, i), "x"));
            double y = fc_chart_y(chart, unit * fc_number_in(run, key));
            g_autofree char *point = marking ? fc_words_text(json_object_get(run, "point")) : NULL;
            if (marking && json_object_get(run, key))
                fc_html(chart->out,
                        "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\" fill=\"%s\"><title>%s: %.4g "
                        "%s</title></circle>\n",
                        x, y, colour, point, unit * fc_number_in(run, key) / chart->y.factor,
                        chart->y.unit.text);
            else if (json_object_get(run, key))
                g_string_append_printf(chart->out, "%.1f,%.1f ", x, y);
        }
        g_string_append(chart->out, marking ? "" : "\"/>\n");
    }
}

static void draw_curves(GString *out, const json_t *runs, const abscissa *along, const char *key,
                        const char *quantity, fc_type type) {
    double unit = type == FC_FLOP_RATE ? 1e9 : 1;
    double most = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        most = fmax(most, unit * fc_number_in(json_array_get(runs, i), key));
    if (most == 0)
        return;
    g_autoptr(json_t) curves = curves_of(runs, along);
    g_autoptr(json_t) names = json_array();
    for (size_t i = 0; i < MIN(json_array_size(curves), FC_COLOURS); i++)
        json_array_append(names, json_object_get(json_array_get(curves, i), "name"));
    fc_html(out, "<h2>%c%s by %s</h2>\n", g_ascii_toupper(*quantity), quantity + 1, along->key);
    if (json_array_size(curves) > FC_COLOURS)
        fc_html(out, "<p class=\"aside\">The %d of %zu curves that reach the %s.</p>\n", FC_COLOURS,
                json_array_size(curves), type == FC_SECONDS ? "shortest times" : "highest rates");
    if (json_array_size(names) > 1)
        fc_legend(out, names);
    fc_chart chart = {out, along->axis, fc_axis_to(quantity, most, type), 62, 240};
    if (type == FC_NUMBER)
        chart.y.unit = (fc_label){"Gflop/s a watt"};
    fc_chart_begin(&chart, "The sweep's curves");
    for (size_t i = 0; i < json_array_size(names); i++)
        draw_curve(&chart, json_object_get(json_array_get(curves, i), "points"), key, unit, fc_colour(i));
    fc_chart_end(&chart);
}

static bool has_effect(const json_t *document, const json_t *axis) {
    const json_t *idle = json_object_get(document, "no_effect");
    for (size_t i = 0; i < json_array_size(idle); i++)
        if (json_equal(json_array_get(idle, i), json_object_get(axis, "key")))
            return false;
    return true;
}

/* The axis with the most values, where numbers count for more than choices, and those with no effect least.
 */
static const json_t *longest_axis(const json_t *document) {
    const json_t *axes = json_object_get(document, "axes");
    const json_t *longest = NULL;
    size_t most = 0;
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const json_t *values = json_object_get(json_array_get(axes, i), "values");
        size_t size = json_array_size(values) * has_effect(document, json_array_get(axes, i)) *
                      (g_ascii_isdigit(*json_string_value(json_array_get(values, 0))) ? 2 : 1);
        longest = size >= most ? json_array_get(axes, i) : longest;
        most = MAX(most, size);
    }
    return longest;
}

void fc_html_sweep(GString *out, const json_t *document) {
    enum { MOST_FAILURES_SHOWN = 50 };
    const json_t *runs = json_object_get(document, "runs");
    const json_t *failures = json_object_get(document, "failures");
    const json_t *best = fc_best_run(runs);
    const json_t *swept = longest_axis(document);
    bool one_platform = !json_object_get(json_object_get(best, "point"), "platform");
    g_autofree char *title = one_platform ? fc_html_title("a sweep", best)
                                          : g_strdup_printf("a sweep of %s", fc_text_in(best, "workload"));
    g_autofree char *answer = fc_ranking_answer(document, "point");
    fc_html_begin(out, title, answer);
    fc_html_asides(out, json_object_get(document, "notes"));
    if (best && swept) {
        abscissa along = abscissa_of(swept);
        if (json_object_get(best, "gflops"))
            draw_curves(out, runs, &along, "gflops", "rate", FC_FLOP_RATE);
        else
            draw_curves(out, runs, &along, "time_s", "time", FC_SECONDS);
        draw_curves(out, runs, &along, "gflops_per_watt", "efficiency", FC_NUMBER);
        json_decref(along.positions);
    }
    fc_html(out, "<h2>All points</h2>\n");
    fc_html_runs_table(out, fc_sweep_table(document), document);
    for (size_t i = 0; i < MIN(json_array_size(failures), MOST_FAILURES_SHOWN); i++) {
        g_autofree char *point = fc_words_text(json_object_get(json_array_get(failures, i), "point"));
        fc_html(out, "<p class=\"aside\">Failed with %s: %s</p>\n", point,
                fc_text_in(json_array_get(failures, i), "error"));
    }
    if (best) {
        g_autofree char *point = fc_words_text(json_object_get(best, "point"));
        bool alone = json_is_integer(json_object_get(json_object_get(document, "ranking"), "best"));
        fc_html(out, "<h2>%s%s%s</h2>\n", alone ? "The best point" : "One point in full", *point ? ": " : "",
                point);
        fc_html_run_facts(out, best);
        fc_html_run_details(out, best);
    }
    fc_html_end(out);
}
