/* One run: the answer first, then where the time went, then how far to trust it. */
#include "base/units.h"
#include "report/text.h"

#include <math.h>

static void append_count(GString *out, const json_t *run, const char *key, const char *noun) {
    int64_t count = fc_count_in(run, key);
    g_string_append_printf(out, "%s %s%s", fc_thousands(count).text, noun, fc_plural(count));
}

static void append_time(GString *out, double time_s) {
    int64_t minutes = llround(time_s / 60);
    g_string_append_printf(out, "  Time      %s", fc_quantity(time_s, FC_SECONDS).text);
    if (minutes >= 60)
        g_string_append_printf(out, " (%" G_GINT64_FORMAT " h %d min)", minutes / 60, (int)(minutes % 60));
    g_string_append_c(out, '\n');
}

static void append_interval(GString *out, const json_t *run) {
    const json_t *samples = json_object_get(run, "samples");
    double flops = fc_number_in(run, "gflops") * 1e9 * fc_number_in(run, "time_s");
    double low_s = fc_number_in(samples, "low_s");
    double high_s = fc_number_in(samples, "high_s");
    if (!samples)
        return;
    g_string_append_printf(out, "  Interval  %s to %s", fc_quantity(low_s, FC_SECONDS).text,
                           fc_quantity(high_s, FC_SECONDS).text);
    if (flops > 0)
        g_string_append_printf(out, " (%s to %s)", fc_quantity(flops / high_s, FC_FLOP_RATE).text,
                               fc_quantity(flops / low_s, FC_FLOP_RATE).text);
    g_string_append_printf(out, ", for 90 %% of %d samples\n", (int)fc_count_in(samples, "count"));
}

static void append_measured(GString *out, const json_t *run) {
    if (json_object_get(run, "measured_s"))
        g_string_append_printf(out, "  Measured  %s, from which this differs by %+.1f %%\n",
                               fc_quantity(fc_number_in(run, "measured_s"), FC_SECONDS).text,
                               100 * fc_number_in(run, "error"));
    g_autofree char *naive = fc_describe_naive_replay(run);
    if (naive)
        fc_text_wrap(out, "            ", naive);
}

char *fc_describe_filling(const json_t *entry) {
    GString *out = g_string_new(NULL);
    int64_t cpu_ranks = fc_count_in(entry, "cpu_ranks");
    append_count(out, entry, "nodes", "node");
    g_string_append_printf(out, " of %s, each with ", fc_text_in(entry, "type"));
    if (cpu_ranks > 0) {
        append_count(out, entry, "cpu_ranks", "CPU rank");
        g_string_append(out, " of ");
        append_count(out, entry, "threads", "core");
    }
    if (fc_count_in(entry, "accelerator_ranks") > 0) {
        g_string_append(out, cpu_ranks > 0 ? " and " : "");
        append_count(out, entry, "accelerator_ranks", "accelerator rank");
        g_string_append(out, " of ");
        append_count(out, entry, "accelerator_threads", "core");
    }
    return g_string_free(out, FALSE);
}

void fc_text_layout(GString *out, const json_t *run) {
    enum { MOST_SHOWN = 6 };
    const json_t *layout = json_object_get(run, "layout");
    for (size_t i = 0; i < MIN(json_array_size(layout), MOST_SHOWN); i++) {
        g_autofree char *text = fc_describe_filling(json_array_get(layout, i));
        fc_text_wrap(out, i == 0 ? "  Layout    " : "            ", text);
    }
    if (json_array_size(layout) > MOST_SHOWN)
        g_string_append_printf(out, "            and %zu more; --json lists them\n",
                               json_array_size(layout) - MOST_SHOWN);
}

static void append_headline(GString *out, const json_t *run, const fc_workload *workload) {
    double rate = fc_number_in(run, "gflops") * 1e9;
    double peak = fc_number_in(run, "peak_gflops") * 1e9;
    if (rate > 0)
        g_string_append_printf(out, "  Rate      %s", fc_quantity(rate, FC_FLOP_RATE).text);
    if (peak > 0)
        g_string_append_printf(out, ", %.1f %% of the peak of %s", 100 * rate / peak,
                               fc_quantity(peak, FC_FLOP_RATE).text);
    g_string_append(out, rate > 0 ? "\n" : "");
    append_time(out, fc_number_in(run, "time_s"));
    append_interval(out, run);
    append_measured(out, run);
    if (json_object_get(run, "waiting_s"))
        g_string_append_printf(out, "  Waiting   %s for nodes, over all jobs\n",
                               fc_quantity(fc_number_in(run, "waiting_s"), FC_SECONDS).text);
    if (json_object_get(run, "energy_j")) {
        g_string_append_printf(out, "  Energy    %s, at a mean of %s",
                               fc_joules(fc_number_in(run, "energy_j")).text,
                               fc_quantity(fc_number_in(run, "power_w"), FC_WATTS).text);
        if (json_object_get(run, "gflops_per_watt"))
            g_string_append_printf(out, ": %.3g Gflop/s a watt", fc_number_in(run, "gflops_per_watt"));
        g_string_append_c(out, '\n');
    }
    g_string_append(out, "  On        ");
    append_count(out, run, "ranks", "rank");
    g_string_append(out, ", ");
    append_count(out, run, "nodes", "node");
    if (fc_count_in(run, "accelerators") > 0) {
        g_string_append(out, ", ");
        append_count(out, run, "accelerators", "accelerator");
    }
    g_string_append_c(out, '\n');
    fc_text_layout(out, run);
    g_autofree char *streams = fc_describe_streams(run);
    if (streams)
        fc_text_wrap(out, "  Streams   ", streams);
    if (json_object_get(run, "passed")) {
        const json_t *value = json_object_get(run, workload->check_name);
        g_string_append_printf(out, "  Check     %s %s: %s\n", workload->check_name,
                               json_is_null(value) ? "not a number"
                                                   : fc_quantity(json_real_value(value), FC_NUMBER).text,
                               json_is_true(json_object_get(run, "passed")) ? "PASSED" : "FAILED");
    }
}

static void append_breakdown(GString *out, const json_t *run) {
    g_autoptr(GString) rows = g_string_new("Where the time goes\tranks");
    double time_s = fc_number_in(run, "time_s");
    const char *activity = NULL;
    const json_t *spent = NULL;
    json_object_foreach(json_object_get(run, "breakdown_s"), activity, spent) {
        g_string_append_printf(rows, "\t%s", activity);
    }
    g_string_append(rows, "\t| in messages\n");
    size_t index = 0;
    const json_t *kind = NULL;
    json_array_foreach(json_object_get(run, "rank_kinds"), index, kind) {
        g_string_append_printf(rows, "  %s\t%s", fc_text_in(kind, "name"),
                               fc_thousands(fc_count_in(kind, "ranks")).text);
        json_object_foreach(json_object_get(kind, "breakdown_s"), activity, spent) {
            g_string_append_printf(rows, "\t%.1f %%", 100 * fabs(json_real_value(spent)) / time_s);
        }
        g_string_append_printf(rows, "\t| %9.1f %%\n", 100 * fc_number_in(kind, "messaging_s") / time_s);
    }
    g_string_append_c(out, '\n');
    fc_text_table(out, rows->str, "lr");
}

void fc_text_links(GString *out, const json_t *run) {
    const json_t *links = json_object_get(run, "links");
    g_autoptr(GString) rows = g_string_new("Busiest of each kind\tbusy\tmean of its kind\n");
    size_t index = 0;
    const json_t *link = NULL;
    json_array_foreach(links, index, link) {
        g_string_append_printf(rows, "  %s\t%.1f %%\t%.1f %%\n", fc_text_in(link, "name"),
                               100 * fc_number_in(link, "utilisation"),
                               100 * fc_number_in(link, "class_utilisation"));
    }
    if (json_array_size(links) > 0)
        fc_text_table(out, rows->str, "lr");
}

char *fc_detail_text(const json_t *run) {
    static const char *const approximations[][2] = {{"folded_series", "small exchanges folded"},
                                                    {"merged_rolls", "ring exchanges merged"},
                                                    {"gathered_sharing", "link shares updated in batches"}};
    const json_t *detail = json_object_get(run, "detail");
    bool exact = json_is_true(json_object_get(run, "exact"));
    GString *text = g_string_new(exact ? "exact, " : "");
    if (fc_count_in(detail, "steps_simulated") < fc_count_in(detail, "steps"))
        g_string_append_printf(text, "%s of %s steps, ",
                               fc_thousands(fc_count_in(detail, "steps_simulated")).text,
                               fc_thousands(fc_count_in(detail, "steps")).text);
    for (size_t i = 0; i < G_N_ELEMENTS(approximations); i++)
        if (json_is_true(json_object_get(detail, approximations[i][0])))
            g_string_append_printf(text, "%s, ", approximations[i][1]);
    append_count(text, run, "messages", "message");
    if (json_object_get(detail, "not_sampled"))
        g_string_append_printf(text, ". Every step was simulated, because %s",
                               fc_text_in(detail, "not_sampled"));
    if (!exact)
        g_string_append_printf(text, ". Estimated error %.1f %%; --exact simulates everything",
                               ceil(1000 * fc_number_in(detail, "estimated_error")) / 10);
    return g_string_free(text, FALSE);
}

void fc_text_run(GString *out, const json_t *run, const fc_workload *workload) {
    bool simulated = !json_object_get(run, "native");
    if (simulated)
        g_string_append_printf(out, "%s, simulated on %s\n", workload->name, fc_text_in(run, "platform"));
    else
        g_string_append_printf(out, "%s, run natively%s\n", workload->name,
                               !json_object_get(run, "backend") ? ""
                               : g_str_equal(fc_text_in(run, "backend"), "cuda")
                                   ? ", on a GPU"
                                   : ", with a host thread as the accelerator");
    fc_text_settings(out, json_object_get(run, "settings"), "  ");
    g_string_append_c(out, '\n');
    append_headline(out, run, workload);
    if (fc_number_in(run, "time_s") > 0)
        append_breakdown(out, run);
    fc_text_launches(out, run);
    fc_text_parts(out, run);
    if (json_array_size(json_object_get(run, "links")) > 0)
        g_string_append_c(out, '\n');
    fc_text_links(out, run);
    if (simulated || json_array_size(json_object_get(run, "notes")) > 0)
        g_string_append_c(out, '\n');
    g_autofree char *detail = simulated ? fc_detail_text(run) : NULL;
    if (detail)
        fc_text_wrap(out, "Detail  ", detail);
    fc_text_items(out, "Note    ", json_object_get(run, "notes"));
}
