#include "runtime/collectives/collectives.h"

/* Binomial tree: lg p (a + n b + n c). The data of ranks other than the root is left holding partial results.
 */
void fc_reduce(const fc_comm *comm, int root, const fc_reduction *reduction) {
    fc_collective_begin(comm, FC_CALLS_REDUCE, root, reduction->bytes);
    int me = (comm->me + comm->size - root) % comm->size;
    for (int span = 1; span < comm->size; span *= 2) {
        if (me & span) {
            fc_send(comm, (root + me - span) % comm->size, FC_TAG_COLLECTIVE, reduction->data,
                    reduction->bytes);
            return;
        }
        if (me + span < comm->size)
            fc_absorb(comm, (root + me + span) % comm->size, reduction);
    }
}
