/* flopcast-native probe, and trial, which probes round a run. */
#include "base/meter.h"
#include "cli/command.h"
#include "validate/calibrate/probe/session.h"
#include "validate/native/native.h"
#include "validate/report/reports.h"

static bool check_output(const fc_arguments *arguments, GError **error) {
    if (!arguments->output)
        return arguments->json || fc_refuse(error, NULL, "expected -o FILE, or --json to print the probe");
    return fc_native_process() > 0 || fc_output_check(arguments->output, error);
}

/* Takes over the document, which is NULL on all processes but the first, and after a failure. */
static bool publish(const fc_arguments *arguments, json_t *measured, GError **error) {
    g_autoptr(json_t) document = measured;
    g_autofree char *compact = json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(5));
    g_autofree char *text = g_strconcat(compact, "\n", NULL);
    if (document && (!arguments->output || fc_output_write(arguments->output, text, error))) {
        g_autoptr(GString) out = g_string_new(NULL);
        if (!arguments->json)
            fc_text_probe(out, json_object_get(document, "probe"), arguments->output);
        fc_print(arguments->json ? text : out->str);
    }
    return fc_native_agree(error);
}

static bool probe(const fc_arguments *arguments, GError **error) {
    g_auto(fc_probe_order) order = {0};
    if (fc_probe_order_read(&order, arguments->context, arguments->words, error))
        check_output(arguments, error);
    if (!fc_native_agree(error))
        return false;
    fc_meter meter = {0};
    fc_meter_begin(&meter);
    json_t *document = fc_probe_machine(&order, fc_meter_report, error);
    fc_meter_end(&meter);
    return publish(arguments, document, error);
}

const fc_command fc_probe_command = {
    .name = "probe",
    .usage = "-o FILE [KEY=VALUE...]",
    .summary = "Measure the kernels and messages of the machine, for flopcast calibrate",
    .options = (const char *const[]){"output", NULL},
    .output = &fc_probe_output,
    .keys = (const fc_setting *const[]){fc_probe_settings, NULL},
    .examples = "  mpirun -np 2 flopcast-native probe -o probe.json\n"
                "  srun -N 2 --ntasks-per-node 32 flopcast-native probe -o probe.json seconds=120\n"
                "  mpirun -np 2 flopcast-native probe -o chains.json workload=adi sizes=16,32,64 chain=3\n",
    .run = probe};

static bool trial(const fc_arguments *arguments, GError **error) {
    g_autoptr(fc_job_request) asked = fc_request_from(arguments, arguments->words, error);
    if (asked)
        fc_job_request_set_processes(asked, fc_native_processes());
    g_autoptr(fc_plan) plan = asked ? fc_plan_new(asked, 0, error) : NULL;
    if (plan)
        check_output(arguments, error);
    return fc_native_agree(error) && plan && publish(arguments, fc_probe_around(plan, error), error);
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
