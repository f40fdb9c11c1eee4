/* Jacobi's iteration on a rectangle cut into blocks. Each step exchanges the blocks' edges, and then sweeps.
 */
#include "kernels/kernels.h"
#include "workloads/workloads.h"

#include <math.h>

typedef struct {
    int64_t n, columns, steps;
    fc_grid grid;
} settings;

static const fc_setting table[] = {
    {"n", FC_COUNT, offsetof(settings, n), "1000", 1, 1e9, "the rows of the whole field", NULL},
    {"columns", FC_COUNT, offsetof(settings, columns), FC_OPTIONAL, 1, 1e9, "its columns; by default n",
     NULL},
    {"grid", FC_GRID, offsetof(settings, grid), FC_OPTIONAL, 0, 0,
     "the process grid, PxQ; by default the squarest on all ranks", NULL},
    {"steps", FC_COUNT, offsetof(settings, steps), "100", 1, 1e9, "the sweeps", NULL},
    {0},
};

enum { IN_EXCHANGE, IN_SWEEP };
enum { UP, DOWN, LEFT, RIGHT, SIDES };

typedef struct {
    int64_t first, count;
} span;

typedef struct {
    const settings *settings;
    const fc_comm *world;
    span rows, columns;
    int neighbours[SIDES]; /* -1 at the field's border, which stays zero */
    fc_data now, next;     /* each at its first inner point */
    fc_data out[2], in[2]; /* the upper and lower edges, packed */
    fc_data first_row;     /* a list of that one row */
} state;

static span share(int64_t extent, int64_t parts, int64_t part) {
    return (span){extent * part / parts, extent * (part + 1) / parts - extent * part / parts};
}

static span rows_of(const settings *chosen, int rank) {
    return share(chosen->n, chosen->grid.rows, rank / chosen->grid.columns);
}

static span columns_of(const settings *chosen, int rank) {
    return share(chosen->columns, chosen->grid.columns, rank % chosen->grid.columns);
}

static fc_demand plan(void *given, fc_room room) {
    settings *chosen = given;
    if (chosen->columns == 0)
        chosen->columns = chosen->n;
    if (chosen->grid.rows == 0) {
        int64_t rows = (int64_t)sqrt((double)room.ranks);
        while (room.ranks % rows != 0)
            rows--;
        int64_t columns = room.ranks / rows;
        chosen->grid = (fc_grid){rows < chosen->n ? rows : chosen->n,
                                 columns < chosen->columns ? columns : chosen->columns};
    }
    int64_t ranks = chosen->grid.rows * chosen->grid.columns;
    double steps = (double)chosen->steps;
    bool too_fine = chosen->grid.rows > chosen->n || chosen->grid.columns > chosen->columns;
    return (fc_demand){.ranks = ranks,
                       .flops = steps * fc_stencil.flops((double)chosen->n, (double)chosen->columns, 0),
                       .repetitions = 1,
                       .events = steps * (double)ranks * SIDES,
                       .refusal = too_fine ? "the grid has more rows or columns than the field" : NULL};
}

static double memory(const void *chosen, int world_rank) {
    return 2 * sizeof(double) * (double)(rows_of(chosen, world_rank).count + 4) *
           (double)(columns_of(chosen, world_rank).count + 2);
}

static fc_data field(fc_rank *rank, span rows, span columns) {
    fc_data whole = fc_bulk(rank, fc_doubles((rows.count + 2) * (columns.count + 2)));
    return fc_at(fc_matrix(whole, rows.count + 2), 1, 1);
}

static void *prepare(fc_rank *rank, const void *given) {
    const settings *chosen = given;
    const fc_comm *world = fc_world(rank);
    int me = world->me;
    int q = (int)chosen->grid.columns;
    state *self = fc_alloc(rank, sizeof *self);
    *self = (state){.settings = chosen,
                    .world = world,
                    .rows = rows_of(chosen, me),
                    .columns = columns_of(chosen, me),
                    .neighbours = {me >= q ? me - q : -1, me + q < world->size ? me + q : -1,
                                   me % q > 0 ? me - 1 : -1, me % q < q - 1 ? me + 1 : -1}};
    self->now = field(rank, self->rows, self->columns);
    self->next = field(rank, self->rows, self->columns);
    self->first_row = fc_bulk(rank, sizeof(int32_t));
    for (int side = UP; side <= DOWN; side++) {
        self->out[side] = fc_bulk(rank, fc_doubles(self->columns.count));
        self->in[side] = fc_bulk(rank, fc_doubles(self->columns.count));
    }
    return self;
}

/* The block's outermost row or column on a side, or with `beyond` the neighbour's that lies next to it. */
static fc_data edge(const state *self, int side, int beyond) {
    int64_t extent = side <= DOWN ? self->rows.count : self->columns.count;
    int64_t position = side == UP || side == LEFT ? -beyond : extent - 1 + beyond;
    return side <= DOWN ? fc_at(self->now, position, 0) : fc_at(self->now, 0, position);
}

/* Columns are sent where they lie. Rows are strided, and go through a buffer. */
static void exchange_edges(const state *self) {
    fc_rank *rank = self->world->rank;
    fc_request *requests[SIDES][2] = {{NULL}};
    for (int side = 0; side < SIDES; side++) {
        int peer = self->neighbours[side];
        bool packed = side <= DOWN;
        int64_t bytes = fc_doubles(packed ? self->columns.count : self->rows.count);
        if (peer < 0)
            continue;
        requests[side][0] =
            fc_irecv(self->world, peer, 0, packed ? self->in[side] : edge(self, side, 1), bytes);
        if (packed)
            fc_compute(rank, &(fc_call){&fc_pack_rows, 1, self->columns.count, .a = edge(self, side, 0),
                                        .b = self->first_row, .c = self->out[side]});
        requests[side][1] =
            fc_isend(self->world, peer, 0, packed ? self->out[side] : edge(self, side, 0), bytes);
    }
    for (int side = 0; side < SIDES; side++) {
        fc_wait(rank, requests[side][0]);
        fc_wait(rank, requests[side][1]);
        if (side <= DOWN && self->neighbours[side] >= 0)
            fc_compute(rank, &(fc_call){&fc_unpack_rows, 1, self->columns.count, .a = edge(self, side, 1),
                                        .b = self->first_row, .c = self->in[side]});
    }
}

static void run(void *prepared) {
    state *self = prepared;
    fc_rank *rank = self->world->rank;
    int64_t stages = self->settings->grid.rows + self->settings->grid.columns;
    for (fc_loop step = fc_loop_over(rank, self->settings->steps, stages); fc_loop_next(&step);) {
        fc_activity(rank, IN_EXCHANGE);
        exchange_edges(self);
        fc_activity(rank, IN_SWEEP);
        fc_compute(rank, &(fc_call){&fc_stencil, self->rows.count, self->columns.count, .a = self->now,
                                    .c = self->next});
        fc_data swept = self->next;
        self->next = self->now;
        self->now = swept;
    }
}

/* The field starts as its lowest mode, which each sweep only scales. */
static double mode(const state *self, int64_t i, int64_t j) {
    return sin(M_PI * (double)(self->rows.first + i + 1) / (double)(self->settings->n + 1)) *
           sin(M_PI * (double)(self->columns.first + j + 1) / (double)(self->settings->columns + 1));
}

static void fill(void *prepared) {
    const state *self = prepared;
    for (int64_t j = 0; j < self->columns.count; j++)
        for (int64_t i = 0; i < self->rows.count; i++)
            *(double *)fc_address(fc_at(self->now, i, j)) = mode(self, i, j);
}

static fc_verdict check(void *prepared) {
    const state *self = prepared;
    const settings *chosen = self->settings;
    double factor = (cos(M_PI / (double)(chosen->n + 1)) + cos(M_PI / (double)(chosen->columns + 1))) / 2;
    double scale = pow(factor, (double)chosen->steps);
    double worst = 0;
    for (int64_t j = 0; j < self->columns.count; j++) {
        for (int64_t i = 0; i < self->rows.count; i++) {
            double error = fabs(*(double *)fc_address(fc_at(self->now, i, j)) - scale * mode(self, i, j));
            worst = error > worst || isnan(error) ? error : worst;
        }
    }
    double scratch = 0;
    fc_allreduce(self->world, &(fc_reduction){fc_control(&worst),
                                              fc_control(&scratch),
                                              sizeof worst,
                                              {.kernel = &fc_combine, .option = {FC_MAX}},
                                              true});
    const double rounding_of_a_step = 1e-14;
    return (fc_verdict){worst, worst <= rounding_of_a_step * (double)(chosen->steps + 1)};
}

const fc_workload fc_halo = {.name = "halo",
                             .summary = "a five-point stencil whose ranks exchange their edges",
                             .settings = table,
                             .settings_bytes = sizeof(settings),
                             .ranks_key = "grid",
                             .size_key = "n",
                             .activities = (const char *const[]){"exchange", "sweep", NULL},
                             .plan = plan,
                             .memory = memory,
                             .prepare = prepare,
                             .run = run,
                             .fill = fill,
                             .check = check,
                             .check_name = "deviation"};
