/* flopcast-gpu, which probes a GPU and times jobs on it. */
#include "base/config_file.h"
#include "base/options.h"
#include "base/output.h"
#include "base/statistics.h"
#include "base/units.h"
#include "validate/native/gpu/gpu.h"

#include <errno.h>
#include <unistd.h>

static const char summary[] =
    "Probe the first visible GPU, and time jobs on it: streams and sar under each way of sharing, halo and\n"
    "linpack. This file needs nothing on the GPU's host but NVIDIA's driver, and cuBLAS for DGEMM and\n"
    "linpack. To measure MPS, run it again under nvidia-cuda-mps-control.\n\n"
    "Example:\n"
    "  flopcast-gpu -o mine\n"
    "  flopcast validate mine/runs.json -p mine/device.cfg";

static json_t *time_jobs(const fc_gpu *gpu, const char *const *workloads) {
    g_autoptr(json_t) runs = fc_gpu_jobs(gpu, workloads);
    for (size_t turn = 0; turn < (size_t)gpu->rounds * json_array_size(runs); turn++) {
        const json_t *run = json_array_get(runs, turn % json_array_size(runs));
        double time_s = fc_gpu_run(fc_text_in(run, "job"), NULL, gpu->error);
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

static bool measure(fc_gpu *gpu, const char *const *workloads, const char *directory, bool json) {
    GError **error = gpu->error;
    const char *why = NULL;
    if (fc_measured_backend->count(&why) == 0)
        return fc_fail(error, "there is no GPU to use: %s", why);
    g_autoptr(fc_config) platform = fc_config_new(FC_GROUP, NULL, NULL);
    fc_config_set(platform, "base", "workstation", NULL);
    gpu->host = fc_config_group(fc_config_group(platform, "nodes", NULL), "host", NULL);
    gpu->accelerator = fc_config_group(gpu->host, "accelerator", NULL);
    fc_gpu_describe(gpu);
    fc_config_set(platform, "description", gpu->name, NULL);
    if (gpu->missing_blas)
        (void)fprintf(stderr, "flopcast-gpu: DGEMM and linpack are left out: %s\n", gpu->missing_blas);
    /* Managed memory is filled on the host, so a run must fit there too. */
    gpu->memory_bytes =
        MIN(gpu->memory_bytes, (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE)) / 2;
    fc_gpu_probe(gpu);
    fc_gpu_rate(gpu);
    g_autoptr(json_t) runs = *error ? NULL : time_jobs(gpu, workloads);
    g_autoptr(json_t) document =
        runs ? json_pack("{s:i, s:s, s:O}", "format", FC_FORMAT, "gpu", gpu->name, "runs", runs) : NULL;
    if (!document || !write_files(directory, platform, document, error))
        return false;
    if (json)
        return json_dumpf(document, stdout, JSON_INDENT(2)) == 0 && puts("") >= 0;
    printf("%s, the median of %d round%s:\n", gpu->name, gpu->rounds, fc_plural(gpu->rounds));
    print_runs(runs);
    printf("Wrote device.cfg and runs.json in %s\n", directory);
    return true;
}

/* Returns NULL if the list is refused. */
static GStrv workloads_in(const char *list, bool quick, GError **error) {
    g_autofree char *all = g_strjoinv(",", (GStrv)fc_gpu_workloads);
    g_auto(GStrv) names = g_strsplit(list ? list : quick ? fc_gpu_workloads[0] : all, ",", -1);
    bool known = *names != NULL;
    for (GStrv name = names; *name; name++)
        known = known && g_strv_contains(fc_gpu_workloads, *name);
    return known || fc_refuse(error, "--workloads", "expected some of %s", all) ? g_steal_pointer(&names)
                                                                                : NULL;
}

int main(int argc, char **argv) {
    g_autofree char *directory = NULL;
    g_autofree char *list = NULL;
    int rounds = 5;
    gboolean json = FALSE;
    gboolean quick = FALSE;
    gboolean force = FALSE;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &directory, "where to write device.cfg and runs.json",
         "DIR"},
        {"rounds", 0, 0, G_OPTION_ARG_INT, &rounds, "how often each run is timed; by default 5", "N"},
        {"quick", 0, 0, G_OPTION_ARG_NONE, &quick,
         "a short check: small sizes, and by default only the first job", NULL},
        {"workloads", 0, 0, G_OPTION_ARG_STRING, &list, "time only the jobs of these, such as halo,linpack",
         "LIST"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, FC_FORCE_HELP, NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "print JSON instead of text", NULL},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new("-o DIR");
    g_option_context_set_summary(context, summary);
    g_autoptr(GError) error = NULL;
    if (fc_options_parse(context, options, &argc, &argv, "flopcast-gpu", &error) &&
        (argc > 1 || !directory || rounds < 1 || rounds > 1000))
        fc_refuse(&error, NULL, "expected -o DIR, and from 1 to 1,000 rounds; see flopcast-gpu --help");
    g_auto(GStrv) workloads = error ? NULL : workloads_in(list, quick, &error);
    fc_gpu gpu = {.rounds = rounds, .quick = quick, .error = &error};
    if (!error && fc_output_declare(directory, &fc_gpu_output, force, &error) &&
        !measure(&gpu, (const char *const *)workloads, directory, json) && !error)
        fc_fail(&error, "cannot write the output: %s", g_strerror(errno));
    if (error)
        (void)fprintf(stderr, "flopcast-gpu: %s\n", error->message);
    return error ? error->code : 0;
}
