/* SimGrid as a library that shares links between flows, max-min fairly. It can start once in a process. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fc_simgrid_link fc_simgrid_link;
typedef struct fc_simgrid_flow fc_simgrid_flow;

/* `finished` is called with a flow's owner, during fc_simgrid_advance. It must not call back in here. */
void fc_simgrid_start(void (*finished)(void *owner, double time_s));

/* No flow may be left. */
void fc_simgrid_stop(void);

double fc_simgrid_clock(void);

/* No flow ends before this time, unless flows start or are cancelled. Infinite if there are none. */
double fc_simgrid_horizon(void);

/* Moves the clock towards a later `time_s`, and returns early if a flow ends. */
void fc_simgrid_advance(double time_s);

fc_simgrid_link *fc_simgrid_link_new(double capacity);

/* Starts moving `amount` through the links, at no more than `limit` a second. */
fc_simgrid_flow *fc_simgrid_flow_start(fc_simgrid_link *const *links, int count, double amount, double limit,
                                       void *owner);

/* Returns the amount that was left. */
double fc_simgrid_flow_cancel(fc_simgrid_flow *flow);

#ifdef __cplusplus
}
#endif
