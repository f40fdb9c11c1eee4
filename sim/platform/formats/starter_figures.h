/* What `flopcast new` knows of a machine: the user's keys, laid over the design of a device's node. */
#pragma once

#include "platform/platform.h"

enum { FC_STARTER_SWITCH, FC_STARTER_FAT_TREE, FC_STARTER_TORUS, FC_STARTER_DRAGONFLY };

typedef struct {
    fc_config *keys; /* as text, so that no digit is lost */
    int64_t nodes, cores, sockets, memory_bytes, accelerators, accelerator_bytes, rails, topology;
    double peak, node_peak, memory_bandwidth, power_w, link, latency_s, oversubscription;
    double accelerator_peak, accelerator_bandwidth, accelerator_w, host_link, fabric;
    const char *accelerated, *device;

    /* Worked out from the keys. */
    int64_t accelerated_nodes;
    const fc_accelerator *shipped; /* the device's own figures, or NULL */
    const char *design;            /* its description, or NULL */
    const char *larger;            /* the device for a variant with more memory, or NULL */
    int64_t mesh_up_to;            /* the design's boards of up to so many accelerators have no switch */
} fc_starter;

/* Adds the keys that the user has left out, from the design of the device's node if it has one. */
bool fc_starter_add_design(fc_starter *of, GError **error);

/* The commented text of the platform, unchecked. */
char *fc_starter_write(const fc_starter *of);
