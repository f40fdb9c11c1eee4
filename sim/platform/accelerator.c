/* Reading a node type's accelerator. */
#include "platform/readers.h"

#include <math.h>

#define DEVICE(field) offsetof(fc_accelerator, field)
static const fc_setting accelerator_settings[] = {
    {"device", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "a platform, such as a shipped GPU, whose accelerator supplies the defaults", NULL},
    {"count", FC_COUNT, DEVICE(count), "1", 0, FC_MAX_ACCELERATORS, "accelerators per node", NULL},
    {"peak", FC_FLOP_RATE, DEVICE(peak), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "one accelerator's peak rate in double precision, with its matrix units", NULL},
    {"vector_peak", FC_FLOP_RATE, DEVICE(vector_peak), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "its peak rate without the matrix units", NULL},
    {"single_peak", FC_FLOP_RATE, DEVICE(single_peak), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "one accelerator's peak rate in single precision", NULL},
    {"memory", FC_BYTES, DEVICE(memory_bytes), FC_REQUIRED, 0x1p20, 0x1p50, "the memory of one accelerator",
     NULL},
    {"memory_bandwidth", FC_BANDWIDTH, DEVICE(memory_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "one accelerator's memory bandwidth", NULL},
    {"sustained_bandwidth", FC_BANDWIDTH, DEVICE(sustained_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "the memory bandwidth that a kernel gets, as in STREAM", NULL},
    {"host_memory", FC_CHOICE, DEVICE(host_memory), "separate", 0, 0,
     "whether the host's memory is separate, can be used over the link, or is one pool with the "
     "accelerators'",
     (const char *const[]){"separate", "coherent", "shared", NULL}},
    {"runs", FC_CHOICE, DEVICE(runs), "any", 0, 0, "whether it runs any kernel, or is a board for DGEMM",
     (const char *const[]){"any", "dgemm", NULL}},
    {"mig", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the MIG profile into which each GPU is cut, such as 3g.40gb",
     NULL},
    {"fabric", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "what joins the accelerators of a node", NULL},
    {"messages", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "messages between an accelerator's memory and other nodes",
     NULL},
    {"nics", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the rail of each accelerator", NULL},
    {"driver_cores", FC_COUNT, DEVICE(driver_cores), "0", 0, 65536,
     "host cores reserved to drive each accelerator", NULL},
    {"power", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "one accelerator's power draw", NULL},
    {"link", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the link to the host, as link = { bandwidth = \"8 GB/s\"; }",
     NULL},
    {"kernels", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the kernels' speeds", NULL},
    {"own_kernels", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the speeds of plug-ins' kernels", NULL},
    {0},
};
static const char *const duplex_names[] = {"half", "full", NULL};
static const fc_setting link_settings[] = {
    {"bandwidth", FC_BANDWIDTH, DEVICE(link_bandwidth), FC_REQUIRED, FC_SLOWEST, FC_FASTEST,
     "the link's bandwidth in one direction", NULL},
    {"latency", FC_SECONDS, DEVICE(link_latency_s), "10 us", 0, FC_LONGEST_S, "the latency of one transfer",
     NULL},
    {"duplex", FC_CHOICE, DEVICE(link_duplex), "full", 0, 0, "whether both directions run at once",
     duplex_names},
    {"shared_by", FC_COUNT, DEVICE(link_sharers), FC_OPTIONAL, 1, FC_MAX_ACCELERATORS,
     "how many accelerators share one link", NULL},
    {0},
};

/* Measured DGEMMs of six devices reach 50 to 97 % of the matrix peak, and triads 57 to 95 % of the memory
 * bandwidth. */
static const double dgemm_share_of_peak = 0.75, sustained_share = 0.9;

/* Memory has fallen behind arithmetic. This follows the triads of GPUs from the K20X to the H100, to within
 * 45 %. */
static double guessed_bandwidth(double dgemm_rate) {
    return fmin(dgemm_rate * FC_BYTES_PER_FLOP, 220e9 * pow(dgemm_rate / 1e12, 2.0 / 3));
}

/* A bandwidth that is only guessed puts no roof on DGEMM. */
static void derive_bandwidths(fc_config *group, fc_accelerator *accelerator) {
    fc_kernel_speed *dgemm = &accelerator->kernels[FC_DGEMM_SLOT];
    bool is_known = accelerator->memory_bandwidth > 0 || accelerator->sustained_bandwidth > 0;
    if (dgemm->bandwidth == 0 && !is_known)
        dgemm->bandwidth = INFINITY;
    fc_derive(group, "memory_bandwidth", FC_BANDWIDTH, &accelerator->memory_bandwidth,
              is_known ? MIN(accelerator->sustained_bandwidth / sustained_share, FC_FASTEST)
                       : guessed_bandwidth(dgemm->rate),
              is_known ? "sustained_bandwidth is taken as 90 % of it" : "a guess from DGEMM's rate");
    fc_derive(group, "sustained_bandwidth", FC_BANDWIDTH, &accelerator->sustained_bandwidth,
              accelerator->memory_bandwidth * (is_known ? sustained_share : 1),
              is_known ? "90 % of memory_bandwidth" : "as memory_bandwidth");
}

/* A GPU of today needs a large call to fill it: the shipped ones have halves of 128 at 50 Tflop/s. Older and
 * imagined devices differ too much for a guess. */
static void derive_shape(fc_config *group, fc_accelerator *accelerator) {
    const double least_rate = 2e12;
    fc_kernel_speed *speed = &accelerator->kernels[FC_DGEMM_SLOT];
    fc_config *dgemm = fc_config_get(fc_config_get(group, "kernels"), "dgemm");
    if (speed->rate < least_rate || !fc_needs_shape(dgemm))
        return;
    const char *note = "typical of GPUs of this rate";
    double side = round(128 * sqrt(fmin(speed->rate / 50e12, 4)));
    fc_derive(dgemm, "half_m", FC_NUMBER, &speed->half_m, side, note);
    fc_derive(dgemm, "half_n", FC_NUMBER, &speed->half_n, side, note);
    fc_derive(dgemm, "half_k", FC_NUMBER, &speed->half_k, round(side / 4), note);
}

static void derive_speeds(fc_config *group, fc_accelerator *accelerator) {
    derive_shape(group, accelerator);
    derive_bandwidths(group, accelerator);
    fc_derive(group, "vector_peak", FC_FLOP_RATE, &accelerator->vector_peak, accelerator->peak, "as peak");
    fc_derive(group, "single_peak", FC_FLOP_RATE, &accelerator->single_peak,
              MIN(2 * accelerator->peak, FC_FASTEST), "twice the peak");
    double dgemm_rate = accelerator->kernels[FC_DGEMM_SLOT].rate;
    for (int slot = 0; slot < accelerator->kernel_table->count; slot++) {
        const fc_kernel *kernel = accelerator->kernel_table->kernels[slot];
        fc_kernel_speed *speed = &accelerator->kernels[slot];
        double roof = kernel->single   ? accelerator->single_peak
                      : kernel->matrix ? dgemm_rate
                                       : MIN(dgemm_rate, accelerator->vector_peak);
        speed->of_accelerator = true;
        if (speed->rate == 0)
            speed->rate = FC_ACCELERATOR_SHARE_OF_DGEMM * roof;
        if (speed->bandwidth == 0)
            speed->bandwidth = accelerator->sustained_bandwidth;
    }
}

static bool read_link(fc_config *group, fc_accelerator *accelerator, GError **error) {
    if (accelerator->host_memory == FC_ONE_POOL) {
        fc_config *link = fc_config_group(group, "link", error);
        if (!link)
            return false;
        const fc_config *bandwidth = fc_config_get(link, "bandwidth");
        const fc_config *pool = fc_config_get(group, "host_memory");
        if (bandwidth && bandwidth->inherited && !pool->inherited && !pool->derived)
            fc_config_free(fc_config_take(link, "bandwidth"));
        fc_config_assume(link, "bandwidth", "1e18 B/s", "nothing is copied within one pool of memory");
    }
    if (!fc_config_get(group, "link"))
        return fc_refuse(
            error, group->where,
            "'link' is missing; add the link to the host, as link = { bandwidth = \"8 GB/s\"; }");
    accelerator->link_sharers = 1;
    bool valid = fc_settings_bind(fc_config_get(group, "link"), link_settings, accelerator, error);
    accelerator->link_sharers = MIN(accelerator->link_sharers, MAX(accelerator->count, 1));
    return valid;
}

bool fc_accelerator_read(fc_config *group, const fc_kernel_table *kernels, fc_accelerator *accelerator,
                         GError **error) {
    accelerator->kernel_table = kernels;
    accelerator->kernels = fc_speeds_new(kernels);
    accelerator->instance = (fc_instance){1, 1, 1};
    if (!group)
        return true;
    if (!fc_settings_known(
            group, (const fc_setting *const[]){accelerator_settings, fc_scheduler_settings, NULL}, error) ||
        !fc_settings_read(group, accelerator_settings, accelerator, error) ||
        !fc_scheduler_read(group, &accelerator->scheduler, error) ||
        !fc_power_read(group, &accelerator->power, error) || !read_link(group, accelerator, error) ||
        !fc_kernels_read(group, kernels, accelerator->kernels, &accelerator->peak, dgemm_share_of_peak,
                         error))
        return false;
    derive_speeds(group, accelerator);
    return fc_accelerator_paths_read(group, accelerator, error) && fc_mig_apply(group, accelerator, error);
}

void fc_accelerator_clear(fc_accelerator *accelerator) {
    g_free(accelerator->kernels);
    g_free(accelerator->fabric.pairs);
    g_free(accelerator->fabric.next);
}
