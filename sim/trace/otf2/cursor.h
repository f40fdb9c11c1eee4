/* Where the reading of one rank's events stands. */
#pragma once

#include "trace/otf2/reader.h"

/* An action that a later event may amend. The address is 0 for none. */
typedef struct {
    int64_t address;
    fc_action action;
} fc_placed;

typedef struct {
    fc_otf2_reading *reading;
    fc_mpi_script *script;
    int rank;
    const char *trouble; /* why the rank is refused, or NULL */
    uint64_t handled;
    bool started, ended, switched_off;
    double now_s;                       /* up to which the time has been booked */
    double flushing_s, flushed_until_s; /* the part of the time after that in which the tool wrote */
    int path;
    GArray *outer_paths; /* of the regions that it is in */

    fc_otf2_region_info *call; /* the outermost MPI function that it is in, or NULL */
    int depth;                 /* of regions from there on */
    bool acted;                /* that call holds a message */
    GArray *awaited;           /* the slots that it waits for */
    GArray *pieces;            /* of its collective */
    bool held;                 /* by a request that is not modelled, ... */
    double held_until_s;       /* ... until then */

    const fc_otf2_region_info *polled; /* last, without success, ... */
    double polled_s, polled_until_s;   /* ... and the time of that loop */
    int64_t polls;
    GHashTable *requests;
    GArray *matched; /* the receives of messages that probes have taken; with a slot once posted */

    /* For archives that do not say everything. */
    fc_placed probe;        /* the longest since the last message, as a pause */
    int64_t unmodelled;     /* requests of such calls that may still be under way, ... */
    fc_placed mixed_wait;   /* ... and the pause of the call that is likeliest to have completed them */
    int64_t freed_receives; /* at most */
    bool persistent_modes[FC_BUFFERED_SEND + 1];
} fc_cursor;

static inline OTF2_CallbackCode fc_cursor_verdict(const fc_cursor *at) {
    return at->trouble ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

static inline bool fc_call_has(const fc_cursor *at, unsigned trait) {
    return at->call && at->call->traits & trait;
}

/* ---- events.c ---- */

OTF2_CallbackCode fc_cursor_refuse(fc_cursor *at, const char *what);
bool fc_cursor_attribute(const fc_cursor *at, const OTF2_AttributeList *list, fc_otf2_attribute which,
                         uint64_t *value);

/* An event's time, which never goes back. */
double fc_cursor_seconds(fc_cursor *at, OTF2_TimeStamp ticks);

/* Moves on, and returns how much of that time was the program's. */
double fc_cursor_advance(fc_cursor *at, double time_s);
void fc_cursor_compute_until(fc_cursor *at, double time_s);

/* The first adds an action of the present call, after whatever led up to it. The second only adds. */
fc_placed fc_cursor_add(fc_cursor *at, fc_action action, double time_s);
fc_placed fc_cursor_append(const fc_cursor *at, fc_action action, double time_s,
                           const fc_otf2_region_info *call);
void fc_cursor_amend(const fc_cursor *at, const fc_placed *placed);
bool fc_cursor_in_replayed_collective(const fc_cursor *at);

/* ---- waits.c ---- */

/* Whether a loop of polls goes on to that time, which is then booked as part of it. */
bool fc_cursor_polls_until(fc_cursor *at, double time_s);
void fc_cursor_end_polling(fc_cursor *at);

/* The present call waits for a slot, which may be none, or for a request that is not modelled. */
void fc_cursor_wait_for(fc_cursor *at, int slot, double time_s);
void fc_cursor_hold(fc_cursor *at, double until_s);
void fc_cursor_end_waits(fc_cursor *at, double time_s);

/* The ends of calls that hold no message. */
void fc_cursor_polled(fc_cursor *at, double time_s);
void fc_cursor_probed(fc_cursor *at, double time_s);
void fc_cursor_pause(fc_cursor *at, double time_s);

/* ---- messages.c ---- */

void fc_cursor_take_messages(OTF2_EvtReaderCallbacks *callbacks);

/* Sets the action's communicator. NULL for an inter-communicator, or with trouble. */
const fc_otf2_group *fc_cursor_group(fc_cursor *at, OTF2_CommRef id, fc_action *action);

/* Sets the action's peer. False for none. */
bool fc_cursor_peer(fc_cursor *at, const fc_otf2_group *group, uint32_t peer, fc_action *action);
int64_t fc_cursor_bytes(fc_cursor *at, uint64_t bytes);

/* Takes in what the end of any call says of messages. */
void fc_cursor_leave_messages(fc_cursor *at, const OTF2_AttributeList *attributes, double time_s);
void fc_cursor_receive_unknown(fc_cursor *at, double time_s);
void fc_cursor_end_requests(fc_cursor *at);

/* ---- collectives.c ---- */

void fc_cursor_take_collectives(OTF2_EvtReaderCallbacks *callbacks);
