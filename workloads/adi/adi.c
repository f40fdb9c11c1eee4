/* The alternating-direction solver as a workload, and the manufactured solution that checks it. */
#include "workloads/adi/adi.h"

#include "flopcast/helpers.h"
#include "flopcast/tuning.h"
#include "workloads/workloads.h"

#include <math.h>

static const fc_setting table[] = {
    {"n", FC_COUNT, offsetof(fc_adi_settings, n), FC_OPTIONAL, 1, 1e5,
     "cells along one side of the cube; by default 64, or 4 per rank along a side if that is more", NULL},
    {"grid", FC_GRID, offsetof(fc_adi_settings, grid), FC_OPTIONAL, 0, 0,
     "the process grid along y and z, PxQ; by default nearly square, using all ranks", NULL},
    {"steps", FC_COUNT, offsetof(fc_adi_settings, steps), "100", 1, 1e9, "the number of time steps", NULL},
    {0},
};

static const char *const stages[] = {"faces", "rhs", "x_solve", "y_solve", "z_solve", "add", NULL};

static fc_demand plan(void *given, fc_room room) {
    fc_adi_settings *chosen = given;
    if (chosen->grid.rows == 0)
        chosen->grid = fc_squarest_grid(room.ranks, chosen->n > 0 ? (fc_grid){chosen->n, chosen->n}
                                                                  : (fc_grid){room.ranks, room.ranks});
    int64_t longest = chosen->grid.rows > chosen->grid.columns ? chosen->grid.rows : chosen->grid.columns;
    if (chosen->n == 0)
        chosen->n = longest > 16 ? 4 * longest : 64;
    double n = (double)chosen->n;
    double flops = fc_adi_rhs.flops(n, n, n) + 3 * fc_adi_x.flops(n, n, n) + fc_adi_add.flops(n, n, n);
    const double events_of_a_rank = 150;
    int64_t ranks = chosen->grid.rows * chosen->grid.columns;
    return (fc_demand){.ranks = ranks,
                       .flops = flops * (double)chosen->steps,
                       .repetitions = 1,
                       .events = events_of_a_rank * (double)ranks * (double)chosen->steps,
                       .events_a_step = events_of_a_rank * (double)ranks,
                       .refusal = longest > chosen->n
                                      ? "the grid has more ranks along a side than the cube has cells"
                                      : NULL};
}

static fc_grid_position position_of(const void *given, int world_rank) {
    int columns = (int)((const fc_adi_settings *)given)->grid.columns;
    return (fc_grid_position){world_rank / columns, world_rank % columns};
}

static double memory(const void *given, int world_rank) {
    const fc_adi_settings *chosen = given;
    int p = (int)chosen->grid.rows;
    int q = (int)chosen->grid.columns;
    return 3.0 * (double)fc_doubles(FC_ADI_FIELDS * (chosen->n + 2)) *
           (double)(fc_share_length(chosen->n, world_rank / q, p) + 2) *
           (double)(fc_share_length(chosen->n, world_rank % q, q) + 2);
}

static fc_data field(const fc_adi_box *box) {
    const fc_adi_axis *z = &box->axes[1];
    return fc_skip(fc_bulk(box->rank, fc_doubles(z->stride * (z->count + 2))),
                   fc_doubles(z->stride + box->axes[0].stride + FC_ADI_FIELDS));
}

static void *prepare(fc_rank *rank, const void *given) {
    const fc_adi_settings *chosen = given;
    fc_grid_lines lines = fc_grid_split(rank, position_of(chosen, fc_world(rank)->me));
    fc_adi_box *box = fc_alloc(rank, sizeof *box);
    *box = (fc_adi_box){chosen, rank, .factors = fc_bulk(rank, fc_doubles(2 * chosen->n))};
    for (int axis = 0; axis < 2; axis++) {
        fc_comm line = axis ? lines.row : lines.column;
        int place = axis == 0 && fc_is_stand_in(rank) ? line.size - 1 : line.me; /* as long as any */
        box->axes[axis] = (fc_adi_axis){
            line, fc_share_start(chosen->n, place, line.size), fc_share_length(chosen->n, place, line.size),
            axis ? box->axes[0].stride * (box->axes[0].count + 2) : FC_ADI_FIELDS * (chosen->n + 2)};
    }
    fc_data *buffers[] = {&box->out, &box->in, &box->boundary};
    fc_data *fields[] = {&box->u, &box->rhs, &box->forcing};
    int64_t row = FC_ADI_FIELDS * chosen->n;
    for (int i = 0; i < 3; i++) {
        *buffers[i] = fc_matrix(
            fc_bulk(rank, fc_doubles(row * box->axes[box->axes[1].count > box->axes[0].count].count)), row);
        *fields[i] = field(box);
    }
    return box;
}

static void run(void *prepared) {
    const fc_adi_box *box = prepared;
    for (fc_loop step = fc_loop_vouched(box->rank, box->settings->steps, 1, FC_STEPS_ALIKE);
         fc_loop_next(&step);)
        for (int stage = 0; stage < FC_ADI_STAGES; stage++)
            fc_adi_stage(prepared, stage);
}

/* ---- The manufactured solution ----
 * Field f tends to (f + 1) x(1-x) y(1-y) z(1-z), whose second differences are exact. It starts from that plus
 * the cube's lowest mode, which each step only scales. */

int64_t fc_adi_step(const fc_adi_settings *settings) {
    const int64_t about_a_five_hundredth = 2048;
    return about_a_five_hundredth * (settings->n + 1) * (settings->n + 1);
}

static double ratio_of(const fc_adi_settings *settings) {
    return (double)fc_adi_step(settings) * 0x1p-20;
}

typedef struct {
    double bump, mode; /* x(1-x) and sin(pi x) */
} shape;

static shape shape_at(const fc_adi_box *box, int64_t cell) {
    double x = (double)(cell + 1) / (double)(box->settings->n + 1);
    return (shape){x * (1 - x), sin(M_PI * x)};
}

/* Returns how far the fields are from the solution with so much of the mode left, to which it may set them
 * first. */
static double visit(const fc_adi_box *box, double left, bool setting) {
    int64_t n = box->settings->n;
    shape *xs = fc_alloc(box->rank, sizeof *xs * (size_t)n);
    double step_s = ratio_of(box->settings) / (double)((n + 1) * (n + 1));
    double worst = 0;
    for (int64_t x = 0; x < n; x++)
        xs[x] = shape_at(box, x);
    for (int64_t line = 0; line < box->axes[0].count * box->axes[1].count; line++) {
        int64_t places[2] = {line % box->axes[0].count, line / box->axes[0].count};
        shape y = xs[box->axes[0].first + places[0]];
        shape z = xs[box->axes[1].first + places[1]];
        int64_t start = places[0] * box->axes[0].stride + places[1] * box->axes[1].stride;
        double *u = (double *)fc_address(box->u) + start;
        double *forcing = (double *)fc_address(box->forcing) + start;
        for (int64_t i = 0; i < FC_ADI_FIELDS * n; i++) {
            shape x = xs[i / FC_ADI_FIELDS];
            double height = (double)(i % FC_ADI_FIELDS + 1);
            double expected = height * x.bump * y.bump * z.bump + left * x.mode * y.mode * z.mode;
            u[i] = setting ? expected : u[i];
            forcing[i] = step_s * 2 * height * (x.bump * y.bump + y.bump * z.bump + z.bump * x.bump);
            worst = fc_worse(worst, fabs(u[i] - expected));
        }
    }
    return worst;
}

static void fill(void *prepared) {
    const fc_adi_box *box = prepared;
    double ratio = ratio_of(box->settings);
    double *factors = fc_address(box->factors);
    for (int64_t i = 0; i < box->settings->n; i++) {
        factors[2 * i] = 1 / (1 + 2 * ratio - (i > 0 ? ratio * factors[2 * i - 1] : 0));
        factors[2 * i + 1] = ratio * factors[2 * i];
    }
    visit(box, 1, true);
}

static fc_verdict check(void *prepared) {
    const fc_adi_box *box = prepared;
    double decay = ratio_of(box->settings) * (2 - 2 * cos(M_PI / (double)(box->settings->n + 1)));
    double worst =
        fc_greatest(fc_world(box->rank),
                    visit(box, pow(1 - 3 * decay / pow(1 + decay, 3), (double)box->settings->steps), false));
    const double rounding = 1e-11;
    return (fc_verdict){worst, worst <= rounding};
}

const fc_workload fc_adi = {
    .name = "adi",
    .summary = "an alternating-direction implicit solver on a cube, structured like NAS SP",
    .settings = table,
    .settings_bytes = sizeof(fc_adi_settings),
    .ranks_key = "grid",
    .size_key = "n",
    .activities = stages,
    .kernels = (const fc_kernel *const[]){&fc_adi_rhs, &fc_adi_x, &fc_adi_y, &fc_adi_z, &fc_adi_add, NULL},
    .search = &(const fc_search){FC_KEYS("grid"), .ignores_seed = true},
    .plan = plan,
    .memory = memory,
    .tuning = (const char *const[]){"grid=any", NULL},
    .prepare = prepare,
    .run = run,
    .stages = stages,
    .stage = fc_adi_stage,
    .probed = "steps=1",
    .fill = fill,
    .check = check,
    .check_name = "deviation",
    .symmetry = &(const fc_symmetry){position_of, .vouched = true}};
