/* Reading a node type, and deriving what its file leaves out from what it gives. */
#include "base/units.h"
#include "platform/readers.h"

#include <math.h>

#define NODE(field) offsetof(fc_node_type, field)
static const fc_setting node_settings[] = {
    {"count", FC_COUNT, NODE(count), FC_REQUIRED, 0, FC_MAX_NODES, "how many such nodes there are", NULL},
    {"cores", FC_COUNT, NODE(cores), FC_REQUIRED, 1, 65536, "the cores of a node", NULL},
    {"sockets", FC_COUNT, NODE(sockets), "1", 1, 1024, "the sockets of a node", NULL},
    {"memory", FC_BYTES, NODE(memory_bytes), FC_REQUIRED, 0x1p20, 0x1p50, "the memory of a node", NULL},
    {"peak", FC_FLOP_RATE, NODE(peak), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST, "a core's peak", NULL},
    {"memory_bandwidth", FC_BANDWIDTH, NODE(memory_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "a socket's memory bandwidth", NULL},
    {"core_bandwidth", FC_BANDWIDTH, NODE(core_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "what one core gets of it", NULL},
    {"bandwidth", FC_BANDWIDTH, NODE(link_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "a rail of the node's link", NULL},
    {"drift", FC_NUMBER, NODE(drift), FC_OPTIONAL, 0, 1, "how its speed varies from run to run", NULL},
    {"alone_rate", FC_NUMBER, NODE(alone_rate), FC_OPTIONAL, 0.1, 1e3,
     "a lone core's rate over a full node's", NULL},
    {"alone_bandwidth", FC_NUMBER, NODE(alone_bandwidth), FC_OPTIONAL, 0.1, 1e3,
     "the same for its memory traffic", NULL},
    {"kernels", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the kernels' speeds", NULL},
    {"power", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "what a node draws, without its accelerators", NULL},
    {"accelerator", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the node's accelerators", NULL},
    {"within", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "HLogGP within a node", NULL},
    {"like", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "an earlier type to start from", NULL},
    {0},
};

#define SPEED(field) offsetof(fc_kernel_speed, field)
static const fc_setting arithmetic_settings[] = {
    {"rate", FC_FLOP_RATE, SPEED(rate), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST, "the rate on a large call",
     NULL},
    {"half_m", FC_NUMBER, SPEED(half_m), FC_OPTIONAL, 0, 1e6, "the m that halves it", NULL},
    {"half_n", FC_NUMBER, SPEED(half_n), FC_OPTIONAL, 0, 1e6, "the n that halves it", NULL},
    {"half_k", FC_NUMBER, SPEED(half_k), FC_OPTIONAL, 0, 1e6, "the k that halves it", NULL},
    {0},
};
static const fc_setting movement_settings[] = {
    {"bandwidth", FC_BANDWIDTH, SPEED(bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST, "its memory traffic",
     NULL},
    {"overhead", FC_SECONDS, SPEED(overhead_s), FC_OPTIONAL, 0, FC_LONGEST_S, "the cost of a call", NULL},
    {"variation", FC_NUMBER, SPEED(variation), FC_OPTIONAL, 0, 1, "its standard deviation over its mean",
     NULL},
    {"cache", FC_BYTES, SPEED(cache_bytes), FC_OPTIONAL, 0, 0x1p50, "the most that a cached call moves",
     NULL},
    {"cache_gain", FC_NUMBER, SPEED(cache_gain), FC_OPTIONAL, 1, 1e3, "how many times faster such a call is",
     NULL},
    {0},
};

#define DEVICE(field) offsetof(fc_accelerator, field)
static const fc_setting accelerator_settings[] = {
    {"count", FC_COUNT, DEVICE(count), "1", 0, FC_MAX_ACCELERATORS, "how many a node has", NULL},
    {"peak", FC_FLOP_RATE, DEVICE(peak), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST, "the peak of one", NULL},
    {"memory", FC_BYTES, DEVICE(memory_bytes), FC_REQUIRED, 0x1p20, 0x1p50, "the memory of one", NULL},
    {"memory_bandwidth", FC_BANDWIDTH, DEVICE(memory_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "that of its memory", NULL},
    {"driver_cores", FC_COUNT, DEVICE(driver_cores), "0", 0, 65536, "host cores spent on driving one", NULL},
    {"power", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "what one draws", NULL},
    {"link", FC_OTHER, 0, FC_REQUIRED, 0, 0, "the link to the host, as link = { bandwidth = \"8 GB/s\"; }",
     NULL},
    {"kernels", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the kernels' speeds", NULL},
    {0},
};
static const char *const duplex_names[] = {"half", "full", NULL};
static const fc_setting link_settings[] = {
    {"bandwidth", FC_BANDWIDTH, DEVICE(link_bandwidth), FC_REQUIRED, FC_SLOWEST, FC_FASTEST,
     "the link's bandwidth in one direction", NULL},
    {"latency", FC_SECONDS, DEVICE(link_latency_s), "10 us", 0, FC_LONGEST_S, "the cost of a transfer", NULL},
    {"duplex", FC_CHOICE, DEVICE(link_duplex), "full", 0, 0, "whether both directions run at once",
     duplex_names},
    {0},
};

/* Typical of tuned libraries. Each figure that rests on one of these is marked as assumed. */
static const double dgemm_share_of_peak = 0.9;

static const double bytes_per_flop = 0.2;

/* Sets a figure that is still zero, and records it as assumed. */
static void derive(fc_config *group, const char *key, fc_type type, double *field, double value,
                   const char *note) {
    if (*field > 0)
        return;
    *field = value;
    fc_config_assume(group, key, fc_quantity(value, type).text, note);
}

static bool read_speed(fc_config *group, const fc_kernel *kernel, fc_kernel_speed *speed, GError **error) {
    const fc_setting *tables[] = {movement_settings, kernel->flops ? arithmetic_settings : NULL, NULL};
    return fc_settings_known(group, tables, error) &&
           fc_settings_read(group, movement_settings, speed, error) &&
           fc_settings_read(group, arithmetic_settings, speed, error);
}

/* Reads the speeds of `kernels`, whose first is DGEMM. Its rate and the peak each follow from the other. */
static bool read_kernels(fc_config *owner, const fc_kernel *const *kernels, fc_kernel_speed *speeds,
                         double *peak, GError **error) {
    fc_setting names[FC_MAX_KERNELS] = {{0}};
    for (int slot = 0; kernels[slot]; slot++)
        names[slot].key = kernels[slot]->name;
    fc_config *group = fc_config_group(owner, "kernels", error);
    if (!group || !fc_settings_known(group, (const fc_setting *const[]){names, NULL}, error))
        return false;
    for (int slot = 0; kernels[slot]; slot++) {
        fc_config *entry = fc_config_get(group, kernels[slot]->name);
        if (entry && !read_speed(entry, kernels[slot], &speeds[slot], error))
            return false;
    }
    fc_config *dgemm = fc_config_group(group, "dgemm", error);
    if (*peak == 0 && speeds[0].rate == 0)
        return fc_refuse(error, owner->where, "%s: no speed is given; expected 'peak' or kernels.dgemm.rate",
                         owner->name);
    derive(dgemm, "rate", FC_FLOP_RATE, &speeds[0].rate, *peak * dgemm_share_of_peak, "90 % of peak");
    derive(owner, "peak", FC_FLOP_RATE, peak, speeds[0].rate / dgemm_share_of_peak, "DGEMM is 90 % of it");
    return true;
}

static bool read_processor(fc_config *group, fc_node_type *type, GError **error) {
    if (type->sockets > type->cores)
        return fc_refuse(error, fc_config_get(group, "sockets")->where,
                         "more sockets than cores; 'cores' counts those of the whole node");
    if (!read_kernels(group, fc_kernels, type->kernels, &type->peak, error))
        return false;
    double dgemm_rate = type->kernels[fc_kernel_slot(&fc_dgemm)].rate;
    double socket_cores = (double)type->cores / (double)type->sockets;
    derive(group, "memory_bandwidth", FC_BANDWIDTH, &type->memory_bandwidth,
           socket_cores * (type->core_bandwidth > 0 ? type->core_bandwidth : dgemm_rate * bytes_per_flop),
           type->core_bandwidth > 0 ? "the sum of its cores'" : "0.2 bytes for each flop of DGEMM");
    derive(group, "core_bandwidth", FC_BANDWIDTH, &type->core_bandwidth,
           type->memory_bandwidth / socket_cores, "an even share of the socket's");
    derive(fc_config_group(fc_config_get(group, "kernels"), "dtrsm", error), "rate", FC_FLOP_RATE,
           &type->kernels[fc_kernel_slot(&fc_dtrsm)].rate, dgemm_rate * FC_DTRSM_SHARE_OF_DGEMM,
           "70 % of DGEMM");
    for (int slot = 0; fc_kernels[slot]; slot++) {
        fc_kernel_speed *speed = &type->kernels[slot];
        speed->rate = speed->rate > 0 ? speed->rate : dgemm_rate;
        speed->bandwidth = speed->bandwidth > 0 ? speed->bandwidth : type->core_bandwidth;
    }
    return true;
}

static bool read_accelerator(fc_config *group, fc_accelerator *accelerator, GError **error) {
    if (!group)
        return true;
    if (!fc_settings_bind(group, accelerator_settings, accelerator, error) ||
        !fc_power_read(group, &accelerator->power, error) ||
        !fc_settings_bind(fc_config_get(group, "link"), link_settings, accelerator, error) ||
        !read_kernels(group, (const fc_kernel *const[]){&fc_dgemm, NULL}, &accelerator->dgemm,
                      &accelerator->peak, error))
        return false;
    if (accelerator->dgemm.bandwidth == 0)
        accelerator->dgemm.bandwidth =
            accelerator->memory_bandwidth > 0 ? accelerator->memory_bandwidth : INFINITY;
    derive(group, "memory_bandwidth", FC_BANDWIDTH, &accelerator->memory_bandwidth,
           accelerator->dgemm.rate * bytes_per_flop, "0.2 bytes for each flop of DGEMM");
    return true;
}

static bool read_within(fc_config *group, fc_node_type *type, GError **error) {
    static const fc_setting own[] = {{"bandwidth", FC_BANDWIDTH, NODE(inner_bandwidth), FC_OPTIONAL,
                                      FC_SLOWEST, FC_FASTEST, "of all messages together", NULL},
                                     {0}};
    if (!group ||
        !fc_settings_known(group, (const fc_setting *const[]){own, fc_port_settings, fc_wire_settings, NULL},
                           error) ||
        !fc_settings_read(group, own, type, error))
        return false;
    derive(group, "bandwidth", FC_BANDWIDTH, &type->inner_bandwidth,
           (double)type->sockets * type->memory_bandwidth / 2, "each byte is read and written");
    fc_config_assume(group, "L", "0.5 us", "default");
    fc_config_assume(group, "G", fc_quantity(type->core_bandwidth / 2, FC_BANDWIDTH).text,
                     "one core reads and writes each byte");
    fc_config_assume(group, "rendezvous", "4 KiB", "default");
    return fc_port_read(group, &type->inner_port, error) && fc_wire_read(group, &type->inner_wire, error);
}

bool fc_node_type_read(fc_config *group, const fc_network *network, fc_node_type *type, GError **error) {
    *type = (fc_node_type){.name = group->name,
                           .alone_rate = 1,
                           .alone_bandwidth = 1,
                           .link_bandwidth = network->bandwidth,
                           .port = network->port};
    return fc_settings_known(group, (const fc_setting *const[]){node_settings, fc_port_settings, NULL},
                             error) &&
           fc_settings_read(group, node_settings, type, error) && fc_port_read(group, &type->port, error) &&
           read_processor(group, type, error) && fc_power_read(group, &type->power, error) &&
           read_accelerator(fc_config_get(group, "accelerator"), &type->accelerator, error) &&
           read_within(fc_config_group(group, "within", error), type, error);
}
