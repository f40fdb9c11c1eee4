/* What flopcast compare found, as text and as a page. */
#include "validate/report/reports.h"

#include <math.h>

enum { MOST_RANKS = 12, LEFT = 62, ROW = 14 };

static fc_label seconds(const json_t *object, const char *key) {
    return fc_seconds(fc_number_in(object, key));
}

/* Times for different work say nothing of which is faster, so they get no ratio. */
static bool is_other_work(const json_t *comparison) {
    return json_is_false(json_object_get(comparison, "same_work"));
}

/* Only a prediction of the same job that was measured has an error. */
static const char *gap_name(const json_t *comparison) {
    bool predicts = json_is_false(json_object_get(json_object_get(comparison, "a"), "simulated")) &&
                    json_is_true(json_object_get(json_object_get(comparison, "b"), "simulated"));
    return predicts && json_array_size(json_object_get(comparison, "differences")) == 0 ? "error"
                                                                                        : "difference";
}

static void append_rates(GString *out, const json_t *a, const json_t *b) {
    bool computes = json_object_get(a, "gflops");
    const char *key = computes ? "gflops" : "bytes_per_s";
    double rates[] = {fc_number_or(a, key, 0), fc_number_or(b, key, 0)};
    fc_type type = computes ? FC_FLOP_RATE : FC_BANDWIDTH;
    double scale = computes ? 1e9 : 1;
    if (rates[0] > 0 && rates[1] > 0)
        g_string_append_printf(out, "B runs at %s, and A at %s: B's rate is %.1f %% %s. ",
                               fc_quantity(rates[1] * scale, type).text,
                               fc_quantity(rates[0] * scale, type).text, 100 * fabs(rates[1] / rates[0] - 1),
                               rates[1] < rates[0] ? "lower" : "higher");
}

static void append_totals(GString *out, const json_t *comparison) {
    const json_t *a = json_object_get(comparison, "a");
    const json_t *b = json_object_get(comparison, "b");
    if (json_array_size(json_object_get(comparison, "differences")) > 0)
        append_rates(out, a, b);
    g_string_append_printf(out, "B takes %s, and A %s", seconds(b, "time_s").text, seconds(a, "time_s").text);
    if (is_other_work(comparison))
        g_string_append(out, ", but they do different work.");
    else
        g_string_append_printf(out, ": %s %s of %+.1f %%.", *gap_name(comparison) == 'e' ? "an" : "a",
                               gap_name(comparison), 100 * fc_number_in(comparison, "error"));
    if (json_is_null(json_object_get(comparison, "same_work")))
        g_string_append(out, " Their settings differ, and so may their work.");
}

static char *answer_of(const json_t *comparison) {
    const json_t *drift = is_other_work(comparison) ? NULL : json_object_get(comparison, "drift");
    GString *out = g_string_new(NULL);
    append_totals(out, comparison);
    if (json_is_null(drift))
        g_string_append_printf(out, " On no rank are the runs ever more than %s (2 %%) apart.",
                               seconds(comparison, "threshold_s").text);
    if (!json_is_object(drift))
        return g_string_free(out, FALSE);
    int64_t milestone = fc_count_in(drift, "milestone");
    g_string_append_printf(out, " They first drift 2 %% apart on rank %d, ", (int)fc_count_in(drift, "rank"));
    if (milestone > fc_count_in(drift, "milestones"))
        g_string_append(out, "at its end");
    else
        g_string_append_printf(
            out, "at number %s of its %s sends and collectives, in '%s'", fc_thousands(milestone).text,
            fc_thousands(fc_count_in(drift, "milestones")).text, fc_text_or(drift, "activity", "other"));
    g_string_append_printf(out, ". A reaches that point after %s, and B after %s.",
                           seconds(drift, "a_s").text, seconds(drift, "b_s").text);
    return g_string_free(out, FALSE);
}

static json_t *row_of(json_t *name, const json_t *entry) {
    return json_pack("[osso]", name, seconds(entry, "a_s").text, seconds(entry, "b_s").text,
                     json_object_get(entry, "error")
                         ? json_sprintf("%+.1f %%", 100 * fc_number_in(entry, "error"))
                         : json_string("-"));
}

static json_t *differences_table(const json_t *comparison) {
    const json_t *differences = json_object_get(comparison, "differences");
    json_t *table = json_pack("[[sss]]", "They differ in", "A", "B");
    for (size_t i = 0; i < json_array_size(differences); i++) {
        const json_t *entry = json_array_get(differences, i);
        json_array_append_new(table, json_pack("[sss]", fc_text_in(entry, "key"), fc_text_or(entry, "a", "-"),
                                               fc_text_or(entry, "b", "-")));
    }
    return table;
}

static json_t *shares_table(const json_t *comparison) {
    const json_t *activities = json_object_get(comparison, "activities");
    json_t *table = json_pack("[[sssss]]", "Mean time per rank", "A", "B", "share of A", "share of B");
    for (size_t i = 0; i < json_array_size(activities); i++) {
        const json_t *entry = json_array_get(activities, i);
        double shares[] = {
            fc_number_in(entry, "a_s") / fc_number_in(json_object_get(comparison, "a"), "time_s"),
            fc_number_in(entry, "b_s") / fc_number_in(json_object_get(comparison, "b"), "time_s")};
        json_array_append_new(table,
                              json_pack("[sssoo]", fc_text_in(entry, "name"), seconds(entry, "a_s").text,
                                        seconds(entry, "b_s").text, json_sprintf("%.1f %%", 100 * shares[0]),
                                        json_sprintf("%.1f %%", 100 * shares[1])));
    }
    return table;
}

static json_t *activities_table(const json_t *comparison) {
    const json_t *activities = json_object_get(comparison, "activities");
    double total_s = fc_number_in(json_object_get(comparison, "a"), "time_s");
    json_t *table =
        json_pack("[[sssss]]", "Mean time per rank", "A", "B", gap_name(comparison), "of the whole run");
    for (size_t i = 0; i < json_array_size(activities); i++) {
        const json_t *entry = json_array_get(activities, i);
        json_t *row = row_of(json_string(fc_text_in(entry, "name")), entry);
        json_array_append_new(
            row, json_sprintf("%+.1f %%",
                              100 * (fc_number_in(entry, "b_s") - fc_number_in(entry, "a_s")) / total_s));
        json_array_append_new(table, row);
    }
    return table;
}

static json_t *ranks_table(const json_t *comparison) {
    g_autoptr(json_t) ranks = json_deep_copy(json_object_get(comparison, "ranks"));
    bool many = json_array_size(ranks) > MOST_RANKS;
    for (size_t i = 0; many && i < json_array_size(ranks); i++)
        json_object_set_new(json_array_get(ranks, i), "size",
                            json_real(fabs(fc_number_or(json_array_get(ranks, i), "error", 0))));
    if (many)
        fc_sort_greatest_first(ranks, "size");
    json_t *table = json_pack("[[ssssss]]", many ? "The ranks that differ most" : "Each rank's end time", "A",
                              "B", gap_name(comparison), "A computes", "B computes");
    for (size_t i = 0; i < MIN(json_array_size(ranks), MOST_RANKS); i++) {
        const json_t *entry = json_array_get(ranks, i);
        json_t *row = row_of(json_sprintf("rank %d", (int)fc_count_in(entry, "rank")), entry);
        json_array_append_new(row, json_string(seconds(entry, "a_compute_s").text));
        json_array_append_new(row, json_string(seconds(entry, "b_compute_s").text));
        json_array_append_new(table, row);
    }
    return table;
}

/* Those that have rows. */
static json_t *tables_of(const json_t *comparison) {
    json_t *tables = is_other_work(comparison)
                         ? json_pack("[oo]", differences_table(comparison), shares_table(comparison))
                         : json_pack("[ooo]", differences_table(comparison), activities_table(comparison),
                                     ranks_table(comparison));
    for (size_t i = json_array_size(tables); i-- > 0;)
        if (json_array_size(json_array_get(tables, i)) == 1)
            json_array_remove(tables, i);
    return tables;
}

static char *side_title(const json_t *comparison, const char *side) {
    const json_t *entry = json_object_get(comparison, side);
    return g_strdup_printf("%c is %s: %s", g_ascii_toupper(*side), fc_text_in(entry, "name"),
                           fc_text_in(entry, "kind"));
}

void fc_text_drift(GString *out, const json_t *document) {
    const json_t *comparison = json_object_get(document, "comparison");
    g_autofree char *a = side_title(comparison, "a");
    g_autofree char *b = side_title(comparison, "b");
    g_autofree char *answer = answer_of(comparison);
    g_string_append_printf(out, "%s\n%s\n\n", a, b);
    fc_text_wrap(out, "", answer);
    g_string_append_c(out, '\n');
    g_autoptr(json_t) tables = tables_of(comparison);
    for (size_t i = 0; i < json_array_size(tables); i++)
        fc_text_grid(out, json_incref(json_array_get(tables, i)), true);
    fc_text_items(out, "Note    ", json_object_get(comparison, "notes"));
}

static fc_axis time_axis(const json_t *timelines) {
    return fc_time_axis("time", fc_number_in(timelines, "length_s"));
}

static void draw_row(const fc_chart *chart, const json_t *bins, size_t rank) {
    double top = fc_chart_y(chart, 1) + ROW * (double)rank;
    double bin_s = chart->x.most / (double)json_array_size(bins);
    fc_html(chart->out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">rank %zu</text>\n", LEFT - 6, top + 11,
            rank);
    for (size_t first = 0, end = 0; first < json_array_size(bins); first = end) {
        while (json_equal(json_array_get(bins, end), json_array_get(bins, first)))
            end++;
        json_int_t activity = json_integer_value(json_array_get(bins, first));
        double x = fc_chart_x(chart, bin_s * (double)first);
        if (activity >= 0)
            fc_html(chart->out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", x,
                    top + 1, fc_chart_x(chart, bin_s * (double)end) - x, ROW - 2,
                    fc_colour((size_t)activity));
    }
}

static void draw_side(GString *out, const json_t *comparison, const char *side, const char *drift_key) {
    const json_t *timelines = json_object_get(comparison, "timelines");
    const json_t *rows = json_object_get(timelines, side);
    const json_t *drift = json_object_get(comparison, "drift");
    g_autofree char *title = side_title(comparison, side);
    fc_chart chart = {out, time_axis(timelines), {.most = 1}, LEFT, ROW * (double)json_array_size(rows)};
    fc_html(out, "<h3>%s</h3>\n", title);
    fc_chart_begin(&chart, "Each rank's activity over time");
    for (size_t rank = 0; rank < json_array_size(rows); rank++)
        draw_row(&chart, json_array_get(rows, rank), rank);
    if (json_is_object(drift) && !is_other_work(comparison))
        fc_html(out,
                "<path d=\"M%.1f 2v%.1f\" stroke=\"#1d2733\" stroke-width=\"2\" stroke-dasharray=\"4 3\"/>\n",
                fc_chart_x(&chart, fc_number_in(drift, drift_key)), chart.height + 14);
    fc_chart_end(&chart);
}

static void draw_lag(GString *out, const json_t *comparison) {
    const json_t *timelines = json_object_get(comparison, "timelines");
    const json_t *points = json_object_get(timelines, "lag");
    double most_s = fc_number_in(comparison, "threshold_s");
    for (size_t i = 0; i < json_array_size(points); i++)
        most_s = fmax(most_s, fabs(json_number_value(json_array_get(json_array_get(points, i), 1))));
    fc_chart chart = {out, time_axis(timelines), fc_axis_to("B behind A", most_s, FC_SECONDS), LEFT, 150};
    chart.x.quantity = "A's time";
    chart.y.least = -chart.y.most;
    fc_html(out, "<h2>How far B is behind</h2>\n"
                 "<p class=\"aside\">B's lag at each send and collective of rank 0. A slope means a constant "
                 "difference in speed, and a step means a single delay.</p>\n");
    fc_chart_begin(&chart, "How far B is behind A");
    fc_html(out, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"2\" d=\"M%.1f %.1f", fc_colour(3),
            fc_chart_x(&chart, 0), fc_chart_y(&chart, 0));
    for (size_t i = 0; i < json_array_size(points); i++)
        fc_html(out, "L%.1f %.1f",
                fc_chart_x(&chart, json_number_value(json_array_get(json_array_get(points, i), 0))),
                fc_chart_y(&chart, json_number_value(json_array_get(json_array_get(points, i), 1))));
    g_string_append(out, "\"/>\n");
    fc_chart_end(&chart);
}

void fc_html_drift(GString *out, const json_t *document) {
    const json_t *comparison = json_object_get(document, "comparison");
    const json_t *timelines = json_object_get(comparison, "timelines");
    const json_t *notes = json_object_get(comparison, "notes");
    g_autofree char *title =
        g_strdup_printf("%s (A) beside %s (B)", fc_text_in(json_object_get(comparison, "a"), "name"),
                        fc_text_in(json_object_get(comparison, "b"), "name"));
    g_autofree char *answer = answer_of(comparison);
    fc_html_begin(out, title, answer);
    if (timelines) {
        fc_html(out,
                "<h2>Timelines</h2>\n<p class=\"aside\">The main activity of each moment, for the first "
                "ranks.%s</p>\n",
                is_other_work(comparison) ? "" : " A dashed line marks the first drift.");
        fc_legend(out, json_object_get(timelines, "activities"));
        draw_side(out, comparison, "a", "a_s");
        draw_side(out, comparison, "b", "b_s");
    }
    if (timelines && !is_other_work(comparison))
        draw_lag(out, comparison);
    fc_html(out, "<h2>Differences</h2>\n");
    g_autoptr(json_t) tables = tables_of(comparison);
    for (size_t i = 0; i < json_array_size(tables); i++)
        fc_html_table(out, json_incref(json_array_get(tables, i)));
    for (size_t i = 0; i < json_array_size(notes); i++)
        fc_html_aside(out, json_string_value(json_array_get(notes, i)));
    fc_html_end(out);
}
