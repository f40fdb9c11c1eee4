#include "engine/sharing.h"

#include "engine/fast/fast.h"

#include <math.h>

/* What gathering could save. Each flow's own start and end need a few rates however they are gathered. */
static double spare_rates(const fc_engine *engine) {
    const double rates_a_flow = 5;
    return engine->machine->rated - rates_a_flow * (double)engine->machine->contended_flows;
}

/* Equal steps can keep the ranks in a lockstep that a late rate would break. */
static bool may_be_in_lockstep(const fc_detail *detail) {
    return detail->steps > 1 && !detail->drifts;
}

/* Where the ranks mostly compute, gathering errs far less than a sample of the steps does. So there it pays
 * as soon as it can save a noticeable part of the cost. */
static bool burdens_sample(const fc_engine *engine) {
    const double few_rates = 0x1p17, rates_an_event = 0.05, most_waiting = 0.4;
    const fc_detail *detail = &engine->detail;
    return detail->sampled_steps < detail->steps && !may_be_in_lockstep(detail) &&
           spare_rates(engine) > few_rates + rates_an_event * detail->events &&
           detail->waited_s < most_waiting * detail->spent_s;
}

/* Otherwise gathering the changes of rates pays only in a very large job, or once sharing is most of the
 * cost and has taken about a second; five where it could break a lockstep. */
bool fc_should_gather(const void *context) {
    enum { MANY_RANKS = 2048 };
    const fc_engine *engine = context;
    double affordable = may_be_in_lockstep(&engine->detail) && !engine->options->coarse ? 0x1p24 : 0x1p21;
    return spare_rates(engine) > affordable + 2 * engine->detail.events ||
           (!engine->pass->exact && (engine->job->ranks >= MANY_RANKS || burdens_sample(engine)));
}

/* The more work a pass has had, the longer changes of rates may wait. */
static void coarsen_sharing(const fc_engine *engine, double work, double most_patience) {
    const double cheap_work = 0x1p21, patience_at_that = 0.05;
    fc_machine *machine = engine->machine;
    if (work > cheap_work && machine->contended && most_patience > FC_PATIENCE) {
        machine->gathered = true;
        machine->patience = fmin(patience_at_that * work / cheap_work, most_patience);
    }
}

/* A pass that has left the arrays goes back to them once it has had its share of work. Until then even coarse
 * sharing is much closer than arrays in doubt. */
bool fc_returns_to_arrays(const fc_engine *engine) {
    const double simgrid_work_a_second = 0x1p22;
    fc_pass *pass = engine->pass;
    if (pass->most_work == 0)
        return false;
    double work = pass->on_simgrid ? engine->machine->cost_s * simgrid_work_a_second
                                   : engine->detail.events + engine->machine->rated;
    if (!pass->on_simgrid)
        coarsen_sharing(engine, fmax(work - pass->arrays_work, pass->expected_work), pass->most_patience);
    if (work <= pass->most_work)
        return false;
    pass->most_work = 0;
    pass->no_arrays = false;
    pass->needs_arrays = true;
    return true;
}

/* Where new rates are most of a pass's work. One that has no other approximation to speak of holds out longer
 * than a screening, or a row whose bundles all meet on one link. */
void fc_bound_sharing(const fc_engine *engine) {
    const double of_screening = 0.25, of_one_row = 0.15, usual = 0.08, holds_out = 4, of_sample = 0.04;
    double work = engine->machine->rated - engine->detail.events;
    if (engine->options->coarse || engine->grid)
        coarsen_sharing(engine, work, engine->options->coarse ? of_screening : of_one_row);
    else if (!engine->pass->exact && engine->pass->most_work == 0)
        coarsen_sharing(engine, work / holds_out, usual);
    if (engine->machine->patience < of_sample && burdens_sample(engine))
        engine->machine->patience = of_sample;
}
