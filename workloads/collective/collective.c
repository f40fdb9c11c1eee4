/* A benchmark of one of the runtime's collectives. */
#include "workloads/collective/collective.h"

#include "flopcast/kernels.h"
#include "flopcast/tuning.h"
#include "workloads/workloads.h"

typedef fc_collective_settings settings;

static const char by_the_rules[] = "auto";

static const fc_setting table[] = {
    {"op", FC_CHOICE, offsetof(settings, op), "allreduce", 0, 0, "the operation", fc_operation_names},
    {"bytes", FC_BYTES, offsetof(settings, bytes), "8", 0, 0x1p40,
     "the size of the vector, or of the piece that a rank has for or gets from each other; reductions round "
     "it "
     "up to whole doubles",
     NULL},
    {"ranks", FC_COUNT, offsetof(settings, ranks), FC_OPTIONAL, 1, 1e9,
     "the number of ranks; by default all, up to 1,024", NULL},
    {"calls", FC_COUNT, offsetof(settings, calls), "1", 1, 1e6, "back-to-back calls to average over", NULL},
    {"algorithm", FC_TEXT, offsetof(settings, algorithm), by_the_rules, 0, 0,
     "the algorithm to use; auto leaves it to the library's rules", NULL},
    {"pieces", FC_CHOICE, offsetof(settings, pieces), FC_OPTIONAL, 0, 0,
     "uneven: MPI's v form, with pieces of 0, 1 and 2 times `bytes` in turn",
     (const char *const[]){"even", "uneven", NULL}},
    {"overlap", FC_SECONDS, offsetof(settings, overlap_s), FC_OPTIONAL, 0, 1e3,
     "start each call without blocking, and compute this long before waiting for it", NULL},
    {0},
};

enum { MOST_DEFAULT_RANKS = 1024 };

static int64_t piece_bytes(const settings *chosen) {
    return fc_reduces((fc_collective_operation)chosen->op) ? fc_doubles((chosen->bytes + 7) / 8)
           : chosen->op == FC_COLLECTIVE_BARRIER           ? 0
                                                           : chosen->bytes;
}

static int64_t pieces_of(const settings *chosen, int rank) {
    bool rooted = chosen->op == FC_COLLECTIVE_GATHER || chosen->op == FC_COLLECTIVE_SCATTER;
    return chosen->op == FC_COLLECTIVE_NEIGHBOURS                                         ? 2
           : fc_has_pieces((fc_collective_operation)chosen->op) && (!rooted || rank == 0) ? chosen->ranks
                                                                                          : 1;
}

/* Any run of uneven pieces holds at most two more than as many even ones. */
static int64_t buffer_bytes(const settings *chosen, int rank) {
    return piece_bytes(chosen) * (pieces_of(chosen, rank) + (chosen->pieces == FC_UNEVEN_PIECES ? 2 : 0));
}

static bool has_second_buffer(const settings *chosen) {
    return fc_reduces((fc_collective_operation)chosen->op) || chosen->op == FC_COLLECTIVE_ALLTOALL ||
           chosen->op == FC_COLLECTIVE_NEIGHBOURS;
}

/* As nccl-tests defines it: what crosses the busiest link under the best algorithm. */
static double bus_bytes(const settings *chosen) {
    double ranks = (double)chosen->ranks;
    double bytes = (double)piece_bytes(chosen);
    if (chosen->op == FC_COLLECTIVE_ALLREDUCE)
        return 2 * bytes * (ranks - 1) / ranks;
    if (chosen->op == FC_COLLECTIVE_NEIGHBOURS)
        return 2 * bytes;
    return fc_has_pieces((fc_collective_operation)chosen->op) ? bytes * (ranks - 1) : bytes * (ranks > 1);
}

static const char *algorithm_at(const settings *chosen, int index) {
    return fc_collective_algorithm((fc_collective_operation)chosen->op, chosen->pieces == FC_UNEVEN_PIECES,
                                   index);
}

/* NULL if the rules choose. */
static const char *forced_name(const settings *chosen) {
    return g_str_equal(chosen->algorithm, by_the_rules) ? NULL : chosen->algorithm;
}

static const char *refusal_of(settings *chosen) {
    fc_collective_operation op = (fc_collective_operation)chosen->op;
    bool uneven = chosen->pieces == FC_UNEVEN_PIECES;
    bool known = !forced_name(chosen);
    g_autoptr(GString) names = g_string_new(by_the_rules);
    for (int i = 0; algorithm_at(chosen, i); i++) {
        g_string_append_printf(names, ", %s", algorithm_at(chosen, i));
        known |= g_str_equal(chosen->algorithm, algorithm_at(chosen, i));
    }
    if (uneven && !fc_has_pieces(op))
        g_snprintf(chosen->refusal, sizeof chosen->refusal, "pieces: %s has none", fc_operation_names[op]);
    else if (!known)
        g_snprintf(chosen->refusal, sizeof chosen->refusal,
                   "algorithm: %s%s has no '%.40s'; expected one of %s", uneven ? "uneven " : "",
                   fc_operation_names[op], chosen->algorithm, names->str);
    else
        return NULL;
    return chosen->refusal;
}

static fc_effort effort_of(const settings *chosen) {
    return (fc_effort){.events = (double)chosen->calls * (double)chosen->ranks,
                       .collectives = (double)chosen->calls,
                       .operation = (fc_collective_operation)chosen->op,
                       .bytes = piece_bytes(chosen),
                       .algorithm = chosen->pieces == FC_UNEVEN_PIECES ? NULL : forced_name(chosen),
                       .nonblocking = chosen->overlap_s > 0};
}

/* Messages that all contend cost as much as a thousand events each. */
static fc_demand plan(void *given, fc_room room) {
    enum { MANY_RANKS = 32, EVENTS_A_PAIR = 1000 };
    settings *chosen = given;
    if (chosen->ranks == 0)
        chosen->ranks = MIN(room.ranks, MOST_DEFAULT_RANKS);
    double ranks = (double)chosen->ranks;
    return (fc_demand){.ranks = chosen->ranks,
                       .repetitions = (double)chosen->calls,
                       .events =
                           (double)chosen->calls * ranks * ranks * (ranks >= MANY_RANKS ? EVENTS_A_PAIR : 1),
                       .refusal = refusal_of(chosen),
                       .times_collective = true,
                       .bus_bytes = bus_bytes(chosen),
                       .effort = effort_of(chosen)};
}

static double memory(const void *chosen, int world_rank) {
    const settings *own = chosen;
    return (double)piece_bytes(own) * (double)(pieces_of(own, world_rank) + 2 * own->pieces) *
           (has_second_buffer(own) ? 2 : 1);
}

/* Piece i has (i + turn) mod 3 times the usual size. */
static const int64_t *uneven_starts(fc_rank *rank, const settings *chosen, int turn) {
    int64_t pieces = pieces_of(chosen, fc_world(rank)->me);
    int64_t *starts = fc_alloc(rank, sizeof *starts * (size_t)(pieces + 1));
    for (int64_t piece = 0; piece < pieces; piece++)
        starts[piece + 1] = starts[piece] + (piece + turn) % 3 * piece_bytes(chosen);
    return starts;
}

/* Two ranks of an alltoall have equal pieces for each other. All send more to their second neighbour. */
static void make_uneven(fc_collective_state *self, fc_rank *rank) {
    fc_collective_call *call = &self->call;
    int me = self->world->me;
    int turn = call->operation == FC_COLLECTIVE_ALLTOALL ? me : call->operation == FC_COLLECTIVE_NEIGHBOURS;
    call->uneven = true;
    call->starts = call->other_starts = uneven_starts(rank, self->settings, turn);
    if (fc_is_rooted(call->operation))
        call->bytes *= me % 3;
}

static void *prepare(fc_rank *rank, const void *given) {
    const settings *chosen = given;
    const fc_comm *world = fc_world(rank);
    fc_collective_state *self = fc_alloc(rank, sizeof *self);
    int64_t bytes = buffer_bytes(chosen, world->me);
    int below = (world->me + world->size - 1) % world->size;
    int above = (world->me + 1) % world->size;
    *self = (fc_collective_state){chosen,
                                  world,
                                  {(fc_collective_operation)chosen->op,
                                   0,
                                   fc_bulk(rank, bytes),
                                   fc_bulk(rank, has_second_buffer(chosen) ? bytes : 0),
                                   piece_bytes(chosen),
                                   {.kernel = &fc_combine, .option = {FC_SUM}},
                                   true,
                                   .algorithm = forced_name(chosen)},
                                  {below, above, below}};
    if (chosen->op == FC_COLLECTIVE_NEIGHBOURS) {
        self->call.to = (fc_neighbours){self->neighbours, 2};
        self->call.from = (fc_neighbours){self->neighbours + 1, 2};
    }
    if (chosen->pieces == FC_UNEVEN_PIECES)
        make_uneven(self, rank);
    return self;
}

/* The computing is cut into stretches, between which the collective advances. An MPI program tests now and
 * then, but a GPU library goes on by itself. */
void fc_collective_call_once(const fc_collective_state *self) {
    enum { ON_HOSTS = 16, ON_GPUS = 1024 };
    if (self->settings->overlap_s == 0) {
        fc_collect(self->world, &self->call);
        return;
    }
    int left = self->call.data.memory == FC_IN_ACCELERATOR ? ON_GPUS : ON_HOSTS;
    double stretch_s = self->settings->overlap_s / left;
    fc_pending *pending = fc_collect_start(self->world, &self->call);
    for (; left > 0 && !fc_collect_test(pending); left--)
        fc_spend(self->world->rank, stretch_s);
    fc_spend(self->world->rank, left * stretch_s);
    fc_collect_wait(pending);
}

static void run(void *prepared) {
    const fc_collective_state *self = prepared;
    for (fc_loop call = fc_loop_vouched(self->world->rank, self->settings->calls, 1, FC_STEPS_ALIKE);
         fc_loop_next(&call);)
        fc_collective_call_once(self);
}

static void propose_algorithms(const fc_job_setup *setup, FILE *out) {
    const settings *chosen = setup->settings;
    (void)fprintf(out, "algorithm=%s\n", by_the_rules);
    for (int i = 0; algorithm_at(chosen, i); i++)
        if (!g_str_equal(algorithm_at(chosen, i),
                         "binary_exchange")) /* Linpack's own, which no library has */
            (void)fprintf(out, "algorithm=%s\n", algorithm_at(chosen, i));
}

const fc_workload fc_collective = {
    .name = "collective",
    .summary = "the time of one collective operation, until its last rank finishes",
    .settings = table,
    .settings_bytes = sizeof(settings),
    .ranks_key = "ranks",
    .size_key = "bytes",
    .activities = (const char *const[]){"collective", NULL},
    .tuning = FC_KEYS("algorithm=any"),
    .search =
        &(const fc_search){.ignores_seed = true,
                           .size_tuning_key = "algorithm",
                           .neighbours = (const fc_named_writer[]){{"algorithm", propose_algorithms}, {0}}},
    .plan = plan,
    .memory = memory,
    .prepare = prepare,
    .run = run,
    .check = fc_collective_check,
    .check_name = "wrong_values"};
