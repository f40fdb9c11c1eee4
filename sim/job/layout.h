/* Placing ranks on nodes. A layout is a list of entries, each of which takes the next free nodes. */
#pragma once

#include "platform/platform.h"

typedef struct fc_layout fc_layout;

extern const fc_setting fc_layout_settings[];

/* `settings` is a group, a list of groups, or NULL for a rank on each core (on each node, if `spread`).
 * Without a platform, as in a native run, nodes are as many and as large as the layout needs. */
fc_layout *fc_layout_new(fc_config *settings, const fc_platform *platform, bool spread, GError **error);
void fc_layout_free(fc_layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_layout, fc_layout_free)

fc_room fc_layout_room(const fc_layout *layout);

/* The places of the first `ranks` ranks, for which there must be room. */
fc_place *fc_layout_places(const fc_layout *layout, int ranks);

/* What each fc_place.kind is called. */
GStrv fc_layout_kinds(const fc_layout *layout);

/* Whether some ranks were to use an accelerator, and their node has none. */
bool fc_layout_lacks_accelerators(const fc_layout *layout);
