/* Messages between ranks, and the links that carry them. */
#pragma once

#include "engine/messages/groups.h"
#include "model/hloggp.h"

void fc_links_init(fc_engine *engine);
void fc_messages_init(fc_engine *engine);

/* Whether the way between two ranks is left to one of SimGrid's network models. */
static inline bool fc_has_network_model(const fc_sim_rank *from, const fc_sim_rank *to) {
    return from->engine->platform->network_model != FC_HLOGGP && from->place.node != to->place.node;
}

/* It lasts until the next call. */
fc_path fc_path_between(const fc_sim_rank *from, const fc_sim_rank *to, double limit);

/* Visits each link that has carried anything. */
void fc_links_visit(const fc_engine *engine, void (*visit)(int link, const fc_resource *, void *),
                    void *context);

fc_message_cost fc_cost_between(const fc_sim_rank *sender, const fc_sim_rank *receiver, int64_t bytes);

/* Whether the watch, which may be NULL or over, has a message to deal with. */
bool fc_watch_is_due(const fc_watch *watch);

/* Once all ranks have ended: whether every message was received, and every receive waited for. */
bool fc_check_received(const fc_engine *engine, GError **error);
