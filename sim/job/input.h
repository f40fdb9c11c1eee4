/* Reading a workload's own input file, through the calls of flopcast/input.h. */
#pragma once

#include "base/overrides.h"
#include "flopcast/input.h"

/* Returns a group with a list of values for each key, the slowest to vary first. It leaves out the user's
 * `keys`, and appends to the array `notes`. */
fc_config *fc_input_read(const fc_workload *workload, const char *path, const char *text,
                         const fc_overrides *keys, json_t *notes, GError **error);
