#include "report/study_tables.h"

#include "base/units.h"
#include "report/run_notes.h"

enum { MOST_PATH_ROWS = 10, MOST_WAIT_ROWS = 6 };

static void add_cell(json_t *row, const char *text) {
    json_array_append_new(row, json_string(text));
}

static json_t *add_row(json_t *table) {
    json_array_append_new(table, json_array());
    return json_array_get(table, json_array_size(table) - 1);
}

static json_t *percent(double share) {
    return json_sprintf("%.1f %%", 100 * share);
}

char *fc_run_figure(const json_t *run) {
    return g_strdup(json_object_get(run, "gflops")
                        ? fc_quantity(1e9 * fc_number_in(run, "gflops"), FC_FLOP_RATE).text
                        : fc_quantity(fc_number_in(run, "time_s"), FC_SECONDS).text);
}

char *fc_words_text(const json_t *values) {
    GString *line = g_string_new(NULL);
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)values, key, value) {
        g_autofree char *text = fc_value_text(value);
        g_string_append_printf(line, "%s%s=%s", line->len > 0 ? " " : "", key, text);
    }
    return g_string_free(line, FALSE);
}

json_t *fc_sweep_points(const json_t *sweep) {
    json_t *points = json_copy(json_object_get(sweep, "runs"));
    const json_t *failures = json_object_get(sweep, "failures");
    for (size_t i = 0; i < json_array_size(failures); i++)
        json_array_insert(points, (size_t)fc_count_in(json_array_get(failures, i), "index"),
                          json_array_get(failures, i));
    return points;
}

/* ---- Tables of runs ---- */

/* Adds to `keys` the settings in which the runs differ. */
static void add_varying(json_t *keys, const json_t *runs) {
    g_autoptr(json_t) all = json_object();
    for (size_t i = 0; i < json_array_size(runs); i++)
        json_object_update(all, json_object_get(json_array_get(runs, i), "settings"));
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(all, key, value) {
        for (size_t i = 0; i < json_array_size(runs); i++)
            if (!json_equal(value,
                            json_object_get(json_object_get(json_array_get(runs, i), "settings"), key)))
                json_object_set_new(keys, key, json_null());
    }
}

static bool any_has(const json_t *runs, const char *key) {
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (json_object_get(json_array_get(runs, i), key))
            return true;
    return false;
}

static bool differ_in_nodes(const json_t *points) {
    int64_t seen = 0;
    for (size_t i = 0; i < json_array_size(points); i++) {
        int64_t nodes = fc_count_in(json_array_get(points, i), "nodes");
        if (nodes > 0 && seen > 0 && nodes != seen)
            return true;
        seen = MAX(seen, nodes);
    }
    return false;
}

/* The keys' values and the figures that any of the runs has. A failure has only its point. */
static json_t *table_of(const json_t *points, const json_t *keys) {
    static const struct {
        const char *key, *heading;
        fc_type type;
        double unit;
    } figures[] = {{"nodes", "nodes used", FC_COUNT, 1},
                   {"time_s", "time", FC_SECONDS, 1},
                   {"gflops", "rate", FC_FLOP_RATE, 1e9},
                   {"waiting_s", "waiting", FC_SECONDS, 1},
                   {"utilisation", "Booster busy, %", FC_NUMBER, 100},
                   {"power_w", "power", FC_WATTS, 1},
                   {"gflops_per_watt", "Gflop/s/W", FC_NUMBER, 1}};
    bool shown[G_N_ELEMENTS(figures)];
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        shown[i] = i == 0 ? differ_in_nodes(points) : any_has(points, figures[i].key);
    json_t *table = json_array();
    for (size_t index = 0; index <= json_array_size(points); index++) {
        const json_t *run = index > 0 ? json_array_get(points, index - 1) : NULL;
        json_t *row = add_row(table);
        const char *key = NULL;
        const json_t *value = NULL;
        json_object_foreach((json_t *)keys, key, value) {
            g_autofree char *text = fc_run_value(run, key);
            add_cell(row, text ? text : run ? "-" : key);
        }
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
            fc_label figure =
                fc_quantity(figures[i].unit * fc_number_in(run, figures[i].key), figures[i].type);
            if (shown[i])
                add_cell(row, !run                                   ? figures[i].heading
                              : json_object_get(run, figures[i].key) ? figure.text
                                                                     : "-");
        }
    }
    return table;
}

/* The swept keys, and then the other settings in which the runs differ. */
static json_t *keys_of(const json_t *document) {
    const json_t *axes = json_object_get(document, "axes");
    json_t *keys = json_object();
    json_object_update(keys, json_object_get(json_array_get(json_object_get(document, "runs"), 0), "point"));
    for (size_t i = 0; i < json_array_size(axes); i++)
        json_object_set_new(keys, fc_text_in(json_array_get(axes, i), "key"), json_null());
    add_varying(keys, json_object_get(document, "runs"));
    return keys;
}

json_t *fc_study_notes(const json_t *document, bool marked) {
    const json_t *runs = json_object_get(document, "runs");
    const json_t *listed = json_object_get(json_array_get(runs, 0), "point");
    g_autoptr(json_t) keys = listed ? json_copy((json_t *)listed) : keys_of(document);
    return fc_notes_of_runs(runs, keys, marked);
}

/* For each run, the marks of its notes. */
static json_t *marks_of(const json_t *document) {
    g_autoptr(json_t) notes = fc_notes_of_runs(json_object_get(document, "runs"), NULL, true);
    return json_incref(json_object_get(notes, "marks"));
}

static json_t *joined(const char *remark, const json_t *marks) {
    const char *text = json_string_value(marks);
    return json_sprintf("%s%s%s", remark, *remark && *text ? " " : "", text);
}

json_t *fc_sweep_table(const json_t *sweep) {
    const json_t *ranking = json_object_get(sweep, "ranking");
    const json_t *leaders = json_object_get(ranking, "leaders");
    const char *lead = json_array_size(leaders) > 1                          ? "tied"
                       : json_is_integer(json_object_get(ranking, "best"))   ? "best"
                       : json_array_size(json_object_get(sweep, "runs")) > 1 ? "highest rate"
                                                                             : "";
    g_autoptr(json_t) points = fc_sweep_points(sweep);
    g_autoptr(json_t) keys = keys_of(sweep);
    g_autoptr(json_t) marks = marks_of(sweep);
    json_t *table = table_of(points, keys);
    add_cell(json_array_get(table, 0), "");
    for (size_t i = 0, run = 0, passed = 0; i < json_array_size(points); i++) {
        json_t *row = json_array_get(table, i + 1);
        if (fc_text_in(json_array_get(points, i), "error")) {
            add_cell(row, "failed");
            continue;
        }
        const json_t *next = json_array_get(leaders, passed);
        bool leads = next && (size_t)json_integer_value(next) == run;
        passed += leads;
        json_array_append_new(row, joined(leads ? lead : "", json_array_get(marks, run++)));
    }
    return table;
}

static json_t *remark_on(const json_t *run, const json_t *marks) {
    g_autoptr(GString) remark = g_string_new(NULL);
    if (json_is_true(json_object_get(run, "start")))
        g_string_append(remark, "; as given");
    if (json_is_true(json_object_get(run, "within_noise")))
        g_string_append(remark, "; tied with the first");
    if (json_array_size(json_object_get(run, "patches")) > 0)
        g_string_append(remark, "; patched HPL");
    return joined(remark->str + MIN(remark->len, 2), marks);
}

json_t *fc_tuning_table(const json_t *tuning) {
    const json_t *runs = json_object_get(tuning, "runs");
    g_autoptr(json_t) keys = keys_of(tuning);
    g_autoptr(json_t) marks = marks_of(tuning);
    json_t *table = table_of(runs, keys);
    add_cell(json_array_get(table, 0), "behind");
    add_cell(json_array_get(table, 0), "");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        json_t *row = json_array_get(table, i + 1);
        add_cell(row,
                 i > 0 ? fc_percentage(fc_number_in(run, "behind"), fc_number_in(run, "margin")).text : "-");
        json_array_append_new(row, remark_on(run, json_array_get(marks, i)));
    }
    return table;
}

/* ---- Tables of one run ---- */

json_t *fc_critical_path_table(const json_t *run) {
    const double least_share = 0.0005;
    const json_t *path = json_object_get(run, "critical_path");
    double time_s = fc_number_in(run, "time_s");
    json_t *table =
        json_pack("[[s,s,s,s,s]]", "The critical path", "share", "cores", "accelerator", "messages");
    for (size_t i = 0; i < MIN(json_array_size(path), MOST_PATH_ROWS); i++) {
        const json_t *part = json_array_get(path, i);
        if (fc_number_in(part, "time_s") < least_share * time_s)
            break;
        json_t *row = add_row(table);
        json_array_append_new(
            row, json_sprintf("%s, on %s", fc_text_in(part, "activity"), fc_text_in(part, "kind")));
        for (const char *const *key =
                 (const char *const[]){"time_s", "cores_s", "accelerator_s", "messages_s", NULL};
             *key; key++)
            json_array_append_new(row, percent(fc_number_in(part, *key) / time_s));
    }
    return table;
}

json_t *fc_waits_table(const json_t *run) {
    const json_t *waits = json_object_get(run, "waits");
    json_t *table = json_pack("[[s,s]]", "Who waits for whom", "of its time");
    for (size_t i = 0; i < MIN(json_array_size(waits), MOST_WAIT_ROWS); i++) {
        const json_t *wait = json_array_get(waits, i);
        json_array_append_new(
            table, json_pack("[o,o]",
                             json_sprintf("[%s] for [%s]", fc_text_in(wait, "kind"), fc_text_in(wait, "for")),
                             percent(fc_number_in(wait, "time_s") / fc_number_in(run, "time_s"))));
    }
    return table;
}
