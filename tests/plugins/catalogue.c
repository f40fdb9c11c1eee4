/* Runs every algorithm of every collective on known data, in every form, and stops at the first wrong value.
 */
#include <flopcast/flopcast.h>
#include <flopcast/shared_kernels.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int64_t ranks, longest, on_gpus, chosen;
} settings;

static const fc_setting table[] = {
    {"ranks", FC_COUNT, offsetof(settings, ranks), FC_OPTIONAL, 1, 1e6, "the ranks", NULL},
    {"longest", FC_COUNT, offsetof(settings, longest), "40001", 1, 1e6, "the doubles of a long vector", NULL},
    {"on_gpus", FC_COUNT, offsetof(settings, on_gpus), "0", 0, 1, "the data counts as an accelerator's",
     NULL},
    {"chosen", FC_COUNT, offsetof(settings, chosen), "0", 0, 1, "only the algorithms that the rules choose",
     NULL},
    {0},
};

typedef struct {
    const settings *settings;
    const fc_comm *comm;
} state;

/* A call and its buffers. Sizes count doubles. */
typedef struct {
    fc_collective_call call;
    double *data, *other;
    int64_t *starts;
    int pieces, neighbours[4];
} trial;

static double value(int rank, int piece, int64_t at) {
    return 1e6 * rank + 1e3 * piece + (double)(at % 997);
}

static bool is(const trial *self, fc_collective_operation operation) {
    return self->call.operation == operation;
}

static bool has_root_pieces(const trial *self) {
    return is(self, FC_COLLECTIVE_GATHER) || is(self, FC_COLLECTIVE_SCATTER);
}

static void set_up(trial *self, const state *on, int64_t count) {
    const fc_comm *comm = on->comm;
    fc_collective_call *call = &self->call;
    bool has_pieces = call->operation >= FC_COLLECTIVE_ALLGATHER && !is(self, FC_COLLECTIVE_SCAN) &&
                      (!has_root_pieces(self) || comm->me == call->root);
    self->pieces = is(self, FC_COLLECTIVE_NEIGHBOURS) ? 2 : has_pieces ? comm->size : 1;
    int turn = is(self, FC_COLLECTIVE_ALLTOALL) || !has_pieces ? comm->me : 0; /* so that both ends agree */
    self->starts = calloc((size_t)self->pieces + 1, sizeof(int64_t));
    for (int piece = 0; piece < self->pieces; piece++)
        self->starts[piece + 1] =
            self->starts[piece] + fc_doubles(call->uneven ? (piece + turn + 1) % 3 * count : count);
    self->data = calloc((size_t)self->starts[self->pieces] + 1, 1);
    self->other = calloc((size_t)self->starts[self->pieces] + 1, 1);
    for (int piece = 0; piece < self->pieces; piece++)
        for (int64_t at = self->starts[piece] / 8; at < self->starts[piece + 1] / 8; at++)
            self->data[at] = value(comm->me, piece, at - self->starts[piece] / 8);
    fc_memory memory = on->settings->on_gpus ? FC_IN_ACCELERATOR : FC_IN_HOST;
    call->data = (fc_data){self->data, .memory = memory};
    call->other = (fc_data){self->other, .memory = memory};
    call->bytes = self->starts[1];
    call->starts = call->other_starts = call->uneven && has_pieces ? self->starts : NULL;
    call->combine = (fc_call){&fc_combine, count, .option = {FC_SUM}};
    for (int i = 0; i < 4; i++)
        self->neighbours[i] = (comm->me + (i < 2 ? 1 + i : 2 * comm->size + 1 - i)) % comm->size;
    call->to = (fc_neighbours){self->neighbours, is(self, FC_COLLECTIVE_NEIGHBOURS) ? 2 : 0};
    call->from = (fc_neighbours){self->neighbours + 2, call->to.count};
}

static double sum(int ranks, int piece, int64_t at) {
    return ranks * (value(0, piece, at) + value(ranks - 1, piece, at)) / 2;
}

/* Negative where the result is not defined. */
static double expected(const trial *self, const fc_comm *comm, int piece, int64_t at) {
    int root = self->call.root;
    switch (self->call.operation) {
    case FC_COLLECTIVE_BCAST:
        return value(root, 0, at);
    case FC_COLLECTIVE_REDUCE:
        return comm->me == root ? sum(comm->size, 0, at) : -1;
    case FC_COLLECTIVE_ALLREDUCE:
        return sum(comm->size, 0, at);
    case FC_COLLECTIVE_ALLGATHER:
        return value(piece, piece, at);
    case FC_COLLECTIVE_ALLTOALL:
        return value(piece, comm->me, at);
    case FC_COLLECTIVE_REDUCE_SCATTER:
        return piece == comm->me ? sum(comm->size, piece, at) : -1;
    case FC_COLLECTIVE_GATHER:
        return comm->me != root ? value(comm->me, 0, at) : value(piece, piece == root ? root : 0, at);
    case FC_COLLECTIVE_SCATTER:
        return value(root, comm->me == root ? piece : comm->me, at);
    case FC_COLLECTIVE_SCAN:
        return sum(comm->me + 1, 0, at);
    case FC_COLLECTIVE_NEIGHBOURS:
        return value(self->call.from.ranks[piece], piece, at);
    default:
        return -1;
    }
}

static void check(trial *self, const fc_comm *comm) {
    const double *result =
        is(self, FC_COLLECTIVE_ALLTOALL) || is(self, FC_COLLECTIVE_NEIGHBOURS) ? self->other : self->data;
    for (int piece = 0; piece < self->pieces; piece++) {
        for (int64_t at = 0; at < (self->starts[piece + 1] - self->starts[piece]) / 8; at++) {
            double due = expected(self, comm, piece, at);
            if (due < 0 || result[self->starts[piece] / 8 + at] == due)
                continue;
            (void)fprintf(stderr, "operation %d by %s, root %d, %s: rank %d is wrong in piece %d at %d\n",
                          (int)self->call.operation,
                          self->call.algorithm ? self->call.algorithm : "the rules", self->call.root,
                          self->call.uneven ? "uneven" : "even", comm->me, piece, (int)at);
            abort();
        }
    }
    free(self->data);
    free(self->other);
    free(self->starts);
}

/* A short call blocks. Then a short and a long one are under way together, and neighbours wait for them in
 * opposite orders. With `chosen`, a blocking call comes before the waits. */
static void try_sizes(const state *on, fc_collective_call call) {
    bool has_pieces = call.operation >= FC_COLLECTIVE_ALLGATHER && call.operation != FC_COLLECTIVE_SCAN;
    int64_t longest =
        call.operation == FC_COLLECTIVE_BARRIER ? 0 : on->settings->longest / (has_pieces ? 4 : 1);
    const int64_t counts[] = {longest > 0, longest, longest % 13, longest / 2};
    trial trials[4];
    fc_pending *pending[2] = {NULL, NULL};
    for (int i = 0; i < 4; i++) {
        trials[i] = (trial){call};
        set_up(&trials[i], on, counts[i]);
        if (i < 2 || on->comm->size >= 32) /* where a non-blocking call would turn the arrays off */
            fc_collect(on->comm, &trials[i].call);
        else
            pending[i - 2] = fc_collect_start(on->comm, &trials[i].call);
    }
    if (on->settings->chosen)
        fc_barrier(on->comm);
    for (int i = 0; i < 2 && pending[i]; i++)
        fc_collect_wait(pending[(on->comm->me + i) % 2]);
    for (int i = 0; i < 4; i++)
        check(&trials[i], on->comm);
}

static void try_forms(const state *on, fc_collective_operation operation, const char *algorithm) {
    bool rooted = operation == FC_COLLECTIVE_BCAST || operation == FC_COLLECTIVE_REDUCE ||
                  operation == FC_COLLECTIVE_GATHER || operation == FC_COLLECTIVE_SCATTER;
    bool has_pieces = operation >= FC_COLLECTIVE_ALLGATHER && operation != FC_COLLECTIVE_SCAN;
    const int roots[] = {0, on->comm->size / 2, on->comm->size - 1};
    for (int i = 0; i < (rooted ? 3 : 1); i++)
        for (int other = 0; other <= 1; other++)
            try_sizes(on, (fc_collective_call){operation, roots[i], .divisible = !other,
                                               .uneven = other && has_pieces, .algorithm = algorithm});
}

static void run(void *prepared) {
    const state *on = prepared;
    for (fc_collective_operation operation = 0; operation < FC_COLLECTIVE_OPERATIONS; operation++) {
        try_forms(on, operation, NULL);
        for (int i = 0; !on->settings->chosen && fc_collective_algorithm(operation, false, i); i++)
            try_forms(on, operation, fc_collective_algorithm(operation, false, i));
    }
}

static fc_demand plan(void *given, fc_room room) {
    settings *chosen = given;
    chosen->ranks = chosen->ranks > 0 ? chosen->ranks : room.ranks;
    return (fc_demand){.ranks = chosen->ranks, .repetitions = 1, .events = 1e9};
}

static double memory(const void *given, int world_rank) {
    return 0;
}

static void *prepare(fc_rank *rank, const void *given) {
    state *self = fc_alloc(rank, sizeof *self);
    *self = (state){given, fc_world(rank)};
    return self;
}

static const fc_workload catalogue = {.name = "catalogue",
                                      .summary = "every collective algorithm",
                                      .settings = table,
                                      .settings_bytes = sizeof(settings),
                                      .ranks_key = "ranks",
                                      .activities = (const char *const[]){"all", NULL},
                                      .plan = plan,
                                      .memory = memory,
                                      .prepare = prepare,
                                      .run = run};
FC_PLUGIN(catalogue);
