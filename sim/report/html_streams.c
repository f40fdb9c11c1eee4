/* The first accelerator's streams on a page, each as a row of bars. */
#include "base/statistics.h"
#include "report/chart.h"
#include "report/text.h"

#include <math.h>

enum { MOST_ROWS = 48, MOST_BARS = 3000, ROW = 16, LEFT = FC_STREAMS_LEFT };

/* The streams that are drawn, each by its first entry. */
typedef struct {
    const fc_launch *first[MOST_ROWS];
    int count;
} rows;

/* Gives a new stream the next row. Returns -1 if there is none left. */
static int row_of(rows *all, const fc_launch *entry) {
    for (int row = 0; row < all->count; row++)
        if (all->first[row]->rank == entry->rank && all->first[row]->stream == entry->stream)
            return row;
    if (all->count == MOST_ROWS)
        return -1;
    all->first[all->count] = entry;
    return all->count++;
}

/* The launches, then the copies, and then NULL. */
static const fc_launch *entry_at(const fc_result *run, int index) {
    int copy = index - run->launches.count;
    return copy < 0                   ? &run->launches.items[index]
           : copy < run->copies.count ? &run->copies.items[copy]
                                      : NULL;
}

static void draw_bar(const fc_chart *chart, int row, const fc_launch *entry, bool measured) {
    const double thinnest = 0.6;
    double start_s = measured ? entry->measured_start_s : entry->start_s;
    double end_s = measured ? entry->measured_end_s : entry->end_s;
    double x = fc_chart_x(chart, fmax(start_s, 0));
    double width = fc_chart_x(chart, fmin(end_s, chart->x.most)) - x;
    size_t colour = !entry->direction ? 0 : g_str_equal(entry->direction, "in") ? 1 : 2;
    g_autofree char *name = g_utf8_substring(entry->name, 0, MIN(g_utf8_strlen(entry->name, -1), 100));
    if (start_s <= chart->x.most)
        fc_html(chart->out,
                "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" fill=\"%s\"><title>%s: %s to "
                "%s</title></rect>\n",
                x, fc_chart_y(chart, 1) + ROW * row + 2, fmax(width - thinnest, thinnest), ROW - 4,
                fc_colour(colour), name, fc_seconds(start_s).text, fc_seconds(end_s).text);
}

static void draw_rows(GString *out, const fc_result *run, rows *all, double end_s, bool measured) {
    fc_chart chart = {out, fc_time_axis("time", end_s), {.most = 1}, LEFT, ROW * all->count};
    fc_chart_begin(&chart, measured ? "The streams as measured" : "The streams over time");
    for (int row = 0; row < all->count; row++) {
        fc_html(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">", LEFT - 6,
                fc_chart_y(&chart, 1) + ROW * (row + 0.75));
        if (all->first[row]->rank != FC_MISSING)
            fc_html(out, "rank %d ", (int)all->first[row]->rank);
        fc_html(out, "stream %d</text>\n", (int)all->first[row]->stream);
    }
    const fc_launch *entry = NULL;
    for (int i = 0; (entry = entry_at(run, i)); i++)
        if (row_of(all, entry) >= 0 && entry->start_s <= end_s)
            draw_bar(&chart, row_of(all, entry), entry, measured);
    fc_chart_end(&chart);
}

/* The time until which all entries are listed, and are few enough to draw. */
static double horizon_of(const fc_result *run, rows *all, bool *partial) {
    g_autoptr(GArray) starts = fc_samples_new();
    const fc_launch *entry = NULL;
    for (int i = 0; (entry = entry_at(run, i)); i++) {
        fc_samples_add(starts, entry->start_s);
        *partial |= row_of(all, entry) < 0;
    }
    if (starts->len <= MOST_BARS && run->unlisted == FC_MISSING)
        return fmax(run->time_s, run->measured_s);
    *partial = true;
    return fmax(fc_quantile(starts, fmin(1, (double)MOST_BARS / starts->len)), 1e-9);
}

void fc_html_streams(GString *out, const fc_result *run) {
    rows all = {0};
    g_autoptr(json_t) names = json_pack("[sss]", "kernel", "copy in", "copy out");
    bool partial = false;
    double end_s = horizon_of(run, &all, &partial);
    if (all.count == 0)
        return;
    fc_html(out,
            "<h2>Streams</h2>\n"
            "<p class=\"aside\">The streams of the first accelerator%s. Point at a bar for its name.</p>\n",
            partial ? ", cut off where there is too much to draw" : "");
    fc_legend(out, names);
    draw_rows(out, run, &all, end_s, false);
    if (isfinite(run->measured_s)) {
        fc_html(out, "<h3>As measured</h3>\n");
        draw_rows(out, run, &all, end_s, true);
    }
}
