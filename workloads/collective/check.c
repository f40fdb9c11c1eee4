/* What every rank must end up with, in a native run. */
#include "flopcast/helpers.h"
#include "workloads/collective/collective.h"

static int64_t start_of(const fc_collective_call *call, int piece) {
    return call->starts ? call->starts[piece] : piece * call->bytes;
}

static int64_t wrong_sums(const fc_collective_state *self) {
    const fc_collective_call *call = &self->call;
    int me = self->world->me;
    bool scatters = call->operation == FC_COLLECTIVE_REDUCE_SCATTER;
    double *values = fc_address(call->data);
    int64_t count = (scatters ? start_of(call, self->world->size) : call->bytes) / fc_doubles(1);
    for (int64_t i = 0; i < count; i++)
        values[i] = (double)(i + me);
    fc_collective_call_once(self);
    int64_t ranks = call->operation == FC_COLLECTIVE_SCAN ? me + 1 : self->world->size;
    int64_t end = scatters                                            ? start_of(call, me + 1) / fc_doubles(1)
                  : call->operation == FC_COLLECTIVE_REDUCE && me > 0 ? 0
                                                                      : count;
    int64_t wrong = 0;
    for (int64_t i = scatters ? start_of(call, me) / fc_doubles(1) : 0; i < end; i++)
        wrong += 2 * values[i] != (double)(ranks * (2 * i + ranks - 1));
    return wrong;
}

/* What rank `from` puts at byte `at` of its piece number `piece`. */
static unsigned char pattern(int64_t from, int64_t piece, int64_t at) {
    return (unsigned char)(1 + (31 * from + 7 * piece + at) % 251);
}

/* Whose piece, and which of its pieces, ends up at a place. */
typedef struct {
    int rank, piece;
} origin;

static origin origin_of(const fc_collective_state *self, int place) {
    int me = self->world->me;
    switch (self->call.operation) {
    case FC_COLLECTIVE_ALLGATHER:
        return (origin){place, place};
    case FC_COLLECTIVE_ALLTOALL:
        return (origin){place, me};
    case FC_COLLECTIVE_GATHER:
        return (origin){place + me, 0};
    case FC_COLLECTIVE_SCATTER:
        return (origin){0, place + me};
    case FC_COLLECTIVE_NEIGHBOURS:
        return (origin){self->call.from.ranks[place], place};
    default:
        return (origin){0, 0};
    }
}

static int64_t wrong_bytes(const fc_collective_state *self) {
    fc_collective_call call = self->call;
    bool has_one = !fc_has_pieces(call.operation) || (fc_is_rooted(call.operation) && self->world->me > 0);
    bool exchanges = call.operation == FC_COLLECTIVE_ALLTOALL || call.operation == FC_COLLECTIVE_NEIGHBOURS;
    int pieces = has_one ? 1 : call.operation == FC_COLLECTIVE_NEIGHBOURS ? call.to.count : self->world->size;
    call.starts = has_one ? NULL : call.starts;
    unsigned char *out = fc_address(call.data);
    for (int piece = 0; piece < pieces; piece++)
        for (int64_t at = start_of(&call, piece); at < start_of(&call, piece + 1); at++)
            out[at] = pattern(self->world->me, piece, at - start_of(&call, piece));
    fc_collective_call_once(self);
    const unsigned char *in = exchanges ? fc_address(call.other) : out;
    int64_t wrong = 0;
    for (int piece = 0; piece < pieces; piece++) {
        origin from = origin_of(self, piece);
        for (int64_t at = start_of(&call, piece); at < start_of(&call, piece + 1); at++)
            wrong += in[at] != pattern(from.rank, from.piece, at - start_of(&call, piece));
    }
    return wrong;
}

fc_verdict fc_collective_check(void *state) {
    const fc_collective_state *self = state;
    double wrong = fc_total(
        self->world, (double)(fc_reduces(self->call.operation) ? wrong_sums(self) : wrong_bytes(self)));
    return (fc_verdict){wrong, wrong == 0};
}
