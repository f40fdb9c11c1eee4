/* Reading a JSON file that is too large to hold as a tree, one element of its outer arrays at a time. */
#pragma once

#include "base/json.h"

/* `key` is the top-level member whose array holds the element, or NULL if the whole file is that array.
 * "file:line" is put before an error. */
typedef bool fc_element_taker(void *context, const char *key, json_t *element, int64_t line, GError **error);

/* All numbers come as reals. Top-level members that are no arrays, and elements that are scalars, are checked
 * and passed over. The text is added to `digest`. */
bool fc_large_json_read(const char *path, GChecksum *digest, fc_element_taker *take, void *context,
                        GError **error);
