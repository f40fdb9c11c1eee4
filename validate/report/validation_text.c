/* Predictions beside measurements, group by group. */
#include "validate/report/reports.h"

#include <math.h>

static void append_share(GString *rows, double share, const char *format) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (isfinite(share))
        g_string_append_printf(rows, "\t%s %%", g_ascii_formatd(digits, sizeof digits, format, 100 * share));
    else
        g_string_append(rows, "\t-");
}

static void append_errors(GString *rows, const double *shares, bool has_second, const char *format) {
    for (int share = FC_OWN_ERROR; share < FC_SHARES; share++)
        if (share != FC_SECOND_ERROR || has_second)
            append_share(rows, shares[share], format);
}

static bool has_second_error(const fc_validation *validation, const fc_group_summary *group) {
    return validation->published || isfinite(group->shares[FC_SECOND_ERROR]);
}

char *fc_validation_rows(const fc_validation *validation, const fc_group_summary *group) {
    bool published = validation->published;
    bool has_second = has_second_error(validation, group);
    const char *noise_format = published ? "%.1f" : "%.0f";
    GString *rows = g_string_new(NULL);
    g_string_printf(rows, "\tmeasured\t%s\tpredicted\terror%s\tnaive\n", published ? "noise" : "spread",
                    published    ? "\tSMPI"
                    : has_second ? "\tat speed seen"
                                 : "");
    for (const fc_comparison *each = group->first; each < group->first + group->cases; each++) {
        g_string_append_printf(rows, "  %s\t%s", each->name,
                               fc_compared_figure(validation, each->measured).text);
        append_share(rows, each->shares[FC_NOISE], noise_format);
        g_string_append_printf(rows, "\t%s",
                               fc_compared_figure(validation, fc_predicted(validation, each)).text);
        append_errors(rows, each->shares, has_second, "%+.1f");
        g_string_append_printf(rows, "\t%s\n", each->remark);
    }
    if (group->tested > 1) {
        g_string_append_printf(
            rows, published ? "  mean absolute, %d not fitted\t" : "  median absolute, %d cases\t",
            group->tested);
        append_share(rows, group->shares[FC_NOISE], noise_format);
        g_string_append_c(rows, '\t');
        append_errors(rows, group->shares, has_second, "%.1f");
        g_string_append_c(rows, '\n');
    }
    return g_string_free(rows, FALSE);
}

static void append_group(GString *out, const fc_validation *validation, const fc_group_summary *group) {
    const char *source = group->first->source;
    g_string_append_printf(out, "%s%s%s\n", group->first->group, source ? ", from " : "",
                           source ? source : "");
    g_autofree char *rows = fc_validation_rows(validation, group);
    fc_text_table(out, rows, has_second_error(validation, group) ? "lrrrrrrl" : "lrrrrrl");
    g_autoptr(GHashTable) placements = g_hash_table_new(g_str_hash, g_str_equal);
    for (const fc_comparison *each = group->first; each < group->first + group->cases; each++)
        if (each->placement && g_hash_table_add(placements, (void *)each->placement))
            g_string_append_printf(out, "  Simulated as %s\n", each->placement);
    if (isfinite(group->rank_correlation))
        g_string_append_printf(out, "  Median %.1f %%, worst %.1f %%. Rank correlation %.2f\n",
                               100 * group->median, 100 * group->worst, group->rank_correlation);
    g_string_append_c(out, '\n');
}

static void append_refused(GString *out, const json_t *refused) {
    for (size_t i = 0; i < json_array_size(refused); i++) {
        const json_t *run = json_array_get(refused, i);
        g_string_append_printf(out, "%s  %s, measured %s\n", i == 0 ? "Not simulated\n" : "",
                               fc_text_in(run, "case"), fc_seconds(fc_number_in(run, "measured_s")).text);
        fc_text_wrap(out, "    ", fc_text_in(run, "reason"));
    }
    if (json_array_size(refused) > 0)
        g_string_append_c(out, '\n');
}

char *fc_validation_key(const fc_validation *validation) {
    if (validation->published)
        return g_strdup(
            "Errors are in the rate, so + means predicted too fast. Noise is the standard deviation of the "
            "repeated runs. Naive is the sum of the ranks' DGEMM rates; for a GPU machine of the TOP500 it "
            "is "
            "the rate for each GPU of another machine with that device. Blind: no figure was fitted to any "
            "Linpack run. Anchored: the DGEMM rate was fitted to one Linpack run. Predicted: the platform is "
            "from flopcast new, whose device may have a rate that was fitted to another run. Reconstruction: "
            "some settings are recalled or assumed. Some mechanisms were chosen with these runs in view, so "
            "none is fully blind; docs/validation.md lists those choices.");
    bool has_second = validation->comparisons->len > 0 &&
                      isfinite(fc_comparison_at(validation, 0)->shares[FC_SECOND_ERROR]);
    return g_strconcat(
        "Errors are in the time, so + means predicted too slow. Spread is the range of the measurements "
        "divided by their median. Naive is a simple model: all flops at DGEMM's rate, and one latency and "
        "bandwidth for all messages.",
        has_second
            ? " 'Error' is blind: the prediction uses nothing from the measured run. 'At speed seen' "
              "corrects for the machine's drift: messages are calibrated just before and after each run, and "
              "kernels are scaled by the run's own DGEMM speed. The verdict is based on 'at speed seen'."
            : NULL,
        NULL);
}

void fc_text_validation(GString *out, const fc_validation *validation) {
    g_autoptr(GArray) groups = fc_validation_groups(validation);
    for (guint i = 0; i < groups->len; i++)
        append_group(out, validation, &g_array_index(groups, fc_group_summary, i));
    const fc_comparison *all = fc_comparison_at(validation, 0);
    int cases = (int)validation->comparisons->len;
    append_refused(out, validation->refused);
    if (!validation->published)
        g_string_append_printf(out, "Result  %d pass, %d marginal, %d fail\n",
                               fc_count_remarks(all, cases, "pass"), fc_count_remarks(all, cases, "marginal"),
                               fc_count_remarks(all, cases, "fail"));
    g_autofree char *key = fc_validation_key(validation);
    fc_text_wrap(out, "Key     ", key);
    fc_text_items(out, "Note    ", validation->notes);
}
