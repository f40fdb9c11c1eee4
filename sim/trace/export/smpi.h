/* HLogGP in SMPI's terms. Alone, a message of k bytes takes there
 *
 *     ois(k) + latency of its route x lat-factor(k) + (k + 16) / (slowest link x bw-factor(k)) + or(k),
 *
 * where a rendezvous pays no `or`. A host has one set of overheads, and all routes have the same factors. */
#pragma once

#include "model/hloggp.h"

/* What the hosts and links of one node type get. */
typedef struct {
    double overhead_share; /* of os and or that its hosts pay; the rest counts as latency */
    double latency_s, inner_latency_s;
    char *send, *receive; /* the values of smpi/os and smpi/or; NULL if they cost nothing */
} fc_smpi_type;

typedef struct {
    const fc_platform *platform;
    int reference;   /* the node type whose figures set the global options: the most numerous */
    double hops_s;   /* the hop_latency of its network's mean route */
    json_t *options; /* strings, by SimGrid's names */
    fc_smpi_type *types;
} fc_smpi;

fc_smpi fc_smpi_of(const fc_platform *platform);
void fc_smpi_clear(fc_smpi *smpi);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_smpi, fc_smpi_clear)

static inline double fc_module_latency_s(const fc_platform *platform, int module) {
    return fc_piecewise_at(&platform->modules[module].wire->latency_s, 1);
}

/* The speed of one long message from or to a node, or inside it. It may exceed what the links allow. */
double fc_smpi_top_speed(const fc_platform *platform, int node, bool within);
