/* Starting flopcast-native under an MPI launcher, and reading what it prints. */
#pragma once

#include "base/settings.h"

/* Ways to run two ranks on this machine, and the user's own launcher. */
typedef enum {
    FC_SHARED_MEMORY,
    FC_UNEQUAL_RANKS,
    FC_LOOPBACK_TCP,
    FC_USERS_LAUNCHER,
    FC_SETUPS
} fc_launch_setup;

bool fc_setup_is_possible(fc_launch_setup setup);

/* `launcher` holds the user's words, for FC_USERS_LAUNCHER. `arguments` are flopcast-native's, split at
 * spaces. Returns its JSON. The launcher is told to end if this process does. */
json_t *fc_launch_native(fc_launch_setup setup, char *const *launcher, const char *arguments, GError **error);
