#include "validate/compare/recorded.h"

#include "base/units.h"
#include "workloads/workloads.h"

int64_t fc_recorded_ranks(const fc_config *settings) {
    const fc_config *text = fc_config_get(settings, "grid");
    fc_grid grid = {0, 0};
    bool valid = text && fc_setting_parse(text, &(fc_setting){.key = "grid", .type = FC_GRID}, &grid, NULL);
    return valid ? grid.rows * grid.columns : 0;
}

/* As few ranks on a node as the platform allows, sharing out its cores. */
static void spread_out(fc_config *settings, const fc_platform *platform, const char *where) {
    int64_t on_a_node =
        MAX(1, (fc_recorded_ranks(settings) + platform->node_count - 1) / platform->node_count);
    int64_t threads = MAX(1, fc_type_of(platform, 0)->cores / on_a_node);
    fc_config_override(settings, "layout.cpu_ranks", fc_quantity((double)on_a_node, FC_COUNT).text, where,
                       NULL);
    fc_config_override(settings, "layout.threads", fc_quantity((double)threads, FC_COUNT).text, where, NULL);
}

fc_job *fc_recorded_job(const fc_recorded_run *run, const fc_config *overrides, const fc_platform *platform,
                        GError **error) {
    g_autoptr(fc_config) settings = fc_config_copy(run->settings);
    const fc_workload *workload = fc_workload_named(fc_config_get(settings, "workload")->text);
    if (fc_config_get(overrides, "layout"))
        fc_config_free(fc_config_take(settings, "layout"));
    else if (run->threaded)
        spread_out(settings, platform, run->where);
    if (overrides)
        fc_config_merge(settings, overrides);
    if (workload == &fc_collective && !fc_config_get(settings, "ranks")) {
        fc_refuse(error, run->where, "this table does not say how many ranks took part; add ranks=N");
        return NULL;
    }
    return fc_job_new(workload, settings, platform, 0, error);
}

char *fc_placement_of(const json_t *run) {
    int64_t ranks = fc_count_in(run, "ranks");
    int64_t nodes = fc_count_in(run, "nodes");
    const json_t *kinds = json_object_get(run, "rank_kinds");
    return g_strdup_printf("%s rank%s on %s node%s: %s%s", fc_thousands(ranks).text, fc_plural(ranks),
                           fc_thousands(nodes).text, fc_plural(nodes),
                           fc_text_in(json_array_get(kinds, 0), "name"),
                           json_array_size(kinds) > 1 ? " and others" : "");
}

char *fc_anchor_note(const fc_recorded_run *run) {
    g_autofree char *name = g_path_get_basename(run->where);
    return g_strconcat("to the Linpack run of ", name, NULL);
}

bool fc_is_anchor(const fc_recorded_run *run, const fc_platform *platform) {
    const fc_config *figure = fc_config_at(fc_config_get(platform->figures, "nodes"), 0);
    for (const char *const *key = (const char *const[]){"kernels", "dgemm", "rate", NULL}; *key; key++)
        figure = fc_config_get(figure, *key);
    g_autofree char *note = fc_anchor_note(run);
    return figure && g_strcmp0(figure->note, note) == 0;
}
