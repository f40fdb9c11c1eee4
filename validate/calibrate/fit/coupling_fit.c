/* Writing coupling coefficients into a platform: an entry for each stretch of points that are alike. */
#include "base/units.h"
#include "job/context.h"
#include "job/job.h"
#include "model/coupling.h"
#include "validate/calibrate/coupling/couple.h"
#include "validate/calibrate/fit/draft.h"
#include "workloads/workloads.h"

#include <math.h>

static bool has_stage(const fc_workload *workload, const char *name) {
    return workload && workload->stages && g_strv_contains(workload->stages, name);
}

/* A table need not say whose stages it has, nor how much data a size means, where they are one of our
 * workloads'. */
static bool complete_row(fc_chain_timing *row, const fc_kernel_table *kernels, GError **error) {
    g_autofree char *first = g_strndup(row->chain, strcspn(row->chain, "+"));
    for (const fc_workload *const *workload = fc_workloads; *workload && !*row->workload; workload++)
        row->workload = has_stage(*workload, first) ? g_intern_string((*workload)->name) : row->workload;
    const fc_workload *workload = fc_workload_named(row->workload);
    if (!fc_is_name(row->workload) || !fc_is_name(first) || (workload && !has_stage(workload, first)))
        return fc_refuse(
            error, row->where,
            "'%.60s' is not a stage of %s; a plug-in's timings need a column 'workload' with its name", first,
            workload ? workload->name : "adi or pic");
    if (row->bytes > 0 || row->size == 0)
        return true;
    if (!workload)
        return fc_refuse(error, row->where,
                         "expected a column 'bytes' beside 'size', with the data size per rank");
    g_autofree char *line =
        g_strdup_printf("%s %s %s=%.0f", workload->name, workload->probed, workload->size_key, row->size);
    g_autoptr(fc_config) settings = fc_job_line(line);
    g_autoptr(fc_job) job = fc_job_new(
        &(fc_job){workload, kernels, .launched = (int)CLAMP(row->ranks, 1, FC_MAX_RANKS)}, settings, error);
    if (job)
        row->bytes = workload->memory(job->settings, 0);
    else
        g_prefix_error(error, "%s: ", row->where);
    return job != NULL;
}

static fc_config *entry_of(const fc_couplings *loop, const fc_stretch *stretch, bool starved) {
    g_autofree char *source = g_path_get_basename(stretch->first->at.where);
    *strrchr(source, ':') = 0;
    fc_basis basis = fc_timed_by(source, starved);
    double values[FC_MAX_LOOP] = {0};
    double coefficients[FC_MAX_LOOP];
    fc_class_values(loop, stretch->class, values);
    fc_coupling_coefficients(loop->count, loop->length, stretch->last->alone_s, values, coefficients);
    fc_config *entry = fc_config_new(FC_GROUP, NULL, stretch->first->at.where);
    fc_draft_quantity(entry, "ranks", CLAMP(stretch->first->at.ranks, 1, 1e9), FC_COUNT, basis);
    if (stretch->first->at.bytes > 0) {
        fc_draft_quantity(entry, "least", stretch->first->at.bytes, FC_BYTES, basis);
        fc_draft_quantity(entry, "most", stretch->last->at.bytes, FC_BYTES, basis);
    }
    for (int kernel = 0; kernel < loop->count; kernel++)
        fc_draft_quantity(fc_draft_group(entry, "coefficients"), loop->kernels[kernel], coefficients[kernel],
                          FC_NUMBER, basis);
    return entry;
}

/* Timings with no chain, as from probe chain=1, give no coefficients. */
static bool fit_type(const GArray *rows, fc_config *type, GError **error) {
    bool starved = false;
    for (guint i = 0; i < rows->len; i++)
        starved = starved || g_array_index(rows, fc_chain_timing, i).starved;
    g_autoptr(GPtrArray) workloads = fc_timed_workloads(rows);
    for (guint i = 0; i < workloads->len; i++) {
        g_autoptr(GError) cause = NULL;
        g_auto(fc_couplings) loop;
        if (!fc_couplings_find(&loop, rows, workloads->pdata[i], (fc_coupling_request){0, FC_USUAL_TOLERANCE},
                               &cause)) {
            if (loop.length == 0 && g_array_index(rows, fc_chain_timing, 0).type >= 0)
                continue;
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        fc_config *list = fc_config_new(FC_LIST, loop.workload, type->where);
        fc_config_free(fc_config_take(fc_draft_group(type, "coupling"), loop.workload));
        g_ptr_array_add(fc_draft_group(type, "coupling")->children, list);
        for (guint j = 0; j < loop.stretches->len; j++)
            g_ptr_array_add(list->children,
                            entry_of(&loop, &g_array_index(loop.stretches, fc_stretch, j), starved));
    }
    return true;
}

/* A probe's row is of its node type. A table's is of the type that its machine names, or of the only one. */
static int type_of(const fc_draft *draft, const fc_chain_timing *row, const fc_chain_timing *first) {
    for (guint type = 0; type < draft->types->len && row->type < 0; type++)
        if (g_str_equal(((const fc_config *)draft->types->pdata[type])->name, row->machine))
            return (int)type;
    return row->type >= 0                                                                   ? row->type
           : draft->types->len == 1 && (first->type >= 0 || row->machine == first->machine) ? 0
                                                                                            : -1;
}

bool fc_fit_couplings(fc_draft *draft, GError **error) {
    const GArray *all = draft->evidence->chains;
    for (guint type = 0; type < draft->types->len; type++) {
        g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(fc_chain_timing));
        for (guint i = 0; i < all->len; i++) {
            fc_chain_timing row = g_array_index(all, fc_chain_timing, i);
            int owner = type_of(draft, &row, &g_array_index(all, fc_chain_timing, 0));
            if (owner < 0)
                return fc_refuse(error, row.where,
                                 "expected the timings of one machine; with several node types, give "
                                 "type=NAME, or put the types' names in the column 'machine'");
            if (!complete_row(&row, draft->evidence->known->kernels, error))
                return false;
            row.machine = g_intern_static_string("");
            g_array_append_vals(rows, &row, owner == (int)type);
        }
        if (!fit_type(rows, draft->types->pdata[type], error))
            return false;
    }
    return true;
}
