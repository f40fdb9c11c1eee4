/* The search for a job's best set-up. */
#pragma once

#include "study/axes.h"
#include "study/trials.h"

typedef struct {
    fc_order order;
    fc_aim aim;
    int budget;             /* of set-ups to screen */
    int workers;            /* 0 for one on each core */
    const char *emit;       /* a directory for HPL's files, or NULL */
    fc_run_options options; /* for the finalists */
} fc_tune_request;

/* The document of docs/output.md, whose runs are the finalists, best first. */
json_t *fc_tune(const fc_tune_request *request, GError **error);
