/* A real rank, apart from its messages: what a program without MPI needs too. */
#pragma once

#include "result/observers/observers.h"
#include "runtime/misuse.h"
#include "validate/native/accelerator.h"

typedef struct fc_feeder fc_feeder;
typedef struct fc_helper fc_helper;

/* How a rank reaches its accelerator. */
typedef struct {
    const fc_accelerator_backend *backend;
    int64_t contexts;
    int host_threads;
} fc_native_access;

static inline fc_native_access fc_access_of(const fc_job *job, const fc_accelerator_backend *backend) {
    return (fc_native_access){backend, job->contexts, fc_host_threads(job)};
}

/* A further host thread has a copy of its rank's, which records nothing. */
typedef struct {
    fc_rank common;
    fc_process process;
    const fc_job *job; /* NULL in a probe of messages */
    fc_progress *progress;
    double start_s;
    FILE *events; /* NULL outside the timed part */
    int64_t messages_sent, receives_posted;
    int64_t unreceived, unheard; /* its part of the job's counts of messages, and of collectives to compare */
    void (*stop_others)(void);   /* NULL if there are none */
    GSList *groups;
    void *answer;
    int thread;
    bool in_parallel;
    fc_native_access access;
    fc_feeder *feeder;
    fc_helper *helper;
} fc_native_rank;

static inline fc_native_rank *fc_native(fc_rank *rank) {
    return (fc_native_rank *)rank;
}

/* Its world is still to be set. */
fc_native_rank *fc_native_rank_alloc(fc_process process, fc_native_access access);

/* Returns what went wrong on its accelerator, or NULL. */
char *fc_native_rank_release(fc_native_rank *rank);

/* The start of an event. The clock is read only while events are recorded. */
static inline double fc_native_mark(fc_rank *rank) {
    return fc_native(rank)->events ? fc_now(rank) : 0;
}

/* Records what the rank has done since `start_s`. */
void fc_native_record(fc_rank *rank, fc_event *event, double start_s);

/* Records an event that has its activity and its times. */
void fc_native_write(fc_rank *rank, fc_event *event);

/* Gives the rank its job, prepares and fills the workload, readies its accelerator, and returns the
 * workload's state. */
void *fc_native_prepare(fc_rank *rank, const fc_job *job);

/* The timed part of a prepared workload, until its streams are empty. Returns its time. `events` may be NULL.
 */
double fc_native_time(fc_rank *rank, void *state, FILE *events);

/* ---- calls.c ---- */

#define FC_ACCELERATOR_FAILED "the accelerator of rank %d failed: %s"

bool fc_has_accelerator(const fc_rank *rank);

/* Stops the run if the rank's accelerator has failed. */
void fc_native_check_accelerator(fc_rank *rank);

/* As fc_compute, wherever the call's data lies. */
void fc_compute_on_accelerator(fc_rank *rank, const fc_call *call);

/* The thread that makes the calls that a rank hands over, in order. */
fc_helper *fc_helper_new(const fc_accelerator_backend *backend);
void fc_helper_free(fc_helper *helper);

typedef struct {
    fc_call call;
    void *context; /* on the accelerator; NULL for a call on a second thread of the host */
    bool done;
    bool declined; /* by the accelerator, so that the host made it */
    bool queued;   /* by fc_queue, ... */
    int activity;  /* ... in this activity */
    double end_s;  /* by fc_native_clock, once the helper has done it */
} fc_task;

/* The task must stay where it is until it is done. */
void fc_task_start(fc_rank *rank, fc_task *task);
bool fc_task_done(fc_rank *rank, fc_task *task, bool wait);

/* Of a task that is done, or not yet started. The event of one that was declined has this tag. */
enum { FC_TAG_DECLINED = 1 };
fc_event fc_task_event(const fc_rank *rank, const fc_task *task);

/* ---- offloads.c, which a program without MPI lacks ---- */

/* Records the part of a wait for a message in which queued calls ran as theirs, and returns its end. */
FC_IF_LINKED double fc_record_hidden(fc_rank *rank, double start_s, double end_s);

/* ---- streams.c ---- */

/* The rank's own context on its accelerator. */
void *fc_feeder_context(fc_rank *rank);
void fc_feeder_begin(fc_native_rank *rank);
void fc_feeder_drain(fc_native_rank *rank);

/* Writes the events of all that ran in its streams. */
void fc_feeder_record(fc_native_rank *rank);
char *fc_feeder_free(fc_native_rank *rank);
