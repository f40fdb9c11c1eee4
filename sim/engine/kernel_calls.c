/* Kernel calls: a timer on a rank's own cores, and a flow through an accelerator that ranks may share. */
#include "base/random.h"
#include "engine/state.h"
#include "model/kernel_cost.h"

#include <string.h>

static void describe(fc_event *event, const fc_call *call) {
    event->kernel = fc_kernel_slot(call->kernel);
    event->m = call->m;
    event->n = call->n;
    event->k = call->k;
}

void fc_draws_restart(fc_sim_rank *rank, int64_t step) {
    rank->draws = fc_hash(fc_hash(fc_seed(&rank->common), (uint64_t)rank->id), (uint64_t)step);
}

static double speed_seen(const fc_sim_rank *rank) {
    return rank->engine->options->rank_speeds ? rank->engine->options->rank_speeds[rank->id] : 1;
}

void fc_cores_init(fc_engine *engine) {
    const fc_job *job = engine->job;
    g_autofree int *busy_cores = g_new0(int, (size_t)engine->platform->node_count);
    for (int id = 0; id < job->ranks; id++)
        busy_cores[job->places[id].node] += job->places[id].threads;
    int position = 0;
    for (fc_sim_rank *rank = engine->ranks; rank < engine->ranks + job->ranks; rank++) {
        position = rank->id > 0 && rank->place.node == rank[-1].place.node ? position + 1 : 0;
        /* Ranks whose data lies on accelerators use their cores only now and then, and so one at a time. */
        int busy = job->demand.resident && rank->place.accelerator >= 0 ? rank->place.threads
                                                                        : busy_cores[rank->place.node];
        rank->crowding[0] = fc_crowding(rank->type, busy - rank->place.threads + 1);
        rank->crowding[1] = fc_crowding(rank->type, busy);
        rank->speed = fc_speed_of(engine->platform, rank->place.node, position) * speed_seen(rank);
        fc_draws_restart(rank, -1);
    }
}

/* On its cores, or on its even share of an accelerator that holds its data. */
static double time_of(fc_sim_rank *rank, const fc_call *call, int slot) {
    fc_kernel_speed speed = rank->on_device
                                ? fc_speed_on_accelerator(&rank->type->accelerator, call->kernel)
                                : fc_speed_in_crowd(rank->type, slot, rank->crowding[call->kernel->threaded]);
    double time_s = fc_kernel_time(&speed, call->kernel, rank->on_device ? 1 : rank->place.threads,
                                   (double)call->m, (double)call->n, (double)call->k) *
                    fc_variation_factor(speed.variation, fc_hash(rank->draws++, 0)) * rank->fold /
                    rank->speed;
    if (!rank->device || !rank->on_device)
        return time_s;
    rank->device->work_s += time_s * rank->weight;
    return time_s * rank->device->users;
}

static void spend(fc_sim_rank *rank, const fc_call *call) {
    fc_event event = {.kind = rank->on_device ? FC_EVENT_OFFLOAD : FC_EVENT_KERNEL};
    describe(&event, call);
    double start_s = rank->clock_s;
    rank->clock_s += time_of(rank, call, event.kernel);
    fc_record(rank, &event, start_s);
}

static void cross_bus(fc_sim_rank *rank, int64_t bytes, bool onto_device) {
    if (!rank->device || !rank->engine->job->demand.resident)
        return;
    fc_event event = {.kind = FC_EVENT_OFFLOAD};
    describe(&event, &(fc_call){&fc_copy, bytes / fc_doubles(1), 1});
    double start_s = rank->clock_s;
    rank->clock_s +=
        rank->type->accelerator.link_latency_s + (double)bytes / rank->type->accelerator.link_bandwidth;
    rank->device->bus_s += (rank->clock_s - start_s) * rank->weight;
    fc_record(rank, &event, start_s);
    rank->on_device = onto_device;
}

void fc_fetch_to_host(fc_rank *rank, int64_t bytes) {
    cross_bus(fc_sim(rank), bytes, false);
}

void fc_return_to_accelerator(fc_rank *rank, int64_t bytes) {
    cross_bus(fc_sim(rank), bytes, true);
}

void fc_compute(fc_rank *rank, const fc_call *call) {
    if (call->kernel->stand_in)
        call->kernel->stand_in(call, fc_seed(rank));
    spend(fc_sim(rank), call);
}

/* ---- Typical answers, which all ranks that ask the same question share ---- */

typedef struct {
    const fc_kernel *kernel;
    int64_t figures[7];
} question;

struct fc_answer {
    question asked;
    int holders;
    max_align_t content[];
};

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

GHashTable *fc_answers_new(void) {
    return g_hash_table_new_full(question_hash, question_equal, g_free, NULL);
}

const void *fc_ask(fc_rank *rank, const fc_call *call, size_t answer_bytes) {
    fc_sim_rank *self = fc_sim(rank);
    GHashTable *answers = self->engine->answers;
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

/* ---- Accelerators. Their users' tiles alternate, so each user gets an equal share of the time. ---- */

static const double ticks_per_second = 1e9; /* SimGrid's tolerances suit amounts far above 1 */

struct fc_offload_task {
    fc_offload_task *next;
    fc_alarm alarm;
    fc_request *request;
    fc_offload_cost cost;
    double issued_s, weight;
    fc_flow flow;
};

void fc_devices_init(fc_engine *engine) {
    engine->devices = g_ptr_array_new_with_free_func(g_free);
    guint first_of_node = 0;
    for (fc_sim_rank *rank = engine->ranks; rank < engine->ranks + engine->job->ranks; rank++) {
        if (rank > engine->ranks && rank->place.node != rank[-1].place.node)
            first_of_node = engine->devices->len;
        if (rank->place.accelerator < 0)
            continue;
        /* A node's ranks take its accelerators in order. */
        guint index = first_of_node + (guint)rank->place.accelerator;
        if (index == engine->devices->len) {
            fc_device device = {{.capacity = ticks_per_second}, 0, 0, rank->place.node,
                                rank->place.accelerator,        0};
            g_ptr_array_add(engine->devices, g_memdup2(&device, sizeof device));
        }
        rank->device = g_ptr_array_index(engine->devices, index);
        rank->device->users++;
        rank->on_device = engine->job->demand.resident;
    }
}

static fc_handler occupy;

static void lead_in(fc_engine *engine, fc_offload_task *task) {
    fc_agenda_set(&engine->agenda, &task->alarm, MAX(engine->now_s, task->issued_s) + task->cost.lead_s,
                  occupy);
}

static void vacate(fc_engine *engine, fc_flow *flow) {
    fc_offload_task *task = FC_OWNER(flow, fc_offload_task, flow);
    fc_sim_rank *rank = task->request->rank;
    rank->device->work_s += task->cost.work_s * task->weight;
    rank->device->bus_s += task->cost.bus_s * task->weight;
    rank->offloads = task->next;
    if (rank->offloads)
        lead_in(engine, rank->offloads);
    else
        rank->offloads_end = &rank->offloads;
    fc_request_complete(task->request, engine->now_s);
    fc_pool_return(&engine->offloads, task);
}

static void occupy(fc_engine *engine, fc_alarm *alarm) {
    fc_offload_task *task = FC_OWNER(alarm, fc_offload_task, alarm);
    fc_flow_through(&task->flow, &task->request->rank->device->time);
    fc_flow_start(engine, &task->flow, task->cost.hold_s * ticks_per_second, task->weight, vacate);
}

fc_request *fc_offload(fc_rank *rank, const fc_call *call) {
    fc_sim_rank *self = fc_sim(rank);
    if (self->device && !self->on_device && call->kernel != &fc_dgemm)
        fc_misuse(self, "hands %s to an accelerator, which has a model of dgemm alone", call->kernel->name);
    if (!self->device || self->on_device || call->m == 0 || call->n == 0) {
        fc_compute(rank, call);
        return NULL;
    }
    const fc_accelerator *accelerator = &self->type->accelerator;
    fc_offload_task *task = fc_pool_take(&self->engine->offloads, sizeof *task);
    *task = (fc_offload_task){.request = fc_request_new(self, FC_EVENT_OFFLOAD),
                              .cost = fc_offload_time(accelerator,
                                                      (double)accelerator->memory_bytes / self->device->users,
                                                      (double)call->m, (double)call->n, (double)call->k),
                              .issued_s = self->clock_s,
                              .weight = self->weight};
    task->cost.hold_s *=
        fc_variation_factor(accelerator->dgemm.variation, fc_hash(self->draws++, 0)) / speed_seen(self);
    describe(&task->request->event, call);
    if (!self->offloads)
        lead_in(self->engine, task);
    *self->offloads_end = task;
    self->offloads_end = &task->next;
    return task->request;
}

static void end_private(fc_engine *engine, fc_alarm *alarm) {
    fc_offload_task *task = FC_OWNER(alarm, fc_offload_task, alarm);
    fc_request_complete(task->request, engine->now_s);
    fc_pool_return(&engine->offloads, task);
}

static fc_request *start_private(fc_sim_rank *rank, const fc_call *call) {
    fc_offload_task *task = fc_pool_take(&rank->engine->offloads, sizeof *task);
    *task = (fc_offload_task){.request =
                                  fc_request_new(rank, rank->on_device ? FC_EVENT_OFFLOAD : FC_EVENT_KERNEL)};
    describe(&task->request->event, call);
    fc_agenda_set(&rank->engine->agenda, &task->alarm,
                  rank->clock_s + time_of(rank, call, task->request->event.kernel), end_private);
    return task->request;
}

void fc_wait_watching(fc_rank *rank, fc_request *request, fc_watch *watch) {
    fc_sim_rank *self = fc_sim(rank);
    if (watch)
        self->progress_s = self->clock_s; /* it polls all the time */
    while (fc_poll(watch) && request && !request->done) {
        double start_s = self->clock_s;
        self->awaited = request;
        self->watch = watch;
        fc_sleep(self);
        self->watch = NULL;
        self->progress_s = self->clock_s;
        fc_event part = request->event;
        part.unfinished = true;
        fc_record(self, &part, start_s);
    }
    fc_wait(rank, request);
}

void fc_offload_watching(fc_rank *rank, const fc_call *call, fc_watch *watch) {
    fc_sim_rank *self = fc_sim(rank);
    fc_wait_watching(
        rank, self->device && !self->on_device ? fc_offload(rank, call) : start_private(self, call), watch);
}
