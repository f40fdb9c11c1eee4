/* What ran in a run's streams. */
#include "report/text.h"

#include <math.h>

/* NaN if the run has no such setting. */
static double setting_of(const fc_result *run, const char *name) {
    for (int i = 0; i < run->settings.count; i++)
        if (g_str_equal(run->settings.items[i].name, name))
            return run->settings.items[i].value.number;
    return NAN;
}

/* Only a workload whose blocks have a given duration needs to be told what they use. */
static void describe_timed_blocks(GString *out, const fc_result *run) {
    double sm_share = setting_of(run, "sm_share");
    double memory_share = setting_of(run, "memory_share");
    if (run->native || isnan(sm_share))
        return;
    if (sm_share > 0 || memory_share > 0)
        g_string_append_printf(
            out,
            ". The blocks are timed. Each needs %.3g %% of an SM's arithmetic and %.3g %% of "
            "the memory bandwidth, and takes longer when it gets less.",
            100 * sm_share, 100 * memory_share);
    else
        g_string_append(out,
                        ". The blocks are timed: each only holds its place on an SM for the given time. They "
                        "slow each other down only if sm_share or memory_share says what they need.");
}

char *fc_describe_streams(const fc_result *run) {
    if (run->launch_count == FC_MISSING)
        return NULL;
    GString *out = g_string_new(NULL);
    g_string_append_printf(out, "%s %s and %s %s", fc_thousands(run->launch_count).text,
                           run->launch_count == 1 ? "launch" : "launches", fc_thousands(run->copy_count).text,
                           run->copy_count == 1 ? "copy" : "copies");
    if (isfinite(run->sm_occupancy))
        g_string_append_printf(out, ", at a mean SM occupancy of %.1f %%", 100 * run->sm_occupancy);
    describe_timed_blocks(out, run);
    return g_string_free(out, FALSE);
}

char *fc_describe_naive_replay(const fc_result *run) {
    const fc_delay_errors *delay = run->delay;
    if (delay)
        return g_strdup_printf("The error in a kernel's delay from issue to start is %s in the median and %s "
                               "at worst. A naive model with no delay would be off by %s and %s.",
                               fc_seconds(delay->median_error_s).text, fc_seconds(delay->worst_error_s).text,
                               fc_seconds(delay->naive_median_error_s).text,
                               fc_seconds(delay->naive_worst_error_s).text);
    if (isfinite(run->no_messages_s))
        return g_strdup_printf(
            "A naive model that counts only the recorded computing would differ by %+.1f %%.",
            100 * (run->no_messages_s / run->measured_s - 1));
    if (isnan(run->no_overlap_s))
        return NULL;
    return g_strdup_printf(
        "A naive model with no overlap would differ by %+.1f %%, and one with perfect overlap by %+.1f %%.",
        100 * (run->no_overlap_s / run->measured_s - 1),
        100 * (run->perfect_overlap_s / run->measured_s - 1));
}

void fc_text_launches(GString *out, const fc_result *run) {
    enum { MOST_SHOWN = 16, LONGEST_NAME = 44 };
    if (run->launches.count == 0)
        return;
    bool measured = isfinite(run->launches.items->measured_end_s);
    g_autoptr(GString) rows = g_string_new(measured ? "Launch\tstream\tstart\tend\tmeasured end\n"
                                                    : "Launch\tstream\tstart\tend\n");
    for (int i = 0; i < MIN(run->launches.count, MOST_SHOWN); i++) {
        const fc_launch *launch = &run->launches.items[i];
        g_autofree char *name =
            g_utf8_substring(launch->name, 0, MIN(g_utf8_strlen(launch->name, -1), LONGEST_NAME));
        g_string_append_printf(rows, "  %s\t%d\t%s\t%s%s%s\n", g_strdelimit(name, "\t\n", ' '),
                               (int)launch->stream, fc_seconds(launch->start_s).text,
                               fc_seconds(launch->end_s).text, measured ? "\t" : "",
                               measured ? fc_seconds(launch->measured_end_s).text : "");
    }
    g_string_append_c(out, '\n');
    fc_text_table(out, rows->str, "lr");
    if (run->launches.count > MOST_SHOWN)
        g_string_append_printf(out, "  and %s more; --json lists them\n",
                               fc_thousands(run->launches.count - MOST_SHOWN).text);
}
