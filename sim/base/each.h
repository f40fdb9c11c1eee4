/* Going through arrays and lists of names. A GLib array may be NULL, and must keep its length during a loop.
 */
#pragma once

#include <glib.h>

// NOLINTBEGIN(bugprone-macro-parentheses): they declare their variables

/* `item` points to each `type` of a GArray in turn. */
#define FC_EACH(type, item, array)                                                                           \
    for (type *item = (array) && (array)->len > 0 ? &g_array_index(array, type, 0) : NULL;                   \
         item && item <= &g_array_index(array, type, (array)->len - 1); item++)

/* `item` is each pointer of a GPtrArray in turn, none of which is NULL. */
#define FC_EACH_POINTER(type, item, array)                                                                   \
    for (type **item##_at = (array) && (array)->len > 0 ? (type **)(array)->pdata : NULL, *item = NULL;      \
         item##_at && item##_at < (type **)(array)->pdata + (array)->len && (item = *item##_at);             \
         item##_at++)

/* A list of descriptors is a macro LIST(each), so that one more takes one name. These two turn it into their
 * declarations, and into the entries of a table. */
#define FC_NAME(name) name
#define FC_ADDRESS(name) &name

// NOLINTEND(bugprone-macro-parentheses)
