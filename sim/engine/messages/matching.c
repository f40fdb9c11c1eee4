/* Which receive takes which message. A short message must not overtake a long one, so it is not their
 * arrivals that count.
 *
 * While a rank names its senders, only the order of each sender's messages matters. They are then matched as
 * they are sent, which needs no timer. From its first look at any source on, a rank's messages are matched as
 * they depart, in order of time. */
#include "engine/messages/message.h"

static void match(fc_message *message) {
    fc_mailbox *box = message->receiver->mailbox;
    fc_match_entry *receive = fc_oldest_receive(&box->posted, &message->entry);
    if (receive) {
        fc_match_queue_remove(&box->posted, receive);
        fc_message_pair(message, FC_OWNER(receive, fc_request, entry));
        return;
    }
    fc_match_queue_add(&box->unexpected, &message->entry);
    message->is_unexpected = true;
    fc_show_to_watch(message);
}

static void match_at_departure(fc_timer *timer) {
    match(FC_OWNER(timer, fc_message, notice));
}

void fc_match_message(fc_message *message) {
    if (message->receiver->mailbox->by_departure)
        fc_set_timer(message->engine, &message->notice, message->departure_s, match_at_departure);
    else
        match(message);
}

static fc_message *take_unexpected(fc_message *message) {
    fc_match_queue_remove(&message->receiver->mailbox->unexpected, &message->entry);
    fc_event_queue_cancel(&message->engine->machine->queue, &message->notice);
    message->is_unexpected = false;
    return message;
}

static int by_departure(const void *a, const void *b) {
    const fc_message *x = *(const fc_message *const *)a;
    const fc_message *y = *(const fc_message *const *)b;
    return (x->departure_s > y->departure_s) - (x->departure_s < y->departure_s);
}

/* The receives that have taken messages so far named their senders, so those matches stand. */
static void order_by_departure(const fc_sim_rank *rank) {
    fc_mailbox *box = rank->mailbox;
    g_autoptr(GPtrArray) messages = g_ptr_array_new();
    box->by_departure = true;
    while (box->unexpected.first)
        g_ptr_array_add(messages, take_unexpected(FC_OWNER(box->unexpected.first, fc_message, entry)));
    g_ptr_array_sort(messages, by_departure);
    FC_EACH_POINTER (fc_message, message, messages)
        (message->departure_s <= fc_clock(rank->engine) ? match : fc_match_message)(message);
}

fc_message *fc_find_unexpected(const fc_sim_rank *rank, const fc_match_entry *receive) {
    if (receive->source == FC_ANY_SOURCE && !rank->mailbox->by_departure)
        order_by_departure(rank);
    fc_match_entry *found = fc_oldest_message(&rank->mailbox->unexpected, receive);
    return found ? FC_OWNER(found, fc_message, entry) : NULL;
}

void fc_match_receive(fc_request *receive) {
    fc_message *message = fc_find_unexpected(receive->rank, &receive->entry);
    if (message)
        fc_message_pair(take_unexpected(message), receive);
    else
        fc_match_queue_add(&receive->rank->mailbox->posted, &receive->entry);
}
