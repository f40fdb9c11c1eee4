/* A probe and a calibration: what was measured, how well it fits, and what is still open. */
#include "validate/report/reports.h"

void fc_text_probe(GString *out, const json_t *probe, const char *path) {
    g_string_append_printf(out, "Measured for %s, in %d round%s on %d rank%s.\n\n",
                           fc_seconds(fc_number_in(probe, "elapsed_s")).text,
                           (int)fc_count_in(probe, "rounds"), fc_plural(fc_count_in(probe, "rounds")),
                           (int)fc_count_in(probe, "ranks"), fc_plural(fc_count_in(probe, "ranks")));
    g_autoptr(GString) rows = g_string_new("Node type\tnodes\tcores\tmemory\tprocessor, BLAS kernels\n");
    size_t index = 0;
    const json_t *type = NULL;
    json_array_foreach(json_object_get(probe, "types"), index, type) {
        g_string_append_printf(rows, "  %s\t%d\t%d\t%s\t%s, %s\n", fc_text_in(type, "name"),
                               (int)fc_count_in(type, "nodes"), (int)fc_count_in(type, "cores"),
                               fc_quantity(fc_number_in(type, "memory_bytes"), FC_BYTES).text,
                               fc_text_in(type, "processor"), fc_text_in(type, "blas"));
    }
    fc_text_table(out, rows->str, "lrrrl");
    json_array_foreach(json_object_get(probe, "types"), index, type) {
        if (!json_is_true(json_object_get(type, "starved")))
            continue;
        g_autofree char *warning = g_strdup_printf(
            "The ranks on %s had their cores for only %.0f %% of the time, so the speeds are too low. Other "
            "work or a CPU quota took the rest. Probe again on idle nodes, with at most one rank per core.",
            fc_text_in(type, "name"), 100 * fc_number_in(type, "core_share"));
        g_string_append_c(out, '\n');
        fc_text_wrap(out, "Warning ", warning);
    }
    g_string_append_printf(out,
                           "\n"
                           "Wrote %s. 'flopcast calibrate' turns it into a platform.\n",
                           path);
}

static void append_sources(GString *out, const json_t *sources) {
    size_t index = 0;
    const json_t *source = NULL;
    json_array_foreach(sources, index, source) {
        g_string_append_printf(out, "%s %s:", index == 0 ? "Read" : "    ", fc_text_in(source, "file"));
        const json_t *kinds = json_object_get(source, "holds");
        for (size_t i = 0; i < json_array_size(kinds); i++)
            g_string_append_printf(out, "%s %s", i > 0 ? "," : "",
                                   json_string_value(json_array_get(kinds, i)));
        g_string_append(out, index + 1 < json_array_size(sources) ? "\n" : "\n\n");
    }
}

static void append_fits(GString *out, const json_t *fits) {
    g_autoptr(GString) rows = g_string_new("Residuals\tpoints\tmedian\tworst\n");
    size_t index = 0;
    const json_t *fit = NULL;
    json_array_foreach(fits, index, fit) {
        g_string_append_printf(rows, "  %s\t%s\t%.1f %%\t%.1f %%", fc_text_in(fit, "what"),
                               fc_thousands(fc_count_in(fit, "points")).text,
                               100 * fc_number_in(fit, "median_error"),
                               100 * fc_number_in(fit, "worst_error"));
        const json_t *outliers = json_object_get(fit, "outlier_bytes");
        for (size_t i = 0; i < json_array_size(outliers); i++)
            g_string_append_printf(
                rows, "%s%s", i > 0 ? ", " : "\twithout the outlier at ",
                fc_quantity(json_number_value(json_array_get(outliers, i)), FC_BYTES).text);
        g_string_append_c(rows, '\n');
    }
    if (json_array_size(fits) > 0) {
        fc_text_table(out, rows->str, "lrrrl");
        g_string_append_c(out, '\n');
    }
}

void fc_text_calibration(GString *out, const json_t *calibration) {
    const json_t *open = json_object_get(calibration, "undetermined");
    const json_t *platform = json_object_get(calibration, "platform");
    append_sources(out, json_object_get(calibration, "sources"));
    append_fits(out, json_object_get(calibration, "fits"));
    if (json_array_size(open) > 0) {
        g_string_append(out, "Not determined by the data\n");
        fc_text_items(out, "  - ", open);
        g_string_append_c(out, '\n');
    }
    fc_text_items(out, "Note    ", json_object_get(calibration, "notes"));
    g_autofree char *closing = g_strdup_printf(
        "%s: %s node%s with %s cores in all; %s", fc_text_in(platform, "name"),
        fc_thousands(fc_count_in(platform, "nodes")).text, fc_plural(fc_count_in(platform, "nodes")),
        fc_thousands(fc_count_in(platform, "cores")).text, fc_text_in(platform, "network"));
    fc_text_wrap(out, "Wrote   ", closing);
}
