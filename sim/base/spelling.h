/* The other ways in which people write numbers and units. */
#pragma once

#include "base/error.h"
#include "flopcast/setting.h"

/* Rewrites "1,000,000", "100gbps" or "9.7TF" in the manual's spelling, and leaves alone what it does not
 * know. NULL, with an error that has no location, where more than one value could be meant, as by "64G". */
char *fc_respell(const char *text, fc_type type, GError **error);

/* Whether a whole number is written like "1.000", which is one to some and a thousand to others. */
bool fc_has_doubtful_point(const char *text);

/* Refuses such a number, and says how to write it. Returns false. */
bool fc_refuse_doubtful_point(const char *text, GError **error);
