/* The figures here are fitted to the CPU times that docs/jobs.md lists. */
#include "engine/cost.h"

#include "engine/estimate.h"
#include "engine/messages/arrays.h"
#include "engine/sampling/sampling.h"

#include <math.h>

/* What a pass has to do. */
typedef struct {
    double ranks;
    double events;
    double launches;        /* and copies, in streams */
    double arrays_messages; /* that are worked out on arrays of clocks */
    double rates;           /* that contending flows are given, beyond the few that any job has */
} work;

/* ---- Counting the work ---- */

/* A workload that gives no steps may still say how large one is. */
static fc_effort effort_of(const fc_demand *demand) {
    const double most_steps = 0x1p53;
    fc_effort effort = demand->effort;
    if (effort.steps <= 0 && demand->events_a_step > 0) {
        effort.steps = (int64_t)fmax(fmin(demand->events / demand->events_a_step, most_steps), 0);
        effort.known = FC_STEPS_ALIKE;
    }
    effort.events = fmax(effort.events > 0 ? effort.events : demand->events, 0);
    effort.launches = fmax(effort.launches, 0);
    return effort;
}

static double share_of_steps(const fc_effort *effort, const fc_job *job, const fc_run_options *options,
                             const fc_pass *pass) {
    if (effort->steps <= 0 || pass->every_step)
        return 1;
    const double share_of_a_survey = 0.25;
    fc_pass copy = *pass;
    fc_steps known = effort->known == FC_STEPS_UNKNOWN ? pass->surveyed : effort->known;
    int64_t simulated = fc_steps_to_simulate(
        &(fc_engine){
            .job = job, .options = options, .pass = &copy, .present_count = job->ranks - pass->absent},
        effort->steps, CLAMP(effort->stages, 0, FC_MAX_RANKS), known);
    return (double)simulated / (double)effort->steps +
           (known == FC_STEPS_UNKNOWN && simulated < effort->steps ? share_of_a_survey : 0);
}

/* Where the members of an exchange send to ever other peers, many flows meet at a node's link, and each start
 * or end gives them new rates. The links of crowded nodes also connect the flows of different nodes. Short
 * messages seldom overlap, and those between two nodes' hosts form aggregates. */
static double rates_for_a_message(const fc_schedule *schedule, int64_t bytes) {
    const double of_a_link = 0.5, of_the_members = 0.25, long_bytes = 4096;
    const fc_node_map *map = schedule->map;
    double rates = 0;
    for (const fc_phase *phase = schedule->phases; phase < schedule->phases + schedule->count; phase++) {
        double at_a_link = (double)map->widest * MIN(fc_window_of(phase), schedule->size);
        if (phase->algorithm->traits & FC_ROUNDS_SHIFT && at_a_link > 1)
            rates = fmax(rates,
                         fmax(of_a_link * at_a_link, map->accelerated ? 0 : of_the_members * schedule->size));
    }
    return rates * fmin((double)bytes / long_bytes, 1) / (map->accelerated ? 1 : map->widest);
}

static void add_collectives(work *all, const fc_job *job, const fc_pass *pass) {
    const double events_a_message = 2.5;
    const fc_effort *effort = &job->demand.effort;
    g_autofree int *world = g_new(int, (size_t)job->ranks);
    for (int rank = 0; rank < job->ranks; rank++)
        world[rank] = rank;
    g_autofree fc_node_map *map = fc_node_map_new(job->places, world, job->ranks);
    fc_schedule schedule;
    fc_bulk_collective(
        job, map,
        &(fc_collective_call){effort->operation, .bytes = effort->bytes, .algorithm = effort->algorithm},
        &schedule);
    double calls = effort->collectives;
    double messages = fc_schedule_messages(&schedule);
    if (pass->no_arrays || effort->nonblocking || messages < FC_FEWEST_ON_ARRAYS) {
        all->events += calls * messages * events_a_message;
        all->rates += calls * messages * rates_for_a_message(&schedule, effort->bytes);
        return;
    }
    all->events += calls * job->ranks * 2;
    all->arrays_messages +=
        calls * fmin(messages, fmax(FC_USUAL_ON_ARRAYS / calls, (double)FC_ENOUGH_ROUNDS * job->ranks));
}

static work work_of(const fc_job *job, const fc_run_options *options, const fc_pass *pass) {
    fc_effort effort = effort_of(&job->demand);
    double events = effort.merged_events > 0 && !pass->every_message ? effort.merged_events : effort.events;
    double ranks = job->ranks - pass->absent;
    double share = share_of_steps(&effort, job, options, pass) * ranks / job->ranks;
    work all = {ranks, share * (events + 2 * effort.launches), share * effort.launches};
    if (effort.collectives > 0 && (unsigned)effort.operation < FC_COLLECTIVE_OPERATIONS)
        add_collectives(&all, job, pass);
    return all;
}

/* ---- Its price ---- */

/* On `fast`, the records of many ranks outgrow the caches. SimGrid scans all flows whenever one ends. */
static double price_of_event(const work *all, bool on_simgrid) {
    const double on_fast_s = 0.13e-6, ranks_in_cache = 1024, on_simgrid_s = 1.2e-6, scan_s = 0.3e-9;
    return on_simgrid ? on_simgrid_s + scan_s * all->ranks
                      : on_fast_s * CLAMP(sqrt(all->ranks / ranks_in_cache), 1, 5);
}

fc_pass_cost fc_cost_of_pass(const fc_job *job, const fc_run_options *options, const fc_pass *pass) {
    const double process_s = 0.01, rank_s = 8e-6, launch_s = 2.5e-6, arrays_message_s = 0.15e-6,
                 rate_s = 0.45e-6;
    const double most_s = 1e15;
    work all = work_of(job, options, pass);
    double cpu_s = process_s + job->ranks * rank_s + all.events * price_of_event(&all, pass->on_simgrid) +
                   all.launches * launch_s + all.arrays_messages * arrays_message_s + all.rates * rate_s;
    return (fc_pass_cost){{all.events, all.rates, all.arrays_messages}, fmin(cpu_s, most_s)};
}

/* Whether further passes are needed shows only in the run. They are seldom dearer than some seconds. */
static double cost_with_further_passes(const fc_job *job, const fc_run_options *options,
                                       const fc_pass *first) {
    const double further_share = 1.5, most_further_s = 2;
    fc_effort effort = effort_of(&job->demand);
    bool approximates = !first->exact && (effort.steps > 0 || effort.collectives > 0);
    double cpu_s = fc_cost_of_pass(job, options, first).cpu_s;
    return cpu_s + (approximates && !options->coarse ? fmin(further_share * cpu_s, most_further_s) : 0);
}

/* A job that is free to choose ends on `simgrid` if it is cheap there, and otherwise on `fast`: see choice.h.
 * It may have tried the other first. */
double fc_cost_of_passes(const fc_job *job, const fc_run_options *options, const fc_pass *first) {
    const double most_on_simgrid_s = 1;
    if (!first->may_move)
        return cost_with_further_passes(job, options, first);
    fc_pass other = *first;
    other.on_simgrid = true;
    double on_simgrid_s = fc_cost_of_pass(job, options, &other).cpu_s;
    if (first->on_simgrid && on_simgrid_s <= most_on_simgrid_s)
        return on_simgrid_s;
    other.on_simgrid = false;
    bool tries_simgrid = first->on_simgrid || on_simgrid_s <= most_on_simgrid_s;
    return cost_with_further_passes(job, options, &other) +
           (tries_simgrid ? fmin(on_simgrid_s, most_on_simgrid_s) : 0);
}
