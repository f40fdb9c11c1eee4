/* Reading a node type, and deriving what its file leaves out from what it gives. */
#include "base/units.h"
#include "platform/follow.h"

#include <math.h>

#define NODE(field) offsetof(fc_node_type, field)
static const fc_setting node_settings[] = {
    {"count", FC_COUNT, NODE(count), FC_REQUIRED, 0, FC_MAX_NODES, "the number of nodes of this type", NULL},
    {"cores", FC_COUNT, NODE(cores), FC_REQUIRED, 1, 65536, "the cores of a node", NULL},
    {"sockets", FC_COUNT, NODE(sockets), "1", 1, 1024, "the sockets of a node", NULL},
    {"socket_order", FC_CHOICE, NODE(socket_order), FC_OPTIONAL, 0, 0,
     "whether the launcher deals ranks to the sockets in turn, or fills one after another",
     (const char *const[]){"cyclic", "block", NULL}},
    {"memory", FC_BYTES, NODE(memory_bytes), FC_REQUIRED, 0x1p20, 0x1p50, "the memory of a node", NULL},
    {"peak", FC_FLOP_RATE, NODE(peak), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST, "a core's peak", NULL},
    {"memory_bandwidth", FC_BANDWIDTH, NODE(memory_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "a socket's memory bandwidth", NULL},
    {"core_bandwidth", FC_BANDWIDTH, NODE(core_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "the memory bandwidth that one core gets", NULL},
    {"bandwidth", FC_BANDWIDTH, NODE(link_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "the bandwidth of one rail of the node's link", NULL},
    {"drift", FC_NUMBER, NODE(drift), FC_OPTIONAL, 0, 1,
     "how much a node's speed varies from run to run, as standard deviation / mean", NULL},
    {"alone_rate", FC_NUMBER, NODE(alone_rate), FC_OPTIONAL, 0.1, 1e3,
     "how many times faster a core computes when the other cores are idle", NULL},
    {"alone_bandwidth", FC_NUMBER, NODE(alone_bandwidth), FC_OPTIONAL, 0.1, 1e3,
     "how many times faster a core moves data when the other cores are idle", NULL},
    {"kernels", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the kernels' speeds", NULL},
    {"own_kernels", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the speeds of plug-ins' kernels", NULL},
    {"coupling", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "the coupling coefficients of the stages of a workload's loop", NULL},
    {"power", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "a node's power draw, without its accelerators", NULL},
    {"accelerator", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the node's accelerators", NULL},
    {"within", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "HLogGP parameters for messages within a node", NULL},
    {"module", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "the module that these nodes are in; by default the module with the type's name", NULL},
    {"hosts_like", FC_OTHER, 0, FC_OPTIONAL, 0, 0,
     "a host of the network's XML file; these nodes are on hosts that equal it", NULL},
    {"like", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "an earlier node type to start from", NULL},
    {0},
};

/* Typical of tuned libraries. */
static const double dgemm_share_of_peak = 0.9;

/* A lone core is bound by the misses that it can have in flight, and not by the socket. Measured triads of
 * six server processors (RRZE's kerncraft) run from 10 GB/s on a socket of 66 GB/s to 22 GB/s; the square
 * root follows that trend. */
static double lone_core_bandwidth(double socket_bandwidth) {
    return fmin(CLAMP(1.25e9 * sqrt(socket_bandwidth / 1e9), 10e9, 30e9), socket_bandwidth / 2);
}

static double half_of_lone_core(const fc_node_type *type) {
    return fmin(type->core_bandwidth * type->alone_bandwidth / 2, FC_FASTEST);
}

/* A BLAS packs both factors before it multiplies. Packing A reads and writes each element, which costs a thin
 * call as much as half_n more columns. B is transposed too, at twice that cost. C crosses the memory bus once
 * for every k, and the multiplication hides a part of that. */
static void derive_shape(fc_config *dgemm, fc_node_type *type) {
    const double most_columns = 64, exposed = 0.75;
    fc_kernel_speed *speed = &type->kernels[FC_DGEMM_SLOT];
    double columns = round(fmin(sizeof(double) * speed->rate / type->core_bandwidth, most_columns));
    const char *note = "packing at core_bandwidth";
    if (fc_needs_shape(dgemm)) {
        fc_derive(dgemm, "half_m", FC_NUMBER, &speed->half_m, 2 * columns, note);
        fc_derive(dgemm, "half_n", FC_NUMBER, &speed->half_n, columns, note);
        fc_derive(dgemm, "half_k", FC_NUMBER, &speed->half_k, exposed * columns, note);
    }
    const fc_config *half_n = fc_config_get(dgemm, "half_n"); /* which calibrate may have written down */
    speed->shape_is_traffic = half_n && g_strcmp0(half_n->note, note) == 0;
}

static bool read_processor(fc_config *group, fc_node_type *type, GError **error) {
    if (type->sockets > type->cores)
        return fc_refuse(error, fc_config_get(group, "sockets")->where,
                         "more sockets than cores; 'cores' counts the cores of the whole node");
    if (!fc_kernels_read(group, type->kernel_table, type->kernels, &type->peak, dgemm_share_of_peak, error))
        return false;
    double dgemm_rate = type->kernels[FC_DGEMM_SLOT].rate;
    double socket_cores = (double)type->cores / (double)type->sockets;
    fc_derive(group, "memory_bandwidth", FC_BANDWIDTH, &type->memory_bandwidth,
              socket_cores *
                  (type->core_bandwidth > 0 ? type->core_bandwidth : dgemm_rate * FC_BYTES_PER_FLOP),
              type->core_bandwidth > 0 ? "the sum of the cores' core_bandwidth"
                                       : "0.2 bytes for each flop of DGEMM");
    double even_share = type->memory_bandwidth / socket_cores;
    if (type->core_bandwidth == 0)
        fc_derive(group, "alone_bandwidth", FC_NUMBER, &type->alone_bandwidth,
                  CLAMP(lone_core_bandwidth(type->memory_bandwidth) / even_share, 1, 1e3),
                  "a lone core draws 10 to 30 GB/s, and at most half of its socket's bandwidth");
    type->alone_bandwidth = type->alone_bandwidth > 0 ? type->alone_bandwidth : 1;
    fc_derive(group, "core_bandwidth", FC_BANDWIDTH, &type->core_bandwidth, even_share,
              "an even share of the socket's memory_bandwidth");
    fc_config *kernels = fc_config_get(group, "kernels");
    derive_shape(fc_config_get(kernels, "dgemm"), type);
    fc_derive(fc_config_group(kernels, type->kernel_table->kernels[FC_TOUCH_SLOT]->name, NULL), "bandwidth",
              FC_BANDWIDTH, &type->kernels[FC_TOUCH_SLOT].bandwidth, half_of_lone_core(type),
              "huge pages, which the system clears at half of a lone core's bandwidth");
    for (int slot = 0; slot < type->kernel_table->count; slot++) {
        double share = type->kernel_table->kernels[slot]->share_of_dgemm;
        fc_kernel_speed *speed = &type->kernels[slot];
        if (speed->rate == 0)
            speed->rate = dgemm_rate * (share > 0 ? share : 1);
        speed->bandwidth = speed->bandwidth > 0 ? speed->bandwidth : type->core_bandwidth;
    }
    return true;
}

/* Ring allgathers on full nodes of 16 and of 28 cores a socket (OSU on AlaSKA and CSD3) moved 13 and 23 GB/s
 * each way. */
static double usual_socket_link(const fc_node_type *type, double one_message) {
    return fmin(fmax(0.85e9 * (double)type->cores / (double)type->sockets, one_message), FC_FASTEST);
}

static bool read_within(fc_config *group, fc_node_type *type, GError **error) {
    static const fc_setting own[] = {
        {"bandwidth", FC_BANDWIDTH, NODE(inner_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
         "the total bandwidth of all messages within a node", NULL},
        {"rank_bandwidth", FC_BANDWIDTH, NODE(buffer_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
         "the total bandwidth of all messages that one rank sends within its node", NULL},
        {"between_sockets", FC_BANDWIDTH, NODE(socket_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
         "the total bandwidth of all messages from one socket to the others", NULL},
        {0}};
    if (!group ||
        !fc_settings_known(group, (const fc_setting *const[]){own, fc_port_settings, fc_wire_settings, NULL},
                           error) ||
        !fc_settings_read(group, own, type, error))
        return false;
    if (type->socket_bandwidth > 0 && type->sockets == 1 &&
        fc_config_was_typed(fc_config_get(group, "between_sockets")))
        return fc_refuse(error, fc_config_get(group, "between_sockets")->where,
                         "between_sockets: these nodes have one socket");
    double copied = (double)type->sockets * type->memory_bandwidth / 2;
    const fc_config *stated = fc_config_get(group, "G");
    if (stated && !fc_is_evidence(fc_config_figure(stated)) && fc_stated(group, "G", FC_BYTE_TIME) > copied)
        fc_derive(group, "bandwidth", FC_BANDWIDTH, &type->inner_bandwidth,
                  fmin(fc_stated(group, "G", FC_BYTE_TIME), FC_FASTEST), "the speed of one message (G)");
    fc_derive(group, "bandwidth", FC_BANDWIDTH, &type->inner_bandwidth, copied,
              "half the memory bandwidth, as each byte is read and written");
    fc_config_assume(group, "L", type->sockets > 1 ? "0.75 us" : "0.5 us", "default");
    double lone = half_of_lone_core(type);
    if (!stated && type->alone_bandwidth > 1)
        fc_config_assume(group, "G_loaded", fc_quantity(0.85 * lone, FC_BANDWIDTH).text,
                         "85 % of G, as measured on Dahu");
    fc_config_assume(group, "G", fc_quantity(lone, FC_BANDWIDTH).text,
                     "half of a lone core's bandwidth, as it reads and writes each byte");
    fc_config_assume(group, "rendezvous", "4 KiB", "default");
    if (type->sockets > 1)
        fc_derive(group, "between_sockets", FC_BANDWIDTH, &type->socket_bandwidth,
                  usual_socket_link(type, fc_stated(group, "G", FC_BYTE_TIME)),
                  "0.85 GB/s for each core of a socket, but at least the speed of one message");
    return fc_port_read(group, &type->inner_port, error) && fc_wire_read(group, &type->inner_wire, error);
}

/* A link that is faster than the host's whole memory is no link. With memories that add up to the node's, it
 * describes an APU. */
static bool read_accelerator(fc_config *group, fc_node_type *type, GError **error) {
    double count = MAX(fc_stated(group, "count", FC_COUNT), 1);
    double link = fc_stated(fc_config_get(group, "link"), "bandwidth", FC_BANDWIDTH);
    double own = fc_stated(group, "memory_bandwidth", FC_BANDWIDTH);
    if (group && group->shape == FC_GROUP &&
        count * fc_stated(group, "memory", FC_BYTES) == (double)type->memory_bytes &&
        link > (double)type->sockets * type->memory_bandwidth && own > 0 && link > own / 2)
        fc_config_assume(
            group, "host_memory", "shared",
            "the accelerators' memories add up to the node's, and the link is as fast as a memory");
    return fc_accelerator_read(group, type->kernel_table, &type->accelerator, error);
}

bool fc_node_type_read(fc_config *group, const fc_network *network, const fc_kernel_table *kernels,
                       fc_node_type *type, GError **error) {
    *type = (fc_node_type){.name = group->name,
                           .kernel_table = kernels,
                           .kernels = fc_speeds_new(kernels),
                           .alone_rate = 1,

                           .link_bandwidth = network->bandwidth,
                           .port = network->port};
    return fc_settings_known(group, (const fc_setting *const[]){node_settings, fc_port_settings, NULL},
                             error) &&
           fc_settings_read(group, node_settings, type, error) && fc_port_read(group, &type->port, error) &&
           read_processor(group, type, error) && fc_power_read(group, &type->power, error) &&
           fc_couplings_read(fc_config_get(group, "coupling"), type, error) &&
           read_accelerator(fc_config_get(group, "accelerator"), type, error) &&
           read_within(fc_config_group(group, "within", error), type, error);
}

void fc_node_type_clear(fc_node_type *type) {
    g_clear_pointer(&type->couplings, g_array_unref);
    g_free(type->kernels);
    fc_accelerator_clear(&type->accelerator);
}
