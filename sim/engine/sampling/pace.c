/* The time that a sample stands for, and how far that can be trusted. A rank's span is the time that it takes
 * from the sample's start to its end. */
#include "engine/gpu/device.h"
#include "engine/sampling/sampling.h"

#include <math.h>

static int64_t strata_of(const fc_engine *engine, const fc_loop *loop) {
    return (loop->steps - loop->head - loop->tail) / engine->pass->period;
}

void fc_pace_begin(const fc_engine *engine, fc_loop_record *record) {
    record->front_s = g_new0(double, (size_t)strata_of(engine, &record->shape) + 1);
}

/* ---- One rank ---- */

/* Work in the background is not sped up by skipping steps, and a backlog of it would be too short. So what
 * was under way when a half of the sample began must be over when that half ends. */
static void begin_half(fc_sim_rank *rank, bool ends_another) {
    fc_loop_place *place = rank->loop;
    int64_t issued = 0;
    int64_t done = 0;
    fc_driver_count(rank, &issued, &done);
    if (ends_another && (rank->tally.older_requests > 0 || done < place->older_entries))
        fc_pass_abandon(rank, "requests or streams stay busy over many steps");
    rank->tally.older_requests += rank->tally.newer_requests;
    rank->tally.newer_requests = 0;
    place->older_entries = issued;
    rank->tally.half++;
}

/* A value that the ranks pass round and change, such as a residual, may steer a step that is skipped. A
 * survey cannot see that, as its messages do not arrive. */
static void compare_control(fc_sim_rank *rank, int64_t stratum) {
    fc_loop_place *place = rank->loop;
    if (stratum > 1 && rank->tally.control != place->last_control && rank->engine->pass->on_trust)
        fc_pass_abandon(rank, "the values that the ranks exchange do not repeat");
    place->last_control = rank->tally.control;
    rank->tally.control = 0;
}

static void leave_sample(fc_sim_rank *rank) {
    fc_loop_place *place = rank->loop;
    fc_loop_record *record = place->record;
    double span_s = rank->clock_s - place->start_s;
    place->skipped_s += (rank->weight - record->weight) * span_s;
    rank->weight = record->weight;
    record->shortest_s = MIN(record->shortest_s, span_s);
    if (span_s >= record->longest_s) {
        record->longest_s = span_s;
        record->start_s = place->start_s;
        record->first_half_s = place->middle_s - place->start_s;
    }
}

void fc_pace_step(fc_sim_rank *rank, const fc_loop *loop) {
    fc_loop_place *place = rank->loop;
    int64_t period = rank->engine->pass->period;
    int64_t strata = strata_of(rank->engine, loop);
    int64_t stratum = (loop->ordinal - loop->head) / period;
    if (loop->ordinal < loop->head || (loop->ordinal - loop->head) % period != 0 || stratum > strata)
        return;
    place->record->front_s[stratum] = MAX(place->record->front_s[stratum], rank->clock_s);
    compare_control(rank, stratum);
    if (stratum % (strata / 2) == 0)
        begin_half(rank, stratum > 0);
    if (stratum == 0) {
        place->start_s = rank->clock_s;
        rank->tally.least_s = MAX(rank->tally.least_s, rank->clock_s);
        rank->weight *= fc_loop_stride(loop);
    } else if (stratum == strata / 2) {
        place->middle_s = rank->clock_s;
    } else if (stratum == strata) {
        leave_sample(rank);
    }
}

/* ---- All ranks ---- */

/* The standard deviation of the sum of the strata's times, from the differences between neighbours. */
static double deviation_s(const double *front_s, int64_t strata) {
    double squares = 0;
    for (int64_t i = 1; i < strata; i++)
        squares += pow(front_s[i + 1] - 2 * front_s[i] + front_s[i - 1], 2);
    return sqrt(squares / 2 * (double)strata / (double)(strata - 1));
}

static void stretch(fc_engine *engine, double start_s, double end_s, double by_s) {
    fc_loops *loops = engine->loops;
    start_s = MAX(start_s, loops->bent_s);
    loops->bent_s = MAX(end_s, start_s * (1 + 1e-6));
    loops->skipped_s += by_s;
    if (by_s > 0) {
        fc_time_map_bend(&engine->observers.run.map, start_s, by_s / (loops->bent_s - start_s));
        fc_time_map_bend(&engine->observers.run.map, loops->bent_s, -by_s / (loops->bent_s - start_s));
    }
}

/* In the long run every rank keeps the pace of the slowest, even those that its delay has not yet reached
 * when the sample ends. That pace lies between the longest span and the shortest. The longest span is too
 * long if its rank entered the sample with a lead and lost it. The time from the last entry to the last exit
 * is too short if the last rank made up a lag. Both happen only once, so the mean of those two times stands
 * for the skipped steps. */
void fc_pace_end(fc_engine *engine, const fc_loop_record *record) {
    fc_loops *loops = engine->loops;
    int64_t strata = strata_of(engine, &record->shape);
    double skipped = record->weight * (fc_loop_stride(&record->shape) - 1);
    double span_s = (record->longest_s + record->front_s[strata] - record->front_s[0]) / 2;
    loops->longer_s += skipped * (record->longest_s - span_s);
    loops->shorter_s += skipped * (span_s - record->shortest_s);
    loops->noise_s += sqrt(skipped * (skipped + 1)) * deviation_s(record->front_s, strata);
    if (record->steps == FC_STEPS_ALIKE)
        loops->trend_s += skipped * fabs(record->longest_s - 2 * record->first_half_s);
    stretch(engine, record->start_s, record->front_s[strata], skipped * span_s);
}

double fc_now(fc_rank *rank) {
    fc_sim_rank *self = fc_sim(rank);
    fc_catch_up(self);
    const fc_loop_place *place = self->loop;
    double outer_weight = place->outer.record ? place->record->weight : 1;
    return fc_stopwatch(rank) + (self->weight - outer_weight) * (self->clock_s - place->start_s) +
           (outer_weight - 1) * (self->clock_s - place->outer.start_s) +
           MAX(place->skipped_s, self->engine->loops->skipped_s);
}
