/* The speeds of real ranks, for a weighted job that has no platform to take them from. */
#include "base/statistics.h"
#include "base/text.h"
#include "kernels/libraries.h"
#include "validate/native/state.h"

enum { LONGEST_SIDE = 1536 };
static const double measuring_s = 0.3;

/* Calls a second of the typical step's main kernel, cut down to a size that any host has room for. */
static double own_speed(const fc_job *job) {
    fc_call call = job->demand.typical[0];
    call.m = MIN(call.m, LONGEST_SIDE);
    call.n = MIN(call.n, LONGEST_SIDE);
    call.k = MIN(call.k, LONGEST_SIDE);
    int64_t rows = MAX(call.m, call.k) + 2;
    int64_t columns = MAX(call.n, call.k) + 2;
    g_autofree double *memory = g_new(double, (size_t)(3 * rows * columns));
    for (int64_t i = 0; i < 3 * rows * columns; i++)
        memory[i] = 1;
    fc_data all = fc_matrix(fc_control(memory), rows);
    call.a = fc_at(all, 1, 1);
    call.b = fc_at(all, 1, columns + 1);
    call.c = fc_at(all, 1, 2 * columns + 1);
    fc_kernel_threads(job->places[fc_native_process()].threads);

    g_autoptr(GArray) times = fc_samples_new();
    for (double first_s = MPI_Wtime(), start_s = first_s; start_s < first_s + measuring_s;) {
        fc_kernel_run(&call);
        double end_s = MPI_Wtime();
        fc_samples_add(times, end_s - start_s);
        start_s = end_s;
    }
    return 1 / MAX(fc_median(times), MPI_Wtick());
}

void fc_native_weigh(fc_job *job) {
    MPI_Barrier(MPI_COMM_WORLD);
    double own = fc_native_process() < job->ranks ? own_speed(job) : 0;
    g_autofree double *speeds = g_new(double, (size_t)fc_native_processes());
    fc_native_rest();
    MPI_Allgather(&own, 1, MPI_DOUBLE, speeds, 1, MPI_DOUBLE, MPI_COMM_WORLD);
    double slowest = speeds[0];
    double fastest = speeds[0];
    for (int rank = 0; rank < job->ranks; rank++) {
        job->places[rank].speed = speeds[rank];
        slowest = MIN(slowest, speeds[rank]);
        fastest = MAX(fastest, speeds[rank]);
    }
    fc_job_weigh(job);
    fc_note(job->notes,
            "The weights were measured before the run: the slowest rank had "
            "%.0f %% of the fastest one's speed.",
            100 * slowest / fastest);
}
