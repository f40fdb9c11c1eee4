/* The text of --help, from the tables that also drive parsing. */
#include "cli/command.h"
#include "report/text.h"

static void append_keys(GString *out, const char *prefix, const fc_setting *table) {
    for (const fc_setting *setting = table; setting->key; setting++) {
        g_autofree char *choices = setting->choices ? g_strjoinv(", ", (char **)setting->choices) : NULL;
        g_autofree char *text = g_strconcat(setting->help, choices ? ": " : "", choices, NULL);
        g_autofree char *key =
            g_strconcat(prefix, setting->key, setting->fallback && *setting->fallback ? "=" : "",
                        setting->fallback, NULL);
        g_autofree char *lead = g_strdup_printf("  %-29s ", key);
        fc_text_wrap(out, lead, text);
    }
}

static void append_jobs(GString *out) {
    for (const fc_workload *const *workload = fc_workloads; *workload; workload++) {
        g_string_append_printf(out, "\nKeys of %s, %s:\n", (*workload)->name, (*workload)->summary);
        append_keys(out, "", (*workload)->settings);
    }
    g_string_append(out, "\nKeys of any job:\n");
    append_keys(out, "", fc_job_settings);
    append_keys(out, "layout.", fc_layout_settings);
    fc_text_wrap(out, "  platform.PATH                 ",
                 "any figure of the platform, by the name that 'flopcast check' shows");
}

static void append_options(GString *out, const GOptionEntry *options) {
    g_string_append(out, "\nOptions:\n");
    for (const GOptionEntry *option = options; *option->long_name; option++) {
        g_autofree char *form =
            g_strdup_printf("%c%c%c --%s %s", option->short_name ? '-' : ' ',
                            option->short_name ? option->short_name : ' ', option->short_name ? ',' : ' ',
                            option->long_name, option->arg_description ? option->arg_description : "");
        g_string_append_printf(out, "  %-29s %s\n", form, option->description);
    }
}

char *fc_help(const fc_program *program, const fc_command *command, const GOptionEntry *options) {
    GString *out = g_string_new(NULL);
    if (command) {
        g_string_append_printf(out, "Usage: %s %s %s\n\n%s.\n\nExamples:\n%s", program->name, command->name,
                               command->usage, command->summary, command->examples);
        append_options(out, options);
        for (const fc_setting *const *table = command->keys; table && *table; table++) {
            g_string_append(out, table == command->keys ? "\nKeys:\n" : "");
            append_keys(out, "", *table);
        }
        if (command->takes_job)
            append_jobs(out);
        return g_string_free(out, FALSE);
    }
    g_string_append_printf(out, "Usage: %s COMMAND [ARGUMENT...]\n\n%s.\n\nCommands:\n", program->name,
                           program->summary);
    const fc_command *first = program->commands[0];
    g_assert(first);
    for (const fc_command *const *each = program->commands; *each; each++) {
        g_autofree char *lead = g_strdup_printf("  %-10s ", (*each)->name);
        fc_text_wrap(out, lead, (*each)->summary);
    }
    g_string_append_printf(out,
                           "\nExamples:\n%s\n'%s COMMAND --help' has more. Exit status: 0 done, 1 the run "
                           "failed, 2 bad input.\n",
                           first->examples, program->name);
    return g_string_free(out, FALSE);
}

static void append_verbatim(GString *out, const char *text) {
    g_autoptr(GString) escaped = g_string_new(text);
    const char *const replacements[][2] = {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"\n.", "\n\\&."}};
    for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++)
        g_string_replace(escaped, replacements[i][0], replacements[i][1], 0);
    g_string_append_printf(out, ".nf\n%s.fi\n", escaped->str);
}

void fc_manual_begin(GString *out, const fc_program *program, const char *version) {
    g_autofree char *overview = fc_help(program, NULL, NULL);
    g_autoptr(GString) keys = g_string_new(NULL);
    append_jobs(keys);
    g_string_append_printf(out, ".TH %s 1 \"\" \"flopcast %s\"\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n",
                           program->name, version, program->name, program->summary);
    append_verbatim(out, overview);
    g_string_append(out, ".SH FILES\nBeside the program's folder, share/flopcast holds the shipped platforms "
                         "and jobs, and share/doc/flopcast the manual.\n.SH JOBS\n");
    append_verbatim(out, keys->str + 1);
    g_string_append(out, ".SH COMMANDS\n");
}

void fc_manual_add(GString *out, const fc_program *program, const fc_command *command,
                   const GOptionEntry *options) {
    fc_command brief = *command;
    brief.takes_job = false;
    g_autofree char *text = fc_help(program, &brief, options);
    g_string_append_printf(out, ".SS %s\n", command->name);
    append_verbatim(out, text);
}
