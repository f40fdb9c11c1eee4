/* The cheap form of a roll: once all members have come, each sends one flow to either neighbour in turn.
 *
 * A member that receives a watched message leaves the ring for a while, and stalls it; one flow cannot show
 * that. So when such a message comes, the flows are cut short and the rest of the roll is run round by round.
 */
#include "engine/state.h"

#include <math.h>
int knob(const char *name, int fallback);

enum { SHORTEST_MERGED_RING = 6, LEGS = 2 };

typedef struct {
    const fc_ring *ring;
    fc_meeting *meeting;
    fc_flow flow;
    int leg;
    int rounds; /* the answer */
} member;

typedef struct {
    int rounds;
    int64_t longest_bytes;
    double mean_bytes;
    int sending;
} roll;

static member *member_at(const fc_meeting *meeting, int seat) {
    return meeting->seats[seat].record;
}

static bool is_called_away(const member *self) {
    const fc_watch *watch = self->ring->watch;
    return watch && watch->comm &&
           fc_has_arrived(fc_sim(watch->comm->rank), watch->comm->group, watch->from, watch->tag);
}

static void conclude(fc_meeting *meeting, int rounds) {
    for (int seat = 0; seat < meeting->size; seat++)
        member_at(meeting, seat)->rounds = rounds;
    g_free(meeting->business);
    fc_adjourn(meeting);
}

static void end_leg(fc_engine *engine, fc_flow *flow);

/* Every round takes as long as its longest piece, overheads included, and the flow is limited to that pace.
 */
static void start_leg(fc_engine *engine, member *self) {
    const fc_meeting *meeting = self->meeting;
    const roll *state = meeting->business;
    const fc_sim_rank *from = meeting->seats[self->ring->me].rank;
    const fc_sim_rank *to = meeting->seats[fc_ring_partner(meeting->size, self->ring->me, self->leg)].rank;
    fc_message_cost cost =
        fc_hloggp(engine->platform, from->place.node, to->place.node, state->longest_bytes);
    fc_flow_route(engine, &self->flow, from->place.node, to->place.node, cost.bandwidth);
    cost.bandwidth = self->flow.limit;
    double round_s = MAX(fc_one_way_s(&cost), cost.gap_s);
    self->flow.limit = MIN(self->flow.limit, state->mean_bytes / round_s);
    int rounds = (state->rounds + 1 - self->leg) / LEGS;
    fc_flow_start(engine, &self->flow, rounds * state->mean_bytes, from->weight, end_leg);
}

static void end_leg(fc_engine *engine, fc_flow *flow) {
    member *self = FC_OWNER(flow, member, flow);
    roll *state = self->meeting->business;
    if (++self->leg < LEGS)
        start_leg(engine, self);
    else if (--state->sending == 0)
        conclude(self->meeting, state->rounds);
}

static void convene(fc_engine *engine, fc_alarm *alarm) {
    fc_meeting *meeting = FC_OWNER(alarm, fc_meeting, alarm);
    const fc_ring *ring = member_at(meeting, 0)->ring;
    roll state = {.rounds = ring->size - 1,
                  .mean_bytes = (double)(ring->units * ring->unit_bytes) / ring->size,
                  .sending = ring->size};
    for (int seat = 0; seat < ring->size; seat++) {
        if (is_called_away(member_at(meeting, seat))) {
            conclude(meeting, 0);
            return;
        }
        int64_t units = fc_ring_start(ring, seat + 1) - fc_ring_start(ring, seat);
        state.longest_bytes = MAX(state.longest_bytes, units * ring->unit_bytes);
    }
    meeting->business = g_memdup2(&state, sizeof state);
    for (int seat = 0; seat < ring->size; seat++) {
        member_at(meeting, seat)->meeting = meeting;
        start_leg(engine, member_at(meeting, seat));
    }
}

void fc_roll_notice(fc_sim_rank *rank) {
    fc_meeting *meeting = rank->meeting;
    const roll *state = meeting->business;
    if (!state || !is_called_away(member_at(meeting, rank->seat)))
        return;
    double done = 0, least = 1;
    for (int seat = 0; seat < meeting->size; seat++) {
        member *other = member_at(meeting, seat);
        double legs = other->leg;
        if (other->leg < LEGS)
            legs += 1 - fc_flow_cancel(rank->engine, &other->flow) / other->flow.amount;
        done += legs / LEGS / meeting->size;
        least = MIN(least, legs / LEGS);
    }
    if (knob("LEAST", 0))
        done = least;
    /* In a ring of odd size a round pairs with a neighbour's next one, so only whole pairs may be skipped. */
    conclude(meeting, MIN(state->rounds, 2 * (int)lround(done * state->rounds / 2)));
}

int fc_backend_merge(const fc_ring *ring, int round) {
    fc_sim_rank *rank = fc_sim(ring->comm->rank);
    static int on = -1;
    if (on < 0)
        on = knob("MERGE", 1);
    if (rank->engine->exact || round > 0 || ring->size < SHORTEST_MERGED_RING ||
        ring->units * ring->unit_bytes == 0 || !on)
        return 0;
    double start_s = rank->clock_s;
    member self = {.ring = ring};
    fc_meet(ring->comm, ring->tag, ring->size, ring->me, &self, "start a roll", convene);
    rank->engine->detail.merged_rolls = true;
    fc_event event = {
        .kind = FC_EVENT_RING,
        .peer = ring->comm->group->world[fc_ring_member(ring, fc_ring_partner(ring->size, ring->me, 0))],
        .tag = ring->tag,
        .bytes = ring->units * ring->unit_bytes / ring->size * self.rounds};
    fc_record(rank, &event, start_s);
    return self.rounds;
}
