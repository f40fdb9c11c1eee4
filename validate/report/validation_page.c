/* Predictions against measurements on a page. Published runs are compared by rate, and all others by time. */
#include "base/statistics.h"
#include "report/chart.h"

#include <math.h>

typedef struct {
    const char *predicted, *measured, *noise, *error, *naive_error, *remark;
    fc_type type;
    double unit;
} columns;

static const columns of_times = {"time_s",      "measured_s", "spread",   "error",
                                 "naive_error", "verdict",    FC_SECONDS, 1};
static const columns of_rates = {"gflops",           "measured_gflops", "deviation",  "rate_error",
                                 "naive_rate_error", "status",          FC_FLOP_RATE, 1e9};

static json_t *share_cell(const json_t *run, const char *key, bool has_sign) {
    double percent = 100 * fc_number_in(run, key);
    return json_object_get(run, key) ? json_sprintf("%s%.1f %%", has_sign && percent > 0 ? "+" : "", percent)
                                     : json_string("-");
}

static json_t *table_of(const json_t *runs, const char *group, const columns *keys) {
    const char *other = keys == &of_times ? "error_at_speed_seen" : "smpi_rate_error";
    json_t *table = json_pack("[[s,s,s,s,s,s,s,s]]", "case", "measured", "noise", "predicted", "error",
                              keys == &of_times ? "at speed seen" : "SMPI", "naive", "");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        if (g_str_equal(fc_text_in(run, "group"), group))
            json_array_append_new(
                table,
                json_pack("[s,s,o,s,o,o,o,s]", fc_text_in(run, "case"),
                          fc_quantity(keys->unit * fc_number_in(run, keys->measured), keys->type).text,
                          share_cell(run, keys->noise, false),
                          fc_quantity(keys->unit * fc_number_in(run, keys->predicted), keys->type).text,
                          share_cell(run, keys->error, true), share_cell(run, other, true),
                          share_cell(run, keys->naive_error, true), fc_text_in(run, keys->remark)));
    }
    return table;
}

static void draw_scatter(GString *out, const json_t *runs, const json_t *groups, const columns *keys) {
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < 2 * json_array_size(runs); i++) {
        double value = fc_number_in(json_array_get(runs, i / 2), i % 2 ? keys->measured : keys->predicted);
        least = value > 0 ? fmin(least, value) : least;
        most = fmax(most, value);
    }
    if (most == 0)
        return;
    fc_axis axis = {"measured", {"s"}, 1, least / 1.2, most * 1.2, true};
    if (keys == &of_rates)
        axis.unit = (fc_label){"Gflop/s"};
    axis.logarithmic = most > 20 * least;
    axis.least = axis.logarithmic ? axis.least : 0;
    fc_chart chart = {out, axis, axis, 100, 380};
    chart.y.quantity = "predicted";
    fc_html(
        out,
        "<h2>Predicted against measured</h2>\n<p class=\"aside\">On the dashed line the two agree.</p>\n");
    fc_legend(out, groups);
    fc_chart_begin(&chart, "Predicted against measured");
    fc_html(out, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"#566372\" stroke-dasharray=\"5 4\"/>\n",
            fc_chart_x(&chart, axis.least), fc_chart_y(&chart, axis.least), fc_chart_x(&chart, axis.most),
            fc_chart_y(&chart, axis.most));
    for (size_t i = 0, group = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        group += !json_equal(json_object_get(run, "group"), json_array_get(groups, group));
        fc_html(out,
                "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\" fill=\"%s\" fill-opacity=\"0.8\"><title>%s: %+.1f "
                "%%</title></circle>\n",
                fc_chart_x(&chart, fmax(fc_number_in(run, keys->measured), least)),
                fc_chart_y(&chart, fmax(fc_number_in(run, keys->predicted), least)), fc_colour(group),
                fc_text_in(run, "case"), 100 * fc_number_in(run, keys->error));
    }
    fc_chart_end(&chart);
}

/* Of the runs that were not fitted to. */
static double median_absolute(const json_t *runs, const char *key) {
    g_autoptr(GArray) sizes = fc_samples_new();
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (g_strcmp0(fc_text_in(json_array_get(runs, i), "status"), "fitted") != 0)
            fc_samples_add(sizes, fabs(fc_number_in(json_array_get(runs, i), key)));
    return sizes->len > 0 ? fc_median(sizes) : NAN;
}

static void list_refused(GString *out, const json_t *refused) {
    for (size_t i = 0; i < json_array_size(refused); i++) {
        const json_t *run = json_array_get(refused, i);
        if (i == 0)
            fc_html(out, "<h2>Not simulated</h2>\n");
        fc_html(out, "<p><b>%s</b>, measured %s. %s</p>\n", fc_text_in(run, "case"),
                fc_quantity(fc_number_in(run, "measured_s"), FC_SECONDS).text, fc_text_in(run, "reason"));
    }
}

void fc_html_validation(GString *out, const json_t *document) {
    const json_t *runs = json_object_get(document, "runs");
    const json_t *summary = json_object_get(document, "summary");
    const json_t *notes = json_object_get(document, "notes");
    const columns *keys = json_object_get(json_array_get(runs, 0), "measured_gflops") ? &of_rates : &of_times;
    g_autofree char *answer =
        isnan(median_absolute(runs, keys->error))
            ? g_strdup("The platform was fitted to these runs, so they test nothing.")
            : g_strdup_printf(
                  "Over %zu case%s, the median error is %.1f %%, where a naive model's is %.1f %%.",
                  json_array_size(runs), fc_plural((int64_t)json_array_size(runs)),
                  100 * median_absolute(runs, keys->error), 100 * median_absolute(runs, keys->naive_error));
    g_autoptr(json_t) groups = json_array();
    for (size_t i = 0; i < json_array_size(summary); i++)
        json_array_append(groups, json_object_get(json_array_get(summary, i), "group"));
    fc_html_begin(out, "a validation", answer);
    draw_scatter(out, runs, groups, keys);
    for (size_t i = 0; i < json_array_size(summary); i++) {
        const json_t *group = json_array_get(summary, i);
        fc_html(out, "<h2>%s</h2>\n", fc_text_in(group, "group"));
        if (fc_text_in(group, "source"))
            fc_html(out, "<p class=\"aside\">From %s.</p>\n", fc_text_in(group, "source"));
        fc_html_table(out, table_of(runs, fc_text_in(group, "group"), keys));
    }
    fc_html(out,
            "<p class=\"aside\">An error is of the %s. Noise is the %s of the repeated measurements.</p>\n",
            keys == &of_times ? "time, so + means predicted too slow" : "rate, so + means predicted too fast",
            keys == &of_times ? "range" : "standard deviation");
    list_refused(out, json_object_get(document, "refused"));
    for (size_t i = 0; i < json_array_size(notes); i++)
        fc_html(out, "<p class=\"aside\">%s</p>\n", json_string_value(json_array_get(notes, i)));
    fc_html_end(out);
}
