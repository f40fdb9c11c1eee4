/* SimGrid as a library that shares links between flows, max-min fairly. It can start once in a process. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fc_simgrid_link fc_simgrid_link;
typedef struct fc_simgrid_flow fc_simgrid_flow;

/* Once in a process. No flow may be left at the stop. */
void fc_simgrid_start(void);
void fc_simgrid_stop(void);

fc_simgrid_link *fc_simgrid_link_new(double capacity);

/* A new flow has a rate, and may be stopped, only after the next solution. */
fc_simgrid_flow *fc_simgrid_flow_start(fc_simgrid_link *const *links, int count, double limit);
void fc_simgrid_solve(void);
double fc_simgrid_flow_rate(const fc_simgrid_flow *flow);
void fc_simgrid_flow_stop(fc_simgrid_flow *flow);

#ifdef __cplusplus
}
#endif
