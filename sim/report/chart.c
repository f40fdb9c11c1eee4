#include "report/chart.h"

#include <math.h>
#include <string.h>

enum { TOP = 10, RIGHT = 28, BELOW = 42, MOST_NAMED_TICKS = 12 };

/* 1, 2 or 5 times a power of ten, for about five ticks. */
static double round_step(double span) {
    double power = pow(10, floor(log10(span / 5)));
    double steps = span / 5 / power;
    return power * (steps > 5 ? 10 : steps > 2 ? 5 : steps > 1 ? 2 : 1);
}

fc_axis fc_axis_to(const char *quantity, double most, fc_type type) {
    most = most > 0 ? most : 1;
    fc_axis axis = {.quantity = quantity, .factor = 1};
    fc_label label = fc_quantity(most, type);
    if (strchr(label.text, ' ')) {
        g_autofree char *one = g_strconcat("1", strchr(label.text, ' '), NULL);
        g_strlcpy(axis.unit.text, one + 2, sizeof axis.unit.text);
        fc_quantity_parse(one, type, &axis.factor, NULL);
    }
    double step = round_step(most / axis.factor) * axis.factor;
    axis.most = step * ceil(most / step - 1e-6);
    return axis;
}

fc_axis fc_log_axis(const char *quantity, double least, double most, fc_type type) {
    return (fc_axis){quantity, .factor = 1, pow(10, floor(log10(least))), pow(10, ceil(log10(most))),
                     true,     .type = type};
}

fc_axis fc_time_axis(const char *quantity, double end_s) {
    fc_axis axis = fc_axis_to(quantity, end_s, FC_SECONDS);
    axis.most = end_s;
    return axis;
}

fc_axis fc_percent_axis(const char *quantity, double least, double most) {
    return (fc_axis){quantity, {"%"}, 0.01, least, most};
}

static double position_on(const fc_axis *axis, double value) {
    if (axis->logarithmic)
        return log(value / axis->least) / log(axis->most / axis->least);
    return (value - axis->least) / (axis->most - axis->least);
}

double fc_chart_x(const fc_chart *chart, double value) {
    return chart->left + position_on(&chart->x, value) * (FC_CHART_WIDTH - RIGHT - chart->left);
}

double fc_chart_y(const fc_chart *chart, double value) {
    return TOP + (1 - position_on(&chart->y, value)) * chart->height;
}

/* Sizes go in powers of two, and other quantities in powers of ten. */
static json_t *ticks_with_units(const fc_axis *axis) {
    double base = axis->type == FC_BYTES ? 2 : 10;
    int first = (int)ceil(log(axis->least) / log(base) - 1e-9);
    int last = (int)floor(log(axis->most) / log(base) + 1e-9);
    json_t *ticks = json_array();
    for (int power = first; power <= last; power += (last - first) / MOST_NAMED_TICKS + 1)
        json_array_append_new(
            ticks, json_pack("[f,s]", pow(base, power), fc_quantity(pow(base, power), axis->type).text));
    return ticks;
}

/* An array of [value, label]. */
static json_t *ticks_of(const fc_axis *axis) {
    if (axis->type != FC_COUNT)
        return ticks_with_units(axis);
    json_t *ticks = json_array();
    size_t names = json_array_size(axis->names);
    for (size_t i = 0; i < names; i += (names - 1) / MOST_NAMED_TICKS + 1)
        json_array_append_new(ticks, json_pack("[f,O]", (double)i, json_array_get(axis->names, i)));
    double least = axis->least / axis->factor;
    double most = axis->most / axis->factor;
    double step = axis->logarithmic ? ceil(log10(most / least) / 10) : round_step(most - least);
    double first = axis->logarithmic ? ceil(log10(least) - 1e-9) : ceil(least / step - 1e-9) * step;
    for (int i = 0; names == 0; i++) {
        double value = axis->logarithmic ? pow(10, first + i * step) : first + i * step;
        if (!(value <= most + 1e-9 * fabs(most)))
            break;
        json_array_append_new(ticks,
                              json_pack("[f,o]", value * axis->factor, json_sprintf("%.10g", value + 0.0)));
    }
    return ticks;
}

static void draw_axis(const fc_chart *chart, bool upright) {
    const fc_axis *axis = upright ? &chart->y : &chart->x;
    g_autoptr(json_t) ticks = ticks_of(axis);
    double bottom = TOP + chart->height;
    for (size_t i = 0; i < json_array_size(ticks); i++) {
        double value = json_number_value(json_array_get(json_array_get(ticks, i), 0));
        const char *label = json_string_value(json_array_get(json_array_get(ticks, i), 1));
        if (upright)
            fc_html(chart->out,
                    "<path d=\"M%.1f %.1fH%d\" stroke=\"#e1e6eb\"/><text x=\"%.1f\" y=\"%.1f\" "
                    "text-anchor=\"end\">%s</text>\n",
                    chart->left, fc_chart_y(chart, value), FC_CHART_WIDTH - RIGHT, chart->left - 6,
                    fc_chart_y(chart, value) + 4, label);
        else
            fc_html(chart->out,
                    "<path d=\"M%.1f %dV%.1f\" stroke=\"#e1e6eb\"/><text x=\"%.1f\" y=\"%.1f\" "
                    "text-anchor=\"middle\">%s</text>\n",
                    fc_chart_x(chart, value), TOP, bottom + 4, fc_chart_x(chart, value), bottom + 17, label);
    }
    g_autofree char *title = *axis->unit.text ? g_strdup_printf("%s (%s)", axis->quantity, axis->unit.text)
                                              : g_strdup(axis->quantity);
    fc_html(chart->out,
            "<text transform=\"translate(%.1f %.1f) rotate(%d)\" text-anchor=\"middle\">%s</text>\n",
            upright ? 14 : (chart->left + FC_CHART_WIDTH - RIGHT) / 2,
            upright ? TOP + chart->height / 2 : bottom + 35, upright ? -90 : 0, title);
}

void fc_chart_begin(const fc_chart *chart, const char *description) {
    fc_html(chart->out, "<svg viewBox=\"0 0 %d %.0f\" role=\"img\" aria-label=\"%s\">\n", FC_CHART_WIDTH,
            TOP + chart->height + BELOW, description);
    if (chart->x.quantity)
        draw_axis(chart, false);
    if (chart->y.quantity)
        draw_axis(chart, true);
}

void fc_chart_end(const fc_chart *chart) {
    g_string_append(chart->out, "</svg>\n");
}

const char *fc_colour(size_t index) {
    static const char *const colours[FC_COLOURS] = {"#d55e00", "#e69f00", "#009e73", "#0072b2",
                                                    "#cc79a7", "#999999", "#56b4e9", "#333333"};
    return colours[index % FC_COLOURS];
}

void fc_legend(GString *out, const json_t *names) {
    g_string_append(out, "<p class=\"key\">");
    for (size_t i = 0; i < json_array_size(names); i++)
        fc_html(out, "<span><i style=\"background:%s\"></i>%s</span>", fc_colour(i),
                json_string_value(json_array_get(names, i)));
    g_string_append(out, "</p>\n");
}

void fc_stacked_bars(GString *out, const json_t *rows, fc_axis x, const char *description) {
    enum { ROW = 26, LETTER = 7, LONGEST_NAME = 60 };
    g_autoptr(json_t) names = json_array();
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(json_object_get(json_array_get(rows, 0), "parts"), key, value) {
        json_array_append_new(names, json_string(key));
    }
    if (json_array_size(names) > 1)
        fc_legend(out, names);
    fc_chart chart = {out, x, .left = 60, .height = ROW * (double)json_array_size(rows)};
    for (size_t i = 0; i < json_array_size(rows); i++)
        chart.left =
            fmax(chart.left,
                 10 + LETTER * (double)MIN(g_utf8_strlen(fc_text_in(json_array_get(rows, i), "name"), -1),
                                           LONGEST_NAME));
    fc_chart_begin(&chart, description);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        double top = TOP + ROW * (double)i + 4;
        double sum = 0;
        size_t part = 0;
        fc_html(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n", chart.left - 8, top + 13,
                fc_text_in(json_array_get(rows, i), "name"));
        json_object_foreach(json_object_get(json_array_get(rows, i), "parts"), key, value) {
            double from = fc_chart_x(&chart, sum);
            double to = fc_chart_x(&chart, sum += json_number_value(value));
            fc_html(out,
                    "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" fill=\"%s\"><title>%s: %.4g "
                    "%s</title></rect>\n",
                    fmin(from, to), top, fabs(to - from), ROW - 8,
                    fc_colour(json_array_size(names) > 1 ? part++ : 3), key,
                    json_number_value(value) / x.factor, x.unit.text);
        }
    }
    fc_chart_end(&chart);
}
