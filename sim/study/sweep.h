/* A simulation for every combination of an order's lists and ranges. */
#pragma once

#include "job/request.h"
#include "result/observers.h"
#include "study/axes.h"

typedef struct {
    fc_order order;
    const char *directory;  /* of finished points; NULL for the user's cache */
    int workers;            /* 0 for one on each core, or one in each copy that a launcher started */
    fc_run_options options; /* with `profile`, the leading point is run again to get one */
} fc_sweep_request;

/* The document of docs/output.md. In a copy that a launcher started, other than the first, JSON's null.
 * `reused` gets how many points were found finished. */
json_t *fc_sweep(const fc_sweep_request *request, int *reused, GError **error);
