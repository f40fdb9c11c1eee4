/* Reading an OTF2 archive: first its definitions, and then each rank's events in turn. */
#pragma once

#include "trace/otf2_file.h"
#include "workloads/replay/mpi_script.h"

/* What a region's time becomes if it holds no event of a message. */
typedef enum {
    FC_USER_REGION,
    FC_LOCAL_CALL, /* computing */
    FC_TEST_CALL,  /* computing too, unless it is part of a loop that waits */
    FC_PROBE_CALL,
    FC_MESSAGE_CALL, /* a pause, as with a wait for something that is not modelled */
    FC_OTHER_CALL,   /* a pause, which is reported */
    FC_INIT_CALL,
    FC_FINALIZE_CALL
} fc_region_kind;

typedef struct {
    uint64_t id;
    OTF2_StringRef text;
    const char *name, *before; /* interned, as is "before NAME" */
    fc_region_kind kind;
    bool synchronous, buffered, both_ways;
    int64_t calls, empty_calls;
} fc_otf2_region_info;

typedef struct {
    uint64_t id;
    int size;
    int *members;       /* world ranks; NULL for a rank's own communicator */
    bool by_world_rank; /* events name peers so */
} fc_otf2_group;

typedef struct {
    uint64_t id;
    OTF2_GroupRef group_id;
    int split; /* -1 until it is used */
} fc_otf2_comm_info;

typedef struct {
    uint64_t id, events;
    OTF2_LocationGroupRef process;
} fc_otf2_location;

typedef struct {
    OTF2_Reader *reader;
    const char *anchor;
    double tick_s;
    GHashTable *strings, *regions, *groups, *comms, *locations, *nodes, *parameters; /* by id */
    GArray *ranks; /* the location of each */
    bool by_eztrace, of_replay, has_world, with_own_definitions;
    bool awaits_init; /* since MPI_Init is defined, time counts from its end */
    bool unstarted;   /* some rank did not call it */
    uint64_t zero;    /* the ticks at which the first rank began */

    /* Over all ranks. */
    int64_t *unreceived; /* messages to each */
    int64_t open_receives, passed_over, between_groups;
    double paused_s;
} fc_otf2_reading;

/* The record of a definition, or NULL. */
static inline void *fc_otf2_find(GHashTable *table, uint64_t id) {
    return g_hash_table_lookup(table, &id);
}

bool fc_otf2_read_definitions(fc_otf2_reading *reading, GError **error);
void fc_otf2_reading_clear(fc_otf2_reading *reading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_otf2_reading, fc_otf2_reading_clear)

const char *fc_otf2_text(const fc_otf2_reading *reading, OTF2_StringRef string);

/* A number for the rank's node; the same for ranks that share one. */
uint64_t fc_otf2_node_of(const fc_otf2_reading *reading, int rank);
bool fc_otf2_is_piece(const fc_otf2_reading *reading, OTF2_ParameterRef parameter);

/* Sets an action's operation, and gives its size from what Score-P counts for `ranks` ranks. False if it
 * moves nothing. */
bool fc_otf2_collective(OTF2_CollectiveOp operation, uint64_t ranks, uint64_t sent, uint64_t received,
                        fc_action *action, uint64_t *bytes);

bool fc_otf2_read_events(fc_otf2_reading *reading, fc_mpi_script *script, const fc_otf2_location *location,
                         int rank, const char *file, GError **error);
