/* What a message costs between two ranks: the model's figures, under the load and the folding of the moment.
 */
#include "base/random.h"
#include "engine/messages/messages.h"
#include "model/kernel_cost.h"

enum { KNOWN_BITS = 9, KEY_WORDS = 4 };

typedef struct {
    uint64_t key[KEY_WORDS];
    fc_message_cost cost;
} known_cost;

/* The model's latest answers. Nodes of one class have the same costs. */
typedef struct fc_known_messages {
    known_cost latest[1U << KNOWN_BITS];
    uint32_t classes[]; /* of each node, from 1 */
} fc_known_messages;

void fc_message_costs_init(fc_engine *engine) {
    const fc_platform *platform = engine->platform;
    fc_known_messages *known = engine->known_messages =
        fc_engine_alloc(engine, sizeof *known + sizeof(uint32_t) * (size_t)platform->node_count, NULL);
    bool by_type = fc_costs_go_by_type(platform);
    uint32_t classes = 0;
    for (const fc_node *node = platform->nodes; node < platform->nodes + platform->node_count; node++) {
        classes += !by_type || node == platform->nodes || node->type != node[-1].type ||
                   node->link_bandwidth != node[-1].link_bandwidth;
        known->classes[node - platform->nodes] = classes;
    }
}

static uint64_t key_of(const fc_known_messages *known, fc_end end) {
    return (uint64_t)known->classes[end.node] << 32U | (uint32_t)end.accelerator;
}

static const fc_message_cost *cost_in_model(const fc_ends *ends, int64_t bytes, double load) {
    const fc_engine *engine = ends->sender->engine;
    fc_known_messages *known = engine->known_messages;
    const uint64_t key[KEY_WORDS] = {key_of(known, ends->from), key_of(known, ends->to),
                                     (uint64_t)bytes << 1U | (ends->from.node == ends->to.node),
                                     fc_bits_of(load)};
    known_cost *latest = &known->latest[fc_cache_place(key, KEY_WORDS, KNOWN_BITS)];
    if (latest->key[0] != key[0] || latest->key[1] != key[1] || latest->key[2] != key[2] ||
        latest->key[3] != key[3])
        *latest = (known_cost){{key[0], key[1], key[2], key[3]},
                               fc_message_between(engine->platform, ends->from, ends->to, bytes, load)};
    return &latest->cost;
}

/* A message waits behind those of its node's other ranks, which are taken to send as much as its sender
 * has so far. The wait grows with the share of the time that they keep the link busy, until that is a tenth.
 */
static double queueing_s(const fc_sim_rank *sender, double latency_s) {
    const double full_at = 0.1;
    const fc_platform *platform = sender->engine->platform;
    const fc_network *network = fc_network_of(platform, sender->place.node);
    if (network->loaded_latency_s <= latency_s || sender->network_bytes == 0)
        return 0;
    double busy_s = sender->network_bytes * (sender->node_ranks - 1) /
                    ((double)network->rails * platform->nodes[sender->place.node].link_bandwidth);
    return (network->loaded_latency_s - latency_s) * fc_crowding(sender->node_ranks, sender->type->cores) *
           (busy_s < full_at * sender->clock_s ? busy_s / (full_at * sender->clock_s) : 1);
}

/* A node's load slows its messages. In a job that computes, all its ranks count: each is always either
 * computing or polling. */
fc_message_cost fc_cost_between(const fc_ends *ends, int64_t bytes) {
    const fc_sim_rank *sender = ends->sender;
    double load =
        sender->engine->job->demand.flops > 0 ? MAX(sender->crowding[0], ends->receiver->crowding[0]) : 0;
    fc_message_cost cost = *cost_in_model(ends, bytes, load);
    if (load > 0 && ends->from.node != ends->to.node)
        cost.latency_s += queueing_s(sender, cost.latency_s);
    double starts = sender->common.streaming ? 0 : sender->fold;
    cost.send_s *= starts;
    cost.late_send_s *= starts;
    cost.latency_s *= starts;
    cost.receive_s *= starts;
    cost.gap_s =
        MAX(cost.gap_s, ends->from.node != ends->to.node ? sender->common.least_gap_s : 0) * sender->fold;
    cost.node_gap_s *= sender->fold;
    cost.wire_bytes *= sender->fold * (1 + sender->common.extra_wire);
    return cost;
}
