/* One run: the answer first, then where the time went, then how far to trust it. */
#include "report/text.h"

#include <math.h>

static void append_count(GString *out, const char *before, int64_t count, const char *noun) {
    g_string_append_printf(out, "%s%s %s%s", before, fc_thousands(count).text, noun, fc_plural(count));
}

static void append_time(GString *out, const fc_result *run) {
    int64_t minutes = llround(run->time_s / 60);
    g_string_append_printf(out, "  Time      %s", fc_seconds(run->time_s).text);
    if (minutes >= 60)
        g_string_append_printf(out, " (%" G_GINT64_FORMAT " h %d min)", minutes / 60, (int)(minutes % 60));
    g_string_append_c(out, '\n');
    const fc_time_interval *samples = run->samples;
    double gflop = run->gflops * run->time_s;
    if (!samples)
        return;
    g_string_append_printf(out, "  Interval  %s to %s", fc_seconds(samples->low_s).text,
                           fc_seconds(samples->high_s).text);
    if (gflop > 0)
        g_string_append_printf(out, " (%s to %s)", fc_rate(gflop / samples->high_s).text,
                               fc_rate(gflop / samples->low_s).text);
    g_string_append_printf(out, ", covering 90 %% of %d samples\n", (int)samples->count);
}

static void append_measured(GString *out, const fc_result *run) {
    if (isfinite(run->measured_s))
        g_string_append_printf(out, "  Measured  %s; the prediction differs by %+.1f %%\n",
                               fc_seconds(run->measured_s).text, 100 * run->error);
    g_autofree char *naive = fc_describe_naive_replay(run);
    if (naive)
        fc_text_wrap(out, "            ", naive);
}

char *fc_describe_filling(const fc_layout_entry *entry) {
    GString *out = g_string_new(NULL);
    append_count(out, "", entry->nodes, "node");
    g_string_append_printf(out, " of %s, each with ", entry->type);
    if (entry->cpu_ranks > 0) {
        append_count(out, "", entry->cpu_ranks, "CPU rank");
        append_count(out, " of ", entry->threads, "core");
    }
    if (entry->accelerator_ranks > 0) {
        append_count(out, entry->cpu_ranks > 0 ? " and " : "", entry->accelerator_ranks, "accelerator rank");
        append_count(out, " of ", entry->accelerator_threads, "core");
    }
    return g_string_free(out, FALSE);
}

void fc_text_layout(GString *out, const fc_result *run) {
    enum { MOST_SHOWN = 6 };
    for (int i = 0; i < MIN(run->layout.count, MOST_SHOWN); i++) {
        g_autofree char *text = fc_describe_filling(&run->layout.items[i]);
        fc_text_wrap(out, i == 0 ? "  Layout    " : "            ", text);
    }
    if (run->layout.count > MOST_SHOWN)
        g_string_append_printf(out, "            and %d more; --json lists them\n",
                               run->layout.count - MOST_SHOWN);
}

char *fc_describe_peak(const fc_result *run) {
    return run->peak_gflops > 0
               ? g_strdup_printf(", %.1f %% of the peak of %s", 100 * run->gflops / run->peak_gflops,
                                 fc_rate(run->peak_gflops).text)
               : g_strdup("");
}

static void append_headline(GString *out, const fc_result *run) {
    g_autofree char *peak = fc_describe_peak(run);
    if (run->gflops > 0)
        g_string_append_printf(out, "  Rate      %s%s\n", fc_rate(run->gflops).text, peak);
    append_time(out, run);
    if (isfinite(run->mean_time_s))
        g_string_append_printf(out, "  Mean      %s over the ranks, as OSU's benchmarks print it\n",
                               fc_seconds(run->mean_time_s).text);
    if (isfinite(run->bus_bytes_per_s))
        g_string_append_printf(out,
                               isfinite(run->mean_time_s)
                                   ? "  Bus       %s, as nccl-tests defines bus bandwidth\n"
                                   : "  Bus       %s, to and from memory\n",
                               fc_quantity(run->bus_bytes_per_s, FC_BANDWIDTH).text);
    for (int i = 0;
         i < run->algorithms.count && (isfinite(run->mean_time_s) || fc_result_setting(run, "library")); i++)
        fc_text_wrap(out, i == 0 ? "  Algorithm " : "            ", run->algorithms.items[i]);
    append_measured(out, run);
    if (isfinite(run->waiting_s))
        g_string_append_printf(out, "  Waiting   %s for free nodes, summed over all jobs\n",
                               fc_seconds(run->waiting_s).text);
    if (isfinite(run->energy_j)) {
        g_string_append_printf(out, "  Energy    %s, at a mean of %s", fc_joules(run->energy_j).text,
                               fc_quantity(run->power_w, FC_WATTS).text);
        if (isfinite(run->gflops_per_watt))
            g_string_append_printf(out, ": %.3g Gflop/s per watt", run->gflops_per_watt);
        g_string_append_c(out, '\n');
    }
    append_count(out, "  On        ", run->ranks, "rank");
    append_count(out, ", ", run->nodes, "node");
    if (run->accelerators > 0)
        append_count(out, ", ", run->accelerators, "accelerator");
    g_string_append_c(out, '\n');
    fc_text_layout(out, run);
    g_autofree char *streams = fc_describe_streams(run);
    if (streams)
        fc_text_wrap(out, "  Streams   ", streams);
    const fc_figure *check = run->check.items;
    if (run->passed && check)
        g_string_append_printf(out, "  Check     %s %s: %s\n", check->name,
                               isfinite(check->value) ? fc_quantity(check->value, FC_NUMBER).text
                                                      : "not a number",
                               *run->passed ? "PASSED" : "FAILED");
}

static void append_breakdown(GString *out, const fc_result *run) {
    g_autoptr(GString) rows = g_string_new("Where the time goes\tranks");
    for (int i = 0; i < run->breakdown_s.count; i++)
        g_string_append_printf(rows, "\t%s", run->breakdown_s.items[i].name);
    g_string_append(rows, "\t| in messages\n");
    for (int index = 0; index < run->rank_kinds.count; index++) {
        const fc_rank_kind *kind = &run->rank_kinds.items[index];
        g_string_append_printf(rows, "  %s\t%s", kind->name, fc_thousands(kind->ranks).text);
        for (int i = 0; i < kind->breakdown_s.count; i++)
            g_string_append_printf(rows, "\t%.1f %%",
                                   100 * fabs(kind->breakdown_s.items[i].value) / run->time_s);
        g_string_append_printf(rows, "\t| %9.1f %%\n", 100 * kind->messaging_s / run->time_s);
    }
    g_string_append_c(out, '\n');
    fc_text_table(out, rows->str, "lr");
}

static void append_parts(GString *out, const fc_result *run) {
    enum { MOST_SHOWN = 12 };
    g_string_append_c(out, '\n');
    fc_text_grid(out, fc_table_of_parts(run, MOST_SHOWN), true);
    fc_text_grid(out, fc_table_of_modules(run), true);
    g_string_truncate(out, out->len - 1);
}

void fc_text_links(GString *out, const fc_result *run) {
    g_autoptr(GString) rows = g_string_new("Busiest of each kind\tbusy\tmean of its kind\n");
    for (int i = 0; i < run->links.count; i++) {
        const fc_class_use *link = &run->links.items[i];
        g_string_append_printf(rows, "  %s\t%.1f %%\t%.1f %%\n", link->name, 100 * link->utilisation,
                               100 * link->class_utilisation);
    }
    if (run->links.count > 0)
        fc_text_table(out, rows->str, "lr");
}

char *fc_detail_text(const fc_result *run) {
    const fc_result_detail *detail = run->detail ? run->detail : &(fc_result_detail){0};
    GString *text = g_string_new("Simulated ");
    if (detail->steps_simulated < detail->steps)
        g_string_append_printf(text, "%s of %s steps and ", fc_thousands(detail->steps_simulated).text,
                               fc_thousands(detail->steps).text);
    append_count(text, "", run->messages, "message");

    g_string_append_printf(text, run->exact ? ", with no approximations." : " (estimated error %.1f %%).",
                           ceil(1000 * fmax(detail->estimated_error, 0)) / 10);
    if (detail->row_classes > 1)
        g_string_append_printf(text, " %s process rows stood for all %s.",
                               fc_thousands(detail->row_classes).text,
                               fc_thousands(detail->symmetric_rows).text);
    else if (detail->symmetric_rows > 0)
        g_string_append_printf(text, " One process row stood for all %s.",
                               fc_thousands(detail->symmetric_rows).text);
    else if (detail->not_symmetric)
        g_string_append_printf(text, " Every rank was simulated, because %s.", detail->not_symmetric);
    g_string_append(text, detail->folded_series ? " Repeated small exchanges were folded into a few." : "");
    g_string_append(text, detail->merged_rolls ? " Ring allgathers were merged." : "");
    g_string_append(text, detail->on_arrays ? " Large collectives were worked out round by round." : "");
    g_string_append(text, detail->gathered_sharing ? " Link shares were updated in batches." : "");
    g_string_append(text, detail->short_messages ? " Small messages did not compete for links." : "");
    if (detail->not_sampled)
        g_string_append_printf(text, " Every step was simulated, because %s.", detail->not_sampled);
    g_string_append(text, run->exact ? "" : " --exact simulates everything.");
    if (run->engine)
        g_string_append_printf(text, " Engine: %s.", run->engine);
    return g_string_free(text, FALSE);
}

char *fc_settings_text(const fc_result *run) {
    GString *line = g_string_new(NULL);
    for (int i = 0; i < run->settings.count; i++)
        g_string_append_printf(line, "%s%s=%s", i > 0 ? " " : "", run->settings.items[i].name,
                               run->settings.items[i].value.text);
    return g_string_free(line, FALSE);
}

void fc_text_notes(GString *out, const fc_result *run) {
    for (int i = 0; i < run->notes.count; i++)
        fc_text_wrap(out, "Note    ", run->notes.items[i]);
}

void fc_text_run(GString *out, const fc_result *run) {
    if (run->native)
        g_string_append_printf(out, "%s, run natively%s\n", run->workload,
                               !run->backend ? ""
                               : g_str_equal(run->backend, "cuda")
                                   ? ", on a GPU"
                                   : ", with a host thread as the accelerator");
    else
        g_string_append_printf(out, "%s, simulated on %s\n", run->workload, run->platform);
    g_autofree char *settings = fc_settings_text(run);
    fc_text_wrap(out, "  ", settings);
    g_string_append_c(out, '\n');
    append_headline(out, run);
    if (run->time_s > 0)
        append_breakdown(out, run);
    fc_text_launches(out, run);
    if (run->parts.items)
        append_parts(out, run);
    g_string_append(out, run->links.count > 0 ? "\n" : "");
    fc_text_links(out, run);
    g_string_append(out, !run->native || run->notes.count > 0 ? "\n" : "");
    g_autofree char *detail = run->native ? NULL : fc_detail_text(run);
    if (detail)
        fc_text_wrap(out, "Detail  ", detail);
    fc_text_notes(out, run);
}
