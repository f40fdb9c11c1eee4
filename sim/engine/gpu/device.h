/* Accelerators in the engine. Work goes from a host thread through its rank's driver (driver.c), waits in its
 * stream and in a hardware queue (streams.c), and then runs on a copy engine (copies.c) or on the SMs
 * (device.c), which contexts take in turn. A call on the host's data does both (staging.c). */
#pragma once

#include "engine/core/core.h"
#include "model/blocks.h"
#include "model/kernel_cost.h"
#include "model/staging.h"

typedef struct fc_task fc_task;
typedef struct fc_device fc_device;

/* A count that tasks and threads wait for. */
typedef struct {
    int64_t value;
    GQueue waiters; /* of fc_waiter, by what they need */
} fc_counter;

typedef struct {
    GList link;
    fc_counter *counter; /* NULL for no wait */
    int64_t needed;
    fc_task *task; /* or */
    fc_request *request;
} fc_waiter;

typedef struct {
    fc_device *device;
    fc_sms sms;
    int dispatching; /* kernels that are ready, and about to reach the SMs */
    GList turn;      /* among those that wait for the device; its data is NULL otherwise */

    int streams;

    /* Of the streams that block, and of the default ones among them. */
    int64_t blocking_issued, default_issued;
    fc_counter blocking_done, default_done;

    /* Where signals are late, a batch is a run of kernels with no copy issued between. */
    int64_t batch;
    GQueue unfinished;
    fc_counter batches_done;

    GQueue queues[]; /* in hardware: for kernels, and for each copy engine */
} fc_gpu_context;

struct fc_stream {
    fc_stream_role role;
    fc_sim_rank *rank;
    fc_gpu_context *context;
    int queue;
    int64_t entries;
    fc_counter arrived, done;
    int64_t batch; /* of its last entry, if that was a kernel; otherwise -1 */
    GQueue tasks;
};

/* A call on operands in the host's memory is FC_STAGED_CALL: it fills the device, and its blocks are not told
 * apart. */
typedef enum { FC_ON_SMS, FC_ON_COPY_ENGINE, FC_FOLLOWING, FC_STAGED_CALL } fc_task_kind;

struct fc_task {
    GList in_stream, in_queue, in_batch;
    fc_task_kind kind;
    void (*start)(fc_task *task); /* called once it waits for nothing else */
    fc_stream *stream;
    fc_event event;
    fc_timer timer;
    GQueue *queue; /* the hardware queue that it is in, or NULL */
    int64_t order; /* of its arrival at the device */
    int64_t batch;
    double call_s; /* of the host's time */
    bool released;
    fc_waiter
        waits[2]; /* besides that for its stream: for the default stream's rule, and for a point or a batch */
    union {
        fc_grid_run run;
        struct {
            fc_flow flow;
            fc_staging_cost cost; /* of a copy, `hold_s` alone */
            fc_request *request;  /* of a staged call, ... */
            int unfinished;       /* ... and how many of its flows are */
        };
    };
};

typedef struct {
    GQueue ready; /* of fc_task, oldest first */
    bool busy;
} fc_copy_engine;

struct fc_device {
    fc_engine *engine;
    const fc_accelerator *model;
    int node, number, first_rank, users;
    double work_s; /* at full speed */
    int64_t arrivals;

    int contexts;
    fc_gpu_context *latest, *current; /* the context that was made last, and the one that has the SMs */
    GQueue waiting;                   /* contexts, in the order of their turns */
    bool switching, turn_used;        /* a turn lasts at least until a block has been placed in it */
    double turn_end_s;
    fc_timer timer;      /* for the end of a switch */
    fc_execution blocks; /* until one ends, or the turn does */
    double updated_s;    /* when the SMs were last brought up to date */
    double next_s;       /* from then until a block ends */

    fc_processor processor;
    fc_resource time; /* nanoseconds of its work, for staged calls */
    GQueue staged;    /* those that wait for the SMs to empty */

    fc_copy_engine copy_engines[2];
};

typedef struct fc_gpus {
    GPtrArray *devices;
    fc_device ***of_node; /* NULL, or a device or NULL for each number */
    GPtrArray *ended;     /* room for the kernels that end at one time */
    fc_pool tasks;
} fc_gpus;

/* Nanoseconds suit SimGrid's tolerances, which are for amounts far above 1. */
#define FC_TICKS_PER_SECOND 1e9

/* ---- driver.c ---- */

fc_request *fc_enqueue_staged(fc_sim_rank *rank, const fc_call *call);

/* Waits until all the rank's streams are empty. */
void fc_driver_drain(fc_sim_rank *rank);

/* Adds the entries of all the rank's streams so far, and those that have ended. */
void fc_driver_count(fc_sim_rank *rank, int64_t *issued, int64_t *done);

/* ---- streams.c ---- */

/* Returns false if the count has been reached, and otherwise enrols the waiter. */
bool fc_counter_await(fc_waiter *waiter);

void fc_task_arrive(fc_task *task);
void fc_task_end(fc_task *task);

/* ---- device.c and copies.c, which take tasks that wait for nothing else ---- */

void fc_devices_init(fc_engine *engine);

fc_gpu_context *fc_gpu_context_new(fc_device *device);

void fc_device_launch(fc_task *task);
void fc_device_copy(fc_task *task);

/* The accelerator of a rank's present place. */
fc_device *fc_device_of(const fc_sim_rank *rank);

/* Gives a staged call its share of the SMs' time, and then calls fc_staged_begin and fc_staged_worked. */
void fc_device_take_staged(fc_task *task);

/* Occupies the host link for a time, or for longer where others use it too. `pace` is the most of the link
 * that it takes. */
void fc_link_occupy(fc_device *device, fc_flow *flow, bool outward, double time_s, double pace, double weight,
                    fc_flow_handler *done);

/* Counts time on the host link for which there is no flow. */
void fc_link_count(fc_device *device, bool outward, double time_s);

/* Moves the rank's clock on by a copy outside its streams. */
void fc_copy_over_link(fc_sim_rank *rank, int64_t bytes, bool outward);

/* ---- staging.c ---- */

void fc_staged_start(fc_task *task);
void fc_staged_begin(fc_task *task);
void fc_staged_worked(fc_task *task);

static inline int fc_copy_engine_of(const fc_task *task) {
    return task->event.kind == FC_EVENT_COPY_OUT &&
           task->stream->context->device->model->scheduler.copy_engines > 1;
}
