/* Requests, and a rank's waits for them. */
#include "engine/core/core.h"

fc_request *fc_request_new(fc_sim_rank *rank, fc_event_kind kind) {
    fc_request *request = fc_pool_take(&rank->engine->requests, sizeof *request);
    *request = (fc_request){.rank = rank,
                            .half = rank->tally.half,
                            .event = {.kind = kind},
                            .cause = kind == FC_EVENT_SEND ? NULL : fc_mark_now(rank)};
    rank->tally.newer_requests++;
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

static void complete_in_time(fc_timer *timer) {
    fc_request *request = FC_OWNER(timer, fc_request, timer);
    fc_request_complete(request, request->done_s);
}

bool fc_request_has_ended(fc_request *request) {
    const fc_sim_rank *rank = request->rank;
    if (request->done && rank && request->event.kind == FC_EVENT_RECEIVE &&
        request->done_s > MAX(rank->clock_s, fc_clock(rank->engine))) {
        request->done = false;
        fc_set_timer(rank->engine, &request->timer, request->done_s, complete_in_time);
    }
    return request->done;
}

bool fc_polled(fc_sim_rank *rank, bool found) {
    enum { MOST_FUTILE_POLLS = 1 << 24 };
    rank->futile_polls = found || rank->clock_s > rank->polled_s ? 0 : rank->futile_polls + 1;
    rank->polled_s = rank->clock_s;
    if (rank->futile_polls > MOST_FUTILE_POLLS)
        fc_misused(&rank->common, "polls in a loop that takes no simulated time, so nothing can arrive; call "
                                  "fc_spend in the loop, or wait with fc_wait or fc_wait_for_message");
    return found;
}

bool fc_test(fc_rank *rank, fc_request *request) {
    if (request && !request->done)
        fc_catch_up(fc_sim(rank));
    return !request || fc_polled(fc_sim(rank), fc_request_has_ended(request));
}

/* The wait is recorded by the fc_wait that follows, so the rank's clock stays. */
int fc_wait_any(fc_rank *rank, fc_request *const *requests, int count) {
    fc_sim_rank *self = fc_sim(rank);
    fc_finish_computing(self);
    double start_s = self->clock_s;
    for (fc_catch_up(self);; fc_sleep(self)) {
        self->awaits_any = true;
        for (int i = 0; i < count; i++) {
            self->awaited = requests[i] ? requests[i] : self->awaited;
            if (requests[i] && fc_request_has_ended(requests[i])) {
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
    if (rank->pending && !self->tally.surveying)
        fc_advance_pending(rank, request);
    /* What it began before the survey may be waiting for a message that is only noted. */
    if (self->tally.surveying && !request->done)
        return request->source;
    fc_finish_computing(self);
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
    fc_tally *tally = &request->rank->tally;
    --*(request->half == tally->half ? &tally->newer_requests : &tally->older_requests);
    request->rank = NULL;
    fc_pool_return(&self->engine->requests, request);
    return source;
}
