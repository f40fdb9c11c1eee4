/* A first platform file, from the few figures that everyone knows of their machine. */
#pragma once

#include "base/settings.h"

extern const fc_setting fc_starter_settings[];

/* The commented text of a platform that passes every check. */
char *fc_starter_text(fc_config *keys, GError **error);
