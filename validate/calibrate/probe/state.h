/* What the parts of the probe share. */
#pragma once

#include "validate/calibrate/importers/evidence.h"
#include "validate/calibrate/probe/probe.h"
#include "validate/native/state.h"

#include <hwloc.h>

/* One launched process. Processes of one host that use different BLAS kernels count as different nodes. */
typedef struct {
    int host, node; /* the first process of each */
    int type;
    int host_cores, cores, sockets;
    int64_t memory_bytes;
    int64_t cache_bytes[FC_CACHES]; /* of one of each level; 0 for none */
    double rate;                    /* in DGEMM */
    char processor[64], blas[32];
} fc_probe_member;

typedef enum { FC_OF_MESSAGE, FC_OF_CALL, FC_OF_CHAIN, FC_OF_COLLECTIVE } fc_sample_kind;

/* One timing: of a message on a link, or of a call or a chain of stages on a node type. */
typedef struct {
    fc_sample_kind kind;
    int owner;        /* the link or the type */
    int series;       /* the fc_curve, the fc_condition, the subject, or the operation */
    int slot;         /* the kernel; or the chain's first stage, plus FC_MAX_STAGES times its length */
    int64_t sizes[3]; /* of a chain: the ranks, the size and the bytes on a rank */
    double time_s;
} fc_sample;

/* The processes that measure one link, in pairs of a sender and a receiver. */
typedef struct {
    int from, to; /* node types */
    bool within;
    GArray *processes;
    int64_t rendezvous_bytes, probes;
} fc_probed_link;

/* A time, and how much of it a process spent on a core. */
typedef struct {
    double elapsed_s, on_core_s;
} fc_core_time;

struct fc_probe_state {
    hwloc_topology_t topology;
    int me, count;
    fc_probe_member *members;
    GArray *types; /* the first process of each */
    GArray *links;
    GArray *samples; /* that this process took */
    GArray *spawns;  /* their times, on the first process */
    const fc_kernel_table *kernels;
    const fc_subject *subjects; /* ends with one that has no workload */
    double seconds, start_s;
    fc_core_time timed;         /* of all this process's timings in which it never sleeps */
    int passes, subject_passes; /* over the links and over the subjects, so far */
};

/* ---- hosts.c ---- */

/* Collective: fills in the members, their types, and the links to measure. */
void fc_survey_hosts(fc_probe_state *probe);
int fc_processes_on(const fc_probe_state *probe, int host_or_node, bool host);

/* ---- kernels.c ---- */

/* Keeps some of a run's calls. `seen` marks the kernels that it has, and those marked before are passed over.
 * It may be NULL. */
void fc_keep_samples(fc_probe_state *probe, FILE *events, fc_condition condition, bool *seen);

/* ---- load.c ---- */

fc_core_time fc_core_clocks(void);
/* Adds the time since a reading of the clocks to the probe's `timed`. */
void fc_count_core_time(fc_probe_state *probe, fc_core_time since);

/* Threads that keep `count` cores of this host busy with DGEMM until they are stopped. */
typedef struct fc_load fc_load;
fc_load *fc_load_start(const fc_probe_state *probe, int count);
void fc_load_stop(fc_load *load);

/* A DGEMM of this shape on memory of its own, which the caller frees through the call's `a.base`. */
fc_call fc_dgemm_new(int64_t m, int64_t n, int64_t k);
