/* Subcommands: choosing one, reading its options, and printing what it returns. */
#pragma once

#include "base/output.h"
#include "base/overrides.h"
#include "report/html.h"
#include "study/crew.h"

/* The options that any command may have. Those that a command does not list stay zero. */
typedef struct {
    fc_context *context;
    bool helps;  /* this is a launcher's further copy, which shares the runs and shows nothing */
    GStrv words; /* the arguments that are not options */
    gboolean json, exact, anchor, published, csv, force, insist;
    char *platform, *dat, *timeline, *timeline_ranks, *timeline_window, *output, *launcher, *samples;
    char *report, *workers, *directory, *aim, *budget, *emit, *otf2, *ti_trace, *engine;
} fc_arguments;

typedef struct {
    const char *name;
    const char *usage; /* its arguments */
    const char *summary;
    const char *const *options;    /* long names, besides json and force; ends with NULL */
    const fc_setting *const *keys; /* its own; ends with NULL, or is NULL */
    const fc_output_kind *output;  /* what -o names; NULL for a platform */
    const char *examples;
    bool takes_job; /* so that its help lists the workloads' keys */
    enum {
        FC_EACH_FOR_ITSELF,
        FC_SHARES_RUNS,
        FC_SHARES_SAMPLES
    } launched; /* what copies under a launcher do */
    bool (*run)(const fc_arguments *arguments, GError **error);
} fc_command;

typedef struct {
    const char *name;
    const char *summary;
    const fc_command *const *commands; /* ends with NULL */
    bool silent;                       /* as all processes of a native run are, but the first */
    bool (*agree)(GError **error);     /* whether all processes may go on; NULL if there is only this one */
} fc_program;

extern const fc_command fc_run_command, fc_record_command, fc_replay_command, fc_compare_command,
    fc_sweep_command, fc_tune_command, fc_explain_command, fc_check_command, fc_list_command, fc_new_command,
    fc_export_command, fc_calibrate_command, fc_couple_command, fc_validate_command, fc_probe_command,
    fc_trial_command;

/* Runs the command that the arguments name, and returns the exit status. */
int fc_program_run(const fc_program *program, int argc, char **argv);

/* The job that the first of the words names, with -p, --dat and --engine. The first of these takes the other
 * words as keys, and the second leaves them to a study. */
fc_job_request *fc_request_from(const fc_arguments *arguments, char *const *words, GError **error);
fc_job_request *fc_study_request_from(const fc_arguments *arguments, GError **error);

/* Sets the keys, and those options, on a request that is made otherwise. Takes it over. */
fc_job_request *fc_request_completed(fc_job_request *request, const fc_arguments *arguments,
                                     char *const *keys, GError **error);

/* Writes to stdout at once. A failure there becomes the program's own. */
void fc_print(const char *text);

/* Prints `document` with --json and otherwise `text`, and writes `page` if --report asks for it. Takes the
 * document over. What is not used may be NULL. */
bool fc_show(const fc_arguments *arguments, json_t *document, const char *text, const char *page,
             GError **error);

/* The same for a document whose text and page are made from its JSON. The caller keeps it. */
bool fc_present(const fc_arguments *arguments, const json_t *document, fc_page_writer *text,
                fc_page_writer *page, GError **error);

/* Reads an option's whole number. If the option is not given, `count` is left alone. */
bool fc_read_count(const char *option, const char *text, int least, int most, int *count, GError **error);

/* Reads --workers, --dir and --insist. */
bool fc_read_crew(const fc_arguments *arguments, fc_crew_request *crew, GError **error);

/* What --help shows. With no command, the program's. */
char *fc_help(const fc_program *program, const fc_command *command, const GOptionEntry *options);

/* The same in roff: the page's head, and a section for a command. */
void fc_manual_begin(GString *out, const fc_program *program, const char *version);
void fc_manual_add(GString *out, const fc_program *program, const fc_command *command,
                   const GOptionEntry *options);
