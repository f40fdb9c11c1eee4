/* Keeping a loaded library as it is. */
#pragma once

#include "base/error.h"

/* Moves a library from dlopen, and those that came in with it, into memory of the process's own. Otherwise
 * `cp new.so old.so` would change, or take away, the code that is running. */
bool fc_library_pin(void *library, GError **error);
