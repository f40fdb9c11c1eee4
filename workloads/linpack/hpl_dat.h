/* Reading HPL's input file, and hpcc's, which adds a tail to it. */
#pragma once

#include "base/config.h"
#include "base/json.h"

/* Returns a list of dimensions, the slowest to vary first. Each is a list of groups of Linpack's settings,
 * and a run takes one group from each. A field that one of the `words` KEY=VALUE replaces is passed over,
 * whatever it holds. `unmodelled` gets a sentence on the fields that have no effect. */
fc_config *fc_hpl_dat_lists(const char *path, const char *text, const json_t *keys, char **unmodelled,
                            GError **error);

/* A file that both programs read, for one run with these settings. */
char *fc_hpl_dat_text(const json_t *settings);
