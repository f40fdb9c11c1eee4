/* Many sequences of records in one nameless file, so that memory does not grow with their length. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct fc_lanes fc_lanes;

fc_lanes *fc_lanes_new(size_t record_bytes, GError **error);
void fc_lanes_free(fc_lanes *lanes);

/* Returns the record's address, by which it can be amended until the lanes are closed. */
int64_t fc_lanes_add(fc_lanes *lanes, int lane, const void *record);
void fc_lanes_amend(fc_lanes *lanes, int lane, int64_t address, const void *record);

/* Ends the writing, and reports any failure of it. Forked processes may then read at once. */
bool fc_lanes_close(fc_lanes *lanes, GError **error);

typedef struct {
    int64_t next, count; /* the offset of the lane's next block, or 0; the records in this one */
    char records[4080];
} fc_lane_block;

typedef struct {
    const fc_lanes *lanes;
    int64_t offset, taken; /* of its block, and in it */
    fc_lane_block block;
} fc_lane_reader;

void fc_lane_open(fc_lane_reader *reader, const fc_lanes *lanes, int lane);

/* NULL at the end. The record lasts until the next call. */
const void *fc_lane_next(fc_lane_reader *reader);

/* Replaces the record that was read last, for all readers that are opened from now on. */
void fc_lane_replace(fc_lane_reader *reader, const void *record);
