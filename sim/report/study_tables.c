#include "report/study_tables.h"

#include <math.h>

enum { MOST_PATH_ROWS = 10, MOST_WAIT_ROWS = 6 };

static void add_cell(json_t *row, const char *text) {
    json_array_append_new(row, json_string(text));
}

static json_t *percent(double share) {
    return json_sprintf("%.1f %%", 100 * share);
}

const char *fc_run_value(const fc_run *run, const char *key) {
    const fc_value *value = fc_values_get(run->point, key);
    value = value || !run->result ? value : fc_result_setting(run->result, key);
    return value ? value->text : NULL;
}

/* A run lists each as "allreduce: ring (nccl)". */
json_t *fc_algorithm_cell(const fc_result *run) {
    g_auto(GStrv) words =
        run && run->algorithms.count == 1 ? g_strsplit(run->algorithms.items[0], " ", 3) : NULL;
    return json_string(words && g_strv_length(words) == 3 ? words[1] : "-");
}

/* ---- Tables of runs ---- */

typedef struct {
    const char *key, *heading;
    double unit;
    fc_type type;
    bool only_if_it_differs;
} figure_column;

static const figure_column figures[] = {{"nodes", "nodes used", 1, FC_COUNT, true},
                                        {"time_s", "time", 1, FC_SECONDS},
                                        {"mean_time_s", "mean of ranks", 1, FC_SECONDS},
                                        {"bus_bytes_per_s", "bus bandwidth", 1, FC_BANDWIDTH},
                                        {"gflops", "rate", 1e9, FC_FLOP_RATE},
                                        {"waiting_s", "waiting", 1, FC_SECONDS},
                                        {"utilisation", "Booster busy, %", 100, FC_NUMBER},
                                        {"power_w", "power", 1, FC_WATTS},
                                        {"gflops_per_watt", "Gflop/s/W", 1, FC_NUMBER}};

static bool is_shown(const figure_column *column, const fc_runs *runs) {
    for (guint i = 0; i < runs->len; i++) {
        double value = fc_result_figure(fc_run_at(runs, i)->result, column->key);
        if (column->only_if_it_differs ? value != fc_result_figure(fc_run_at(runs, 0)->result, column->key)
                                       : !isnan(value))
            return true;
    }
    return false;
}

/* The columns are the keys of the points, the other settings in which the runs differ, and the figures that
 * any run has. `runs` are the points that did not fail. */
static json_t *table_of(const fc_runs *points, const fc_runs *runs) {
    g_autoptr(fc_values) keys = fc_values_copy(NULL);
    FC_EACH (const fc_run, run, points)
        if (run->point)
            fc_values_merge(keys, run->point);
    g_autoptr(fc_values) differing = fc_differing_keys(runs);
    fc_values_merge(keys, differing);
    json_t *table = json_array();
    for (guint row = 0; row <= points->len; row++)
        json_array_append_new(table, json_array());
    for (guint i = 0; i < keys->len; i++) {
        add_cell(json_array_get(table, 0), fc_value_at(keys, i)->name);
        for (guint row = 0; row < points->len; row++) {
            const char *text = fc_run_value(fc_run_at(points, row), fc_value_at(keys, i)->name);
            add_cell(json_array_get(table, row + 1), text ? text : "-");
        }
    }
    for (const figure_column *column = figures; column < figures + G_N_ELEMENTS(figures); column++) {
        if (!is_shown(column, runs))
            continue;
        add_cell(json_array_get(table, 0), column->heading);
        for (guint row = 0; row < points->len; row++) {
            double value = column->unit * fc_result_figure(fc_run_at(points, row)->result, column->key);
            add_cell(json_array_get(table, row + 1),
                     isnan(value) ? "-" : fc_quantity(value, column->type).text);
        }
    }
    for (guint row = 0;
         runs->len > 0 && !isnan(fc_run_at(runs, 0)->result->mean_time_s) && row <= points->len; row++)
        json_array_append_new(json_array_get(table, row),
                              row == 0 ? json_string("by")
                                       : fc_algorithm_cell(fc_run_at(points, row - 1)->result));
    return table;
}

static json_t *joined(const char *remark, const GString *marks) {
    return json_sprintf("%s%s%s", remark, *remark && marks->len > 0 ? " " : "", marks->str);
}

json_t *fc_ranking_table(const fc_runs *points, const fc_ranking *ranking) {
    const GArray *leaders = ranking->leaders;
    const char *lead = leaders->len > 1         ? "tied"
                       : fc_has_best(ranking)   ? "best"
                       : ranking->runs->len > 1 ? "highest rate"
                                                : "";
    g_auto(fc_run_notes) notes = fc_notes_of_runs(ranking->runs, true);
    json_t *table = table_of(points, ranking->runs);
    add_cell(json_array_get(table, 0), "");
    for (guint i = 0, run = 0, passed = 0; i < points->len; i++) {
        json_t *row = json_array_get(table, i + 1);
        if (fc_run_at(points, i)->failure) {
            add_cell(row, "failed");
            continue;
        }
        bool leads = passed < leaders->len && g_array_index(leaders, int, passed) == (int)run;
        passed += leads;
        json_array_append_new(row, joined(leads ? lead : "", notes.marks->pdata[run++]));
    }
    return table;
}

json_t *fc_tuning_table(const fc_tuning *tuning) {
    g_auto(fc_run_notes) notes = fc_notes_of_runs(tuning->runs, true);
    json_t *table = table_of(tuning->runs, tuning->runs);
    add_cell(json_array_get(table, 0), "behind");
    add_cell(json_array_get(table, 0), "");
    for (guint i = 0; i < tuning->finalists->len; i++) {
        const fc_trial *trial = tuning->finalists->pdata[i];
        g_autoptr(GString) remark = g_string_new(fc_is_start(tuning, trial) ? "; as given" : "");
        if (trial->tied)
            g_string_append(remark, "; tied with the first");
        if (trial->stock->len > 0)
            g_string_append_printf(remark, "; vendor %s", fc_plan_workload(trial->plan)->search->program);
        json_t *row = json_array_get(table, i + 1);
        add_cell(row, i > 0 ? fc_percentage(0 - trial->gain.gain, trial->gain.margin).text : "-");
        json_array_append_new(row, joined(remark->str + MIN(remark->len, 2), notes.marks->pdata[i]));
    }
    return table;
}

/* ---- Tables of one run ---- */

json_t *fc_critical_path_table(const fc_result *run) {
    const double least_share = 0.0005;
    json_t *table =
        json_pack("[[s,s,s,s,s]]", "The critical path", "share", "cores", "accelerator", "messages");
    for (int i = 0; i < MIN(run->critical_path.count, MOST_PATH_ROWS); i++) {
        const fc_path_part *part = &run->critical_path.items[i];
        if (part->time_s >= least_share * run->time_s)
            json_array_append_new(
                table, json_pack("[o,o,o,o,o]", json_sprintf("%s, on %s", part->activity, part->kind),
                                 percent(part->time_s / run->time_s), percent(part->cores_s / run->time_s),
                                 percent(part->accelerator_s / run->time_s),
                                 percent(part->messages_s / run->time_s)));
    }
    return table;
}

json_t *fc_waits_table(const fc_result *run) {
    json_t *table = json_pack("[[s,s]]", "Who waits for whom", "share of the run");
    for (int i = 0; i < MIN(run->waits.count, MOST_WAIT_ROWS); i++) {
        const fc_kind_wait *wait = &run->waits.items[i];
        json_array_append_new(table,
                              json_pack("[o,o]", json_sprintf("[%s] for [%s]", wait->kind, wait->awaited),
                                        percent(wait->time_s / run->time_s)));
    }
    return table;
}
