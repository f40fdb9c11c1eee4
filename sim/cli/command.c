#include "cli/command.h"

#include "base/child.h"
#include "base/config_file.h"
#include "base/options.h"
#include "cli/progress.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

void fc_print(const char *text) {
    fc_progress_clear();
    (void)fputs(text, stdout);
    (void)fflush(stdout);
}

static void print_json(json_t *members) {
    g_autoptr(json_t) document = json_pack("{s:i}", "format", FC_FORMAT);
    json_object_update(document, members);
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fc_print("\n");
}

bool fc_show(const fc_arguments *arguments, json_t *document, const char *text, const char *page,
             GError **error) {
    if (arguments->helps) {
        json_decref(document);
        return true;
    }
    bool written = !arguments->report || fc_output_write(arguments->report, page, error);
    if (arguments->json)
        print_json(document);
    else
        fc_print(text);
    json_decref(document);
    return written;
}

bool fc_present(const fc_arguments *arguments, const json_t *document, fc_page_writer *text,
                fc_page_writer *page, GError **error) {
    g_autoptr(GString) words = g_string_new(NULL);
    g_autoptr(GString) markup = g_string_new(NULL);
    if (arguments->report)
        page(markup, document);
    if (!arguments->json)
        text(words, document);
    return fc_show(arguments, json_incref((json_t *)document), words->str, markup->str, error);
}

fc_job_request *fc_request_completed(fc_job_request *request, const fc_arguments *arguments,
                                     char *const *keys, GError **error) {
    g_autoptr(fc_job_request) own = request;
    if (!own)
        return NULL;
    for (; *keys; keys++)
        if (!fc_job_request_set_word(own, *keys, error))
            return NULL;
    if (arguments->platform)
        fc_job_request_name_platform(own, arguments->platform);
    fc_job_request_set_input(own, arguments->dat);
    return fc_job_request_set_engine(own, arguments->engine, error) ? g_steal_pointer(&own) : NULL;
}

fc_job_request *fc_request_from(const fc_arguments *arguments, char *const *words, GError **error) {
    return fc_request_completed(fc_job_request_new(arguments->context, words[0], error), arguments, words + 1,
                                error);
}

fc_job_request *fc_study_request_from(const fc_arguments *arguments, GError **error) {
    fc_context_pin_plugins(arguments->context);
    return fc_request_from(arguments, (char *const[]){arguments->words[0], NULL}, error);
}

bool fc_read_count(const char *option, const char *text, int least, int most, int *count, GError **error) {
    gint64 number = *count;
    if (text && !g_ascii_string_to_signed(text, 10, least, most, &number, NULL))
        return fc_refuse(error, option, "expected a whole number from %d to %d", least, most);
    *count = (int)number;
    return true;
}

bool fc_read_crew(const fc_arguments *arguments, fc_crew_request *crew, GError **error) {
    *crew = (fc_crew_request){0, arguments->directory, arguments->insist};
    return fc_read_count("--workers", arguments->workers, 1, FC_MAX_WORKERS, &crew->workers, error);
}

static void free_options(GOptionEntry *options) {
    for (const GOptionEntry *option = options; option->long_name; option++) {
        if (option->arg == G_OPTION_ARG_FILENAME)
            g_free(*(char **)option->arg_data);
        else if (option->arg == G_OPTION_ARG_FILENAME_ARRAY)
            g_strfreev(*(GStrv *)option->arg_data);
    }
    g_free(options);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GOptionEntry, free_options)

/* The command's options. All text is taken as bytes, so that none depends on the locale. */
static GOptionEntry *options_of(const fc_command *command, fc_arguments *into, gboolean *help) {
    const GOptionEntry own[] = {
        {"platform", 'p', 0, G_OPTION_ARG_FILENAME, &into->platform,
         "the machine: a platform file, or a name from 'flopcast list'", "PLATFORM"},
        {"dat", 0, 0, G_OPTION_ARG_FILENAME, &into->dat,
         "run every case in the workload's input file, such as an HPL.dat", "FILE"},
        {"exact", 0, 0, G_OPTION_ARG_NONE, &into->exact, "simulate every step and every message", NULL},
        {"insist", 0, 0, G_OPTION_ARG_NONE, &into->insist, "simulate even if that would take over an hour",
         NULL},
        {"engine", 0, 0, G_OPTION_ARG_FILENAME, &into->engine,
         "simgrid or fast; by default simgrid, unless the job is large", "ENGINE"},
        {"timeline", 0, 0, G_OPTION_ARG_FILENAME, &into->timeline,
         "write a Chrome trace, for ui.perfetto.dev", "FILE"},
        {"timeline-ranks", 0, 0, G_OPTION_ARG_FILENAME, &into->timeline_ranks,
         "the ranks in the timeline; by default 0-15", "A-B|all"},
        {"timeline-window", 0, 0, G_OPTION_ARG_FILENAME, &into->timeline_window,
         "the timeline's time range, such as 2s:2.5s, or all; by default the first 200,000 events",
         "FROM:TO"},
        {"otf2", 0, 0, G_OPTION_ARG_FILENAME, &into->otf2, "write the run as an OTF2 archive, in a folder",
         "DIR"},
        {"ti-trace", 0, 0, G_OPTION_ARG_FILENAME, &into->ti_trace,
         "write the run as a time-independent trace for smpirun, in a folder; implies --exact", "DIR"},
        {"samples", 0, 0, G_OPTION_ARG_FILENAME, &into->samples,
         "add a prediction interval, from N more runs with the platform's random variation", "N"},
        {"aim", 0, 0, G_OPTION_ARG_FILENAME, &into->aim,
         "what to optimise: speed (the default) or energy efficiency", "AIM"},
        {"budget", 0, 0, G_OPTION_ARG_FILENAME, &into->budget,
         "the maximum number of set-ups to try; by default 48", "N"},
        {"emit", 0, 0, G_OPTION_ARG_FILENAME, &into->emit,
         "write the workload's files for the best set-up, such as HPL.dat", "DIR"},
        {"workers", 0, 0, G_OPTION_ARG_FILENAME, &into->workers,
         "how many simulations to run at a time; by default one per core", "N"},
        {"dir", 0, 0, G_OPTION_ARG_FILENAME, &into->directory,
         "the folder of finished runs, to resume from or to share under srun; by default ~/.cache/flopcast",
         "DIR"},
        {"csv", 0, 0, G_OPTION_ARG_NONE, &into->csv, "print CSV instead of a table", NULL},
        {"report", 0, 0, G_OPTION_ARG_FILENAME, &into->report,
         "write a self-contained HTML report with charts", "FILE.html"},
        {"published", 0, 0, G_OPTION_ARG_NONE, &into->published,
         "compare with published runs: all, or those that match the given words", NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &into->output, "where to write the output", "PATH"},
        {"anchor", 0, 0, G_OPTION_ARG_NONE, &into->anchor, "fit the DGEMM rate to a measured Linpack result",
         NULL},
        {"launcher", 0, 0, G_OPTION_ARG_FILENAME, &into->launcher,
         "the MPI launch command; by default mpirun with two ranks on this host", "COMMAND"},
    };
    const GOptionEntry force = {"force", 0, 0, G_OPTION_ARG_NONE, &into->force, FC_FORCE_HELP, NULL};
    const GOptionEntry common[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &into->json, "print JSON instead of text", NULL},
        {"help", 'h', 0, G_OPTION_ARG_NONE, help, "print this help", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &into->words, NULL, NULL},
    };
    GArray *options = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        if (g_strv_contains(command->options, own[i].long_name))
            g_array_append_val(options, own[i]);
    if (g_strv_contains(command->options, "output") || g_strv_contains(command->options, "report"))
        g_array_append_val(options, force);
    g_array_append_vals(options, common, G_N_ELEMENTS(common));
    return (GOptionEntry *)(void *)g_array_free(options, FALSE);
}

static bool show_help(const fc_program *program, const fc_command *command, const GOptionEntry *options) {
    g_autofree char *text = fc_help(program, command, options);
    fc_print(program->silent ? "" : text);
    return true;
}

/* Every file and folder that an option names for writing. One that takes stdout sends the text to stderr. */
static bool declare_outputs(const fc_command *command, const fc_arguments *arguments, GError **error) {
    const struct {
        const char *path;
        const fc_output_kind *kind;
    } outputs[] = {{arguments->output, command->output ? command->output : &fc_platform_output},
                   {arguments->otf2, &fc_archive_output},
                   {arguments->ti_trace, &fc_ti_trace_output},
                   {arguments->timeline, &fc_timeline_output},
                   {arguments->report, &fc_report_output}};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++)
        if (outputs[i].path && !fc_output_declare(outputs[i].path, outputs[i].kind, arguments->force, error))
            return false;
    if (!fc_output_has_stdout())
        return true;
    if (arguments->json || arguments->csv)
        return fc_refuse(error, arguments->json ? "--json" : "--csv",
                         "another output goes to stdout too; write that output to a file instead");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return true;
}

static bool run_command(const fc_program *program, const fc_command *command, int argc, char **argv,
                        GError **error) {
    g_autoptr(fc_context) library = fc_context_new(fc_workloads);
    fc_arguments arguments = {library};
    gboolean help = FALSE;
    g_autoptr(GOptionEntry) options = options_of(command, &arguments, &help);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_autofree char *name = g_strjoin(" ", program->name, command->name, NULL);
    if (!fc_options_parse(context, options, &argc, &argv, name, error))
        return false;
    if (help)
        return show_help(program, command, options);
    if (!arguments.words)
        arguments.words = g_new0(char *, 1);
    /* The first copy meets the same errors, and a launcher would end it if another copy failed. */
    arguments.helps = fc_is_further_copy() && (command->launched == FC_SHARES_RUNS ||
                                               (command->launched == FC_SHARES_SAMPLES && arguments.samples));
    if (arguments.helps) {
        (void)command->run(&arguments, NULL);
        return true;
    }
    if (!program->silent)
        fc_progress_watch();
    bool declared = program->silent || declare_outputs(command, &arguments, error);
    return (program->agree ? program->agree(error) : declared) && command->run(&arguments, error);
}

/* The manual page, which is the help of every command. */
static bool show_manual(const fc_program *program) {
    g_autoptr(GString) out = g_string_new(NULL);
    fc_manual_begin(out, program, FC_VERSION);
    for (const fc_command *const *command = program->commands; *command; command++) {
        fc_arguments unused = {0};
        g_autoptr(GOptionEntry) options = options_of(*command, &unused, &(gboolean){FALSE});
        fc_manual_add(out, program, *command, options);
    }
    fc_print(out->str);
    return true;
}

static bool dispatch(const fc_program *program, int argc, char **argv, GError **error) {
    if (argc < 2) {
        g_autofree char *text = g_strchomp(fc_help(program, NULL, NULL));
        return fc_refuse(error, NULL, "expected a command\n\n%s", text);
    }
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, argv[1]))
        return show_help(program, NULL, NULL);
    if (g_str_equal(argv[1], "--man"))
        return show_manual(program);
    if (g_str_equal(argv[1], "--version")) {
        fc_print(program->silent ? "" : "flopcast " FC_VERSION "\n");
        return true;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const fc_command *const *command = program->commands; *command; command++) {
        if (g_str_equal(argv[1], (*command)->name))
            return run_command(program, *command, argc - 1, argv + 1, error);
        g_ptr_array_add(names, (void *)(*command)->name);
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *hint = fc_suggest(argv[1], (const char *const *)names->pdata);
    return fc_refuse(error, NULL, "'%s' is not a command; %s", argv[1], hint);
}

int fc_program_run(const fc_program *program, int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    (void)signal(SIGXFSZ, SIG_IGN); /* so that a limit on files is an error like a full disk */
    if (dispatch(program, argc, argv, &error) && ferror(stdout))
        fc_fail(&error, "cannot write the output: %s", g_strerror(errno));
    if (error && !program->silent)
        (void)fprintf(stderr, "%s: %s\n", program->name, error->message);
    return error ? error->code : 0;
}
