/* From measurement files and keys to a platform file. */
#include "base/output.h"
#include "job/context.h"
#include "platform/changes.h"
#include "validate/calibrate/fit/calibration.h"
#include "validate/commands/commands.h"
#include "validate/commands/words.h"
#include "workloads/workloads.h"

const fc_setting fc_anchor_settings[] = {
    {"within", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "a benchmark file whose two ranks ran on one node; between=FILE is for two nodes", NULL},
    {"ranks", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "the ranks of the collectives' tables after it, where they do not say", NULL},
    {"ranks_per_node", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "the same for those on each node; by default they fill as few nodes as hold them", NULL},
    {"gflops", FC_NUMBER, 0, FC_OPTIONAL, 1e-9, 1e12,
     "a measured Linpack rate for --anchor, in place of a log; needs n=, nb= and grid=", NULL},
    {0},
};

/* Moves this command's own keys out of `keys`. What stays are settings of the anchor's job. */
static bool read_keys(fc_config *keys, bool anchored, fc_config *own, fc_calibration_request *request,
                      GError **error) {
    if (!anchored &&
        !fc_settings_known(keys, (const fc_setting *const[]){fc_calibration_settings, NULL}, error))
        return false;
    for (const fc_setting *setting = fc_calibration_settings; setting->key; setting++)
        if (fc_config_get(keys, setting->key))
            g_ptr_array_add(own->children, fc_config_take(keys, setting->key));
    request->type = fc_config_get(own, "type");

    return fc_settings_read(own, fc_calibration_settings, request, error) &&
           (!request->type || fc_config_expect(request->type, FC_SCALAR, error));
}

static bool add_stated_run(fc_evidence *evidence, fc_config *keys, GError **error) {
    double gflops = 0;
    int64_t n = 0;
    if (!fc_settings_read(keys, fc_anchor_settings, &gflops, error))
        return false;
    if (gflops == 0)
        return true;
    if (!fc_config_get(keys, "n") || !fc_config_get(keys, "grid") || !fc_config_get(keys, "nb"))
        return fc_refuse(error, fc_config_get(keys, "gflops")->where,
                         "expected the run's n=, nb= and grid= too");
    if (!fc_setting_parse(fc_config_get(keys, "n"),
                          &(fc_setting){.key = "n", .type = FC_COUNT, .least = 1, .most = 1e9}, &n, error))
        return false;
    g_autoptr(fc_config) stated = fc_config_take(keys, "gflops");
    g_ptr_array_set_size(evidence->runs, 0);
    fc_config_merge(
        fc_run_add(evidence, stated->where, "linpack", fc_linpack_flops((double)n) / (gflops * 1e9))
            ->settings,
        keys);
    return true;
}

/* The Linpack run with the largest N, and the fastest of those. */
static const fc_recorded_run *choose_anchor(const fc_evidence *evidence, GError **error) {
    const fc_recorded_run *best = NULL;
    double best_n = 0;
    for (guint i = 0; i < evidence->runs->len; i++) {
        const fc_recorded_run *run = evidence->runs->pdata[i];
        const fc_config *size = fc_config_get(run->settings, "n");
        double n = size ? g_ascii_strtod(size->text, NULL) : 0;
        if (n > best_n || (best && n == best_n && run->measured_s < best->measured_s)) {
            best = run;
            best_n = n;
        }
    }
    if (!best)
        fc_refuse(
            error, "--anchor",
            "there is no Linpack result; add HPL's or hpcc's output, or gflops=RATE n=N nb=NB grid=PxQ");
    return best;
}

static bool check_all_used(const fc_evidence *evidence, bool anchored, GError **error) {
    for (guint i = 0; i < evidence->sources->len; i++) {
        const fc_source *source = evidence->sources->pdata[i];
        bool is_linpack = g_str_has_prefix(source->kinds->pdata[0], "HPL");
        if (!source->calibrates && !(is_linpack && anchored))
            return fc_refuse(
                error, NULL,
                "%s:%d: %s. To compare a platform with this file, use 'flopcast validate FILE -p PLATFORM'",
                source->path, source->first_run_line + 1,
                is_linpack ? "a Linpack result is used for fitting only with --anchor"
                           : "its runs are not used for fitting");
    }
    if (evidence->unknown_kernel)
        return fc_refuse(
            error, NULL,
            "a probe timed the kernel '%.60s' of a plug-in; name that plug-in, as workload=./NAME.so",
            evidence->unknown_kernel);
    return evidence->sources->len > 0 || anchored ||
           fc_refuse(error, NULL, "expected measurement files; see flopcast calibrate --help");
}

/* `name` may be NULL, or a shipped name. */
static void make_absolute(fc_config *name) {
    g_autofree char *folder =
        name ? g_canonicalize_filename(name->directory ? name->directory : ".", NULL) : NULL;
    g_autofree char *path = name ? g_canonicalize_filename(name->text, folder) : NULL;
    if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    g_free(name->text);
    name->text = g_steal_pointer(&path);
}

/* A base is checked by itself first, so that its faults are named at their own lines. */
static fc_config *load_base(const char *name, const fc_sources *sources, GError **error) {
    g_autoptr(fc_platform) checked =
        fc_platform_named(&(fc_config){FC_SCALAR, .text = (char *)name}, NULL, sources, error);
    fc_config *base = checked ? fc_platform_overridden(checked->file, NULL, sources, error) : NULL;
    static const char *const paths[] = {"network.file", "collectives.library", "collectives.gpu_library"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) /* the new platform may lie in another folder */
        make_absolute((fc_config *)fc_config_find(base, paths[i]));
    return base;
}

static json_t *publish(const char *path, const fc_calibration *calibration, GError **error) {
    g_autofree char *text = fc_calibration_text(calibration);

    json_object_set_new(json_object_get(calibration->report, "platform"), "name", fc_json_text(path));
    return fc_output_write(path, text, error) ? json_incref(calibration->report) : NULL;
}

json_t *fc_calibrate_files(const fc_order *order, GError **error) {
    g_auto(fc_measurement_words) words;
    g_autoptr(fc_config) own = fc_config_new(FC_GROUP, NULL, NULL);
    fc_calibration_request request = {0};
    if (!fc_measurement_words_init(&words, order->words, error) ||
        !read_keys(words.keys, order->anchor, own, &request, error))
        return NULL;
    const fc_config *name = fc_config_get(own, "workload");
    const fc_loaded *plugin = name ? fc_context_workload(order->context, name, error) : NULL;
    if (name && !plugin)
        return NULL;
    const fc_sources *sources = plugin ? &plugin->sources : &order->context->sources;
    if (!order->output) {
        fc_refuse(error, NULL, "expected -o FILE, for the platform; see flopcast calibrate --help");
        return NULL;
    }
    g_autoptr(fc_config) base = order->platform ? load_base(order->platform, sources, error) : NULL;
    g_autoptr(fc_evidence) evidence = fc_evidence_new(sources, request.nodes, request.cores);
    if ((order->platform && !base) || !fc_measurements_read(&words, evidence, error) ||
        !fc_output_check(order->output, error) || !check_all_used(evidence, order->anchor, error) ||
        !fc_evidence_pool(evidence, error) || !add_stated_run(evidence, words.keys, error))
        return NULL;
    request.base = base;
    request.overrides = words.platform_keys;
    request.anchor_overrides = words.keys;
    request.anchor = order->anchor ? choose_anchor(evidence, error) : NULL;
    g_auto(fc_calibration) calibration = {0};
    return (request.anchor || !order->anchor) && fc_calibrate(evidence, &request, &calibration, error)
               ? publish(order->output, &calibration, error)
               : NULL;
}
