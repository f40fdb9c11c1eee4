/* The native runtime: the runtime header, implemented on MPI and the kernels' bodies. */
#pragma once

#include "result/observers/observers.h"

void fc_native_start(void);
void fc_native_stop(void);

/* Whether fc_spawn has started this process; and then its whole life, which gives its exit status. */
bool fc_native_is_spawned(void);
int fc_native_serve_parents(void);

/* The time that this process takes to spawn another and release it. */
double fc_native_time_spawn(void);

/* Among all the processes that were launched. */
int fc_native_process(void);
int fc_native_processes(void);

/* A barrier at which waiting processes sleep. */
void fc_native_rest(void);

/* Collective: whether no process has an error. If one has, all get the first such error. */
bool fc_native_agree(GError **error);

/* Collective. The job runs on the first processes, while any others sleep. The result is null except on the
 * first; NULL, with the same error everywhere, if the run could not be made. */
fc_result *fc_run_natively(const fc_plan *plan, const fc_run_options *options, GError **error);
