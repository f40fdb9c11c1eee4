/* The speeds of kernels, from timed calls. A run's time is the sum of its calls', so the fit weights errors
 * in a way that keeps sums right: by one over the modelled time. Calls far slower than their like, as when
 * the process lost its core, count as no more than a few times the model's. */
#include "base/statistics.h"
#include "base/units.h"
#include "model/kernel_cost.h"
#include "validate/calibrate/fit/draft.h"
#include "validate/calibrate/fit/least_squares.h"

#include <math.h>

enum { ROUNDS = 8 };
static const double slowest_credible = 2.5;

static double modelled_s(const fc_kernel_speed *speed, const fc_kernel *kernel, const fc_call_timing *call) {
    return MAX(fc_kernel_time(speed, kernel, 1, call->m, call->n, call->k), 1e-12);
}

static double bytes_of(const fc_kernel *kernel, const fc_call_timing *call) {
    return kernel->bytes(call->m, call->n, call->k);
}

static double work_of(const fc_kernel *kernel, const fc_call_timing *call) {
    return (kernel->flops ? kernel->flops : kernel->bytes)(call->m, call->n, call->k);
}

static void refit(const GArray *calls, const fc_kernel *kernel, bool first, fc_kernel_speed *speed) {
    fc_least_squares system = {.count = kernel->flops ? 5 : 2};

    FC_EACH (const fc_call_timing, call, calls) {
        bool cached = speed->cache_gain > 1 && bytes_of(kernel, call) <= (double)speed->cache_bytes;
        double work = work_of(kernel, call) / (cached ? speed->cache_gain : 1);
        double expected_s = first ? call->time_s : modelled_s(speed, kernel, call);
        /* A dimension that the kernel does not use is 0. */
        double features[] = {work, 1, work / MAX(call->m, 1), call->n > 0 ? work / call->n : 0,
                             call->k > 0 ? work / call->k : 0};
        fc_least_squares_add(&system, features, MIN(call->time_s, slowest_credible * expected_s),
                             1 / expected_s);
    }
    double unknowns[FC_MAX_UNKNOWNS] = {0};
    fc_least_squares_solve(&system, unknowns);
    /* Where the other terms explain everything, the rate only has to be too high to matter. */
    const double greatest_half = 1e5;
    double others_s = MAX(unknowns[2], MAX(unknowns[3], unknowns[4])) / greatest_half;
    double unit_s = CLAMP(MAX(unknowns[0], others_s), 1e-15, 1e-3);
    *speed = (fc_kernel_speed){.rate = 1 / unit_s,
                               .bandwidth = kernel->flops ? INFINITY : 1 / unit_s,
                               .overhead_s = unknowns[1],
                               .half_m = unknowns[2] / unit_s,
                               .half_n = unknowns[3] / unit_s,
                               .half_k = unknowns[4] / unit_s,
                               .cache_bytes = speed->cache_bytes,
                               .cache_gain = speed->cache_gain};
}

/* Returns the mean absolute error of the logarithms. */
static double fit_speed(const GArray *calls, const fc_kernel *kernel, fc_kernel_speed *speed) {
    for (int round = 0; round < ROUNDS; round++)
        refit(calls, kernel, round == 0, speed);
    double sum = 0;
    FC_EACH (const fc_call_timing, call, calls)
        sum += fabs(log(call->time_s / modelled_s(speed, kernel, call)));
    return sum / calls->len;
}

/* How many times faster the calls are that move somewhat less than `bytes` than those that move more. */
static double gain_below(const GArray *calls, const fc_kernel *kernel, double bytes) {
    enum { FEWEST_CALLS = 5, REACH = 256 };
    g_autoptr(GArray) below = fc_samples_new();
    g_autoptr(GArray) above = fc_samples_new();
    FC_EACH (const fc_call_timing, call, calls)
        if (bytes_of(kernel, call) > bytes / REACH)
            fc_samples_add(bytes_of(kernel, call) <= bytes ? below : above,
                           work_of(kernel, call) / call->time_s);
    return MIN(below->len, above->len) < FEWEST_CALLS ? 0 : fc_median(below) / fc_median(above);
}

/* Matrix products block their work for the caches. Any other kernel gets a cache where that clearly lessens
 * the errors.
 */
static fc_kernel_speed best_speed(const GArray *calls, const fc_kernel *kernel) {
    const double least_gain = 1.25, clearly_less = 0.9;
    fc_kernel_speed best = {0};
    double least_error = clearly_less * fit_speed(calls, kernel, &best);
    for (int64_t bytes = 32 << 10; !kernel->matrix && bytes <= 256 << 20; bytes *= 2) {
        fc_kernel_speed trial = {.cache_bytes = bytes,
                                 .cache_gain = fmin(gain_below(calls, kernel, (double)bytes), 1e3)};
        double error = trial.cache_gain >= least_gain ? fit_speed(calls, kernel, &trial) : INFINITY;
        if (error < least_error) {
            least_error = error;
            best = trial;
        }
    }
    return best;
}

/* Calls that follow each other in the probe share the machine's drift, so the difference of their errors is
 * what varies from call to call. Only the longest quarter of the calls counts, since short ones average out.
 */
static double variation_of(const GArray *calls, const fc_kernel *kernel, const fc_kernel_speed *speed,
                           GArray *errors) {
    g_autoptr(GArray) times = fc_samples_new();
    for (guint i = 0; i < calls->len; i++)
        fc_samples_add(times, modelled_s(speed, kernel, &g_array_index(calls, fc_call_timing, i)));
    double long_s = fc_quantile(times, 0.75);
    double last_ratio = 0;
    g_autoptr(GArray) steps = fc_samples_new();
    FC_EACH (const fc_call_timing, call, calls) {
        double time_s = modelled_s(speed, kernel, call);
        if (time_s < long_s)
            continue;
        fc_samples_add(errors, fabs(time_s / call->time_s - 1));
        if (last_ratio > 0)
            fc_samples_add(steps, fabs(log(time_s / call->time_s / last_ratio)));
        last_ratio = time_s / call->time_s;
    }
    const double median_step_to_deviation = 1.05;
    double variation = median_step_to_deviation * fc_median(steps);
    return MIN(variation, 1);
}

static void write_speed(fc_config *group, const fc_kernel *kernel, const fc_kernel_speed *speed,
                        fc_basis basis) {
    if (kernel->flops)
        fc_draft_quantity(group, "rate", speed->rate, FC_FLOP_RATE, basis);
    const char *const halves[] = {"half_m", "half_n", "half_k"};
    const double values[] = {speed->half_m, speed->half_n, speed->half_k};
    for (size_t i = 0; i < G_N_ELEMENTS(halves); i++)
        if (values[i] >= 0.005)
            fc_draft_quantity(group, halves[i], values[i], FC_NUMBER, basis);
    fc_draft_quantity(group, "bandwidth", speed->bandwidth, FC_BANDWIDTH, basis);
    if (speed->overhead_s >= 1e-9)
        fc_draft_quantity(group, "overhead", speed->overhead_s, FC_SECONDS, basis);
    if (speed->cache_gain > 1) {
        fc_draft_quantity(group, "cache", (double)speed->cache_bytes, FC_BYTES, basis);
        fc_draft_quantity(group, "cache_gain", speed->cache_gain, FC_NUMBER, basis);
    }
    fc_draft_quantity(group, "variation", round(speed->variation * 1e3) / 1e3, FC_NUMBER, basis);
}

static fc_kernel_speed fit_kernel(fc_draft *draft, const fc_node_evidence *node, fc_condition condition,
                                  int slot, fc_config *owner) {
    const GArray *calls = node->calls[condition][slot];
    const fc_kernel *kernel = node->kernels->kernels[slot];
    fc_kernel_speed speed = best_speed(calls, kernel);
    g_autoptr(GArray) errors = fc_samples_new();
    speed.variation = variation_of(calls, kernel, &speed, errors);
    /* The fitted rate already holds the memory's share, so its roof is the most that any call drew. */
    if (kernel->flops) {
        speed.bandwidth = 1e3;
        FC_EACH (const fc_call_timing, call, calls) {
            fc_kernel_speed unbounded = speed;
            unbounded.bandwidth = INFINITY;
            unbounded.overhead_s = unbounded.cache_gain = 0;
            speed.bandwidth =
                MAX(speed.bandwidth, bytes_of(kernel, call) / modelled_s(&unbounded, kernel, call));
        }
    }
    speed.bandwidth = MIN(speed.bandwidth, 1e15);
    fc_config *kernels = fc_draft_group(owner, slot < node->kernels->shipped ? "kernels" : "own_kernels");
    fc_config_free(fc_config_take(kernels, kernel->name));
    write_speed(fc_draft_group(kernels, kernel->name), kernel, &speed,
                fc_timed_by(node->source, node->starved));
    g_autofree char *what = g_strdup_printf("%s%s on %s", kernel->name,
                                            condition == FC_ON_HELPER ? ", offloaded," : "", node->name);
    fc_draft_fit(draft, what, node->source, errors, NULL);
    return speed;
}

/* Modelled over measured time, in all, of the kernels that compute or of those that only move data. */
static double speed_up(const fc_node_evidence *node, fc_condition condition, const fc_kernel_speed *speeds,
                       bool computing) {
    double modelled_total_s = 0;
    double measured_total_s = 0;
    for (int slot = 0; slot < node->kernels->count; slot++) {
        const GArray *calls = node->calls[condition][slot];
        for (guint i = 0; i < calls->len && speeds[slot].rate > 0 &&
                          (node->kernels->kernels[slot]->flops != NULL) == computing;
             i++) {
            const fc_call_timing *call = &g_array_index(calls, fc_call_timing, i);
            double time_s = modelled_s(&speeds[slot], node->kernels->kernels[slot], call);
            modelled_total_s += time_s;
            measured_total_s += MIN(call->time_s, slowest_credible * time_s);
        }
    }
    return measured_total_s > 0 ? modelled_total_s / measured_total_s : 0;
}

/* That of the stencil on its largest field, which no cache holds. */
static double streaming_bandwidth(const fc_node_evidence *node) {
    const GArray *calls = node->calls[FC_BUSY][fc_kernel_slot(node->kernels, &fc_stencil)];
    g_autoptr(GArray) rates = fc_samples_new();
    double most_bytes = 0;
    FC_EACH (const fc_call_timing, call, calls) {
        double bytes = bytes_of(&fc_stencil, call);
        if (bytes > most_bytes)
            g_array_set_size(rates, 0);
        most_bytes = MAX(most_bytes, bytes);
        if (bytes == most_bytes)
            fc_samples_add(rates, bytes / call->time_s);
    }
    return fc_median(rates);
}

/* What is left of the scatter of the longest DGEMMs, once their variation from call to call is taken out. */
static double drift_of(const GArray *calls, const fc_kernel_speed *speed) {
    g_autoptr(GArray) errors = fc_samples_new();
    double variation = variation_of(calls, &fc_dgemm, speed, errors);
    const double median_to_deviation = 1.48;
    double scatter = median_to_deviation * fc_median(errors);
    return fmin(sqrt(fmax(scatter * scatter - variation * variation, 0)), 1);
}

/* How much faster than the fit the calls of one k were. Only those count that are long in m and n. */
static double speed_at(const GArray *calls, const fc_kernel_speed *speed, double k) {
    enum { FEWEST_CALLS = 8 };
    g_autoptr(GArray) ratios = fc_samples_new();
    FC_EACH (const fc_call_timing, call, calls)
        if (call->k == k && MIN(call->m, call->n) > k)
            fc_samples_add(ratios, modelled_s(speed, &fc_dgemm, call) / call->time_s);
    return ratios->len < FEWEST_CALLS ? 0 : fc_median(ratios);
}

/* A BLAS's blocking favours some values of k, which half_k cannot say. The table is written if they differ by
 * more than the machine's drift could explain. */
static void write_by_k(fc_config *dgemm, const GArray *calls, const fc_kernel_speed *speed, fc_basis basis) {
    const double least_k = 32, least_difference = 0.03;
    g_autoptr(GArray) depths = fc_samples_new();
    FC_EACH (const fc_call_timing, call, calls)
        if (call->k >= least_k && MIN(call->m, call->n) > call->k)
            fc_samples_add(depths, call->k);
    g_array_sort(depths, fc_by_leading_double);
    g_autoptr(fc_config) list = fc_config_new(FC_LIST, "by_k", dgemm->where);
    double range[2] = {INFINITY, 0};
    double last = 0;
    FC_EACH (const double, k, depths) {
        double factor = *k > last && fc_config_count(list) < FC_MAX_DEPTHS ? speed_at(calls, speed, *k) : 0;
        last = *k;
        if (factor < 0.5 || factor > 2)
            continue;
        fc_config *entry = fc_config_new(FC_GROUP, NULL, dgemm->where);
        g_ptr_array_add(list->children, entry);
        fc_draft_quantity(entry, "k", *k, FC_NUMBER, basis);
        fc_draft_quantity(entry, "speed", factor, FC_NUMBER, basis);
        range[0] = MIN(range[0], factor);
        range[1] = MAX(range[1], factor);
    }
    if (range[1] / range[0] > 1 + MAX(least_difference, 2 * drift_of(calls, speed)))
        g_ptr_array_add(dgemm->children, g_steal_pointer(&list));
}

/* The thread is one more core of the node, so its messages are the host's, and a kernel that was not timed on
 * it runs as on a core. */
static void add_host_thread(fc_draft *draft, const fc_node_evidence *node, fc_config *type) {
    fc_config_free(fc_config_take(type, "accelerator"));
    fc_config *accelerator = fc_draft_group(type, "accelerator");
    fc_basis shares_memory = {FC_ASSUMED, "a host thread works in the host's memory"};
    fc_draft_quantity(accelerator, "memory", (double)node->memory_bytes, FC_BYTES, shares_memory);
    fc_draft_text(accelerator, "host_memory", "shared", shares_memory);
    fc_draft_text(fc_draft_group(accelerator, "link"), "latency", "0 s", shares_memory);
    fc_draft_text(fc_draft_group(accelerator, "messages"), "path", "staged", shares_memory);
    fc_draft_text(accelerator, "copy_engines", "0", shares_memory);
    if (streaming_bandwidth(node) > 0)
        fc_draft_quantity(accelerator, "sustained_bandwidth", streaming_bandwidth(node), FC_BANDWIDTH,
                          shares_memory);
    for (const char *const *list = (const char *const[]){"kernels", "own_kernels", NULL}; *list; list++)
        if (fc_config_get(type, *list))
            g_ptr_array_add(accelerator->children, fc_config_copy(fc_config_get(type, *list)));
    for (int slot = 0; slot < node->kernels->count; slot++)
        if (node->calls[FC_ON_HELPER][slot]->len > 0)
            fit_kernel(draft, node, FC_ON_HELPER, slot, accelerator);
}

void fc_fit_kernels(fc_draft *draft, const fc_node_evidence *node, fc_config *type, bool host_thread) {
    fc_basis measured = fc_timed_by(node->source, node->starved);
    g_autofree fc_kernel_speed *speeds = g_new0(fc_kernel_speed, (size_t)node->kernels->count);
    g_autoptr(GString) missing = g_string_new(NULL);

    for (int slot = 0; slot < node->kernels->count; slot++) {
        if (node->calls[FC_BUSY][slot]->len > 0)
            speeds[slot] = fit_kernel(draft, node, FC_BUSY, slot, type);
        else if (slot != FC_SPENT_SLOT && slot < node->kernels->shipped &&
                 !node->kernels->kernels[slot]->single) /* which run on accelerators */
            g_string_append_printf(missing, "%s%s", missing->len > 0 ? ", " : "",
                                   node->kernels->kernels[slot]->name);
    }
    if (missing->len > 0)
        fc_note(draft->undetermined, "The speed of %s on %s, which the probe did not call.", missing->str,
                node->name);
    int dgemm = FC_DGEMM_SLOT;
    if (speeds[dgemm].rate > 0) {
        const GArray *calls = node->calls[FC_BUSY][dgemm];
        fc_draft_quantity(type, "drift", round(drift_of(calls, &speeds[dgemm]) * 1e3) / 1e3, FC_NUMBER,
                          measured);
        write_by_k(fc_draft_group(fc_draft_group(type, "kernels"), "dgemm"), calls, &speeds[dgemm], measured);
    }
    if (streaming_bandwidth(node) > 0)
        fc_draft_quantity(type, "core_bandwidth", streaming_bandwidth(node), FC_BANDWIDTH, measured);
    /* A core that seems slower alone has only met the machine's drift. */
    for (int computing = 1; computing >= 0 && node->cores > 1; computing--) {
        double alone = speed_up(node, FC_ALONE, speeds, computing);
        if (alone > 0)
            fc_draft_quantity(type, computing ? "alone_rate" : "alone_bandwidth", CLAMP(alone, 1, 1e3),
                              FC_NUMBER, measured);
    }

    if (host_thread && node->calls[FC_ON_HELPER][FC_DGEMM_SLOT]->len > 0)
        add_host_thread(draft, node, type);
}
