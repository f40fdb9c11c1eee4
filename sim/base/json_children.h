/* Children that answer in JSON. To go once its users take typed results. */
#pragma once
#include "base/child.h"
#include "base/json.h"
typedef json_t *fc_json_task(const void *argument, int index, GError **error);
typedef struct {
    fc_json_task *task;
    const void *argument;
} fc_json_order;
static inline GString *fc_json_answer(const void *argument, int index, GError **error) {
    const fc_json_order *order = argument;
    g_autoptr(json_t) value = order->task(order->argument, index, error);
    g_autofree char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    return text ? g_string_new(text) : NULL;
}
static inline json_t *fc_json_in_children(fc_json_task *task, const void *argument, int count, int workers,
                                          void (*progress)(double), GError **error) {
    g_autoptr(GPtrArray) answers =
        fc_run_in_children(fc_json_answer, &(fc_json_order){task, argument}, count, workers, progress, error);
    json_t *all = answers ? json_array() : NULL;
    for (guint i = 0; all && i < answers->len; i++)
        json_array_append_new(all, json_loads(((GString *)answers->pdata[i])->str, JSON_DECODE_ANY, NULL));
    return all;
}
