/* flopcast-native probe, and trial, which probes round a run. */
#include "validate/probe/probe.h"

#include "base/config_file.h"
#include "base/files.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "report/text.h"
#include "validate/native/native.h"

typedef struct {
    double seconds;
    int64_t spawns;
} request;

static const fc_setting settings[] = {
    {"seconds", FC_NUMBER, offsetof(request, seconds), "40", 0.01, 600, "about how long to measure", NULL},
    {"spawns", FC_COUNT, offsetof(request, spawns), "0", 0, 100,
     "how often to time MPI_Comm_spawn, which not every launcher has", NULL},
    {0},
};

static bool check_output(const fc_arguments *arguments, GError **error) {
    if (!arguments->output)
        return arguments->json || fc_refuse(error, NULL, "expected -o FILE, or --json to print the probe");
    return fc_native_process() > 0 || fc_output_check(arguments->output, error);
}

static bool read_arguments(const fc_arguments *arguments, request *asked, GError **error) {
    g_autoptr(fc_config) keys = fc_config_new(FC_GROUP, NULL, NULL);
    if (!fc_apply_words(keys, arguments->words, false, error) ||
        !fc_settings_bind(keys, settings, asked, error))
        return false;
    return check_output(arguments, error);
}

/* `run` may be NULL. */
static void publish(const fc_arguments *arguments, json_t *probe, json_t *run, GError **error) {
    g_autoptr(json_t) document = json_pack("{s:i, s:O, s:o*}", "format", FC_FORMAT, "probe", probe, "runs",
                                           run ? json_pack("[O]", run) : NULL);
    g_autofree char *compact = json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(5));
    g_autofree char *text = g_strconcat(compact, "\n", NULL);
    if (arguments->output && !fc_text_write(arguments->output, text, error))
        return;
    g_autoptr(GString) out = g_string_new(NULL);
    if (!arguments->json)
        fc_text_probe(out, probe, arguments->output);
    fc_print(arguments->json ? text : out->str);
}

static bool probe(const fc_arguments *arguments, GError **error) {
    request asked = {0};
    read_arguments(arguments, &asked, error);
    if (!fc_native_agree(error))
        return false;
    g_autoptr(fc_probe_state) state = fc_probe_begin(asked.seconds, error);
    for (int64_t i = 0; state && i < asked.spawns; i++)
        fc_probe_spawn(state);
    g_autoptr(json_t) measured =
        state && fc_probe_rounds(state, fc_native_process() == 0 ? fc_progress_begin(0, 1) : NULL, error)
            ? fc_probe_end(state)
            : NULL;
    fc_progress_end();
    if (measured && fc_native_process() == 0)
        publish(arguments, measured, NULL, error);
    return fc_native_agree(error);
}

const fc_command fc_probe_command = {
    .name = "probe",
    .usage = "-o FILE [KEY=VALUE...]",
    .summary = "Measure the kernels and messages of the machine, for flopcast calibrate",
    .options = (const char *const[]){"output", NULL},
    .keys = (const fc_setting *const[]){settings, NULL},
    .examples = "  mpirun -np 2 flopcast-native probe -o probe.json\n"
                "  srun -N 2 --ntasks-per-node 32 flopcast-native probe -o probe.json seconds=120\n",
    .run = probe};

/* Kernels are timed only for a job that computes, on small runs if it is small, at the sizes that its seed
 * picks. */
static bool trial(const fc_arguments *arguments, GError **error) {
    const double least_large_flops = 1e10;
    g_autoptr(fc_batch) batch = check_output(arguments, error)
                                    ? fc_batch_new(fc_order_of(arguments), fc_native_processes(), error)
                                    : NULL;
    g_autoptr(fc_job) job = batch ? fc_batch_job(batch, 0, error) : NULL;
    if (!fc_native_agree(error) || !job)
        return false;
    g_autoptr(fc_probe_state) state = fc_probe_begin(job->demand.flops > least_large_flops ? 12 : 0.1, error);
    if (!state || ((job->demand.flops > 0 || job->workload->modular) &&
                   !fc_probe_kernels(state, (int)(job->seed % INT16_MAX), error)))
        return false;
    if (job->starting < job->ranks)
        fc_probe_spawn(state);
    fc_probe_links(state);
    g_autoptr(json_t) run = fc_run_natively(job, &(fc_run_options){0}, error);
    if (!run)
        return false;
    fc_probe_links(state);
    g_autoptr(json_t) measured = fc_probe_end(state);
    if (json_is_false(json_object_get(run, "passed")))
        fc_fail(error, "the run's result is wrong");
    else if (fc_native_process() == 0)
        publish(arguments, measured, run, error);
    return fc_native_agree(error);
}

const fc_command fc_trial_command = {
    .name = "trial",
    .usage = "JOB|WORKLOAD [KEY=VALUE...] -o FILE",
    .summary = "Run a job in the middle of a short probe, as flopcast validate does for each case",
    .options = (const char *const[]){"output", NULL},
    .examples = "  mpirun -np 2 flopcast-native trial pingpong bytes=1000 -o trial.json\n",
    .takes_job = true,
    .run = trial};
