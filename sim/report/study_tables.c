#include "report/study_tables.h"

#include "base/units.h"
#include "job/result.h"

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

/* The keys' values and the figures that any of the runs has. A failure has only its point. */
static json_t *table_of(const json_t *points, const json_t *keys) {
    static const struct {
        const char *key, *heading;
        fc_type type;
        double unit;
    } figures[] = {
        {"time_s", "time", FC_SECONDS, 1},       {"gflops", "rate", FC_FLOP_RATE, 1e9},
        {"waiting_s", "waiting", FC_SECONDS, 1}, {"utilisation", "Booster busy, %", FC_NUMBER, 100},
        {"power_w", "power", FC_WATTS, 1},       {"gflops_per_watt", "Gflop/s/W", FC_NUMBER, 1}};
    bool shown[G_N_ELEMENTS(figures)];
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        shown[i] = any_has(points, figures[i].key);
    json_t *table = json_array();
    for (size_t index = 0; index <= json_array_size(points); index++) {
        const json_t *run = index > 0 ? json_array_get(points, index - 1) : NULL;
        json_t *row = add_row(table);
        const char *key = NULL;
        const json_t *value = NULL;
        json_object_foreach((json_t *)keys, key, value) {
            value = json_object_get(json_object_get(run, "point"), key);
            value = value ? value : json_object_get(json_object_get(run, "settings"), key);
            g_autofree char *text = value ? fc_value_text(value) : g_strdup(run ? "-" : key);
            add_cell(row, text);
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

json_t *fc_sweep_table(const json_t *sweep) {
    const json_t *axes = json_object_get(sweep, "axes");
    const json_t *best = fc_best_run(json_object_get(sweep, "runs"));
    g_autoptr(json_t) points = fc_sweep_points(sweep);
    g_autoptr(json_t) keys = json_object();
    for (size_t i = 0; i < json_array_size(axes); i++)
        json_object_set_new(keys, fc_text_in(json_array_get(axes, i), "key"), json_null());
    add_varying(keys, json_object_get(sweep, "runs"));
    json_t *table = table_of(points, keys);
    for (size_t i = 0; i < json_array_size(table); i++) {
        const json_t *run = i > 0 ? json_array_get(points, i - 1) : NULL;
        add_cell(json_array_get(table, i), fc_text_in(run, "error") ? "failed"
                                           : run && run == best     ? "best"
                                                                    : "");
    }
    return table;
}

static json_t *remark_on(const json_t *run) {
    g_autoptr(GString) remark = g_string_new(NULL);
    if (json_is_true(json_object_get(run, "start")))
        g_string_append(remark, "; as given");
    if (json_is_true(json_object_get(run, "within_noise")))
        g_string_append(remark, "; within noise of the best");
    if (json_array_size(json_object_get(run, "patches")) > 0)
        g_string_append(remark, "; patched HPL");
    return json_string(remark->str + MIN(remark->len, 2));
}

json_t *fc_tuning_table(const json_t *tuning) {
    const json_t *runs = json_object_get(tuning, "runs");
    g_autoptr(json_t) keys = json_object();
    add_varying(keys, runs);
    json_t *table = table_of(runs, keys);
    add_cell(json_array_get(table, 0), "behind");
    add_cell(json_array_get(table, 0), "");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_array_append_new(json_array_get(table, i + 1),
                              percent(fc_number_in(json_array_get(runs, i), "behind")));
        json_array_append_new(json_array_get(table, i + 1), remark_on(json_array_get(runs, i)));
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

/* ---- Answers ---- */

char *fc_sweep_answer(const json_t *sweep) {
    const json_t *runs = json_object_get(sweep, "runs");
    const json_t *best = fc_best_run(runs);
    size_t failed = json_array_size(json_object_get(sweep, "failures"));
    if (!best)
        return g_strdup("Every point failed.");
    g_autofree char *figure = fc_run_figure(best);
    g_autofree char *point = fc_words_text(json_object_get(best, "point"));
    GString *answer = g_string_new(NULL);
    if (*point)
        g_string_printf(answer, "The best of %s points is %s, with %s.",
                        fc_thousands((int64_t)(json_array_size(runs) + failed)).text, figure, point);
    else
        g_string_printf(answer, "The only point gives %s.", figure);
    if (failed > 0)
        g_string_append_printf(answer, " %zu failed.", failed);
    return g_string_free(answer, FALSE);
}

static void append_patches(GString *answer, const json_t *runs) {
    const json_t *patches = json_object_get(json_array_get(runs, 0), "patches");
    for (size_t i = 0; i < json_array_size(patches); i++)
        g_string_append_printf(answer, "%s%s=%s", i == 0 ? " It needs an HPL that is patched for " : " and ",
                               fc_text_in(json_array_get(patches, i), "key"),
                               fc_text_in(json_array_get(patches, i), "value"));
    for (size_t i = 1; json_array_size(patches) > 0 && i < json_array_size(runs); i++) {
        if (json_array_size(json_object_get(json_array_get(runs, i), "patches")) == 0) {
            g_autofree char *figure = fc_run_figure(json_array_get(runs, i));
            g_string_append_printf(answer, "; the best for stock HPL gives %s", figure);
            break;
        }
    }
    g_string_append(answer, json_array_size(patches) > 0 ? "." : "");
}

char *fc_tuning_answer(const json_t *tuning) {
    const json_t *runs = json_object_get(tuning, "runs");
    const json_t *best = json_array_get(runs, 0);
    g_autofree char *figure = fc_run_figure(best);
    GString *answer = g_string_new(NULL);
    g_string_printf(answer, "The %s of %d set-ups gives %s",
                    g_str_equal(fc_text_in(tuning, "aim"), "speed") ? "fastest" : "most efficient",
                    (int)fc_count_in(tuning, "screened"), figure);
    if (json_object_get(best, "gflops_per_watt"))
        g_string_append_printf(answer, " at %.3g Gflop/s a watt", fc_number_in(best, "gflops_per_watt"));
    int tied = 0;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        tied += json_is_true(json_object_get(run, "within_noise"));
        if (json_is_true(json_object_get(run, "start")) && i == 0)
            g_string_append(answer, ", and is the job as given");
        else if (json_is_true(json_object_get(run, "start")))
            g_string_append_printf(answer, ", %.1f %% better than the job as given",
                                   100 / (1 - fc_number_in(run, "behind")) - 100);
    }
    g_string_append_c(answer, '.');
    append_patches(answer, runs);
    if (tied > 0)
        g_string_append_printf(
            answer, " %d other finalist%s differ%s from it by less than the noise of %.1f %%.", tied,
            fc_plural(tied), tied == 1 ? "s" : "", 100 * fc_number_in(tuning, "noise"));
    return g_string_free(answer, FALSE);
}

char *fc_path_answer(const json_t *run) {
    const json_t *part = json_array_get(json_object_get(run, "critical_path"), 0);
    const json_t *node = json_array_get(json_object_get(run, "critical_nodes"), 0);
    const json_t *awaited = json_array_get(json_object_get(run, "awaited_nodes"), 0);
    GString *answer = g_string_new(NULL);
    if (part)
        g_string_printf(answer,
                        "The largest part of the critical path, %.0f %%, is '%s' on the ranks of kind [%s].",
                        100 * fc_number_in(part, "time_s") / fc_number_in(run, "time_s"),
                        fc_text_in(part, "activity"), fc_text_in(part, "kind"));
    if (node && fc_count_in(run, "nodes") > 1)
        g_string_append_printf(answer, " Node %d holds more of the path than any other, %.1f %%.",
                               (int)fc_count_in(node, "node"), 100 * fc_number_in(node, "share"));
    if (awaited && fc_count_in(run, "nodes") > 1)
        g_string_append_printf(answer, " Node %d is waited for most: %.1f %% of all waiting for a late rank.",
                               (int)fc_count_in(awaited, "node"), 100 * fc_number_in(awaited, "share"));
    return g_string_free(answer, FALSE);
}
