/* The arguments of the commands that read measurement files. */
#pragma once

#include "base/overrides.h"
#include "result/result.h"
#include "validate/calibrate/importers/evidence.h"

typedef struct {
    const char *path;
    fc_reach reach;
    int stated; /* the entry of `stated` that holds for it */
} fc_measurement_file;

typedef struct {
    GArray *files;   /* of fc_measurement_file */
    GArray *stated;  /* of fc_stated_ranks: what ranks=N and ranks_per_node=N say, from each such word on */
    fc_config *keys; /* the other words KEY=VALUE, ... */
    fc_config *platform_keys;  /* ... but for those that begin "platform." */
    GPtrArray *platform_words; /* the latter as they were typed; ends with NULL */
} fc_measurement_words;

/* Clear them even if this fails. */
bool fc_measurement_words_init(fc_measurement_words *sorted, char *const *words, GError **error);
void fc_measurement_words_clear(fc_measurement_words *sorted);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_measurement_words, fc_measurement_words_clear)

bool fc_measurements_read(const fc_measurement_words *sorted, fc_evidence *evidence, GError **error);

/* Whether a word is a file's name, and not KEY=VALUE. */
bool fc_names_file(const char *word);
