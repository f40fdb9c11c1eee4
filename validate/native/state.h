/* The native runtime's own records, shared by its source files. */
#pragma once

#include "validate/native/native.h"
#include "validate/native/rank.h"

#include <mpi.h>

/* The runtime's own messages. */
enum { FC_TAG_EVENTS = FC_TAG_COLLECTIVE + 1, FC_TAG_LEDGER };

typedef struct fc_ledger fc_ledger;

struct fc_group {
    MPI_Comm mpi;
    bool inter;
    fc_ledger *ledger; /* of its collectives; NULL until it is needed */
    fc_node_map *map;  /* the same */
    int64_t collectives;
    int world[]; /* the world rank of each member */
};

struct fc_request {
    fc_event event;
    fc_group *group; /* NULL for an offload */
    MPI_Request mpi;
    void *staged; /* the host's copy of a message from or to a GPU's memory, or NULL */
    void *into;   /* where a receive's copy is to go */
    fc_task task; /* of an offload */
    bool open;    /* until it has been waited for */
};

/* An open copy, which fc_wait frees. */
fc_request *fc_native_request_new(const fc_request *like);

/* Stops a rank that has not waited for all its receives. */
void fc_native_check_receives(fc_rank *rank);

/* ---- misuse.c ---- */

void fc_ledger_free(fc_ledger *ledger);

/* As MPI_Wait and MPI_Barrier, but they do not hang if the ranks disagree on a collective. */
int fc_native_wait(fc_rank *rank, MPI_Request *request, MPI_Status *status);
void fc_native_barrier(const fc_comm *comm);

/* Stops a rank whose receive got too long a message. */
G_NORETURN void fc_native_refuse_truncation(fc_rank *rank, const fc_request *receive, int sender);

/* Collective over the rank's world, once the workload's code has ended. Stops the run if a message is left
 * over, or the ranks' collectives differed. */
void fc_native_settle(fc_rank *rank);

/* The same for the messages of an inter-communicator, and collective over both its sides. */
void fc_native_settle_sides(const fc_comm *inter);

/* ---- The rest ---- */

/* Collective over `mpi`, which the rank takes over as its world. That begins at rank `first` of the job. */
fc_rank *fc_native_rank_new(MPI_Comm mpi, fc_process process, int first, fc_native_access access);

/* Returns what went wrong on its accelerator, or NULL. */
char *fc_native_rank_free(fc_rank *rank);

/* Collective: takes over an MPI communicator of the job's ranks, or an inter-communicator. */
fc_comm fc_native_comm(fc_rank *rank, MPI_Comm mpi);

typedef struct {
    double end_s;
    fc_verdict verdict;
    char failure[200]; /* of this rank's accelerator; empty for none */
} fc_native_outcome;

/* The job's back end on this host, and how many devices it has here. With none, `why` gets the reason. */
const fc_accelerator_backend *fc_native_backend(const fc_job *job, int *devices, const char **why);

/* Collective over `mpi`, which it frees: runs a job once. `events` and `progress` may be NULL. */
fc_native_outcome fc_native_execute(const fc_job *job, MPI_Comm mpi, FILE *events, fc_progress *progress,
                                    bool check);

/* Sends a file of events, in batches of which a short one is the last; and hands on those that come. */
void fc_native_send_events(FILE *events, int to, MPI_Comm mpi);
void fc_native_receive_events(int from, MPI_Comm mpi, void (*take)(fc_event *event, void *context),
                              void *context);

/* Collective over all processes: weighs a job by its ranks' measured speeds. */
void fc_native_weigh(fc_job *job);
