/* What it takes to run a Linpack job with HPL itself. */
#pragma once

#include "job/job.h"

/* An array with {"key", "value", "stock"} for each setting that stock HPL cannot follow. */
json_t *fc_hpl_patches(const fc_job *job);

/* Refuses a declared folder in which a file would replace an input. */
bool fc_hpl_files_check(const char *directory, GError **error);

/* Writes HPL.dat, an Open MPI rank file and the launch script in a declared folder, and appends their paths
 * to `written`. Those of `stock`, which may be NULL, go in a folder below. */
bool fc_hpl_files_write(const char *folder, const fc_job *best, const fc_job *stock, json_t *written,
                        GError **error);
