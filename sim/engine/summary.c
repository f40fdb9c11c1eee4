/* The part of a result that only a simulation has: the machine used, its busiest parts, the level of detail.
 */
#include "engine/state.h"

#include <stdlib.h>
#include <string.h>

enum { CLASSES = 5 };

/* The resources of one class that carried anything. */
typedef struct {
    const char *class;
    char *busiest;
    double most_s, total_s; /* at full capacity */
    int count;
} usage;

typedef struct {
    const fc_platform *platform;
    usage classes[CLASSES];
} survey;

/* Returns where to put the name of a resource that is the busiest of its class so far, and otherwise NULL. */
static char **count_use(survey *all, const char *class, double busy_s) {
    usage *use = all->classes;
    while (use->class && strcmp(use->class, class) != 0)
        use++;
    use->class = class;
    use->count++;
    use->total_s += busy_s;
    if (use->busiest && busy_s <= use->most_s)
        return NULL;
    use->most_s = busy_s;
    g_free(use->busiest);
    return &use->busiest;
}

static void count_link(int link, const fc_resource *resource, void *context) {
    survey *all = context;
    char **name = count_use(all, fc_link_class(all->platform, link), resource->carried / resource->capacity);
    if (name)
        *name = fc_link_name(all->platform, link);
}

static void count_device(survey *all, const fc_device *device, const char *class, double busy_s) {
    char **name = count_use(all, class, busy_s);
    if (name)
        *name = g_strdup_printf("node %d %s %d", device->node, class, device->number);
}

static int busiest_first(const void *a, const void *b) {
    double difference = ((const usage *)b)->most_s - ((const usage *)a)->most_s;
    return (difference > 0) - (difference < 0);
}

static json_t *busiest_links(const fc_engine *engine, double time_s) {
    survey all = {.platform = engine->platform};
    fc_links_visit(&engine->links, count_link, &all);
    for (guint i = 0; i < engine->devices->len; i++) {
        const fc_device *device = g_ptr_array_index(engine->devices, i);
        count_device(&all, device, "accelerator", device->time.carried / device->time.capacity);
        count_device(&all, device, "accelerator bus", device->bus_s);
    }
    qsort(all.classes, CLASSES, sizeof(usage), busiest_first);
    json_t *links = json_array();
    for (usage *use = all.classes; use < all.classes + CLASSES; use++) {
        if (use->most_s > 0)
            json_array_append_new(links, json_pack("{s:s, s:s, s:f, s:f, s:i}", "class", use->class, "name",
                                                   use->busiest, "utilisation", use->most_s / time_s,
                                                   "class_utilisation", use->total_s / use->count / time_s,
                                                   "class_count", use->count));
        g_free(use->busiest);
    }
    return links;
}

/* Peak counts every core of the nodes used, and the accelerators used. */
static void add_machine(const fc_engine *engine, json_t *run) {
    int nodes = 0;
    double peak = 0;
    double dgemm_rate = 0;
    for (int rank = 0; rank < engine->job->ranks; rank++) {
        const fc_sim_rank *self = &engine->ranks[rank];
        dgemm_rate += self->device ? self->type->accelerator.dgemm.rate / self->device->users
                                   : self->type->kernels[fc_kernel_slot(&fc_dgemm)].rate *
                                         self->place.threads * self->speed;
        if (rank == 0 || self->place.node != self[-1].place.node) {
            nodes++;
            peak += (double)self->type->cores * self->type->peak;
        }
    }
    for (guint i = 0; i < engine->devices->len; i++)
        peak += fc_type_of(engine->platform, ((const fc_device *)engine->devices->pdata[i])->node)
                    ->accelerator.peak;
    json_object_set_new(run, "platform", json_string(engine->platform->name));
    json_object_set_new(run, "nodes", json_integer(nodes));
    json_object_set(run, "layout", engine->job->layout);
    json_object_set_new(run, "accelerators", json_integer(engine->devices->len));
    if (engine->job->demand.flops > 0)
        json_object_update_new(
            run, json_pack("{s:f, s:f}", "peak_gflops", peak / 1e9, "dgemm_gflops", dgemm_rate / 1e9));
    if (fc_number_in(run, "gflops") > peak / 1e9)
        json_array_append_new(
            json_object_get(run, "notes"),
            json_string(
                "The rate is above the peak: the platform's DGEMM rate and its peak contradict each other."));
}

void fc_summarise(const fc_engine *engine, json_t *run) {
    const fc_detail *detail = &engine->detail;
    double time_s = json_real_value(json_object_get(run, "time_s")) * engine->job->demand.repetitions;
    bool gathered = !engine->exact && engine->sharing.contended;
    add_machine(engine, run);
    json_object_set_new(run, "links", busiest_links(engine, time_s));
    json_object_set_new(run, "exact",
                        json_boolean(detail->sampled_steps == detail->steps && !detail->folded_series &&
                                     !detail->merged_rolls && !gathered));
    json_object_set_new(run, "detail",
                        json_pack("{s:I, s:I, s:b, s:b, s:b, s:I}", "steps", (json_int_t)detail->steps,
                                  "steps_simulated", (json_int_t)detail->sampled_steps, "folded_series",
                                  detail->folded_series, "merged_rolls", detail->merged_rolls,
                                  "gathered_sharing", gathered, "contended_flows",
                                  (json_int_t)engine->sharing.shared_flows));
}
