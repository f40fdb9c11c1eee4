/* One message, for the files that follow it:
 *
 *   messages.c       the calls that send and receive
 *   message_costs.c  what it costs between two ranks
 *   transport.c      its way from departure to delivery
 *   short_path.c     the same for a small one, without timers or a flow
 *   matching.c       which receive takes it
 *   probes.c         what a rank can see of it before that */
#pragma once

#include "engine/messages/messages.h"

/* Its times are infinite until they are known, and may then lie ahead of the machine's clock. */
typedef struct {
    fc_match_entry entry;
    fc_timer notice; /* for its receiver: until it is matched in order of time, or until its header shows */
    fc_engine *engine;
    fc_sim_rank *sender, *receiver;
    fc_request *send; /* of a rendezvous */
    fc_request *receive;
    int64_t bytes, number;
    void *payload;  /* a copy of control data */
    fc_mark *cause; /* its send, or the receive that a rendezvous had to wait for */
    double weight;
    double departure_s; /* from its sender, before any wait for the node's gap */
    double header_s, delivery_s;
    bool is_unexpected;
    bool awaits_receive; /* a rendezvous whose header has arrived */
    fc_timer timer;
    fc_ends ends;
    fc_message_cost cost;
    fc_flow flow;
} fc_message;

typedef struct fc_mailbox {
    fc_match_queue posted, unexpected;
    int64_t messages_sent, receives_posted;
    bool by_departure; /* messages are matched as they depart, and not as they are sent */
} fc_mailbox;

typedef struct fc_messaging {
    fc_pool messages;
    fc_mailbox *mailboxes;
    int mailbox_count;
    bool has_short_path;
    bool *has_gaps;           /* of each node: whether any message makes the next one wait there */
    double nic_departure_s[]; /* the earliest time for each NIC's next message */
} fc_messaging;

/* ---- transport.c ---- */

void fc_message_depart(fc_message *message);

/* Gives it its receive. The message is freed once it has both that and its time of delivery. */
void fc_message_pair(fc_message *message, fc_request *receive);

/* ---- short_path.c ---- */

/* The time that it takes on the wire, if it may go without a flow. Its links then count it as carried. The
 * time is negative otherwise. */
double fc_short_path_take(const fc_message *message);

/* ---- matching.c ---- */

void fc_match_message(fc_message *message);
void fc_match_receive(fc_request *receive);

/* The rank's oldest unexpected message that such a receive would take, or NULL. */
fc_message *fc_find_unexpected(const fc_sim_rank *rank, const fc_match_entry *receive);

/* ---- probes.c ---- */

/* To be called when it becomes unexpected, and when its header's time becomes known. */
void fc_show_to_watch(fc_message *message);
