/* What the recorder, the writer of runs and the reader have in common about an OTF2 archive. */
#pragma once

#include <glib.h>
#include <otf2/otf2.h>

#define FC_OTF2_ANCHOR "traces.otf2"

/* The properties of our archives. */
#define FC_OTF2_NOTE "FLOPCAST::NOTE"               /* on calls that were not recorded */
#define FC_OTF2_WORKLOAD "FLOPCAST::WORKLOAD"       /* of a run, whose outermost regions are its activities */
#define FC_OTF2_PLATFORM "FLOPCAST::PLATFORM"       /* of a simulated one */
#define FC_OTF2_SHORT_CUTS "FLOPCAST::SHORT_CUTS"   /* so that messages are left out */
#define FC_OTF2_REPETITIONS "FLOPCAST::REPETITIONS" /* by which its result divides the time */

/* The parameter that gives, peer by peer, what a rank sends in a collective with uneven pieces. */
#define FC_OTF2_PIECE "bytes to the next peer"

/* The region in which a rank of one of our runs does nothing. */
#define FC_OTF2_PAUSE "pause"

/* From now on the library prints nothing, and its first complaint is kept. NULL until there is one. */
void fc_otf2_listen(void);
const char *fc_otf2_complaint(void);

/* Times are in nanoseconds. The caller sets the collective callbacks. */
OTF2_Archive *fc_otf2_create(const char *folder, int ranks);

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
