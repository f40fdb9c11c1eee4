/* The life of a message of k bytes under HLogGP: os on the sender, a gap before it departs, L until its
 * header arrives, a flow of k - 1 bytes, and or on the receiver. A rendezvous message flows only once its
 * receive is posted, and its sender waits until it is delivered.
 *
 * A sender cannot know where the receiver's buffer lies, and aims at the likely memory. A rendezvous corrects
 * that before its data flows. An eager message that lands in the wrong memory is copied over the host link by
 * its receiver.
 *
 * Under one of SimGrid's network models the header arrives at once, and the flow has L and all k bytes. */
#include "engine/messages/message.h"
#include "model/staging.h"

#include <math.h>
#include <string.h>

/* A fresh buffer's pages fault as they are written, which takes this long for each byte. */
static double fault_s(const fc_message *message) {
    return message->receive->fresh ? 1 / message->receiver->type->kernels[FC_TOUCH_SLOT].bandwidth : 0;
}

static void hand_over(fc_message *message) {
    fc_engine *engine = message->engine;
    fc_request *receive = message->receive;
    if (message->bytes > receive->event.bytes && receive->event.bytes != FC_ANY_BYTES)
        fc_misuse(message->receiver, FC_NO_ROOM, receive->event.bytes, message->sender->id);
    else if (message->payload && receive->buffer)
        memcpy(receive->buffer, message->payload, (size_t)message->bytes);
    receive->source = message->entry.source;
    receive->overhead_s =
        message->cost.receive_s + (message->send ? 0 : fault_s(message) * (double)message->bytes);
    if (message->bytes > 0 &&
        fc_end_at(message->receiver, receive->memory).accelerator != message->ends.to.accelerator)
        receive->overhead_s += fc_host_link_s(&message->receiver->type->accelerator, (double)message->bytes);
    receive->event.peer = message->sender->id;
    receive->event.tag = message->entry.tag;
    receive->event.bytes = message->bytes;
    receive->event.message = message->number;
    fc_mark_release(engine->path, receive->cause);
    receive->cause = message->cause;
    fc_request_complete(receive, message->delivery_s);
    g_clear_pointer(&message->payload, g_free);
    fc_pool_return(&engine->messaging->messages, message);
}

static void deliver(fc_flow *flow) {
    fc_message *message = FC_OWNER(flow, fc_message, flow);
    fc_engine *engine = message->engine;
    message->delivery_s = fc_clock(engine);
    if (message->send) {
        if (message->receive->posted_s > message->header_s) {
            fc_mark_release(engine->path, message->cause);
            message->cause = fc_mark_hold(message->receive->cause);
        }
        message->send->cause = fc_mark_hold(message->cause);
        fc_request_complete(message->send, fc_clock(engine));
    }
    if (message->receive)
        hand_over(message);
}

/* The header has had its latency. If the real way's is longer, the receiver pays the rest. */
static void aim_at_buffer(fc_message *message) {
    fc_end to = fc_end_at(message->receiver, message->receive->memory);
    if (to.accelerator == message->ends.to.accelerator)
        return;
    double fold = message->cost.wire_bytes / (double)MAX(message->bytes - 1, 1);
    message->ends.to = to;
    fc_message_cost real =
        fc_message_between(message->engine->platform, message->ends.from, to, message->bytes, 0);
    message->cost.bandwidth = real.bandwidth;
    message->cost.receive_s = fold * real.receive_s + MAX(fold * real.latency_s - message->cost.latency_s, 0);
}

static void start_flow(fc_timer *timer) {
    fc_message *message = FC_OWNER(timer, fc_message, timer);
    if (message->send && message->bytes > 1)
        aim_at_buffer(message);
    if (message->send && message->receive->fresh)
        message->cost.bandwidth = 1 / (1 / message->cost.bandwidth + fault_s(message));
    fc_path path = fc_path_between(&message->ends, message->cost.bandwidth);
    double bytes = message->cost.wire_bytes;
    if (path.has_model) {
        path.latency_s = message->cost.latency_s;
        bytes++;
    }
    fc_flow_start(message->engine->machine, &message->flow, &path, bytes, message->weight, deliver);
}

/* The choice of a gateway may depend on the flows that have started before. */
static void transfer(fc_timer *timer) {
    fc_message *message = FC_OWNER(timer, fc_message, timer);
    if (message->sender->type->module != message->receiver->type->module)
        fc_take_turn(message->sender, timer, start_flow);
    else
        start_flow(timer);
}

static void transfer_once_posted(fc_message *message) {
    fc_set_timer(message->engine, &message->timer, message->receive->posted_s, transfer);
}

static void header_arrives(fc_timer *timer) {
    fc_message *message = FC_OWNER(timer, fc_message, timer);
    if (!message->send || (message->receive && message->receive->posted_s <= fc_clock(message->engine)))
        transfer(timer);
    else if (message->receive)
        transfer_once_posted(message);
    else
        message->awaits_receive = true;
}

void fc_message_pair(fc_message *message, fc_request *receive) {
    message->receive = receive;
    if (isfinite(message->delivery_s))
        hand_over(message);
    else if (message->awaits_receive)
        transfer_once_posted(message);
}

static void leave_node(fc_message *message, double leaving_s) {
    fc_engine *engine = message->engine;
    message->header_s =
        leaving_s + (fc_has_network_model(message->sender, message->receiver) ? 0 : message->cost.latency_s);
    if (message->is_unexpected)
        fc_show_to_watch(message);
    double wire_s = engine->messaging->has_short_path && !message->send ? fc_short_path_take(message) : -1;
    if (wire_s < 0) {
        fc_set_timer(engine, &message->timer, message->header_s, header_arrives);
        return;
    }
    message->delivery_s = message->header_s + wire_s;
    if (message->receive)
        hand_over(message);
}

static void pass_nic(fc_timer *timer) {
    fc_message *message = FC_OWNER(timer, fc_message, timer);
    double *node_free_s = &message->engine->messaging->nic_departure_s[fc_sending_nic(&message->ends)];
    double leaving_s = MAX(message->departure_s, *node_free_s);
    *node_free_s = leaving_s + message->cost.node_gap_s;
    leave_node(message, leaving_s);
}

static void reach_nic(fc_timer *timer) {
    fc_message *message = FC_OWNER(timer, fc_message, timer);
    if (message->cost.node_gap_s > 0)
        fc_take_turn(message->sender, timer, pass_nic);
    else
        pass_nic(timer);
}

/* Only a gap makes a node's messages wait for each other, and so for the machine's clock. */
void fc_message_depart(fc_message *message) {
    if (message->sender->place.node != message->receiver->place.node &&
        message->engine->messaging->has_gaps[message->sender->place.node])
        fc_set_timer(message->engine, &message->timer, message->departure_s, reach_nic);
    else
        leave_node(message, message->departure_s);
}
