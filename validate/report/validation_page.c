/* Predictions against measurements on a page. */
#include "base/statistics.h"
#include "validate/report/reports.h"

#include <math.h>

static json_t *table_of(const fc_validation *validation, const fc_group_summary *group) {
    g_autofree char *rows = fc_validation_rows(validation, group);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(rows), "\n", -1);
    json_t *table = json_array();
    for (GStrv line = lines; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "\t", -1);
        json_t *row = json_array();
        for (GStrv cell = cells; *cell; cell++)
            json_array_append_new(row, fc_json_text(g_strchug(*cell)));
        json_array_append_new(table, row);
    }
    return table;
}

static void draw_scatter(GString *out, const fc_validation *validation, const GArray *groups) {
    double least = INFINITY;
    double most = 0;
    for (guint i = 0; i < 2 * validation->comparisons->len; i++) {
        const fc_comparison *each = fc_comparison_at(validation, i / 2);
        double value = i % 2 ? each->measured : fc_predicted(validation, each);
        least = value > 0 ? fmin(least, value) : least;
        most = fmax(most, value);
    }
    if (most == 0)
        return;
    bool logarithmic = most > 20 * least;
    fc_axis axis = {"measured", validation->published ? (fc_label){"Gflop/s"} : (fc_label){"s"},
                    1,          logarithmic ? least / 1.2 : 0,
                    most * 1.2, logarithmic};
    fc_chart chart = {out, axis, axis, 100, 380};
    chart.y.quantity = "predicted";
    g_autoptr(json_t) names = json_array();
    for (guint i = 0; i < groups->len; i++)
        json_array_append_new(names, json_string(g_array_index(groups, fc_group_summary, i).first->group));
    fc_html(out, "<h2>Predicted against measured</h2>\n");
    fc_html_aside(out, "On the dashed line the two agree.");
    fc_legend(out, names);
    fc_chart_begin(&chart, "Predicted against measured");
    fc_html(out, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"#566372\" stroke-dasharray=\"5 4\"/>\n",
            fc_chart_x(&chart, axis.least), fc_chart_y(&chart, axis.least), fc_chart_x(&chart, axis.most),
            fc_chart_y(&chart, axis.most));
    for (guint i = 0; i < groups->len; i++) {
        const fc_group_summary *group = &g_array_index(groups, fc_group_summary, i);
        for (const fc_comparison *each = group->first; each < group->first + group->cases; each++)
            fc_html(
                out,
                "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\" fill=\"%s\" fill-opacity=\"0.8\"><title>%s: %+.1f "
                "%%</title></circle>\n",
                fc_chart_x(&chart, fmax(each->measured, least)),
                fc_chart_y(&chart, fmax(fc_predicted(validation, each), least)), fc_colour(i), each->name,
                100 * each->shares[FC_OWN_ERROR]);
    }
    fc_chart_end(&chart);
}

static char *answer_of(const fc_validation *validation) {
    int cases = (int)validation->comparisons->len;
    g_autoptr(GArray) own = fc_absolute_shares(fc_comparison_at(validation, 0), cases, FC_OWN_ERROR);
    g_autoptr(GArray) naive = fc_absolute_shares(fc_comparison_at(validation, 0), cases, FC_NAIVE_ERROR);
    if (own->len == 0)
        return g_strdup("The platform was fitted to these runs, so they are not a test of the model.");
    return g_strdup_printf(
        "Over %d case%s, the median absolute error is %.1f %%, against %.1f %% for a naive model.",
        (int)own->len, fc_plural(own->len), 100 * fc_median(own), 100 * fc_median(naive));
}

void fc_html_validation(GString *out, const fc_validation *validation) {
    g_autoptr(GArray) groups = fc_validation_groups(validation);
    g_autofree char *answer = answer_of(validation);
    fc_html_begin(out, "a validation", answer);
    draw_scatter(out, validation, groups);
    for (guint i = 0; i < groups->len; i++) {
        const fc_group_summary *group = &g_array_index(groups, fc_group_summary, i);
        fc_html(out, "<h2>%s</h2>\n", group->first->group);
        if (group->first->source)
            fc_html(out, "<p class=\"aside\">From %s.</p>\n", group->first->source);
        fc_html_table(out, table_of(validation, group));
    }
    g_autofree char *key = fc_validation_key(validation);
    fc_html_aside(out, key);
    for (size_t i = 0; i < json_array_size(validation->refused); i++) {
        const json_t *run = json_array_get(validation->refused, i);
        g_string_append(out, i == 0 ? "<h2>Not simulated</h2>\n" : "");
        fc_html(out, "<p><b>%s</b>, measured %s. %s</p>\n", fc_text_in(run, "case"),
                fc_seconds(fc_number_in(run, "measured_s")).text, fc_text_in(run, "reason"));
    }
    for (size_t i = 0; i < json_array_size(validation->notes); i++)
        fc_html_aside(out, json_string_value(json_array_get(validation->notes, i)));
    fc_html_end(out);
}
