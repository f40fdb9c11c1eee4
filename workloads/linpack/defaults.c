/* The settings that a site would choose for its machine: the grid, the schedule, the matrix's place, the
 * block size and N. */
#include "workloads/linpack/linpack.h"

#include <math.h>

enum { NATIVE_N = 4000, WIDEST_DEFAULT_GRID = 4, CPU_NB = 192 };
enum { LEAST_PIECE_BYTES = 1 << 10, USUAL_PIECE_BYTES = 2 << 20 };

/* A host also holds the operating system and MPI's buffers. In the TOP500 runs of Frontier and TSUBAME 3.0,
 * the matrix alone took 94 and 98 % of the GPUs'. */
static const double share_of_host = 0.8, share_of_accelerator = 0.95;

/* The squarest tile of a node's ranks that covers the grid, and otherwise 1x1. */
static fc_grid default_tile(fc_grid grid, int64_t on_a_node) {
    fc_grid best = {1, 1};
    for (int64_t p = on_a_node; p > 0; p--) {
        fc_grid tile = {p, on_a_node / p};
        if (on_a_node % p == 0 && fc_tiles_cover(tile, grid) &&
            fc_least(p, tile.columns) >= fc_least(best.rows, best.columns))
            best = tile;
    }
    return best;
}

/* The grid that uses the most ranks, with P <= Q <= 4 P; the squarest of those. Where nodes are to be tiles,
 * one that has them in two dimensions is worth a few ranks, and so is a squarer one. A single row may then be
 * twice as wide, since it has no swaps to send. */
static fc_grid default_grid(int64_t ranks, int64_t on_a_node) {
    const double for_tiles = 0.03, for_each_doubling = 0.01;
    fc_grid best = {1, 1};
    double most = 0;
    for (int64_t p = 1; p * p <= ranks; p++) {
        fc_grid grid = {p, fc_least(ranks / p, WIDEST_DEFAULT_GRID * (on_a_node > 0 && p == 1 ? 2 : p))};
        double worth = (double)(p * grid.columns);
        fc_grid tile = default_tile(grid, on_a_node);
        if (on_a_node > 0)
            worth *= 1 + (fc_least(tile.rows, tile.columns) > 1 ? for_tiles : 0) -
                     for_each_doubling * log2((double)grid.columns / (double)p);
        best = worth >= most ? grid : best;
        most = fmax(most, worth);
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
    return fc_lu_bytes(settings, 0) <= (double)room.accelerator_bytes_per_rank;
}

/* The vendors' schedule spills by itself. Stock HPL's needs coherent memory for that. */
static bool can_be_resident(const fc_lu_settings *settings, fc_room room) {
    room.accelerator_bytes_per_rank += room.accelerated.spill_bytes;
    return fc_is_vendor(settings) || fits_accelerator(settings, room);
}

/* Each double of the matrix crosses the host link once each way for 2 NB flops. This is the NB at which the
 * link just keeps up. */
static double streaming_nb(fc_room room) {
    return room.accelerated.flops_per_byte * sizeof(double) / 2;
}

static int64_t in_steps_of_128(double nb, int64_t least, int64_t most) {
    return (int64_t)fmin(fmax(round(nb / 128) * 128, (double)least), (double)most);
}

/* On the host, the panel's owners need N^2 NB / 2P flops of their cores in all, one column after another, and
 * the update 2 N^3 / 3PQ of the accelerators. The first is kept to about half of the second. On the
 * accelerator, a rank has about a hundred blocks each way. Below 256, DGEMM loses more than a smaller NB
 * gains.
 *
 * A given N may leave room only for a smaller workspace. If much of it spills, the link must keep up, unless
 * the host's panels could not. */
static int64_t resident_nb(const fc_lu_settings *settings, fc_room room) {
    const double blocks = 96, harmless_spill = 0.1;
    double budget = share_of_accelerator * (double)room.accelerator_bytes_per_rank;
    double n = settings->n > 0 ? (double)settings->n : filling_n(settings, budget);
    double side = n / sqrt((double)(settings->grid.rows * settings->grid.columns));
    fc_lu_settings trial = *settings;
    trial.nb = in_steps_of_128(settings->panel == FC_PANEL_ON_ACCELERATOR
                                   ? side / blocks
                                   : 2.0 / 3 * n / (double)settings->grid.columns / room.accelerated.speedup,
                               256, 1024);
    double spilled = 1 - (double)room.accelerator_bytes_per_rank / (sizeof(double) * side * side);
    if (fc_is_vendor(settings) && spilled > harmless_spill)
        return in_steps_of_128(streaming_nb(room) + 64, trial.nb,
                               settings->panel == FC_PANEL_ON_ACCELERATOR ? 4096 : trial.nb);
    int64_t least = fc_is_vendor(settings) ? trial.nb * 3 / 4 : 128;
    while (trial.n > 0 && trial.nb > least &&
           !(fc_is_vendor(settings) ? fits_accelerator : can_be_resident)(&trial, room))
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
    if (trial.n > 0 && !can_be_resident(&trial, room))
        return false;
    return room.accelerated.speedup > most_speedup || streaming_nb(room) > most_nb ||
           2 * room.accelerator_bytes_per_rank > room.bytes_per_rank;
}

/* Why the keys that were given rule the vendors' schedule out, or NULL. */
static const char *against_vendors(const fc_lu_settings *settings) {
    return settings->depth != 1 ? "the vendors' schedule always looks one panel ahead; give depth=1"
           : settings->forward != FC_FORWARD_ANYHOW
               ? "the vendors' schedule neither polls nor has a thread that forwards; leave out forward"
           : settings->split != FC_SPLIT_NONE || settings->splits_trsm
               ? "split and trsm are for schedule=stock"
               : NULL;
}

static void choose_place_and_schedule(fc_lu_settings *settings, fc_room room) {
    fc_lu_settings trial = *settings;
    bool asked = fc_is_vendor(settings);
    bool open = settings->schedule == FC_SCHEDULE_ANY;
    trial.schedule = asked || (open && !against_vendors(settings)) ? FC_SCHEDULE_VENDOR : FC_SCHEDULE_STOCK;
    bool wants_accelerator = asked || settings->panel > FC_PANEL_ON_HOST;
    trial.grid = trial.grid.rows > 0 ? trial.grid : default_grid(room.ranks, 0);
    if (settings->matrix == FC_MATRIX_ANYWHERE) {
        bool resident =
            (wants_accelerator && room.accelerated.runs_any) || belongs_in_accelerator(trial, room);
        settings->matrix = resident ? FC_MATRIX_IN_ACCELERATOR : FC_MATRIX_IN_HOST;
        if (!resident && room.accelerated.runs_any && room.accelerated.speedup > most_speedup)
            settings->remark =
                "The matrix stays in the hosts' memory, and they cannot keep such accelerators busy. "
                "It goes to the accelerators only if every rank has one, and n fits there or the schedule is "
                "the vendors'.";
    }
    bool resident = settings->matrix == FC_MATRIX_IN_ACCELERATOR;
    if (open)
        settings->schedule = resident ? trial.schedule : FC_SCHEDULE_STOCK;
    if (open && resident && settings->depth != 1)
        settings->remark =
            "This depth means stock HPL's schedule. Vendors' codes always look one panel ahead, "
            "whatever HPL.dat says; give depth=1 for their schedule.";
    if (settings->panel == FC_PANEL_ANYWHERE)
        settings->panel = fc_is_vendor(settings) && resident && room.accelerated.speedup > 0
                              ? FC_PANEL_ON_ACCELERATOR
                              : FC_PANEL_ON_HOST;
}

static const char *refusal_of(const fc_lu_settings *settings, fc_room room) {
    bool resident = settings->matrix == FC_MATRIX_IN_ACCELERATOR;
    if (fc_is_vendor(settings) && against_vendors(settings))
        return against_vendors(settings);
    if (fc_is_vendor(settings) && !resident && room.accelerated.ranks > 0)
        return "the vendors' schedule keeps the matrix on accelerators that run every kernel; give "
               "schedule=stock, or accelerated=0";
    if (!fc_is_vendor(settings) && settings->right_share > 0)
        return "right_share needs schedule=vendor";
    if (settings->panel > FC_PANEL_ON_HOST && !resident)
        return "this choice of panel needs matrix=accelerator";
    if (settings->piece_bytes > 0 && settings->bcast >= FC_LONG)
        return "piece is for the rings, which are bcast=0 to 3";
    if (settings->piece_bytes > 0 && settings->piece_bytes < LEAST_PIECE_BYTES)
        return "piece must be at least 1 KiB";
    if (!fc_tiles_cover(settings->tile, settings->grid))
        return "the tile's rows and columns must divide the grid's";
    if (settings->split != FC_SPLIT_NONE && resident)
        return "the CPU cores cannot take a share of DGEMM with matrix=accelerator; set split=none";
    return settings->cpu_share > 0 && settings->split == FC_SPLIT_NONE
               ? "cpu_share needs split=fixed or split=adaptive"
               : NULL;
}

static void choose_size(fc_lu_settings *settings, fc_room room) {
    bool resident = settings->matrix == FC_MATRIX_IN_ACCELERATOR && room.accelerator_bytes_per_rank > 0;
    double budget = share_of_host * (double)room.bytes_per_rank;
    if (resident)
        budget = fmin(share_of_accelerator * (double)room.accelerator_bytes_per_rank,
                      room.accelerated.ranks < room.ranks ? budget : INFINITY);
    if (settings->nb == 0)
        settings->nb = default_nb(settings, room);
    if (settings->n == 0)
        settings->n = room.bytes_per_rank > 0 && settings->grid.rows * settings->grid.columns <= room.ranks
                          ? default_n(*settings, budget)
                          : NATIVE_N;
    bool spills = resident && fc_is_vendor(settings) && !fits_accelerator(settings, room);
    settings->device_bytes = spills ? room.accelerator_bytes_per_rank : 0;
    if (spills)
        settings->remark =
            "The matrix does not fit the accelerators. Its first columns stay in the hosts' memory, "
            "and cross the host links for each update.";
}

void fc_lu_choose(fc_lu_settings *settings, fc_room room) {
    const double usual_right_share = 0.4;
    choose_place_and_schedule(settings, room);
    bool vendor = fc_is_vendor(settings);
    int64_t tiled = vendor && settings->tile.rows == 0 ? room.ranks_on_a_node : 0;
    if (settings->grid.rows == 0 && settings->tile.rows > 0) {
        fc_grid tile = settings->tile;
        fc_grid tiles = default_grid(room.ranks / (tile.rows * tile.columns), 0);
        settings->grid = tile.rows >= tile.columns
                             ? (fc_grid){tiles.rows * tile.rows, tiles.columns * tile.columns}
                             : (fc_grid){tiles.columns * tile.rows, tiles.rows * tile.columns};
    }
    if (settings->grid.rows == 0)
        settings->grid = default_grid(room.ranks, tiled);
    if (settings->tile.rows == 0)
        settings->tile = default_tile(settings->grid, tiled);
    settings->refusal = refusal_of(settings, room);
    if (!vendor && settings->forward == FC_FORWARD_ANYHOW)
        settings->forward = room.accelerated.speedup > 0 ? FC_FORWARD_BY_THREAD : FC_FORWARD_BY_POLLING;
    if (vendor && settings->right_share == 0)
        settings->right_share = usual_right_share;
    if (vendor && settings->piece_bytes == 0 && settings->bcast < FC_LONG)
        settings->piece_bytes = USUAL_PIECE_BYTES;
    choose_size(settings, room);
}
