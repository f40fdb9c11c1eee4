/* Reading an OTF2 archive: first its definitions, and then each rank's events in turn. */
#pragma once

#include "trace/mpi/script.h"
#include "trace/otf2/format.h"

/* What a region's time becomes if it holds no event of a message. */
typedef enum {
    FC_USER_REGION,
    FC_LOCAL_CALL, /* computing */
    FC_TEST_CALL,  /* computing too, unless it is part of a loop that waits */
    FC_IPROBE_CALL,
    FC_PROBE_CALL,   /* a wait for the next message to be received */
    FC_MATCHED_CALL, /* a receive, whose sender is unknown */
    FC_MESSAGE_CALL, /* a pause, as with a wait for something that is not modelled */
    FC_OTHER_CALL,   /* a pause, which is reported */
    FC_TOOL_REGION,  /* nothing, since the program would not spend it */
    FC_INIT_CALL,
    FC_FINALIZE_CALL
} fc_region_kind;

/* What else the name of an MPI function says. */
enum {
    FC_SYNCHRONOUS = 1 << 0,
    FC_BUFFERED = 1 << 1,
    FC_BOTH_WAYS = 1 << 2,
    FC_MAKES_REQUEST = 1 << 3,
    FC_MAKES_PERSISTENT_SEND = 1 << 4,
    FC_STARTS_PERSISTENT = 1 << 5,
    FC_FREES_REQUEST = 1 << 6,
    FC_KEEPS_REQUEST = 1 << 7, /* a test that leaves the completion to a wait */
    FC_WAITS = 1 << 8,
    FC_COMPLETES_ALL = 1 << 9,
    FC_MATCHES = 1 << 10 /* a probe that takes its message for a later call */
};

typedef struct {
    uint64_t id;
    OTF2_StringRef text;
    OTF2_Paradigm paradigm;
    const char *name, *before; /* interned, as is "before NAME" */
    fc_region_kind kind;
    unsigned traits;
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
    GHashTable *strings, *regions, *contexts, *groups, *comms, *locations, *nodes, *parameters,
        *attributes; /* by id */
    GArray *ranks;   /* the location of each */
    OTF2_AttributeRef ours[FC_OTF2_ATTRIBUTES];
    bool annotated;     /* it defines those, so nothing need be inferred */
    bool recorded;      /* by flopcast record, which writes a poll only when it succeeds */
    bool has_all_calls; /* and no further thread called MPI */
    bool of_run, of_replay, by_eztrace, has_world, with_own_definitions;
    bool awaits_init;     /* since MPI_Init is defined, time counts from its end */
    bool awaits_finalize; /* since MPI_Finalize is defined, a rank that does not come to it was cut short */
    bool unstarted;       /* some rank did not call MPI_Init */
    uint64_t zero;        /* the ticks at which the first rank began */

    /* Over all ranks. */
    int64_t open_receives, passed_over, between_groups, sends_of_unknown_mode;
    double paused_s, flushing_s, unmeasured_s;
    double first_out_s, last_in_s; /* of MPI_Init */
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

/* The region of a calling context. */
OTF2_RegionRef fc_otf2_region_of(const fc_otf2_reading *reading, OTF2_CallingContextRef context);

/* Gives each region its name, kind and traits. */
void fc_otf2_classify_regions(fc_otf2_reading *reading);

bool fc_otf2_read_events(fc_otf2_reading *reading, fc_mpi_script *script, const fc_otf2_location *location,
                         int rank, const char *file, GError **error);
