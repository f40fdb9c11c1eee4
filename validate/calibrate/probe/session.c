#include "validate/calibrate/probe/session.h"

#include "base/config_file.h"

#include "job/request.h"
#include "validate/native/native.h"

const fc_setting fc_probe_settings[] = {
    {"seconds", FC_NUMBER, offsetof(fc_probe_order, seconds), "40", 0.01, 600,
     "roughly how many seconds to measure for", NULL},
    {"spawns", FC_COUNT, offsetof(fc_probe_order, spawns), "0", 0, 100,
     "how many times to time MPI_Comm_spawn, which not every launcher supports", NULL},
    {"workload", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "a workload with stages, or a plug-in, to spend most of the time on; by default adi and pic get a "
     "quarter",
     NULL},
    {"chain", FC_COUNT, offsetof(fc_probe_order, chain), FC_OPTIONAL, 1, FC_MAX_STAGES - 1,
     "stages per timed chain, or 1 for no chains; by default one fewer than the loop has", NULL},
    {"sizes", FC_TEXT, offsetof(fc_probe_order, size_list), FC_OPTIONAL, 0, 0,
     "the workload's problem sizes, such as 16,32,64; by default from in-cache to out-of-cache", NULL},
    {"ranks", FC_TEXT, offsetof(fc_probe_order, rank_list), FC_OPTIONAL, 0, 0,
     "the workload's numbers of ranks, such as 1,2,4; by default 1, 2 and all", NULL},
    {0},
};

/* Without a text it makes no list. */
static bool read_list(const char *key, const char *text, int most, GArray **numbers, GError **error) {
    enum { MOST_IN_A_LIST = 64 };
    g_auto(GStrv) words = g_strsplit(text ? text : "", ",", MOST_IN_A_LIST);
    *numbers = *words ? g_array_new(FALSE, FALSE, sizeof(int64_t)) : NULL;
    for (GStrv word = words; *word; word++) {
        gint64 number = 0;
        if (!g_ascii_string_to_signed(g_strstrip(*word), 10, 1, most, &number, NULL))
            return fc_refuse(error, key, "expected a whole number from 1 to %d", most);
        g_array_append_val(*numbers, number);
    }
    return true;
}

static bool choose_subjects(fc_context *context, const fc_config *name, fc_subject like, fc_subject *subjects,
                            const fc_kernel_table **kernels, GError **error) {
    for (const fc_workload *const *workload = fc_workloads; !name && *workload; workload++)
        if ((like.workload = *workload)->stages)
            *subjects++ = like;
    if (!name)
        return !like.sizes || fc_refuse(error, "sizes", "expected workload=NAME too");
    const fc_loaded *loaded = fc_context_workload(context, name, error);
    if (!loaded)
        return false;
    like.workload = loaded->workload;
    *subjects = like;
    *kernels = loaded->sources.kernels;
    if (like.workload->stages && like.chain > 1 && like.chain >= g_strv_length((GStrv)like.workload->stages))
        return fc_refuse(error, "chain", "a chain must be shorter than the loop of %s", like.workload->name);
    return like.workload->stages || (*kernels)->count > (*kernels)->shipped ||
           fc_refuse(error, name->where,
                     "%s has neither stages nor kernels of its own; leave out workload=, since every probe "
                     "times the kernels that it uses",
                     like.workload->name);
}

bool fc_probe_order_read(fc_probe_order *order, fc_context *context, char *const *words, GError **error) {
    g_autoptr(fc_config) keys = fc_config_new(FC_GROUP, NULL, NULL);
    if (!fc_apply_words(keys, words, false, error) ||
        !fc_settings_bind(keys, fc_probe_settings, order, error) ||
        !read_list("sizes", order->size_list, G_MAXINT, &order->sizes, error) ||
        !read_list("ranks", order->rank_list, fc_native_processes(), &order->ranks, error))
        return false;
    const fc_config *name = fc_config_get(keys, "workload");
    order->names_workload = name != NULL;
    order->kernels = context->sources.kernels;
    return choose_subjects(context, name, (fc_subject){NULL, NULL, order->sizes, order->ranks, order->chain},
                           order->subjects, &order->kernels, error);
}

void fc_probe_order_clear(fc_probe_order *order) {
    g_clear_pointer(&order->sizes, g_array_unref);
    g_clear_pointer(&order->ranks, g_array_unref);
}

/* `run` may be NULL. */
static json_t *document_of(json_t *probe, const fc_result *run) {
    if (fc_native_process() > 0)
        return NULL;
    return json_pack("{s:i, s:O, s:o*}", "format", FC_FORMAT, "probe", probe, "runs",
                     run ? json_pack("[o]", fc_result_json(run)) : NULL);
}

json_t *fc_probe_machine(const fc_probe_order *order, fc_progress *progress, GError **error) {
    g_autoptr(fc_probe_state) state = fc_probe_begin(order->seconds, order->kernels, order->subjects, error);
    for (int64_t i = 0; state && i < order->spawns; i++)
        fc_probe_spawn(state);
    if (!state || !fc_probe_rounds(state, order->names_workload ? 0.9 : 0.25, progress, error))
        return NULL;
    g_autoptr(json_t) measured = fc_probe_end(state);
    return document_of(measured, NULL);
}

/* A workload's own kernels and stages are timed at sizes on either side of the job's. */
static GArray *sizes_around(const fc_plan *plan) {
    const char *key = fc_plan_workload(plan)->size_key;
    const fc_value *value = fc_result_setting(fc_plan_outline(plan), key);
    GArray *sizes = value ? g_array_new(FALSE, FALSE, sizeof(int64_t)) : NULL;
    for (int side = -1; value && side <= 1; side += 2) {
        const fc_setting *setting = fc_setting_named(fc_plan_workload(plan)->settings, key);
        int64_t size = (int64_t)value->number;
        size = CLAMP(size + side * (size / 5 + 1), (int64_t)setting->least, (int64_t)setting->most);
        g_array_append_val(sizes, size);
    }
    return sizes;
}

static void probe_messages(fc_probe_state *state, const fc_job *job) {
    fc_probe_links(state);
    if (job->libraries.real)
        fc_probe_collectives(state);
}

/* Kernels are timed only for a job that computes, on small runs if it is small, at the sizes that its seed
 * picks. */
json_t *fc_probe_around(const fc_plan *plan, GError **error) {
    const double least_large_flops = 1e10;
    const fc_job *job = plan->job;
    bool is_subject = job->workload->stages || job->kernels->count > job->kernels->shipped;
    g_autoptr(GArray) sizes = is_subject ? sizes_around(plan) : NULL;
    const fc_subject subjects[2] = {{is_subject ? job->workload : NULL, job->given, sizes}};
    g_autoptr(fc_probe_state) state = fc_probe_begin(
        job->demand.flops > least_large_flops && !is_subject ? 12 : 0.1, job->kernels, subjects, error);
    if (!state ||
        ((job->demand.flops > 0 || fc_is_modular(job) || is_subject) &&
         !fc_probe_kernels(state, (int)(job->seed % INT16_MAX), error)) ||
        !fc_probe_subjects(state, error))
        return NULL;
    if (job->starting < job->ranks)
        fc_probe_spawn(state);
    probe_messages(state, job);
    g_autoptr(fc_result) run = fc_run_natively(plan, &(fc_run_options){0}, error);
    if (!run)
        return NULL;
    probe_messages(state, job);
    g_autoptr(json_t) measured = fc_probe_end(state);
    if (!run->passed || *run->passed)
        return document_of(measured, run);
    fc_fail(error, "the run's result is wrong");
    return NULL;
}
