/* Reading a command line's options, for every program. */
#pragma once

#include "base/error.h"

/* As g_option_context_parse, with `options` as its entries. It refuses an option whose value was left out,
 * which GLib would give the next option for a value. `command` is named in messages. */
bool fc_options_parse(GOptionContext *context, const GOptionEntry *options, int *argc, char ***argv,
                      const char *command, GError **error);

#define FC_FORCE_HELP "overwrite an existing output file, whatever it contains"
