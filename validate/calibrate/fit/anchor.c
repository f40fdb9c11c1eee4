#include "validate/calibrate/fit/anchor.h"

#include "base/text.h"
#include "base/units.h"
#include "engine/engine.h"

#include <math.h>

enum { MOST_TRIALS = 16 };
static const double close_enough = 1e-3, too_far = 0.02;

/* Just under the peak that the platform states, so that rounding cannot lift it above. */
static double highest_rate(const fc_config *figures, double peak) {
    const fc_config *stated = fc_config_get(figures, "peak");
    return stated && !stated->derived ? 0.999 * peak : INFINITY;
}

/* Accelerators count only if the run used them. Returns a peak that held a rate down, or 0. */
static double scale(fc_draft *draft, const fc_platform *before, double factor, bool accelerators,
                    const char *note) {
    double reached[2] = {0, 0};
    for (int i = 0; i < before->type_count; i++) {
        const fc_node_type *type = &before->types[i];
        fc_config *owner = fc_config_at(fc_config_get(draft->settings, "nodes"), i);
        const fc_config *figures = fc_config_at(fc_config_get(before->figures, "nodes"), i);
        for (int device = 0; device <= (accelerators && type->accelerator.count > 0); device++) {
            owner = device ? fc_draft_group(owner, "accelerator") : owner;
            figures = device ? fc_config_get(figures, "accelerator") : figures;
            double peak = device ? type->accelerator.peak : type->peak;
            double rate = factor * (device ? type->accelerator.kernels : type->kernels)[FC_DGEMM_SLOT].rate;
            reached[device] = rate > highest_rate(figures, peak) ? peak : reached[device];
            fc_config *dgemm = fc_draft_group(fc_draft_group(owner, "kernels"), "dgemm");
            fc_draft_keep_shape(dgemm, figures);
            fc_draft_quantity(dgemm, "rate", fmin(rate, highest_rate(figures, peak)), FC_FLOP_RATE,
                              (fc_basis){FC_FITTED, note});
        }
    }
    return reached[1] > 0 ? reached[1] : reached[0];
}

static bool refuse_unreached(const fc_recorded_run *run, double nearest_s, double peak, GError **error) {
    g_autofree char *limit =
        peak > 0 ? g_strdup_printf(" up to the peak of %s", fc_quantity(peak, FC_FLOP_RATE).text)
                 : g_strdup("");
    return fc_refuse(error, run->where,
                     "no DGEMM rate%s gives this run's %s; the nearest was %s. Check %sits placement, which "
                     "the layout.* keys set",
                     limit, fc_quantity(run->measured_s, FC_SECONDS).text,
                     fc_quantity(nearest_s, FC_SECONDS).text, peak > 0 ? "that peak, the network, and " : "");
}

static fc_result *simulate(const fc_draft *draft, const fc_recorded_run *run, const fc_config *overrides,
                           GError **error) {
    g_autoptr(fc_platform) platform = fc_draft_platform(draft, error);
    g_autoptr(fc_config) settings = platform ? fc_recorded_settings(run, overrides, platform, error) : NULL;
    g_autoptr(fc_job) job = settings ? fc_recorded_job_of(settings, platform, error) : NULL;
    return job ? fc_simulate_job(job, &(fc_run_options){0}, error) : NULL;
}

/* The search for the slowness, 1 / factor, that gives the measured time. */
typedef struct {
    double slowness, time_s, slope_s; /* at the last trial */
    double too_fast, too_slow;        /* the nearest slownesses on either side; 0 until one is seen */
    double best, best_s;
} search;

/* The time is nearly a + b x slowness, so a secant finds it. Where the updates are hidden it has a bend, and
 * then a step that leaves the bracket gives way to halving it. */
static double next_trial(search *of, double measured_s) {
    *(of->time_s < measured_s ? &of->too_fast : &of->too_slow) = of->slowness;
    double next = of->slowness + (measured_s - of->time_s) / of->slope_s;
    if (of->too_fast > 0 && of->too_slow > 0 && (next <= of->too_fast || next >= of->too_slow))
        return sqrt(of->too_fast * of->too_slow);
    return CLAMP(next, of->slowness / 30, of->slowness * 30);
}

static void note_trial(search *of, double slowness, double time_s, double measured_s) {
    of->slope_s = MAX((time_s - of->time_s) / (slowness - of->slowness), time_s / slowness / 100);
    of->slowness = slowness;
    of->time_s = time_s;
    if (fabs(time_s - measured_s) < fabs(of->best_s - measured_s)) {
        of->best = slowness;
        of->best_s = time_s;
    }
}

bool fc_anchor(fc_draft *draft, const fc_recorded_run *run, const fc_config *overrides, json_t *notes,
               GError **error) {
    g_autoptr(fc_platform) before = fc_draft_platform(draft, error);
    g_autoptr(fc_result) first = before ? simulate(draft, run, overrides, error) : NULL;
    if (!first)
        return false;
    g_autofree char *note = fc_anchor_note(run);
    bool accelerators = first->accelerators > 0;
    if (run->on_gpus && !accelerators)
        return fc_refuse(error, run->where,
                         "this run was made on GPUs, so it cannot give a core's rate. " FC_HOW_TO_USE_GPUS);
    search fit = {1, first->time_s, first->time_s, .best = 1, .best_s = first->time_s};
    for (int trial = 0; trial < MOST_TRIALS && fabs(fit.time_s / run->measured_s - 1) > close_enough;
         trial++) {
        double next = next_trial(&fit, run->measured_s);
        scale(draft, before, 1 / CLAMP(next, 1e-4, 1e4), accelerators, note);
        g_autoptr(fc_result) result = simulate(draft, run, overrides, error);
        if (!result)
            return false;
        note_trial(&fit, next, result->time_s, run->measured_s);
    }
    double peak = scale(draft, before, 1 / fit.best, accelerators, note);
    if (fabs(fit.best_s / run->measured_s - 1) > too_far)
        return refuse_unreached(run, fit.best_s, peak, error);
    const double fastest_core = 300e9;
    double rate = before->types[0].kernels[FC_DGEMM_SLOT].rate / fit.best;
    if (!accelerators && peak == 0 && rate > fastest_core && fit.best < 1)
        return fc_refuse(error, run->where,
                         "this run would need %s from each core, which is implausible. Say how it was "
                         "placed, with layout.threads or layout.accelerator_ranks",
                         fc_quantity(rate, FC_FLOP_RATE).text);
    g_autofree char *placement = fc_placement_of(first);
    fc_note(notes,
            "DGEMM's rate was multiplied by %s%s, as a fit %s (%s). That run is therefore no longer a test "
            "of the model.",
            fc_quantity(1 / fit.best, FC_NUMBER).text, peak > 0 ? ", but not beyond a peak" : "", note,
            placement);
    return true;
}
