/* What the readers of collectives' tables share. */
#include "validate/calibrate/importers/importer.h"

#include <math.h>

/* What the user has said counts where the table does not say. */
const fc_table *fc_import_collective(const fc_import *file, int line, fc_table table) {
    enum { MOST_TABLES = 10000 };
    fc_evidence *evidence = file->evidence;
    fc_stated_ranks *stated = evidence->stated;
    table.source = file->source;
    if (stated && !table.probed) {
        stated->used[0] |= table.ranks == 0 || table.ranks == stated->ranks;
        stated->used[1] |= table.ranks_on_a_node == 0 || table.ranks_on_a_node == stated->ranks_on_a_node;
        table.ranks = table.ranks > 0 ? table.ranks : stated->ranks;
        table.ranks_on_a_node = table.ranks_on_a_node > 0 ? table.ranks_on_a_node : stated->ranks_on_a_node;
    }
    table.ranks_on_a_node = MIN(table.ranks_on_a_node, table.ranks);
    if (table.ranks <= 0 || table.ranks > 1000000000)
        fc_import_refuse(file, line,
                         "this table does not say how many ranks took part; put ranks=N before the file");
    else if (evidence->tables->len == MOST_TABLES)
        fc_import_refuse(file, line, "more than the limit of %d tables of collectives", MOST_TABLES);
    else if (!table.on_gpus || table.ranks_on_a_node == 0 ||
             fc_import_reading(file, line, FC_DEVICE_COUNT, (fc_reading){(double)table.ranks_on_a_node})) {
        g_autofree char *test = g_strjoin(" ", table.benchmark, table.operation, NULL);
        if (!table.probed)
            fc_import_found(
                file,
                fc_import_kind(test, table.on_gpus && !table.by_nccl ? FC_GPU_BUFFERS : FC_HOST_BUFFERS),
                true);
        file->source->tables++;
        g_ptr_array_add(evidence->tables, g_memdup2(&table, sizeof table));
        return evidence->tables->pdata[evidence->tables->len - 1];
    }
    return NULL;
}

/* With no bytes, a library returns at once. */
bool fc_import_collective_row(const fc_import *file, int line, const fc_table *table, double size,
                              double time_s) {
    double bytes = table->size_is_whole ? floor(size / (double)table->ranks) : size;
    if (bytes == 0 && !g_str_equal(table->operation, "barrier"))
        return true;
    g_autoptr(GArray) checked = g_array_new(FALSE, FALSE, sizeof(fc_timing));
    if (!fc_import_timing(file, line, checked, bytes, time_s))
        return false;
    fc_recorded_run *run = fc_import_run(file, line, "collective", time_s);
    run->table = table;
    run->bytes = (int64_t)bytes;
    run->on_gpus = table->on_gpus;
    run->on_cores = !table->on_gpus;
    run->ranks_on_a_node = table->ranks_on_a_node;
    fc_config_set(run->settings, "op", table->operation, run->where);
    const struct {
        const char *key;
        int64_t value;
    } counts[] = {
        {"ranks", table->ranks}, {"bytes", run->bytes}, {"calls", table->calls > 1 ? table->calls : 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, counts[i].value);
        if (counts[i].value > 0)
            fc_config_set(run->settings, counts[i].key, text, run->where);
    }
    return true;
}
