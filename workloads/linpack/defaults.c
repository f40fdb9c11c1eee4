/* The settings that a site would choose for its machine: the grid, the matrix's place, the block size and N.
 */
#include "workloads/linpack/linpack.h"

#include <math.h>

enum { NATIVE_N = 4000, WIDEST_DEFAULT_GRID = 4, CPU_NB = 192 };

/* A host also holds the operating system and MPI's buffers. In the TOP500 runs of Frontier and TSUBAME 3.0,
 * the matrix alone took 94 and 98 % of the GPUs'. */
static const double share_of_host = 0.8, share_of_accelerator = 0.95;

/* The grid that uses the most ranks, with P <= Q <= 4 P; the squarest of those. */
static fc_grid default_grid(int64_t ranks) {
    fc_grid best = {1, 1};
    for (int64_t p = 1; p * p <= ranks; p++) {
        int64_t q = fc_least(ranks / p, WIDEST_DEFAULT_GRID * p);
        if (p * q >= best.rows * best.columns)
            best = (fc_grid){p, q};
    }
    return best;
}

/* Of an accelerator over its cores, up to which they can keep up with the swaps and DTRSM. */
static const double most_speedup = 12;

static double filling_n(const fc_lu_settings *settings, double budget) {
    return fmin(sqrt(budget / sizeof(double) * (double)(settings->grid.rows * settings->grid.columns)), 1e9);
}

/* Whole blocks, within the budget for the matrix and the workspace of the rank that holds most. */
static int64_t default_n(fc_lu_settings trial, double budget) {
    double n = filling_n(&trial, budget);
    trial.n = (int64_t)n / trial.nb * trial.nb;
    while (trial.n > trial.nb && fc_lu_bytes(&trial, 0) > budget)
        trial.n -= trial.nb;
    return trial.n > 0 ? trial.n : (int64_t)(n / 2) + 1;
}

static bool fits_accelerator(const fc_lu_settings *settings, fc_room room) {
    return fc_lu_bytes(settings, 0) <=
           (double)room.accelerator_bytes_per_rank + (double)room.accelerated.spill_bytes;
}

/* Each double of the matrix crosses the host link once each way for 2 NB flops. This is the NB at which the
 * link just keeps up. */
static double streaming_nb(fc_room room) {
    return room.accelerated.flops_per_byte * sizeof(double) / 2;
}

/* The panel's owners need N^2 NB / 2P flops of their cores in all, one column after another, and the update 2
 * N^3 / 3PQ of the accelerators. The first is kept to about half of the second. Below 256, DGEMM loses more
 * than that gains. A given N may leave room only for a smaller workspace. */
static int64_t resident_nb(const fc_lu_settings *settings, fc_room room) {
    double n = settings->n > 0
                   ? (double)settings->n
                   : filling_n(settings, share_of_accelerator * (double)room.accelerator_bytes_per_rank);
    double nb = 2.0 / 3 * n / (double)settings->grid.columns / room.accelerated.speedup;
    fc_lu_settings trial = *settings;
    trial.nb = (int64_t)fmin(fmax(round(nb / 128), 2), 8) * 128;
    while (trial.n > 0 && trial.nb > 128 && !fits_accelerator(&trial, room))
        trial.nb -= 64;
    return trial.nb;
}

static int64_t default_nb(const fc_lu_settings *settings, fc_room room) {
    if (room.accelerated.speedup == 0)
        return CPU_NB;
    if (settings->matrix == FC_MATRIX_IN_ACCELERATOR)
        return resident_nb(settings, room);
    double nb = fmin(fmax(ceil(1.4 * streaming_nb(room) / 128), 4), 16) * 128;
    double two_for_each =
        ceil((double)settings->n / 2 / (double)settings->grid.columns / 64) * 64; /* process column */
    return (int64_t)(settings->n > 0 ? fmin(nb, fmax(two_for_each, CPU_NB)) : nb);
}

/* In the host's memory N can be larger, and the cores can help. But the link must keep up, and the cores must
 * manage the swaps and DTRSM. So that pays only with a small accelerator that is not much faster than they
 * are. */
static bool belongs_in_accelerator(fc_lu_settings trial, fc_room room) {
    const double most_nb = 1024;
    if (room.accelerated.ranks < room.ranks || !room.accelerated.runs_any ||
        room.accelerator_bytes_per_rank == 0 || trial.split != FC_SPLIT_NONE || trial.splits_trsm)
        return false;
    trial.nb = trial.nb > 0 ? trial.nb : resident_nb(&trial, room);
    if (trial.n > 0 && !fits_accelerator(&trial, room))
        return false;
    return room.accelerated.speedup > most_speedup || streaming_nb(room) > most_nb ||
           2 * room.accelerator_bytes_per_rank > room.bytes_per_rank;
}

void fc_lu_choose(fc_lu_settings *settings, fc_room room) {
    if (settings->grid.rows == 0)
        settings->grid = default_grid(room.ranks);
    if (settings->matrix == FC_MATRIX_ANYWHERE) {
        bool resident = belongs_in_accelerator(*settings, room);
        settings->matrix = resident ? FC_MATRIX_IN_ACCELERATOR : FC_MATRIX_IN_HOST;
        settings->starves = !resident && room.accelerated.runs_any && room.accelerated.speedup > most_speedup;
    }
    if (settings->forward == FC_FORWARD_ANYHOW)
        settings->forward = room.accelerated.speedup > 0 ? FC_FORWARD_BY_THREAD : FC_FORWARD_BY_POLLING;
    if (settings->nb == 0)
        settings->nb = default_nb(settings, room);

    double budget = share_of_host * (double)room.bytes_per_rank;
    if (settings->matrix == FC_MATRIX_IN_ACCELERATOR && room.accelerator_bytes_per_rank > 0)
        budget = fmin(share_of_accelerator * (double)room.accelerator_bytes_per_rank,
                      room.accelerated.ranks < room.ranks ? budget : INFINITY);
    if (settings->n == 0)
        settings->n = room.bytes_per_rank > 0 && settings->grid.rows * settings->grid.columns <= room.ranks
                          ? default_n(*settings, budget)
                          : NATIVE_N;
}
