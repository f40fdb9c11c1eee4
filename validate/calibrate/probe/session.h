/* A whole probe, as flopcast-native's commands make it. All processes must make these calls. */
#pragma once

#include "flopcast/simulator.h"
#include "validate/calibrate/probe/probe.h"

enum { FC_MAX_SUBJECTS = 8 };

typedef struct {
    double seconds;
    int64_t spawns, chain;
    const char *size_list, *rank_list; /* as they were typed, or NULL */
    GArray *sizes, *ranks;             /* of int64_t, or NULL */
    bool names_workload;
    const fc_kernel_table *kernels;
    fc_subject subjects[FC_MAX_SUBJECTS];
} fc_probe_order;

extern const fc_setting fc_probe_settings[];

/* `order` must be zeroed. Clear it even if this fails. */
bool fc_probe_order_read(fc_probe_order *order, fc_context *context, char *const *words, GError **error);
void fc_probe_order_clear(fc_probe_order *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_probe_order, fc_probe_order_clear)

/* Both return the probe's file as JSON on the first process, and NULL on the others or with an error. The
 * second runs a job in the middle of a short probe, and adds that run. */
json_t *fc_probe_machine(const fc_probe_order *order, fc_progress *progress, GError **error);
json_t *fc_probe_around(const fc_plan *plan, GError **error);
