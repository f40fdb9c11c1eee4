/* Where the two halves run, and the steps that join them. The Cluster is a platform's first module, and the
 * Booster its last. */
#include "workloads/pic/pic.h"

#include "flopcast/helpers.h"
#include "flopcast/tuning.h"
#include "workloads/workloads.h"

#include <math.h>

enum { CLUSTER, BOOSTER, SPLIT };
enum { DEPOSIT, SOLVE, PUSH };
enum { FIELD_ENERGY, CHARGE, KINETIC_ENERGY, FIGURES };

#define AT(field) offsetof(fc_pic_settings, field)
static const fc_setting table[] = {
    {"placement", FC_CHOICE, AT(placement), "split", 0, 0,
     "where the code runs (split puts the field solver on the Cluster and the particles on the Booster)",
     (const char *const[]){"cluster", "booster", "split", NULL}},
    {"n", FC_COUNT, AT(rows), FC_OPTIONAL, 2, 1e6,
     "the rows of cells; by default 8 per node of the largest module, but from 128 to 4,096", NULL},
    {"columns", FC_COUNT, AT(columns), FC_OPTIONAL, 2, 1e6, "the columns of cells; by default n", NULL},
    {"particles", FC_COUNT, AT(in_a_cell), "64", 1, 1e5, "particles per cell", NULL},
    {"steps", FC_COUNT, AT(steps), "100", 1, 1e5, "the number of time steps", NULL},
    {"iterations", FC_COUNT, AT(iterations), "40", 1, 1e5, "field solver iterations per step", NULL},
    {"cluster_nodes", FC_COUNT, AT(cluster_nodes), FC_OPTIONAL, 0, 1e6,
     "Cluster nodes to use; by default all, or as nodes and ratio imply", NULL},
    {"booster_nodes", FC_COUNT, AT(booster_nodes), FC_OPTIONAL, 0, 1e6,
     "Booster nodes to use; by default all, or as nodes and ratio imply", NULL},
    {"nodes", FC_COUNT, AT(nodes), FC_OPTIONAL, 0, 1e6, "the most nodes to use in total", NULL},
    {"ratio", FC_NUMBER, AT(ratio), FC_OPTIONAL, 0, 1e6,
     "Booster nodes per Cluster node in a split run; by default the machine's own ratio", NULL},
    {0},
};

typedef struct {
    fc_slab slab;
    fc_mover mover;
    bool solves, moves;
    double *history, *scratch; /* FIGURES for each step */
} state;

static int64_t within(double wanted, int64_t most) {
    return (int64_t)fmax(1, fmin(round(wanted), (double)most));
}

/* On a machine of one module the two halves divide its nodes. */
static void choose_nodes(fc_pic_settings *chosen, int64_t cluster, int64_t booster, bool one_module) {
    double all = (double)(one_module ? cluster : cluster + booster);
    double nodes = chosen->nodes > 0 ? fmin((double)chosen->nodes, all) : all;
    double ratio = chosen->ratio > 0 ? chosen->ratio : (double)booster / (double)cluster;
    bool split = chosen->placement == SPLIT;
    if (chosen->cluster_nodes == 0 && chosen->placement != BOOSTER)
        chosen->cluster_nodes = within(split ? fmin(nodes / (1 + ratio), nodes - 1) : nodes, cluster);
    if (chosen->booster_nodes == 0 && chosen->placement != CLUSTER)
        chosen->booster_nodes = within(split ? nodes - (double)chosen->cluster_nodes : nodes, booster);
    chosen->ratio = split ? chosen->ratio : 0;
}

static fc_demand plan(void *given, fc_room room) {
    fc_pic_settings *chosen = given;
    int last = room.module_count > 0 ? room.module_count - 1 : 0;
    int64_t cluster = room.module_count > 0 ? room.modules[0].nodes : room.ranks;
    int64_t booster = room.module_count > 0 ? room.modules[last].nodes : room.ranks;
    /* Nodes without accelerators would hold up those with. */
    if (room.module_count > 1 && room.modules[last].accelerated_nodes > 0)
        booster = room.modules[last].accelerated_nodes;
    choose_nodes(chosen, cluster, booster, room.module_count == 1);
    fc_part on_cluster = {"fields", NULL, "cluster_nodes", 0, chosen->cluster_nodes};
    fc_part on_booster = {"particles",           NULL,
                          "booster_nodes",       last,
                          chosen->booster_nodes, .spawned = chosen->placement == SPLIT};
    if (chosen->placement != CLUSTER)
        fc_part_accelerate(&on_booster, &room);
    if (chosen->placement != BOOSTER)
        fc_part_accelerate(&on_cluster, &room);
    chosen->parts[0] = chosen->placement == BOOSTER ? on_booster : on_cluster;
    chosen->parts[1] = on_booster;
    int parts = chosen->placement == SPLIT ? 2 : 1;
    chosen->parts[0].name = parts == 1 ? "fields and particles" : "fields";
    double most_ranks = fmax((double)chosen->parts[0].ranks, parts == 2 ? (double)chosen->parts[1].ranks : 0);
    if (chosen->rows == 0)
        chosen->rows =
            (int64_t)fmax(fmax(128, fmin(4096, 8 * fmax((double)cluster, (double)booster))), most_ranks);
    chosen->columns = chosen->columns > 0 ? chosen->columns : chosen->rows;
    double solver_ranks = (double)chosen->parts[0].ranks;
    double events = solver_ranks * (double)chosen->iterations * (4 + log2(solver_ranks)) + 12 * most_ranks;
    return (fc_demand){.repetitions = 1,
                       .events = events * (double)chosen->steps,
                       .events_a_step = events,
                       .parts = chosen->parts,
                       .part_count = parts,
                       .refusal =
                           (double)chosen->rows < most_ranks ? "n: each rank needs a row of cells" : NULL};
}

static double memory(const void *given, int world_rank) {
    const fc_pic_settings *chosen = given;
    bool solves = world_rank < chosen->parts[0].ranks;
    int64_t rows = (chosen->rows - 1) / chosen->parts[!solves].ranks + 1;
    return (double)fc_doubles(chosen->columns * (rows + 2)) * (solves ? FC_FIELDS : 2) +
           (solves && chosen->placement == SPLIT ? 0 : fc_mover_bytes(chosen, rows));
}

/* The slabs are a single process column. */
static fc_grid_position position_of(const void *given, int world_rank) {
    return (fc_grid_position){world_rank, 0};
}

static void *prepare(fc_rank *rank, const void *given) {
    const fc_pic_settings *chosen = given;
    const fc_comm *world = fc_world(rank);
    int place = fc_is_stand_in(rank) ? world->size - 1 : world->me; /* the last has as many rows as any */
    int64_t first = fc_share_start(chosen->rows, place, world->size);
    int64_t rows = fc_share_length(chosen->rows, place, world->size);
    bool solves = !fc_parents(rank);
    size_t history_bytes = sizeof(double) * FIGURES * (size_t)chosen->steps;
    state *self = fc_alloc(rank, sizeof *self);
    *self = (state){{world, chosen, first, rows,
                     fc_bulk(rank, fc_doubles((rows + 2) * chosen->columns * (solves ? FC_FIELDS : 2)))},
                    .solves = solves,
                    !solves || chosen->placement != SPLIT,
                    fc_alloc(rank, history_bytes),
                    fc_alloc(rank, history_bytes)};
    if (self->moves)
        self->mover = fc_mover_new(&self->slab);
    return self;
}

/* The charge goes to the Cluster, and the potential to the Booster. */
static void exchange(const state *self, const fc_comm *other_side, int field) {
    const fc_slab *slab = &self->slab;
    fc_activity(slab->comm->rank, FC_PIC_IN_EXCHANGE);
    if (other_side)
        fc_shares_move(&(fc_shares){other_side, slab->comm->size, field, slab->settings->rows,
                                    fc_doubles(slab->settings->columns), fc_slab_row(slab, field, 0)},
                       self->solves == (field == FC_PHI));
}

static void gather_history(const state *self, const fc_comm *other_side) {
    const fc_comm *world = self->slab.comm;
    int64_t values = FIGURES * self->slab.settings->steps;
    fc_reduction sum = {fc_control(self->history),
                        fc_control(self->scratch),
                        fc_doubles(values),
                        {&fc_combine, values, .a = fc_control(self->scratch), .c = fc_control(self->history),
                         .option = {FC_SUM}}};
    fc_reduce(world, 0, &sum);
    if (other_side && world->me == 0 && !self->solves) {
        fc_send(other_side, 0, FC_FIELDS, sum.data, sum.bytes);
    } else if (other_side && world->me == 0) {
        fc_recv(other_side, 0, FC_FIELDS, sum.scratch, sum.bytes);
        fc_compute(world->rank, &sum.combine);
    }
}

/* In a split run, a rank skips the stages of the other half. */
static void run_stage(state *self, int stage, double *figures) {
    const fc_comm *world = self->slab.comm;
    double mean_rows = (double)self->slab.settings->rows / world->size;
    fc_stage(world->rank, stage);
    fc_mean_share(world->rank, fmin(mean_rows / (double)self->slab.rows, 1));
    if (stage == DEPOSIT && self->moves)
        fc_mover_deposit(&self->mover);
    else if (stage == SOLVE && self->solves)
        fc_solve_fields(&self->slab, figures);
    else if (stage == PUSH && self->moves)
        figures[KINETIC_ENERGY] = fc_mover_push(&self->mover);
    fc_mean_share(world->rank, 1);
}

static void run_alone(void *prepared, int stage) {
    run_stage(prepared, stage, (double[FIGURES]){0});
}

static void run(void *prepared) {
    state *self = prepared;
    const fc_comm *world = self->slab.comm;
    fc_activity(world->rank, FC_PIC_IN_SPAWN);
    fc_comm children = self->moves ? (fc_comm){0} : fc_spawn(world, 1);
    const fc_comm *other_side = self->moves ? fc_parents(world->rank) : &children;
    if (self->moves)
        fc_mover_load(&self->mover);
    for (fc_loop step = fc_loop_vouched(world->rank, self->slab.settings->steps, 1, FC_STEPS_ALIKE);
         fc_loop_next(&step);) {
        double *figures = self->history + FIGURES * step.ordinal;
        run_stage(self, DEPOSIT, figures);
        exchange(self, other_side, FC_RHO);
        run_stage(self, SOLVE, figures);
        exchange(self, other_side, FC_PHI);
        run_stage(self, PUSH, figures);
    }
    gather_history(self, other_side);
    fc_activity(world->rank, FC_PIC_IN_SPAWN);
    if (!self->moves)
        fc_release(world, &children);
}

static fc_verdict check(void *prepared) {
    const double most_drift = 0.02;
    const double most_lost_charge = 1e-10;
    const state *self = prepared;
    const fc_pic_settings *chosen = self->slab.settings;
    const double *last = self->history + FIGURES * (chosen->steps - 1);
    double first_energy = self->history[FIELD_ENERGY] + self->history[KINETIC_ENERGY];
    double drift = 0;
    double lost = 0;
    for (const double *figures = self->history; figures <= last; figures += FIGURES) {
        drift = fc_worse(drift, fabs((figures[FIELD_ENERGY] + figures[KINETIC_ENERGY]) / first_energy - 1));
        lost = fc_worse(lost, fabs(figures[CHARGE] / (double)(chosen->rows * chosen->columns) - 1));
    }
    return (fc_verdict){drift,
                        drift <= most_drift && lost <= most_lost_charge,
                        {{"charge_error", lost},
                         {"field_energy", last[FIELD_ENERGY]},
                         {"kinetic_energy", last[KINETIC_ENERGY]}}};
}

const fc_workload fc_pic = {
    .name = "pic",
    .summary = "a particle-in-cell code that runs on a Cluster, a Booster or both",
    .settings = table,
    .settings_bytes = sizeof(fc_pic_settings),
    .size_key = "n",
    .activities = (const char *const[]){"fields", "particles", "exchange", "spawn", NULL},
    .placement = FC_IN_PARTS,
    .kernels = (const fc_kernel *const[]){&fc_load_particles, &fc_deposit, &fc_push, &fc_helmholtz,
                                          &fc_cg_update, NULL},
    .search = &(const fc_search){FC_KEYS("cluster_nodes", "booster_nodes", "nodes"), .ignores_seed = true},
    .plan = plan,
    .memory = memory,
    .tuning = (const char *const[]){"ratio=1,2,3,5,7,15", "placement=cluster,booster,split", NULL},
    .prepare = prepare,
    .run = run,
    .stages = (const char *const[]){"deposit", "solve", "push", NULL},
    .stage = run_alone,
    .probed = "steps=1 placement=cluster cluster_nodes=0 booster_nodes=0",
    .check = check,
    .check_name = "energy_drift",
    .symmetry = &(const fc_symmetry){position_of, .wraps = true, .vouched = true}};
