/* A rank's further host threads. Each has a fiber, a clock and a core of its own. */
#include "engine/compute/compute.h"

/* One call of fc_parallel. */
typedef struct fc_team {
    fc_thread_body *body;
    void *context;
    int working;        /* the further threads that have yet to finish */
    fc_request *joined; /* once the rank waits for them */
} fc_team;

static fc_sim_rank *thread_of(const fc_sim_rank *rank, int number) {
    const fc_job *job = rank->engine->job;
    return &rank->engine->ranks[number * job->ranks + rank->id];
}

void fc_threads_init(fc_engine *engine) {
    for (fc_sim_rank *rank = engine->ranks; rank < engine->ranks + engine->job->ranks; rank++) {
        for (int number = 1; number < fc_host_threads(engine->job); number++) {
            fc_sim_rank *thread = thread_of(rank, number);
            *thread = *rank;
            thread->thread = number;
            fc_draws_restart(thread, -1 - number);
        }
    }
}

void fc_thread_serve(fc_sim_rank *thread) {
    for (;;) {
        fc_team *team = thread_of(thread, 0)->team;
        thread->clock_s = fc_clock(thread->engine);
        team->body(&thread->common, thread->thread, team->context);
        fc_catch_up(thread);
        if (--team->working == 0 && team->joined)
            fc_request_complete(team->joined, thread->clock_s);
        fc_sleep(thread);
    }
}

void fc_parallel(fc_rank *rank, fc_thread_body *body, void *context) {
    fc_sim_rank *self = fc_sim(rank);
    if (self->thread > 0 || (self->team && self->team->working > 0))
        fc_misused(rank, FC_NESTS_THREADS);
    fc_survey_refuse(self, "the loop starts host threads");
    fc_catch_up(self);
    fc_team team = {body, context, fc_host_threads(self->engine->job) - 1};
    self->team = &team;
    for (int number = 1; number <= team.working; number++) {
        thread_of(self, number)->weight = self->weight;
        fc_wake(thread_of(self, number));
    }
    body(rank, 0, context);
    if (team.working > 0) {
        team.joined = fc_request_new(self, FC_EVENT_STREAM);
        team.joined->event.tag = -1;
        fc_wait(rank, team.joined);
    }
    self->team = NULL;
}
