/* flopcast run */
#include "cli/runner.h"
#include "engine/engine.h"
#include "study/samples.h"

static json_t *simulate(fc_job *job, const fc_run_options *options, GError **error) {
    g_autoptr(json_t) run = fc_simulate(job, options, error);
    return run && (options->samples == 0 || fc_add_samples(run, job, options, options->samples, error))
               ? g_steal_pointer(&run)
               : NULL;
}

static bool run(const fc_arguments *arguments, GError **error) {
    return fc_run_batch(&(fc_runner){.run = simulate}, arguments, error);
}

const fc_command fc_run_command = {
    .name = "run",
    .usage = "JOB|WORKLOAD [-p PLATFORM] [KEY=VALUE...] [OPTION...]",
    .summary = "Predict how a job runs, and where its time goes",
    .options = (const char *const[]){"platform", "dat", "exact", "samples", "timeline", "timeline-ranks",
                                     "report", NULL},
    .examples =
        "  flopcast run tsubame-2007-11\n"
        "  flopcast run tsubame-2007-11 nb=576 platform.nodes.x4600.accelerator.link.bandwidth=2GB/s\n"
        "  flopcast run linpack -p example n=40000 grid=8x16 --timeline linpack.json\n"
        "  flopcast run pingpong -p example bytes=1MiB --json\n",
    .takes_job = true,
    .run = run};
