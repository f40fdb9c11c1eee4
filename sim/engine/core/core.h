/* The records of a pass and of its ranks, and the calls by which the engine's other parts put ranks to sleep
 * and wake them.
 *
 * Ranks run on fibers, each ahead of the machine on its own clock. To act on anything shared, a rank
 * either sets a timer for its own time or catches up first. The timers' handlers run on the main stack, and
 * wake ranks. */
#pragma once

#include "base/pool.h"
#include "engine/core/detail.h"
#include "engine/core/match_queue.h"
#include "engine/core/rank_grid.h"
#include "engine/fiber/fiber.h"
#include "engine/machine/machine.h"
#include "result/observers/critical_path.h"
#include "runtime/misuse.h"

typedef struct fc_engine fc_engine;
typedef struct fc_sim_rank fc_sim_rank;

struct fc_request {
    fc_match_entry entry; /* among its rank's posted receives */
    fc_sim_rank *rank;
    fc_event event; /* what the wait for it will record; the peer is FC_ANY_SOURCE until a sender is known */
    bool done;
    int half; /* of its rank's sample, in which it was begun */
    double done_s;
    double overhead_s; /* that the waiter pays */
    fc_mark *cause;    /* what its completion follows from: at first its own start */

    /* Of a receive. */
    fc_timer timer; /* see fc_request_has_ended */
    int source;     /* in the group */
    void *buffer;
    fc_memory memory; /* that the buffer lies in */
    bool fresh;       /* as in fc_data */
    double posted_s;
};

/* The parts of a rank's time that an approximation of messages can spoil. */
enum {
    FC_IN_SERIES,
    FC_IN_RINGS,
    FC_IN_UNEVEN_RINGS,
    FC_IN_SHORT_PATH,
    FC_ACROSS_ROWS,
    FC_FROM_ROWS,
    FC_IN_SPARED,
    FC_DOUBTFUL_PARTS
};

/* What a rank has done so far, weights included. The approximations are checked against it. */
typedef struct {
    fc_work work;
    double spent_s[FC_DOUBTFUL_PARTS];
    double least_s;   /* the run cannot end before this time, given the rank's own work */
    uint64_t control; /* a hash of the control data that it has sent in this stratum of a sample */
    int half;         /* counts the halves of its samples */
    int64_t newer_requests, older_requests; /* that are open, and were begun in this half or before it */

    bool surveying;        /* its messages are noted, but not sent */
    uint64_t calls, sizes; /* hashes of this step of a survey */
    int64_t step_calls;
} fc_tally;

struct fc_sim_rank {
    fc_rank common;
    fc_engine *engine;
    int id, thread; /* a rank's further host threads have records of their own, after those of all ranks */
    fc_place place;
    const fc_node_type *type;
    double speed;      /* of its kernels, against its type's */
    double speed_seen; /* the factor in that from the real run that this one is compared with; otherwise 1 */
    double placed_bytes;  /* on its accelerator, if its own data lies on the host */
    double spill;         /* the share of its data that its accelerator uses in the host's memory */
    double crowding[2];   /* of its socket while it runs a kernel on one thread, and on all of them */
    double network_bytes; /* that it has sent to other nodes */
    int node_ranks;       /* itself included */
    int socket;           /* -1 if it has that to itself */
    uint64_t draws;       /* the key of its next call's variation, which starts afresh at each step */
    double clock_s;
    double progress_s;          /* when it last gave MPI the chance to take messages in */
    double next_departure_s[2]; /* the earliest of its next message between nodes, and within one */
    double turn_s;              /* when it last awaited its turn */
    double polled_s;            /* when it last polled in vain, ... */
    int64_t futile_polls;       /* ... and how often it did so then */
    double weight;              /* how many steps of a loop the present one stands for, less what is spared */
    double spared, whole_weight; /* 1 less its fc_mean_share; see fc_whole_weight */
    double fold;                 /* how many exchanges of a series each of its messages stands for */
    int64_t repeats;             /* of fc_repeat, which is a factor in that */
    fc_tally tally;

    double queue_end_s;   /* when its queued calls will all have ended */
    fc_mark *queue_cause; /* when it queued the first of those that run back to back */

    fc_execution stretch; /* its latest kernel calls, which have yet to be executed; see executions.c */
    fc_timer timer;
    fc_sim_rank *next_ready;
    fc_request *awaited;
    const fc_watch *watch; /* whose message also ends the wait */
    bool awaits_any;       /* any of its requests ends the wait */
    bool finished;
    bool absent; /* another stands for it; see rank_grid.h */
    int fiber;
    bool in_background; /* a kernel call of its own is running while it polls */

    /* The other parts' records of it. */
    struct fc_mailbox *mailbox;
    struct fc_sync_point *point; /* at which it waits, or NULL */
    struct fc_device *device;    /* NULL if it has no accelerator */
    struct fc_driver *driver;    /* of the whole rank, once it has a stream */
    struct fc_answer *answer;
    struct fc_team *team;
    struct fc_loop_place *loop;
};

struct fc_engine {
    const fc_job *job;
    const fc_platform *platform;
    const fc_run_options *options;
    fc_process process;
    fc_limits limits;
    fc_pass *pass;
    fc_detail detail;
    bool surveyed; /* a loop has been surveyed, so this pass gives no result */
    GError *error; /* the first misuse of the runtime */

    fc_machine *machine;
    fc_processor *nodes; /* see fc_node_processor */
    uint64_t *working;   /* of each node: a bit for each accelerator that has computed, or whose memory a
                            message has used */
    GStringChunk *names; /* of resources */
    fc_sim_rank *ranks;
    const fc_rank_grid *grid; /* NULL unless one row stands for all */
    const int *present;       /* the ranks that are run, row after row */
    int present_count;
    const int *stand_ins; /* as in fc_cast */
    fc_fibers *fibers;
    fc_sim_rank *ready, **ready_end;
    fc_pool requests;
    fc_observers observers;
    fc_critical_path *path; /* NULL unless it is followed */
    void (*on_record)(const fc_sim_rank *rank,
                      const fc_event *event); /* may be NULL; sees host threads too */
    GArray *kept;

    /* The other parts' records. */
    struct fc_turns *turns;
    struct fc_messaging *messaging;
    struct fc_links *links;
    struct fc_bundles *bundles; /* NULL while each message takes its own path */
    struct fc_mirror *mirror;
    struct fc_node_links *node_links;
    struct fc_gpus *gpus;
    GHashTable *answers;
    struct fc_known_call *known_calls;
    struct fc_known_messages *known_messages;
    struct fc_loops *loops;
    struct fc_parts *parts; /* NULL unless the job is modular */
};

static inline fc_sim_rank *fc_sim(fc_rank *rank) {
    return (fc_sim_rank *)rank;
}

/* The rank itself, unless it is absent. */
static inline fc_sim_rank *fc_stand_in_of(const fc_sim_rank *rank) {
    return &rank->engine->ranks[rank->absent ? rank->engine->stand_ins[rank->id] : rank->id];
}

/* How many steps of a loop the rank's present one stands for. */
static inline double fc_whole_weight(const fc_sim_rank *rank) {
    return rank->spared > 0 ? rank->whole_weight : rank->weight;
}

/* Counts the rank's accelerator among those that have worked. */
static inline void fc_note_working(const fc_sim_rank *rank) {
    rank->engine->working[rank->place.node] |= UINT64_C(1) << (unsigned)rank->place.accelerator;
}

static inline bool fc_has_worked(const fc_engine *engine, int node, int accelerator) {
    return engine->working[node] >> (unsigned)accelerator & 1U;
}

static inline bool fc_is_working(const fc_sim_rank *rank) {
    return fc_has_worked(rank->engine, rank->place.node, rank->place.accelerator);
}

static inline fc_mark *fc_mark_now(const fc_sim_rank *rank) {
    return rank->engine->path && rank->thread == 0 ? fc_mark_of(rank->engine->path, rank->id) : NULL;
}

static inline double fc_clock(const fc_engine *engine) {
    return engine->machine->queue.now_s;
}

static inline void fc_set_timer(fc_engine *engine, fc_timer *timer, double time_s, fc_handler *handler) {
    fc_event_queue_set(&engine->machine->queue, timer, time_s, handler);
}

static inline void fc_set_timer_after(fc_engine *engine, fc_timer *timer, double delay_s,
                                      fc_handler *handler) {
    fc_set_timer(engine, timer, fc_clock(engine) + delay_s, handler);
}

/* Zeroed memory that lasts until the pass ends. `clear`, unless it is NULL, then frees what it points to. */
void *fc_engine_alloc(fc_engine *engine, size_t bytes, GDestroyNotify clear);
void fc_engine_free_all(fc_engine *engine);

/* A resource's name, which lasts as long. */
const char *fc_engine_name(fc_engine *engine, const char *format, ...) G_GNUC_PRINTF(2, 3);

void fc_processors_init(fc_engine *engine);
fc_processor *fc_node_processor(fc_engine *engine, int node);

/* Adds a kernel call that begins at the rank's clock to its stretch, and leaves the clock to the caller. */
void fc_stretch_add(fc_sim_rank *rank, fc_processor *processor, double cores, double time_s);
void fc_stretch_run(fc_sim_rank *rank);

/* To be called before a rank sleeps, or does anything that others can see. It may sleep itself. */
static inline void fc_finish_computing(fc_sim_rank *rank) {
    if (rank->stretch.processor)
        fc_stretch_run(rank);
}

void fc_turns_init(fc_engine *engine);

/* Calls the handler with the timer, which must not be set, when the rank has its turn among those that ask at
 * this time. The clock may then be later by a rounding error. */
void fc_take_turn(const fc_sim_rank *rank, fc_timer *timer, fc_handler *handler);

/* Sleeps until then, unless the rank has had its turn at this time. It must have caught up, and its clock
 * stays. */
void fc_await_turn(fc_sim_rank *rank);

void fc_sleep(fc_sim_rank *rank);
void fc_wake(fc_sim_rank *rank);

/* Sleeps until the machine has reached the rank's clock. */
void fc_catch_up(fc_sim_rank *rank);

/* Records what the rank did from `start_s` until its clock. */
void fc_record(fc_sim_rank *rank, fc_event *event, double start_s);

/* Fails the run, unless it has failed already. Unlike fc_misused it returns, so a handler may call it. */
void fc_misuse(fc_sim_rank *rank, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Ends the pass, in favour of one that runs every step. `reason` is a literal. */
G_NORETURN void fc_pass_abandon(fc_sim_rank *rank, const char *reason);

/* The same, in favour of one that runs every rank. */
G_NORETURN void fc_need_every_rank(fc_sim_rank *rank, const char *reason);

/* Marks a call whose outcome a survey cannot know. In a survey it ends the pass. */
static inline void fc_survey_refuse(fc_sim_rank *rank, const char *reason) {
    if (rank->tally.surveying)
        fc_pass_abandon(rank, reason);
}

/* Each adds to the rank's work. In a survey it notes the call too. A receive gives ~peer, and no bytes. */
void fc_tally_call(fc_sim_rank *rank, int slot, double time_s);
void fc_tally_message(fc_sim_rank *rank, int peer, fc_data sent, int64_t bytes);

/* What a kernel call, or a collective's copy into `to`, would take now. They count as the rank's work, and
 * leave its clock alone. compute/call_times.c has all three. */
double fc_call_time(fc_sim_rank *rank, const fc_call *call);
double fc_copy_time(fc_sim_rank *rank, fc_data to, const fc_copy_shape *shape);
fc_event fc_event_of_call(const fc_sim_rank *rank, const fc_call *call);

/* Restarts the rank's random numbers for a step; and draws the key, or the factor on the time, of its next
 * call. */
void fc_draws_restart(fc_sim_rank *rank, int64_t step);
uint64_t fc_next_draw(fc_sim_rank *rank);
double fc_next_variation(fc_sim_rank *rank, double variation);

/* Returns `found`. A rank that polls on and on while its clock stands still is stopped. */
bool fc_polled(fc_sim_rank *rank, bool found);

fc_request *fc_request_new(fc_sim_rank *rank, fc_event_kind kind);

/* A receive may be completed ahead of its time. */
void fc_request_complete(fc_request *request, double time_s);

/* For a rank that does not simply wait for it: whether it has ended by the rank's clock. If it was completed
 * ahead of that, it is completed again when its time comes. */
bool fc_request_has_ended(fc_request *request);
