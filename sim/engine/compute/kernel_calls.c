/* The ways to make a kernel call: at once, staged, queued or in the background. call_times.c has its time. */
#include "base/random.h"
#include "engine/compute/compute.h"
#include "engine/gpu/device.h"
#include "flopcast/shared_kernels.h"
#include "model/kernel_cost.h"

#include <string.h>

/* What the rank's next call would be, from its clock on. */
static fc_execution execution_of(fc_sim_rank *rank, bool on_device, double time_s) {
    fc_execution execution = {fc_node_processor(rank->engine, rank->place.node),
                              rank->thread > 0 ? 1 : rank->place.threads, rank->clock_s,
                              rank->clock_s + time_s};
    if (on_device) {
        execution.processor = &rank->device->processor;
        execution.cores = 1.0 / rank->device->users;
    }
    return execution;
}

/* A rank has one execution at a time. What it computes while another runs in the background takes only its
 * own time. So does what its further threads compute on its share of an accelerator. */
static void compute(fc_sim_rank *rank, fc_event *event, double time_s) {
    bool on_device = event->kind == FC_EVENT_OFFLOAD;
    if (!rank->engine->machine->runs_ahead && !rank->engine->surveyed && !rank->in_background &&
        !(on_device && rank->thread > 0)) {
        fc_execution execution = execution_of(rank, on_device, time_s);
        fc_stretch_add(rank, execution.processor, execution.cores, time_s);
    }
    double start_s = rank->clock_s;
    rank->clock_s += time_s;
    fc_record(rank, event, start_s);
}

static void spend(fc_sim_rank *rank, const fc_call *call) {
    fc_event event = fc_event_of_call(rank, call);
    if (!rank->common.in_fused_kernel)
        compute(rank, &event, fc_time_of_call(rank, call, &event));
}

void fc_backend_overhead(fc_rank *rank, double time_s) {
    fc_sim_rank *self = fc_sim(rank);
    fc_tally_call(self, FC_SPENT_SLOT, time_s);
    compute(self, &(fc_event){.kind = FC_EVENT_KERNEL, .kernel = FC_SPENT_SLOT}, time_s * self->fold);
}

void fc_backend_copy(fc_rank *rank, fc_data to, fc_data from, const fc_copy_shape *shape) {
    fc_call call = fc_copy_call(to, shape);
    fc_event event = fc_event_of_call(fc_sim(rank), &call);
    fc_copy_pieces(to, from, shape);
    if (!rank->in_fused_kernel)
        compute(fc_sim(rank), &event, fc_copy_time(fc_sim(rank), to, shape));
}

void fc_spend(fc_rank *rank, double time_s) {
    fc_sim_rank *self = fc_sim(rank);
    const fc_recording *recording = self->engine->job->recording;
    fc_check_time(rank, "fc_spend", time_s);
    fc_tally_call(self, FC_SPENT_SLOT, time_s);
    compute(self, &(fc_event){.kind = FC_EVENT_KERNEL, .kernel = FC_SPENT_SLOT},
            recording ? time_s * recording->rate / (self->type->kernels[FC_DGEMM_SLOT].rate * self->speed)
                      : time_s);
}

void fc_pause(fc_rank *rank, double time_s) {
    double start_s = fc_sim(rank)->clock_s;
    fc_check_time(rank, "fc_pause", time_s);
    fc_tally_call(fc_sim(rank), FC_SPENT_SLOT, time_s);
    fc_sim(rank)->clock_s += time_s;
    if (time_s > 0)
        fc_record(fc_sim(rank), &(fc_event){.kind = FC_EVENT_PAUSE}, start_s);
}

static void cross_link(fc_sim_rank *rank, int64_t bytes, bool to_host) {
    rank->common.fetched = to_host;
    if (rank->common.home != FC_IN_ACCELERATOR)
        return;
    if (bytes < 0)
        fc_misused(&rank->common, "moves a negative number of bytes over the host link");
    fc_event event = fc_call_event(rank->engine->process.kernels,
                                   &(fc_call){fc_shared_kernels[FC_TRANSFER_SLOT], bytes / fc_doubles(1), 1},
                                   FC_EVENT_OFFLOAD);
    fc_finish_computing(rank);
    double start_s = rank->clock_s;
    fc_copy_over_link(rank, bytes, to_host);
    fc_record(rank, &event, start_s);
}

void fc_fetch_to_host(fc_rank *rank, int64_t bytes) {
    cross_link(fc_sim(rank), bytes, true);
}

void fc_return_to_accelerator(fc_rank *rank, int64_t bytes) {
    cross_link(fc_sim(rank), bytes, false);
}

/* Whether the call's data would have to be staged, for the rank's accelerator to run it. An empty DGEMM has
 * no tiles. */
static bool can_stage(const fc_sim_rank *rank, const fc_call *call) {
    return rank->device && !rank->common.fetched && fc_memory_of_call(&rank->common, call) == FC_IN_HOST &&
           (call->kernel != fc_shared_kernels[FC_DGEMM_SLOT] || (call->m > 0 && call->n > 0));
}

static fc_request *stage(fc_sim_rank *rank, const fc_call *call) {
    const fc_accelerator *model = rank->device->model;
    int slot = fc_kernel_slot(rank->engine->process.kernels, call->kernel);
    if (slot != FC_DGEMM_SLOT && model->runs == FC_RUNS_DGEMM)
        fc_misused(&rank->common, "offloads %s, but the accelerator of '%s' runs only dgemm",
                   call->kernel->name, rank->type->name);
    fc_tally_call(rank, slot,
                  fc_kernel_time(&model->kernels[slot], call->kernel, 1, (double)call->m, (double)call->n,
                                 (double)call->k));
    return rank->tally.surveying ? NULL : fc_enqueue_staged(rank, call);
}

/* Returns NULL unless it is staged. */
static fc_request *start_call(fc_sim_rank *rank, const fc_call *call, bool offloaded) {
    if (call->kernel->stand_in)
        call->kernel->stand_in(call, fc_seed(&rank->common));
    if (offloaded && can_stage(rank, call))
        return stage(rank, call);
    spend(rank, call);
    return NULL;
}

void fc_compute(fc_rank *rank, const fc_call *call) {
    fc_check_kernel_call(rank, call);
    fc_request *staged =
        start_call(fc_sim(rank), call, fc_is_staged(fc_sim(rank)->engine->job, rank->id, call));
    if (staged)
        fc_wait(rank, staged);
}

/* ---- Queued calls ---- */

/* Nothing else takes time from the queue, so a call's end is known at once. */
fc_request *fc_backend_queue(fc_rank *rank, const fc_call *call) {
    fc_sim_rank *self = fc_sim(rank);
    fc_critical_path *path = self->engine->path;
    if (call->kernel->stand_in)
        call->kernel->stand_in(call, fc_seed(rank));
    fc_event event = fc_event_of_call(self, call);
    event.queued = true;
    event.activity = rank->activity;
    event.spared = self->spared;
    fc_request *request = fc_request_new(self, event.kind);
    if (self->queue_end_s <= self->clock_s) {
        fc_mark_release(path, self->queue_cause);
        self->queue_cause = request->cause;
        self->queue_end_s = self->clock_s;
    } else {
        fc_mark_release(path, request->cause);
    }
    request->cause = fc_mark_hold(self->queue_cause);
    request->event = event;
    request->done = true;
    request->done_s = self->queue_end_s += fc_time_of_call(self, call, &event);
    return request;
}

/* ---- Typical answers, which all ranks that ask the same question share ---- */

typedef struct {
    const fc_kernel *kernel;
    int64_t figures[7];
} question;

/* It is kept for as long as some rank holds it. */
typedef struct fc_answer {
    question asked;
    int holders;
    max_align_t content[];
} fc_answer;

static guint question_hash(const void *key) {
    const question *asked = key;
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(asked->figures); i++)
        hash = fc_hash(hash, (uint64_t)asked->figures[i]);
    return (guint)hash;
}

static gboolean question_equal(const void *a, const void *b) {
    return memcmp(a, b, sizeof(question)) == 0;
}

void fc_compute_init(fc_engine *engine) {
    fc_call_times_init(engine);
    engine->answers = g_hash_table_new_full(question_hash, question_equal, g_free, NULL);
}

const void *fc_ask(fc_rank *rank, const fc_call *call, size_t answer_bytes) {
    fc_sim_rank *self = fc_sim(rank);
    GHashTable *answers = self->engine->answers;
    fc_check_kernel_call(rank, call);
    question asked = {
        call->kernel,
        {call->m, call->n, call->k, call->option[0], call->option[1], call->option[2], call->option[3]}};
    fc_answer *answer = g_hash_table_lookup(answers, &asked);
    if (!answer) {
        answer = g_malloc0(sizeof *answer + answer_bytes);
        answer->asked = asked;
        fc_call typical = *call;
        typical.c = fc_control(answer->content);
        call->kernel->stand_in(&typical, fc_seed(rank));
        g_hash_table_add(answers, answer);
    }
    answer->holders++;
    if (self->answer && --self->answer->holders == 0)
        g_hash_table_remove(answers, self->answer);
    self->answer = answer;
    spend(self, call);
    return answer->content;
}

/* ---- Calls that run while the rank looks out for a message ---- */

fc_request *fc_offload(fc_rank *rank, const fc_call *call) {
    fc_check_kernel_call(rank, call);
    return start_call(fc_sim(rank), call, true);
}

typedef struct {
    fc_execution execution;
    fc_request *request;
} background_call;

static void end_in_background(fc_timer *timer) {
    fc_request *request = FC_OWNER(timer, background_call, execution.timer)->request;
    request->rank->in_background = false;
    fc_request_complete(request, fc_clock(request->rank->engine));
}

static fc_request *start_in_background(fc_sim_rank *rank, const fc_call *call, background_call *started) {
    fc_survey_refuse(rank, "the loop polls for messages");
    fc_finish_computing(rank);
    fc_event event = fc_event_of_call(rank, call);
    fc_request *request = fc_request_new(rank, event.kind);
    request->event = event;
    *started = (background_call){
        execution_of(rank, event.kind == FC_EVENT_OFFLOAD, fc_time_of_call(rank, call, &event)), request};
    started->execution.done = end_in_background;
    rank->in_background = true;
    fc_execution_start(rank->engine->machine, &started->execution);
    return request;
}

void fc_wait_watching(fc_rank *rank, fc_request *request, fc_watch *watch) {
    fc_sim_rank *self = fc_sim(rank);
    if (watch) {
        self->progress_s = self->clock_s; /* it polls all the time */
        self->engine->detail.watched = true;
    }
    while (fc_poll(watch) && request && !fc_request_has_ended(request)) {
        double start_s = self->clock_s;
        self->awaited = request;
        self->watch = watch;
        fc_sleep(self);
        self->watch = NULL;
        self->progress_s = self->clock_s;
        fc_event part = request->event;
        part.unfinished = true;
        if (self->clock_s > start_s)
            fc_record(self, &part, start_s);
    }
    fc_wait(rank, request);
}

void fc_offload_watching(fc_rank *rank, const fc_call *call, fc_watch *watch) {
    fc_sim_rank *self = fc_sim(rank);
    background_call background;
    fc_check_kernel_call(rank, call);
    fc_wait_watching(
        rank, can_stage(self, call) ? fc_offload(rank, call) : start_in_background(self, call, &background),
        watch);
}
