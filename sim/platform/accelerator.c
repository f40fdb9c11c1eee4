/* Reading a node type's accelerator. */
#include "platform/readers.h"

#include <math.h>

#define DEVICE(field) offsetof(fc_accelerator, field)
static const fc_setting accelerator_settings[] = {
    {"device", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "a platform, such as a shipped GPU, whose accelerator supplies the defaults", NULL},
    {"count", FC_COUNT, DEVICE(count), "1", 0, FC_MAX_ACCELERATORS, "accelerators per node", NULL},
    {"peak", FC_FLOP_RATE, DEVICE(peak), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "one accelerator's peak rate in double precision", NULL},
    {"single_peak", FC_FLOP_RATE, DEVICE(single_peak), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "one accelerator's peak rate in single precision", NULL},
    {"memory", FC_BYTES, DEVICE(memory_bytes), FC_REQUIRED, 0x1p20, 0x1p50, "the memory of one accelerator",
     NULL},
    {"memory_bandwidth", FC_BANDWIDTH, DEVICE(memory_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "one accelerator's memory bandwidth", NULL},
    {"driver_cores", FC_COUNT, DEVICE(driver_cores), "0", 0, 65536,
     "host cores reserved to drive each accelerator", NULL},
    {"power", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "one accelerator's power draw", NULL},
    {"link", FC_OTHER, 0, FC_REQUIRED, 0, 0, "the link to the host, as link = { bandwidth = \"8 GB/s\"; }",
     NULL},
    {"kernels", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the kernels' speeds", NULL},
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

static void derive_speeds(fc_config *group, fc_accelerator *accelerator) {
    fc_kernel_speed *dgemm = &accelerator->kernels[FC_DGEMM_SLOT];
    if (dgemm->bandwidth == 0)
        dgemm->bandwidth = accelerator->memory_bandwidth > 0 ? accelerator->memory_bandwidth : INFINITY;
    fc_derive(group, "memory_bandwidth", FC_BANDWIDTH, &accelerator->memory_bandwidth,
              dgemm->rate * FC_BYTES_PER_FLOP, "0.2 bytes for each flop of DGEMM");
    fc_derive(group, "single_peak", FC_FLOP_RATE, &accelerator->single_peak,
              MIN(2 * accelerator->peak, FC_FASTEST), "twice the peak");
    for (int slot = 0; slot < accelerator->kernel_table->count; slot++) {
        fc_kernel_speed *speed = &accelerator->kernels[slot];
        if (speed->rate == 0)
            speed->rate =
                FC_ACCELERATOR_SHARE_OF_DGEMM *
                (accelerator->kernel_table->kernels[slot]->single ? accelerator->single_peak : dgemm->rate);
        if (speed->bandwidth == 0)
            speed->bandwidth = accelerator->memory_bandwidth;
    }
}

bool fc_accelerator_read(fc_config *group, const fc_kernel_table *kernels, fc_accelerator *accelerator,
                         GError **error) {
    accelerator->kernel_table = kernels;
    accelerator->kernels = g_new0(fc_kernel_speed, (size_t)kernels->count);
    if (!group)
        return true;
    accelerator->link_sharers = 1;
    if (!fc_settings_known(
            group, (const fc_setting *const[]){accelerator_settings, fc_scheduler_settings, NULL}, error) ||
        !fc_settings_read(group, accelerator_settings, accelerator, error) ||
        !fc_scheduler_read(group, &accelerator->scheduler, error) ||
        !fc_power_read(group, &accelerator->power, error) ||
        !fc_settings_bind(fc_config_get(group, "link"), link_settings, accelerator, error) ||
        !fc_kernels_read(group, kernels, accelerator->kernels, &accelerator->peak, error))
        return false;
    accelerator->link_sharers = MIN(accelerator->link_sharers, MAX(accelerator->count, 1));
    derive_speeds(group, accelerator);
    return true;
}
