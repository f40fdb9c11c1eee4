/* A platform in the making: its settings, and what there is to say of them. */
#pragma once

#include "platform/platform.h"
#include "validate/calibrate/importers/evidence.h"

typedef struct {
    fc_origin origin;
    const char *note;
} fc_basis;

/* Of a figure that a platform needs, and that nothing gives. */
extern const fc_basis fc_unknown_basis;

/* Of a figure that comes from the timings in `source`. */
fc_basis fc_timed_by(const char *source, bool starved);

typedef struct {
    const fc_evidence *evidence;
    fc_config *settings;
    const fc_config *base; /* or NULL */
    int probed_types;
    GPtrArray *types; /* the group of each node type that the evidence speaks of */
    json_t *fits, *undetermined, *notes;
    fc_config *chosen; /* the one that the user's figures and the GPUs' are for; NULL if that is not clear */
    const fc_config *overrides; /* the user's own figures, or NULL */
} fc_draft;

/* The member group of that name, made if it is absent. */
fc_config *fc_draft_group(fc_config *group, const char *name);
void fc_draft_remove(fc_config *group, const char *const *keys);

void fc_draft_text(fc_config *group, const char *key, const char *text, fc_basis basis);
void fc_draft_quantity(fc_config *group, const char *key, double value, fc_type type, fc_basis basis);

/* Writes a figure that nothing gives, and reports it with `how` to state it. */
void fc_draft_assume(fc_draft *draft, fc_config *group, const char *key, double value, fc_type type,
                     const char *how);

/* `type` is FC_SECONDS, or FC_BYTE_TIME for a function without slopes. An empty function is left out. */
void fc_draft_pieces(fc_config *group, const char *key, const fc_piecewise *function, fc_type type,
                     fc_basis basis);

/* Appends ("from size", "name") to a list. */
void fc_draft_choice(fc_config *list, int64_t from_bytes, const char *name, fc_basis basis);

/* Reports a fit by its relative errors, which it sorts. `outliers` holds sizes, and may be NULL. */
void fc_draft_fit(fc_draft *draft, const char *what, const char *source, GArray *errors,
                  const GArray *outliers);

/* The platform as it stands. */
fc_platform *fc_draft_platform(const fc_draft *draft, GError **error);

/* What a group of the draft's `nodes` has become in such a platform. */
const fc_node_type *fc_draft_type(const fc_platform *platform, const fc_config *type);

/* The settings of a node type, with all that it takes from `like` and `device`. */
fc_config *fc_draft_expanded(const fc_draft *draft, const fc_config *type, GError **error);

/* The bytes that each of `holders` nodes or accelerators needs, so that the platform can repeat the files'
 * Linpack runs on cores, or those on GPUs. */
double fc_memory_for_runs(const fc_evidence *evidence, bool on_gpus, double holders, double ranks_on_each);

/* ---- The parts of a calibration ---- */

/* Writes the speeds that timed calls give. `host_thread` adds the helper thread as an accelerator. */
void fc_fit_kernels(fc_draft *draft, const fc_node_evidence *node, fc_config *type, bool host_thread);

/* Of a figure that a gauge's readings give. */
static inline fc_basis fc_gauge_basis(const fc_draft *draft, fc_gauge gauge) {
    return (fc_basis){FC_MEASURED, draft->evidence->device[gauge].source};
}

/* Writes down the default terms for thin shapes, which a DGEMM loses once its rate is measured or fitted.
 * `owner_before` is the node type or the accelerator among a platform's figures. */
void fc_draft_keep_shape(fc_config *dgemm, const fc_config *owner_before);

/* From the self-tests of NVIDIA's HPL, if there are any. */
void fc_fit_host(fc_draft *draft, fc_config *type);

/* Writes the cores' memory bandwidth, from STREAM and from hpcc's `run`, which may be NULL. */
bool fc_fit_memory(fc_draft *draft, const fc_node_evidence *run, fc_config *type, GError **error);

/* Writes an accelerator's speeds and links, and assumes whatever else one needs. */
bool fc_fit_accelerator(fc_draft *draft, fc_config *type, bool anchored, GError **error);

/* Its fabric, from copies between pairs. `changes` is the group that is to be laid over `own`, and `stated`
 * is that group expanded. */
void fc_fit_fabric(fc_draft *draft, const fc_accelerator *before, const fc_config *stated, fc_config *own,
                   fc_config *changes);

bool fc_fit_couplings(fc_draft *draft, GError **error);

/* Writes HLogGP between nodes, and within each type. */
bool fc_fit_network(fc_draft *draft, GError **error);

/* The same for messages between the chosen type's accelerators. It needs the network. */
bool fc_fit_gpu_messages(fc_draft *draft, GError **error);

/* Picks the collectives' algorithms, and fits the figures that the other measurements have left open. */
bool fc_fit_collectives(fc_draft *draft, GError **error);
