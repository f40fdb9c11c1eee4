/* Several runs on a page. A sweep gets curves along its longest axis, one for each combination of the others.
 */
#include "base/statistics.h"
#include "report/chart.h"
#include "report/study_tables.h"

#include <math.h>

static const double ratio_for_logarithms = 100;

/* Sizes that span decades, in whatever units. Its `most` is 0 if the values are not such. */
static fc_axis size_axis_of(const fc_value_list *swept) {
    fc_axis axis = {swept->key, .factor = 1, .least = INFINITY, .logarithmic = true, .type = FC_BYTES};
    bool has_unit = g_str_equal(swept->key, "bytes");
    for (int i = 0; i < swept->count; i++) {
        double bytes = 0;
        if (!fc_quantity_parse(swept->values[i], FC_BYTES, &bytes, NULL) || bytes < 1)
            return (fc_axis){0};
        has_unit |= g_str_has_suffix(swept->values[i], "B");
        axis.least = fmin(axis.least, bytes);
        axis.most = fmax(axis.most, bytes);
    }
    return has_unit && axis.most >= 8 * axis.least ? axis : (fc_axis){0};
}

static double place_of(const fc_axis *x, const fc_value_list *swept, int value) {
    double bytes = 0;
    if (x->type == FC_BYTES && fc_quantity_parse(swept->values[value], FC_BYTES, &bytes, NULL))
        return bytes;
    return x->names ? value : g_ascii_strtod(swept->values[value], NULL);
}

/* Numbers with one unit are drawn to scale. Anything else is drawn as a row of choices, whose `names` are
 * filled in. */
static fc_axis abscissa_of(const fc_value_list *swept, json_t *names) {
    if (size_axis_of(swept).most > 0)
        return size_axis_of(swept);
    fc_axis axis = {swept->key, .factor = 1, .least = INFINITY, .most = -INFINITY};
    bool numeric = true;
    for (int i = 0; i < swept->count; i++) {
        char *unit = NULL;
        double number = g_ascii_strtod(swept->values[i], &unit);
        if (i == 0)
            g_strlcpy(axis.unit.text, unit, sizeof axis.unit.text);
        numeric = numeric && unit != swept->values[i] && fabs(number) < 1e30 && *unit != 'x' &&
                  g_str_equal(unit, axis.unit.text);
        axis.least = fmin(axis.least, number);
        axis.most = fmax(axis.most, number);
        json_array_append_new(names, json_string(swept->values[i]));
    }
    axis.logarithmic = axis.least > 0 && axis.most >= ratio_for_logarithms * axis.least;
    if (numeric && axis.most - axis.least > 1e-9 * fabs(axis.most))
        return axis;
    return (fc_axis){swept->key, .factor = 1, .least = -0.3, .most = swept->count - 0.7, .names = names};
}

typedef struct {
    double x;
    const fc_run *run;
} curve_point;

typedef struct {
    double merit; /* the most of its points */
    char *name;
    GArray *points; /* in the order of x */
} curve;

static void clear_curve(void *memory) {
    g_free(((curve *)memory)->name);
    g_array_unref(((curve *)memory)->points);
}

/* The curve through the point `first`, whose neighbours along the axis lie `stride` points apart. */
static curve curve_from(const fc_runs *points, guint first, guint stride, const fc_value_list *swept,
                        const fc_axis *x) {
    g_autoptr(fc_values) others = fc_values_copy(fc_run_at(points, first)->point);
    fc_values_remove(others, swept->key);
    curve made = {0, fc_values_text(others), g_array_new(FALSE, FALSE, sizeof(curve_point))};
    for (int i = 0; i < swept->count; i++) {
        curve_point point = {place_of(x, swept, i), fc_run_at(points, first + (guint)i * stride)};
        if (!point.run->result)
            continue;
        made.merit = fmax(made.merit, fc_result_merit(point.run->result));
        g_array_append_val(made.points, point);
    }
    g_array_sort(made.points, fc_by_leading_double);
    return made;
}

/* If there are too many to draw, those of most merit come first. */
static GArray *curves_of(const fc_sweep *sweep, const fc_value_list *swept, const fc_axis *x) {
    guint stride = 1;
    for (const fc_value_list *faster = swept + 1; faster->key; faster++)
        stride *= (guint)faster->count;
    GArray *curves = g_array_new(FALSE, FALSE, sizeof(curve));
    g_array_set_clear_func(curves, clear_curve);
    for (guint first = 0; first < sweep->points->len; first++) {
        if (first / stride % (guint)swept->count != 0)
            continue;
        curve made = curve_from(sweep->points, first, stride, swept, x);
        if (made.points->len > 0)
            g_array_append_val(curves, made);
        else
            clear_curve(&made);
    }
    if (curves->len > FC_COLOURS)
        fc_sort_descending(curves->data, (int)curves->len, sizeof(curve), offsetof(curve, merit));
    return curves;
}

typedef struct {
    const char *key, *quantity;
    fc_type type;
    double unit;
} ordinate;

static void draw_curve(const fc_chart *chart, const GArray *points, ordinate shown, const char *colour) {
    enum { MOST_MARKED = 200 };
    g_autoptr(GString) marks = g_string_new(NULL);
    fc_html(chart->out, "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\" points=\"", colour);
    for (guint i = 0; i < points->len; i++) {
        curve_point point = g_array_index(points, curve_point, i);
        double value = shown.unit * fc_result_figure(point.run->result, shown.key);
        if (isnan(value))
            continue;
        double x = fc_chart_x(chart, point.x);
        double y = fc_chart_y(chart, value);
        g_string_append_printf(chart->out, "%.1f,%.1f ", x, y);
        g_autofree char *words = points->len <= MOST_MARKED ? fc_values_text(point.run->point) : NULL;
        if (words)
            fc_html(marks,
                    "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\" fill=\"%s\"><title>%s: %s</title></circle>\n", x,
                    y, colour, words, fc_quantity(value, shown.type).text);
    }
    g_string_append_printf(chart->out, "\"/>\n%s", marks->str);
}

static void draw_curves(GString *out, const fc_sweep *sweep, const fc_value_list *swept, ordinate shown) {
    double least = INFINITY;
    double most = 0;
    FC_EACH (const fc_run, point, sweep->points) {
        least = fmin(least, shown.unit * fc_result_figure(point->result, shown.key));
        most = fmax(most, shown.unit * fc_result_figure(point->result, shown.key));
    }
    if (most == 0)
        return;
    g_autoptr(json_t) choices = json_array();
    fc_chart chart = {out, abscissa_of(swept, choices), fc_axis_to(shown.quantity, most, shown.type), 62,
                      240};
    if (least > 0 && shown.type != FC_NUMBER &&
        most >= (chart.x.type == FC_BYTES ? 10 : ratio_for_logarithms) * least) {
        chart.y = fc_log_axis(shown.quantity, least, most, shown.type);
        chart.left = 96;
    }
    g_autoptr(GArray) curves = curves_of(sweep, swept, &chart.x);
    g_autoptr(json_t) names = json_array();
    for (guint i = 0; i < MIN(curves->len, FC_COLOURS); i++)
        json_array_append_new(names, json_string(g_array_index(curves, curve, i).name));
    fc_html(out, "<h2>%c%s by %s</h2>\n", g_ascii_toupper(*shown.quantity), shown.quantity + 1, swept->key);
    if (curves->len > FC_COLOURS)
        fc_html(out, "<p class=\"aside\">Only %d of the %u curves are shown: those with the %s.</p>\n",
                FC_COLOURS, curves->len, shown.type == FC_SECONDS ? "shortest times" : "highest rates");
    if (curves->len > 1)
        fc_legend(out, names);
    if (shown.type == FC_NUMBER)
        chart.y.unit = (fc_label){"Gflop/s a watt"};
    fc_chart_begin(&chart, "The sweep's curves");
    for (guint i = 0; i < MIN(curves->len, FC_COLOURS); i++)
        draw_curve(&chart, g_array_index(curves, curve, i).points, shown, fc_colour(i));
    fc_chart_end(&chart);
}

/* The axis with the most values, where numbers count for more than choices, and those with no effect least.
 */
static const fc_value_list *longest_axis(const fc_sweep *sweep) {
    const fc_value_list *longest = NULL;
    int most = 0;
    for (const fc_value_list *axis = fc_list_at(sweep->axes, 0); axis->key; axis++) {
        int size = axis->count * !g_ptr_array_find(sweep->idle_keys, axis->key, NULL) *
                   (g_ascii_isdigit(*axis->values[0]) ? 2 : 1);
        longest = size >= most ? axis : longest;
        most = MAX(most, size);
    }
    return longest;
}

static void list_failures(GString *out, const fc_runs *points) {
    enum { MOST_SHOWN = 50 };
    int failed = 0;
    FC_EACH (const fc_run, point, points) {
        if (!point->failure || failed++ >= MOST_SHOWN)
            continue;
        g_autofree char *words = fc_values_text(point->point);
        fc_html(out, "<p class=\"aside\">Failed with %s: %s</p>\n", words,
                fc_valid_text(point->failure->message));
    }
    if (failed > MOST_SHOWN)
        fc_html(out, "<p class=\"aside\">%d more points failed; --json lists them all.</p>\n",
                failed - MOST_SHOWN);
}

void fc_html_curves(GString *out, const fc_sweep *sweep) {
    const fc_run *first = fc_first_run(&sweep->ranking);
    const fc_value_list *swept = longest_axis(sweep);
    if (!first || !swept)
        return;
    draw_curves(out, sweep, swept,
                isnan(first->result->gflops) ? (ordinate){"time_s", "time", FC_SECONDS, 1}
                                             : (ordinate){"gflops", "rate", FC_FLOP_RATE, 1e9});
    draw_curves(out, sweep, swept, (ordinate){"bus_bytes_per_s", "bus bandwidth", FC_BANDWIDTH, 1});
    draw_curves(out, sweep, swept, (ordinate){"gflops_per_watt", "efficiency", FC_NUMBER, 1});
}

void fc_html_sweep(GString *out, const fc_sweep *sweep) {
    const fc_run *first = fc_first_run(&sweep->ranking);
    g_autofree char *title = first && fc_values_get(first->point, "platform")
                                 ? g_strdup_printf("a sweep of %s", first->result->workload)
                                 : fc_html_title("a sweep", first ? first->result : NULL);
    g_autofree char *answer = fc_ranking_answer(&sweep->ranking, fc_sweep_failures(sweep), "point");
    fc_html_begin(out, title, answer);
    fc_html_asides(out, sweep->notes);
    fc_html_curves(out, sweep);
    fc_html(out, "<h2>All points</h2>\n");
    fc_html_runs_table(out, fc_ranking_table(sweep->points, &sweep->ranking), sweep->ranking.runs);
    list_failures(out, sweep->points);
    if (first) {
        g_autofree char *point = fc_values_text(first->point);
        fc_html(out, "<h2>%s%s%s</h2>\n",
                fc_has_best(&sweep->ranking) ? "The best point" : "One point in full", *point ? ": " : "",
                point);
        fc_html_run_facts(out, first->result);
        fc_html_run_details(out, first->result);
    }
    fc_html_end(out);
}

void fc_html_batch(GString *out, const GPtrArray *results, const fc_workload *workload) {
    g_auto(fc_ranking) ranking = fc_ranking_of_results(results, workload);
    g_autofree char *answer = results->len > 1 ? fc_ranking_answer(&ranking, 0, "run") : NULL;
    fc_html_run_begin(out, fc_first_run(&ranking)->result, answer);
    if (answer)
        fc_html_runs_table(out, fc_ranking_table(ranking.runs, &ranking), ranking.runs);
    fc_html_run_details(out, fc_first_run(&ranking)->result);
    fc_html_end(out);
}
