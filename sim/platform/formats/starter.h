/* A first platform file, from the few figures that everyone knows of their machine. */
#pragma once

#include "platform/platform.h"

/* The commented text of a platform that passes every check. */
char *fc_starter_text(fc_config *keys, const fc_sources *sources, GError **error);
