/* flopcast run, and replay, which runs a trace. */
#include "cli/runner.h"
#include "study/samples.h"

static bool run(const fc_arguments *arguments, GError **error) {
    return fc_run_batch(&(fc_runner){.run = fc_simulate, .cost = fc_plan_cost, .add_samples = fc_add_samples},
                        arguments, error);
}

const fc_command fc_run_command = {
    .name = "run",
    .usage = "JOB|WORKLOAD [-p PLATFORM] [KEY=VALUE...] [OPTION...]",
    .summary = "Predict how a job runs, and where its time goes",
    .options = (const char *const[]){"platform", "dat", "exact", "engine", "samples", "workers", "dir",
                                     "insist", "timeline", "timeline-ranks", "timeline-window", "otf2",
                                     "ti-trace", "report", NULL},
    .examples =
        "  flopcast run tsubame-2007-11\n"
        "  flopcast run tsubame-2007-11 nb=576 platform.nodes.x4600.accelerator.link.bandwidth=2GB/s\n"
        "  flopcast run linpack -p example n=40000 grid=8x16 --timeline linpack.json\n"
        "  flopcast run pingpong -p example bytes=1MiB --json\n",
    .takes_job = true,
    .launched = FC_SHARES_SAMPLES,
    .run = run};

static bool replay(const fc_arguments *arguments, GError **error) {
    if (!arguments->words[0])
        return fc_refuse(error, NULL, "expected a trace; see flopcast replay --help");
    return fc_run_batch(&(fc_runner){.run = fc_simulate, .replays = true, .cost = fc_plan_cost}, arguments,
                        error);
}

const fc_command fc_replay_command = {
    .name = "replay",
    .usage = "TRACE [-p PLATFORM] [KEY=VALUE...] [OPTION...]",
    .summary = "Predict how a recorded trace runs on a platform. sweep and explain also accept a trace in "
               "place of a job",
    .options = (const char *const[]){"platform", "exact", "engine", "insist", "timeline", "timeline-ranks",
                                     "timeline-window", "otf2", "ti-trace", "report", NULL},
    .examples = "  flopcast replay recording/ -p example layout.cpu_ranks=4\n"
                "  flopcast replay scorep/traces.otf2 -p dahu recorded_on=ours.cfg region=solve speedup=2\n"
                "  flopcast replay nvprof.csv -p gtx950 --report replay.html\n"
                "  flopcast replay pytorch.json.gz -p h100 recorded_on=a100\n"
                "  flopcast replay nvprof.csv -p c2050 host_threads=2 contexts=switched\n",
    .takes_job = true,
    .run = replay};
