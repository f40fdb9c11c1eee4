/* The work of the commands that read measurements or make them. `words` are a command's arguments that are
 * not options, and end with NULL. An output must have been declared. */
#pragma once

#include "validate/compare/validation.h"

typedef struct {
    fc_context *context;
    char *const *words;
    const char *platform, *output, *launcher; /* the options of those names, or NULL */
    bool anchor;
    fc_progress *progress; /* may be NULL */
} fc_order;

/* Keys that calibrate takes besides fc_calibration_settings. */
extern const fc_setting fc_anchor_settings[];

/* Writes the platform, and returns the `calibration` of docs/output.md. */
json_t *fc_calibrate_files(const fc_order *order, GError **error);

/* Returns the document of docs/output.md. `notes` gets remarks on the files, even if it fails. */
json_t *fc_couple_files(const fc_order *order, json_t *notes, GError **error);

/* Compares a platform with measurement files, or else this machine with its own calibration. */
fc_validation *fc_validate(const fc_order *order, GError **error);

/* Runs a program with the recorder preloaded. Its exit status becomes the error's code. On the first rank,
 * `anchor` is set to the path of the archive's anchor file. */
bool fc_record_program(const char *folder, GStrv words, char **anchor, GError **error);
