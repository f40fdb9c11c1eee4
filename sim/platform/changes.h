/* Laying some settings of a platform over others, as overrides, `base`, `like` and `device` do. A figure from
 * the lower layer keeps its ratio to the figure that it depends on; docs/platforms.md has the table. Settings
 * that make no sense are left as they are, for fc_platform_new to refuse. */
#pragma once

#include "base/config_file.h"
#include "platform/platform.h"

/* The file that a scalar names, with its bases, unchecked and without its defaults. `sources` keeps it. */
const fc_config *fc_platform_file(const fc_config *name, fc_merger *merge, const fc_sources *sources,
                                  GError **error);

/* A copy of such a file, changed by those overrides that are a platform's. */
fc_config *fc_platform_overridden(const fc_config *file, const fc_overrides *overrides,
                                  const fc_sources *sources, GError **error);

/* The same, checked. */
fc_platform *fc_platform_from(const char *name, const fc_config *file, const fc_overrides *overrides,
                              const fc_sources *sources, GError **error);

/* An fc_merger, whose context is the fc_sources. */
void fc_platform_overlay(fc_config *settings, const fc_config *changes, const void *sources);

/* For the path of each stated figure that would follow another, the other's path. */
json_t *fc_platform_leaders(const fc_platform *platform);

/* A quantity with its unit, to twelve digits. */
char *fc_figure_text(double value, fc_type type);
