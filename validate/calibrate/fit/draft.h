/* A platform in the making: its settings, and what there is to say of them. */
#pragma once

#include "platform/platform.h"
#include "validate/calibrate/importers/evidence.h"

typedef struct {
    fc_origin origin;
    const char *note;
} fc_basis;

/* Of a figure that comes from the timings in `source`. */
fc_basis fc_timed_by(const char *source, bool starved);

typedef struct {
    const fc_evidence *evidence;
    fc_config *settings;
    bool has_base;
    int probed_types;
    GPtrArray *types; /* the group of each node type that the evidence speaks of */
    json_t *fits, *undetermined;
} fc_draft;

/* The member group of that name, made if it is absent. */
fc_config *fc_draft_group(fc_config *group, const char *name);
void fc_draft_remove(fc_config *group, const char *const *keys);

void fc_draft_text(fc_config *group, const char *key, const char *text, fc_basis basis);
void fc_draft_quantity(fc_config *group, const char *key, double value, fc_type type, fc_basis basis);

/* `type` is FC_SECONDS, or FC_BYTE_TIME for a function without slopes. An empty function is left out. */
void fc_draft_pieces(fc_config *group, const char *key, const fc_piecewise *function, fc_type type,
                     fc_basis basis);

/* Reports a fit by its relative errors, which it sorts. `outliers` holds sizes, and may be NULL. */
void fc_draft_fit(fc_draft *draft, const char *what, const char *source, GArray *errors,
                  const GArray *outliers);

/* The platform as it stands. */
fc_platform *fc_draft_platform(const fc_draft *draft, GError **error);

/* ---- The parts of a calibration ---- */

/* Writes the speeds that timed calls give. `host_thread` adds the helper thread as an accelerator. */
void fc_fit_kernels(fc_draft *draft, const fc_node_evidence *node, fc_config *type, bool host_thread);

bool fc_fit_couplings(fc_draft *draft, GError **error);

/* Writes HLogGP between nodes, and within each type. */
bool fc_fit_network(fc_draft *draft, GError **error);
