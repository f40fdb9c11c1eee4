#include "base/options.h"

/* ranks=64 or speed=0.5, and not ranks=64.html or out/ranks=64 */
static bool is_setting(const char *word) {
    return g_regex_match_simple("^[a-z][a-z0-9_.]*=(?!.*\\.[A-Za-z]+$)", word, G_REGEX_RAW, 0) &&
           !g_regex_match_simple("/(?!s$)", word, G_REGEX_RAW, 0);
}

bool fc_options_parse(GOptionContext *context, const GOptionEntry *options, int *argc, char ***argv,
                      const char *command, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, argc, argv, &cause))
        return fc_refuse(error, NULL, "%s; see %s --help", cause->message, command);
    for (const GOptionEntry *option = options; option->long_name; option++) {
        const char *value = option->arg == G_OPTION_ARG_FILENAME ? *(char **)option->arg_data : NULL;
        if (!value)
            continue;
        bool is_option = value[0] == '-' && value[1] && !g_ascii_isdigit(value[1]);
        bool wants_file = g_str_has_prefix(option->arg_description, "FILE");
        if (is_option || (wants_file && is_setting(value) && !g_file_test(value, G_FILE_TEST_EXISTS)))
            return fc_refuse(
                error, NULL,
                "--%s: expected %s after it, and found '%s'; if you mean a file of that name, write ./%s",
                option->long_name, option->arg_description, value, value);
    }
    return true;
}
