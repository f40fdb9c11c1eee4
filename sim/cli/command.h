/* Subcommands: choosing one, reading its options, and printing what it returns. */
#pragma once

#include "batch/batch.h"

/* The options that any command may have. Those that a command does not list stay zero. */
typedef struct {
    GStrv words; /* the arguments that are not options */
    gboolean json, exact, anchor, published;
    char *platform, *dat, *timeline, *timeline_ranks, *output, *launcher, *samples;
} fc_arguments;

typedef struct {
    const char *name;
    const char *usage; /* its arguments */
    const char *summary;
    const char *const *options;    /* long names, besides json; ends with NULL */
    const fc_setting *const *keys; /* its own; ends with NULL, or is NULL */
    const char *examples;
    bool takes_job; /* so that its help lists the workloads' keys */
    bool (*run)(const fc_arguments *arguments, GError **error);
} fc_command;

typedef struct {
    const char *name;
    const char *summary;
    const fc_command *const *commands; /* ends with NULL */
    bool silent;                       /* as all processes of a native run are, but the first */
} fc_program;

extern const fc_command fc_run_command, fc_check_command, fc_list_command, fc_calibrate_command,
    fc_validate_command, fc_probe_command, fc_trial_command;

/* Runs the command that the arguments name, and returns the exit status. */
int fc_program_run(const fc_program *program, int argc, char **argv);

static inline fc_order fc_order_of(const fc_arguments *arguments) {
    return (fc_order){arguments->words, arguments->platform, arguments->dat};
}

/* Both write to stdout at once; a failure there becomes the program's own. Without a key, the value's own
 * members are printed. */
void fc_print(const char *text);
void fc_print_json(const char *key, const json_t *value);

/* What --help shows. With no command, the program's. */
char *fc_help(const fc_program *program, const fc_command *command, const GOptionEntry *options);
