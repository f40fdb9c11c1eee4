/* The approximation of a ring allgather: once all members have come, each sends one flow to either neighbour
 * in turn.
 *
 * A member that receives a watched message leaves the ring for a while and stalls it, which one flow cannot
 * show. So when such a message arrives, the flows are cancelled and the remaining rounds run one by one.
 *
 * In a column of stand-ins only those come, and their flows are bundles. */
#include "engine/messages/mirror.h"
#include "runtime/collectives/ring.h"

#include <math.h>

enum { FEWEST_MERGED_ROUNDS = 5, LEGS = 2 };

/* Its start, and the wait at either end. */
enum { EVENTS_A_MESSAGE = 3 };

typedef struct {
    const fc_ring *ring;
    fc_sim_rank *rank;
    fc_sync_point *point;
    fc_flow flow;
    fc_mark *cause; /* the arrival of the last member */
    double start_s;
    bool uneven;
    int leg;
    int rounds; /* to be merged, and then those that were */
} member;

typedef struct {
    int rounds;
    int64_t longest_bytes;
    double mean_bytes;
    int sending;
    double narrowest, widest; /* of its paths between nodes */
} allgather;

static member *member_at(const fc_sync_point *point, int position) {
    return point->members[position].record;
}

/* A ring with one narrow link is marked as uneven: the other members would really run ahead, and here they
 * cannot. */
static void conclude(fc_sync_point *point, int rounds) {
    const double alike = 1.1;
    const allgather *state = point->shared;
    const fc_sim_rank *last = point->members[0].rank;
    for (int position = 1; position < point->size; position++)
        last = point->members[position].rank->clock_s > last->clock_s ? point->members[position].rank : last;
    for (int position = 0; position < point->size; position++) {
        member_at(point, position)->rounds = rounds;
        member_at(point, position)->uneven = state && state->widest > alike * state->narrowest;
        member_at(point, position)->cause = fc_mark_now(last);
    }
    g_free(point->shared);
    fc_sync_release(point);
}

static fc_flow_handler end_leg;

/* Every round takes as long as its longest piece, overheads included, and the flow is limited to that pace.
 */
static void start_leg(member *self) {
    const fc_sync_point *point = self->point;
    allgather *state = point->shared;
    const fc_ring *ring = self->ring;
    fc_sim_rank *from = self->rank;
    int partner = fc_ring_partner(ring->size, ring->me, self->leg);
    const fc_sim_rank *mirrored = fc_mirrored_peer(ring->comm, fc_ring_member(ring, partner));
    const fc_sim_rank *to = mirrored ? mirrored : point->members[partner].rank;
    fc_memory memory = fc_memory_of(&from->common, ring->data);
    const fc_ends ends = {
        from, to, fc_end_at(from, memory),
        fc_end_at(to, mirrored ? memory : fc_memory_of(&to->common, member_at(point, partner)->ring->data))};
    fc_bundle *bundle = mirrored ? fc_bundle_of(&ends, true) : NULL;
    fc_message_cost cost =
        bundle ? fc_bundle_cost(bundle, state->longest_bytes) : fc_cost_between(&ends, state->longest_bytes);
    fc_path path =
        bundle ? fc_bundle_path(bundle, 1, cost.bandwidth) : fc_path_between(&ends, cost.bandwidth);
    double remote = bundle ? fc_bundle_remote_share(bundle) : from->place.node != to->place.node;
    cost.bandwidth = fc_path_rate(&path);
    if (remote > 0) {
        state->narrowest = MIN(state->narrowest, cost.bandwidth);
        state->widest = MAX(state->widest, cost.bandwidth);
    }
    double round_s =
        MAX(fc_one_way_s(&cost), MAX(cost.gap_s, cost.send_s + cost.late_send_s + cost.receive_s));
    path.limit = MIN(path.limit, state->mean_bytes / round_s);
    int rounds = (state->rounds + 1 - self->leg) / LEGS;
    from->network_bytes += remote * rounds * state->mean_bytes;
    fc_flow_start(from->engine->machine, &self->flow, &path, rounds * state->mean_bytes, from->weight,
                  end_leg);
}

static void end_leg(fc_flow *flow) {
    member *self = FC_OWNER(flow, member, flow);
    allgather *state = self->point->shared;
    if (++self->leg < LEGS)
        start_leg(self);
    else if (--state->sending == 0)
        conclude(self->point, state->rounds);
}

static void on_header(fc_sim_rank *rank) {
    fc_sync_point *point = rank->point;
    const allgather *state = point->shared;
    if (!fc_watch_is_due(rank->watch))
        return;
    double done = 1; /* of the slowest member */
    for (int position = 0; position < point->size; position++) {
        member *other = member_at(point, position);
        double legs = other->leg;
        if (other->leg < LEGS)
            legs += 1 - fc_flow_cancel(&other->flow) / other->flow.amount;
        done = MIN(done, legs / LEGS);
    }
    /* In a ring of odd size a round pairs with a neighbour's next one, so only whole pairs may be skipped. */
    conclude(point, MIN(state->rounds, 2 * (int)lround(done * state->rounds / 2)));
}

static void on_complete(fc_sync_point *point) {
    const fc_ring *ring = member_at(point, 0)->ring;
    allgather state = {.rounds = member_at(point, 0)->rounds,
                       .mean_bytes = (double)(ring->units * ring->unit_bytes) / ring->size,
                       .sending = point->size,
                       .narrowest = INFINITY};
    for (int position = 0; position < point->size; position++) {
        if (fc_watch_is_due(member_at(point, position)->ring->watch)) {
            conclude(point, 0);
            return;
        }
    }
    for (int position = 0; position < ring->size; position++) {
        int64_t units = fc_ring_start(ring, position + 1) - fc_ring_start(ring, position);
        state.longest_bytes = MAX(state.longest_bytes, units * ring->unit_bytes);
    }
    point->shared = g_memdup2(&state, sizeof state);
    point->on_header = on_header;
    for (int position = 0; position < point->size; position++) {
        member_at(point, position)->point = point;
        member_at(point, position)->start_s = fc_clock(point->engine);
        start_leg(member_at(point, position));
    }
}

static bool has_node_for_each(fc_group *group, const fc_place *places) {
    if (group->nodes == 0) {
        g_autoptr(GHashTable) nodes = g_hash_table_new(g_int_hash, g_int_equal);
        for (int i = 0; i < group->size; i++)
            group->nodes += g_hash_table_add(nodes, (int *)&places[group->world[i]].node);
    }
    return group->nodes == group->size;
}

/* The most neighbours in a row that share a node. */
static int longest_run(const fc_ring *ring) {
    const fc_place *places = ring->comm->rank->process->places;
    if (has_node_for_each(ring->comm->group, places))
        return 1;
    int longest = 0;
    for (int position = 0, run = 0, last = -1; position < ring->size; position++) {
        int node = places[ring->comm->group->world[fc_ring_member(ring, position)]].node;
        run = node == last ? run + 1 : 1;
        longest = MAX(longest, run);
        last = node;
    }
    return longest;
}

static int merged_rounds(const fc_ring *ring, int first) {
    return first == 0 ? ring->size - 1 : (ring->size - 1 - 2 * first) / 2 * 2;
}

/* Where all links are alike, a ring allgather ends a fixed time after its last member came, so waiting for
 * all members first costs nothing. Where members share nodes, the links between nodes set the pace and run
 * ahead of a latecomer by its distance from them. Those rounds are run as they are, and as many at the end.
 */
int fc_backend_merge_point(const fc_ring *ring) {
    const fc_sim_rank *rank = fc_sim(ring->comm->rank);
    if ((rank->engine->pass->every_message && !fc_stands_for_all(ring->comm)) || rank->tally.surveying ||
        ring->units * ring->unit_bytes == 0)
        return -1;
    if (ring->comm->group->absent > 0 && !fc_stands_for_all(ring->comm))
        fc_need_every_rank(fc_sim(ring->comm->rank),
                           "a ring passes through several process rows and columns");
    int run = ring->in_step || fc_stands_for_all(ring->comm) ? 1 : longest_run(ring);
    int first = run == 1 || run == ring->size ? 0 : run + run % 2;
    return merged_rounds(ring, first) >= FEWEST_MERGED_ROUNDS ? first : -1;
}

int fc_backend_merge(const fc_ring *ring, int round) {
    fc_sim_rank *rank = fc_sim(ring->comm->rank);
    double start_s = rank->clock_s;
    member self = {ring, rank, .rounds = merged_rounds(ring, round)};
    rank->watch = ring->watch;
    bool across = fc_stands_for_all(ring->comm);
    fc_sync_join(ring->comm, ring->tag, across ? fc_present_in(ring->comm) : ring->size,
                 across ? fc_place_among_present(ring->comm->group, rank) : ring->me, &self,
                 "start a ring allgather", on_complete);
    rank->watch = NULL;
    rank->progress_s = rank->clock_s;
    rank->engine->detail.merged_rings = true;
    rank->engine->detail.spared_events += EVENTS_A_MESSAGE * self.rounds;
    rank->tally.spent_s[self.uneven ? FC_IN_UNEVEN_RINGS : FC_IN_RINGS] +=
        self.point && !across ? rank->weight * MAX(rank->clock_s - MAX(self.start_s, rank->queue_end_s), 0)
                              : 0;
    fc_event event = {
        .kind = FC_EVENT_MERGED,
        .peer = ring->comm->group->world[fc_ring_member(ring, fc_ring_partner(ring->size, ring->me, 0))],
        .tag = ring->tag,
        .across = across,
        .met_s = self.point ? self.start_s : rank->clock_s,
        .cause = self.cause,
        .bytes = ring->units * ring->unit_bytes / ring->size * self.rounds};
    fc_tally_message(rank, event.peer, fc_control(NULL), event.bytes);
    fc_record(rank, &event, start_s);
    return self.rounds;
}

bool fc_backend_joins(fc_rank *rank, int64_t pieces) {
    fc_engine *engine = fc_sim(rank)->engine;
    if (engine->pass->every_message)
        return false;
    engine->detail.merged_rings = engine->detail.joined_relays = true;
    engine->detail.spared_events += EVENTS_A_MESSAGE * (double)(pieces - 1);
    return true;
}
