/* The parts of a platform file, each read by a source file of its own. */
#pragma once

#include "platform/platform.h"

/* How far above another a bandwidth may come out, when both are written with a few digits. */
#define FC_ROUNDING 1.01

extern const fc_setting fc_port_settings[], fc_wire_settings[];

/* Each replaces what the group gives, and leaves the rest of the structure alone. */
bool fc_port_read(const fc_config *group, fc_port *port, GError **error);
bool fc_wire_read(fc_config *group, fc_wire *wire, GError **error);

bool fc_power_read(const fc_config *owner, fc_power *power, GError **error);

/* Typical of a balanced machine. */
#define FC_BYTES_PER_FLOP 0.2

/* The rate of an accelerator's other kernels against its DGEMM's: typical of tuned libraries. */
#define FC_ACCELERATOR_SHARE_OF_DGEMM 0.7

/* Sets a figure that is still zero, and records it as assumed. */
void fc_derive(fc_config *group, const char *key, fc_type type, double *field, double value,
               const char *note);

/* Zeroed speeds for all of a table's kernels, in one block for g_free. */
fc_kernel_speed *fc_speeds_new(const fc_kernel_table *table);

/* Whether a DGEMM that has its rate is to get defaults for thin shapes. A measured or fitted rate with no
 * such terms already holds their cost. */
bool fc_needs_shape(const fc_config *dgemm);

/* Reads the speeds that are stated. DGEMM's rate and the peak each follow from the other, by `dgemm_share`.
 */
bool fc_kernels_read(fc_config *owner, const fc_kernel_table *table, fc_kernel_speed *speeds, double *peak,
                     double dgemm_share, GError **error);

/* `group` may be NULL. */
bool fc_couplings_read(const fc_config *group, fc_node_type *type, GError **error);

/* Puts the figures of its `device`, and of the type that it is `like`, under a type's own. The types before
 * `position` in `nodes` must have been expanded. */
bool fc_type_expand(fc_config *type, const fc_config *nodes, int position, const fc_sources *sources,
                    GError **error);

/* The position of the group that `name` holds, among the first `count` of `nodes`; or -1 with an error. */
int fc_type_among(const fc_config *nodes, int count, const fc_config *name, GError **error);

/* `group` may be NULL. */
bool fc_accelerator_read(fc_config *group, const fc_kernel_table *kernels, fc_accelerator *accelerator,
                         GError **error);

void fc_accelerator_clear(fc_accelerator *accelerator);

/* Reads `fabric`, `messages` and `nics`, once the rest of the accelerator is known. */
bool fc_accelerator_paths_read(fc_config *group, fc_accelerator *accelerator, GError **error);

/* Cuts the accelerator into the instances that `mig` names, if the group has that key. */
bool fc_mig_apply(const fc_config *group, fc_accelerator *accelerator, GError **error);

extern const fc_setting fc_scheduler_settings[], fc_sm_settings[];
bool fc_scheduler_read(fc_config *group, fc_scheduler *scheduler, GError **error);

bool fc_network_read(fc_config *group, fc_network *network, const fc_sources *sources, GError **error);

/* Refuses a key that describes a link, if the group has it and the network is a whole one. */
bool fc_link_key_check(const fc_config *group, const char *key, const fc_network *network, GError **error);

bool fc_node_type_read(fc_config *group, const fc_network *network, const fc_kernel_table *kernels,
                       fc_node_type *type, GError **error);

/* Frees what reading has made, even if it failed. */
void fc_node_type_clear(fc_node_type *type);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_node_type, fc_node_type_clear)

/* The modules are read before the nodes, and the rest once those are known. */
bool fc_modules_read(fc_platform *platform, GError **error);
int fc_module_of_type(const fc_platform *platform, const fc_config *type, GError **error);
bool fc_network_complete(fc_config *group, fc_network *network, GError **error);
bool fc_modules_join(fc_platform *platform, GError **error);
bool fc_pairs_read(fc_platform *platform, GError **error);
void fc_modules_clear(fc_platform *platform);

/* Reads the number of one of the platform's nodes. */
bool fc_node_number_read(const fc_config *value, const fc_platform *platform, int *node, GError **error);

/* The node or the type that a pair has under `key`, or -1 with an error. */
int fc_pair_end(const fc_platform *platform, const fc_config *pair, const char *key, GError **error);

/* Whether a figure is measured or fitted, and names its source, as those of `calibrate` do. */
bool fc_is_evidence(const fc_config *figure);

bool fc_limits_check(const fc_platform *platform, GError **error);

/* A copy of the figures with every default, to be shown and not to be read again. */
fc_config *fc_all_figures(const fc_platform *platform);

/* It needs the node types. */
bool fc_libraries_read(fc_platform *platform, GError **error);
