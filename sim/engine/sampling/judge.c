/* A pass's estimate of its own error, and whether a better one is worth its cost. docs/detail.md gives the
 * reasons for these figures, and how well the estimate holds. */
#include "engine/core/detail.h"
#include "engine/fast/flow.h"

#include <math.h>

static const double tolerance = 0.01;

/* Allowances for what a pass cannot see. The first three are shares of the time so approximated. */
static const double of_rings = 0.15;
static const double of_uneven_rings = 0.6;
static const double of_series = 0.01;
static const double of_any_approximation = 0.005;
static const double of_polling = 0.01; /* under contention, where any change of timing changes what follows */

/* What a further pass may cost when the estimate is just over the tolerance: a second or two. */
static const double affordable_events = 0x1p23;

static const char *chief_doubt(const fc_evidence *seen) {
    if (seen->mismatch >= fmax(seen->noise, fmax(seen->lag, seen->trend)) && seen->mismatch > tolerance / 2)
        return "a sample misses some of the loop's work";
    if (seen->unsettled > fmax(seen->noise, seen->trend))
        return "the ranks do not settle to one pace within a sample";
    return seen->trend > seen->noise ? "the halves of a sample disagree"
                                     : "the steps vary too much for a sample";
}

/* Ranks may settle in a sample only a little longer, but missing work falls no faster than the sample grows.
 */
static int64_t growth_for(const fc_evidence *seen, double error) {
    enum { MOST = 64 };
    int64_t growth = fmax(error, seen->unsettled / 2) < 2 * tolerance ? 2 : 4;
    while (growth < MOST && seen->mismatch > (double)growth * tolerance)
        growth *= 2;
    return growth;
}

/* The worse the doubt, the more may be spent on it: eight times as much for twice the doubt. Ranks that
 * have not settled spoil only the breakdown, so they count for no more than a small doubt. */
void fc_pass_judge(fc_pass *pass, const fc_evidence *evidence, const fc_detail *detail, bool screening) {
    const double two_sided_95 = 2;
    double of_steps = evidence->lag + evidence->trend + evidence->mismatch + two_sided_95 * evidence->noise;
    double of_messages = of_rings * evidence->in_rings + of_uneven_rings * evidence->in_uneven_rings +
                         of_series * evidence->in_series + evidence->excess;
    double of_sharing = detail->gathered_sharing ? FC_PATIENCE * evidence->in_waits : 0;
    bool exact = fc_detail_is_exact(detail);
    double error = exact ? 0 : hypot(hypot(of_steps, of_messages + of_sharing), of_any_approximation);
    double blur = fmin(evidence->unsettled / 2, 1.5 * tolerance);
    double doubt = fmax(error, blur);
    pass->estimated_error = hypot(error, !exact && detail->contended && detail->polled ? of_polling : 0);
    pass->unsettled = evidence->unsettled;

    bool more_steps = of_steps > tolerance / 2 || blur > tolerance;
    bool more_messages = of_messages > tolerance / 2;
    int64_t growth = more_steps ? growth_for(evidence, of_steps) : 1;
    double events = (detail->events + (more_messages ? detail->spared_events : 0)) *
                    fmin((double)growth, (double)detail->steps / fmax((double)detail->sampled_steps, 1));
    pass->stands = screening || !(doubt > tolerance) || !(more_steps || more_messages) ||
                   events > affordable_events * pow(doubt / tolerance, 3);
    if (pass->stands)
        return;
    pass->growth *= growth;
    pass->every_message |= more_messages;
    pass->why = more_steps ? chief_doubt(evidence) : pass->why;
}
