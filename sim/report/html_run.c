/* One run on a page. */
#include "report/chart.h"
#include "report/text.h"

#include <math.h>

enum { MOST_KINDS_DRAWN = 12, MOST_PARTS_DRAWN = 60, PLOT_LEFT = 62 };

static void fact(GString *out, const char *name, const char *value) {
    fc_html(out, "<div><dt>%s</dt><dd>%s</dd></div>\n", name, value);
}

void fc_html_run_facts(GString *out, const fc_result *run) {
    g_string_append(out, "<dl>\n");
    if (isfinite(run->gflops))
        fact(out, "Rate", fc_rate(run->gflops).text);
    fact(out, "Time", fc_seconds(run->time_s).text);
    if (isfinite(run->bus_bytes_per_s))
        fact(out, "Bus bandwidth", fc_quantity(run->bus_bytes_per_s, FC_BANDWIDTH).text);
    if (run->samples) {
        g_autofree char *interval = g_strdup_printf("%s to %s", fc_seconds(run->samples->low_s).text,
                                                    fc_seconds(run->samples->high_s).text);
        fact(out, "90 % interval", interval);
    }
    if (isfinite(run->measured_s))
        fact(out, "Measured", fc_seconds(run->measured_s).text);
    if (isfinite(run->energy_j)) {
        fact(out, "Energy", fc_joules(run->energy_j).text);
        fact(out, "Mean power", fc_quantity(run->power_w, FC_WATTS).text);
    }
    if (isfinite(run->gflops_per_watt))
        fact(out, "Gflop/s a watt", fc_quantity(run->gflops_per_watt, FC_NUMBER).text);
    fact(out, "Ranks", fc_thousands(run->ranks).text);
    fact(out, "Nodes", fc_thousands(run->nodes).text);
    if (run->accelerators > 0)
        fact(out, "Accelerators", fc_thousands(run->accelerators).text);
    g_string_append(out, "</dl>\n");
    char *sentences[] = {fc_settings_text(run), fc_describe_streams(run), fc_describe_naive_replay(run)};
    for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++) {
        fc_html_aside(out, sentences[i]);
        g_free(sentences[i]);
    }
    for (int i = 0; i < MIN(run->layout.count, MOST_KINDS_DRAWN); i++) {
        g_autofree char *text = fc_describe_filling(&run->layout.items[i]);
        fc_html_aside(out, text);
    }
}

static void draw_breakdown(GString *out, const fc_result *run) {
    g_autoptr(json_t) rows = json_array();
    for (int index = 0; index < run->rank_kinds.count; index++) {
        const fc_rank_kind *kind = &run->rank_kinds.items[index];
        json_t *parts = json_object();
        for (int i = 0; i < kind->breakdown_s.count; i++)
            json_object_set_new(parts, kind->breakdown_s.items[i].name,
                                json_real(kind->breakdown_s.items[i].value));
        json_t *name = json_sprintf("%s (%s)", kind->name, fc_thousands(kind->ranks).text);
        json_array_append_new(rows, json_pack("{s:o, s:o}", "name", name, "parts", parts));
    }
    fc_html(out, "<h2>Where the time goes</h2>\n");
    fc_html_aside(
        out, "One bar for each kind of rank. Time spent waiting counts towards the activity that waits.");
    fc_stacked_bars(out, rows, fc_time_axis("mean time per rank", run->time_s),
                    "Time by activity for each kind of rank");
}

static fc_axis time_axis(const fc_time_profile *profile) {
    return fc_time_axis("time", profile->bin_s * profile->gflops.count);
}

/* The area under steps of one bin each, whose heights are in units of `unit`. */
static void draw_steps(const fc_chart *chart, fc_numbers heights, double unit, const char *colour) {
    fc_html(chart->out, "<path fill=\"%s\" d=\"M%.1f %.1f", colour, fc_chart_x(chart, 0),
            fc_chart_y(chart, 0));
    for (int bin = 0; bin < heights.count; bin++)
        g_string_append_printf(chart->out, "V%.1fH%.1f",
                               fc_chart_y(chart, fmin(unit * heights.items[bin], chart->y.most)),
                               fc_chart_x(chart, chart->x.most * (bin + 1) / heights.count));
    g_string_append_printf(chart->out, "V%.1fZ\"/>\n", fc_chart_y(chart, 0));
}

/* Each activity's area reaches down to the axis, so the last is drawn first. */
static void draw_kind(GString *out, const fc_time_profile *profile, const fc_kind_profile *kind) {
    int bins = profile->gflops.count;
    fc_chart chart = {out, time_axis(profile), fc_percent_axis("ranks", 0, 1), PLOT_LEFT, 100};
    fc_html(out, "<h3>%s</h3>\n", kind->name);
    fc_chart_begin(&chart, "Share of the ranks in each activity over time");
    for (int top = kind->shares.count - 1; top >= 0; top--) {
        g_autofree double *heights = g_new0(double, (size_t)bins);
        for (int i = 0; i <= top; i++)
            for (int bin = 0; bin < bins; bin++)
                heights[bin] += kind->shares.items[i].values.items[bin];
        draw_steps(&chart, (fc_numbers){heights, bins}, 1, fc_colour((size_t)top));
    }
    fc_chart_end(&chart);
}

static void draw_timeline(GString *out, const fc_time_profile *profile) {
    const fc_kind_profile *kinds = profile->rank_kinds.items;
    g_autoptr(json_t) names = json_array();
    for (int i = 0; i < kinds->shares.count; i++)
        json_array_append_new(names, json_string(kinds->shares.items[i].name));
    fc_html(out, "<h2>Timeline by kind of rank</h2>\n");
    fc_legend(out, names);
    for (int i = 0; i < MIN(profile->rank_kinds.count, MOST_KINDS_DRAWN); i++)
        draw_kind(out, profile, &kinds[i]);
}

static double greatest(double least, fc_numbers numbers) {
    for (int i = 0; i < numbers.count; i++)
        least = fmax(least, numbers.items[i]);
    return least;
}

static void draw_rate(GString *out, const fc_time_profile *profile, double gflops) {
    fc_axis rate = fc_axis_to("rate", 1e9 * greatest(gflops, profile->gflops), FC_FLOP_RATE);
    fc_chart chart = {out, time_axis(profile), rate, PLOT_LEFT, 170};
    fc_html(out, "<h2>Rate over time</h2>\n"
                 "<p class=\"aside\">The flop rate of all kernels together. The dashed line is the run's "
                 "overall rate.</p>\n");
    fc_chart_begin(&chart, "Rate over time");
    draw_steps(&chart, profile->gflops, 1e9, "#56b4e9");
    fc_html(out, "<path d=\"M%.1f %.1fH%.1f\" stroke=\"#1d2733\" stroke-dasharray=\"5 4\"/>\n",
            fc_chart_x(&chart, 0), fc_chart_y(&chart, 1e9 * gflops), fc_chart_x(&chart, chart.x.most));
    fc_chart_end(&chart);
}

static void draw_occupancy(GString *out, const fc_time_profile *profile) {
    double most = fmin(1.05 * greatest(0.01, profile->sm_occupancy), 1);
    fc_chart chart = {out, time_axis(profile), fc_percent_axis("warps", 0, most), FC_STREAMS_LEFT, 120};
    fc_html(out, "<h2>SM occupancy</h2>\n");
    fc_html_aside(out, "The share of warp slots in use, over all accelerators.");
    fc_chart_begin(&chart, "SM occupancy over time");
    draw_steps(&chart, profile->sm_occupancy, 1, "#56b4e9");
    fc_chart_end(&chart);
}

/* From pale yellow to dark red, by the square root, so that light loads can be told apart too. */
static fc_label heat(double busy) {
    double share = sqrt(fmin(busy, 1));
    fc_label colour;
    g_snprintf(colour.text, sizeof colour.text, "hsl(%.0f,85%%,%.0f%%)", 52 - 52 * share, 92 - 58 * share);
    return colour;
}

static void draw_map(GString *out, const fc_class_use *class) {
    int count = class->map.count;
    int across = count > 512 ? 144 : count > 128 ? 64 : 32;
    double side = (double)FC_CHART_WIDTH / across;
    fc_html(out, "<h3>%s: %s in use; the busiest is %s, at %.1f %%</h3>\n", class->class_name,
            fc_thousands(class->class_count).text, class->name, 100 * class->utilisation);
    fc_html(out, "<svg viewBox=\"0 0 %d %.1f\" role=\"img\" aria-label=\"Heat map\">\n", FC_CHART_WIDTH,
            side * ceil((double)count / across));
    for (int i = 0; i < count; i++) {
        const fc_resource_use *cell = &class->map.items[i];
        int line = i / across;
        fc_html(out,
                "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"><title>%s: %.1f "
                "%%</title></rect>\n",
                side * (i % across), side * line, side * 0.9, side * 0.9, heat(cell->utilisation).text,
                cell->name, 100 * cell->utilisation);
    }
    g_string_append(out, "</svg>\n");
}

static void draw_links(GString *out, const fc_result *run) {
    static const double marks[] = {0, 0.01, 0.05, 0.2, 0.5, 1};
    fc_html(out, "<h2>Link heat map</h2>\n");
    fc_html_aside(out, "Each cell is one link or accelerator, in numerical order. Its colour shows the share "
                       "of the run for which it would be busy at full speed. Point at a cell for its name.");
    g_string_append(out, "<p class=\"key\">");
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        fc_html(out, "<span><i style=\"background:%s\"></i>%.0f %%</span>", heat(marks[i]).text,
                100 * marks[i]);
    g_string_append(out, "</p>\n");
    for (int i = 0; i < run->links.count; i++)
        draw_map(out, &run->links.items[i]);
}

/* A bar for each job of a pool, which is its first part. */
static void draw_jobs(GString *out, const fc_result *run) {
    const fc_part_use *parts = run->parts.items;
    g_autoptr(json_t) rows = json_array();
    for (int i = 0; i < MIN(run->parts.count, MOST_PARTS_DRAWN); i++)
        if (parts[i].module && g_strcmp0(parts[i].module, parts[0].module) == 0)
            json_array_append_new(rows,
                                  json_pack("{s:s, s:{s:f, s:f}}", "name", parts[i].name, "parts",
                                            "not yet started", parts[i].start_s, "running", parts[i].held_s));
    fc_stacked_bars(out, rows, fc_axis_to("time", run->time_s, FC_SECONDS), "When each job ran");
}

static void draw_parts(GString *out, const fc_result *run) {
    fc_html(out, "<h2>Modules</h2>\n");
    fc_html_aside(out, "The share of the run for which each module's nodes were allocated (held), and the "
                       "share for which they computed (busy).");
    fc_html_table(out, fc_table_of_modules(run));
    if (isfinite(run->waiting_s))
        draw_jobs(out, run);
    fc_html_table(out, fc_table_of_parts(run, MOST_PARTS_DRAWN));
}

void fc_html_run_details(GString *out, const fc_result *run) {
    if (run->profile && run->time_s > 0) {
        fc_html_streams(out, run);
        if (run->parts.items)
            draw_parts(out, run);
        if (run->profile->sm_occupancy.items)
            draw_occupancy(out, run->profile);
        draw_breakdown(out, run);
        draw_timeline(out, run->profile);
        if (isfinite(run->gflops))
            draw_rate(out, run->profile, run->gflops);
        if (run->links.count > 0)
            draw_links(out, run);
    }
    g_autofree char *detail = run->native ? NULL : fc_detail_text(run);
    fc_html(out, "<h2>Notes</h2>\n<p class=\"aside\">%s</p>\n", detail ? detail : "This was a real run.");
    for (int i = 0; i < run->notes.count; i++)
        fc_html_aside(out, run->notes.items[i]);
}

char *fc_html_title(const char *what, const fc_result *run) {
    if (!run)
        return g_strdup(what);
    return g_strdup_printf("%s of %s on %s", what, run->workload,
                           run->platform ? run->platform : "real processes");
}

void fc_html_run_begin(GString *out, const fc_result *run, const char *ranking) {
    bool has_rate = isfinite(run->gflops);
    g_autofree char *title = fc_html_title("a run", run);
    g_autofree char *peak = fc_describe_peak(run);
    g_autofree char *answer = g_strconcat(
        ranking ? ranking : "", ranking ? " The run shown " : "The run ", has_rate ? "reaches " : "takes ",
        (has_rate ? fc_rate(run->gflops) : fc_seconds(run->time_s)).text, peak,
        run->passed && !*run->passed ? ", but its result is WRONG." : ".", NULL);
    fc_html_begin(out, title, answer);
    fc_html_run_facts(out, run);
}
