/* The figures of a platform that tables of collectives can determine. */
#pragma once

#include "validate/calibrate/fit/collective_trials.h"

/* A figure may make no difference until it is far from its usual value, and then only with other algorithms.
 * It is then tried over a wide range: on long messages within a node, or on short ones between nodes. */
enum { FC_SCAN_NONE, FC_SCAN_LONG, FC_SCAN_SHORT };

typedef struct {
    char *path; /* in the platform's settings */
    fc_type type;
    double value, least, most;
    unsigned operations; /* a mask of those that it bears on */
    bool leads;          /* others follow it, as after an override */
    double usual;        /* where the search began */
    int scan;            /* see FC_SCAN_NONE */
    bool stated;         /* it is to be written */
} fc_free_figure;

/* Those that the rows bear on, and that neither the user nor a measurement has given. */
GArray *fc_free_figures(const fc_draft *draft, const fc_platform *platform, const GArray *rows, bool on_gpus);

/* Whether the figure at a path, which may be absent, is left to the fit. */
bool fc_is_free(const fc_draft *draft, const fc_platform *platform, const char *path);

/* Writes the stated ones into a platform's settings. */
void fc_free_figures_write(const GArray *figures, const fc_draft *draft, fc_config *settings, fc_basis basis);
