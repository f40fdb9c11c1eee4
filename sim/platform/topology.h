/* The links of a machine, numbered, and the routes through them. */
#pragma once

#include "platform/platform.h"

enum { FC_MAX_SWITCH_HOPS = 192, FC_MAX_HOPS = FC_MAX_SWITCH_HOPS + 4 };

/* The switches between the nodes' own links. Its links are numbered from 0, and each is a set of parallel
 * rails. */
struct fc_topology {
    const char *name;
    const fc_setting *settings;
    size_t shape_bytes;
    int (*link_count)(const fc_platform *platform);
    double (*bandwidth)(const fc_platform *platform, int link); /* of a rail */
    char *(*link_name)(const fc_platform *platform, int link);
    int (*route)(const fc_platform *platform, int from, int to, int *links); /* returns their number */
    char *(*describe)(const fc_platform *platform);
    int64_t (*switch_count)(const fc_platform *platform); /* of a rail */
    int64_t (*room)(const fc_platform *platform);         /* for nodes; NULL for any number */
};

extern const fc_topology fc_single_switch, fc_fat_tree, fc_dragonfly, fc_torus;

/* Each node has a link out, a link in, what limits the two together, and its memory. The topology's links
 * follow those. */
enum { FC_LINK_OUT, FC_LINK_IN, FC_LINK_BOTH, FC_LINK_MEMORY, FC_NODE_LINKS };

int fc_link_count(const fc_platform *platform);
double fc_link_bandwidth(const fc_platform *platform, int link);
char *fc_link_name(const fc_platform *platform, int link);

/* What a link is, for comparing like with like: "node link", "memory" or "switch link". */
const char *fc_link_class(const fc_platform *platform, int link);

int fc_route(const fc_platform *platform, int from, int to, int links[FC_MAX_HOPS]);
