/* One pass of a simulation, from start to end. */
#pragma once

#include "engine/core/core.h"
#include "result/observers/observers.h"

/* Runs a pass in this process, which cannot run another. If it does not stand, the result is NULL, with no
 * error. */
fc_result *fc_pass_run(const fc_job *job, const fc_run_options *options, fc_pass *pass, GError **error);

/* All its parts, before any rank has run. Clear it even if this fails. */
bool fc_engine_init(fc_engine *engine, const fc_job *job, const fc_run_options *options, fc_pass *pass,
                    GError **error);
void fc_engine_clear(fc_engine *engine);
