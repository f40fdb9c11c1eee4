/* flopcast-native probe, and trial, which probes round a run. */
#include "validate/calibrate/probe/probe.h"

#include "base/config_file.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "engine/engine.h"
#include "validate/native/native.h"
#include "validate/report/reports.h"
#include "workloads/workloads.h"

typedef struct {
    double seconds;
    int64_t spawns, chain;
    const char *sizes, *ranks;
} request;

enum { MOST_SUBJECTS = 8, MOST_IN_A_LIST = 64 };

static const fc_setting settings[] = {
    {"seconds", FC_NUMBER, offsetof(request, seconds), "40", 0.01, 600, "about how long to measure", NULL},
    {"spawns", FC_COUNT, offsetof(request, spawns), "0", 0, 100,
     "how often to time MPI_Comm_spawn, which not every launcher has", NULL},
    {"workload", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "one with stages, or a plug-in, to spend most of the time on; by default adi and pic get a quarter",
     NULL},
    {"chain", FC_COUNT, offsetof(request, chain), FC_OPTIONAL, 1, FC_MAX_STAGES - 1,
     "the length of the chains of stages, or 1 for none; by default one less than the loop", NULL},
    {"sizes", FC_TEXT, offsetof(request, sizes), FC_OPTIONAL, 0, 0,
     "of that workload, such as 16,32,64; by default from inside the caches to beyond them", NULL},
    {"ranks", FC_TEXT, offsetof(request, ranks), FC_OPTIONAL, 0, 0,
     "how many run it, as such a list; by default 1, 2 and all", NULL},
    {0},
};

static bool check_output(const fc_arguments *arguments, GError **error) {
    if (!arguments->output)
        return arguments->json || fc_refuse(error, NULL, "expected -o FILE, or --json to print the probe");
    return fc_native_process() > 0 || fc_output_check(arguments->output, error);
}

/* `text` may be NULL. */
static bool read_list(const char *key, const char *text, int most, GArray *numbers, GError **error) {
    g_auto(GStrv) words = g_strsplit(text ? text : "", ",", MOST_IN_A_LIST);
    for (GStrv word = words; *word; word++) {
        int number = 0;
        if (!fc_read_count(key, g_strstrip(*word), 1, most, &number, error))
            return false;
        g_array_append_vals(numbers, &(int64_t){number}, 1);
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
                     "%s has neither stages nor kernels of its own; every probe times those that it uses",
                     like.workload->name);
}

/* `run` may be NULL. */
static void publish(const fc_arguments *arguments, json_t *probe, json_t *run, GError **error) {
    g_autoptr(json_t) document = json_pack("{s:i, s:O, s:o*}", "format", FC_FORMAT, "probe", probe, "runs",
                                           run ? json_pack("[O]", run) : NULL);
    g_autofree char *compact = json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(5));
    g_autofree char *text = g_strconcat(compact, "\n", NULL);
    if (arguments->output && !fc_output_write(arguments->output, text, error))
        return;
    g_autoptr(GString) out = g_string_new(NULL);
    if (!arguments->json)
        fc_text_probe(out, probe, arguments->output);
    fc_print(arguments->json ? text : out->str);
}

static bool probe(const fc_arguments *arguments, GError **error) {
    request asked = {0};
    const fc_kernel_table *kernels = arguments->context->sources.kernels;
    fc_subject subjects[MOST_SUBJECTS] = {{0}};
    g_autoptr(fc_config) keys = fc_config_new(FC_GROUP, NULL, NULL);
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(int64_t));
    if (fc_apply_words(keys, arguments->words, false, error) &&
        fc_settings_bind(keys, settings, &asked, error) &&
        read_list("sizes", asked.sizes, G_MAXINT, sizes, error) &&
        read_list("ranks", asked.ranks, fc_native_processes(), ranks, error) &&
        choose_subjects(
            arguments->context, fc_config_get(keys, "workload"),
            (fc_subject){NULL, NULL, sizes->len ? sizes : NULL, ranks->len ? ranks : NULL, asked.chain},
            subjects, &kernels, error))
        check_output(arguments, error);
    if (!fc_native_agree(error))
        return false;
    g_autoptr(fc_probe_state) state = fc_probe_begin(asked.seconds, kernels, subjects, error);
    for (int64_t i = 0; state && i < asked.spawns; i++)
        fc_probe_spawn(state);
    g_autoptr(json_t) measured =
        state && fc_probe_rounds(state, fc_config_get(keys, "workload") ? 0.9 : 0.25,
                                 fc_native_process() == 0 ? fc_progress_begin(0, 1) : NULL, error)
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
    .output = &fc_probe_output,
    .keys = (const fc_setting *const[]){settings, NULL},
    .examples = "  mpirun -np 2 flopcast-native probe -o probe.json\n"
                "  srun -N 2 --ntasks-per-node 32 flopcast-native probe -o probe.json seconds=120\n"
                "  mpirun -np 2 flopcast-native probe -o chains.json workload=adi sizes=16,32,64 chain=3\n",
    .run = probe};

/* Its own kernels and stages are timed at sizes on either side of the job's. */
static GArray *sizes_around(const fc_job *job) {
    const char *key = job->workload->size_key;
    g_autoptr(json_t) values = fc_job_settings_json(job);
    GArray *sizes = key ? g_array_new(FALSE, FALSE, sizeof(int64_t)) : NULL;
    for (int side = -1; key && side <= 1; side += 2) {
        const fc_setting *setting = fc_setting_named(job->workload->settings, key);
        int64_t size = fc_count_in(values, key);
        g_array_append_vals(
            sizes,
            &(int64_t){CLAMP(size + side * (size / 5 + 1), (int64_t)setting->least, (int64_t)setting->most)},
            1);
    }
    return sizes;
}

/* Kernels are timed only for a job that computes, on small runs if it is small, at the sizes that its seed
 * picks. */
static bool trial(const fc_arguments *arguments, GError **error) {
    const double least_large_flops = 1e10;
    g_autoptr(fc_job_request) asked = fc_request_from(arguments, arguments->words, error);
    if (asked)
        fc_job_request_set_processes(asked, fc_native_processes());
    g_autoptr(fc_plan) plan = asked ? fc_plan_new(asked, 0, error) : NULL;
    if (plan)
        check_output(arguments, error);
    if (!fc_native_agree(error) || !plan)
        return false;
    const fc_job *job = plan->job;
    bool is_subject = job->workload->stages || job->kernels->count > job->kernels->shipped;
    g_autoptr(GArray) sizes = is_subject ? sizes_around(job) : NULL;
    const fc_subject subjects[2] = {{is_subject ? job->workload : NULL, job->given, sizes}};
    g_autoptr(fc_probe_state) state = fc_probe_begin(
        job->demand.flops > least_large_flops && !is_subject ? 12 : 0.1, job->kernels, subjects, error);
    if (!state ||
        ((job->demand.flops > 0 || fc_is_modular(job) || is_subject) &&
         !fc_probe_kernels(state, (int)(job->seed % INT16_MAX), error)) ||
        !fc_probe_subjects(state, error))
        return false;
    if (job->starting < job->ranks)
        fc_probe_spawn(state);
    fc_probe_links(state);
    g_autoptr(json_t) run = fc_json_of_run(fc_run_natively(plan, &(fc_run_options){0}, error));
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
    .output = &fc_probe_output,
    .examples = "  mpirun -np 2 flopcast-native trial pingpong bytes=1000 -o trial.json\n",
    .takes_job = true,
    .run = trial};
