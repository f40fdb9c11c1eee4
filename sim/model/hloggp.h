/* HLogGP (Bosque and Perez, CCGrid 2004): alone, k bytes take os[i] + (k-1) G[i][j] + L[i][j] + or[j]. */
#pragma once

#include "platform/platform.h"

typedef struct {
    double send_s, late_send_s, latency_s, receive_s, gap_s, node_gap_s;
    double bandwidth;  /* 1/G */
    double wire_bytes; /* k - 1 */
    bool rendezvous;
} fc_message_cost;

double fc_piecewise_at(const fc_piecewise *function, int64_t bytes);

/* `load` runs from 0 on idle nodes to 1 where all cores compute or poll. */
fc_message_cost fc_hloggp(const fc_platform *platform, int from_node, int to_node, int64_t bytes,
                          double load);

/* Whether two nodes matter to a message's cost only by their types and their links' bandwidths. */
bool fc_costs_go_by_type(const fc_platform *platform);

/* The ways that a message can take. */
typedef enum {
    FC_BY_NETWORK,     /* between two nodes; see fc_crosses_host_link */
    FC_BY_HOST_MEMORY, /* within a node's memory */
    FC_BY_FABRIC,
    FC_BY_HOST_LINK,  /* within a node, over the host link of each end that is an accelerator */
    FC_BY_DEVICE_COPY /* within one accelerator's memory */
} fc_way;

fc_way fc_way_between(const fc_platform *platform, fc_end from, fc_end to);

/* Whether a message that goes that way crosses the host link of this end. */
static inline bool fc_crosses_host_link(const fc_platform *platform, fc_way way, fc_end end) {
    return end.accelerator >= 0 &&
           (way == FC_BY_HOST_LINK ||
            (way == FC_BY_NETWORK &&
             fc_type_of(platform, end.node)->accelerator.messages.path == FC_STAGED_PATH));
}

/* As fc_hloggp, between any two memories. */
fc_message_cost fc_message_between(const fc_platform *platform, fc_end from, fc_end to, int64_t bytes,
                                   double load);

static inline double fc_one_way_s(const fc_message_cost *cost) {
    return cost->send_s + cost->wire_bytes / cost->bandwidth + cost->latency_s + cost->receive_s;
}
