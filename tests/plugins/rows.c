/* A plug-in that vouches for the rows of its grid, and keeps or breaks that promise in one way. */
#include <flopcast/flopcast.h>
#include <flopcast/kernels.h>

enum {
    RING,
    LONG_WORK,
    VALUES,
    SUM,
    PIPELINE,
    ANY_SOURCE,
    PROBE,
    DIAGONAL,
    SPLIT,
    GATHER,
    MISPLACED,
    REMAINDER
};
static const char *const patterns[] = {"ring",       "long_work", "values",   "sum",   "pipeline",
                                       "any_source", "probe",     "diagonal", "split", "gather",
                                       "misplaced",  "remainder", NULL};

typedef struct {
    fc_grid grid;
    int64_t pattern, bytes, steps;
    double work_s;
} settings;

static const fc_setting table[] = {
    {"grid", FC_GRID, offsetof(settings, grid), "8x8", 0, 0, "the process grid"},
    {"pattern", FC_CHOICE, offsetof(settings, pattern), "ring", 0, 0, "what a step does", patterns},
    {"bytes", FC_BYTES, offsetof(settings, bytes), "1000", 8, 1e9, "the size of a message"},
    {"steps", FC_COUNT, offsetof(settings, steps), "20", 1, 1e6, "the number of steps"},
    {"work", FC_NUMBER, offsetof(settings, work_s), "0.01", 0, 1e3, "the seconds of work in a step"},
    {0},
};

typedef struct {
    const settings *chosen;
    fc_rank *rank;
    fc_grid_lines lines;
    fc_data out, in;
} state;

/* It claims to be large, so that it is not simulated exactly for being small. */
static fc_demand plan(void *given, fc_room room) {
    const settings *chosen = given;
    return (fc_demand){.ranks = chosen->grid.rows * chosen->grid.columns,
                       .repetitions = 1,
                       .events = 2e6,
                       .accelerator_use = FC_ON_CORES};
}

static double memory(const void *given, int rank) {
    return 0;
}

static fc_grid_position position_of(const void *given, int world_rank) {
    int columns = (int)((const settings *)given)->grid.columns;
    return (fc_grid_position){world_rank / columns, world_rank % columns};
}

static void *prepare(fc_rank *rank, const void *given) {
    const settings *chosen = given;
    const fc_comm *world = fc_world(rank);
    int me = chosen->pattern == MISPLACED ? world->size - 1 - world->me : world->me;
    state *self = fc_alloc(rank, sizeof *self);
    *self = (state){chosen, rank, fc_grid_split(rank, position_of(given, me)),
                    fc_bulk(rank, chosen->bytes * world->size), fc_bulk(rank, chosen->bytes)};
    if (chosen->pattern == SPLIT)
        fc_comm_split(world, 0, world->me);
    return self;
}

static void shift(const fc_comm *comm, int ahead, bool from_any, fc_data out, fc_data in, int64_t bytes) {
    int from = from_any ? FC_ANY_SOURCE : (comm->me + comm->size - ahead) % comm->size;
    fc_request *incoming = fc_irecv(comm, from, 0, in, bytes);
    fc_send(comm, (comm->me + ahead) % comm->size, 0, out, bytes);
    fc_wait(comm->rank, incoming);
}

/* Every second row works twice as long. */
static void work_unevenly(const state *self) {
    bool is_long = fc_is_stand_in(self->rank) || self->lines.column.me % 2;
    fc_mean_share(self->rank, 0.75);
    fc_spend(self->rank, self->chosen->work_s * (is_long ? 2 : 1));
    fc_mean_share(self->rank, 1);
}

/* Returns a factor on the step's work. */
static double pass_values(const state *self) {
    double value = self->lines.row.me + 1;
    double other = 0;
    if (self->chosen->pattern == VALUES) {
        shift(&self->lines.column, 1, false, fc_control(&value), fc_control(&other), sizeof value);
        return other;
    }
    fc_allreduce(fc_world(self->rank), &(fc_reduction){fc_control(&value),
                                                       fc_control(&other),
                                                       sizeof value,
                                                       {&fc_combine, 1, .option = {FC_SUM}}});
    return value / 100;
}

static void communicate(const state *self) {
    const fc_comm *column = &self->lines.column;
    int64_t pattern = self->chosen->pattern;
    int64_t bytes = self->chosen->bytes;
    if (pattern == PIPELINE && column->me > 0)
        fc_recv(column, column->me - 1, 0, self->in, bytes);
    if (pattern == PIPELINE && column->me + 1 < column->size)
        fc_send(column, column->me + 1, 0, self->out, bytes);
    if (pattern == PROBE)
        fc_probe(column, 0, 1);
    if (pattern == DIAGONAL)
        shift(fc_world(self->rank), self->lines.row.size + 1, false, self->out, self->in, bytes);
    else if (pattern == GATHER)
        fc_allgather(column, fc_control(fc_alloc(self->rank, (size_t)column->size)), 1);
    else if (pattern != PIPELINE)
        shift(column, 1, pattern == ANY_SOURCE, self->out, self->in, bytes);
}

static void run(void *prepared) {
    const state *self = prepared;
    int64_t pattern = self->chosen->pattern;
    for (fc_loop step = fc_loop_over(self->rank, self->chosen->steps, 1); fc_loop_next(&step);) {
        fc_activity(self->rank, 1);
        double factor = pattern == VALUES || pattern == SUM ? pass_values(self) : 1;
        factor += pattern == REMAINDER && self->lines.column.me == self->lines.column.size - 1;
        communicate(self);
        fc_activity(self->rank, 0);
        if (pattern == LONG_WORK)
            work_unevenly(self);
        else
            fc_spend(self->rank, factor * self->chosen->work_s);
    }
}

static const fc_workload rows = {.name = "rows",
                                 .summary = "a grid whose rows are said to do the same",
                                 .settings = table,
                                 .settings_bytes = sizeof(settings),
                                 .ranks_key = "grid",
                                 .activities = (const char *const[]){"work", "exchange", NULL},
                                 .plan = plan,
                                 .memory = memory,
                                 .prepare = prepare,
                                 .run = run,
                                 .symmetry = &(const fc_symmetry){position_of, .wraps = true}};

FC_PLUGIN(rows);
