/* The survey: a quick check of a loop that nobody vouches for. Each rank goes through all of its steps alone:
 * calls are costed, and messages are noted but not sent. The first steps run as usual, so that buffers hold
 * real values.
 */

#include "engine/sampling/sampling.h"

#include <math.h>
#include <string.h>

enum { MOST_STEPS = 1 << 24 };

/* A share of the heaviest rank's work that may be overlooked. */
static const double slight = 0.005;

/* ---- What a rank does ---- */

void fc_survey_begin(fc_loop_record *record) {
    if (record->shape.count <= MOST_STEPS)
        record->survey = g_new0(fc_surveyed_step, (size_t)record->shape.count);
}

static void close_step(const fc_tally *tally, const fc_loop_place *place, fc_surveyed_step *step) {
    step->calls += (uint32_t)tally->calls;
    step->sizes += (uint32_t)(tally->calls ^ tally->sizes);
    for (int kind = 0; kind < FC_WORK_KINDS; kind++) {
        double work = tally->work[kind] - place->before_step[kind];
        step->most[kind] = MAX(step->most[kind], (float)work);
        step->total[kind] += (float)work;
        place->record->most[kind] =
            MAX(place->record->most[kind], tally->work[kind] - place->before_survey[kind]);
    }
}

void fc_survey_step(fc_sim_rank *rank, const fc_loop *loop) {
    fc_tally *tally = &rank->tally;
    fc_loop_place *place = rank->loop;
    if (!place->record->survey)
        fc_pass_abandon(rank, "the loop is too long to check that its steps are regular");
    if (loop->ordinal > loop->head && loop->ordinal <= loop->count - loop->tail)
        close_step(tally, place, &place->record->survey[loop->ordinal - 1 - loop->head]);
    if (loop->ordinal == loop->head)
        memcpy(place->before_survey, tally->work, sizeof(fc_work));
    memcpy(place->before_step, tally->work, sizeof(fc_work));
    tally->calls = tally->sizes = (uint64_t)rank->id;
    tally->step_calls = 0;
    tally->surveying = loop->ordinal >= loop->head && loop->ordinal < loop->count;
}

/* ---- What is found ---- */

static uint32_t hash_of(const fc_surveyed_step *step, bool with_sizes) {
    return with_sizes ? step->sizes : step->calls;
}

/* The shortest period of the steps' hashes, from their longest border (Knuth, Morris and Pratt, 1977). */
static int64_t period_of(const fc_surveyed_step *steps, int32_t count, bool with_sizes) {
    g_autofree int32_t *borders = g_new0(int32_t, (size_t)count);
    for (int32_t i = 1, border = 0; i < count; i++) {
        while (border > 0 && hash_of(&steps[i], with_sizes) != hash_of(&steps[border], with_sizes))
            border = borders[border - 1];
        borders[i] = border += hash_of(&steps[i], with_sizes) == hash_of(&steps[border], with_sizes);
    }
    return count - borders[count - 1];
}

/* A load that moves from rank to rank would move faster in a sample, and hold the others up differently. It
 * shows as a sum of the steps' heaviest loads that exceeds the heaviest rank's total. */
static bool load_wanders(const fc_loop_record *record, int32_t count) {
    for (int kind = 0; kind < FC_WORK_KINDS; kind++) {
        double total = 0;
        for (int32_t i = 0; i < count; i++)
            total += record->survey[i].most[kind];
        if (total > (1 + slight) * record->most[kind])
            return true;
    }
    return false;
}

/* In a pipeline a heavy step delays each rank in turn. So sudden changes count with the work of all ranks,
 * and must be slight even then. */
static bool load_jumps(const fc_loop_record *record, int32_t count, int64_t period) {
    const double sudden = 0.05;
    for (int kind = 0; kind < FC_WORK_KINDS; kind++) {
        double mean = 0;
        for (int32_t i = 0; i < count; i++)
            mean += record->survey[i].total[kind] / (double)count;
        double jumps = 0;
        for (int64_t i = period; i < count; i++) {
            double jump = fabsf(record->survey[i].total[kind] - record->survey[i - period].total[kind]);
            jumps += jump > sudden * mean ? jump : 0;
        }
        if (jumps > slight * record->most[kind])
            return true;
    }
    return false;
}

static int64_t common_multiple(int64_t a, int64_t b) {
    int64_t divisor = a;
    for (int64_t rest = b; rest != 0;) {
        int64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return MIN(a / divisor * b, MOST_STEPS);
}

void fc_survey_end(fc_sim_rank *rank, const fc_loop_record *record) {
    enum { FEWEST_REPEATS = 8 };
    fc_loops *loops = rank->engine->loops;
    int32_t count = (int32_t)(record->shape.count - record->shape.head - record->shape.tail);
    int64_t period = period_of(record->survey, count, true);
    if (period > count / FEWEST_REPEATS) {
        period = period_of(record->survey, count, false);
        if (period > count / FEWEST_REPEATS)
            fc_pass_abandon(rank, "the loop's calls and messages do not repeat");
        if (load_wanders(record, count))
            fc_pass_abandon(rank, "the loop's load moves between ranks");
        if (load_jumps(record, count, period))
            fc_pass_abandon(rank, "the loop has bursts of work");
        loops->drifting = true;
    }
    loops->period = common_multiple(MAX(loops->period, 1), period);
}

void fc_survey_conclude(const fc_engine *engine) {
    fc_pass *pass = engine->pass;
    pass->surveyed = engine->loops->drifting ? FC_STEPS_SMOOTH : FC_STEPS_ALIKE;
    pass->period = engine->loops->period;
    for (int i = 0; i < engine->present_count; i++) {
        const fc_sim_rank *rank = &engine->ranks[engine->present[i]];
        memcpy(pass->work[i], rank->tally.work, sizeof(fc_work));
        if (!rank->finished)
            pass->abandoned = "the code after the loop needs the loop's messages";
    }
}

double fc_survey_mismatch(const fc_engine *engine) {
    double mismatch = 0;
    for (int kind = 0; kind < FC_WORK_KINDS; kind++) {
        double most = DBL_MIN;
        double worst = 0;
        for (int i = 0; i < engine->present_count; i++) {
            double surveyed = engine->pass->work[i][kind];
            double sampled = engine->ranks[engine->present[i]].tally.work[kind];
            most = MAX(most, MAX(surveyed, sampled));
            worst = MAX(worst, fabs(sampled - surveyed));
        }
        mismatch = MAX(mismatch, worst / most);
    }
    return mismatch;
}
