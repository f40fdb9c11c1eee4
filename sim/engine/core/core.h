/* The engine's own records, shared by its source files.
 *
 * Ranks run on fibers, each ahead of the engine on its own clock. A rank acts on anything shared by setting
 * a timer for its own time, or by catching up first. Handlers of timers run on the main stack, and wake
 * ranks. */
#pragma once

#include "base/pool.h"
#include "engine/fast/flow.h"
#include "engine/fiber/fiber.h"
#include "engine/sampling/sampling.h"
#include "model/hloggp.h"
#include "result/observers/critical_path.h"
#include "runtime/misuse.h"

typedef struct fc_message fc_message;
typedef struct fc_sync_point fc_sync_point;
typedef struct fc_device fc_device;
typedef struct fc_driver fc_driver;
typedef struct fc_parts fc_parts;
typedef struct fc_ledger fc_ledger;

struct fc_group {
    int size;
    fc_group *twin;    /* the other side's, in an inter-communicator; otherwise itself */
    int part;          /* that is on the other side, for parents */
    int nodes;         /* that its members are on; 0 until someone asks */
    GSList *points;    /* that some of its members have come to */
    fc_ledger *ledger; /* of the collectives that only some of them have called */
    int world[];       /* the world rank of each member */
};

struct fc_request {
    fc_request *next; /* among its rank's posted receives */
    fc_sim_rank *rank;
    fc_event event; /* what the wait for it will record; the peer is FC_ANY_SOURCE until a sender is known */
    bool done;
    int half; /* of its rank's sample, in which it was begun */
    double done_s;
    double overhead_s; /* that the waiter pays */
    fc_mark *cause;    /* what its completion follows from: at first its own start */

    /* Of a receive. */
    fc_group *group;
    int source; /* in the group */
    void *buffer;
    double posted_s;
};

/* The answer to an fc_ask, kept for as long as some rank holds it. */
typedef struct fc_answer fc_answer;

/* The parts of a rank's time that an approximation of messages can spoil. */
enum { FC_IN_SERIES, FC_IN_RINGS, FC_IN_UNEVEN_RINGS, FC_IN_WAITS, FC_DOUBTFUL_PARTS };

/* A rank's place in a folded series. */
typedef struct {
    int64_t turn, turns; /* with no turns outside one */
    double start_s;      /* of this turn */
    double total_s;      /* of those after the first */
    double pace_s;       /* of one turn, in the second folded one */
    double excess_s;     /* of all its series over that pace, weights included */
} fc_series_place;

/* Its start, and the wait at either end. */
enum { FC_EVENTS_A_MESSAGE = 3 };

struct fc_sim_rank {
    fc_rank common;
    fc_engine *engine;
    int id, thread; /* a rank's further host threads have records of their own, after those of all ranks */
    fc_place place;
    const fc_node_type *type;
    fc_resource port; /* that its messages to and from other nodes share, where a rank_bandwidth is stated */
    double speed;     /* of its kernels, against its type's */
    double crowding[2]; /* of its node while it runs a kernel on one thread, and on all of them */
    uint64_t draws;     /* the key of its next call's variation, which starts afresh at each step */
    double clock_s;
    double progress_s;                 /* when it last gave MPI the chance to take messages in */
    double weight;                     /* of the loop step that it is in */
    double fold;                       /* how many exchanges of a series each of its messages stands for */
    double spent_s[FC_DOUBTFUL_PARTS]; /* weights included */
    fc_series_place series;
    fc_loop_place loop;
    fc_timer timer;
    fc_sim_rank *next_ready;
    bool finished;

    fc_request *awaited;
    bool awaits_any;       /* of its requests, besides that one */
    const fc_watch *watch; /* whose message also ends that wait */
    fc_sync_point *point;
    int position;

    fc_request *posted, **posted_end;
    fc_message *unexpected, **unexpected_end;
    double next_departure_s[2]; /* between nodes, and within one */
    int64_t messages_sent, receives_posted;

    fc_device *device;
    bool on_device;       /* its kernels run there now, on data that lies there */
    fc_driver *driver;    /* of the whole rank, once it has a stream */
    fc_thread_body *body; /* that its threads are to run, ... */
    void *context;
    int working; /* ... and how many have yet to */
    fc_answer *answer;
};

struct fc_engine {
    const fc_job *job;
    const fc_platform *platform;
    const fc_run_options *options;
    int activities, stages; /* of the workload */
    fc_pass *pass;
    fc_detail detail;
    fc_loops loops;
    fc_observers observers;
    fc_critical_path *path; /* NULL unless it is followed */
    GError *error;          /* the first misuse of the runtime */

    double now_s;
    fc_event_queue *queue;
    fc_process process;
    fc_sim_rank *ranks;
    fc_fibers *fibers;
    fc_sim_rank *ready, **ready_end;
    GPtrArray *groups;
    fc_parts *parts; /* NULL unless the job is modular */

    fc_sharing sharing;
    fc_links links;
    double *node_departure_s;
    GPtrArray *devices, *drivers;
    GPtrArray *ended; /* room for the kernels that end at one time */
    GHashTable *answers;
    fc_pool requests, messages, tasks, pending_calls;
};

static inline fc_sim_rank *fc_sim(fc_rank *rank) {
    return (fc_sim_rank *)rank;
}

static inline fc_mark *fc_mark_now(const fc_sim_rank *rank) {
    return rank->thread == 0 ? fc_mark_of(rank->engine->path, rank->id) : NULL;
}

/* ---- ranks.c ---- */

void fc_sleep(fc_sim_rank *rank);
void fc_wake(fc_sim_rank *rank);
void fc_catch_up(fc_sim_rank *rank);

/* Records what the rank did from `start_s` until its clock. */
void fc_record(fc_sim_rank *rank, fc_event *event, double start_s);

fc_request *fc_request_new(fc_sim_rank *rank, fc_event_kind kind);
void fc_request_complete(fc_request *request, double time_s);

/* ---- misuse.c ---- */

/* Fails the run, unless it has failed already. */
void fc_misuse(fc_sim_rank *rank, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For a rank that cannot go on after that. */
G_NORETURN void fc_halt(fc_sim_rank *rank);

void fc_ledger_free(fc_ledger *ledger);
void fc_check_call(fc_sim_rank *rank, const fc_call *call);

/* ---- sampling.c ---- */

/* For a rank that has come to its end. */
void fc_check_outside_sample(fc_sim_rank *rank);

/* Ends the pass, in favour of one that runs every step. `reason` is a literal. */
G_NORETURN void fc_pass_abandon(fc_sim_rank *rank, const char *reason);

/* Whether every rank has been through every loop that was sampled or surveyed. */
bool fc_loops_ended(const fc_engine *engine);

/* ---- pace.c ---- */

void fc_pace_begin(const fc_engine *engine, fc_loop_record *record);
void fc_pace_step(fc_sim_rank *rank, const fc_loop *loop);
void fc_pace_end(fc_engine *engine, const fc_loop_record *record);

/* What the samples of a finished pass say of its time. */
fc_evidence fc_pace_evidence(const fc_engine *engine, double time_s);

/* ---- survey.c ---- */

void fc_survey_begin(fc_loop_record *record);
void fc_survey_step(fc_sim_rank *rank, const fc_loop *loop);
void fc_survey_end(fc_sim_rank *rank, const fc_loop_record *record);

/* Ends the pass if the rank is in a survey, which cannot tell what follows from this. */
void fc_survey_refuse(fc_sim_rank *rank, const char *reason);

/* Each adds to the rank's work. In a survey it notes the call too. A receive gives ~peer, and no bytes. */
void fc_tally_call(fc_sim_rank *rank, const fc_call *call, double time_s);
void fc_tally_message(fc_sim_rank *rank, int peer, fc_data sent, int64_t bytes);

/* Leaves each rank's work in the pass; and compares a later pass with that. */
void fc_survey_conclude(const fc_engine *engine);
double fc_survey_mismatch(const fc_engine *engine);

/* ---- groups.c ---- */

/* Ranks that wait for each other without messages. Each brings a record, which stays on its own stack. */
struct fc_sync_point {
    fc_timer timer;
    fc_group *group;
    int tag;
    int size, present;
    const char *purpose;
    void *business; /* of whoever called the point */
    struct {
        fc_sim_rank *rank;
        void *record;
    } members[];
};

fc_group *fc_group_new(fc_engine *engine, int size);
void fc_group_free(void *group);

/* Takes a position, and sleeps until the point is adjourned. `on_complete` runs once all have come. */
void fc_sync_join(const fc_comm *comm, int tag, int size, int position, void *record, const char *purpose,
                  fc_handler *on_complete);
void fc_sync_release(fc_sync_point *point);

/* ---- messages.c ---- */

/* Whether the watch, which may be NULL or over, has a message to deal with. */
bool fc_watch_is_due(const fc_watch *watch);
fc_message_cost fc_cost_between(const fc_sim_rank *sender, const fc_sim_rank *receiver, int64_t bytes);
void fc_messages_clear(fc_sim_rank *rank);

/* Once all ranks have ended: whether every message was received, and every receive waited for. */
bool fc_check_received(const fc_engine *engine, GError **error);

/* ---- kernel_calls.c ---- */

/* Sets each rank's speed and crowding. */
void fc_cores_init(fc_engine *engine);
void fc_draws_restart(fc_sim_rank *rank, int64_t step);

/* How much faster its kernels ran in the real run that this one is compared with; otherwise 1. */
double fc_speed_seen(const fc_sim_rank *rank);

/* Draws the factor on the time of its next call. */
double fc_next_variation(fc_sim_rank *rank, double variation);
GHashTable *fc_answers_new(void);

/* ---- threads.c ---- */

/* Makes the records of the ranks' further threads. */
void fc_threads_init(fc_engine *engine);
void fc_thread_serve(fc_sim_rank *thread);

/* ---- spawn.c and pool.c ---- */

void fc_parts_init(fc_engine *engine);
void fc_parts_free(fc_parts *parts);

/* The life of a rank that is spawned, again and again. */
void fc_spawned_serve(fc_sim_rank *rank);

void fc_parts_observe(const fc_sim_rank *rank, const fc_event *event);

/* Adds `parts`, `modules` and `waiting_s` to a RUN. */
void fc_parts_report(const fc_engine *engine, fc_result *run);

/* ---- merged_roll.c ---- */

/* A message has just come within sight of a rank that is in a point. */
void fc_merged_ring_notice(fc_sim_rank *rank);

/* ---- deadlock.c, link_use.c and summary.c ---- */

bool fc_check_finished(const fc_engine *engine, GError **error);

void fc_add_link_use(const fc_engine *engine, double time_s, fc_result *run);

/* Adds what only a simulation knows to its result. */
void fc_summarise(const fc_engine *engine, fc_result *run);
