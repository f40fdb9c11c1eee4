/* What a platform knows of a workload's kernels beyond their speeds, and what it does not. */
#include "base/text.h"
#include "base/units.h"
#include "job/job.h"
#include "model/coupling.h"

static const fc_coupling *nearest(const fc_job *job, const fc_node_type *type, double bytes) {
    const fc_coupling *best = NULL;
    double least = 0;
    for (guint i = 0; type->couplings && i < type->couplings->len; i++) {
        const fc_coupling *entry = &g_array_index(type->couplings, fc_coupling, i);
        double distance = fc_coupling_distance(job->ranks, MAX(bytes, 1), (double)entry->ranks,
                                               (double)entry->least_bytes, (double)entry->most_bytes);
        if (g_str_equal(entry->workload, job->workload->name) && (!best || distance < least)) {
            best = entry;
            least = distance;
        }
    }
    return best;
}

static bool read_coefficients(const fc_workload *workload, const fc_coupling *entry, double *coefficients,
                              GError **error) {
    fc_setting stages[FC_MAX_STAGES + 1] = {{0}};
    for (size_t stage = 0; workload->stages[stage]; stage++) {
        stages[stage] =
            (fc_setting){workload->stages[stage], FC_NUMBER, stage * sizeof(double), FC_OPTIONAL, 0, 1e3};
        coefficients[stage] = 1;
    }
    return !entry || fc_settings_bind((fc_config *)entry->coefficients, stages, coefficients, error);
}

/* Says which values the first rank reuses. */
static void note_reuse(const fc_job *job, const fc_coupling *entry, double bytes) {
    const fc_node_type *type = fc_type_of(job->platform, job->places[0].node);
    bool below = true, above = true, more_ranks = true;
    for (guint i = 0; i < type->couplings->len; i++) {
        const fc_coupling *other = &g_array_index(type->couplings, fc_coupling, i);
        bool own = g_str_equal(other->workload, entry->workload);
        below = below && !(own && bytes >= (double)other->least_bytes);
        above = above && !(own && bytes <= (double)other->most_bytes);
        more_ranks = more_ranks && !(own && job->ranks <= other->ranks);
    }
    g_autoptr(json_t) settings = fc_job_settings_json(job);
    const char *size_key = job->workload->size_key;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    "This job has %s on a rank, and reuses the coupling of %d rank%s with %s to %s each.",
                    fc_quantity(bytes, FC_BYTES).text, (int)entry->ranks, fc_plural(entry->ranks),
                    fc_quantity((double)entry->least_bytes, FC_BYTES).text,
                    fc_quantity((double)entry->most_bytes, FC_BYTES).text);
    if (below || above || more_ranks)
        g_string_append_printf(text,
                               " The job is beyond the measured range; to measure its coupling, run: probe "
                               "workload=%s sizes=%" G_GINT64_FORMAT " ranks=%d.",
                               job->kernels->count > job->kernels->shipped ? "PLUGIN" : job->workload->name,
                               size_key ? fc_count_or(settings, size_key, 0) : 0, job->ranks);
    fc_note(job->notes, "%s", text->str);
}

/* The values are those of the whole loop on one rank, so they do not hold where parts share it out. */
static bool couple(fc_job *job, GError **error) {
    if (!job->coupled || !job->workload->stages || job->demand.part_count > 1)
        return true;
    job->coefficients = g_malloc0_n((size_t)job->ranks, sizeof *job->coefficients);
    for (int rank = 0; rank < job->ranks; rank++) {
        double bytes = job->workload->memory(job->settings, rank);
        const fc_coupling *entry = nearest(job, fc_type_of(job->platform, job->places[rank].node), bytes);
        if (!read_coefficients(job->workload, entry, job->coefficients[rank], error))
            return false;
        if (entry && rank == 0)
            note_reuse(job, entry, bytes);
    }
    return true;
}

static bool is_rated_everywhere(const fc_job *job, const fc_kernel *kernel) {
    const fc_config *nodes = fc_config_get(job->platform->figures, "nodes");
    for (const fc_place *place = job->places; place < job->places + job->ranks; place++) {
        const fc_config *type = fc_config_at(nodes, job->platform->nodes[place->node].type);
        bool on_accelerator = place->accelerator >= 0 && job->demand.accelerator_use != FC_ON_CORES;
        const fc_config *owner = on_accelerator ? fc_config_get(type, "accelerator") : type;
        if (!fc_config_get(fc_config_get(owner, "own_kernels"), kernel->name))
            return false;
    }
    return true;
}

bool fc_job_rate_kernels(fc_job *job, GError **error) {
    for (const fc_kernel *const *kernel = job->kernels->kernels + job->kernels->shipped; *kernel; kernel++)
        if (!is_rated_everywhere(job, *kernel))
            fc_note(job->notes,
                    "The platform has no speed for the kernel %s, so its speed is assumed from DGEMM's rate "
                    "and the memory bandwidth. To measure it, run the probe with workload=PLUGIN.",
                    (*kernel)->name);
    return couple(job, error);
}
