/* Checking that the ranks of an MPI trace fit together, and working out from one rank what another's actions
 * leave out. Both rest on a dry run, in which no time passes and no send blocks. */
#pragma once

#include "trace/mpi/script.h"

/* What MPI matches a message by. The two ranks are of that communicator. */
typedef struct {
    int colour, to, from, tag;
} fc_envelope;

/* The sends and receives with one envelope. Wildcards and unknown senders have mailboxes of their own. */
typedef struct {
    fc_envelope envelope;
    int64_t sent, posted, blocking; /* the last are the posted receives that wait at once */
    int holders;                    /* receives that have not been waited for */
    bool awaited;                   /* by its receiver, which is blocked */
    bool chosen;                    /* for the amendment in hand */
} fc_mailbox;

typedef struct {
    const fc_trace *trace;
    fc_mpi_script *script;
    GHashTable *mailboxes; /* one whose sends and receives pair up may be dropped, unless it is untagged */
    GHashTable *calls;     /* the collectives that only some of their ranks have come to */
    GHashTable *starts;    /* each distinct list of pieces */
    GError *disagreement, *deadlock;
} fc_dry_run;

/* ---- matching.c ---- */

bool fc_match_ranks(const fc_trace *trace, const char *const causes[FC_FAULTS], GError **error);

/* "file:line" of a rank's action, or else the trace's path. */
char *fc_action_place(const fc_trace *trace, int rank, const fc_action *action);

/* ---- dry_run.c ---- */

/* Goes through all actions, also those after a deadlock. A probe that would block for ever becomes a pause.
 */
fc_dry_run fc_dry_run_of(const fc_trace *trace);
void fc_dry_run_clear(fc_dry_run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_dry_run, fc_dry_run_clear)

/* Of a send, a receive or a probe. */
fc_envelope fc_envelope_of(const fc_mpi_script *script, int rank, const fc_action *action);

/* "rank 3 to send a message with tag 7" */
char *fc_envelope_text(const fc_mpi_script *script, fc_envelope envelope);

static inline int fc_world_rank(const fc_mpi_script *script, int colour, int member) {
    return fc_comm_of_colour(script, colour)->members[member];
}

/* ---- agreement.c ---- */

/* Refuses ranks that make different numbers of collectives on a communicator. */
bool fc_collectives_counted(const fc_trace *trace, GError **error);

void fc_collectives_begin(fc_dry_run *run);

/* A rank comes to the collective with that number on its communicator. Returns whether it is the last to. */
bool fc_collective_join(fc_dry_run *run, int rank, int64_t number, const fc_action *action);

const char *fc_operation_name(const fc_action *action);

/* ---- amendments.c ---- */

/* Lets wildcard receives take the messages that are left over, which then count as sent to their mailboxes.
 */
void fc_serve_wildcards(const fc_dry_run *run);

/* Each fills in one kind of gap in the actions, and returns whether it found any. Ends with NULL. */
extern bool (*const fc_amendments[])(const fc_dry_run *run);
