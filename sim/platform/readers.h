/* The parts of a platform file, each read by a source file of its own. */
#pragma once

#include "platform/platform.h"

/* Bounds that no machine reaches, and that keep every simulated time finite and resolvable. */
#define FC_SLOWEST 1e3
#define FC_FASTEST 1e18
#define FC_LONGEST_S 1e3

extern const fc_setting fc_port_settings[], fc_wire_settings[];

/* Each replaces what the group gives, and leaves the rest of the structure alone. */
bool fc_port_read(const fc_config *group, fc_port *port, GError **error);
bool fc_wire_read(fc_config *group, fc_wire *wire, GError **error);

bool fc_power_read(const fc_config *owner, fc_power *power, GError **error);

bool fc_network_read(fc_config *group, fc_network *network, GError **error);
bool fc_node_type_read(fc_config *group, const fc_network *network, fc_node_type *type, GError **error);

/* Builds the matrices, once the nodes are known. */
bool fc_pairs_read(fc_config *network_group, fc_platform *platform, GError **error);
void fc_network_clear(fc_network *network);

/* Reads the number of one of the platform's nodes. */
bool fc_node_number_read(const fc_config *value, const fc_platform *platform, int *node, GError **error);
