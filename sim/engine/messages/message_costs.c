/* What a message costs between two ranks: the model's figures, under the load and the folding of the moment.
 */
#include "engine/messages/messages.h"
#include "model/kernel_cost.h"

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
    fc_message_cost cost = fc_message_between(sender->engine->platform, ends->from, ends->to, bytes, load);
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
