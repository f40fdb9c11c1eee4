/* The approximation of a small eager message: it crosses its path at the rate that it would have alone, so
 * its delivery is known as it departs.
 *
 * Such messages must not fill a link unseen. So each link keeps the time that they have taken on it lately,
 * in a leaky bucket. A message that would make it overflow becomes a flow like any other. Ranks run ahead of
 * each other, and a message that is earlier than the link's latest lets nothing leak. */
#include "engine/messages/message.h"

/* Of a message's overheads and latency, what its own wire time may be, and what a bucket may hold. */
static const double most_wire_share = 0.05;

/* Of a link's time, what such messages may take in the long run. */
static const double leak = 0.02;

/* The two timers of a flow, which weigh about as much as an event. */
enum { EVENTS_SPARED = 1 };

static double recent_s(const fc_resource *link, double now_s, double rate_of_leak) {
    return MAX(link->short_busy_s - rate_of_leak * MAX(now_s - link->short_latest_s, 0), 0);
}

double fc_short_path_take(const fc_message *message) {
    const fc_message_cost *cost = &message->cost;
    double most_s = most_wire_share * (cost->send_s + cost->latency_s + cost->receive_s);
    if (cost->wire_bytes > most_s * cost->bandwidth ||
        message->sender->type->module != message->receiver->type->module)
        return -1;
    fc_path path = fc_path_between(&message->ends, cost->bandwidth);
    fc_resource *const *links = path.there.resources;
    double *doubts_s = &message->sender->tally.spent_s[FC_IN_SHORT_PATH];
    double doubt_s = 0; /* the wait that sharing might have cost it */
    for (int hop = 0; hop < path.there.count; hop++) {
        double own_s = fc_copies_on(&path.there, hop) * cost->wire_bytes / links[hop]->capacity;
        double shared_s = own_s / fc_copies_on(&path.there, hop) * links[hop]->flows;
        if (own_s > 0 && recent_s(links[hop], message->header_s, leak) + own_s + shared_s > most_s) {
            /* As a flow it will not meet those that are still on the link. */
            *doubts_s += message->weight * recent_s(links[hop], message->header_s, 1);
            return -1;
        }
        doubt_s = MAX(doubt_s, shared_s + recent_s(links[hop], message->header_s, 1));
    }
    for (int hop = 0; hop < path.there.count; hop++) {
        links[hop]->short_busy_s = recent_s(links[hop], message->header_s, leak) +
                                   fc_copies_on(&path.there, hop) * cost->wire_bytes / links[hop]->capacity;
        links[hop]->short_latest_s = MAX(links[hop]->short_latest_s, message->header_s);
    }
    fc_engine *engine = message->engine;
    fc_flow_skip(engine->machine, &path, cost->wire_bytes, message->weight);
    engine->detail.short_messages = true;
    engine->detail.spared_events += EVENTS_SPARED;
    *doubts_s += message->weight * doubt_s;
    return cost->wire_bytes / fc_path_rate(&path);
}
