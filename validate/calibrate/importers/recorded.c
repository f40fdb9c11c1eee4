#include "validate/calibrate/importers/recorded.h"

#include "base/units.h"
#include "flopcast/tuning.h"
#include "workloads/workloads.h"

int64_t fc_recorded_ranks(const fc_config *settings) {
    const fc_config *text = fc_config_get(settings, "grid");
    fc_grid grid = {0, 0};
    bool valid = text && fc_setting_parse(text, &(fc_setting){.key = "grid", .type = FC_GRID}, &grid, NULL);
    return valid ? grid.rows * grid.columns : 0;
}

/* As few ranks on a node as the platform and the build allow, sharing out its cores. */
static void spread_out(fc_config *settings, const fc_recorded_run *run, const fc_platform *platform) {
    const char *where = run->where;
    int64_t ranks = fc_recorded_ranks(settings);
    int64_t on_a_node = MAX(run->by_socket ? MIN(fc_type_of(platform, 0)->sockets, ranks) : 1,
                            (ranks + platform->node_count - 1) / platform->node_count);
    int64_t threads = MAX(1, fc_type_of(platform, 0)->cores / MAX(on_a_node, 1));
    fc_config_override(settings, "layout.cpu_ranks", fc_quantity((double)on_a_node, FC_COUNT).text, where,
                       NULL);
    fc_config_override(settings, "layout.threads", fc_quantity((double)threads, FC_COUNT).text, where, NULL);
}

/* A run that had only some of a node's GPUs still gets a GPU's share of the cores, unless its log says
 * otherwise. */
static void spread_over_gpus(fc_config *settings, const fc_recorded_run *run, const fc_platform *platform) {
    const fc_node_type *type = fc_first_accelerated(platform);
    if (!type || run->ranks_on_a_node == 0 ||
        (run->ranks_on_a_node == type->accelerator.count && run->threads == 0))
        return;
    int64_t threads =
        type->cores / MAX(type->accelerator.count, run->ranks_on_a_node) - type->accelerator.driver_cores;
    if (run->threads > 0)
        threads = MIN(run->threads, type->cores / run->ranks_on_a_node - type->accelerator.driver_cores);
    const char *where = run->where;
    fc_config_override(settings, "layout.type", type->name, where, NULL);
    fc_config_override(settings, "layout.cpu_ranks", "0", where, NULL);
    fc_config_override(settings, "layout.accelerator_ranks",
                       fc_quantity((double)run->ranks_on_a_node, FC_COUNT).text, where, NULL);
    fc_config_override(settings, "layout.accelerator_threads",
                       fc_quantity((double)MAX(threads, 1), FC_COUNT).text, where, NULL);
}

int64_t fc_ranks_on_a_node(const fc_table *table, const fc_platform *platform) {
    const fc_node_type *accelerated = table->on_gpus ? fc_first_accelerated(platform) : NULL;
    int64_t room = accelerated ? accelerated->accelerator.count : fc_type_of(platform, 0)->cores;
    int64_t nodes = (table->ranks + room - 1) / room;
    return table->ranks_on_a_node > 0 ? table->ranks_on_a_node : (table->ranks + nodes - 1) / nodes;
}

/* An MPI runs its own algorithms on GPUs too. */
static void place_table(fc_config *settings, const fc_recorded_run *run, const fc_platform *platform) {
    int64_t on_a_node = fc_ranks_on_a_node(run->table, platform);
    const fc_config *library = fc_config_find(platform->figures, "collectives.library");
    int64_t cores = fc_type_of(platform, 0)->cores;
    if (!run->on_gpus && on_a_node != MIN(run->table->ranks, cores))
        fc_config_override(settings, "layout.cpu_ranks", fc_quantity((double)on_a_node, FC_COUNT).text,
                           run->where, NULL);
    if (run->on_gpus && !run->table->by_nccl)
        g_ptr_array_add(settings->children, fc_config_copy(library));
}

static bool has_some(const fc_config *entry) {
    const fc_config *ranks = fc_config_get(entry, "accelerator_ranks");
    return ranks && g_strcmp0(ranks->text, "0") != 0;
}

bool fc_has_accelerator_ranks(const fc_config *layout) {
    bool any = has_some(layout);
    FC_EACH_CHILD (entry, layout)
        any = any || has_some(entry);
    return any;
}

/* Some builds of HPL for accelerators print just what Netlib's does, so the user's keys overrule a log. */
static bool asks_for_accelerators(const fc_config *settings) {
    const fc_config *matrix = fc_config_get(settings, "matrix");
    return fc_config_get(settings, "accelerated") || fc_config_get(settings, "balance") ||
           fc_has_accelerator_ranks(fc_config_get(settings, "layout")) ||
           (matrix && g_strcmp0(matrix->text, "accelerator") == 0);
}

/* The user's keys may describe another code, such as one that hands only DGEMM to the accelerators. */
static void ask_for_vendors(fc_config *settings, const fc_recorded_run *run, bool has_gpus) {
    const fc_config *matrix = fc_config_get(settings, "matrix");
    bool described = (matrix && g_strcmp0(matrix->text, "host") == 0) ||
                     (!run->on_gpus && asks_for_accelerators(settings));
    for (const char *const *key = FC_KEYS("schedule", "depth", "forward", "split", "trsm"); *key; key++)
        described = described || fc_config_get(settings, *key);
    if (!described && (has_gpus || !run->on_gpus))
        fc_config_set(settings, "schedule", "vendor", run->where);
}

/* A key that only other workloads have is for the other files, and so is a placement where a table has its
 * own. */
static bool concerns(const fc_workload *workload, const fc_recorded_run *run, const char *key) {
    bool known = false;
    for (const fc_workload *const *any = fc_workloads; *any; any++)
        known = known || fc_setting_named((*any)->settings, key);
    if (run->link && (g_str_equal(key, "layout") || g_str_equal(key, "accelerated")))
        return false;
    return !known || fc_setting_named(workload->settings, key);
}

fc_config *fc_recorded_settings(const fc_recorded_run *run, const fc_config *overrides,
                                const fc_platform *platform, GError **error) {
    g_autoptr(fc_config) settings = fc_config_copy(run->settings);
    const fc_workload *workload = fc_workload_named(fc_config_get(settings, "workload")->text);
    const fc_node_type *accelerated = fc_first_accelerated(platform);
    int64_t gpus = accelerated ? accelerated->accelerator.count : 0;
    if (run->table && run->on_gpus && MAX(run->ranks_on_a_node, 1) > gpus) {
        fc_refuse(error, run->where, "this table needs more GPUs on a node than the platform's %d",
                  (int)gpus);
        return NULL;
    }
    if (run->table)
        place_table(settings, run, platform);
    if (run->on_gpus)
        spread_over_gpus(settings, run, platform);
    else if (run->threaded)
        spread_out(settings, run, platform);
    if (run->link && run->link->reach == FC_WITHIN)
        fc_config_override(settings, "layout.nodes", "1", run->where, NULL);
    for (int i = 0; overrides && i < fc_config_count(overrides); i++) {
        const fc_config *given = fc_config_at(overrides, i);
        if (!concerns(workload, run, given->name))
            continue;
        g_autoptr(fc_config) recorded = fc_config_take(settings, given->name);
        if (recorded && recorded->text && !g_str_equal(given->name, "library") &&
            g_strcmp0(recorded->text, given->text) != 0) {
            fc_refuse(
                error, given->where,
                "the run of %s had %s=%s; a simulation with a different value cannot be compared with it",
                run->where, given->name, recorded->text);
            return NULL;
        }
        g_ptr_array_add(settings->children, fc_config_copy(given));
    }
    const fc_config *schedule = fc_config_get(settings, "schedule");
    if (schedule && g_strcmp0(schedule->text, "vendor") == 0 && !fc_config_get(overrides, "depth"))
        fc_config_free(fc_config_take(settings, "depth")); /* which such codes ignore */
    if (run->by_vendor)
        ask_for_vendors(settings, run, gpus > 0 && accelerated->accelerator.runs == FC_RUNS_ANY);
    if (run->on_cores && accelerated && !asks_for_accelerators(settings))
        fc_config_set(settings, "accelerated", "0", run->where);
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

static bool is_anchor(const fc_recorded_run *run, const fc_platform *platform) {
    const fc_config *figure = fc_config_at(fc_config_get(platform->figures, "nodes"), 0);
    for (const char *const *key = (const char *const[]){"kernels", "dgemm", "rate", NULL}; *key; key++)
        figure = fc_config_get(figure, *key);
    g_autofree char *note = fc_anchor_note(run);
    return figure && g_strcmp0(figure->note, note) == 0;
}

bool fc_is_from_collectives(const fc_config *figure) {
    return figure->origin == FC_FITTED && g_strcmp0(figure->note, FC_FROM_COLLECTIVES) == 0;
}

void fc_note_fitted_tables(fc_config *collectives, const GPtrArray *sources) {
    if (!fc_config_get(collectives, "fitted_to"))
        g_ptr_array_add(collectives->children, fc_config_new(FC_LIST, "fitted_to", collectives->where));
    fc_config *list = fc_config_unshare(fc_config_get(collectives, "fitted_to"));
    FC_EACH_POINTER (const fc_source, source, sources) {
        fc_config *name = fc_config_new(FC_SCALAR, NULL, collectives->where);
        name->text = g_strdelimit(g_strdup(source->name), "[]", '_');
        g_ptr_array_add(list->children, name);
    }
}

static bool is_fitted_table(const fc_recorded_run *run, const fc_platform *platform) {
    const fc_config *list = fc_config_find(platform->figures, "collectives.fitted_to");
    g_autofree char *own = g_strdelimit(g_strdup(run->source->name), "[]", '_');
    FC_EACH_CHILD (name, list)
        if (g_strcmp0(name->text, own) == 0)
            return true;
    return false;
}

bool fc_is_fitted(const fc_recorded_run *run, const fc_platform *platform) {
    return run->table ? is_fitted_table(run, platform) : is_anchor(run, platform);
}
