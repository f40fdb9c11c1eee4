/* One run on a page. */
#include "base/json_runs.h"
#include "report/chart.h"
#include "report/html_notes.h"
#include "report/study_tables.h"
#include "report/text.h"
#include "result/observers.h"

#include <math.h>

enum { MOST_KINDS_DRAWN = 12, MOST_PARTS_DRAWN = 60, PLOT_LEFT = 62 };

static void fact(GString *out, const char *name, const char *value) {
    fc_html(out, "<div><dt>%s</dt><dd>%s</dd></div>\n", name, value);
}

void fc_html_run_facts(GString *out, const json_t *run) {
    g_string_append(out, "<dl>\n");
    if (json_object_get(run, "gflops"))
        fact(out, "Rate", fc_quantity(1e9 * fc_number_in(run, "gflops"), FC_FLOP_RATE).text);
    fact(out, "Time", fc_quantity(fc_number_in(run, "time_s"), FC_SECONDS).text);
    if (json_object_get(run, "measured_s"))
        fact(out, "Measured", fc_quantity(fc_number_in(run, "measured_s"), FC_SECONDS).text);
    if (json_object_get(run, "energy_j")) {
        fact(out, "Energy", fc_joules(fc_number_in(run, "energy_j")).text);
        fact(out, "Mean power", fc_quantity(fc_number_in(run, "power_w"), FC_WATTS).text);
    }
    if (json_object_get(run, "gflops_per_watt"))
        fact(out, "Gflop/s a watt", fc_quantity(fc_number_in(run, "gflops_per_watt"), FC_NUMBER).text);
    fact(out, "Ranks", fc_thousands(fc_count_in(run, "ranks")).text);
    fact(out, "Nodes", fc_thousands(fc_count_in(run, "nodes")).text);
    if (fc_count_in(run, "accelerators") > 0)
        fact(out, "Accelerators", fc_thousands(fc_count_in(run, "accelerators")).text);
    g_autofree char *settings = fc_words_text(json_object_get(run, "settings"));
    fc_html(out, "</dl>\n<p class=\"aside\">%s</p>\n", settings);
    char *sentences[] = {fc_describe_streams(run), fc_describe_naive_replay(run)};
    for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++) {
        if (sentences[i])
            fc_html(out, "<p class=\"aside\">%s</p>\n", sentences[i]);
        g_free(sentences[i]);
    }
    const json_t *layout = json_object_get(run, "layout");
    for (size_t i = 0; i < MIN(json_array_size(layout), MOST_KINDS_DRAWN); i++) {
        g_autofree char *text = fc_describe_filling(json_array_get(layout, i));
        fc_html(out, "<p class=\"aside\">%s</p>\n", text);
    }
}

static void draw_breakdown(GString *out, const json_t *run) {
    const json_t *kinds = json_object_get(run, "rank_kinds");
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < json_array_size(kinds); i++) {
        const json_t *kind = json_array_get(kinds, i);
        json_array_append_new(rows, json_pack("{s:o, s:O}", "name",
                                              json_sprintf("%s (%s)", fc_text_in(kind, "name"),
                                                           fc_thousands(fc_count_in(kind, "ranks")).text),
                                              "parts", json_object_get(kind, "breakdown_s")));
    }
    fc_axis time = fc_axis_to("time of the mean rank", fc_number_in(run, "time_s"), FC_SECONDS);
    time.most = fc_number_in(run, "time_s");
    fc_html(out, "<h2>Where the time goes</h2>\n<p class=\"aside\">For each kind of rank. Waiting counts "
                 "towards the activity that waits.</p>\n");
    fc_stacked_bars(out, rows, time, "Time by activity for each kind of rank");
}

static fc_axis time_axis(const json_t *profile) {
    double end_s =
        fc_number_in(profile, "bin_s") * (double)json_array_size(json_object_get(profile, "gflops"));
    fc_axis time = fc_axis_to("time", end_s, FC_SECONDS);
    time.most = end_s;
    return time;
}

/* The area under steps of one bin each. */
static void draw_steps(const fc_chart *chart, const double *heights, size_t bins, const char *colour) {
    fc_html(chart->out, "<path fill=\"%s\" d=\"M%.1f %.1f", colour, fc_chart_x(chart, 0),
            fc_chart_y(chart, 0));
    for (size_t bin = 0; bin < bins; bin++)
        g_string_append_printf(chart->out, "V%.1fH%.1f", fc_chart_y(chart, fmin(heights[bin], chart->y.most)),
                               fc_chart_x(chart, chart->x.most * (double)(bin + 1) / (double)bins));
    g_string_append_printf(chart->out, "V%.1fZ\"/>\n", fc_chart_y(chart, 0));
}

/* Each activity's area reaches down to the axis, so the last is drawn first. */
static void draw_kind(GString *out, const json_t *profile, const json_t *kind, const json_t *names) {
    size_t bins = json_array_size(json_object_get(profile, "gflops"));
    g_autofree double *heights = g_new(double, bins);
    fc_chart chart = {out, time_axis(profile), fc_percent_axis("ranks", 0, 1), PLOT_LEFT, 100};
    fc_html(out, "<h3>%s</h3>\n", fc_text_in(kind, "name"));
    fc_chart_begin(&chart, "Share of the ranks in each activity over time");
    for (size_t top = json_array_size(names); top > 0; top--) {
        for (size_t bin = 0; bin < bins; bin++) {
            heights[bin] = 0;
            for (size_t i = 0; i < top; i++)
                heights[bin] += json_number_value(
                    json_array_get(json_object_get(json_object_get(kind, "shares"),
                                                   json_string_value(json_array_get(names, i))),
                                   bin));
        }
        draw_steps(&chart, heights, bins, fc_colour(top - 1));
    }
    fc_chart_end(&chart);
}

static void draw_timeline(GString *out, const json_t *profile) {
    const json_t *kinds = json_object_get(profile, "rank_kinds");
    g_autoptr(json_t) names = json_array();
    const char *name = NULL;
    const json_t *shares = NULL;
    json_object_foreach(json_object_get(json_array_get(kinds, 0), "shares"), name, shares) {
        json_array_append_new(names, json_string(name));
    }
    fc_html(out, "<h2>Timeline by kind of rank</h2>\n");
    fc_legend(out, names);
    for (size_t i = 0; i < MIN(json_array_size(kinds), MOST_KINDS_DRAWN); i++)
        draw_kind(out, profile, json_array_get(kinds, i), names);
}

static void draw_rate(GString *out, const json_t *profile, const json_t *run) {
    const json_t *gflops = json_object_get(profile, "gflops");
    size_t bins = json_array_size(gflops);
    g_autofree double *rates = g_new(double, bins);
    double mean = 1e9 * fc_number_in(run, "gflops");
    double most = mean;
    for (size_t bin = 0; bin < bins; bin++)
        most = fmax(most, rates[bin] = 1e9 * json_number_value(json_array_get(gflops, bin)));
    fc_chart chart = {out, time_axis(profile), fc_axis_to("rate", most, FC_FLOP_RATE), PLOT_LEFT, 170};
    fc_html(out, "<h2>Rate over time</h2>\n<p class=\"aside\">The flops of all kernels. The dashed line is "
                 "the run's rate.</p>\n");
    fc_chart_begin(&chart, "Rate over time");
    draw_steps(&chart, rates, bins, "#56b4e9");
    fc_html(out, "<path d=\"M%.1f %.1fH%.1f\" stroke=\"#1d2733\" stroke-dasharray=\"5 4\"/>\n",
            fc_chart_x(&chart, 0), fc_chart_y(&chart, mean), fc_chart_x(&chart, chart.x.most));
    fc_chart_end(&chart);
}

static void draw_occupancy(GString *out, const json_t *profile) {
    const json_t *shares = json_object_get(profile, "sm_occupancy");
    g_autofree double *heights = g_new0(double, json_array_size(shares));
    double most = 0.01;
    for (size_t bin = 0; bin < json_array_size(shares); bin++)
        most = fmax(most, heights[bin] = json_number_value(json_array_get(shares, bin)));
    fc_chart chart = {out, time_axis(profile), fc_percent_axis("warps", 0, fmin(1.05 * most, 1)),
                      FC_STREAMS_LEFT, 120};
    fc_html(out, "<h2>SM occupancy</h2>\n<p class=\"aside\">The share of the places for warps that is taken, "
                 "over all accelerators.</p>\n");
    fc_chart_begin(&chart, "SM occupancy over time");
    draw_steps(&chart, heights, json_array_size(shares), "#56b4e9");
    fc_chart_end(&chart);
}

/* From pale yellow to dark red, by the square root, so that light loads can be told apart too. */
static fc_label heat(double busy) {
    double share = sqrt(fmin(busy, 1));
    fc_label colour;
    g_snprintf(colour.text, sizeof colour.text, "hsl(%.0f,85%%,%.0f%%)", 52 - 52 * share, 92 - 58 * share);
    return colour;
}

static void draw_map(GString *out, const json_t *class) {
    const json_t *cells = json_object_get(class, "map");
    size_t count = json_array_size(cells);
    size_t across = count > 512 ? 144 : count > 128 ? 64 : 32;
    double side = (double)FC_CHART_WIDTH / (double)across;
    fc_html(out, "<h3>%s: %s in use, the busiest being %s at %.1f %%</h3>\n", fc_text_in(class, "class"),
            fc_thousands(fc_count_in(class, "class_count")).text, fc_text_in(class, "name"),
            100 * fc_number_in(class, "utilisation"));
    fc_html(out, "<svg viewBox=\"0 0 %d %.1f\" role=\"img\" aria-label=\"Heat map\">\n", FC_CHART_WIDTH,
            side * ceil((double)count / (double)across));
    for (size_t i = 0; i < count; i++) {
        double busy = fc_number_in(json_array_get(cells, i), "utilisation");
        size_t line = i / across;
        fc_html(out,
                "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"><title>%s: %.1f "
                "%%</title></rect>\n",
                side * (double)(i % across), side * (double)line, side * 0.9, side * 0.9, heat(busy).text,
                fc_text_in(json_array_get(cells, i), "name"), 100 * busy);
    }
    g_string_append(out, "</svg>\n");
}

static void draw_links(GString *out, const json_t *links) {
    static const double marks[] = {0, 0.01, 0.05, 0.2, 0.5, 1};
    fc_html(out, "<h2>Link heat map</h2>\n<p class=\"aside\">The share of the run for which each would be "
                 "busy at full speed, "
                 "in the order of their numbers. Point at a cell for its name.</p>\n<p class=\"key\">");
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        fc_html(out, "<span><i style=\"background:%s\"></i>%.0f %%</span>", heat(marks[i]).text,
                100 * marks[i]);
    g_string_append(out, "</p>\n");
    for (size_t i = 0; i < json_array_size(links); i++)
        draw_map(out, json_array_get(links, i));
}

/* A bar for each job of a pool, which is its first part. */
static void draw_jobs(GString *out, const json_t *run) {
    const json_t *parts = json_object_get(run, "parts");
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < MIN(json_array_size(parts), MOST_PARTS_DRAWN); i++) {
        const json_t *part = json_array_get(parts, i);
        if (json_equal(json_object_get(part, "module"), json_object_get(json_array_get(parts, 0), "module")))
            json_array_append_new(rows, json_pack("{s:s, s:{s:f, s:f}}", "name", fc_text_in(part, "name"),
                                                  "parts", "not yet started", fc_number_in(part, "start_s"),
                                                  "running", fc_number_in(part, "held_s")));
    }
    fc_axis time = fc_axis_to("time", fc_number_in(run, "time_s"), FC_SECONDS);
    fc_stacked_bars(out, rows, time, "When each job ran");
}

static void draw_parts(GString *out, const json_t *run) {
    fc_html(out, "<h2>Modules</h2>\n<p class=\"aside\">The shares of the run for which their nodes were "
                 "held, and computed.</p>\n");
    fc_html_table(out, fc_modules_table(run));
    if (json_object_get(run, "waiting_s"))
        draw_jobs(out, run);
    fc_html_table(out, fc_parts_table(run, MOST_PARTS_DRAWN));
}

void fc_html_run_details(GString *out, const json_t *run) {
    const json_t *profile = json_object_get(run, "profile");
    if (profile && fc_number_in(run, "time_s") > 0) {
        fc_html_streams(out, run);
        if (json_object_get(run, "parts"))
            draw_parts(out, run);
        if (json_object_get(profile, "sm_occupancy"))
            draw_occupancy(out, profile);
        draw_breakdown(out, run);
        draw_timeline(out, profile);
        if (json_object_get(run, "gflops"))
            draw_rate(out, profile, run);
        if (json_array_size(json_object_get(run, "links")) > 0)
            draw_links(out, json_object_get(run, "links"));
    }
    g_autofree char *detail = json_object_get(run, "native") ? NULL : fc_detail_text(run);
    fc_html(out, "<h2>Notes</h2>\n<p class=\"aside\">%s%s.</p>\n",
            detail ? "Detail: " : "This was a real run", detail ? detail : "");
    fc_html_asides(out, json_object_get(run, "notes"));
}

char *fc_html_title(const char *what, const json_t *run) {
    if (!run)
        return g_strdup(what);
    return g_strdup_printf("%s of %s on %s", what, fc_text_in(run, "workload"),
                           fc_text_in(run, "platform") ? fc_text_in(run, "platform") : "real processes");
}

void fc_html_runs(GString *out, const json_t *document) {
    const json_t *runs = json_object_get(document, "runs");
    const json_t *best = fc_best_run(runs);
    g_autofree char *title = fc_html_title("a run", best);
    g_autofree char *figure = fc_run_figure(best);
    g_autofree char *ranking = json_array_size(runs) > 1 ? fc_ranking_answer(document, "run") : NULL;
    g_autoptr(GString) answer = g_string_new(ranking);
    g_string_append(answer, ranking ? " The run shown " : "The run ");
    g_string_append_printf(answer, "%s %s", json_object_get(best, "gflops") ? "reaches" : "takes", figure);
    if (fc_number_in(best, "peak_gflops") > 0)
        g_string_append_printf(answer, ", %.1f %% of the peak of %s",
                               100 * fc_number_in(best, "gflops") / fc_number_in(best, "peak_gflops"),
                               fc_quantity(1e9 * fc_number_in(best, "peak_gflops"), FC_FLOP_RATE).text);
    g_string_append(answer,
                    json_is_false(json_object_get(best, "passed")) ? ", but its result is WRONG." : ".");
    fc_html_begin(out, title, answer->str);
    fc_html_run_facts(out, best);
    if (json_array_size(runs) > 1)
        fc_html_runs_table(out, fc_sweep_table(document), document);
    fc_html_run_details(out, best);
    fc_html_end(out);
}
