/* Inputs that are read once. A study opens its job again for every point, and must get the same version of
 * each file however that is edited, replaced or removed meanwhile. Forked processes inherit what is held. */
#pragma once

#include <stdbool.h>

/* From now until the process ends, readers keep what they read. */
void fc_inputs_hold(void);
bool fc_inputs_are_held(void);

/* What was kept of that kind under that name, or NULL. */
void *fc_held(const char *kind, const char *name);

/* Takes a value over for good. Returns false, and does nothing, unless inputs are held. */
bool fc_hold(const char *kind, const char *name, void *value);
