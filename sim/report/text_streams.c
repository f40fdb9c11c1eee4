/* What ran in a run's streams. */
#include "base/units.h"
#include "report/text.h"

static fc_label seconds(const json_t *object, const char *key) {
    return fc_quantity(fc_number_in(object, key), FC_SECONDS);
}

char *fc_describe_streams(const json_t *run) {
    if (!json_object_get(run, "launch_count"))
        return NULL;
    int64_t launches = fc_count_in(run, "launch_count");
    int64_t copies = fc_count_in(run, "copy_count");
    GString *out = g_string_new(NULL);
    g_string_append_printf(out, "%s %s and %s %s", fc_thousands(launches).text,
                           launches == 1 ? "launch" : "launches", fc_thousands(copies).text,
                           copies == 1 ? "copy" : "copies");
    if (json_object_get(run, "sm_occupancy"))
        g_string_append_printf(out, ", at a mean SM occupancy of %.1f %%",
                               100 * fc_number_in(run, "sm_occupancy"));
    return g_string_free(out, FALSE);
}

char *fc_describe_naive_replay(const json_t *run) {
    const json_t *delay = json_object_get(run, "delay");
    double measured_s = fc_number_in(run, "measured_s");
    if (delay)
        return g_strdup_printf("A kernel's delay from issue to start differs by %s in the median and %s at "
                               "worst. Starting each at once would differ by %s and %s.",
                               seconds(delay, "median_error_s").text, seconds(delay, "worst_error_s").text,
                               seconds(delay, "naive_median_error_s").text,
                               seconds(delay, "naive_worst_error_s").text);
    if (json_object_get(run, "no_messages_s"))
        return g_strdup_printf("The recorded computing alone would differ by %+.1f %%.",
                               100 * (fc_number_in(run, "no_messages_s") / measured_s - 1));
    if (!json_object_get(run, "no_overlap_s"))
        return NULL;
    return g_strdup_printf("No overlap would differ by %+.1f %%, and perfect overlap by %+.1f %%.",
                           100 * (fc_number_in(run, "no_overlap_s") / measured_s - 1),
                           100 * (fc_number_in(run, "perfect_overlap_s") / measured_s - 1));
}

void fc_text_launches(GString *out, const json_t *run) {
    enum { MOST_SHOWN = 16, LONGEST_NAME = 44 };
    const json_t *launches = json_object_get(run, "launches");
    if (json_array_size(launches) == 0)
        return;
    bool measured = json_object_get(json_array_get(launches, 0), "measured_end_s");
    g_autoptr(GString) rows = g_string_new(measured ? "Launch\tstream\tstart\tend\tmeasured end\n"
                                                    : "Launch\tstream\tstart\tend\n");
    for (size_t i = 0; i < MIN(json_array_size(launches), MOST_SHOWN); i++) {
        const json_t *launch = json_array_get(launches, i);
        const char *whole = fc_text_in(launch, "name");
        g_autofree char *name = g_utf8_substring(whole, 0, MIN(g_utf8_strlen(whole, -1), LONGEST_NAME));
        g_string_append_printf(rows, "  %s\t%d\t%s\t%s%s%s\n", g_strdelimit(name, "\t\n", ' '),
                               (int)fc_count_in(launch, "stream"), seconds(launch, "start_s").text,
                               seconds(launch, "end_s").text, measured ? "\t" : "",
                               measured ? seconds(launch, "measured_end_s").text : "");
    }
    g_string_append_c(out, '\n');
    fc_text_table(out, rows->str, "lr");
    if (json_array_size(launches) > MOST_SHOWN)
        g_string_append_printf(out, "  and %s more; --json lists them\n",
                               fc_thousands((int64_t)json_array_size(launches) - MOST_SHOWN).text);
}
