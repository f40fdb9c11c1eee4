/* What Linpack tells `tune`, and the files of HPL itself. */
#pragma once

#include "flopcast/tuning.h"
#include "workloads/linpack/linpack.h"

extern const char *const fc_linpack_tuning[];
extern const fc_search fc_linpack_search;

/* Reads HPL's input file, and hpcc's, which adds a tail to it. */
extern const fc_input fc_hpl_input;

/* HPL.dat, an Open MPI rank file, a launch script, and the settings that stock HPL cannot follow. */
fc_setup_writer fc_hpl_write_dat, fc_hpl_write_ranks, fc_hpl_write_script, fc_hpl_restrictions;
