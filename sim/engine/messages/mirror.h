/* Messages in a pass in which one process row stands for all.
 *
 * Each message of that row has an *image* in every row: the same message, shifted along the columns. The
 * message and its images are a *bundle*, which flows as one. */
#pragma once

#include "engine/messages/messages.h"

/* ---- bundles.c ---- */

typedef struct fc_bundle fc_bundle;

void fc_bundles_init(fc_engine *engine);

/* With `paired`, every second image goes the other way, as when the ranks of a ring exchange in pairs. */
fc_bundle *fc_bundle_of(const fc_ends *ends, bool paired);

/* The share of the rows that have an image, and the share of those that leaves its node. */
double fc_bundle_coverage(const fc_bundle *bundle);
double fc_bundle_remote_share(const fc_bundle *bundle);

/* That of the slowest image. */
fc_message_cost fc_bundle_cost(const fc_bundle *bundle, int64_t bytes);

/* The links that can hold the bundle up, if that share of its images is sent. It lasts until the next call.
 */
fc_path fc_bundle_path(fc_bundle *bundle, double share, double limit);

/* The longest that any link has been busy with messages along the rows whose images meet on it. */
double fc_bundles_crowded_s(const fc_engine *engine);

/* At the end of a pass. The first takes the bundles' bytes off the links of their paths, and the second gives
 * each image's to all its links. */
void fc_bundles_withdraw(fc_engine *engine);
void fc_bundles_deal(fc_engine *engine);

/* ---- mirror.c: messages to and from absent ranks ---- */

void fc_mirror_init(fc_engine *engine);

/* Each takes a request that has been filled in, and returns it. */
fc_request *fc_mirror_send(fc_request *request, fc_data data, bool synchronous);
fc_request *fc_mirror_receive(fc_request *request);

fc_sim_rank *fc_find_mirrored_peer(const fc_comm *comm, int other);

/* The rank that a member's number means, if messages to and from it are mirrored; otherwise NULL. */
static inline fc_sim_rank *fc_mirrored_peer(const fc_comm *comm, int other) {
    return comm->group->absent > 0 && !fc_sim(comm->rank)->tally.surveying
               ? fc_find_mirrored_peer(comm, other)
               : NULL;
}

/* How many members of a group with absent ones are run, and the rank's place among those. */
static inline int fc_present_in(const fc_comm *comm) {
    return comm->size - comm->group->absent;
}

static inline int fc_place_among_present(const fc_group *group, const fc_sim_rank *rank) {
    const fc_rank_grid *grid = rank->engine->grid;
    return group == rank->common.world.group ? fc_stand_in_of(rank)->fiber : fc_class_of_rank(grid, rank->id);
}

/* An absent rank's message exists only once it is received, so nobody can look for it. */
static inline void fc_check_can_look(const fc_comm *comm, int from) {
    if (fc_mirrored_peer(comm, from))
        fc_need_every_rank(fc_sim(comm->rank), "a rank polls for a message from another process row");
}
