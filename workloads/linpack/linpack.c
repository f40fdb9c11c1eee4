/* Linpack as a workload: its settings, what it needs, and how a rank sets itself up. */
#include "workloads/linpack/linpack.h"

#include "workloads/linpack/tuning.h"
#include "workloads/workloads.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const char *const mappings[] = {"row", "column", NULL};
static const char *const forwarders[] = {"any", "poll", "thread", NULL};

#define AT(field) offsetof(fc_lu_settings, field)
static const fc_setting table[] = {
    {"n", FC_COUNT, AT(n), FC_OPTIONAL, 1, 1e9,
     "the matrix order N; by default it fills 80 % of memory (95 % of an accelerator's), or is 4000 in a "
     "native run",
     NULL},
    {"nb", FC_COUNT, AT(nb), FC_OPTIONAL, 1, 16384,
     "the block size; by default 192, or what suits the accelerators", NULL},
    {"grid", FC_GRID, AT(grid), FC_OPTIONAL, 0, 0,
     "the process grid, PxQ; by default nearly square, using all ranks", NULL},
    {"pmap", FC_CHOICE, AT(pmap), "row", 0, 0, "whether consecutive ranks share a process row or column",
     mappings},
    {"tile", FC_GRID, AT(tile), FC_OPTIONAL, 0, 0,
     "the part of the grid that consecutive ranks fill, such as a node's; by default 1x1, or in the vendors' "
     "schedule the squarest of a node's size",
     NULL},
    {"schedule", FC_CHOICE, AT(schedule), "any", 0, 0,
     "stock HPL's schedule, or the vendors', which hides messages behind the update; by default the vendors' "
     "where the matrix is on accelerators",
     (const char *const[]){"any", "stock", "vendor", NULL}},
    {"panel", FC_CHOICE, AT(panel), "any", 0, 0,
     "what factors a panel: the rank's cores, those of its node's process row, or its accelerator; by "
     "default the accelerator in the vendors' schedule",
     (const char *const[]){"any", "host", "shared", "accelerator", NULL}},
    {"right_share", FC_NUMBER, AT(right_share), "0", 0, 1,
     "in the vendors' schedule, the share of a rank's columns in the right part of its split update; 0 for "
     "the default",
     NULL},
    {"piece", FC_BYTES, AT(piece_bytes), "0", 0, 0x1p40,
     "the pieces in which a ring pipelines the panel; 0 for the default, which is 2 MiB in the vendors' "
     "schedule and otherwise the whole",
     NULL},
    {"bcast", FC_COUNT, AT(bcast), "1", 0, 5,
     "the panel broadcast: 0 ring, 2 two rings, 4 long; 1, 3 and 5 are their modified forms", NULL},
    {"depth", FC_COUNT, AT(depth), "1", 0, 16, "the look-ahead depth, in panels", NULL},
    {"forward", FC_CHOICE, AT(forward), "any", 0, 0,
     "how a rank forwards the next panel during its update; by default a thread if there are accelerators",
     forwarders},
    {"matrix", FC_CHOICE, AT(matrix), "any", 0, 0,
     "which memory holds an accelerator rank's part of the matrix; by default the one that suits the machine",
     (const char *const[]){"any", "host", "accelerator", NULL}},
    {"trsm", FC_CHOICE, AT(splits_trsm), "whole", 0, 0,
     "whether DTRSM is split into DGEMMs that an accelerator can run",
     (const char *const[]){"whole", "split", NULL}},
    {"split", FC_CHOICE, AT(split), "none", 0, 0,
     "whether an accelerator rank's CPU cores take a share of each DGEMM",
     (const char *const[]){"none", "fixed", "adaptive", NULL}},
    {"cpu_share", FC_NUMBER, AT(cpu_share), "0", 0, 1,
     "the CPU cores' share of DGEMM (the starting share, if adaptive); 0 derives it from the platform's "
     "rates",
     NULL},
    {"swap", FC_COUNT, AT(swap), "2", 0, 2,
     "the row swap: 0 binary exchange, 1 spread and roll, 2 a mix of the two", NULL},
    {"swap_threshold", FC_COUNT, AT(swap_threshold), "64", 0, 1e9,
     "swap=2 uses the binary exchange for up to this many columns", NULL},
    {"equil", FC_COUNT, AT(equil), "1", 0, 1,
     "1 evens out the pieces of U before HPL's roll (a ring allgather)", NULL},
    {"pfact", FC_COUNT, AT(pfact), "2", 0, 2,
     "the panel factorisation at the recursion's leaves: 0 left-looking, 1 Crout, 2 right-looking", NULL},
    {"rfact", FC_COUNT, AT(rfact), "1", 0, 2,
     "the recursive panel factorisation, with the same choices as pfact", NULL},
    {"nbmin", FC_COUNT, AT(nbmin), "4", 1, 16384, "the panel recursion stops at this many columns or fewer",
     NULL},
    {"ndiv", FC_COUNT, AT(ndiv), "2", 2, 16384, "sub-panels at each level of the recursion", NULL},
    {"threshold", FC_NUMBER, AT(threshold), "16", -1e18, 1e18,
     "the residual at which a native run fails; 0 turns the test off", NULL},
    {0},
};

static int depth_of(const fc_lu_settings *settings) {
    return settings->grid.columns > 1 || fc_is_vendor(settings) ? (int)settings->depth : 0;
}

/* Sizes in doubles of a rank's buffers. */
typedef struct {
    int64_t rows, columns, ld;
    int64_t panel, u;
} share;

static fc_deal columns_of(const fc_lu_settings *settings) {
    return (fc_deal){fc_grid_map_extra(settings->map), (int)settings->grid.columns, settings->n + 1,
                     settings->nb};
}

static fc_grid_order order_of(const fc_lu_settings *settings) {
    return (fc_grid_order){settings->pmap == FC_COLUMN_MAJOR, settings->tile};
}

static fc_grid_position position_of(const void *given, int world_rank) {
    const fc_lu_settings *settings = given;
    return fc_grid_position_of(settings->map, settings->grid, order_of(settings), world_rank);
}

static share share_at(const fc_lu_settings *settings, fc_grid_position position) {
    int p = (int)settings->grid.rows;
    int q = (int)settings->grid.columns;
    int64_t width = fc_least(settings->nb, settings->n);
    fc_deal columns = columns_of(settings);
    share own = {0};
    own.rows = fc_deal_held(&(fc_deal){NULL, p, settings->n, settings->nb}, position.row);
    own.columns = fc_deal_held(&columns, position.column);
    own.ld =
        ((own.rows + 7) / 8 | 1) * 8; /* an odd number of cache lines spreads a row over the cache's sets */
    own.panel = width * ((q > 1 ? own.rows : 0) + width + 1);
    own.u = p > 1 ? width * own.columns : 0;
    return own;
}

static double bytes_of(const fc_lu_settings *settings, share own) {
    return sizeof(double) * ((double)(own.ld + 1) * (double)(own.columns + 2) +
                             (depth_of(settings) + 1) * (double)own.panel + 2 * (double)own.u);
}

double fc_lu_bytes(const fc_lu_settings *settings, int world_rank) {
    return bytes_of(settings, share_at(settings, position_of(settings, world_rank)));
}

static double memory(const void *settings, int world_rank) {
    return fc_lu_bytes(settings, world_rank);
}

/* Weighted by its work, the mean step has three quarters of the matrix left. A rank factors every Qth panel.
 */
static void add_typical_step(const fc_lu_settings *settings, fc_demand *demand) {
    int64_t nb = fc_least(settings->nb, settings->n);
    int64_t rows = 3 * settings->n / 4 / settings->grid.rows + 1;
    int64_t columns = 3 * settings->n / 4 / settings->grid.columns + 1;
    demand->typical[0] = (fc_call){&fc_dgemm, rows, columns, nb};
    demand->typical[1] = (fc_call){&fc_dtrsm, nb, settings->splits_trsm ? columns / 4 + 1 : columns};
    demand->typical[2] = (fc_call){&fc_dgemm, rows / settings->grid.columns + 1, nb / 2 + 1, nb};
    demand->typical[3] = (fc_call){&fc_transpose, nb, 2 * columns};
}

static fc_demand plan(void *given, fc_room room) {
    fc_lu_settings *settings = given;
    fc_lu_choose(settings, room);
    int64_t ranks = settings->grid.rows * settings->grid.columns;
    bool resident = settings->matrix == FC_MATRIX_IN_ACCELERATOR;
    double n = (double)settings->n;
    double p = (double)settings->grid.rows;
    double swap_rounds = settings->swap == FC_SWAP_BINARY ? log2(p) : p;
    double broadcast_rounds = settings->bcast >= FC_LONG ? (double)settings->grid.columns : 1;
    double a_step = (double)ranks * (swap_rounds + broadcast_rounds + 1);
    double pivots = n * p * (log2(p) + 1);
    fc_demand demand = {.ranks = ranks,
                        .flops = fc_linpack_flops(n),
                        .repetitions = 1,
                        .events = pivots + (double)fc_lu_blocks(settings) * a_step,
                        .events_a_step = a_step,
                        .accelerator_use = resident                           ? FC_RESIDENT
                                           : settings->split != FC_SPLIT_NONE ? FC_SPLIT
                                                                              : FC_OFFLOADED,
                        .refusal = settings->refusal,
                        .uses_cores = true,
                        .remark = settings->remark,
                        .spills = settings->device_bytes > 0};
    add_typical_step(settings, &demand);
    demand.effort = fc_lu_effort(settings);
    return demand;
}

static void *weigh(void *given, const fc_place *places) {
    fc_lu_settings *settings = given;
    int q = (int)settings->grid.columns;
    fc_grid_map *map = fc_grid_map_new(settings->grid, order_of(settings), places, fc_deal_table_bytes(q));
    fc_deal_table_fill(fc_grid_map_extra(map), map, q);
    settings->map = map;
    return map;
}

static fc_data doubles(fc_rank *rank, int64_t count) {
    return fc_bulk(rank, fc_doubles(count));
}

/* Only one process column factors at a time, so its ranks have their node's memory bus nearly to themselves.
 * With panel=shared, cores that are otherwise idle also go to the rank of their process row that factors.
 * Each lender keeps one. */
static void share_node(fc_lu *lu, fc_place place) {
    const fc_lu_settings *settings = lu->settings;
    const fc_comm *world = fc_world(lu->rank);
    int first = world->me;
    while (first > 0 && fc_place_of(lu->rank, first - 1).node == place.node)
        first--;
    int lent = 0;
    for (int other = first; other < world->size && fc_place_of(lu->rank, other).node == place.node; other++) {
        fc_grid_position position = position_of(settings, other);
        lu->panel_sharers += position.column == lu->row.me;
        if (other != world->me && position.row == lu->column.me &&
            fc_place_of(lu->rank, other).accelerator >= 0)
            lent += fc_place_of(lu->rank, other).threads - 1;
    }
    if (settings->panel == FC_PANEL_ON_SHARED_CORES && lu->a.memory == FC_IN_ACCELERATOR)
        lu->panel_threads = place.threads + lent;
    else if (fc_is_vendor(settings))
        lu->panel_threads = place.threads;
}

static void prepare_as_vendors(fc_lu *lu, fc_place place, share own) {
    const fc_lu_settings *settings = lu->settings;
    bool resident = lu->a.memory == FC_IN_ACCELERATOR;
    lu->threads = place.threads;
    double excess = bytes_of(settings, own) - (double)settings->device_bytes;
    if (resident && settings->device_bytes > 0 && excess > 0)
        lu->spilled_columns = (int64_t)ceil(excess / (double)fc_doubles(lu->a.ld));
}

static void *prepare(fc_rank *rank, const void *given) {
    const fc_lu_settings *settings = given;
    fc_place place = fc_place_of(rank, fc_world(rank)->me);
    fc_grid_position position = position_of(settings, fc_world(rank)->me);
    fc_grid_lines lines = fc_grid_split(rank, position);
    position.row = fc_is_stand_in(rank) ? 0 : position.row; /* the first has the most rows */
    share own = share_at(settings, position);
    fc_lu *lu = fc_alloc(rank, sizeof *lu);
    *lu = (fc_lu){.settings = settings,
                  .rank = rank,
                  .row = lines.row,
                  .column = lines.column,
                  .rows = {NULL, (int)settings->grid.rows, settings->n, settings->nb},
                  .columns = columns_of(settings),
                  .local_rows = own.rows,
                  .local_columns = own.columns,
                  .depth = depth_of(settings),
                  .a = fc_matrix(doubles(rank, own.ld * own.columns), own.ld),
                  .panels = fc_alloc(rank, sizeof(fc_panel) * (size_t)(depth_of(settings) + 1)),
                  .pivot = doubles(rank, FC_PIVOT_FIELDS + 2 * settings->nb),
                  .rival = doubles(rank, FC_PIVOT_FIELDS + 2 * settings->nb),
                  .slots = doubles(rank, own.u),
                  .u = doubles(rank, own.u),
                  .x = doubles(rank, own.columns),
                  .sums = doubles(rank, own.rows),
                  .part = doubles(rank, own.rows)};
    if (settings->split != FC_SPLIT_NONE && place.accelerator >= 0)
        lu->cpu_share = settings->cpu_share > 0 ? settings->cpu_share : place.cpu_share;
    for (int i = 0; i <= lu->depth; i++) {
        lu->panels[i].buffer = doubles(rank, own.panel);
        lu->panels[i].lists = fc_bulk(rank, FC_LISTS * settings->nb * (int64_t)sizeof(int32_t));
    }
    share_node(lu, place);
    if (fc_is_vendor(settings))
        prepare_as_vendors(lu, place, own);
    return lu;
}

static void run(void *state) {
    fc_lu *lu = state;
    (fc_is_vendor(lu->settings) ? fc_lu_factor_split : fc_lu_factor)(lu);
    fc_lu_solve(lu);
}

static void table_row(const void *given, double time_s, char *row, size_t size) {
    fc_lu_settings s = *(const fc_lu_settings *)given;
    char variant[48];
    (void)snprintf(variant, sizeof variant, "W%c%" PRId64 "%" PRId64 "%c%" PRId64 "%c%" PRId64, "RC"[s.pmap],
                   s.depth, s.bcast, "LCR"[s.rfact], s.ndiv, "LCR"[s.pfact], s.nbmin);
    (void)snprintf(row, size, "%-8s %11" PRId64 " %5" PRId64 " %5" PRId64 " %5" PRId64 " %18.2f %22.4e",
                   variant, s.n, s.nb, s.grid.rows, s.grid.columns, time_s,
                   fc_linpack_flops((double)s.n) / time_s / 1e9);
}

const fc_workload fc_linpack = {
    .name = "linpack",
    .summary = "LU factorisation of a dense system, by HPL's algorithm",
    .settings = table,
    .settings_bytes = sizeof(fc_lu_settings),
    .ranks_key = "grid",
    .size_key = "n",
    .activities = (const char *const[]){"panel", "broadcast", "swap", "update", "solve", NULL},
    .kernels =
        (const fc_kernel *const[]){&fc_pivot_search, &fc_pivot_merge, &fc_pivot_apply, &fc_plan_swap, NULL},
    .plan = plan,
    .memory = memory,
    .balancing = &(const fc_balancing){weigh},
    .tuning = fc_linpack_tuning,
    .search = &fc_linpack_search,
    .input = &fc_hpl_input,
    .prepare = prepare,
    .run = run,
    .fill = fc_lu_fill,
    .check = fc_lu_check,
    .check_name = "residual",
    .table =
        &(const fc_run_table){
            "T/V                N    NB     P     Q               Time                 Gflops", table_row},
    .symmetry = &(const fc_symmetry){position_of, .wraps = true, .in_classes = true, .vouched = true}};
