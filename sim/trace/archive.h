/* An observer that writes a whole run as an OTF2 archive, for Vampir and its like, and for flopcast compare.
 */
#pragma once

#include "base/json.h"
#include "base/lanes.h"
#include "trace/event.h"
#include "trace/time_map.h"

typedef struct {
    const char *folder;
    fc_lanes *events; /* a lane for each rank; NULL if no archive is wanted */
} fc_archive;

/* `folder` may be NULL. */
bool fc_archive_open(fc_archive *archive, const char *folder, GError **error);
void fc_archive_clear(fc_archive *archive);
void fc_archive_observe(fc_archive *archive, const fc_event *event);

/* `properties` are strings by their OTF2 names. The folder must be a declared output. */
bool fc_archive_write(fc_archive *archive, const fc_cast *cast, const fc_time_map *map,
                      const json_t *properties, GError **error);
