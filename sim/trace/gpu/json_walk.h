/* Going through a JSON text that is too large to hold as a tree, one element at a time. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* `key` is the top-level member whose array holds the element; NULL if the whole text is that array. */
typedef bool fc_json_visitor(void *context, const char *key, const json_t *element, const char *where,
                             GError **error);

/* All numbers come as reals. Members that are no arrays are checked and passed over. */
bool fc_json_walk(const char *text, const char *path, fc_json_visitor *visit, void *context, GError **error);
