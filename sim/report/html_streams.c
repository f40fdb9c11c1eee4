/* The first accelerator's streams on a page, each as a row of bars. */
#include "base/statistics.h"
#include "report/chart.h"

#include <math.h>
#include <string.h>

enum { MOST_ROWS = 48, MOST_BARS = 3000, ROW = 16, LEFT = FC_STREAMS_LEFT };
static const char *const lists[] = {"launches", "copies"};

/* The streams in the order of their first appearance, up to the most that are drawn; -1 beyond that. */
static int row_of(json_t *rows, const json_t *entry) {
    g_autofree char *name = json_object_get(entry, "rank")
                                ? g_strdup_printf("rank %d stream %d", (int)fc_count_in(entry, "rank"),
                                                  (int)fc_count_in(entry, "stream"))
                                : g_strdup_printf("stream %d", (int)fc_count_in(entry, "stream"));
    if (!json_object_get(rows, name) && json_object_size(rows) < MOST_ROWS)
        json_object_set_new(rows, name, json_integer((json_int_t)json_object_size(rows)));
    return json_object_get(rows, name) ? (int)fc_count_in(rows, name) : -1;
}

static void draw_bar(const fc_chart *chart, int row, const json_t *entry, const char *start_key,
                     const char *end_key) {
    const double thinnest = 0.6;
    const char *direction = fc_text_in(entry, "direction");
    double start_s = fc_number_in(entry, start_key);
    double end_s = fc_number_in(entry, end_key);
    double x = fc_chart_x(chart, fmax(start_s, 0));
    double width = fc_chart_x(chart, fmin(end_s, chart->x.most)) - x;
    const char *whole = fc_text_in(entry, "name");
    g_autofree char *name = g_utf8_substring(whole, 0, MIN(g_utf8_strlen(whole, -1), 100));
    if (start_s <= chart->x.most)
        fc_html(chart->out,
                "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" fill=\"%s\"><title>%s: %s to "
                "%s</title></rect>\n",
                x, fc_chart_y(chart, 1) + ROW * row + 2, fmax(width - thinnest, thinnest), ROW - 4,
                fc_colour(!direction                     ? 0
                          : strcmp(direction, "in") == 0 ? 1
                                                         : 2),
                name, fc_quantity(start_s, FC_SECONDS).text, fc_quantity(end_s, FC_SECONDS).text);
}

static void draw_rows(GString *out, const json_t *run, json_t *rows, fc_axis time, bool measured) {
    fc_chart chart = {out, time, {.most = 1}, LEFT, ROW * (double)json_object_size(rows)};
    fc_chart_begin(&chart, measured ? "The streams as measured" : "The streams over time");
    const char *name = NULL;
    const json_t *row = NULL;
    json_object_foreach(rows, name, row) {
        fc_html(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n", LEFT - 6,
                fc_chart_y(&chart, 1) + ROW * ((double)json_integer_value(row) + 0.75), name);
    }
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        const json_t *entries = json_object_get(run, lists[list]);
        for (size_t i = 0; i < json_array_size(entries); i++) {
            const json_t *entry = json_array_get(entries, i);
            if (row_of(rows, entry) >= 0 && fc_number_in(entry, "start_s") <= time.most)
                draw_bar(&chart, row_of(rows, entry), entry, measured ? "measured_start_s" : "start_s",
                         measured ? "measured_end_s" : "end_s");
        }
    }
    fc_chart_end(&chart);
}

/* Until when all is listed, and few enough to draw. */
static double horizon_of(const json_t *run, json_t *rows, bool *partial) {
    g_autoptr(GArray) starts = fc_samples_new();
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        const json_t *entries = json_object_get(run, lists[list]);
        for (size_t i = 0; i < json_array_size(entries); i++) {
            fc_samples_add(starts, fc_number_in(json_array_get(entries, i), "start_s"));
            *partial |= row_of(rows, json_array_get(entries, i)) < 0;
        }
    }
    if (starts->len <= MOST_BARS && !json_object_get(run, "unlisted"))
        return fmax(fc_number_in(run, "time_s"), fc_number_in(run, "measured_s"));
    *partial = true;
    return fmax(fc_quantile(starts, fmin(1, (double)MOST_BARS / starts->len)), 1e-9);
}

void fc_html_streams(GString *out, const json_t *run) {
    g_autoptr(json_t) rows = json_object();
    g_autoptr(json_t) names = json_pack("[sss]", "kernel", "copy in", "copy out");
    bool partial = false;
    double end_s = horizon_of(run, rows, &partial);
    if (json_object_size(rows) == 0)
        return;
    fc_axis time = fc_axis_to("time", end_s, FC_SECONDS);
    time.most = end_s;
    fc_html(
        out,
        "<h2>Streams</h2>\n<p class=\"aside\">Of the first accelerator%s. Point at a bar for its name.</p>\n",
        partial ? ", as far as they can be drawn" : "");
    fc_legend(out, names);
    draw_rows(out, run, rows, time, false);
    if (json_object_get(run, "measured_s")) {
        fc_html(out, "<h3>As measured</h3>\n");
        draw_rows(out, run, rows, time, true);
    }
}
