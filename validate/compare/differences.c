#include "validate/compare/differences.h"

#include "base/overrides.h"
#include "base/settings.h"
#include "workloads/workloads.h"

#include <math.h>

/* Each figure goes by the key that would set it, such as layout.0.threads. */
static void add_layout(fc_overrides *setup, const fc_result *run) {
    g_autoptr(json_t) whole = fc_result_json(run);
    for (int i = 0; i < run->layout.count; i++) {
        const char *name = NULL;
        const json_t *value = NULL;
        json_object_foreach(json_array_get(json_object_get(whole, "layout"), (size_t)i), name, value) {
            g_autofree char *key = run->layout.count > 1 ? g_strdup_printf("layout.%d.%s", i, name)
                                                         : g_strconcat("layout.", name, NULL);
            g_autofree char *text = fc_value_text(value);
            fc_overrides_set(setup, key, text);
        }
    }
}

/* What `other` does not record, as a native run does not its platform, is not known to differ. */
static fc_overrides *setup_of(const fc_result *run, const fc_result *other) {
    fc_overrides *setup = json_object();
    if (run->workload && other->workload)
        fc_overrides_set(setup, "workload", run->workload);
    for (int i = 0; i < run->settings.count && g_strcmp0(run->workload, other->workload) == 0; i++)
        if (fc_result_setting(other, run->settings.items[i].name))
            fc_overrides_set(setup, run->settings.items[i].name, run->settings.items[i].value.text);
    if (run->platform && other->platform)
        fc_overrides_set(setup, "platform", run->platform);
    if (run->ranks > 0 && other->ranks > 0)
        json_object_set_new(setup, "ranks", json_sprintf("%" G_GINT64_FORMAT, run->ranks));
    if (other->layout.items)
        add_layout(setup, run);
    for (int i = 0; i < run->overrides.count; i++)
        fc_overrides_set_word(setup, run->overrides.items[i], NULL);
    return setup;
}

json_t *fc_differences(const fc_result *a, const fc_result *b) {
    g_autoptr(json_t) first = setup_of(a, b);
    g_autoptr(json_t) second = setup_of(b, a);
    g_autoptr(json_t) both = json_copy(first);
    json_object_update(both, second);
    json_t *differences = json_array();
    for (void *at = json_object_iter(both); at; at = json_object_iter_next(both, at)) {
        const char *key = json_object_iter_key(at);
        if (!json_equal(json_object_get(first, key), json_object_get(second, key)))
            json_array_append_new(differences,
                                  json_pack("{s:s, s:O?, s:O?}", "key", key, "a", json_object_get(first, key),
                                            "b", json_object_get(second, key)));
    }
    return differences;
}

/* NULL for a plug-in's. */
static const fc_workload *workload_of(const fc_result *run) {
    return run->workload ? fc_workload_named(run->workload) : NULL;
}

static double message_bytes(const fc_result *run) {
    const fc_workload *workload = workload_of(run);
    const fc_value *bytes = fc_result_setting(run, "bytes");
    return workload && bytes && g_strcmp0(workload->size_key, "bytes") == 0 ? fmax(bytes->number, 0) : 0;
}

json_t *fc_rate_of(const fc_result *run) {
    return run->gflops > 0          ? json_pack("{s:f}", "gflops", run->gflops)
           : message_bytes(run) > 0 ? json_pack("{s:f}", "bytes_per_s", message_bytes(run) / run->time_s)
                                    : json_object();
}

/* Whether the other run shares each setting that says which problem is solved, as opposed to how. */
static bool problem_lies_in(const fc_result *run, const fc_result *other) {
    const fc_workload *workload = workload_of(run);
    for (int i = 0; other->settings.items && i < run->settings.count; i++) {
        const fc_named_value *own = &run->settings.items[i];
        const fc_value *others = fc_result_setting(other, own->name);
        if (!(others && g_str_equal(own->value.text, others->text)) &&
            !fc_setting_named(fc_job_settings, own->name) &&
            !(workload && fc_is_setup_key(workload, own->name)))
            return false;
    }
    return true;
}

/* A replay does the work of whatever was recorded, so it may stand beside any workload. */
json_t *fc_same_work(const fc_result *a, const fc_result *b) {
    const double rounding = 1e-9;
    if (g_strcmp0(a->workload, b->workload) != 0)
        return json_boolean(!a->workload || !b->workload || g_str_equal(a->workload, "replay") ||
                            g_str_equal(b->workload, "replay"));
    if (a->gflops > 0 && b->gflops > 0)
        return json_boolean(fabs(b->gflops * b->time_s / (a->gflops * a->time_s) - 1) < rounding);
    if (problem_lies_in(a, b) && problem_lies_in(b, a))
        return json_true();
    return message_bytes(a) == message_bytes(b) ? json_null() : json_false();
}
