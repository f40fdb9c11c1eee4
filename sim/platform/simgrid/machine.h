/* A SimGrid XML platform as SimGrid has loaded it: its hosts, its links, and routes on demand. */
#pragma once

#include "platform/simgrid/client.h"
#include "platform/simgrid/screen.h"
#include "platform/topology.h"

typedef struct {
    double bandwidth, latency_s; /* the bandwidth is 0 if the file states no loopback */
    double total;                /* of its narrowest shared link */
} fc_loopback;

typedef struct {
    char *name;
    int number; /* the router's */
    int kind;   /* the first host with the same figures */
    int cores, pstate, pstates;
    double speed;
    fc_power power;
    fc_loopback loopback;
} fc_xml_host;

typedef struct {
    char *name;
    double bandwidth;
    bool shared; /* false for a FATPIPE */
} fc_xml_link;

typedef struct {
    char *path, *digest;
    GArray *hosts; /* in the natural order of their names */
    GArray *links;
    fc_screening screening;
    double fastest_route; /* the highest bandwidth among those that loading tries */
    fc_router *router;
    GHashTable *routes;
    bool lacks_routes; /* one has been asked for in vain */
} fc_xml_machine;

/* The file at `path`, which `sources` keeps. `text` is its content, or NULL if it has not been read. */
fc_xml_machine *fc_xml_machine_at(const char *path, const char *text, const fc_sources *sources,
                                  GError **error);

static inline const fc_xml_host *fc_xml_host_at(const fc_xml_machine *machine, int host) {
    return &g_array_index(machine->hosts, fc_xml_host, host);
}

static inline const fc_xml_link *fc_xml_link_at(const fc_xml_machine *machine, int link) {
    return &g_array_index(machine->links, fc_xml_link, link);
}

/* The number of the host with that name, or -1. */
int fc_xml_host_named(const fc_xml_machine *machine, const char *name);

static inline bool fc_same_loopback(const fc_loopback *a, const fc_loopback *b) {
    return a->bandwidth == b->bandwidth && a->latency_s == b->latency_s && a->total == b->total;
}

/* Gives a figure the origin of those that such a file states. Returns it. */
fc_config *fc_xml_mark(fc_config *figure);

/* ---- routes.c ---- */

typedef struct {
    fc_host_pair ends;
    fc_span span;
    int count;
    int links[]; /* those that are shared */
} fc_xml_route;

/* Finds the hosts' loopbacks, and checks that routes exist: all of them if there are few hosts, and otherwise
 * that from each host to the next. */
bool fc_xml_survey(fc_xml_machine *machine, GError **error);

/* Between two different hosts. It lasts until the next call. NULL, with an error, if there is none. */
const fc_xml_route *fc_xml_route_between(fc_xml_machine *machine, int from, int to, GError **error);
