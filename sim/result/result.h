/* Making, copying and storing a result. flopcast/result.h has its members. */
#pragma once

#include "base/record.h"
#include "flopcast/simulator.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_context, fc_context_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_job_request, fc_job_request_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_plan, fc_plan_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_result, fc_result_free)

extern const fc_key fc_result_keys[];

/* With every optional member missing. */
fc_result *fc_result_new(void);

/* Zeroed memory, and a copy of a text, that last as long as the result. */
void *fc_result_alloc(fc_result *result, size_t bytes);
const char *fc_result_text(fc_result *result, const char *text);

/* Makes one of the result's lists empty, with room for `most` items; and adds an item to it. */
#define FC_LIST_RESERVE(result, list, most)                                                                  \
    ((list).items = fc_result_alloc((result), sizeof *(list).items * (size_t)(most)), (list).count = 0)
#define FC_LIST_ADD(list) ((list).items[(list).count++])

/* Sorts a list by a number in its items, the greatest first. Equal ones keep their order. */
#define FC_LIST_SORT(list, type, member)                                                                     \
    fc_sort_descending((list).items, (list).count, sizeof(type), offsetof(type, member))
void fc_sort_descending(void *items, int count, size_t item_bytes, size_t offset);

void fc_result_note(fc_result *result, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets one member from its JSON. */
void fc_result_set(fc_result *result, const char *key, const json_t *value);

/* The number that a key of fc_result_keys names; NaN if it is missing, or if `result` is NULL. An unknown key
 * stops the program. */
double fc_result_figure(const fc_result *result, const char *key);

/* Takes a result over, and returns it without the memory of its profile and its links' maps. */
fc_result *fc_result_without_profile(fc_result *result);

/* NaN if the list has none of that name. */
double fc_figure_named(fc_figures figures, const char *name);

json_t *fc_result_json(const fc_result *result);
fc_result *fc_result_from_json(const json_t *run, GError **error);

/* As a child process answers. Packing frees the result. NULL becomes no bytes, and no bytes NULL. */
GString *fc_result_pack(fc_result *result);
fc_result *fc_result_unpack(const GString *packed);
