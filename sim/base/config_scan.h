/* Screens a file for what libconfig would silently misread or report without a cause. */
#pragma once

#include "base/error.h"

enum { FC_MAX_NESTING = 16, FC_MAX_GROUP_MEMBERS = 1024 };

/* Returns `text`, line for line, with every number and boolean quoted. libconfig then converts nothing,
 * so no value can wrap, overflow or lose its fraction before it is checked. */
char *fc_config_scan(const char *text, const char *path, GError **error);
