#include "study/knobs.h"

#include "job/stock.h"
#include "study/axes.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_CUTS = 2, LONGEST_LIST_TRIED_WHOLE = 6, NEIGHBOURS = 2, WIDEST_ASPECT = 6 };

/* How many slow nodes it may pay to leave out: where the rates step up, and equal shares would gain most. */
static json_t *cuts_of(const fc_job *job) {
    const double step_up = 1.03;
    g_autoptr(GArray) stock = fc_stock_new(job->platform, job->accelerated, 0);
    g_autoptr(json_t) groups = json_array();
    for (guint i = 0; i < stock->len; i++) {
        const fc_nodes *nodes = &g_array_index(stock, fc_nodes, i);
        json_array_append_new(groups,
                              json_pack("{s:f, s:i}", "rate", fc_nodes_rate(nodes), "nodes", nodes->count));
    }
    fc_sort_by_number(groups, "rate", false);
    g_autoptr(json_t) cuts = json_array();
    int64_t slower = 0;
    for (size_t i = 1; i < json_array_size(groups); i++) {
        double rate = fc_number_in(json_array_get(groups, i), "rate");
        slower += fc_count_in(json_array_get(groups, i - 1), "nodes");
        if (rate > step_up * fc_number_in(json_array_get(groups, i - 1), "rate"))
            json_array_append_new(cuts, json_pack("{s:f, s:o}", "rate",
                                                  rate * (double)(job->platform->node_count - slower),
                                                  "nodes", json_sprintf("%" PRId64, slower)));
    }
    fc_sort_by_number(cuts, "rate", true);
    json_t *values = json_pack("[s]", "0");
    for (size_t i = 0; i < MIN(json_array_size(cuts), MOST_CUTS); i++)
        json_array_append(values, json_object_get(json_array_get(cuts, i), "nodes"));
    return values;
}

static void set_lists(json_t *knobs, const json_t *axes) {
    for (size_t i = 0; i < json_array_size(axes); i++)
        json_object_set(knobs, fc_text_in(json_array_get(axes, i), "key"),
                        json_object_get(json_array_get(axes, i), "values"));
}

json_t *fc_knobs_for(const fc_job *start, const json_t *axes) {
    const fc_workload *workload = start->workload;
    json_t *knobs = json_object();
    if (workload->balancing)
        json_object_update_new(knobs, json_pack("{s:[s,s,s], s:o}", "balance", "equal", "virtual", "weighted",
                                                "leave_out", cuts_of(start)));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, workload->name);
    g_strv_builder_addv(builder, workload->tuning ? (const char **)workload->tuning : (const char *[]){NULL});
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autoptr(json_t) own = fc_axes_read((fc_order){.words = words}, false, NULL);
    set_lists(knobs, own);
    json_array_clear(json_object_get(knobs, "grid"));
    if (start->demand.flops == 0 && workload->size_key) /* a smaller problem would always take less time */
        json_object_del(knobs, workload->size_key);
    if (fc_accelerated_nodes(start->platform) == 0 || start->accelerated == 0) {
        json_object_del(knobs, "split");
        json_object_del(knobs, "matrix");
    }
    set_lists(knobs, axes);
    return knobs;
}

/* A choice with one value changed. A grid that was worked out does not suit another policy or other nodes. */
static void add_turn(json_t *choices, const json_t *knobs, const json_t *choice, const char *key,
                     json_t *value) {
    json_t *turned = json_deep_copy(choice);
    json_object_set(turned, key, value);
    if ((g_str_equal(key, "balance") || g_str_equal(key, "leave_out")) &&
        json_array_size(json_object_get(knobs, "grid")) == 0)
        json_object_del(turned, "grid");
    json_array_append_new(choices, turned);
}

/* The grid with about so many rows that leaves the fewest ranks unused. */
static json_t *grid_near(double rows, int64_t ranks) {
    const double leeway = 1.15;
    int64_t best = MIN(llround(rows), ranks);
    if (best < 1)
        best = 1;
    for (int64_t p = (int64_t)ceil(rows / leeway); p <= ranks && (double)p <= rows * leeway; p++)
        best = ranks % p < ranks % best ? p : best;
    return json_sprintf("%" PRId64 "x%" PRId64, best, best > 0 ? ranks / best : 1);
}

/* Flatter and taller grids; and where a policy can place them, half and twice the ranks. */
static json_t *grids_near(const fc_job *job) {
    int64_t ranks = job->slots;
    g_autoptr(json_t) values = fc_job_settings_json(job);
    double rows = g_ascii_strtod(fc_text_in(values, "grid"), NULL);
    json_t *grids = json_pack("[o]", grid_near(rows * M_SQRT2, ranks));
    /* Predictions for very wide grids are too good; see docs/validation.md. */
    const double flattest = sqrt((double)ranks / WIDEST_ASPECT);
    for (int step = 1; step <= 2 && rows > flattest; step++)
        json_array_append_new(grids, grid_near(fmax(rows / pow(M_SQRT2, step), flattest), ranks));
    if (job->policy) {
        json_array_append_new(grids, grid_near(rows / M_SQRT2, MAX(ranks / 2, 1)));
        json_array_append_new(grids, grid_near(rows * M_SQRT2, 2 * ranks));
    }
    return grids;
}

/* Of a long list of numbers, only those next to the present one. */
static bool is_near(const json_t *values, size_t index, const json_t *present) {
    if (json_array_size(values) <= LONGEST_LIST_TRIED_WHOLE || !json_is_number(present))
        return true;
    double own = g_ascii_strtod(json_string_value(json_array_get(values, index)), NULL);
    int between = 0;
    for (size_t i = 0; i < json_array_size(values); i++) {
        double other = g_ascii_strtod(json_string_value(json_array_get(values, i)), NULL);
        between += (other - own) * (other - json_number_value(present)) < 0;
    }
    return between < NEIGHBOURS;
}

json_t *fc_turns_of(const json_t *knobs, const char *key, const fc_trial *from) {
    g_autoptr(json_t) present = fc_job_settings_json(from->job);
    json_t *listed = json_object_get(knobs, key);
    g_autoptr(json_t) values = json_array_size(listed) == 0 ? grids_near(from->job) : json_incref(listed);
    json_t *choices = json_array();
    for (size_t i = 0; i < json_array_size(values); i++)
        if (is_near(values, i, json_object_get(present, key)))
            add_turn(choices, knobs, from->choice, key, json_array_get(values, i));
    return choices;
}

/* A matrix in other memory has a size of its own, so the present one is no guide. */
static void add_resident(json_t *choices, const json_t *knobs, const json_t *from, json_t *home) {
    json_t *choice = json_deep_copy(from);
    json_object_set(choice, "matrix", home);
    json_object_set(choice, "n", json_array_get(json_object_get(knobs, "n"), 0));
    json_array_append_new(choices, choice);
}

/* Accelerators pay only with a policy and large blocks, and fewer nodes only with equal shares. */
json_t *fc_openings(const json_t *knobs, const fc_trial *start) {
    if (!json_object_get(knobs, "balance"))
        return json_array();
    json_t *choices = fc_turns_of(knobs, "balance", start);
    size_t policies = json_array_size(choices);
    const json_t *cuts = json_object_get(knobs, "leave_out");
    for (size_t i = 1; i < json_array_size(cuts); i++)
        add_turn(choices, knobs, json_array_get(choices, 0), "leave_out", json_array_get(cuts, i));
    const json_t *blocks = json_object_get(knobs, "nb");
    for (size_t i = 0; blocks && json_object_get(knobs, "split") && i < policies; i++)
        add_turn(choices, knobs, json_array_get(choices, i), "nb",
                 json_array_get(blocks, json_array_size(blocks) * 3 / 4));
    const json_t *homes = json_object_get(knobs, "matrix");
    for (size_t i = 1; i < json_array_size(homes); i++)
        add_resident(choices, knobs, json_array_get(choices, policies / 2), json_array_get(homes, i));
    return choices;
}
