/* The approximation of a small eager message: it crosses its path at the rate that it would have alone, so
 * its delivery is known as it departs.
 *
 * Such messages must not fill a link unseen. So a message qualifies only if one from each rank of its node
 * would still be quick. That does not cover links on which many nodes meet. Each link therefore keeps the
 * time that such messages have taken on it lately, in a leaky bucket, and one that would make it overflow
 * becomes a flow. Ranks run ahead of each other, and a message that is earlier than the link's latest lets
 * nothing leak. */
#include "engine/messages/message.h"

/* Of a message's overheads and latency, what a bucket may hold; and of a link's time, what leaks from it. */
static const double most_share = 0.01;

/* The first messages of a burst that overflows have gone ahead of the others. That can draw ranks apart which
 * would stay in step, so this share of the others' time is in doubt. */
static const double of_overflow = 0.15;

static double recent_s(const fc_resource *link, double now_s, double leak) {
    return MAX(link->short_busy_s - leak * MAX(now_s - link->short_latest_s, 0), 0);
}

/* The time that it takes on a link, with its images. */
static double bundle_s(const fc_message *message, const fc_path *path, int hop) {
    return fc_copies_on(&path->there, hop) * message->cost.wire_bytes / path->there.resources[hop]->capacity;
}

/* `doubt_s` gets the most that sharing might change about its time, whether it fits or not. */
static bool fits(const fc_message *message, const fc_path *path, double fixed_s, double *doubt_s) {
    for (int hop = 0; hop < path->there.count; hop++) {
        const fc_resource *link = path->there.resources[hop];
        double own_s = bundle_s(message, path, hop);
        double behind_flows_s = message->cost.wire_bytes / link->capacity * link->flows;
        double behind_others_s = recent_s(link, message->header_s, 1);
        if (own_s > 0 &&
            recent_s(link, message->header_s, most_share) + behind_flows_s + own_s > most_share * fixed_s) {
            bool in_burst = behind_others_s > 0 && link->short_latest_s < message->header_s + fixed_s;
            *doubt_s = in_burst ? of_overflow * fixed_s : 0;
            return false;
        }
        *doubt_s = MAX(*doubt_s, own_s > 0 ? behind_flows_s + behind_others_s : 0);
    }
    return true;
}

double fc_short_path_take(const fc_message *message) {
    const fc_message_cost *cost = &message->cost;
    fc_sim_rank *sender = message->sender;
    double fixed_s = cost->send_s + cost->latency_s + cost->receive_s;
    int crowd = MAX(sender->node_ranks, message->receiver->node_ranks);
    if (crowd * cost->wire_bytes > most_share * fixed_s * cost->bandwidth ||
        sender->type->module != message->receiver->type->module)
        return -1;
    fc_path path = fc_path_between(&message->ends, cost->bandwidth);
    double doubt_s = 0;
    bool is_short = fits(message, &path, fixed_s, &doubt_s);
    sender->tally.spent_s[FC_IN_SHORT_PATH] += message->weight * doubt_s;
    if (!is_short)
        return -1;
    for (int hop = 0; hop < path.there.count; hop++) {
        fc_resource *link = path.there.resources[hop];
        link->short_busy_s = recent_s(link, message->header_s, most_share) + bundle_s(message, &path, hop);
        link->short_latest_s = MAX(link->short_latest_s, message->header_s);
    }
    fc_flow_skip(message->engine->machine, &path, cost->wire_bytes, message->weight);
    message->engine->detail.short_messages = true;
    return cost->wire_bytes / fc_path_rate(&path);
}
