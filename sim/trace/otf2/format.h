/* What the recorder, the writer of runs and the reader have in common about an OTF2 archive. */
#pragma once

#include <glib.h>
#include <otf2/otf2.h>

#define FC_OTF2_ANCHOR "traces.otf2"

/* The properties of our archives. */
#define FC_OTF2_NOTE "FLOPCAST::NOTE"               /* on calls that were not recorded */
#define FC_OTF2_WORKLOAD "FLOPCAST::WORKLOAD"       /* of a run, whose outermost regions are its activities */
#define FC_OTF2_PLATFORM "FLOPCAST::PLATFORM"       /* of a simulated one */
#define FC_OTF2_APPROXIMATED "FLOPCAST::SHORT_CUTS" /* if set, some messages are left out */
#define FC_OTF2_REPETITIONS "FLOPCAST::REPETITIONS" /* by which its result divides the time */

/* How that note names the calls that may hold the missing half of a message. */
#define FC_OTF2_THREADS "calls of further threads"

/* The parameter that gives, peer by peer, what a rank sends in a collective with uneven pieces. */
#define FC_OTF2_PIECE "bytes to the next peer"

/* The attributes by which a recording says what OTF2's events cannot. */
typedef enum {
    FC_OTF2_SEND_MODE, /* of a persistent send's start: an fc_send_mode */

    /* As a probe returns: the message that it found. */
    FC_OTF2_PROBED_COMM,
    FC_OTF2_PROBED_SENDER,
    FC_OTF2_PROBED_TAG,

    FC_OTF2_HELD_UNTIL, /* as a wait or a test returns: when its unmodelled requests were complete */
    FC_OTF2_ATTRIBUTES
} fc_otf2_attribute;

extern const struct fc_otf2_attribute_form {
    const char *name;
    OTF2_Type type;
} fc_otf2_attributes[FC_OTF2_ATTRIBUTES];

typedef enum { FC_STANDARD_SEND, FC_SYNCHRONOUS_SEND, FC_BUFFERED_SEND } fc_send_mode;

/* The region in which a rank of one of our runs does nothing. */
#define FC_OTF2_PAUSE "pause"

/* From now on the library prints nothing, and its first complaint is kept. NULL until there is one. */
void fc_otf2_listen(void);
const char *fc_otf2_complaint(void);

/* Times are in nanoseconds. The caller sets the collective callbacks. */
OTF2_Archive *fc_otf2_create(const char *folder, int ranks);

/* The same for a running program. `now` times each flush of the events, which the archive then shows. The
 * caller also sets the size of a chunk of definitions. */
OTF2_Archive *fc_otf2_create_live(const char *folder, OTF2_PostFlushCallback now);

/* Of a chunk that holds a list of so many ranks or communicators. */
uint64_t fc_otf2_chunk_bytes(uint64_t longest_list);

/* Every kind of definition is to be numbered from 0, in order. */
typedef struct {
    OTF2_GlobalDefWriter *writer;
    OTF2_StringRef strings;
    OTF2_GroupRef groups;
} fc_otf2_definer;

fc_otf2_definer fc_otf2_define(OTF2_Archive *archive, uint64_t length_ns);
OTF2_StringRef fc_otf2_string(fc_otf2_definer *definer, const char *text);
void fc_otf2_region(fc_otf2_definer *definer, OTF2_RegionRef region, const char *name, OTF2_RegionRole role);

/* Rank r is location r, and location group r. Communicator 0 is their world. */
void fc_otf2_ranks(fc_otf2_definer *definer, int ranks, const int *nodes, const uint64_t *events);

void fc_otf2_comm(fc_otf2_definer *definer, OTF2_CommRef comm, int size, const uint64_t *members);
