/* HLogGP between accelerators' memories: `messages` from node to node, and `fabric` within one. A table is
 * the whole time of a message, so its figures replace all that the path would otherwise take from the hosts.
 */
#include "base/units.h"
#include "platform/changes.h"
#include "validate/calibrate/fit/link_draft.h"

#include <math.h>

/* Beyond the rounding of a figure in a file. */
static bool exceeds(double measured, double limit) {
    return measured > 1.002 * limit;
}

static void write_link(fc_config *group, const fc_port *port, const fc_link_fit *link) {
    fc_basis in_latency = {FC_ASSUMED, "counted as part of L"};
    fc_draft_wire(group, link);
    fc_draft_port(group, port, link);
    if (link->pair_capacity == 0)
        return;
    for (const char *const *key = (const char *const[]){"os", "os_late", "or", NULL}; *key; key++)
        fc_draft_text(group, *key, "0 s", in_latency);
    if (port->gap_s.count == 0)
        fc_draft_text(group, "g", "0 s", fc_unknown_basis);
}

/* A NIC carries at least what its GPU was seen to send. Messages between hosts keep their speed. */
static void widen_rail(fc_draft *draft, const fc_platform *platform, const fc_link_fit *link, double needed) {
    const fc_node_type *type = fc_draft_type(platform, draft->chosen);
    const fc_network *network = &platform->modules[type->module];
    const fc_config *own = fc_module_group(draft->settings, type->module);
    const fc_config *wire = fc_config_get(own, "G");
    g_autoptr(fc_config) change = fc_config_new(FC_GROUP, NULL, NULL);
    fc_config *changes = network->name ? fc_draft_group(fc_draft_group(change, "modules"), network->name)
                                       : fc_draft_group(change, "network");
    fc_draft_quantity(changes, "bandwidth", network->bandwidth * needed / type->link_bandwidth, FC_BANDWIDTH,
                      fc_link_basis(link));
    if (wire)
        g_ptr_array_add(changes->children, fc_config_copy(wire));
    else
        fc_draft_quantity(changes, "G", type->link_bandwidth, FC_BANDWIDTH,
                          (fc_basis){FC_ASSUMED, "as before the rail was widened for the GPUs"});
    fc_platform_overlay(draft->settings, change, draft->evidence->known);
    fc_note(
        draft->notes,
        "A rail's bandwidth, %s, is below the %s that a GPU sent, and is raised to that. A message between "
        "hosts keeps its speed.",
        fc_quantity(type->link_bandwidth, FC_BANDWIDTH).text, fc_quantity(needed, FC_BANDWIDTH).text);
}

/* Returns what an exchange carries in both directions together. */
static double make_way_between(fc_draft *draft, const fc_platform *platform, const fc_link_fit *link,
                               double node_capacity, fc_config *messages) {
    const fc_node_type *type = fc_draft_type(platform, draft->chosen);
    const fc_network *network = &platform->modules[type->module];
    double rail = fmax(link->pair_capacity, node_capacity / (double)network->rails);
    if (!link->only_short && exceeds(rail, type->link_bandwidth))
        widen_rail(draft, platform, link, rail);
    if (type->accelerator.messages.path == FC_STAGED_PATH &&
        exceeds(link->capacity, type->accelerator.link_bandwidth))
        fc_draft_text(messages, "path", "direct",
                      (fc_basis){FC_ASSUMED, "the messages are faster than the link to the host"});
    return (network->both_ways > 0 ? network->both_ways : 2) * fmax(rail, type->link_bandwidth);
}

/* The table is taken to be of the first two GPUs, as `pingpong` is. */
static double make_way_within(fc_draft *draft, const fc_accelerator *before, const fc_link_fit *link) {
    double path = fc_fabric_bandwidth(before, 0, 1);
    if (path > 0 && !exceeds(link->capacity, path))
        return 2 * path;
    g_autoptr(fc_config) change = fc_config_new(FC_GROUP, NULL, NULL);
    fc_config *fabric = change;
    for (const char *const *key =
             (const char *const[]){"nodes", draft->chosen->name, "accelerator", "fabric", NULL};
         *key; key++)
        fabric = fc_draft_group(fabric, *key);
    fc_draft_quantity(fabric, "bandwidth", link->capacity * (path > 0 ? before->fabric.bandwidth / path : 1),
                      FC_BANDWIDTH, fc_link_basis(link));
    if (path > 0) {
        fc_note(draft->notes,
                "The fabric's %s between two GPUs is below the %s that they sent, and is raised.",
                fc_quantity(path, FC_BANDWIDTH).text, fc_quantity(link->capacity, FC_BANDWIDTH).text);
    } else {
        fc_config_free(
            fc_config_take(fc_draft_group(fc_draft_group(draft->chosen, "accelerator"), "fabric"), "pairs"));
        fc_draft_text(fabric, "topology", "switched", fc_unknown_basis);
        fc_note(draft->undetermined, "The fabric's topology: a switch is assumed. nvbandwidth shows it.");
    }
    fc_platform_overlay(draft->settings, change, draft->evidence->known);
    return 2 * link->capacity;
}

/* What the path gives now, for the sizes that a table does not reach. */
static double usual_capacity(const fc_node_type *type, bool within) {
    const fc_accelerator *accelerator = &type->accelerator;
    double fabric = fc_fabric_bandwidth(accelerator, 0, 1);
    if (within)
        return fabric > 0 ? fabric : fmin(accelerator->link_bandwidth, accelerator->sustained_bandwidth / 2);
    return fmin(type->link_bandwidth,
                accelerator->messages.path == FC_STAGED_PATH ? accelerator->link_bandwidth : INFINITY);
}

static void fit_link(fc_draft *draft, const fc_platform *platform, const fc_link_evidence *evidence) {
    const fc_node_type *type = fc_draft_type(platform, draft->chosen);
    const fc_accelerator *before = &type->accelerator;
    bool within = evidence->reach == FC_WITHIN;
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(fc_link_fit));
    g_array_set_clear_func(links, fc_link_fit_clear);
    fc_link_fit *link = &g_array_index(g_array_set_size(links, 1), fc_link_fit, 0);
    fc_link_fit_init(link, evidence);
    if (link->pair_capacity == 0 && (within || link->capacity == 0)) {
        fc_note(draft->undetermined, "Messages between GPUs: %s does not time one pair's.", evidence->source);
        return;
    }
    /* Other pairs use other NICs, so their total says nothing of one message. */
    double node_capacity = link->capacity;
    link->capacity = link->only_short || link->pair_capacity == 0
                         ? fmax(link->pair_capacity, usual_capacity(type, within))
                         : link->pair_capacity;
    link->wire.rendezvous_bytes =
        within ? (before->fabric.bandwidth > 0 ? before->fabric.wire : type->inner_wire).rendezvous_bytes
        : before->messages.wire.rendezvous_bytes >= 0
            ? before->messages.wire.rendezvous_bytes
            : platform->modules[type->module].wire->rendezvous_bytes;
    fc_port port = {0};
    fc_fit_links(links, &port, 1);
    fc_config *group =
        fc_draft_group(fc_draft_group(draft->chosen, "accelerator"), within ? "fabric" : "messages");
    double together = within ? make_way_within(draft, before, link)
                             : make_way_between(draft, platform, link, node_capacity, group);
    write_link(group, &port, link);
    if (within && before->fabric.bandwidth == 0)
        fc_draft_quantity(group, "rendezvous", (double)link->wire.rendezvous_bytes, FC_BYTES,
                          (fc_basis){FC_ASSUMED, "as between the node's cores"});
    fc_draft_report_link(draft, link, &port, together,
                         within ? "between a node's GPUs" : "between GPUs of two nodes");
}

/* The fabric comes first, since having one decides the usual path to the network. */
bool fc_fit_gpu_messages(fc_draft *draft, GError **error) {
    for (fc_reach reach = FC_WITHIN; reach >= FC_BETWEEN; reach--) {
        FC_EACH_POINTER (const fc_link_evidence, evidence, draft->evidence->links) {
            if (!evidence->on_gpus || evidence->reach != reach)
                continue;
            g_autoptr(fc_platform) platform = fc_draft_platform(draft, error);
            if (!platform)
                return false;
            fit_link(draft, platform, evidence);
        }
    }
    return true;
}
