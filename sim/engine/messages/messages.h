/* Messages between ranks, and the links that carry them. */
#pragma once

#include "engine/messages/groups.h"
#include "model/hloggp.h"

void fc_links_init(fc_engine *engine);
void fc_messages_init(fc_engine *engine);

/* The two ranks of a message, and the memories that it goes between. */
typedef struct {
    const fc_sim_rank *sender, *receiver;
    fc_end from, to;
} fc_ends;

static inline fc_end fc_end_at(const fc_sim_rank *rank, fc_memory memory) {
    return (fc_end){rank->place.node, memory == FC_IN_ACCELERATOR ? rank->place.accelerator : -1};
}

/* Whether the way between two ranks is left to one of SimGrid's network models. */
static inline bool fc_has_network_model(const fc_sim_rank *from, const fc_sim_rank *to) {
    return from->engine->platform->network_model != FC_HLOGGP && from->place.node != to->place.node;
}

/* Each lasts until the next call of either. Where one row stands for all, the path is that of a bundle. */
fc_route_taken fc_route_between(const fc_ends *ends);
fc_path fc_path_between(const fc_ends *ends, double limit);

/* Whether two messages of one size have the same path and the same costs. It may say no where they do. */
bool fc_is_same_way(const fc_ends *one, const fc_ends *other);

/* The number of the NIC by which a message leaves its node, among all of the machine's; and how many there
 * are. */
size_t fc_sending_nic(const fc_ends *ends);
size_t fc_nic_count(const fc_engine *engine);

/* Is given a link's class and name, and the time that it would need for all that it has carried. */
typedef void fc_link_visitor(const char *class, const char *name, double busy_s, void *context);
void fc_links_visit(const fc_engine *engine, fc_link_visitor *visit, void *context);

void fc_message_costs_init(fc_engine *engine);
fc_message_cost fc_cost_between(const fc_ends *ends, int64_t bytes);

/* Pays and records a send's overhead, and returns when the message departs. The request is done unless its
 * sender waits for the delivery, and its event says what is sent. */
double fc_begin_send(fc_sim_rank *sender, fc_request *request, const fc_message_cost *cost, bool within_node);

/* ---- node_links.c: the links of a node's sockets and accelerators ---- */

void fc_node_links_init(fc_engine *engine);
void fc_node_links_visit(const fc_engine *engine, fc_link_visitor *visit, void *context);

/* One direction of an accelerator's host link. All that crosses that link is a flow through this. */
fc_resource *fc_host_link(fc_engine *engine, fc_end accelerator, bool outward);

/* What the messages share that leave a rank's socket for another of its node. */
fc_resource *fc_socket_link(const fc_sim_rank *rank);

/* Lists the links on the fabric's route, and returns their number. */
int fc_fabric_route(fc_engine *engine, fc_end from, fc_end to, fc_resource **resources);

/* Whether the watch, which may be NULL or over, has a message to deal with. */
bool fc_watch_is_due(const fc_watch *watch);

/* Once all ranks have ended: whether every message was received, and every receive waited for. */
bool fc_check_received(const fc_engine *engine, GError **error);
