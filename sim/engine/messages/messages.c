/* The life of a message of k bytes under HLogGP: os on the sender, a gap before it departs, L until its
 * header arrives, a flow of k - 1 bytes, and or on the receiver. A rendezvous message flows only once its
 * receive is posted, and its sender waits until it is delivered.
 *
 * A sender cannot know where the receiver's buffer lies, and aims at the likely memory. A rendezvous corrects
 * that before its data flows. An eager message that lands in the wrong memory is copied over the host link by
 * its receiver.
 *
 * Under one of SimGrid's network models the header arrives at once, and the flow has L and all k bytes. */
#include "engine/messages/messages.h"

#include "engine/messages/mirror.h"
#include "model/kernel_cost.h"
#include "model/staging.h"

#include <math.h>
#include <string.h>

typedef struct fc_message fc_message;
struct fc_message {
    fc_message *next; /* among its receiver's unexpected messages */
    fc_timer timer;
    fc_engine *engine;
    fc_sim_rank *sender, *receiver;
    fc_ends ends;
    fc_group *group;
    int source, tag;
    int64_t bytes, number;
    void *payload; /* a copy of control data */
    fc_message_cost cost;
    double weight;
    fc_request *send; /* of a rendezvous */
    fc_request *receive;
    fc_mark *cause; /* its send, or the receive that a rendezvous had to wait for */
    bool header_arrived, delivered;
    double departure_s, header_arrival_s;
    fc_flow flow;
};

/* What a rank has yet to match, oldest first. */
typedef struct fc_mailbox {
    fc_request *posted, **posted_end;
    fc_message *unexpected, **unexpected_end;
    int64_t messages_sent, receives_posted;
} fc_mailbox;

typedef struct fc_messaging {
    fc_pool messages;
    double nic_departure_s[]; /* the earliest time for each NIC's next message */
} fc_messaging;

static void messaging_clear(void *record) {
    fc_pool *messages = &((fc_messaging *)record)->messages;
    for (const GSList *each = messages->all; each; each = each->next)
        g_free(((fc_message *)each->data)->payload);
    fc_pool_clear(messages);
}

void fc_messages_init(fc_engine *engine) {
    engine->messaging = fc_engine_alloc(engine, sizeof(fc_messaging) + sizeof(double) * fc_nic_count(engine),
                                        messaging_clear);
    fc_mailbox *box = fc_engine_alloc(engine, sizeof *box * (size_t)engine->job->ranks, NULL);
    for (int id = 0; id < engine->job->ranks; id++, box++) {
        *box = (fc_mailbox){.posted_end = &box->posted, .unexpected_end = &box->unexpected};
        engine->ranks[id].mailbox = box;
    }
}

static bool matches(const fc_message *message, const fc_group *group, int source, int tag) {
    return message->group == group &&
           (message->tag == tag || (tag == FC_ANY_TAG && !fc_is_collective_tag(message->tag))) &&
           (source == message->source || source == FC_ANY_SOURCE);
}

/* A fresh buffer's pages fault as they are written, which takes this long for each byte. */
static double fault_s(const fc_message *message) {
    return message->receive->fresh ? 1 / message->receiver->type->kernels[FC_TOUCH_SLOT].bandwidth : 0;
}

static void hand_over(fc_engine *engine, fc_message *message) {
    fc_request *receive = message->receive;
    if (message->bytes > receive->event.bytes && receive->event.bytes != FC_ANY_BYTES)
        fc_misuse(message->receiver, FC_NO_ROOM, receive->event.bytes, message->sender->id);
    else if (message->payload && receive->buffer)
        memcpy(receive->buffer, message->payload, (size_t)message->bytes);
    receive->source = message->source;
    receive->overhead_s =
        message->cost.receive_s + (message->send ? 0 : fault_s(message) * (double)message->bytes);
    if (message->bytes > 0 &&
        fc_end_at(message->receiver, receive->memory).accelerator != message->ends.to.accelerator)
        receive->overhead_s += fc_host_link_s(&message->receiver->type->accelerator, (double)message->bytes);
    receive->event.peer = message->sender->id;
    receive->event.tag = message->tag;
    receive->event.bytes = message->bytes;
    receive->event.message = message->number;
    fc_mark_release(engine->path, receive->cause);
    receive->cause = message->cause;
    fc_request_complete(receive, fc_clock(engine));
    g_clear_pointer(&message->payload, g_free);
    fc_pool_return(&engine->messaging->messages, message);
}

static void deliver(fc_flow *flow) {
    fc_message *message = FC_OWNER(flow, fc_message, flow);
    fc_engine *engine = message->engine;
    message->delivered = true;
    if (message->send) {
        if (message->receive->posted_s > message->header_arrival_s) {
            fc_mark_release(engine->path, message->cause);
            message->cause = fc_mark_hold(message->receive->cause);
        }
        message->send->cause = fc_mark_hold(message->cause);
        fc_request_complete(message->send, fc_clock(engine));
    }
    if (message->receive)
        hand_over(engine, message);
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

static void header_arrives(fc_timer *timer) {
    fc_message *message = FC_OWNER(timer, fc_message, timer);
    fc_engine *engine = message->engine;
    message->header_arrived = true;
    message->header_arrival_s = fc_clock(engine);
    if (!message->send || (message->receive && message->receive->posted_s <= fc_clock(engine)))
        transfer(timer);
    else if (message->receive)
        fc_set_timer(engine, timer, message->receive->posted_s, transfer);
    fc_sim_rank *receiver = message->receiver;
    if (!message->receive && receiver->point && receiver->point->on_header)
        receiver->point->on_header(receiver);
    if (receiver->awaited && fc_watch_is_due(receiver->watch)) {
        receiver->awaited = NULL;
        fc_wake(receiver);
    }
}

/* Messages are matched as they depart, not as they arrive, so that a short one cannot overtake a long one. */
static void match_or_queue(fc_message *message) {
    fc_mailbox *box = message->receiver->mailbox;
    for (fc_request **link = &box->posted; *link; link = &(*link)->next) {
        if (matches(message, (*link)->group, (*link)->source, (*link)->event.tag)) {
            message->receive = *link;
            *link = message->receive->next;
            if (!*link)
                box->posted_end = link;
            return;
        }
    }
    *box->unexpected_end = message;
    box->unexpected_end = &message->next;
}

static void leave_node(fc_timer *timer) {
    fc_message *message = FC_OWNER(timer, fc_message, timer);
    fc_engine *engine = message->engine;
    if (message->sender->place.node != message->receiver->place.node) {
        double *node_free_s = &engine->messaging->nic_departure_s[fc_sending_nic(&message->ends)];
        message->departure_s = MAX(message->departure_s, *node_free_s);
        *node_free_s = message->departure_s + message->cost.node_gap_s;
    }
    double latency_s = fc_has_network_model(message->sender, message->receiver) ? 0 : message->cost.latency_s;
    fc_set_timer(engine, timer, message->departure_s + latency_s, header_arrives);
}

static void depart(fc_timer *timer) {
    fc_message *message = FC_OWNER(timer, fc_message, timer);
    message->departure_s = fc_clock(message->engine);
    match_or_queue(message);
    if (message->cost.node_gap_s > 0 && message->sender->place.node != message->receiver->place.node)
        fc_take_turn(message->sender, timer, leave_node);
    else
        leave_node(timer);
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

/* Bulk data from where the sender keeps its own goes where the receiver does. Other data goes to the kind of
 * memory that it comes from. */
static fc_ends likely_ends(const fc_sim_rank *sender, const fc_sim_rank *receiver, fc_data data,
                           int64_t bytes) {
    fc_memory from = bytes > 0 ? fc_memory_of(&sender->common, data) : FC_IN_HOST;
    bool is_bulk = bytes > 0 && !data.base && data.memory != FC_NOWHERE;
    fc_memory to = is_bulk && sender->common.home == from ? receiver->common.home : from;
    return (fc_ends){sender, receiver, fc_end_at(sender, from), fc_end_at(receiver, to)};
}

/* As in LogGP, a burst of eager messages leaves g + (k-1) G apart. */
double fc_begin_send(fc_sim_rank *sender, fc_request *request, const fc_message_cost *cost,
                     bool within_node) {
    double start_s = sender->clock_s;
    sender->clock_s += cost->send_s + cost->late_send_s;
    fc_record(sender, &request->event, start_s);
    request->event.kind = FC_EVENT_SENT;
    double *free_s = &sender->next_departure_s[within_node];
    double departure_s = MAX(start_s + cost->send_s, *free_s);
    *free_s = departure_s + cost->gap_s + (request->done ? cost->wire_bytes / cost->bandwidth : 0);
    return departure_s;
}

static fc_request *post_send(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes,
                             bool synchronous) {
    fc_sim_rank *sender = fc_sim(comm->rank);
    fc_engine *engine = sender->engine;
    fc_check_send(comm, to, tag, bytes);
    fc_finish_computing(sender);
    fc_sim_rank *receiver = &engine->ranks[comm->group->world[to]];
    fc_request *request = fc_request_new(sender, FC_EVENT_SEND);
    fc_tally_message(sender, receiver->id, data, bytes);
    request->done = sender->tally.surveying;
    if (request->done)
        return request;
    if (receiver->absent) {
        fc_ends ends = likely_ends(sender, receiver, data, bytes);
        request->event = (fc_event){FC_EVENT_SEND, .peer = receiver->id, .tag = tag, .bytes = bytes};
        return fc_mirror_send(request, &ends, data, synchronous);
    }
    fc_message *message = fc_pool_take(&engine->messaging->messages, sizeof *message);
    memset(message, 0, offsetof(fc_message, flow));
    message->engine = engine;
    message->sender = sender;
    message->receiver = receiver;
    message->group = comm->group->twin;
    message->source = comm->me;
    message->tag = request->event.tag = tag;
    message->bytes = request->event.bytes = bytes;
    message->number = request->event.message = ++sender->mailbox->messages_sent;
    message->payload = data.base ? g_memdup2(fc_address(data), (size_t)bytes) : NULL;
    message->ends = likely_ends(sender, receiver, data, bytes);
    message->cost = fc_cost_between(&message->ends, bytes);
    if (sender->place.node != receiver->place.node)
        sender->network_bytes += message->cost.wire_bytes;
    message->weight = sender->weight;
    message->send = synchronous || message->cost.rendezvous ? request : NULL;

    request->event.peer = receiver->id;
    request->done = !message->send;
    double departure_s =
        fc_begin_send(sender, request, &message->cost, sender->place.node == receiver->place.node);
    message->cause = fc_mark_now(sender);
    fc_set_timer(engine, &message->timer, departure_s, depart);
    return request;
}

fc_request *fc_isend(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes) {
    return post_send(comm, to, tag, data, bytes, false);
}

fc_request *fc_issend(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes) {
    return post_send(comm, to, tag, data, bytes, true);
}

/* The link to the rank's oldest unexpected message that matches; or the list's end, which holds NULL. */
static fc_message **find_unexpected(const fc_comm *comm, int source, int tag) {
    fc_message **link = &fc_sim(comm->rank)->mailbox->unexpected;
    while (*link && !matches(*link, comm->group, source, tag))
        link = &(*link)->next;
    return link;
}

fc_request *fc_irecv(const fc_comm *comm, int from, int tag, fc_data data, int64_t bytes) {
    fc_sim_rank *rank = fc_sim(comm->rank);
    fc_check_receive(comm, from, tag, bytes);
    fc_finish_computing(rank);
    int peer = from == FC_ANY_SOURCE ? FC_ANY_SOURCE : comm->group->world[from];
    fc_request *request = fc_request_new(rank, FC_EVENT_RECEIVE);
    request->group = comm->group;
    request->source = from;
    if (from == FC_ANY_SOURCE)
        fc_survey_refuse(rank, "the loop receives from any source");
    fc_tally_message(rank, ~peer, fc_control(NULL), 0);
    request->done = rank->tally.surveying;
    if (request->done)
        return request;
    request->buffer = fc_address(data);
    request->memory = fc_memory_of(&rank->common, data);
    request->fresh = data.fresh && request->memory == FC_IN_HOST;
    request->posted_s = rank->clock_s;
    request->event.peer = peer;
    request->event.tag = tag;
    request->event.bytes = bytes;
    request->event.post = ++rank->mailbox->receives_posted;
    if (fc_is_observed(&rank->engine->observers, FC_EVENT_POST))
        fc_record(rank, &(fc_event){.kind = FC_EVENT_POST, .post = request->event.post}, rank->clock_s);

    if (fc_is_from_absent(comm, from))
        return fc_mirror_receive(request);
    fc_message **link = find_unexpected(comm, from, tag);
    fc_message *message = *link;
    if (!message) {
        *rank->mailbox->posted_end = request;
        rank->mailbox->posted_end = &request->next;
        return request;
    }
    *link = message->next;
    if (!*link)
        rank->mailbox->unexpected_end = link;
    message->receive = request;
    if (message->delivered)
        hand_over(rank->engine, message);
    else if (message->header_arrived && message->send)
        fc_set_timer(rank->engine, &message->timer, rank->clock_s, transfer);
    return request;
}

static bool had_arrived(const fc_comm *comm, int source, int tag, double by_s) {
    const fc_message *message = *find_unexpected(comm, source, tag);
    return message && message->header_arrived && message->header_arrival_s <= by_s;
}

bool fc_watch_is_due(const fc_watch *watch) {
    return watch && watch->comm && had_arrived(watch->comm, watch->from, watch->tag, INFINITY);
}

/* Open MPI looks at what it has already taken in, and only then at the network. */
bool fc_probe(const fc_comm *comm, int from, int tag) {
    fc_sim_rank *rank = fc_sim(comm->rank);
    fc_check_receive(comm, from, tag, 0);
    fc_check_can_look(comm, from);
    fc_survey_refuse(rank, "the loop polls for messages");
    rank->engine->detail.polled = true;
    double by_s =
        rank->engine->platform->modules[rank->type->module].probes > 1 ? rank->progress_s : rank->clock_s;
    if (had_arrived(comm, from, tag, by_s))
        return true;
    fc_catch_up(rank);
    rank->progress_s = rank->clock_s;
    return fc_polled(rank, had_arrived(comm, from, tag, by_s));
}

/* `looking` is never completed. It tells a report of a deadlock whom the rank waits for. */
void fc_wait_for_message(const fc_comm *comm, int from, int tag) {
    fc_sim_rank *rank = fc_sim(comm->rank);
    fc_check_receive(comm, from, tag, 0);
    fc_check_can_look(comm, from);
    fc_finish_computing(rank);
    double start_s = rank->clock_s;
    int peer = from == FC_ANY_SOURCE ? FC_ANY_SOURCE : comm->group->world[from];
    fc_watch watch = {comm, from, tag};
    fc_request looking = {
        .event = {.kind = FC_EVENT_RECEIVE, .peer = peer, .tag = tag, .bytes = FC_ANY_BYTES}};
    while (!fc_watch_is_due(&watch)) {
        rank->awaited = &looking;
        rank->watch = &watch;
        fc_sleep(rank);
        rank->watch = NULL;
    }
    rank->progress_s = rank->clock_s;
    const fc_message *message = *find_unexpected(comm, from, tag);
    g_assert(message);
    if (rank->clock_s > start_s)
        fc_record(rank,
                  &(fc_event){.kind = FC_EVENT_PAUSE,
                              .peer = message->sender->id,
                              .unfinished = true,
                              .cause = fc_mark_hold(message->cause)},
                  start_s);
}

/* A trace may be of a part of a run, or of a program that cancelled its last requests. */
bool fc_check_received(const fc_engine *engine, GError **error) {
    if (engine->job->recording)
        return true;
    for (const GSList *each = engine->requests.all; each; each = each->next) {
        const fc_request *request = each->data;
        if (request->rank && request->event.kind == FC_EVENT_RECEIVE)
            return fc_fail(error, "rank %d " FC_NEVER_WAITS, request->rank->id, request->event.tag);
    }
    for (int id = 0; id < engine->job->ranks; id++) {
        const fc_message *left = engine->ranks[id].mailbox->unexpected;
        if (left && fc_is_collective_tag(left->tag))
            return fc_fail(error, "rank %d ends where rank %d calls a collective", id, left->sender->id);
        if (left)
            return fc_fail(error, "rank %d " FC_NEVER_RECEIVES, id, left->bytes, left->sender->id, left->tag);
    }
    return true;
}
