/* How busy the links and accelerators were: the busiest of each class, and for a report a map of them all. */
#include "engine/gpu/device.h"
#include "engine/messages/messages.h"
#include "engine/summary/summary.h"

#include <string.h>

enum { CLASSES = 10, MOST_CELLS = 1440 };

typedef struct {
    double busy_s;    /* at full capacity */
    const char *name; /* NULL for an accelerator */
    const fc_device *device;
} use;

/* The resources of each class that carried anything. */
typedef struct {
    const char *classes[CLASSES];
    GArray *uses[CLASSES];
} census;

static void count_use(census *all, const char *class, use next) {
    int index = 0;
    while (all->classes[index] && strcmp(all->classes[index], class) != 0)
        index++;
    if (!all->classes[index])
        all->uses[index] = g_array_new(FALSE, FALSE, sizeof(use));
    all->classes[index] = class;
    g_array_append_val(all->uses[index], next);
}

static void count_link(const char *class, const char *name, double busy_s, void *all) {
    count_use(all, class, (use){busy_s, name});
}

/* The busiest of a class's resources from `first` up to `end`. */
static fc_resource_use busiest(const census *all, int class, guint first, guint end, double time_s,
                               fc_result *run) {
    const use *most = &g_array_index(all->uses[class], use, first);
    for (const use *next = most; next < &g_array_index(all->uses[class], use, end); next++)
        most = next->busy_s > most->busy_s ? next : most;
    g_autofree char *name = most->device ? g_strdup_printf("node %d %s %d", most->device->node,
                                                           all->classes[class], most->device->number)
                                         : g_strdup(most->name);
    return (fc_resource_use){fc_result_text(run, name), most->busy_s / time_s};
}

static void add_class(const census *all, int class, double time_s, bool mapped, fc_result *run) {
    guint count = all->uses[class]->len;
    double total_s = 0;
    for (guint i = 0; i < count; i++)
        total_s += g_array_index(all->uses[class], use, i).busy_s;
    if (total_s == 0)
        return;
    fc_resource_use most = busiest(all, class, 0, count, time_s, run);
    fc_class_use *summary = &FC_LIST_ADD(run->links);
    *summary =
        (fc_class_use){all->classes[class], most.name, most.utilisation, total_s / count / time_s, count};
    if (!mapped)
        return;
    FC_LIST_RESERVE(run, summary->map, MOST_CELLS);
    guint each = (count - 1) / MOST_CELLS + 1;
    for (guint first = 0; first < count; first += each)
        FC_LIST_ADD(summary->map) = busiest(all, class, first, MIN(first + each, count), time_s, run);
}

void fc_add_link_use(const fc_engine *engine, double time_s, fc_result *run) {
    census all = {0};
    fc_links_visit(engine, count_link, &all);
    for (guint i = 0; i < engine->gpus->devices->len; i++) {
        const fc_device *device = g_ptr_array_index(engine->gpus->devices, i);
        count_use(&all, "accelerator", (use){device->work_s, NULL, device});
    }
    FC_LIST_RESERVE(run, run->links, CLASSES);
    for (int class = 0; class < CLASSES && all.classes[class]; class ++) {
        add_class(&all, class, time_s, engine->options->profile, run);
        g_array_unref(all.uses[class]);
    }
    FC_LIST_SORT(run->links, fc_class_use, utilisation);
}
