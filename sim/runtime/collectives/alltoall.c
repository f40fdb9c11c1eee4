#include "runtime/collectives/collectives.h"

/* Pairwise exchange: p a + n b. A rank's piece for itself goes as a message too. */
void fc_alltoall(const fc_comm *comm, fc_data out, fc_data in, int64_t bytes) {
    fc_collective_begin(comm, FC_CALLS_ALLTOALL, 0, bytes);
    for (int distance = 0; distance < comm->size; distance++)
        fc_shift(comm, distance, fc_skip(out, (comm->me + distance) % comm->size * bytes),
                 fc_skip(in, (comm->me + comm->size - distance) % comm->size * bytes), bytes);
}
