/* Placing ranks on nodes. A layout is a list of entries, each of which takes the next free nodes. */
#pragma once

#include "flopcast/simulator.h"
#include "job/stock.h"

typedef struct fc_layout fc_layout;

/* The ranks on one node: CPU ranks first, then accelerator ranks. */
typedef struct {
    int64_t cpu_ranks, threads, accelerator_ranks, accelerator_threads;
} fc_filling;

/* `settings` is a group, a list of groups, or NULL for what suits the workload. */
fc_layout *fc_layout_new(fc_config *settings, const fc_platform *platform, const GArray *stock,
                         const fc_workload *workload, GError **error);

fc_layout *fc_layout_empty(void);
void fc_layout_add(fc_layout *layout, fc_nodes nodes, fc_filling filling);
void fc_layout_free(fc_layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_layout, fc_layout_free)

enum { FC_ANY_MODULE = -1 };

/* Of the ranks that `source` has in a module, adds `count` from `first` on. Returns how many it has there. */
int64_t fc_layout_add_from(fc_layout *layout, const fc_layout *source, int module, int64_t first,
                           int64_t count);

fc_room fc_layout_room(const fc_layout *layout);

/* The ranks that there is room for on the nodes of the first `ranks`. */
int64_t fc_layout_slots(const fc_layout *layout, int ranks);

/* The places of the first `ranks` ranks, for which there must be room. */
fc_place *fc_layout_places(const fc_layout *layout, int ranks);

/* How those ranks fill their nodes: the `layout` of docs/output.md. */
json_t *fc_layout_json(const fc_layout *layout, int ranks);

/* What each fc_place.kind is called. */
GStrv fc_layout_kinds(const fc_layout *layout);

/* Whether some ranks were to use an accelerator, and their node has none. */
bool fc_layout_lacks_accelerators(const fc_layout *layout);
