/* A pipelined chain of p ranks and s pieces: (p + s - 2) (a + n / s b). algorithms.h defines the symbols. */
#include "runtime/backend.h"

/* A rank has so many receives posted, and so many sends under way. That hides the pieces' latency. */
enum { WINDOW = 2 };

/* Each moves the pieces from `first` to before `end`, and nothing at the chain's end or beyond the buffer. */
static int64_t bytes_of(const fc_chain *chain, int64_t first, int64_t end) {
    return MIN(end * chain->piece_bytes, chain->bytes) - first * chain->piece_bytes;
}

static fc_request *take(const fc_chain *chain, int64_t first, int64_t end) {
    return chain->from < 0 || bytes_of(chain, first, end) <= 0
               ? NULL
               : fc_irecv(chain->comm, chain->from, chain->tag,
                          fc_skip(chain->data, first * chain->piece_bytes), bytes_of(chain, first, end));
}

static fc_request *pass(const fc_chain *chain, int64_t first, int64_t end) {
    return chain->to < 0
               ? NULL
               : fc_isend(chain->comm, chain->to, chain->tag,
                          fc_skip(chain->data, first * chain->piece_bytes), bytes_of(chain, first, end));
}

/* The simulator's approximation. All pieces but the last flow as one message, which a rank passes on as soon
 * as it begins to arrive. The last piece goes hop by hop behind it, so no rank ends before the one above. */
static void relay_joined(const fc_chain *chain, int64_t last) {
    fc_rank *rank = chain->comm->rank;
    if (chain->from >= 0 && chain->to >= 0)
        fc_wait_for_message(chain->comm, chain->from, chain->tag);
    fc_request *incoming = take(chain, 0, last);
    fc_request *outgoing = pass(chain, 0, last);
    fc_wait(rank, incoming);
    fc_wait(rank, take(chain, last, last + 1));
    fc_wait(rank, outgoing);
    fc_wait(rank, pass(chain, last, last + 1));
}

void fc_relay(const fc_chain *given) {
    fc_chain chain = *given;
    fc_rank *rank = chain.comm->rank;
    chain.piece_bytes = chain.piece_bytes > 0 ? chain.piece_bytes : MAX(chain.bytes, 1);
    int64_t pieces = (chain.bytes + chain.piece_bytes - 1) / chain.piece_bytes;
    if (pieces > 2 * (int64_t)WINDOW && fc_backend_joins(rank, pieces - 1)) {
        relay_joined(&chain, pieces - 1);
        return;
    }
    fc_request *incoming[WINDOW];
    fc_request *outgoing[WINDOW] = {NULL};
    for (int64_t piece = 0; piece < WINDOW; piece++)
        incoming[piece] = take(&chain, piece, piece + 1);
    for (int64_t piece = 0; piece < pieces; piece++) {
        fc_wait(rank, incoming[piece % WINDOW]);
        incoming[piece % WINDOW] = take(&chain, piece + WINDOW, piece + WINDOW + 1);
        fc_wait(rank, outgoing[piece % WINDOW]);
        outgoing[piece % WINDOW] = pass(&chain, piece, piece + 1);
    }
    for (int64_t piece = pieces; piece < pieces + WINDOW; piece++)
        fc_wait(rank, outgoing[piece % WINDOW]);
}
