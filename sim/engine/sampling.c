/* Which steps of a loop are run, what time they stand for, and how far that can be trusted. */
#include "engine/state.h"

#include <math.h>

enum {
    FEWEST_COARSE_SAMPLES = 24,
    FEWEST_SAMPLES = 128,
    AMPLE_SAMPLES = 320,
    FEWEST_DRIFTING_PERIODS = 8,
    CHEAP_RANK_STEPS = 1 << 17,
    AFFORDABLE_RANK_STEPS = 1 << 19
};

static void record_free(void *record) {
    if (record) {
        g_free(((fc_loop_record *)record)->front_s);
        g_free(((fc_loop_record *)record)->survey);
    }
    g_free(record);
}

fc_loops fc_loops_new(void) {
    return (fc_loops){g_ptr_array_new_with_free_func(record_free)};
}

void fc_loops_clear(fc_loops *loops) {
    g_ptr_array_unref(loops->records);
}

/* ---- The sample's size ---- */

/* The sample must fill the pipeline once, and does so three times where that is affordable. Where it is
 * cheap, it is also large enough to average out the steps' own variation. */
static int64_t samples_for(const fc_engine *engine, int64_t stages) {
    if (engine->options->coarse)
        return MAX(FEWEST_COARSE_SAMPLES, stages / 3);
    int64_t needed = MAX(FEWEST_SAMPLES, stages);
    int64_t deep = MIN(3 * stages, AFFORDABLE_RANK_STEPS / engine->job->ranks);
    int64_t ample = MIN(AMPLE_SAMPLES, CHEAP_RANK_STEPS / engine->job->ranks);
    return MAX(needed, MAX(deep, ample)) * engine->pass->growth;
}

/* An even number of whole periods. Where the steps are alike, the head lets the ranks settle first. */
static fc_loop sample_of(const fc_engine *engine, fc_loop loop, int64_t stages, fc_steps steps) {
    int64_t period = engine->pass->period;
    int64_t periods = (samples_for(engine, stages) + 2 * period - 1) / (2 * period) * 2;
    periods = MAX(periods, (steps == FC_STEPS_ALIKE ? 2 : FEWEST_DRIFTING_PERIODS) * engine->pass->growth);
    loop.head = MAX(FC_PLAIN_STEPS, steps == FC_STEPS_ALIKE ? periods * period / 2 : 0);
    loop.tail = FC_PLAIN_STEPS + MAX(loop.count - loop.head - FC_PLAIN_STEPS, 0) % period;
    loop.steps = loop.head + periods * period + loop.tail;
    return loop;
}

/* A sample must save three fifths of the steps to be worth its error, or a quarter in a large job. */
static bool is_worthwhile(const fc_engine *engine, const fc_loop *sample) {
    bool large = engine->pass->growth == 1 && sample->count > AFFORDABLE_RANK_STEPS / engine->job->ranks;
    return (double)sample->steps < (large ? 0.75 : 0.4) * (double)sample->count;
}

/* ---- The time that a sample stands for ---- */

static int64_t strata_of(const fc_engine *engine, const fc_loop *loop) {
    return (loop->steps - loop->head - loop->tail) / engine->pass->period;
}

/* The standard deviation of the sum of the strata's times, from the differences between neighbours. */
static double deviation_s(const double *front_s, int64_t strata) {
    double squares = 0;
    for (int64_t i = 1; i < strata; i++)
        squares += pow(front_s[i + 1] - 2 * front_s[i] + front_s[i - 1], 2);
    return sqrt(squares / 2 * (double)strata / (double)(strata - 1));
}

/* In the long run every rank keeps the pace of the slowest, even those that its delay has not yet reached
 * when the sample ends. That pace lies between the longest span and the shortest, and no rank goes faster
 * than its own work allows. The longest span also holds any lead that its rank loses once, and the last
 * rank's progress lacks any lag that it makes up once. So the mean of those two stands for the skipped steps.
 */
static void conclude(fc_engine *engine, const fc_loop_record *record) {
    fc_loops *loops = &engine->loops;
    int64_t strata = strata_of(engine, &record->shape);
    double skipped = fc_loop_stride(&record->shape) - 1;
    double least_s = MAX(record->shortest_s, record->busiest_s);
    double span_s = (record->longest_s + MAX(record->front_s[strata] - record->front_s[0], least_s)) / 2;
    loops->errors_s.unsettled += skipped * (record->longest_s - record->shortest_s);
    loops->errors_s.lag += skipped * (span_s - least_s);
    loops->errors_s.noise += sqrt(skipped * (skipped + 1)) * deviation_s(record->front_s, strata);
    if (record->steps == FC_STEPS_ALIKE)
        loops->errors_s.trend += skipped * fabs(record->longest_s - 2 * record->first_half_s);

    double skipped_s = skipped * span_s;
    double start_s = MAX(record->start_s, loops->bent_s);
    loops->bent_s = record->front_s[strata];
    if (loops->bent_s > start_s) {
        double slope = skipped_s / (loops->bent_s - start_s);
        fc_time_map_bend(&engine->observers.map, start_s, slope);
        fc_time_map_bend(&engine->observers.map, loops->bent_s, -slope);
    }
    loops->skipped_s += skipped_s;
}

static void leave_sample(fc_sim_rank *rank) {
    fc_loop_place *place = &rank->loop;
    fc_loop_record *record = place->record;
    double span_s = rank->clock_s - place->start_s;
    place->skipped_s += (rank->weight - 1) * span_s;
    rank->weight = 1;
    record->shortest_s = MIN(record->shortest_s, span_s);
    record->busiest_s = MAX(record->busiest_s, MIN(place->busy_s, span_s));
    if (span_s >= record->longest_s) {
        record->longest_s = span_s;
        record->start_s = place->start_s;
        record->first_half_s = place->middle_s - place->start_s;
    }
}

static void sample_step(fc_sim_rank *rank, const fc_loop *loop) {
    fc_loop_place *place = &rank->loop;
    int64_t period = rank->engine->pass->period;
    int64_t strata = strata_of(rank->engine, loop);
    int64_t stratum = (loop->ordinal - loop->head) / period;
    if (loop->ordinal < loop->head || (loop->ordinal - loop->head) % period != 0 || stratum > strata)
        return;
    place->record->front_s[stratum] = MAX(place->record->front_s[stratum], rank->clock_s);
    if (stratum == 0) {
        place->start_s = rank->clock_s;
        place->busy_s = 0;
        rank->weight = fc_loop_stride(loop);
    } else if (stratum == strata / 2) {
        place->middle_s = rank->clock_s;
    } else if (stratum == strata) {
        leave_sample(rank);
    }
}

/* ---- A rank's way through its loops ---- */

/* The ranks' first loops share a record, and so do their second ones. */
static fc_loop_record *record_for(fc_sim_rank *rank, const fc_loop *loop, fc_steps steps) {
    fc_engine *engine = rank->engine;
    GPtrArray *records = engine->loops.records;
    if (rank->loop.recorded == records->len) {
        fc_loop_record *record = g_new(fc_loop_record, 1);
        *record = (fc_loop_record){*loop, steps, .shortest_s = INFINITY};
        g_ptr_array_add(records, record);
        engine->detail.steps += loop->count;
        engine->detail.sampled_steps += loop->steps;
        if (steps == FC_STEPS_UNKNOWN)
            fc_survey_begin(record);
        else
            record->front_s = g_new0(double, (size_t)strata_of(engine, loop) + 1);
    }
    fc_loop_record *record = records->pdata[rank->loop.recorded++];
    if (record->shape.count != loop->count || record->shape.steps != loop->steps || record->steps != steps)
        fc_pass_abandon(rank, "the ranks run different loops");
    return record;
}

/* A loop within a sampled one, or on a further thread, runs every step. */
void fc_backend_sample(fc_loop *loop, int64_t stages, fc_steps steps) {
    fc_sim_rank *self = fc_sim(loop->rank);
    fc_engine *engine = self->engine;
    fc_steps known = steps == FC_STEPS_UNKNOWN ? engine->pass->surveyed : steps;
    fc_loop sample = sample_of(engine, *loop, stages, known);
    self->loop.begun++;
    if (self->loop.record || self->thread > 0)
        return;
    if (engine->pass->every_step || !is_worthwhile(engine, &sample)) {
        engine->detail.steps += self->id == 0 ? loop->count : 0;
        engine->detail.sampled_steps += self->id == 0 ? loop->count : 0;
        return;
    }
    engine->pass->on_trust |= steps == FC_STEPS_UNKNOWN;
    engine->loops.surveyed |= known == FC_STEPS_UNKNOWN;
    *loop = sample;
    if (known == FC_STEPS_UNKNOWN)
        loop->steps = loop->count;
    self->loop.record = record_for(self, loop, known);
}

static void leave_loop(fc_sim_rank *rank) {
    fc_engine *engine = rank->engine;
    fc_loop_record *record = g_steal_pointer(&rank->loop.record);
    if (record->steps == FC_STEPS_UNKNOWN && engine->options->progress)
        engine->options->progress((double)record->left / engine->job->ranks);
    if (++record->left < engine->job->ranks)
        return;
    if (record->steps == FC_STEPS_UNKNOWN)
        fc_survey_end(rank, record);
    else
        conclude(engine, record);
    record_free(g_steal_pointer(&engine->loops.records->pdata[rank->loop.recorded - 1]));
}

void fc_backend_step(const fc_loop *loop) {
    enum { INDEX_BITS = 40 };
    fc_sim_rank *self = fc_sim(loop->rank);
    const fc_run_options *options = self->engine->options;
    bool recorded = loop->tail > 0;
    if (self->id == 0 && options->progress && (recorded || !self->loop.record) && !self->loop.surveying)
        options->progress(fc_loop_done(loop));
    fc_draws_restart(self, fc_loop_index(loop, loop->ordinal) +
                               ((int64_t)((self->loop.begun - 1) & 0xfffffU) << INDEX_BITS));
    if (!recorded || !self->loop.record)
        return;
    (self->loop.record->steps == FC_STEPS_UNKNOWN ? fc_survey_step : sample_step)(self, loop);
    if (loop->ordinal == loop->steps)
        leave_loop(self);
}

void fc_check_outside_sample(fc_sim_rank *rank) {
    if (rank->loop.record)
        fc_pass_abandon(rank, "a rank leaves the loop early");
}

void fc_pass_abandon(fc_sim_rank *rank, const char *reason) {
    if (!rank->engine->pass->abandoned)
        rank->engine->pass->abandoned = reason;
    fc_halt(rank);
}

bool fc_loops_ended(const fc_engine *engine) {
    for (guint i = 0; i < engine->loops.records->len; i++)
        if (engine->loops.records->pdata[i])
            return false;
    return true;
}

fc_evidence fc_sampling_evidence(const fc_engine *engine, double time_s) {
    const fc_evidence *errors_s = &engine->loops.errors_s;
    return (fc_evidence){.lag = errors_s->lag / time_s,
                         .noise = errors_s->noise / time_s,
                         .trend = errors_s->trend / time_s,
                         .mismatch = engine->pass->on_trust ? fc_survey_mismatch(engine) : 0,
                         .unsettled = errors_s->unsettled / time_s};
}
