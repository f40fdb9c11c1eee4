/* A SimGrid XML platform as the settings that a platform file would have for it. */
#pragma once

#include "base/config_file.h"

/* An fc_translator, whose context is the fc_sources. */
bool fc_xml_translate(const char *path, const char *text, const void *sources, fc_config **settings,
                      GError **error);
