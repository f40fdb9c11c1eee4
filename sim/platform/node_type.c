/* Reading a node type, and deriving what its file leaves out from what it gives. */
#include "base/units.h"
#include "platform/follow.h"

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
    {"own_kernels", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "those of plug-ins", NULL},
    {"coupling", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "how the stages of a loop help or hinder each other", NULL},
    {"power", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "what a node draws, without its accelerators", NULL},
    {"accelerator", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the node's accelerators", NULL},
    {"within", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "HLogGP within a node", NULL},
    {"module", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "its module, unless that has its name", NULL},
    {"like", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "an earlier type to start from", NULL},
    {0},
};

static bool read_processor(fc_config *group, fc_node_type *type, GError **error) {
    if (type->sockets > type->cores)
        return fc_refuse(error, fc_config_get(group, "sockets")->where,
                         "more sockets than cores; 'cores' counts those of the whole node");
    if (!fc_kernels_read(group, type->kernel_table, type->kernels, &type->peak, error))
        return false;
    double dgemm_rate = type->kernels[FC_DGEMM_SLOT].rate;
    double socket_cores = (double)type->cores / (double)type->sockets;
    fc_derive(group, "memory_bandwidth", FC_BANDWIDTH, &type->memory_bandwidth,
              socket_cores *
                  (type->core_bandwidth > 0 ? type->core_bandwidth : dgemm_rate * FC_BYTES_PER_FLOP),
              type->core_bandwidth > 0 ? "the sum of its cores'" : "0.2 bytes for each flop of DGEMM");
    fc_derive(group, "core_bandwidth", FC_BANDWIDTH, &type->core_bandwidth,
              type->memory_bandwidth / socket_cores, "an even share of the socket's");
    for (int slot = 0; slot < type->kernel_table->count; slot++) {
        double share = type->kernel_table->kernels[slot]->share_of_dgemm;
        fc_kernel_speed *speed = &type->kernels[slot];
        if (speed->rate == 0)
            speed->rate = dgemm_rate * (share > 0 ? share : 1);
        speed->bandwidth = speed->bandwidth > 0 ? speed->bandwidth : type->core_bandwidth;
    }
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
    double copied = (double)type->sockets * type->memory_bandwidth / 2;
    const fc_config *stated = fc_config_get(group, "G");
    if (stated && !fc_is_evidence(fc_config_figure(stated)) && fc_stated(group, "G", FC_BYTE_TIME) > copied)
        fc_derive(group, "bandwidth", FC_BANDWIDTH, &type->inner_bandwidth,
                  fmin(fc_stated(group, "G", FC_BYTE_TIME), FC_FASTEST), "that of one message");
    fc_derive(group, "bandwidth", FC_BANDWIDTH, &type->inner_bandwidth, copied,
              "each byte is read and written");
    fc_config_assume(group, "L", "0.5 us", "default");
    fc_config_assume(group, "G", fc_quantity(type->core_bandwidth / 2, FC_BANDWIDTH).text,
                     "one core reads and writes each byte");
    fc_config_assume(group, "rendezvous", "4 KiB", "default");
    return fc_port_read(group, &type->inner_port, error) && fc_wire_read(group, &type->inner_wire, error);
}

bool fc_node_type_read(fc_config *group, const fc_network *network, const fc_kernel_table *kernels,
                       fc_node_type *type, GError **error) {
    *type = (fc_node_type){.name = group->name,
                           .kernel_table = kernels,
                           .kernels = g_new0(fc_kernel_speed, (size_t)kernels->count),
                           .alone_rate = 1,
                           .alone_bandwidth = 1,
                           .link_bandwidth = network->bandwidth,
                           .port = network->port};
    return fc_settings_known(group, (const fc_setting *const[]){node_settings, fc_port_settings, NULL},
                             error) &&
           fc_settings_read(group, node_settings, type, error) && fc_port_read(group, &type->port, error) &&
           read_processor(group, type, error) && fc_power_read(group, &type->power, error) &&
           fc_couplings_read(fc_config_get(group, "coupling"), type, error) &&
           fc_accelerator_read(fc_config_get(group, "accelerator"), kernels, &type->accelerator, error) &&
           read_within(fc_config_group(group, "within", error), type, error);
}

void fc_node_type_clear(fc_node_type *type) {
    g_clear_pointer(&type->couplings, g_array_unref);
    g_free(type->kernels);
    g_free(type->accelerator.kernels);
}
