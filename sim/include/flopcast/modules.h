/* Jobs in several parts, each on a module: a section of the machine with its own network, such as a booster.
 */
#pragma once

#include "flopcast/messages.h"

FC_BEGIN_PUBLIC

enum { FC_MAX_MODULES = 8 };

/* A group of a job's ranks, one on each of some nodes of a module. The parts that start the run come first. A
 * spawned one goes through `prepare` and `run` each time that it is spawned. */
typedef struct {
    const char *name;
    const char *where, *key; /* for messages: its file and line, or else the setting for its size */
    int module;
    int64_t ranks;
    int64_t spare_nodes; /* that it holds without running a rank on them */
    bool spawned;
    int64_t accelerators; /* of each node, with a rank for each in place of the one; see fc_part_accelerate */
} fc_part;

/* The nodes that a part's ranks are on. */
static inline int64_t fc_part_nodes(const fc_part *part) {
    return part->accelerators > 0 ? part->ranks / part->accelerators : part->ranks;
}

/* The index of the rank's part in the demand's `parts`. */
int fc_part_of(const fc_rank *rank);

/* An inter-communicator to those who spawned this rank; NULL if none did. In one, `size` and the ranks of
 * peers are the other side's, and there are no collectives. */
const fc_comm *fc_parents(const fc_rank *rank);

/* Collective. Starts a part, as MPI_Comm_spawn does, and returns the inter-communicator to it. */
fc_comm fc_spawn(const fc_comm *parents, int part);

/* Collective over the same ranks. Waits until that part has ended. */
void fc_release(const fc_comm *parents, const fc_comm *children);

/* Collective. Under FC_IN_POOL a part has nodes only from fc_reserve to fc_give_back, or from its spawn to
 * its release. Each module serves the requests in order. A real run has no pool, and never waits. */
void fc_reserve(const fc_comm *comm, const int *parts, int count);
void fc_give_back(const fc_comm *comm, const int *parts, int count);

/* An array of `units` that lies in even shares on the ranks of each side of an inter-communicator. */
typedef struct {
    const fc_comm *other_side;
    int own_size;
    int tag;
    int64_t units, unit_bytes;
    fc_data share; /* this rank's */
} fc_shares;

/* The first unit of a rank's share, among `size` ranks. */
static inline int64_t fc_share_start(int64_t units, int rank, int size) {
    return units / size * rank + units % size * rank / size;
}

/* The most requests that fc_shares_post makes. */
static inline int fc_shares_peers(const fc_shares *shares) {
    return shares->other_side->size / shares->own_size + 2;
}

/* Each moves the array to the other side, or from it. The first only starts to, and returns the number of
 * requests that it has put in `requests`. */
int fc_shares_post(const fc_shares *shares, bool sending, fc_request **requests);
void fc_shares_move(const fc_shares *shares, bool sending);

FC_END_PUBLIC
