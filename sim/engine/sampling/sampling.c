/* Which steps of a loop are run. */
#include "engine/sampling/sampling.h"

#include <math.h>

enum {
    FEWEST_COARSE_SAMPLES = 24,
    FEWEST_SAMPLES = 128,
    AMPLE_SAMPLES = 320,
    FEWEST_DRIFTING_PERIODS = 8,
    FEWEST_SETTLED_PERIODS = 4,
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

static void loops_clear(void *loops) {
    g_ptr_array_unref(((fc_loops *)loops)->records);
}

void fc_sampling_init(fc_engine *engine) {
    size_t count = (size_t)engine->job->ranks * (size_t)fc_host_threads(engine->job);
    fc_loop_place *places = fc_engine_alloc(engine, sizeof *places * count, NULL);
    for (size_t i = 0; i < count; i++)
        engine->ranks[i].loop = &places[i];
    engine->loops = fc_engine_alloc(engine, sizeof(fc_loops), loops_clear);
    engine->loops->records = g_ptr_array_new_with_free_func(record_free);
}

/* ---- The sample's size ---- */

/* The sample must fill the pipeline once, and does so three times where that is affordable; one row can
 * always afford twice. Where it is cheap, it is also large enough to average out the steps' own variation. */
static int64_t samples_for(const fc_engine *engine, int64_t stages) {
    if (engine->options->coarse)
        return MAX(FEWEST_COARSE_SAMPLES, stages / 3);
    int64_t needed = MAX(FEWEST_SAMPLES, stages);
    int64_t deep = MIN(3 * stages, AFFORDABLE_RANK_STEPS / engine->present_count);
    if (engine->pass->absent > 0)
        deep = CLAMP(CHEAP_RANK_STEPS / engine->present_count, 2 * stages, 3 * stages);
    int64_t ample = MIN(AMPLE_SAMPLES, CHEAP_RANK_STEPS / engine->present_count);
    return MAX(needed, MAX(deep, ample)) * engine->pass->growth;
}

/* The settled periods of fc_run_periods share one sample's worth of steps. */
static int64_t share_of(int64_t samples, fc_nesting nesting) {
    if (nesting.role == FC_LOOP_OF_PERIODS)
        return MAX(samples / nesting.length, FEWEST_SETTLED_PERIODS);
    return nesting.role == FC_SETTLED_PERIOD ? samples / FEWEST_SETTLED_PERIODS : samples;
}

/* An even number of whole periods. Where the steps are alike, the head lets the ranks settle first. */
static fc_loop sample_of(const fc_engine *engine, fc_loop loop, int64_t stages, fc_steps steps,
                         fc_nesting nesting) {
    int64_t period = engine->pass->period;
    int64_t plain = MAX(FC_PLAIN_STEPS / MAX(nesting.length, 1), 1);
    int64_t periods = (share_of(samples_for(engine, stages), nesting) + 2 * period - 1) / (2 * period) * 2;
    periods = MAX(periods, (steps == FC_STEPS_ALIKE ? 2 : FEWEST_DRIFTING_PERIODS) * engine->pass->growth);
    loop.head = MAX(plain, steps == FC_STEPS_ALIKE ? periods * period / 2 : 0);
    loop.tail = plain + MAX(loop.count - loop.head - plain, 0) % period;
    loop.steps = loop.head + periods * period + loop.tail;
    return loop;
}

/* To be worth its error, a sample must save 60 % of the steps, or 25 % in a large job or a loop of loops.
 * After one has failed, the next must save 70 %, since it may fail too. */
static bool is_worthwhile(const fc_engine *engine, const fc_loop *sample, fc_loop_role role) {
    if (role == FC_CLOSING_LOOP && engine->detail.sampled_steps == engine->detail.steps)
        return false;
    bool large = role != FC_PLAIN_LOOP || sample->count > AFFORDABLE_RANK_STEPS / engine->present_count;
    double most = engine->pass->growth > 1 ? 0.3 : large ? 0.75 : 0.4;
    return (double)sample->steps < most * (double)sample->count;
}

int64_t fc_steps_to_simulate(const fc_engine *engine, int64_t count, int64_t stages, fc_steps steps) {
    fc_loop sample = sample_of(engine, (fc_loop){.count = count}, stages, steps, (fc_nesting){FC_PLAIN_LOOP});
    return engine->pass->every_step || !is_worthwhile(engine, &sample, FC_PLAIN_LOOP) ? count : sample.steps;
}

/* ---- A rank's way through its loops ---- */

/* The periods that are run count their own steps. */
static void count_steps(fc_detail *detail, const fc_loop *loop, fc_nesting nesting) {
    if (nesting.role == FC_CLOSING_LOOP)
        return;
    bool of_periods = nesting.role == FC_LOOP_OF_PERIODS;
    detail->steps += of_periods ? (loop->count - loop->steps) * nesting.length : loop->count;
    detail->sampled_steps += of_periods ? 0 : loop->steps;
}

/* The ranks' first loops share a record, and so do their second ones. */
static fc_loop_record *record_for(fc_sim_rank *rank, const fc_loop *loop, fc_steps steps,
                                  fc_nesting nesting) {
    fc_engine *engine = rank->engine;
    GPtrArray *records = engine->loops->records;
    if (rank->loop->recorded == records->len) {
        fc_loop_record *record = g_new(fc_loop_record, 1);
        *record = (fc_loop_record){*loop, steps, records->len, rank->weight, .shortest_s = INFINITY};
        record->of_periods = nesting.role == FC_LOOP_OF_PERIODS;
        g_ptr_array_add(records, record);
        count_steps(&engine->detail, loop, nesting);
        if (steps == FC_STEPS_UNKNOWN)
            fc_survey_begin(record);
        else
            fc_pace_begin(engine, record);
    }
    fc_loop_record *record = records->pdata[rank->loop->recorded++];
    if (record->shape.count != loop->count || record->shape.steps != loop->steps || record->steps != steps)
        fc_pass_abandon(rank, "the ranks run different loops");
    return record;
}

/* A loop on a further thread runs every step. So does one within a sampled loop, unless it is a period of
 * that. */
void fc_backend_sample(fc_loop *loop, int64_t stages, fc_steps steps, fc_nesting nesting) {
    fc_sim_rank *self = fc_sim(loop->rank);
    fc_engine *engine = self->engine;
    fc_steps known = steps == FC_STEPS_UNKNOWN ? engine->pass->surveyed : steps;
    fc_loop sample = sample_of(engine, *loop, stages, known, nesting);
    fc_loop_place *place = self->loop;
    bool nests = place->record && place->record->of_periods && nesting.role == FC_SETTLED_PERIOD;
    place->begun++;
    engine->detail.drifts |= known == FC_STEPS_SMOOTH;
    if ((place->record && !nests) || self->thread > 0)
        return;
    if (engine->pass->every_step || !is_worthwhile(engine, &sample, nesting.role)) {
        if (self->fiber == 0)
            count_steps(&engine->detail, loop, nesting);
        return;
    }
    engine->pass->on_trust |= steps == FC_STEPS_UNKNOWN;
    engine->surveyed |= known == FC_STEPS_UNKNOWN;
    *loop = sample;
    if (known == FC_STEPS_UNKNOWN)
        loop->steps = loop->count;
    place->outer = (fc_outer_place){place->record, place->start_s, place->middle_s};
    place->record = record_for(self, loop, known, nesting);
}

static void leave_loop(fc_sim_rank *rank) {
    fc_engine *engine = rank->engine;
    fc_loop_record *record = rank->loop->record;
    rank->loop->record = g_steal_pointer(&rank->loop->outer.record);
    rank->loop->start_s = rank->loop->outer.start_s;
    rank->loop->middle_s = rank->loop->outer.middle_s;
    if (record->steps == FC_STEPS_UNKNOWN && engine->options->progress)
        engine->options->progress((double)record->left / engine->present_count);
    if (++record->left < engine->present_count)
        return;
    if (record->steps == FC_STEPS_UNKNOWN)
        fc_survey_end(rank, record);
    else
        fc_pace_end(engine, record);
    record_free(g_steal_pointer(&engine->loops->records->pdata[record->number]));
}

void fc_backend_step(const fc_loop *loop) {
    enum { INDEX_BITS = 40 };
    fc_sim_rank *self = fc_sim(loop->rank);
    const fc_run_options *options = self->engine->options;
    bool recorded = loop->tail > 0;
    if (self->spared > 0)
        fc_backend_share(loop->rank, 1);
    if (self->fiber == 0 && options->progress && (recorded || !self->loop->record) && !self->tally.surveying)
        options->progress(fc_loop_done(loop));
    fc_draws_restart(self, fc_loop_index(loop, loop->ordinal) +
                               ((int64_t)((self->loop->begun - 1) & 0xfffffU) << INDEX_BITS));
    if (!recorded || !self->loop->record)
        return;
    (self->loop->record->steps == FC_STEPS_UNKNOWN ? fc_survey_step : fc_pace_step)(self, loop);
    if (loop->ordinal == loop->steps)
        leave_loop(self);
}

void fc_check_outside_sample(fc_sim_rank *rank) {
    if (rank->loop->record)
        fc_pass_abandon(rank, "a rank leaves the loop early");
}

bool fc_sampling_end(fc_engine *engine) {
    fc_pass *pass = engine->pass;
    for (guint i = 0; i < engine->loops->records->len && !pass->abandoned; i++)
        if (engine->loops->records->pdata[i])
            pass->abandoned = "some ranks do not reach the loop's end when steps are skipped";
    if (!pass->abandoned && engine->surveyed)
        fc_survey_conclude(engine);
    return !pass->abandoned && !engine->surveyed;
}
