/* The halo stencil as a workload. Each step exchanges the blocks' edges, and then sweeps. */
#include "workloads/halo/halo.h"

#include "flopcast/helpers.h"
#include "flopcast/tuning.h"
#include "workloads/workloads.h"

#include <math.h>

static const fc_setting table[] = {
    {"n", FC_COUNT, offsetof(fc_halo_settings, n), "1000", 1, 1e9, "the rows of the whole field", NULL},
    {"columns", FC_COUNT, offsetof(fc_halo_settings, columns), FC_OPTIONAL, 1, 1e9,
     "the columns of the whole field; by default n", NULL},
    {"grid", FC_GRID, offsetof(fc_halo_settings, grid), FC_OPTIONAL, 0, 0,
     "the process grid, PxQ; by default nearly square, using all ranks", NULL},
    {"steps", FC_COUNT, offsetof(fc_halo_settings, steps), "100", 1, 1e9, "the number of stencil sweeps",
     NULL},
    {"rebalance", FC_COUNT, offsetof(fc_halo_settings, rebalance), "0", 0, 1e9,
     "after this many sweeps, move columns to faster ranks; 0 for never", NULL},
    {0},
};

static fc_span rows_of(const fc_halo_settings *settings, int row) {
    int64_t first = settings->n * row / settings->grid.rows;
    return (fc_span){first, settings->n * (row + 1) / settings->grid.rows - first};
}

/* Each process column gets one column, and of the rest a part in proportion to its speed. */
static int64_t cut_before(const fc_halo_settings *settings, int column) {
    int parts = (int)settings->grid.columns;
    return column + (settings->columns - parts) * fc_speed_before(settings->map, column) /
                        fc_speed_before(settings->map, parts);
}

fc_span fc_halo_columns(const fc_halo_settings *settings, int column) {
    return (fc_span){cut_before(settings, column),
                     cut_before(settings, column + 1) - cut_before(settings, column)};
}

int64_t fc_halo_room(const fc_halo_settings *settings, int column) {
    int64_t count = fc_halo_columns(settings, column).count;
    return settings->rebalance > 0 && settings->grid.columns > 1 ? 2 * count : count;
}

static fc_demand plan(void *given, fc_room room) {
    fc_halo_settings *chosen = given;
    chosen->square = chosen->square || chosen->columns == 0;
    if (chosen->square)
        chosen->columns = chosen->n;
    if (chosen->grid.rows == 0)
        chosen->grid = fc_squarest_grid(room.ranks, (fc_grid){chosen->n, chosen->columns});
    int64_t ranks = chosen->grid.rows * chosen->grid.columns;
    double steps = (double)chosen->steps;
    bool too_fine = chosen->grid.rows > chosen->n || chosen->grid.columns > chosen->columns;
    return (fc_demand){.ranks = ranks,
                       .flops = steps * fc_stencil.flops((double)chosen->n, (double)chosen->columns, 0),
                       .repetitions = 1,
                       .events = steps * (double)ranks * FC_SIDES,
                       .effort = {chosen->steps / (chosen->rebalance > 0 ? chosen->rebalance : 1), 1,
                                  FC_STEPS_ALIKE, steps * (double)ranks * (1 + 4 * FC_SIDES)},
                       .typical = {{&fc_stencil, chosen->n / chosen->grid.rows + 1,
                                    chosen->columns / chosen->grid.columns + 1}},
                       .refusal =
                           too_fine ? "the process grid has more rows or columns than the field" : NULL};
}

static void *weigh(void *given, const fc_place *places) {
    fc_halo_settings *settings = given;
    fc_grid_map *map = fc_grid_map_new(settings->grid, (fc_grid_order){0}, places, 0);
    settings->map = map;
    return map;
}

static fc_grid_position position_of(const void *given, int world_rank) {
    const fc_halo_settings *settings = given;
    return fc_grid_position_of(settings->map, settings->grid, (fc_grid_order){0}, world_rank);
}

/* The search for the largest n changes only that. */
static double memory(const void *given, int world_rank) {
    fc_halo_settings sized = *(const fc_halo_settings *)given;
    const fc_halo_settings *settings = &sized;
    sized.columns = sized.square ? sized.n : sized.columns;
    fc_grid_position position = position_of(settings, world_rank);
    return 2 * sizeof(double) * (double)(rows_of(settings, position.row).count + 4) *
           (double)(fc_halo_room(settings, position.column) + 2);
}

static fc_data field(fc_rank *rank, int64_t rows, int64_t columns) {
    return fc_at(fc_matrix(fc_bulk(rank, fc_doubles((rows + 2) * (columns + 2))), rows + 2), 1, 1);
}

static void *prepare(fc_rank *rank, const void *given) {
    const fc_halo_settings *settings = given;
    fc_grid_position position = position_of(settings, fc_world(rank)->me);
    fc_grid_lines lines = fc_grid_split(rank, position);
    int row = fc_is_stand_in(rank) ? lines.column.size - 1 : position.row; /* the last is as tall as any */
    int64_t room = fc_halo_room(settings, position.column);
    fc_block *self = fc_alloc(rank, sizeof *self);
    *self = (fc_block){.settings = settings,
                       .rank = rank,
                       .row = lines.row,
                       .column = lines.column,
                       .rows = rows_of(settings, row),
                       .columns = fc_halo_columns(settings, position.column)};
    self->now = field(rank, self->rows.count, room);
    self->next = field(rank, self->rows.count, room);
    self->first_row = fc_bulk(rank, sizeof(int32_t));
    for (int side = FC_UP; side <= FC_DOWN; side++) {
        self->out[side] = fc_bulk(rank, fc_doubles(room));
        self->in[side] = fc_bulk(rank, fc_doubles(room));
    }
    if (settings->rebalance > 0)
        fc_rebalance_prepare(self);
    return self;
}

/* The block's outermost row or column on a side, or with `beyond` the neighbour's that lies next to it. */
static fc_data edge(const fc_block *self, int side, int beyond) {
    int64_t extent = side <= FC_DOWN ? self->rows.count : self->columns.count;
    int64_t position = side == FC_UP || side == FC_LEFT_SIDE ? -beyond : extent - 1 + beyond;
    return side <= FC_DOWN ? fc_at(self->now, position, 0) : fc_at(self->now, 0, position);
}

/* Columns are sent where they lie. Rows are strided, and go through a buffer. The field's border stays zero.
 */
static void exchange_edges(const fc_block *self) {
    fc_request *requests[FC_SIDES][2] = {{NULL}};
    for (int side = 0; side < FC_SIDES; side++) {
        bool packed = side <= FC_DOWN;
        const fc_comm *line = packed ? &self->column : &self->row;
        int peer = line->me + (side == FC_UP || side == FC_LEFT_SIDE ? -1 : 1);
        int64_t bytes = fc_doubles(packed ? self->columns.count : self->rows.count);
        if (peer < 0 || peer == line->size)
            continue;
        requests[side][0] = fc_irecv(line, peer, 0, packed ? self->in[side] : edge(self, side, 1), bytes);
        if (packed)
            fc_compute(self->rank, &(fc_call){&fc_pack_rows, 1, self->columns.count, .a = edge(self, side, 0),
                                              .b = self->first_row, .c = self->out[side]});
        requests[side][1] = fc_isend(line, peer, 0, packed ? self->out[side] : edge(self, side, 0), bytes);
    }
    for (int side = 0; side < FC_SIDES; side++) {
        bool unpacks = side <= FC_DOWN && requests[side][0];
        fc_wait(self->rank, requests[side][0]);
        fc_wait(self->rank, requests[side][1]);
        if (unpacks)
            fc_compute(self->rank,
                       &(fc_call){&fc_unpack_rows, 1, self->columns.count, .a = edge(self, side, 1),
                                  .b = self->first_row, .c = self->in[side]});
    }
}

static void step(void *block) {
    fc_block *self = block;
    bool timed = self->settings->rebalance > 0;
    fc_activity(self->rank, FC_IN_EXCHANGE);
    exchange_edges(self);
    fc_activity(self->rank, FC_IN_SWEEP);
    double start_s = timed ? fc_stopwatch(self->rank) : 0;
    double mean_rows = (double)self->settings->n / self->column.size;
    fc_mean_share(self->rank, fmin(mean_rows / (double)self->rows.count, 1));
    fc_compute(self->rank, &(fc_call){&fc_stencil, self->rows.count, self->columns.count, .a = self->now,
                                      .c = self->next});
    fc_mean_share(self->rank, 1);
    self->swept_s += timed ? fc_stopwatch(self->rank) - start_s : 0;
    fc_data swept = self->next;
    self->next = self->now;
    self->now = swept;
}

static void run(void *prepared) {
    fc_block *self = prepared;
    fc_run_periods(self->rank,
                   &(fc_periods){self->settings->steps, self->settings->rebalance, step, fc_rebalance, self});
}

/* The field starts as its lowest mode, which each sweep only scales. */
static double mode(const fc_block *self, int64_t i, int64_t j) {
    return sin(M_PI * (double)(self->rows.first + i + 1) / (double)(self->settings->n + 1)) *
           sin(M_PI * (double)(self->columns.first + j + 1) / (double)(self->settings->columns + 1));
}

static void fill(void *prepared) {
    const fc_block *self = prepared;
    for (int64_t j = 0; j < self->columns.count; j++)
        for (int64_t i = 0; i < self->rows.count; i++)
            *(double *)fc_address(fc_at(self->now, i, j)) = mode(self, i, j);
}

static fc_verdict check(void *prepared) {
    const fc_block *self = prepared;
    const fc_halo_settings *chosen = self->settings;
    double factor = (cos(M_PI / (double)(chosen->n + 1)) + cos(M_PI / (double)(chosen->columns + 1))) / 2;
    double scale = pow(factor, (double)chosen->steps);
    double worst = 0;
    for (int64_t j = 0; j < self->columns.count; j++)
        for (int64_t i = 0; i < self->rows.count; i++)
            worst = fc_worse(worst,
                             fabs(*(double *)fc_address(fc_at(self->now, i, j)) - scale * mode(self, i, j)));
    worst = fc_greatest(fc_world(self->rank), worst);
    const double rounding_of_a_step = 1e-14;
    return (fc_verdict){worst, worst <= rounding_of_a_step * (double)(chosen->steps + 1)};
}

const fc_workload fc_halo = {.name = "halo",
                             .summary = "a five-point stencil with halo exchange",
                             .settings = table,
                             .settings_bytes = sizeof(fc_halo_settings),
                             .ranks_key = "grid",
                             .size_key = "n",
                             .activities = (const char *const[]){"exchange", "sweep", "rebalance", NULL},
                             .search = &(const fc_search){FC_KEYS("grid", "rebalance"), .ignores_seed = true},
                             .plan = plan,
                             .memory = memory,
                             .balancing = &(const fc_balancing){weigh},
                             .tuning = (const char *const[]){"grid=any", "rebalance=0,5,20,100", NULL},
                             .prepare = prepare,
                             .run = run,
                             .fill = fill,
                             .check = check,
                             .check_name = "deviation",
                             .symmetry = &(const fc_symmetry){position_of, .vouched = true}};
