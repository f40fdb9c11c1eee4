/* A rank's clock, its sleep and its requests. */
#include "engine/core/core.h"

void fc_sleep(fc_sim_rank *rank) {
    fc_fiber_yield(rank->engine->fibers);
    rank->clock_s = MAX(rank->clock_s, rank->engine->now_s);
}

void fc_wake(fc_sim_rank *rank) {
    rank->next_ready = NULL;
    *rank->engine->ready_end = rank;
    rank->engine->ready_end = &rank->next_ready;
}

static void caught_up(fc_engine *engine, fc_timer *timer) {
    fc_wake(FC_OWNER(timer, fc_sim_rank, timer));
}

void fc_catch_up(fc_sim_rank *rank) {
    if (rank->clock_s > rank->engine->now_s) {
        fc_event_queue_set(rank->engine->queue, &rank->timer, rank->clock_s, caught_up);
        fc_sleep(rank);
    }
}

double fc_now(fc_rank *rank) {
    fc_sim_rank *self = fc_sim(rank);
    fc_catch_up(self);
    return fc_stopwatch(rank) + (self->weight - 1) * (self->clock_s - self->loop.start_s) +
           MAX(self->loop.skipped_s, self->engine->loops.skipped_s);
}

double fc_stopwatch(fc_rank *rank) {
    fc_survey_refuse(fc_sim(rank), "the loop reads the clock");
    return fc_sim(rank)->clock_s;
}

void fc_pause(fc_rank *rank, double time_s) {
    double start_s = fc_sim(rank)->clock_s;
    fc_tally_call(fc_sim(rank), &(fc_call){fc_shared_kernels[FC_SPENT_SLOT]}, time_s);
    fc_sim(rank)->clock_s += time_s;
    if (time_s > 0)
        fc_record(fc_sim(rank), &(fc_event){.kind = FC_EVENT_PAUSE}, start_s);
}

fc_data fc_bulk(fc_rank *rank, int64_t bytes) {
    return fc_control(NULL);
}

/* How much of the rank's time rests on each approximation, and how much is its own work. */
static void account(fc_sim_rank *rank, fc_event_kind kind, double time_s) {
    rank->engine->detail.events++;
    if (rank->fold > 1) {
        rank->engine->detail.spared_events += rank->fold - 1;
        rank->spent_s[FC_IN_SERIES] += rank->weight * time_s;
    } else if (kind == FC_EVENT_SENT || kind == FC_EVENT_RECEIVE) {
        rank->spent_s[FC_IN_WAITS] += rank->weight * time_s;
    }
    if (kind <= FC_EVENT_SEND || kind == FC_EVENT_PAUSE)
        rank->loop.least_s += rank->weight * time_s;
}

void fc_record(fc_sim_rank *rank, fc_event *event, double start_s) {
    if (rank->engine->loops.surveyed)
        return;
    account(rank, event->kind, rank->clock_s - start_s);
    event->rank = rank->id;
    event->activity = rank->common.activity;
    event->start_s = start_s;
    event->end_s = rank->clock_s;
    event->weight = rank->weight;
    if (rank->engine->parts)
        fc_parts_observe(rank, event);
    if (rank->thread == 0)
        fc_observe(&rank->engine->observers, event);
}

fc_request *fc_request_new(fc_sim_rank *rank, fc_event_kind kind) {
    fc_request *request = fc_pool_take(&rank->engine->requests, sizeof *request);
    *request = (fc_request){.rank = rank,
                            .half = rank->loop.half,
                            .event = {.kind = kind},
                            .cause = kind == FC_EVENT_SEND ? NULL : fc_mark_now(rank)};
    rank->loop.newer_requests++;
    return request;
}

void fc_request_complete(fc_request *request, double time_s) {
    request->done = true;
    request->done_s = time_s;
    if (request->rank->awaited == request || (request->rank->awaited && request->rank->awaits_any)) {
        request->rank->awaited = NULL;
        fc_wake(request->rank);
    }
}

bool fc_test(fc_rank *rank, fc_request *request) {
    if (request && !request->done)
        fc_catch_up(fc_sim(rank));
    return !request || request->done;
}

/* The wait is recorded by the fc_wait that follows, so the rank's clock stays. */
int fc_wait_any(fc_rank *rank, fc_request *const *requests, int count) {
    fc_sim_rank *self = fc_sim(rank);
    double start_s = self->clock_s;
    for (fc_catch_up(self);; fc_sleep(self)) {
        self->awaits_any = true;
        for (int i = 0; i < count; i++) {
            self->awaited = requests[i] ? requests[i] : self->awaited;
            if (requests[i] && requests[i]->done) {
                self->awaited = NULL;
                self->awaits_any = false;
                self->clock_s = start_s;
                return i;
            }
        }
    }
}

/* Only an observer that takes the posting of receives cares for a wait that took no time. */
static void archive_end_of_send(const fc_sim_rank *rank, fc_event event) {
    event.activity = rank->common.activity;
    event.start_s = event.end_s = rank->clock_s;
    fc_observe_as(&rank->engine->observers, FC_EVENT_POST, &event);
}

int fc_wait(fc_rank *rank, fc_request *request) {
    fc_sim_rank *self = fc_sim(rank);
    if (!request)
        return FC_ANY_SOURCE;
    if (!request->rank)
        fc_misused(rank, FC_WAITS_TWICE);
    /* What it began before the survey may be waiting for a message that is only noted. */
    if (self->loop.surveying && !request->done)
        return request->source;
    double start_s = self->clock_s;
    if (!request->done) {
        self->awaited = request;
        fc_sleep(self);
    }
    self->clock_s = MAX(self->clock_s, request->done_s);
    if (self->clock_s > start_s)
        request->event.cause = request->cause;
    else if (request->cause)
        fc_mark_release(self->engine->path, request->cause);
    if (self->clock_s > start_s && request->event.kind != FC_EVENT_OFFLOAD &&
        request->event.kind != FC_EVENT_STREAM)
        self->progress_s = self->clock_s;
    self->clock_s += request->overhead_s;
    if (request->event.kind != FC_EVENT_SENT || self->clock_s > start_s)
        fc_record(self, &request->event, start_s);
    else if (fc_is_observed(&self->engine->observers, FC_EVENT_POST))
        archive_end_of_send(self, request->event);
    int source = request->source;
    fc_loop_place *place = &request->rank->loop;
    --*(request->half == place->half ? &place->newer_requests : &place->older_requests);
    request->rank = NULL;
    fc_pool_return(&self->engine->requests, request);
    return source;
}
