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

static inline double fc_one_way_s(const fc_message_cost *cost) {
    return cost->send_s + cost->wire_bytes / cost->bandwidth + cost->latency_s + cost->receive_s;
}
