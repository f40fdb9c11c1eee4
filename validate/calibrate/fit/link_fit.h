/* From timings of messages to HLogGP's parameters. */
#pragma once

#include "platform/platform.h"
#include "validate/calibrate/importers/evidence.h"

/* From this size on, a message shows the speed of its link. */
enum { FC_LONG_BYTES = 64 << 10 };

typedef struct {
    const fc_link_evidence *evidence;
    GArray *medians[FC_CURVES];  /* without spikes */
    GArray *outliers[FC_CURVES]; /* the sizes that were spikes */
    bool only_short;             /* no message was long enough to show the link's speed */
    double pair_capacity;        /* the most that one pair of ranks was seen to send one way */
    double capacity;             /* the same for any number of them */
    fc_wire wire;
} fc_link_fit;

void fc_link_fit_init(fc_link_fit *link, const fc_link_evidence *evidence);
void fc_link_fit_clear(void *record);

/* The highest rate in a curve's medians; 0 if it has none. */
double fc_best_bandwidth(const GArray *medians);

/* Fits the wire of each of the `links`, and the port of each node type, which all its links share. */
void fc_fit_links(GArray *links, fc_port *ports, int types);
