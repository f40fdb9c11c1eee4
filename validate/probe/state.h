/* What the parts of the probe share. */
#pragma once

#include "validate/evidence/evidence.h"
#include "validate/native/state.h"
#include "validate/probe/probe.h"

#include <hwloc.h>

/* One launched process. Processes of one host that use different BLAS kernels count as different nodes. */
typedef struct {
    int host, node; /* the first process of each */
    int type;
    int host_cores, cores, sockets;
    int64_t memory_bytes;
    double rate; /* in DGEMM */
    char processor[64], blas[32];
} fc_member;

/* One timing, of a call on a node type or of a message on a link. */
typedef struct {
    bool of_call;
    int owner, series, slot; /* the type or link; the fc_condition or fc_curve; the kernel */
    int64_t sizes[3];
    double time_s;
} fc_sample;

/* The processes that measure one link, in pairs of a sender and a receiver. */
typedef struct {
    int from, to; /* node types */
    bool within;
    GArray *processes;
    int64_t rendezvous_bytes, probes;
} fc_probed_link;

struct fc_probe_state {
    hwloc_topology_t topology;
    int me, count;
    fc_member *members;
    GArray *types; /* the first process of each */
    GArray *links;
    GArray *samples; /* that this process took */
    GArray *spawns;  /* their times, on the first process */
    double seconds, start_s;
    int passes; /* over the links, so far */
};

/* ---- hosts.c ---- */

/* Collective: fills in the members, their types, and the links to measure. */
void fc_survey_hosts(fc_probe_state *probe);
int fc_processes_on(const fc_probe_state *probe, int host_or_node, bool host);

/* ---- load.c ---- */

/* Threads that keep `count` cores of this host busy with DGEMM until they are stopped. */
typedef struct fc_load fc_load;
fc_load *fc_load_start(const fc_probe_state *probe, int count);
void fc_load_stop(fc_load *load);

/* A DGEMM of this shape on memory of its own, which the caller frees through the call's `a.base`. */
fc_call fc_dgemm_new(int64_t m, int64_t n, int64_t k);
