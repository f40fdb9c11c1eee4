/* A simulation as a series of passes, each more detailed than the last, until one can be trusted. */
#include "base/child.h"
#include "base/meter.h"
#include "engine/choice.h"
#include "engine/core/progress.h"
#include "engine/cost.h"
#include "engine/engine.h"
#include "engine/pass.h"
#include "engine/symmetry/symmetry.h"

#include <errno.h>
#include <sys/mman.h>

/* A job this small takes a fraction of a second, so nothing is gained by an approximation. */
static const double most_events_always_exact = 1e6;

typedef struct {
    const fc_job *job;
    const fc_run_options *options;
    fc_pass *pass;
} order;

static fc_pass_cost cost_of(const order *ordered) {
    return fc_cost_of_pass(ordered->job, ordered->options, ordered->pass);
}

static GString *run_here(const void *argument, int index, GError **error) {
    const order *ordered = argument;
    fc_run_options options = fc_pass_progress_begin(ordered->options, cost_of(ordered).work);
    return fc_result_pack(fc_pass_run(ordered->job, &options, ordered->pass, error));
}

/* Each pass has a process of its own. If one fails after surveying or sampling a loop that nobody vouches
 * for, that may be the cause. Only a pass over every step can tell. */
static fc_result *run_passes(const order *ordered, GError **error) {
    g_auto(fc_meter) meter = {0};
    fc_meter_begin(&meter);
    for (fc_pass *pass = ordered->pass;;) {
        g_autoptr(GError) failure = NULL;
        bool on_simgrid = pass->on_simgrid;
        pass->on_trust = pass->took_arrays = false;
        pass->abandoned = NULL;
        fc_meter_next(cost_of(ordered).cpu_s);
        g_autoptr(GString) run = fc_run_in_child(run_here, ordered, &failure);
        if (pass->on_simgrid != on_simgrid)
            continue;
        pass->number++;
        if (run && pass->stands)
            return fc_result_unpack(run);
        if (pass->absent > 0 && !pass->stands && !pass->abandoned && (!run || pass->rows_differ)) {
            pass->absent = 0;
            pass->row = FC_MIDDLE_ROW;
            pass->surveyed = FC_STEPS_UNKNOWN;
            pass->rows_differ = pass->rows_differ ? pass->rows_differ : "the workload fails on one row alone";
            continue;
        }
        if (!run && !pass->stands && !pass->abandoned && pass->took_arrays) {
            pass->no_arrays = true;
            continue;
        }
        if (!run && (pass->stands || !(pass->on_trust || pass->abandoned))) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        if (!run || pass->abandoned) {
            pass->every_step = true;
            pass->why =
                pass->abandoned ? pass->abandoned : "the workload fails when steps of the loop are skipped";
        }
    }
}

static void begin_first_pass(fc_pass *pass, const fc_job *job, const fc_run_options *options) {
    bool exact = options->exact || options->ti_trace || job->demand.events <= most_events_always_exact;
    *pass = (fc_pass){.number = 1,
                      .growth = 1,
                      .every_step = exact,
                      .every_message = exact || job->platform->network_model != FC_HLOGGP,
                      .no_arrays = exact || job->platform->network_model != FC_HLOGGP,
                      .exact = exact,
                      .period = 1};
    if (!pass->every_message)
        pass->absent = job->ranks - fc_ranks_to_run(job, options, &pass->rows_differ);
    pass->row = pass->absent > 0 && !job->workload->symmetry->vouched ? FC_FIRST_ROW : FC_MIDDLE_ROW;
    fc_choice_begin(pass, job, options);
}

double fc_job_cost(const fc_job *job, const fc_run_options *options) {
    fc_pass first;
    begin_first_pass(&first, job, options);
    return fc_cost_of_passes(job, options, &first);
}

fc_result *fc_simulate_job(const fc_job *job, const fc_run_options *options, GError **error) {
    size_t bytes = sizeof(fc_pass) + sizeof(fc_work) * (size_t)job->ranks;
    fc_pass *pass = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pass == MAP_FAILED) {
        fc_fail(error, "cannot share memory with the simulation: %s", g_strerror(errno));
        return NULL;
    }
    begin_first_pass(pass, job, options);
    fc_result *run = run_passes(&(order){job, options, pass}, error);
    munmap(pass, bytes);
    return run;
}
