#include "validate/compare/comparison.h"

#include "base/statistics.h"
#include "base/text.h"
#include "engine/engine.h"
#include "validate/calibrate/importers/recorded.h"

#include <math.h>

/* The greatest error that passes, and that is marginal. More is asked where DGEMM's speed is known. */
static const double usual_limits[] = {0.15, 0.30}, dgemm_limits[] = {0.05, 0.15};

/* Each rank's kernels are scaled by how much faster its DGEMMs really ran than the platform says. */
static bool add_seen_error(fc_job job, const fc_result *blind, const fc_result *real,
                           const fc_platform *seen_platform, GArray *errors, GError **error) {
    g_autofree double *speeds = g_new(double, (size_t)job.ranks);
    for (int rank = 0; rank < job.ranks; rank++) {
        double measured_s = rank < MIN(real->rank_dgemm_s.count, blind->rank_dgemm_s.count)
                                ? real->rank_dgemm_s.items[rank]
                                : 0;
        speeds[rank] = measured_s > 0 ? blind->rank_dgemm_s.items[rank] / measured_s : 1;
    }
    job.platform = seen_platform;
    g_autoptr(fc_result) seen = fc_simulate_job(&job, &(fc_run_options){.rank_speeds = speeds}, error);
    if (seen)
        fc_samples_add(errors, seen->time_s / real->time_s - 1);
    return seen != NULL;
}

/* `errors` are against each measurement. A case fails only if it is too far from all of them. */
static const char *verdict_of(GArray *errors, const double *limits) {
    if (fabs(fc_median(errors)) <= limits[0])
        return "pass";
    return fc_quantile(errors, 0) > limits[1] || fc_quantile(errors, 1) < -limits[1] ? "fail" : "marginal";
}

fc_comparison *fc_compare(fc_validation *into, const fc_case *measured, const fc_job *job,
                          const fc_platform *naive, GError **error) {
    fc_job naive_job = *job;
    naive_job.platform = naive;
    const GPtrArray *real = measured->native_runs;
    g_autoptr(fc_result) run = fc_simulate_job(job, &(fc_run_options){.by_rank = real != NULL}, error);
    g_autoptr(fc_result) naive_run = run ? fc_simulate_job(&naive_job, &(fc_run_options){0}, error) : NULL;
    if (!naive_run)
        return NULL;
    GArray *times_s = measured->measured_s;
    double time_s = fc_compared_time(run, measured->by_mean);
    g_autoptr(GArray) errors = fc_samples_new();
    for (guint i = 0; i < times_s->len; i++) {
        if (!real)
            fc_samples_add(errors, time_s / g_array_index(times_s, double, i) - 1);
        else if (!add_seen_error(*job, run, real->pdata[i], measured->platforms_seen->pdata[i], errors,
                                 error))
            return NULL;
    }
    const char *verdict = verdict_of(errors, run->rank_dgemm_s.items ? dgemm_limits : usual_limits);
    fc_comparison made = {NULL,
                          measured->group,
                          measured->name,
                          verdict,
                          fc_median(times_s),
                          .measurements = (int)times_s->len,
                          .range_s = {fc_quantile(times_s, 0), fc_quantile(times_s, 1)},
                          measured->by_mean};
    made.shares[FC_NOISE] = times_s->len > 1 ? (made.range_s[1] - made.range_s[0]) / made.measured : NAN;
    made.shares[FC_OWN_ERROR] = time_s / made.measured - 1;
    made.shares[FC_SECOND_ERROR] = real ? fc_median(errors) : NAN;
    made.shares[FC_NAIVE_ERROR] = fc_compared_time(naive_run, measured->by_mean) / made.measured - 1;
    made.run = g_steal_pointer(&run);
    return fc_validation_add(into, made);
}

/* Its workload, and the settings that usually differ between the runs of one file. */
static char *name_of(const fc_recorded_run *run, const fc_platform *platform) {
    const fc_config *settings = run->settings;
    static const char *const keys[] = {"op",    "ranks", "bytes",       "n",      "nb",   "grid",    "bcast",
                                       "depth", "size",  "kernel_time", "blocks", "copy", "contexts"};
    GString *name = g_string_new(fc_config_get(settings, "workload")->text);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (fc_config_get(settings, keys[i]))
            g_string_append_printf(name, " %s=%s", keys[i], fc_config_get(settings, keys[i])->text);
    if (fc_is_fitted(run, platform))
        g_string_append(name, " (fitted, so not a test)");
    return g_string_free(name, FALSE);
}

/* Its file; and its table, if the file has several. */
static char *group_of(const fc_recorded_run *run) {
    if (!run->table || run->source->tables == 1)
        return g_strdup(run->source->path);
    return g_strdup_printf("%s: %s on %" G_GINT64_FORMAT " ranks", run->source->path, run->table->operation,
                           run->table->ranks);
}

typedef struct {
    fc_job *job;
    char *group;
    bool on_gpus, by_mean;
    char *name;
    GArray *measured_s;
} recorded_case;

static void free_case(void *record) {
    recorded_case *each = record;
    fc_job_free(each->job);
    g_free(each->group);
    g_free(each->name);
    g_array_unref(each->measured_s);
    g_free(each);
}

static void add_refused(json_t *refused, const fc_recorded_run *run, const fc_platform *platform,
                        const GError *cause) {
    g_autofree char *name = name_of(run, platform);

    json_array_append_new(refused, json_pack("{s:o, s:o, s:f, s:o}", "group", fc_json_text(run->source->path),
                                             "case", fc_json_text(name), "measured_s", run->measured_s,
                                             "reason", fc_json_text(cause->message)));
}

/* A file's runs with the same settings are repetitions of one case. All jobs are checked before any is
 * simulated. */
static GPtrArray *cases_of(const fc_evidence *evidence, const fc_config *overrides,
                           const fc_platform *platform, json_t *refused, GError **error) {
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func(free_case);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < evidence->runs->len; i++) {
        const fc_recorded_run *run = evidence->runs->pdata[i];
        g_autoptr(fc_config) given = fc_recorded_settings(run, overrides, platform, error);
        if (!given)
            return NULL;
        g_autoptr(GError) cause = NULL;
        g_autoptr(fc_job) job = fc_recorded_job_of(given, platform, &cause);
        if (!job) {
            add_refused(refused, run, platform, cause);
            continue;
        }
        g_autoptr(json_t) settings = fc_job_settings_json(job);
        g_autofree char *values = json_dumps(settings, JSON_COMPACT);
        g_autofree char *key = g_strconcat(run->source->path, values, NULL);
        recorded_case *each = g_hash_table_lookup(known, key);
        if (!each) {
            each = g_memdup2(&(recorded_case){g_steal_pointer(&job), group_of(run), run->on_gpus,
                                              run->table && run->table->by_mean, name_of(run, platform),
                                              fc_samples_new()},
                             sizeof *each);
            g_ptr_array_add(cases, each);
            g_hash_table_insert(known, g_steal_pointer(&key), each);
        }
        fc_samples_add(each->measured_s, run->measured_s);
    }
    if (cases->len > 0)
        return g_steal_pointer(&cases);
    fc_refuse(error, NULL, "%s", fc_text_in(json_array_get(refused, 0), "reason"));
    return NULL;
}

bool fc_compare_recorded(fc_validation *into, const fc_evidence *evidence, const fc_config *overrides,
                         const fc_platform *platform, fc_progress *progress, GError **error) {
    g_autoptr(GPtrArray) cases = cases_of(evidence, overrides, platform, into->refused, error);
    g_autoptr(fc_platform) naive = cases ? fc_naive_platform(platform, error) : NULL;
    if (!naive)
        return false;
    bool lacks_gpus = false;
    for (guint i = 0; i < cases->len; i++) {
        const recorded_case *each = cases->pdata[i];
        if (progress)
            progress((double)i / cases->len);
        fc_comparison *made =
            fc_compare(into, &(fc_case){each->group, each->name, each->measured_s, .by_mean = each->by_mean},
                       each->job, naive, error);
        if (!made)
            return false;
        lacks_gpus |= each->on_gpus && made->run->accelerators <= 0;
        g_autofree char *placement = fc_placement_of(made->run);
        made->placement = fc_valid_text(placement);
    }
    json_array_extend(into->notes, evidence->notes);
    if (lacks_gpus)
        fc_note(into->notes, "A run that was made on GPUs is simulated on cores alone, so its error is "
                             "meaningless. " FC_HOW_TO_USE_GPUS ".");
    return true;
}
