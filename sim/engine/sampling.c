/* The cheap forms of loops and series. docs/detail.md gives their errors. */
#include "engine/state.h"

enum { PLAIN_STEPS = 4, SERIES_GROUPS = 4 };
enum {
    FEWEST_COARSE_SAMPLES = 24,
    FEWEST_SAMPLES = 128,
    AMPLE_SAMPLES = 320,
    CHEAP_RANK_STEPS = 1 << 17,
    AFFORDABLE_RANK_STEPS = 1 << 19
};

/* The sample must fill the pipeline once, and does so three times where that is affordable. Where it is
 * cheap, it is also large enough to average out the steps' own variation. */
static int64_t samples_for(int64_t stages, int ranks) {
    int64_t needed = MAX(FEWEST_SAMPLES, stages);
    int64_t deep = MIN(3 * stages, AFFORDABLE_RANK_STEPS / ranks);
    int64_t ample = MIN(AMPLE_SAMPLES, CHEAP_RANK_STEPS / ranks);
    return MAX(needed, MAX(deep, ample));
}

void fc_backend_sample(fc_loop *loop, int64_t stages) {
    fc_engine *engine = fc_sim(loop->rank)->engine;
    fc_check_outside_sample(fc_sim(loop->rank));
    int64_t steps = PLAIN_STEPS +
                    (engine->options->coarse ? MAX(FEWEST_COARSE_SAMPLES, stages / 3)
                                             : samples_for(stages, engine->job->ranks)) +
                    PLAIN_STEPS;
    /* A sample that would save a small job less than three fifths of its steps is not worth its error. */
    bool worthwhile = 5 * steps < 2 * loop->count || loop->count * engine->job->ranks > AFFORDABLE_RANK_STEPS;
    if (!engine->exact && steps < loop->count && worthwhile) {
        loop->steps = steps;
        loop->head = loop->tail = PLAIN_STEPS;
    }
    if (fc_sim(loop->rank)->id == 0) {
        engine->detail.steps += loop->count;
        engine->detail.sampled_steps += loop->steps;
    }
}

void fc_backend_step(const fc_loop *loop, double weight) {
    fc_sim_rank *self = fc_sim(loop->rank);
    fc_engine *engine = self->engine;
    if (self->id == 0 && engine->options->progress)
        engine->options->progress(fc_loop_done(loop));
    fc_draws_restart(self, fc_loop_index(loop, loop->ordinal));
    if (weight == self->weight)
        return;
    fc_catch_up(self);
    fc_time_map_bend(&engine->observers.map, engine->now_s, (weight - self->weight) / engine->job->ranks);
    self->weight = weight;
}

/* The first turn is run as it is, since it absorbs the ranks' different arrivals. The others fall into a few
 * groups, whose last turn is run with every cost multiplied. It still meets real traffic on the links. */
bool fc_series_begin(fc_rank *rank, int64_t turn, int64_t turns) {
    fc_sim_rank *self = fc_sim(rank);
    int64_t group = (turns + SERIES_GROUPS - 2) / SERIES_GROUPS;

    if (self->engine->exact || turn == 0 || group == 1)
        return true;
    if (turn % group != 0 && turn != turns - 1)
        return false;
    self->fold = (double)((turn - 1) % group + 1);
    self->engine->detail.folded_series = true;
    return true;
}

void fc_series_end(fc_rank *rank) {
    fc_sim(rank)->fold = 1;
}
