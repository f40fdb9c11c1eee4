/* The library's way into the engine: one simulation, and on request an interval for its time, from further
 * runs that differ as real ones would. */
#include "base/child.h"
#include "base/meter.h"
#include "base/random.h"
#include "base/statistics.h"
#include "engine/engine.h"
#include "job/request.h"
#include "model/kernel_cost.h"

#include <math.h>

typedef struct {
    const fc_plan *plan;
    const fc_run_options *options;
} order;

/* A sample has a seed of its own, from which each node's speed is drawn too. */
static fc_result *simulate_once(const fc_plan *plan, const fc_run_options *options, GError **error) {
    fc_job job = *plan->job;
    job.seed += options->seed_shift;
    if (options->sample == 0)
        return fc_simulate_job(&job, options, error);
    job.seed = (int64_t)(fc_hash((uint64_t)job.seed, (uint64_t)options->sample - 1) >> 11U);
    g_autofree double *speeds = g_new(double, (size_t)job.ranks);
    for (int rank = 0; rank < job.ranks; rank++) {
        int node = job.places[rank].node;
        speeds[rank] = (options->rank_speeds ? options->rank_speeds[rank] : 1) /
                       fc_variation_factor(fc_type_of(job.platform, node)->drift,
                                           fc_hash((uint64_t)job.seed, (uint64_t)node));
    }
    fc_run_options drifted = *options;
    drifted.rank_speeds = speeds;
    return fc_simulate_job(&job, &drifted, error);
}

static GString *simulate_sample(const void *argument, int index, GError **error) {
    const order *ordered = argument;
    const fc_run_options *given = ordered->options;
    fc_run_options options = {.exact = given->exact,
                              .summary = true,
                              .seed_shift = given->seed_shift,
                              .rank_speeds = given->rank_speeds,
                              .sample = index + 1};
    return fc_result_pack(simulate_once(ordered->plan, &options, error));
}

static bool states_drift(const fc_platform *platform) {
    for (const fc_node_type *type = platform->types; type < platform->types + platform->type_count; type++)
        if (type->drift > 0)
            return true;
    return false;
}

/* Few samples lie closer together than the runs that they stand for. So the interval is no narrower than the
 * one in which Student's t expects a further run, if times are log-normal. */
static void set_interval(fc_time_interval *interval, GArray *times) {
    g_autoptr(GArray) logarithms = fc_samples_new();
    double median_s = fc_median(times);
    for (guint i = 0; i < times->len; i++)
        fc_samples_add(logarithms, median_s > 0 ? log(g_array_index(times, double, i) / median_s) : 0);
    fc_spread spread = fc_spread_of(logarithms);
    double reach = fc_student(0.9, (int)times->len - 1) * spread.deviation * sqrt(1 + 1.0 / times->len);
    interval->low_s = fmin(fc_quantile(times, 0.05), median_s * exp(spread.mean - reach));
    interval->median_s = median_s;
    interval->high_s = fmax(fc_quantile(times, 0.95), median_s * exp(spread.mean + reach));
}

bool fc_result_set_samples(fc_result *result, const fc_plan *plan, const double *times_s, int count,
                           GError **error) {
    if (count < 2 || count > FC_MAX_SAMPLES)
        return fc_refuse(error, "samples", "expected from 2 to %d times", FC_MAX_SAMPLES);
    g_autoptr(GArray) times = fc_samples_new();
    fc_time_interval *interval = result->samples = fc_result_alloc(result, sizeof *interval);
    interval->count = count;
    FC_LIST_RESERVE(result, interval->times_s, count);
    for (int i = 0; i < count; i++)
        fc_samples_add(times, FC_LIST_ADD(interval->times_s) = times_s[i]);
    set_interval(interval, times);
    if (!fc_states_variation(plan->job->platform) && !states_drift(plan->job->platform))
        fc_result_note(result, "The platform states no variation and no drift, so the samples differ only in "
                               "the workload's own random choices.");
    return true;
}

static bool add_samples(fc_result *result, const fc_plan *plan, const fc_run_options *options,
                        GError **error) {
    fc_meter_next(options->samples);
    g_autoptr(GPtrArray) answers =
        fc_run_in_children(simulate_sample, &(order){plan, options}, options->samples, 0, NULL, error);
    if (!answers)
        return false;
    g_autofree double *times_s = g_new0(double, (size_t)options->samples);
    for (guint i = 0; i < answers->len; i++) {
        g_autoptr(fc_result) sample = fc_result_unpack(answers->pdata[i]);
        times_s[i] = sample->time_s;
    }
    return fc_result_set_samples(result, plan, times_s, options->samples, error);
}

static bool check_options(const fc_job *job, const fc_run_options *options, GError **error) {
    fc_timeline_request shown = options->timeline;
    if (job->launched > 0)
        return fc_refuse(error, NULL, "this plan is for a real run, and cannot be simulated");
    if (options->samples < 0 || options->samples == 1 || options->samples > FC_MAX_SAMPLES)
        return fc_refuse(error, "samples", "expected 0, or a whole number from 2 to %d", FC_MAX_SAMPLES);
    if (options->sample < 0 || (options->sample > 0 && options->samples > 0))
        return fc_refuse(error, "sample", "expected 0, or a number from 1 in a run without `samples`");
    if (shown.path && (shown.first_rank < 0 || shown.first_rank > MIN(shown.last_rank, job->ranks - 1)))
        return fc_refuse(error, "timeline", "expected a range with some of the ranks 0 to %d",
                         job->ranks - 1);
    if (shown.path && shown.has_window && !(shown.from_s >= 0 && shown.from_s < shown.until_s))
        return fc_refuse(error, "timeline",
                         "expected a window that starts at 0 or later, and ends after that");
    for (int rank = 0; options->rank_speeds && rank < job->ranks; rank++)
        if (!(options->rank_speeds[rank] > 0 && isfinite(options->rank_speeds[rank])))
            return fc_refuse(error, "rank_speeds", "expected a number above 0 for rank %d", rank);
    return true;
}

fc_result *fc_simulate(const fc_plan *plan, const fc_run_options *options, GError **error) {
    options = options ? options : &(fc_run_options){0};
    if (!check_options(plan->job, options, error))
        return NULL;
    g_auto(fc_meter) meter = {1 + options->samples, .tell = options->progress};
    fc_meter_begin(&meter);
    fc_meter_next(1);
    g_autoptr(fc_result) result = simulate_once(plan, options, error);
    fc_meter_report(1);
    return result && (options->samples == 0 || add_samples(result, plan, options, error))
               ? g_steal_pointer(&result)
               : NULL;
}

double fc_plan_cost(const fc_plan *plan, const fc_run_options *options) {
    options = options ? options : &(fc_run_options){0};
    return plan->job->launched > 0 ? 0 : (1 + options->samples) * fc_job_cost(plan->job, options);
}
