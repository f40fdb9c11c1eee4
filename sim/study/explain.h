/* Why a job takes as long as it does, and what would help most. */
#pragma once

#include "study/crew.h"
#include "study/gain.h"

typedef struct {
    fc_gain gain;
    const fc_improvement *change;
    GStrv words; /* the change's, and any that keep the job's size and ranks */
} fc_advice;

typedef struct {
    fc_plan *plan;
    fc_result *run; /* with its critical path */
    GArray *advice; /* of fc_advice, the greatest gain first */
    fc_gain noise;  /* its margin is how far another seed, or a small shift in timing, may move the time */
} fc_explanation;

/* Explains the request's first run. Clear it even if this fails. */
bool fc_explain(fc_job_request *job, const fc_run_options *options, fc_crew_request request,
                fc_explanation *explanation, GError **error);
void fc_explanation_clear(fc_explanation *explanation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_explanation, fc_explanation_clear)
