/* The links of a machine, numbered, and the routes through them. */
#pragma once

#include "platform/platform.h"

enum { FC_MAX_SWITCH_HOPS = 192, FC_MAX_HOPS = FC_MAX_MODULES * (FC_MAX_SWITCH_HOPS + 1) + 8 };

/* The most by which a whole network's bandwidths or latencies may be scaled. */
#define FC_MOST_SCALE 1e3

/* A route's summed latency, and its narrowest link. */
typedef struct {
    double latency_s, bandwidth;
} fc_span;

/* What a topology adds if a file describes its whole network, from host to host. Its links replace the nodes'
 * own, its routes give L and G, and it is the platform's only module. */
typedef struct {
    bool (*open)(const fc_config *group, fc_network *network, const fc_sources *sources, GError **error);
    bool (*place)(fc_platform *platform, GError **error); /* sets the nodes' positions */
    fc_span (*span)(const fc_network *network, int from, int to);
    const char *(*host_name)(const fc_network *network, int position);
} fc_whole_network;

/* The switches between the nodes' own links. Its links are numbered from 0, and each is a set of parallel
 * rails. */
struct fc_topology {
    const char *name;
    const fc_setting *settings;
    size_t shape_bytes;
    int (*link_count)(const fc_network *network);
    double (*bandwidth)(const fc_network *network, int link); /* of a rail */
    char *(*link_name)(const fc_network *network, int link);
    int (*route)(const fc_network *network, int from, int to, int *links); /* returns their number */
    char *(*describe)(const fc_network *network);
    int64_t (*switch_count)(const fc_network *network); /* of a rail; NULL if it is not known */
    int64_t (*room)(const fc_network *network);         /* for nodes; NULL for any number */
    const fc_whole_network *whole;                      /* or NULL */

    /* How many nodes, from the position `first` on, are at one end of all that crosses the link. May be NULL.
     */
    int (*nodes_behind)(const fc_network *network, int link, int *first);
};

extern const fc_topology fc_single_switch, fc_fat_tree, fc_dragonfly, fc_torus, fc_simgrid_topology;
extern const fc_topology *const fc_topologies[]; /* ends with NULL */

/* Each node has a link out, a link in, what limits the two together, and its memory. The modules' links
 * follow those, and then the gateways', one for each direction. */
enum { FC_LINK_OUT, FC_LINK_IN, FC_LINK_BOTH, FC_LINK_MEMORY, FC_NODE_LINKS };

/* How many rails a link consists of, and their bandwidth together. */
int fc_link_rails(const fc_platform *platform, int link);
double fc_link_bandwidth(const fc_platform *platform, int link);
char *fc_link_name(const fc_platform *platform, int link);

/* Whether the links of the nodes behind a switch's link cannot fill it, so that it never holds a flow back.
 */
bool fc_link_never_fills(const fc_platform *platform, int link);

/* What a link is, for comparing like with like: "node link", "memory", "switch link" or "gateway". A whole
 * network does not tell its links apart, and each is a "link". */
const char *fc_link_class(const fc_platform *platform, int link);

/* What an adaptive gateway is chosen by. */
typedef struct {
    double (*load)(void *context, int link);
    void *context;
} fc_traffic;

/* `traffic` may be NULL. A route through a whole network has no links if none of them is shared. */
int fc_route(const fc_platform *platform, int from, int to, const fc_traffic *traffic,
             int links[FC_MAX_HOPS]);

/* The part of a way that lies in one module, and the gateway by which it leaves, if it does. */
typedef struct {
    const fc_network *network;
    int from, to; /* positions */
    const fc_gateways *gateways;
    int gateway_link;
} fc_leg;

int fc_legs(const fc_platform *platform, int from, int to, const fc_traffic *traffic,
            fc_leg legs[FC_MAX_MODULES]);
