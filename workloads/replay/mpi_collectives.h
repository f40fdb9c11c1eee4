/* Replaying a collective of an MPI trace. */
#pragma once

#include "trace/mpi/script.h"

/* `starts` has the size + 1 bounds of the ranks' pieces, or is NULL if all have the action's size. A
 * reduction calls `combine`. */
void fc_replay_collective(const fc_comm *comm, const fc_action *action, const int64_t *starts,
                          const fc_kernel *combine);
