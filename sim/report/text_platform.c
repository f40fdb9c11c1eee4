/* A platform: what it adds up to, and where each figure comes from. */
#include "base/settings.h"
#include "report/text.h"

#include <string.h>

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
                               fc_rate(fc_number_in(type, "peak_gflops")).text);
    }
    g_string_append_c(out, '\n');
    fc_text_table(out, rows->str, "lr");
}

/* If two names differ only in one number, which is higher by one in the second, where that starts; or -1. */
static int counter_in(const char *name, const char *next) {
    int start = 0;
    while (name[start] && name[start] == next[start])
        start++;
    while (start > 0 && g_ascii_isdigit(name[start - 1]))
        start--;
    char *rest = NULL;
    char *next_rest = NULL;
    bool counts =
        g_ascii_isdigit(name[start]) && g_ascii_isdigit(next[start]) &&
        g_ascii_strtoull(name + start, &rest, 10) + 1 == g_ascii_strtoull(next + start, &next_rest, 10);
    return counts && g_str_equal(rest, next_rest) ? start : -1;
}

static const char *host_of(const json_t *hosts, size_t node) {
    return node < json_array_size(hosts) ? json_string_value(json_array_get(hosts, node)) : "";
}

/* A row for each run of nodes whose hosts are numbered in sequence. */
static void append_hosts(GString *out, const json_t *hosts) {
    enum { MOST_ROWS = 40 };
    g_autoptr(GString) rows = g_string_new("Nodes\thosts\n");
    size_t first = 0;
    for (int row = 0; row < MOST_ROWS && first < json_array_size(hosts); row++) {
        const char *name = host_of(hosts, first);
        int counter = counter_in(name, host_of(hosts, first + 1));
        size_t last = first;
        while (counter >= 0 && counter_in(host_of(hosts, last), host_of(hosts, last + 1)) == counter)
            last++;
        if (last > first)
            g_string_append_printf(rows, "  %zu to %zu\t%s to %s\n", first, last, name, host_of(hosts, last));
        else
            g_string_append_printf(rows, "  %zu\t%s\n", first, name);
        first = last + 1;
    }
    if (first < json_array_size(hosts))
        g_string_append_printf(rows, "  from %zu\tlisted by --json\n", first);
    g_string_append_c(out, '\n');
    fc_text_table(out, rows->str, "l");
}

/* The key with a star for its kernel's name, or NULL if it is no kernel's. */
static char *any_kernel(const char *key) {
    const char *kernels = strstr(key, "kernels.");
    const char *rest = kernels ? strchr(kernels + strlen("kernels."), '.') : NULL;
    return rest ? g_strdup_printf("%.*skernels.*%s", (int)(kernels - key), key, rest) : NULL;
}

/* The kernels that have the commonest default share a row. Returns that default's note for each starred key.
 * Of these, the first that any kernel has is the one. */
static json_t *common_notes(const json_t *figures) {
    static const char *const notes[] = {"as core_bandwidth", "as sustained_bandwidth", "100 % of DGEMM",
                                        "70 % of vector_peak", "70 % of DGEMM"};
    json_t *by_star = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++) {
        size_t index = 0;
        const json_t *figure = NULL;
        json_array_foreach(figures, index, figure) {
            const char *key = fc_text_in(figure, "key");
            bool applies = g_str_equal(fc_text_or(figure, "note", ""), notes[i]) &&
                           (strstr(key, ".accelerator.") || !g_str_has_prefix(notes[i], "70 %"));
            g_autofree char *star = applies ? any_kernel(key) : NULL;
            if (star && !json_object_get(by_star, star))
                json_object_set_new(by_star, star, json_string(notes[i]));
        }
    }
    return by_star;
}

/* The starred key of a figure that has its common default, or NULL. */
static char *star_for(const json_t *common, const char *key, const char *note) {
    g_autofree char *star = note ? any_kernel(key) : NULL;
    return star && g_strcmp0(fc_text_or(common, star, NULL), note) == 0 ? g_steal_pointer(&star) : NULL;
}

static void append_figures(GString *out, const json_t *figures, const char *origin) {
    g_autoptr(GString) rows = g_string_new(NULL);
    g_autoptr(GHashTable) starred = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(json_t) common = common_notes(figures);
    const char *last_note = NULL;
    size_t index = 0;
    const json_t *figure = NULL;
    json_array_foreach(figures, index, figure) {
        const char *key = fc_text_in(figure, "key");
        const char *note = fc_text_or(figure, "note", NULL);
        g_autofree char *star = star_for(common, key, note);
        if (!g_str_equal(fc_text_in(figure, "origin"), origin) ||
            (star && !g_hash_table_add(starred, g_strdup(star))))
            continue;
        bool repeats = note && g_strcmp0(note, last_note) == 0 && !g_str_equal(note, "default");
        g_string_append_printf(rows, "  %s\t%s\t%s%s\n", star ? star : key, fc_text_in(figure, "value"),
                               repeats ? "the same"
                               : note  ? note
                                       : "",
                               star ? ", for every kernel not listed separately" : "");
        last_note = note;
    }
    if (rows->len > 0) {
        g_string_append_printf(out, "\n%c%s figures\n", g_ascii_toupper(origin[0]), origin + 1);
        fc_text_table(out, rows->str, "l");
    }
}

static void append_followers(GString *out, const json_t *figures) {
    enum { MOST_NAMED = 6 };
    g_autoptr(json_t) by_leader = json_object();
    size_t index = 0;
    const json_t *figure = NULL;
    json_array_foreach(figures, index, figure) {
        const char *leader = fc_text_or(figure, "follows", NULL);
        if (leader && !json_object_get(by_leader, leader))
            json_object_set_new(by_leader, leader, json_array());
        if (leader)
            json_array_append(json_object_get(by_leader, leader), json_object_get(figure, "key"));
    }
    if (json_object_size(by_leader) > 0)
        g_string_append(out, "\n"
                             "Changing a figure on the left rescales those after it in proportion, and "
                             "recomputes the defaults\n");
    const char *leader = NULL;
    const json_t *keys = NULL;
    json_object_foreach(by_leader, leader, keys) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (size_t i = 0; i < MIN(json_array_size(keys), MOST_NAMED); i++)
            g_string_append_printf(text, "%s%s", i > 0 ? ", " : "",
                                   json_string_value(json_array_get(keys, i)));
        if (json_array_size(keys) > MOST_NAMED)
            g_string_append_printf(text, " and %zu more", json_array_size(keys) - MOST_NAMED);
        g_autofree char *lead = g_strdup_printf("  %s: ", leader);
        fc_text_wrap(out, lead, text->str);
    }
}

void fc_text_platform(GString *out, const json_t *platform, const char *more) {
    const char *description = fc_text_in(platform, "description");
    g_autofree char *title =
        g_strconcat(fc_text_in(platform, "name"), *description ? ": " : "", description, NULL);
    fc_text_wrap(out, "", title);
    g_string_append_printf(out, "\n  Nodes       %s, with %s cores and %s accelerators\n",
                           fc_thousands(fc_count_in(platform, "nodes")).text,
                           fc_thousands(fc_count_in(platform, "cores")).text,
                           fc_thousands(fc_count_in(platform, "accelerators")).text);
    g_string_append_printf(out, "  Peak        %s\n", fc_rate(fc_number_in(platform, "peak_gflops")).text);
    g_string_append_printf(out, "  Memory      %s\n",
                           fc_quantity(fc_number_in(platform, "memory_bytes"), FC_BYTES).text);
    fc_text_wrap(out, "  Network     ", fc_text_in(platform, "network"));
    g_string_append(out, more ? more : "");
    append_types(out, platform);
    if (json_object_get(platform, "hosts"))
        append_hosts(out, json_object_get(platform, "hosts"));
    for (int origin = FC_ORIGINS - 1; origin >= 0; origin--)
        append_figures(out, json_object_get(platform, "figures"), fc_origin_names[origin]);
    append_followers(out, json_object_get(platform, "figures"));
    g_string_append(out, json_array_size(json_object_get(platform, "notes")) > 0 ? "\n" : "");
    fc_text_items(out, "Note    ", json_object_get(platform, "notes"));
}
