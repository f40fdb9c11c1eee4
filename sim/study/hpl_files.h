/* What it takes to run a Linpack job with HPL itself. */
#pragma once

#include "job/job.h"

/* An array with {"key", "value", "stock"} for each setting that stock HPL cannot follow. */
json_t *fc_hpl_patches(const fc_job *job);

/* Refuses a directory that cannot be written, or in which a file would replace an input. */
bool fc_hpl_files_check(const char *directory, GError **error);

/* Writes HPL.dat, an Open MPI rank file and the launch line, and appends their paths to `written`. */
bool fc_hpl_files_write(const fc_job *job, const char *directory, json_t *written, GError **error);
