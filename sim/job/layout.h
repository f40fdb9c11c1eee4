/* Placing ranks on nodes. A layout is a list of entries, each of which takes the next free nodes. */
#pragma once

#include "flopcast/simulator.h"
#include "job/stock.h"

typedef struct fc_layout fc_layout;

/* The ranks on one node: CPU ranks first, then accelerator ranks. */
typedef struct {
    int64_t cpu_ranks, threads, accelerator_ranks, accelerator_threads;
} fc_filling;

/* What an entry gets where it does not say. */
typedef struct {
    int64_t sharers; /* ranks on each accelerator, in an entry that asks for no CPU ranks; 0 for a rank on
                        each core */
    bool resident;   /* accelerator ranks get no CPU ranks beside them, which could not keep up */
    bool with_cores; /* accelerator ranks that are alone on a node share out its cores */
} fc_layout_defaults;

/* `given` is a group, a list of groups, or NULL. */
fc_layout *fc_layout_new(const fc_config *given, const fc_platform *platform, const GArray *stock,
                         const fc_workload *workload, fc_layout_defaults defaults, GError **error);

/* Whether some entry leaves it to the defaults whether its ranks use accelerators. */
bool fc_layout_is_open(const fc_config *settings);
fc_layout *fc_layout_empty(void);
void fc_layout_add(fc_layout *layout, fc_nodes nodes, fc_filling filling);
void fc_layout_free(fc_layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_layout, fc_layout_free)

enum { FC_ANY_MODULE = -1 };

/* Of the ranks that `source` has in a module, adds `count` from `first` on. Returns how many it has there. */
int64_t fc_layout_add_from(fc_layout *layout, const fc_layout *source, int module, int64_t first,
                           int64_t count);

fc_room fc_layout_room(const fc_layout *layout);

/* Counts ranks that have accelerators of a node type, with so many of them on each node. */
void fc_room_add_accelerated(fc_room *room, const fc_nodes *nodes, int64_t on_a_node);

/* The ranks that there is room for on the nodes of the first `ranks`. */
int64_t fc_layout_slots(const fc_layout *layout, int ranks);

/* The places of the first `ranks` ranks, for which there must be room. */
fc_place *fc_layout_places(const fc_layout *layout, int ranks);

/* How those ranks fill their nodes: the `layout` of docs/output.md. */
json_t *fc_layout_json(const fc_layout *layout, int ranks);

/* The nodes that it takes. */
GArray *fc_layout_stock(const fc_layout *layout);

/* What each fc_place.kind is called. */
GStrv fc_layout_kinds(const fc_layout *layout);

/* Whether some ranks were to use an accelerator, and their node has none. */
bool fc_layout_lacks_accelerators(const fc_layout *layout);
