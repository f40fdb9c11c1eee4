/* What SimGrid's XML cannot say about one platform. */
#include "trace/export/xml.h"

static bool costs(const fc_piecewise *function) {
    bool any = false;
    for (int piece = 0; piece < function->count; piece++)
        any = any || function->pieces[piece].value > 0 || function->pieces[piece].per_byte > 0;
    return any;
}

static bool has_gap(const fc_port *port) {
    return costs(&port->gap_s) || costs(&port->node_gap_s);
}

static bool has_pieces(const fc_wire *wire) {
    return wire->byte_s.count > 1 || wire->latency_s.count > 1;
}

/* Each key is listed once. */
static void lose(json_t *losses, bool applies, const char *key, const char *effect) {
    for (size_t i = 0; i < json_array_size(losses); i++)
        applies = applies && !g_str_equal(fc_text_in(json_array_get(losses, i), "key"), key);
    if (applies)
        json_array_append_new(losses, json_pack("{s:s, s:s}", "key", key, "effect", effect));
}

static void of_computing(json_t *losses, const fc_platform *platform, const fc_node_type *type) {
    lose(losses, true, "kernels",
         "A host has one speed, DGEMM's rate. Other kernels, small calls and memory bandwidth are left out.");
    lose(losses, type->accelerator.count > 0, "accelerator",
         "An accelerator is a host with one core, without memory, SMs or streams.");
    lose(losses, type->drift > 0 || fc_states_variation(platform), "variation",
         "Speeds do not vary between calls or runs.");
}

static void of_messages(json_t *losses, const fc_smpi *smpi, int number) {
    const fc_platform *platform = smpi->platform;
    const fc_node_type *type = &platform->types[number];
    const fc_network *network = &platform->modules[type->module];
    int64_t rendezvous = platform->modules[platform->types[smpi->reference].module].wire->rendezvous_bytes;
    const fc_port *inner = &type->inner_port;
    bool shared = type->cores > 1;
    lose(losses, rendezvous > 0, "eager bursts",
         "A rank's eager messages overlap and share their links, while ours leave one after another.");
    lose(losses, network->wire->rendezvous_bytes <= INT32_MAX, "late receives",
         "A rendezvous pays L after its receive is posted, while our header travels before that.");
    lose(losses, has_gap(&type->port) || has_gap(inner), "g", "There is no gap between messages.");
    lose(losses, network->wire->loaded_byte_s.count > 0 || type->inner_wire.loaded_byte_s.count > 0,
         "G_loaded", "Messages run as they do on idle nodes.");
    lose(losses, network->rank_bandwidth > 0 || type->buffer_bandwidth > 0, "rank_bandwidth",
         "One rank may use all of its node's link.");
    lose(losses, type->socket_bandwidth > 0, "between_sockets",
         "Only the whole node limits the messages within it.");
    lose(losses, network->probes > 1, "probes", "The first probe sees a message that has arrived.");
    lose(losses, has_pieces(network->wire) || has_pieces(&type->inner_wire), "pieces",
         platform->network_model == FC_HLOGGP
             ? "All routes depend on a message's size as those between the most numerous nodes do. A slower "
               "piece of G becomes latency, so contention costs such messages more."
             : "The first piece of L and the last piece of G hold for all sizes.");
    lose(losses,
         shared && (smpi->types[number].send || smpi->types[number].receive || costs(&inner->send_s) ||
                    costs(&inner->late_send_s) || costs(&inner->receive_s)),
         "os, or",
         "A host has the same overheads inside a node as between nodes. Latencies make up the difference.");
    lose(losses, network->loaded_latency_s > 0, "L_loaded", "A message has its idle latency under any load.");
    lose(losses,
         network->wire->rendezvous_bytes != rendezvous ||
             (shared && type->inner_wire.rendezvous_bytes != rendezvous),
         "rendezvous", "The size of the most numerous nodes' network holds everywhere, inside a node too.");
    lose(
        losses,
        network->hop_latency_s > 0 ||
            smpi->types[number].latency_s != smpi->types[smpi->reference].latency_s ||
            platform->gateways_count > 0,
        "fair sharing",
        "SimGrid shares a link in proportion to 1 / latency, so messages with longer routes get less of it.");
}

static void of_accelerator_messages(json_t *losses, const fc_platform *platform, const fc_node_type *type) {
    const fc_accelerator *accelerator = &type->accelerator;
    if (accelerator->count == 0 || accelerator->runs != FC_RUNS_ANY)
        return;
    lose(losses, accelerator->count > 1 && accelerator->fabric.topology != FC_NO_FABRIC, "fabric",
         "Nothing joins a node's accelerators but their host links. Ranks of one node exchange messages "
         "through its memory.");
    lose(losses, true, "messages",
         "A message from or to an accelerator's memory costs what a host's does, and crosses no host link.");
    lose(losses, platform->node_count > 1 && platform->modules[type->module].rails > 1, "nics",
         "An accelerator has no rail of its own. All rails of a link count as one wider link.");
}

json_t *fc_xml_losses(const fc_smpi *smpi) {
    const fc_platform *platform = smpi->platform;
    json_t *losses = json_array();
    for (int type = 0; type < platform->type_count; type++)
        if (platform->types[type].count > 0)
            of_computing(losses, platform, &platform->types[type]);
    for (const fc_node *node = platform->nodes; node < platform->nodes + platform->node_count; node++)
        lose(losses, node->speeds && node->speeds->len > 1, "exceptions",
             "A host has the mean speed of its sockets.");
    for (int type = 0; type < platform->type_count; type++) {
        if (platform->types[type].count > 0) {
            of_messages(losses, smpi, type);
            of_accelerator_messages(losses, platform, &platform->types[type]);
        }
    }
    lose(losses, (int)platform->wires->len > platform->module_count, "pairs",
         "Every pair of nodes has its network's L, G and rendezvous.");
    for (int i = 0; i < platform->gateways_count; i++)
        lose(losses, platform->gateways[i].routing == FC_LEAST_BUSY, "least-busy",
             "Gateways are chosen as with block routing.");
    lose(losses, platform->module_count > 2, "modules",
         "The G of a module that a message only passes through does not limit it.");
    return losses;
}
