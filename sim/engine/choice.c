#include "engine/choice.h"

static const double most_events_on_simgrid = 2e5;
static const double most_cost_s = 0.6;

/* `fast` does not count the executions of ranks, which are about as many as their messages. */
static const double most_cost_on_fast_s = 0.25;

void fc_choice_begin(fc_pass *pass, const fc_job *job, const fc_run_options *options) {
    pass->may_move = job->engine == FC_ANY_ENGINE && !options->coarse && pass->absent == 0;
    pass->on_simgrid =
        job->engine == FC_SIMGRID_ENGINE || (pass->may_move && job->demand.events <= most_events_on_simgrid);
}

bool fc_choice_changes(const fc_engine *engine, bool has_ended) {
    fc_pass *pass = engine->pass;
    double cost_s = engine->machine->cost_s;
    if (!pass->may_move ||
        !(pass->on_simgrid ? cost_s > most_cost_s : has_ended && cost_s <= most_cost_on_fast_s))
        return false;
    pass->on_simgrid = pass->may_move = !pass->on_simgrid;
    pass->stands = false;
    return true;
}
