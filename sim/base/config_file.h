/* Reading a platform or job file, with the files that it names as its base. */
#pragma once

#include "base/config.h"

enum { FC_FORMAT = 1 };

/* `kind` is "platform" or "job". The keys `format`, `base` and `origin` are consumed here. */
fc_config *fc_config_load(const char *path, const char *kind, GError **error);
