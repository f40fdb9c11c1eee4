/* Measuring the machine that the processes were launched on. All these calls are collective. */
#pragma once

#include "base/settings.h"
#include "flopcast/workload.h"
#include "kernels/table.h"

typedef struct fc_probe_state fc_probe_state;

/* A workload whose own kernels, or whose stages, are to be timed. */
typedef struct {
    const fc_workload *workload;
    const fc_config *settings;   /* of a job of it, or NULL */
    const GArray *sizes, *ranks; /* of int64_t; NULL for the usual ones */
    int64_t chain;               /* the length of the chains; 0 for the longest */
} fc_subject;

/* `subjects` end with one that has no workload, and must outlast the probe.
 * `seconds` is about how long the whole probe is to take, and decides the size of its runs. */
fc_probe_state *fc_probe_begin(double seconds, const fc_kernel_table *kernels, const fc_subject *subjects,
                               GError **error);
void fc_probe_free(fc_probe_state *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_probe_state, fc_probe_free)

/* One pass over the kernels, with the sizes that `round` chooses; and one over the links. */
bool fc_probe_kernels(fc_probe_state *probe, int round, GError **error);
void fc_probe_links(fc_probe_state *probe);

/* One pass over the subjects. */
bool fc_probe_subjects(fc_probe_state *probe, GError **error);

/* Not every launcher can spawn, so this is done only where it is asked for. */
void fc_probe_spawn(fc_probe_state *probe);

/* The three passes in turn, once at least, until the time is spent. The subjects get about that share of it.
 */
bool fc_probe_rounds(fc_probe_state *probe, double share, void (*progress)(double done), GError **error);

/* A PROBE of docs/calibration.md on the first process, and null on the others. */
json_t *fc_probe_end(fc_probe_state *probe);

/* Times the MPI's own collectives, on all processes. */
void fc_probe_collectives(fc_probe_state *probe);
