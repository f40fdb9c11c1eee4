/* Published Linpack runs of the machines that flopcast ships. */
#pragma once

#include "result/observers.h"

typedef struct {
    const char *name;
    const char *source;
    const char *status; /* blind, anchored or a reconstruction */
} fc_published_group;

typedef struct {
    const fc_published_group *group;
    char *job;        /* a shipped job or a workload, and its settings */
    const char *name; /* the part of that which differs within the group */
    double gflops;
    double deviation;   /* between the repetitions of the run; 0 if there was one */
    double smpi_gflops; /* SMPI's published prediction; 0 if there is none */
    bool fitted;        /* a figure of the platform was fitted to it */
} fc_published_run;

/* All of them, with those of a group together. */
GArray *fc_published_runs(void);

/* Simulates the job that a line names. */
typedef json_t *fc_line_simulator(const char *line, GError **error);

/* Simulates the runs whose group or job holds every one of `words`. Returns them with their summary. */
json_t *fc_compare_published(char *const *words, fc_line_simulator *simulate, fc_progress *progress,
                             GError **error);
