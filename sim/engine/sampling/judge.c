/* A pass's estimate of its own error, and whether a better one is worth its cost. docs/detail.md gives the
 * reasons for these figures, and how well the estimate holds. */

#include "engine/fast/fast.h"
#include "engine/messages/mirror.h"
#include "engine/sampling/sampling.h"

#include <math.h>

static const double tolerance = 0.01;

/* Allowances for what a pass cannot see. The first three are shares of the time so approximated. */
static const double of_rings = 0.15;
static const double of_uneven_rings = 0.6;
static const double of_series = 0.01;
static const double of_relays = 0.1; /* of the waiting, where joined pieces contend and every rank is run */
static const double of_any_approximation = 0.005;
static const double of_polling = 0.01; /* under contention, where any change of timing changes what follows */
static const double of_patience = 0.1; /* of what it is beyond the usual, if ranks mostly wait */

/* The same for stand-ins. Real rows drift apart, which can hide all of a wait for a receive. */
static const double of_receives_from_rows = 1;
static const double of_messages_across_rows = 0.3;
static const double of_spared_work = 0.15;
static const double of_crowded_links = 0.15;
static const double times_when_polling = 3; /* real rows then find a message at different times */

/* What a further pass may cost when the estimate is just over the tolerance: a second or two. */
static const double affordable_events = 0x1p23;

/* What it may cost at most: a minute or two; or, for the first on every rank, about half an hour. */
static const double most_further_events = 0x1p29, most_on_every_rank = 0x1p33;

/* The share of the time in doubt that collectives on arrays are taken to be wrong by. */
static const double of_arrays_doubt = 0.25;

/* What a pass shows of its own error, each as a share of its time. */
typedef struct {
    double lag;       /* how far the true pace may lie from the one taken, to judge by the ranks' paces */
    double noise;     /* the standard error that follows from the differences between sampled steps */
    double trend;     /* between the halves of a sample whose steps are alike */
    double mismatch;  /* between a rank's work in the sample and in the survey */
    double unsettled; /* between the ranks' paces, which blurs waiting and idling even if the time is right */
    double excess;    /* of the folded series over their own pace */
    double in_waits;  /* what the mean rank spends waiting for others */

    /* The most that any rank spends in folded and in merged messages. */
    double in_series, in_rings, in_uneven_rings;
    double unshared; /* the most that sharing the links might have cost a rank's small messages */

    /* The most that a stand-in spends in receives from absent ranks or in filling a pipeline, in its other
     * messages across the rows, and on work that the others are spared. */
    double from_rows, across_rows, in_spared;
    double crowded; /* the time of a link on which the images of messages along the rows meet */
} evidence;

/* Where one rank is busy nearly all the time, the run cannot be much shorter, whatever the others' paces. */
static evidence evidence_of(const fc_engine *engine, double time_s) {
    const fc_loops *loops = engine->loops;
    evidence seen = {.noise = loops->noise_s / time_s,
                     .trend = loops->trend_s / time_s,
                     .mismatch = engine->pass->on_trust ? fc_survey_mismatch(engine) : 0,
                     .unsettled = (loops->longer_s + loops->shorter_s) / time_s,
                     .in_waits = engine->detail.waited_s / time_s / engine->present_count};
    double least_s = 0;
    int folding = 0;
    for (int i = 0; i < engine->present_count; i++) {
        const fc_sim_rank *rank = &engine->ranks[engine->present[i]];
        const double *spent_s = rank->tally.spent_s;
        least_s = MAX(least_s, rank->tally.least_s);
        folding += spent_s[FC_IN_SERIES] > 0;
        seen.excess += rank->loop->series.excess_s / time_s;
        seen.in_series = MAX(seen.in_series, spent_s[FC_IN_SERIES] / time_s);
        seen.in_rings = MAX(seen.in_rings, spent_s[FC_IN_RINGS] / time_s);
        seen.in_uneven_rings = MAX(seen.in_uneven_rings, spent_s[FC_IN_UNEVEN_RINGS] / time_s);
        seen.unshared = MAX(seen.unshared, spent_s[FC_IN_SHORT_PATH] / time_s);
        seen.across_rows = MAX(seen.across_rows, spent_s[FC_ACROSS_ROWS] / time_s);
        seen.from_rows = MAX(seen.from_rows, spent_s[FC_FROM_ROWS] / time_s);
        seen.in_spared = MAX(seen.in_spared, spent_s[FC_IN_SPARED] / time_s);
    }
    seen.crowded = engine->grid ? fc_bundles_crowded_s(engine) / time_s : 0;
    seen.lag = MAX(loops->longer_s, MIN(loops->shorter_s, time_s - least_s)) / time_s;
    seen.excess = ABS(seen.excess) / MAX(folding, 1);
    return seen;
}

static const char *chief_doubt(const evidence *seen) {
    if (seen->mismatch >= fmax(seen->noise, fmax(seen->lag, seen->trend)) && seen->mismatch > tolerance / 2)
        return "a sample misses some of the loop's work";
    if (seen->unsettled > fmax(seen->noise, seen->trend))
        return "the ranks do not reach a steady state within a sample";
    return seen->trend > seen->noise ? "the two halves of a sample give different times"
                                     : "the steps vary too much for a sample";
}

/* Ranks may settle in a sample only a little longer, but missing work falls no faster than the sample grows.
 */
static int64_t growth_for(const evidence *seen, double error) {
    enum { MOST = 64 };
    int64_t growth = fmax(error, seen->unsettled / 2) < 2 * tolerance ? 2 : 4;
    while (growth < MOST && seen->mismatch > (double)growth * tolerance)
        growth *= 2;
    return growth;
}

/* Collectives go back from arrays to messages where those are few, or where the arrays are in doubt or would
 * leave a trace incomplete. How much contention will cost can only be guessed beforehand, so that pass is
 * given about two seconds' more work than this one took. That is up to four times as much where the doubt is
 * large, but less on many ranks, where each new rate of a flow costs more. It is not begun if the messages
 * that were held up would take all of that. It has no short path, whose small leads shared links would
 * multiply. */
static bool leaves_arrays(const fc_engine *engine, double error) {
    const double few_messages = 2e4, many_ranks = 3072, most_messages = 6e5, more_work = 0x1p23;
    const double work_a_held_hop = 4, most_patience = 0.25, patience_a_doubt = 8;
    const fc_run_options *options = engine->options;
    fc_pass *pass = engine->pass;
    double messages = engine->detail.arrays_messages;
    bool traced = options->timeline.path || options->archive;
    bool wanted = error > tolerance / 2 || messages <= few_messages || traced;
    if (!engine->detail.on_arrays || pass->needs_arrays || options->coarse || !wanted ||
        messages > most_messages)
        return false;
    double by_doubt = error / (3 * tolerance);
    double by_ranks = fmax(many_ranks / engine->job->ranks, fmin(by_doubt / 4, 1));
    double work = more_work * (traced ? 1 : fmin(CLAMP(by_doubt, 1, 4), by_ranks));
    pass->expected_work = work_a_held_hop * engine->detail.arrays_held_hops;
    if (!traced && pass->expected_work > work)
        return false;
    pass->no_arrays = pass->no_short_path = true;
    pass->arrays_work = engine->detail.events;
    pass->most_work = pass->arrays_work + work;
    pass->most_patience = fmin(patience_a_doubt * error, most_patience);
    return true;
}

/* A further pass may cost more the larger the estimated error is: eight times as much for twice the error. */
static bool is_affordable(double events, double error, double most_events) {
    return events <= fmin(affordable_events * pow(error / tolerance, 3), most_events);
}

/* A coarse screening puts up with a larger error. */
static bool leaves_symmetry(const fc_engine *engine, double error) {
    const double coarser = 3;
    error /= engine->options->coarse ? coarser : 1;
    double events =
        (engine->detail.events - engine->machine->rated) * engine->job->ranks / engine->present_count;
    if (!engine->grid || !(error > tolerance) || !is_affordable(events, error, most_on_every_rank))
        return false;
    engine->pass->rows_differ = "one process row cannot show the time of the messages between the rows";
    return true;
}

/* Border rows often have other work, and the last may have a remainder. */
static bool checks_edges(fc_pass *pass, double time_s) {
    if (pass->row != FC_MIDDLE_ROW) {
        pass->edges_s = MAX(pass->edges_s, time_s);
        pass->row = pass->row == FC_FIRST_ROW ? FC_LAST_ROW : FC_MIDDLE_ROW;
        return true;
    }
    bool differ = pass->absent > 0 && pass->edges_s > (1 + tolerance / 2) * time_s;
    pass->edges_s = 0;
    if (differ)
        pass->rows_differ = "the first or the last process row takes longer than the middle one";
    return differ;
}

static double error_of_rows(const fc_detail *detail, const evidence *seen) {
    return (of_receives_from_rows * seen->from_rows + of_messages_across_rows * seen->across_rows +
            of_spared_work * seen->in_spared + of_crowded_links * seen->crowded) *
           (detail->polled && !detail->watched ? times_when_polling : 1);
}

/* Ranks that have not settled spoil only the breakdown, so they count for no more than a small doubt.
 * Gathered changes of rates do not count, since a further pass would gather them too. A coarse screening
 * always stands. */
void fc_pass_judge(fc_engine *engine, double end_s) {
    const double two_sided_95 = 2;
    fc_pass *pass = engine->pass;
    const fc_detail *detail = &engine->detail;
    double time_s = MAX(fc_time_map_at(&engine->observers.run.map, end_s), DBL_MIN);
    evidence seen = evidence_of(engine, time_s);
    double of_steps = seen.lag + seen.trend + seen.mismatch + two_sided_95 * seen.noise;
    double of_messages = of_rings * seen.in_rings + of_uneven_rings * seen.in_uneven_rings +
                         of_series * seen.in_series + seen.excess;
    of_messages +=
        detail->joined_relays && detail->contended && !engine->grid ? of_relays * seen.in_waits : 0;
    double of_gathering = (detail->gathered_sharing ? FC_PATIENCE * seen.in_waits : 0) +
                          of_patience * fmax(engine->machine->patience - FC_PATIENCE, 0) *
                              fmin(2 * (seen.in_waits + seen.in_rings + seen.across_rows), 1);
    bool exact = fc_detail_is_exact(detail);
    double least = exact ? 0 : hypot(of_steps, of_any_approximation);
    double error = hypot(least, of_messages + seen.unshared + of_gathering);
    double of_arrays = of_arrays_doubt * detail->arrays_doubt_s / time_s;
    double of_rows = error_of_rows(detail, &seen);
    double blur = fmin(seen.unsettled / 2, 1.5 * tolerance);
    double doubt = fmax(hypot(least, of_messages + seen.unshared), blur);
    pass->estimated_error = hypot(hypot(error, of_arrays + of_rows),
                                  !exact && detail->contended && detail->polled ? of_polling : 0);
    pass->unsettled = seen.unsettled;
    if (checks_edges(pass, time_s) || leaves_symmetry(engine, of_rows + of_arrays))
        return;

    bool more_steps = of_steps > tolerance / 2 || blur > tolerance;
    bool more_messages = of_messages > tolerance / 2;
    bool more_flows = seen.unshared > tolerance / 2;
    int64_t growth = more_steps ? growth_for(&seen, of_steps) : 1;
    double events = (detail->events + (more_messages ? detail->spared_events : 0)) *
                    fmin((double)growth, (double)detail->steps / fmax((double)detail->sampled_steps, 1));
    pass->stands = engine->options->coarse || !(doubt > tolerance) ||
                   !(more_steps || more_messages || more_flows) ||
                   !is_affordable(events, doubt, most_further_events);
    if (pass->stands) {
        pass->stands = !leaves_arrays(engine, of_arrays);
        return;
    }
    pass->most_work = 0;
    pass->growth *= growth;
    pass->every_message |= more_messages;
    pass->no_short_path |= more_flows;
    pass->why = more_steps ? chief_doubt(&seen) : pass->why;
}
