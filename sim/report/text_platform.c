/* A platform: what it adds up to, and where each figure comes from. */
#include "base/units.h"
#include "report/text.h"

static fc_label rate_in(const json_t *object, const char *key) {
    return fc_quantity(fc_number_in(object, key) * 1e9, FC_FLOP_RATE);
}

static void append_types(GString *out, const json_t *platform) {
    g_autoptr(GString) rows = g_string_new("Node type\tnodes\tcores\taccelerators\tmemory\tpeak\n");
    size_t index = 0;
    const json_t *type = NULL;
    json_array_foreach(json_object_get(platform, "node_types"), index, type) {
        g_string_append_printf(rows, "  %s\t%s\t%s\t%s\t%s\t%s\n", fc_text_in(type, "name"),
                               fc_thousands(fc_count_in(type, "nodes")).text,
                               fc_thousands(fc_count_in(type, "cores")).text,
                               fc_thousands(fc_count_in(type, "accelerators")).text,
                               fc_quantity(fc_number_in(type, "memory_bytes"), FC_BYTES).text,
                               rate_in(type, "peak_gflops").text);
    }
    g_string_append_c(out, '\n');
    fc_text_table(out, rows->str, "lr");
}

static void append_figures(GString *out, const json_t *figures, const char *origin) {
    g_autoptr(GString) rows = g_string_new(NULL);
    const char *last_note = NULL;
    size_t index = 0;
    const json_t *figure = NULL;
    json_array_foreach(figures, index, figure) {
        const char *note = fc_text_in(figure, "note");
        if (!g_str_equal(fc_text_in(figure, "origin"), origin))
            continue;
        bool repeats = note && g_strcmp0(note, last_note) == 0 && !g_str_equal(note, "default");
        g_string_append_printf(rows, "  %s\t%s\t%s\n", fc_text_in(figure, "key"), fc_text_in(figure, "value"),
                               repeats ? "the same"
                               : note  ? note
                                       : "");
        last_note = note;
    }
    if (rows->len > 0) {
        g_string_append_printf(out, "\n%c%s figures\n", g_ascii_toupper(origin[0]), origin + 1);
        fc_text_table(out, rows->str, "l");
    }
}

void fc_text_platform(GString *out, const json_t *platform) {
    const char *description = fc_text_in(platform, "description");
    g_autofree char *title =
        g_strconcat(fc_text_in(platform, "name"), *description ? ": " : "", description, NULL);
    fc_text_wrap(out, "", title);
    g_string_append_printf(out, "\n  Nodes       %s, with %s cores and %s accelerators\n",
                           fc_thousands(fc_count_in(platform, "nodes")).text,
                           fc_thousands(fc_count_in(platform, "cores")).text,
                           fc_thousands(fc_count_in(platform, "accelerators")).text);
    g_string_append_printf(out, "  Peak        %s\n", rate_in(platform, "peak_gflops").text);
    g_string_append_printf(out, "  Memory      %s\n",
                           fc_quantity(fc_number_in(platform, "memory_bytes"), FC_BYTES).text);
    fc_text_wrap(out, "  Network     ", fc_text_in(platform, "network"));
    if (json_object_get(platform, "largest_n"))
        g_string_append_printf(out, "  Largest N   %s, for Linpack on %s ranks with all of their memory\n",
                               fc_thousands(fc_count_in(platform, "largest_n")).text,
                               fc_text_in(platform, "largest_n_grid"));
    append_types(out, platform);
    for (int origin = FC_ORIGINS - 1; origin >= 0; origin--)
        append_figures(out, json_object_get(platform, "figures"), fc_origin_names[origin]);
}
