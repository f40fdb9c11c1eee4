/* What an exported platform and an exported trace must agree on: the names and speeds of SimGrid's hosts. */
#pragma once

#include "base/output_kinds.h"
#include "base/units.h"
#include "platform/topology.h"

#define FC_HOST FC_HOST_PREFIX "%d"

/* A node's host in an export, or in the XML file that is its network. */
static inline char *fc_host_name(const fc_platform *platform, int node) {
    const fc_whole_network *whole = platform->modules[0].topology->whole;
    return whole ? g_strdup(whole->host_name(platform->modules, platform->nodes[node].position))
                 : g_strdup_printf(FC_HOST, node);
}

/* A host has one speed: a core's DGEMM rate, as the mean over the node's sockets. */
static inline double fc_host_speed(const fc_platform *platform, int node) {
    int sockets = platform->nodes[node].speeds ? (int)platform->nodes[node].speeds->len : 1;
    double sum = 0;
    for (int socket = 0; socket < sockets; socket++)
        sum += fc_speed_of(platform, node, socket);
    return fc_type_of(platform, node)->kernels[FC_DGEMM_SLOT].rate * sum / sockets;
}

/* A number as SimGrid reads it, whatever the locale. */
static inline fc_label fc_plain_number(double value) {
    fc_label label;
    g_ascii_formatd(label.text, sizeof label.text, "%.12g", value);
    return label;
}
