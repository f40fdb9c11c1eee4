/* flopcast-gpu, which probes a GPU and runs streams and sar on it under each way of sharing. */
#include "base/config_file.h"
#include "base/options.h"
#include "base/output.h"
#include "base/statistics.h"
#include "base/units.h"
#include "validate/native/gpu/gpu.h"

#include <errno.h>

static const char *const jobs[] = {
    "streams streams=8 kernels=50 kernel_time=200us host_threads=8",
    "streams streams=4 kernels=5 kernel_time=50us blocks=4096 threads=1024 host_threads=4",
    "streams streams=8 kernels=2 kernel_time=400us copy=12MB host_threads=4",
    "sar size=128 frames=512 ranks=1 host_threads=4",
    "sar size=512 frames=64 ranks=1 host_threads=4 streams=2",
};

static const char summary[] =
    "Probe the first visible GPU, and time streams and sar on it under each way of sharing. This file\n"
    "needs nothing on the GPU's host but NVIDIA's driver. To measure MPS, run it again under\n"
    "nvidia-cuda-mps-control.\n\n"
    "Example:\n"
    "  flopcast-gpu -o mine\n"
    "  flopcast validate mine/runs.json -p mine/device.cfg";

/* For each job and way of sharing, {"job", "times_s"}. Under MPS, contexts are not switched. */
static json_t *time_jobs(int rounds, int count, bool under_mps, GError **error) {
    const char *const sharings[] = {"funneled", "shared", under_mps ? "mps" : "switched"};
    g_autoptr(json_t) runs = json_array();
    for (int job = 0; job < count; job++)
        for (size_t way = 0; way < G_N_ELEMENTS(sharings); way++)
            json_array_append_new(runs, json_pack("{s:o, s:[]}", "job",
                                                  json_sprintf("%s contexts=%s", jobs[job], sharings[way]),
                                                  "times_s"));
    for (size_t turn = 0; turn < (size_t)rounds * json_array_size(runs); turn++) {
        const json_t *run = json_array_get(runs, turn % json_array_size(runs));
        double time_s = fc_gpu_run(fc_text_in(run, "job"), NULL, error);
        if (time_s < 0)
            return NULL;
        json_array_append_new(json_object_get(run, "times_s"), json_real(time_s));
    }
    return g_steal_pointer(&runs);
}

static const char *no_comment(const char *key) {
    return NULL;
}

static bool write_files(const char *directory, const fc_config *platform, const json_t *document,
                        GError **error) {
    g_autofree char *runs = json_dumps(document, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
    g_autoptr(GString) text = g_string_new(NULL);
    fc_config_write(text, platform, no_comment);
    g_autoptr(fc_staging) staging = fc_staging_new(directory, error);
    return staging && fc_staging_add(staging, "device.cfg", text->str, error) &&
           fc_staging_add(staging, "runs.json", runs, error) && fc_staging_publish(staging, error);
}

static void print_runs(const json_t *runs) {
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *times = json_object_get(json_array_get(runs, i), "times_s");
        g_autoptr(GArray) samples = fc_samples_new();
        for (size_t round = 0; round < json_array_size(times); round++)
            fc_samples_add(samples, json_number_value(json_array_get(times, round)));
        printf("%10s  %s\n", fc_quantity(fc_median(samples), FC_SECONDS).text,
               fc_text_in(json_array_get(runs, i), "job"));
    }
}

static bool measure(const char *directory, int rounds, bool quick, bool json, GError **error) {
    const char *why = NULL;
    if (fc_measured_backend->count(&why) == 0)
        return fc_fail(error, "there is no GPU to use: %s", why);
    g_autoptr(fc_config) platform = fc_config_new(FC_GROUP, NULL, NULL);
    fc_config_set(platform, "base", "workstation", NULL);
    fc_config *accelerator = fc_config_group(
        fc_config_group(fc_config_group(platform, "nodes", NULL), "host", NULL), "accelerator", NULL);
    bool under_mps = false;
    const char *name = fc_gpu_describe(accelerator, &under_mps);
    fc_config_set(platform, "description", name, NULL);
    g_autoptr(json_t) runs = fc_gpu_probe(accelerator, rounds, under_mps, error)
                                 ? time_jobs(rounds, quick ? 1 : G_N_ELEMENTS(jobs), under_mps, error)
                                 : NULL;
    g_autoptr(json_t) document =
        runs ? json_pack("{s:i, s:s, s:O}", "format", FC_FORMAT, "gpu", name, "runs", runs) : NULL;
    if (!document || !write_files(directory, platform, document, error))
        return false;
    if (json)
        return json_dumpf(document, stdout, JSON_INDENT(2)) == 0 && puts("") >= 0;
    printf("%s, the median of %d round%s:\n", name, rounds, fc_plural(rounds));
    print_runs(runs);
    printf("Wrote device.cfg and runs.json in %s\n", directory);
    return true;
}

int main(int argc, char **argv) {
    g_autofree char *directory = NULL;
    int rounds = 5;
    gboolean json = FALSE;
    gboolean quick = FALSE;
    gboolean force = FALSE;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &directory, "where to write device.cfg and runs.json",
         "DIR"},
        {"rounds", 0, 0, G_OPTION_ARG_INT, &rounds, "how often each run is timed; by default 5", "N"},
        {"quick", 0, 0, G_OPTION_ARG_NONE, &quick, "time only the first job", NULL},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, FC_FORCE_HELP, NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "print JSON instead of text", NULL},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new("-o DIR");
    g_option_context_set_summary(context, summary);
    g_autoptr(GError) error = NULL;
    if (fc_options_parse(context, options, &argc, &argv, "flopcast-gpu", &error) &&
        (argc > 1 || !directory || rounds < 1 || rounds > 1000))
        fc_refuse(&error, NULL, "expected -o DIR, and from 1 to 1,000 rounds; see flopcast-gpu --help");
    if (!error && fc_output_declare(directory, &fc_gpu_output, force, &error) &&
        !measure(directory, rounds, quick, json, &error) && !error)
        fc_fail(&error, "cannot write the output: %s", g_strerror(errno));
    if (error)
        (void)fprintf(stderr, "flopcast-gpu: %s\n", error->message);
    return error ? error->code : 0;
}
