/* The `simgrid` engine. SimGrid has the clock. Processors are its hosts and resources its links, and their
 * work and flows are its executions and communications. */
#pragma once

#include "engine/machine/machine.h"

G_BEGIN_DECLS

/* `network_model` is SimGrid's name for the model of those paths that have one; or NULL. */
fc_machine *fc_simgrid_machine(const char *network_model);

G_END_DECLS
