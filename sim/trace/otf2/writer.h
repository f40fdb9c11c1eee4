/* Writing a whole run as an OTF2 archive, for Vampir and its like, and for flopcast compare. */
#pragma once

#include "base/json.h"
#include "base/lanes.h"
#include "trace/event.h"
#include "trace/time_map.h"

typedef struct {
    const char *folder;
    fc_lanes *events; /* a lane for each rank */
} fc_archive;

bool fc_archive_open(fc_archive *archive, const char *folder, GError **error);
void fc_archive_clear(fc_archive *archive);
void fc_archive_observe(fc_archive *archive, const fc_kernel_table *kernels, const fc_event *event);

/* `properties` are strings by their OTF2 names. `setup` says how the run was set up. The folder must be a
 * declared output. */
bool fc_archive_write(fc_archive *archive, const fc_cast *cast, const fc_time_map *map,
                      const json_t *properties, const json_t *setup, GError **error);

/* The `setup` of the archive in this folder or with this anchor file; NULL if it has none. */
json_t *fc_archive_setup(const char *path);
