/* Laying some settings of a platform over others, as overrides, `base`, `like` and `device` do. A figure from
 * the lower layer keeps its ratio to the figure that it depends on; docs/platforms.md has the table. Settings
 * that make no sense are left as they are, for fc_platform_new to refuse. */
#pragma once

#include "platform/platform.h"

/* A platform file with its bases, unchecked and without its defaults. */
fc_config *fc_platform_load(const char *path, GError **error);

void fc_platform_overlay(fc_config *settings, const fc_config *changes);

/* The two halves of that, between which the caller sets figures. The first returns a copy for the second. A
 * figure that is set to "default" is removed. */
fc_config *fc_changes_begin(fc_config *settings);
void fc_changes_end(fc_config *settings, const fc_config *before);

/* For the path of each stated figure that would follow another, the other's path. */
json_t *fc_platform_leaders(const fc_platform *platform);

/* A quantity with its unit, to twelve digits. */
char *fc_figure_text(double value, fc_type type);
