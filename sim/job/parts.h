/* Placing the parts of a modular job. */
#pragma once

#include "job/job.h"
#include "job/layout.h"

/* Adds the modules' nodes that are in stock. A real run has no more in each than it has processes. */
void fc_room_add_modules(fc_room *room, const fc_job *job, const GArray *stock, bool with_accelerators);

/* Each part takes the next nodes of its module, with a rank on each that has all its cores. If a module has
 * only one node, its parts share it. The parts of a pooled job start again at the first node when they reach
 * the last. */
fc_layout *fc_parts_layout(const fc_job *job, const fc_config *settings, const GArray *stock, GError **error);

/* The same under a layout that the user gave. Each part stays in its module, with one rank on a node unless
 * the layout says otherwise or has too few nodes for that. */
fc_layout *fc_parts_in_layout(const fc_job *job, fc_config *given, const GArray *stock, GError **error);

/* The nodes that a layout leaves to the parts, if it only chooses nodes or how many of their accelerators to
 * use. NULL if it places the ranks itself, or if those nodes have no accelerators. */
GArray *fc_parts_narrowed_stock(const fc_job *job, const fc_config *given, const GArray *stock);
