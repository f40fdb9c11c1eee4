#include "validate/fit/anchor.h"

#include "base/units.h"
#include "engine/engine.h"

#include <math.h>

enum { MOST_TRIALS = 8 };
static const double close_enough = 1e-3, too_far = 0.02;

/* Accelerators count only if the run used them. */
static void scale(fc_draft *draft, const fc_platform *before, double factor, bool accelerators,
                  const char *note) {
    const fc_config *nodes = fc_config_get(draft->settings, "nodes");
    for (int i = 0; i < before->type_count; i++) {
        const fc_node_type *type = &before->types[i];
        for (int device = 0; device <= (accelerators && type->accelerator.count > 0); device++) {
            fc_config *owner =
                device ? fc_draft_group(fc_config_at(nodes, i), "accelerator") : fc_config_at(nodes, i);
            double rate =
                device ? type->accelerator.kernels[FC_DGEMM_SLOT].rate : type->kernels[FC_DGEMM_SLOT].rate;
            fc_draft_quantity(fc_draft_group(fc_draft_group(owner, "kernels"), "dgemm"), "rate",
                              factor * rate, FC_FLOP_RATE, (fc_basis){FC_FITTED, note});
        }
    }
}

static json_t *simulate(const fc_draft *draft, const fc_recorded_run *run, const fc_config *overrides,
                        GError **error) {
    g_autoptr(fc_platform) platform = fc_draft_platform(draft, error);
    g_autoptr(fc_config) settings = platform ? fc_recorded_settings(run, overrides, platform, error) : NULL;
    g_autoptr(fc_job) job = settings ? fc_recorded_job_of(settings, platform, error) : NULL;
    return job ? fc_simulate(job, &(fc_run_options){0}, error) : NULL;
}

/* The time is nearly a + b / factor, so the secant method works on 1 / factor. */
bool fc_anchor(fc_draft *draft, const fc_recorded_run *run, const fc_config *overrides, json_t *notes,
               GError **error) {
    g_autoptr(fc_platform) before = fc_draft_platform(draft, error);
    g_autoptr(json_t) first = before ? simulate(draft, run, overrides, error) : NULL;
    if (!first)
        return false;
    g_autofree char *note = fc_anchor_note(run);
    bool accelerators = fc_count_in(first, "accelerators") > 0;
    double slowness = 1;
    double time_s = fc_number_in(first, "time_s");
    double slope_s = time_s;
    double best[2] = {slowness, time_s};
    for (int trial = 0; trial < MOST_TRIALS && fabs(time_s / run->measured_s - 1) > close_enough; trial++) {
        double next = slowness + (run->measured_s - time_s) / slope_s;
        next = CLAMP(next, slowness / 30, slowness * 30);
        scale(draft, before, 1 / CLAMP(next, 1e-4, 1e4), accelerators, note);
        g_autoptr(json_t) result = simulate(draft, run, overrides, error);
        if (!result)
            return false;
        double next_s = fc_number_in(result, "time_s");
        slope_s = MAX((next_s - time_s) / (next - slowness), next_s / next / 100);
        slowness = next;
        time_s = next_s;
        if (fabs(time_s - run->measured_s) < fabs(best[1] - run->measured_s)) {
            best[0] = slowness;
            best[1] = time_s;
        }
    }
    if (fabs(best[1] / run->measured_s - 1) > too_far)
        return fc_refuse(error, run->where,
                         "no DGEMM rate gives this run's %s; the nearest was %s. Check its placement, which "
                         "layout.cpu_ranks and layout.threads set",
                         fc_quantity(run->measured_s, FC_SECONDS).text,
                         fc_quantity(best[1], FC_SECONDS).text);
    const double fastest_core = 300e9;
    double rate = before->types[0].kernels[FC_DGEMM_SLOT].rate / best[0];
    if (!accelerators && rate > fastest_core && best[0] < 1)
        return fc_refuse(error, run->where,
                         "this run would need %s of a core. Say how it was placed, with layout.threads or "
                         "layout.accelerator_ranks",
                         fc_quantity(rate, FC_FLOP_RATE).text);
    scale(draft, before, 1 / best[0], accelerators, note);
    g_autofree char *placement = fc_placement_of(first);
    json_array_append_new(
        notes,
        json_sprintf("DGEMM's rate was multiplied by %s, as a fit %s (%s), so that run is no longer a test.",
                     fc_quantity(1 / best[0], FC_NUMBER).text, note, placement));
    return true;
}
