/* flopcast-native, which runs the same workloads for real. */
#include "cli/runner.h"
#include "validate/native/native.h"

#include <stdio.h>
#include <unistd.h>

static bool run(const fc_arguments *arguments, GError **error) {
    fc_runner runner = {fc_native_processes(), fc_native_process() > 0, fc_run_natively, fc_native_agree};
    return fc_run_batch(&runner, arguments, error);
}

static const fc_command run_command = {
    .name = "run",
    .usage = "JOB|WORKLOAD [-p PLATFORM] [KEY=VALUE...] [OPTION...]",
    .summary = "Run a job for real, on the processes that mpirun starts, and check its result",
    .options = (const char *const[]){"platform", "dat", "exact", "timeline", "timeline-ranks",
                                     "timeline-window", "otf2", "report", NULL},
    .examples = "  mpirun -np 2 flopcast-native run linpack n=2000 grid=1x2\n"
                "  mpirun -np 2 flopcast-native run pingpong bytes=1MiB --timeline pingpong.json\n",
    .takes_job = true,
    .run = run};

/* Makes validate's unequal ranks. OpenBLAS picks its kernels as it is loaded, so the program starts again.
 * mpirun could do it with two programs on its line, but Debian 13's crashes on those. */
static int restart_with_blas(char **argv) {
    if (g_strcmp0(g_getenv("OMPI_COMM_WORLD_RANK"), "1") == 0)
        g_setenv("OPENBLAS_CORETYPE", argv[2], TRUE);
    argv[2] = argv[0];
    execv("/proc/self/exe", argv + 2);
    perror(argv[0]);
    return 1;
}

int main(int argc, char **argv) {
    if (argc > 2 && g_str_equal(argv[1], "--second-rank-blas"))
        return restart_with_blas(argv);
    fc_program program = {
        .name = "flopcast-native",
        .summary = "Runs flopcast's workloads on MPI and OpenBLAS",
        .commands = (const fc_command *const[]){&run_command, &fc_probe_command, &fc_trial_command, NULL}};
    if (argc == 2 && g_str_equal(argv[1], "--man")) /* which the build asks for, where MPI may not start */
        return fc_program_run(&program, argc, argv);
    fc_native_start();
    program.silent = fc_native_process() > 0;
    program.agree = fc_native_agree;
    int status = fc_native_is_spawned() ? fc_native_serve_parents() : fc_program_run(&program, argc, argv);
    fc_native_stop();
    return status;
}
