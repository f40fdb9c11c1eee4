/* SimGrid as a solver that shares links between flows, max-min fairly, for the `fast` engine. */
#pragma once

#include <glib.h>
#include <stdbool.h>

G_BEGIN_DECLS

typedef struct fc_solver_link fc_solver_link;
typedef struct fc_solver_flow fc_solver_flow;

/* Once in a process. It relies on SimGrid's insides, so it first solves a case with a known answer. It
 * returns whether that was right. */
bool fc_solver_start(void);

fc_solver_link *fc_solver_link_new(double capacity);

/* It stands for so many equal flows. The limit and the rate are those of each. It has a rate, and may be
 * stopped, only after the next solution. */
fc_solver_flow *fc_solver_flow_start(fc_solver_link *const *links, int count, double limit, int members);

/* Names an older flow that new ones are about to meet, which keeps a burst of those cheap. It too may be
 * stopped only after the next solution. */
void fc_solver_flow_affected(fc_solver_flow *flow);

void fc_solver_solve(void);
double fc_solver_flow_rate(const fc_solver_flow *flow);
void fc_solver_flow_stop(fc_solver_flow *flow);

G_END_DECLS
