/* An observer that adds up the energy of the nodes in use, their accelerators and their share of the
 * switches. Each draws its idle power all the time, and the rest of its busy power in proportion to its load.
 */
#pragma once

#include "job/job.h"
#include "trace/event.h"

enum { FC_IN_NODES, FC_IN_ACCELERATORS, FC_IN_SWITCHES, FC_CONSUMERS };

typedef struct {
    const fc_job *job;
    int *nodes; /* of each rank on the platform; NULL unless all of them state their power */
    double idle_w[FC_CONSUMERS], load_j[FC_CONSUMERS];
    bool accelerators_unstated;
} fc_energy;

fc_energy fc_energy_new(const fc_job *job);
void fc_energy_clear(fc_energy *energy);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_energy, fc_energy_clear)
void fc_energy_observe(fc_energy *energy, const fc_event *event);

/* Adds the keys for energy to a RUN that has its time, rate and notes. */
void fc_energy_report(const fc_energy *energy, json_t *run);
