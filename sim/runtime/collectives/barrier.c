#include "runtime/collectives/collectives.h"

/* Dissemination: lg p a. */
void fc_barrier(const fc_comm *comm) {
    fc_collective_begin(comm, FC_CALLS_BARRIER, 0, 0);
    for (int distance = 1; distance < comm->size; distance *= 2)
        fc_shift(comm, distance, fc_control(NULL), fc_control(NULL), 0);
}
