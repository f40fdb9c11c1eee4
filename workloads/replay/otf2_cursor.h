/* Where the reading of one rank's events stands. */
#pragma once

#include "workloads/replay/otf2.h"

typedef struct {
    fc_otf2_reading *reading;
    fc_mpi_script *script;
    int rank;
    char *trouble;
    uint64_t handled;
    bool started, ended;
    double now_s; /* up to which the time has been booked */
    int path;
    GArray *outer_paths; /* of the regions that it is in */

    fc_otf2_region_info *call; /* the outermost MPI function that it is in, or NULL */
    int depth;                 /* of regions from there on */
    bool acted;                /* that call holds a message */
    int sending;               /* the slot of a Sendrecv's send */
    int pieces;

    const fc_otf2_region_info *polled; /* last, without success, ... */
    double polled_s, polled_until_s;   /* ... and the time of that loop */
    GHashTable *requests;
} fc_cursor;

/* ---- otf2_events.c ---- */

OTF2_CallbackCode fc_cursor_refuse(fc_cursor *at, const char *what);
/* An event's time, which never goes back. */
double fc_cursor_seconds(fc_cursor *at, OTF2_TimeStamp ticks);
void fc_cursor_compute_until(fc_cursor *at, double time_s);
/* `receives` ends a loop that probed. Returns the action's address. */
int64_t fc_cursor_add(fc_cursor *at, fc_action action, bool receives, double time_s);
void fc_cursor_wait_for(fc_cursor *at, int slot, double time_s);
bool fc_cursor_in_replayed_collective(const fc_cursor *at);

/* ---- otf2_messages.c ---- */

void fc_cursor_take_messages(OTF2_EvtReaderCallbacks *callbacks);

/* Counts the receives that were never completed. */
void fc_cursor_count_open(const fc_cursor *at);
