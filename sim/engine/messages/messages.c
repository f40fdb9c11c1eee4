/* The calls that send and receive a message; message.h names the files that take it from there. */
#include "engine/messages/message.h"
#include "engine/messages/mirror.h"

#include <math.h>

static void messaging_clear(void *record) {
    fc_messaging *messaging = record;
    for (int id = 0; id < messaging->mailbox_count; id++) {
        fc_match_queue_clear(&messaging->mailboxes[id].posted);
        fc_match_queue_clear(&messaging->mailboxes[id].unexpected);
    }
    for (const GSList *each = messaging->messages.all; each; each = each->next)
        g_free(((fc_message *)each->data)->payload);
    fc_pool_clear(&messaging->messages);
}

static bool has_gap(const fc_port *port) {
    const fc_piecewise *gap_s = port->node_gap_s.count > 0 ? &port->node_gap_s : &port->gap_s;
    bool any = false;
    for (int piece = 0; piece < gap_s->count; piece++)
        any = any || gap_s->pieces[piece].value != 0 || gap_s->pieces[piece].per_byte != 0;
    return any;
}

/* A rank's host threads share its mailbox, but each has a clock of its own. */
void fc_messages_init(fc_engine *engine) {
    const fc_job *job = engine->job;
    fc_mailbox *boxes = fc_engine_alloc(engine, sizeof *boxes * (size_t)job->ranks, NULL);
    fc_messaging *messaging = engine->messaging =
        fc_engine_alloc(engine, sizeof *messaging + sizeof(double) * fc_nic_count(engine), messaging_clear);
    fc_message_costs_init(engine);
    messaging->mailboxes = boxes;
    messaging->mailbox_count = job->ranks;
    messaging->has_short_path =
        !engine->pass->on_simgrid && !engine->pass->every_message && !engine->pass->no_short_path;
    messaging->has_gaps = fc_engine_alloc(engine, sizeof(bool) * (size_t)engine->platform->node_count, NULL);
    for (fc_sim_rank *rank = engine->ranks; rank < engine->ranks + job->ranks; rank++) {
        rank->mailbox = &boxes[rank->id];
        rank->mailbox->by_departure = fc_host_threads(job) > 1;
        messaging->has_gaps[rank->place.node] =
            has_gap(&rank->type->port) || has_gap(&rank->type->accelerator.messages.port);
    }
}

/* Bulk data from where the sender keeps its own goes where the receiver does. Other data goes to the kind of
 * memory that it comes from. */
static void aim(fc_message *message, const fc_data *data) {
    const fc_sim_rank *sender = message->ends.sender = message->sender;
    const fc_sim_rank *receiver = message->ends.receiver = message->receiver;
    fc_memory from = message->bytes > 0 ? fc_memory_of(&sender->common, *data) : FC_IN_HOST;
    bool is_bulk = message->bytes > 0 && !data->base && data->memory != FC_NOWHERE;
    message->ends.from = fc_end_at(sender, from);
    message->ends.to =
        fc_end_at(receiver, is_bulk && sender->common.home == from ? receiver->common.home : from);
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
    fc_sim_rank *mirrored = fc_mirrored_peer(comm, to);
    fc_sim_rank *receiver = mirrored ? mirrored : &engine->ranks[comm->group->world[to]];
    fc_request *request = fc_request_new(sender, FC_EVENT_SEND);
    fc_tally_message(sender, receiver->id, data, bytes);
    request->done = sender->tally.surveying;
    if (request->done)
        return request;
    request->event.peer = receiver->id;
    request->event.tag = tag;
    request->event.bytes = bytes;
    if (mirrored)
        return fc_mirror_send(request, data, synchronous);
    fc_message *message = fc_pool_take(&engine->messaging->messages, sizeof *message);
    message->notice.is_set = message->timer.is_set = message->is_unexpected = message->awaits_receive = false;
    message->receive = NULL;
    message->header_s = message->delivery_s = INFINITY;
    message->engine = engine;
    message->sender = sender;
    message->receiver = receiver;
    message->entry.group = comm->group->twin;
    message->entry.source = comm->me;
    message->entry.tag = tag;
    message->bytes = bytes;
    message->number = request->event.message = ++sender->mailbox->messages_sent;
    message->payload = data.base ? g_memdup2(fc_address(data), (size_t)bytes) : NULL;
    aim(message, &data);
    message->cost = fc_cost_between(&message->ends, bytes);
    if (sender->place.node != receiver->place.node)
        sender->network_bytes += message->cost.wire_bytes;
    message->weight = sender->weight;
    message->send = synchronous || message->cost.rendezvous ? request : NULL;
    request->done = !message->send;
    double departure_s =
        fc_begin_send(sender, request, &message->cost, sender->place.node == receiver->place.node);
    message->cause = fc_mark_now(sender);
    message->departure_s = MAX(departure_s, fc_clock(engine));
    fc_message_depart(message);
    fc_match_message(message);
    return request;
}

fc_request *fc_isend(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes) {
    return post_send(comm, to, tag, data, bytes, false);
}

fc_request *fc_issend(const fc_comm *comm, int to, int tag, fc_data data, int64_t bytes) {
    return post_send(comm, to, tag, data, bytes, true);
}

fc_request *fc_irecv(const fc_comm *comm, int from, int tag, fc_data data, int64_t bytes) {
    fc_sim_rank *rank = fc_sim(comm->rank);
    fc_check_receive(comm, from, tag, bytes);
    fc_finish_computing(rank);
    const fc_sim_rank *mirrored = fc_mirrored_peer(comm, from);
    int peer = mirrored ? mirrored->id : from == FC_ANY_SOURCE ? FC_ANY_SOURCE : comm->group->world[from];
    fc_request *request = fc_request_new(rank, FC_EVENT_RECEIVE);
    request->entry.group = comm->group;
    request->entry.source = request->source = from;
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
    request->entry.tag = request->event.tag = tag;
    request->event.bytes = bytes;
    request->event.post = ++rank->mailbox->receives_posted;
    if (fc_is_observed(&rank->engine->observers, FC_EVENT_POST))
        fc_record(rank, &(fc_event){.kind = FC_EVENT_POST, .post = request->event.post}, rank->clock_s);

    if (mirrored)
        return fc_mirror_receive(request);
    fc_match_receive(request);
    return request;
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
        fc_match_entry *entry = engine->ranks[id].mailbox->unexpected.first;
        const fc_message *left = entry ? FC_OWNER(entry, fc_message, entry) : NULL;
        if (left && fc_is_collective_tag(entry->tag))
            return fc_fail(error, "rank %d ends where rank %d calls a collective", id, left->sender->id);
        if (left)
            return fc_fail(error, "rank %d " FC_NEVER_RECEIVES, id, left->bytes, left->sender->id,
                           entry->tag);
    }
    return true;
}
