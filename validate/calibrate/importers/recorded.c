#include "validate/calibrate/importers/recorded.h"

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

/* A key that only other workloads have is for the other files, and so is a layout where a table has its own
 * place. */
static bool concerns(const fc_workload *workload, const fc_recorded_run *run, const char *key) {
    bool known = false;
    for (const fc_workload *const *any = fc_workloads; *any; any++)
        known = known || fc_setting_named((*any)->settings, key);
    return g_str_equal(key, "layout") ? !run->link : !known || fc_setting_named(workload->settings, key);
}

fc_config *fc_recorded_settings(const fc_recorded_run *run, const fc_config *overrides,
                                const fc_platform *platform, GError **error) {
    g_autoptr(fc_config) settings = fc_config_copy(run->settings);
    const fc_workload *workload = fc_workload_named(fc_config_get(settings, "workload")->text);
    if (run->threaded)
        spread_out(settings, platform, run->where);
    if (run->link && run->link->reach == FC_WITHIN)
        fc_config_override(settings, "layout.nodes", "1", run->where, NULL);
    for (int i = 0; overrides && i < fc_config_count(overrides); i++) {
        const fc_config *given = fc_config_at(overrides, i);
        if (!concerns(workload, run, given->name))
            continue;
        g_autoptr(fc_config) recorded = fc_config_take(settings, given->name);
        if (recorded && recorded->text && g_strcmp0(recorded->text, given->text) != 0) {
            fc_refuse(
                error, given->where,
                "the run of %s had %s=%s; a simulation with a different value cannot be compared with it",
                run->where, given->name, recorded->text);
            return NULL;
        }
        g_ptr_array_add(settings->children, fc_config_copy(given));
    }
    if (workload == &fc_collective && !fc_config_get(settings, "ranks")) {
        fc_refuse(error, run->where, "this table does not say how many ranks took part; add ranks=N");
        return NULL;
    }
    return g_steal_pointer(&settings);
}

fc_job *fc_recorded_job_of(const fc_config *settings, const fc_platform *platform, GError **error) {
    return fc_job_new(
        &(fc_job){fc_workload_named(fc_config_get(settings, "workload")->text), .platform = platform},
        settings, error);
}

char *fc_placement_of(const fc_result *run) {
    return g_strdup_printf("%s rank%s on %s node%s: %s%s", fc_thousands(run->ranks).text,
                           fc_plural(run->ranks), fc_thousands(run->nodes).text, fc_plural(run->nodes),
                           run->rank_kinds.items->name, run->rank_kinds.count > 1 ? " and others" : "");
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
