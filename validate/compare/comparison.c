#include "validate/compare/comparison.h"

#include "base/statistics.h"

#include "engine/engine.h"
#include "validate/calibrate/importers/recorded.h"

#include <math.h>

/* The greatest error that passes, and that is marginal. More is asked where DGEMM's speed is known. */
static const double usual_limits[] = {0.15, 0.30}, dgemm_limits[] = {0.05, 0.15};

/* Each rank's kernels are scaled by how much faster its DGEMMs really ran than the platform says. */
static bool add_seen_error(fc_job job, const json_t *blind, const json_t *real,
                           const fc_platform *seen_platform, GArray *errors, GError **error) {
    const json_t *modelled_s = json_object_get(blind, "rank_dgemm_s");
    const json_t *measured_s = json_object_get(real, "rank_dgemm_s");
    g_autofree double *speeds = g_new(double, (size_t)job.ranks);
    for (size_t rank = 0; rank < (size_t)job.ranks; rank++) {
        double measured = json_number_value(json_array_get(measured_s, rank));
        speeds[rank] = measured > 0 ? json_number_value(json_array_get(modelled_s, rank)) / measured : 1;
    }
    job.platform = seen_platform;
    g_autoptr(json_t) seen =
        fc_json_of_run(fc_simulate_job(&job, &(fc_run_options){.rank_speeds = speeds}, error));
    if (seen)
        fc_samples_add(errors, fc_number_in(seen, "time_s") / fc_number_in(real, "time_s") - 1);
    return seen != NULL;
}

/* `errors` are against each measurement. A case fails only if it is too far from all of them. */
static const char *verdict_of(GArray *errors, const double *limits) {
    if (fabs(fc_median(errors)) <= limits[0])
        return "pass";
    return fc_quantile(errors, 0) > limits[1] || fc_quantile(errors, 1) < -limits[1] ? "fail" : "marginal";
}

json_t *fc_compare(const fc_case *measured, const fc_job *job, const fc_platform *naive, GError **error) {
    fc_job naive_job = *job;
    naive_job.platform = naive;
    g_autoptr(json_t) run = fc_json_of_run(
        fc_simulate_job(job, &(fc_run_options){.by_rank = measured->native_runs != NULL}, error));
    g_autoptr(json_t) naive_run =
        run ? fc_json_of_run(fc_simulate_job(&naive_job, &(fc_run_options){0}, error)) : NULL;
    if (!naive_run)
        return NULL;
    double time_s = fc_number_in(run, "time_s");
    g_autoptr(GArray) blind_errors = fc_samples_new();
    g_autoptr(GArray) seen_errors = fc_samples_new();
    for (guint i = 0; i < measured->measured_s->len; i++) {
        fc_samples_add(blind_errors, time_s / g_array_index(measured->measured_s, double, i) - 1);
        if (measured->native_runs && !add_seen_error(*job, run, json_array_get(measured->native_runs, i),
                                                     measured->platforms_seen->pdata[i], seen_errors, error))
            return NULL;
    }
    double median_s = fc_median(measured->measured_s);
    json_object_update_new(
        run, json_pack("{s:s, s:s, s:f, s:i, s:[ff], s:f, s:f, s:s}", "group", measured->group, "case",
                       measured->name, "measured_s", median_s, "measurements", (int)measured->measured_s->len,
                       "measured_range_s", fc_quantile(measured->measured_s, 0),
                       fc_quantile(measured->measured_s, 1), "error", time_s / median_s - 1, "naive_error",
                       fc_number_in(naive_run, "time_s") / median_s - 1, "verdict",
                       verdict_of(measured->native_runs ? seen_errors : blind_errors,
                                  json_object_get(run, "rank_dgemm_s") ? dgemm_limits : usual_limits)));
    if (measured->measured_s->len > 1)
        json_object_set_new(
            run, "spread",
            json_real((fc_quantile(measured->measured_s, 1) - fc_quantile(measured->measured_s, 0)) /
                      median_s));
    if (seen_errors->len > 0)
        json_object_set_new(run, "error_at_speed_seen", json_real(fc_median(seen_errors)));
    return g_steal_pointer(&run);
}

static json_t *summarise_group(const json_t *comparisons, size_t first, size_t end) {
    static const char *const keys[] = {"spread", "error", "error_at_speed_seen", "naive_error"};
    json_t *group = json_pack("{s:s, s:i, s:i, s:i, s:i}", "group",
                              fc_text_in(json_array_get(comparisons, first), "group"), "cases",
                              (int)(end - first), "pass", 0, "marginal", 0, "fail", 0);
    for (size_t key = 0; key < G_N_ELEMENTS(keys); key++) {
        g_autoptr(GArray) sizes = fc_samples_new();
        for (size_t i = first; i < end; i++)
            if (json_object_get(json_array_get(comparisons, i), keys[key]))
                fc_samples_add(sizes, fabs(fc_number_in(json_array_get(comparisons, i), keys[key])));
        if (sizes->len > 0)
            json_object_set_new(group, keys[key], json_real(fc_median(sizes)));
    }
    for (size_t i = first; i < end; i++) {
        const char *verdict = fc_text_in(json_array_get(comparisons, i), "verdict");
        json_object_set_new(group, verdict, json_integer(fc_count_in(group, verdict) + 1));
    }
    return group;
}

json_t *fc_comparison_summary(const json_t *comparisons) {
    json_t *groups = json_array();
    for (size_t first = 0, end = 1; end <= json_array_size(comparisons); end++) {
        if (g_strcmp0(fc_text_in(json_array_get(comparisons, end), "group"),
                      fc_text_in(json_array_get(comparisons, first), "group")) != 0) {
            json_array_append_new(groups, summarise_group(comparisons, first, end));
            first = end;
        }
    }
    return groups;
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
    if (fc_is_anchor(run, platform))
        g_string_append(name, " (fitted to, so no test)");
    return g_string_free(name, FALSE);
}

typedef struct {
    fc_job *job;
    const char *file;
    bool on_gpus;
    char *name;
    GArray *measured_s;
} recorded_case;

static void free_case(void *record) {
    recorded_case *each = record;
    fc_job_free(each->job);

    g_free(each->name);
    g_array_unref(each->measured_s);
    g_free(each);
}

static void add_refused(json_t *refused, const fc_recorded_run *run, const fc_platform *platform,
                        const GError *cause) {
    g_autofree char *name = name_of(run, platform);
    g_autofree char *reason = g_utf8_make_valid(cause->message, -1);
    json_array_append_new(refused, json_pack("{s:s, s:s, s:f, s:s}", "group", run->source->path, "case", name,
                                             "measured_s", run->measured_s, "reason", reason));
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
            each = g_memdup2(&(recorded_case){g_steal_pointer(&job), run->source->path, run->on_gpus,
                                              name_of(run, platform), fc_samples_new()},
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

json_t *fc_compare_recorded(const fc_evidence *evidence, const fc_config *overrides,
                            const fc_platform *platform, json_t *refused, fc_progress *progress,
                            GError **error) {
    g_autoptr(GPtrArray) cases = cases_of(evidence, overrides, platform, refused, error);
    g_autoptr(fc_platform) naive = cases ? fc_naive_platform(platform, error) : NULL;
    if (!naive)
        return NULL;
    g_autoptr(json_t) comparisons = json_array();
    int noted = 0;
    for (guint i = 0; i < cases->len; i++) {
        const recorded_case *each = cases->pdata[i];
        if (progress)
            progress((double)i / cases->len);
        json_t *comparison =
            fc_compare(&(fc_case){each->file, each->name, each->measured_s, NULL}, each->job, naive, error);
        if (!comparison)
            return NULL;
        if (each->on_gpus && fc_count_in(comparison, "accelerators") == 0 && !noted++)
            json_array_append_new(
                evidence->notes,
                json_string("A run that was made on GPUs is simulated on cores alone, so its "
                            "error says nothing. " FC_HOW_TO_USE_GPUS "."));
        g_autofree char *placement = fc_placement_of(comparison);
        json_object_set_new(comparison, "placement", json_string(placement));
        json_array_append_new(comparisons, comparison);
    }
    return g_steal_pointer(&comparisons);
}
