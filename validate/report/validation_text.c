/* Predictions beside measurements, group by group. */
#include "base/units.h"
#include "report/text.h"

static void append_share(GString *rows, const json_t *object, const char *key, const char *format) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (json_object_get(object, key))
        g_string_append_printf(
            rows, "\t%s %%", g_ascii_formatd(digits, sizeof digits, format, 100 * fc_number_in(object, key)));
    else
        g_string_append(rows, "\t-");
}

static void append_errors(GString *rows, const json_t *object, bool has_seen, const char *format) {
    append_share(rows, object, "error", format);
    if (has_seen)
        append_share(rows, object, "error_at_speed_seen", format);
    append_share(rows, object, "naive_error", format);
}

static void append_group(GString *out, const json_t *group, const json_t *runs, size_t first) {
    bool has_seen = json_object_get(group, "error_at_speed_seen");
    g_autoptr(GString) rows = g_string_new(NULL);
    g_autoptr(json_t) placements = json_object();
    g_string_append_printf(out, "%s\n", fc_text_in(group, "group"));
    g_string_append_printf(rows, "\tmeasured\tspread\tpredicted\terror%s\tnaive\n",
                           has_seen ? "\tat speed seen" : "");
    for (size_t i = first; i < first + (size_t)fc_count_in(group, "cases"); i++) {
        const json_t *run = json_array_get(runs, i);
        g_string_append_printf(rows, "  %s\t%s", fc_text_in(run, "case"),
                               fc_quantity(fc_number_in(run, "measured_s"), FC_SECONDS).text);
        append_share(rows, run, "spread", "%.0f");
        g_string_append_printf(rows, "\t%s", fc_quantity(fc_number_in(run, "time_s"), FC_SECONDS).text);
        append_errors(rows, run, has_seen, "%+.1f");
        g_string_append_printf(rows, "\t%s\n", fc_text_in(run, "verdict"));
        if (fc_text_in(run, "placement"))
            json_object_set_new(placements, fc_text_in(run, "placement"), json_null());
    }
    if (fc_count_in(group, "cases") > 1) {
        g_string_append_printf(rows, "  median size, of %d\t", (int)fc_count_in(group, "cases"));
        append_share(rows, group, "spread", "%.0f");
        g_string_append_c(rows, '\t');
        append_errors(rows, group, has_seen, "%.1f");
        g_string_append_c(rows, '\n');
    }
    fc_text_table(out, rows->str, has_seen ? "lrrrrrrl" : "lrrrrrl");
    for (void *each = json_object_iter(placements); each; each = json_object_iter_next(placements, each))
        g_string_append_printf(out, "  Simulated as %s\n", json_object_iter_key(each));
    g_string_append_c(out, '\n');
}

static void append_refused(GString *out, const json_t *refused) {
    for (size_t i = 0; i < json_array_size(refused); i++) {
        const json_t *run = json_array_get(refused, i);
        g_string_append_printf(out, "%s  %s, measured %s\n", i == 0 ? "Not simulated\n" : "",
                               fc_text_in(run, "case"),
                               fc_quantity(fc_number_in(run, "measured_s"), FC_SECONDS).text);
        fc_text_wrap(out, "    ", fc_text_in(run, "reason"));
    }
    if (json_array_size(refused) > 0)
        g_string_append_c(out, '\n');
}

void fc_text_validation(GString *out, const json_t *validation) {
    int64_t verdicts[3] = {0};
    bool has_seen = false;
    size_t first = 0;
    size_t index = 0;
    const json_t *group = NULL;
    json_array_foreach(json_object_get(validation, "summary"), index, group) {
        append_group(out, group, json_object_get(validation, "runs"), first);
        first += (size_t)fc_count_in(group, "cases");
        verdicts[0] += fc_count_in(group, "pass");
        verdicts[1] += fc_count_in(group, "marginal");
        verdicts[2] += fc_count_in(group, "fail");
        has_seen = has_seen || json_object_get(group, "error_at_speed_seen");
    }
    append_refused(out, json_object_get(validation, "refused"));
    g_string_append_printf(out, "Result  %d pass, %d marginal, %d fail\n", (int)verdicts[0], (int)verdicts[1],
                           (int)verdicts[2]);
    fc_text_wrap(out, "Key     ",
                 "An error is of the time, so + means predicted too slow. Spread is the range of the "
                 "measurements over their median. "
                 "Naive is flops at DGEMM's rate, and messages of one latency and bandwidth.");
    if (has_seen)
        fc_text_wrap(out, "        ",
                     "The error is blind. At speed seen, the machine's drift is taken out: messages are "
                     "calibrated just before and after each run, and kernels are scaled by the run's own "
                     "DGEMM speed. That decides the verdict.");
    fc_text_items(out, "Note    ", json_object_get(validation, "notes"));
}

static void append_rate_errors(GString *rows, const json_t *object, const char *format) {
    append_share(rows, object, "rate_error", format);
    append_share(rows, object, "smpi_rate_error", format);
    append_share(rows, object, "naive_rate_error", format);
}

static void append_published_group(GString *out, const json_t *group, const json_t *runs, size_t first) {
    g_autoptr(GString) rows = g_string_new("\tmeasured\tnoise\tpredicted\terror\tSMPI\tnaive\n");
    g_string_append_printf(out, "%s, from %s\n", fc_text_in(group, "group"), fc_text_in(group, "source"));
    for (size_t i = first; i < first + (size_t)fc_count_in(group, "cases"); i++) {
        const json_t *run = json_array_get(runs, i);
        g_string_append_printf(rows, "  %s\t%s", fc_text_in(run, "case"),
                               fc_quantity(1e9 * fc_number_in(run, "measured_gflops"), FC_FLOP_RATE).text);
        append_share(rows, run, "deviation", "%.1f");
        g_string_append_printf(rows, "\t%s",
                               fc_quantity(1e9 * fc_number_in(run, "gflops"), FC_FLOP_RATE).text);
        append_rate_errors(rows, run, "%+.1f");
        g_string_append_printf(rows, "\t%s\n", fc_text_in(run, "status"));
    }
    if (fc_count_in(group, "tested") > 1) {
        g_string_append_printf(rows, "  mean size, of %d not fitted\t", (int)fc_count_in(group, "tested"));
        append_share(rows, group, "deviation", "%.1f");
        g_string_append_c(rows, '\t');
        append_rate_errors(rows, group, "%.1f");
        g_string_append_c(rows, '\n');
    }
    fc_text_table(out, rows->str, "lrrrrrrl");
    if (json_object_get(group, "rank_correlation"))
        g_string_append_printf(out, "  Rank correlation %.2f\n", fc_number_in(group, "rank_correlation"));
    g_string_append_c(out, '\n');
}

void fc_text_published(GString *out, const json_t *validation) {
    size_t first = 0;
    size_t index = 0;
    const json_t *group = NULL;
    json_array_foreach(json_object_get(validation, "summary"), index, group) {
        append_published_group(out, group, json_object_get(validation, "runs"), first);
        first += (size_t)fc_count_in(group, "cases");
    }
    fc_text_wrap(out, "Key     ",
                 "An error is of the rate, so + means predicted too fast. Noise is the standard deviation of "
                 "the repeated runs. Naive is the sum of the ranks' DGEMM rates. "
                 "Blind: no figure was fitted to any Linpack run. Anchored: one was, to another run. A "
                 "reconstruction rests on settings that are recalled or assumed. docs/validation.md says "
                 "which choices were made with these runs in view.");
}
