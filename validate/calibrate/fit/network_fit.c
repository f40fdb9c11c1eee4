/* The network and the nodes' memories, as messages between hosts' buffers show them. */
#include "base/statistics.h"
#include "base/units.h"
#include "platform/topology.h"
#include "validate/calibrate/fit/link_draft.h"

#include <math.h>

static const char *const port_keys[] = {"os", "os_late", "or", "g", "node_gap", NULL};
static const char *const wire_keys[] = {"L", "G", "G_loaded", "rank_bandwidth", "pairs", NULL};

static const char *type_name(const fc_draft *draft, int type) {
    return ((const fc_config *)draft->types->pdata[type])->name;
}

/* The links of one reach; within nodes, only those of `type`. */
static GArray *links_of(const fc_draft *draft, fc_reach reach, int type, int64_t usual_threshold,
                        double usual_capacity) {
    GArray *links = g_array_new(FALSE, FALSE, sizeof(fc_link_fit));
    g_array_set_clear_func(links, fc_link_fit_clear);
    FC_EACH_POINTER (const fc_link_evidence, evidence, draft->evidence->links) {
        fc_link_fit link;
        if (evidence->on_gpus || evidence->reach != reach || (reach == FC_WITHIN && evidence->from != type))
            continue;
        fc_link_fit_init(&link, evidence);
        link.wire.rendezvous_bytes =
            evidence->rendezvous_bytes > 0 ? evidence->rendezvous_bytes : usual_threshold;
        if (link.only_short && link.capacity > 0)
            link.capacity = MAX(link.capacity, usual_capacity);
        if (link.capacity > 0)
            g_array_append_val(links, link);
        else
            fc_link_fit_clear(&link);
    }
    return links;
}

static bool one_pair_fills(const fc_link_fit *link) {
    const double same_within_noise = 1.1;
    return link->capacity <= same_within_noise * link->pair_capacity;
}

/* One pair exchanges, so its rate is held against what one pair sends one way. 0 if there is no exchange. */
static double both_ways_of(const fc_link_fit *link) {
    double both = 2 * fc_best_bandwidth(link->medians[FC_EXCHANGE]);
    double ratio =
        one_pair_fills(link) ? both / link->capacity : round(100 * both / link->pair_capacity) / 100;
    return both > 0 ? CLAMP(ratio, 1, 2) : 0;
}

/* What one rank carries in both directions together, where that is less than its link would; otherwise 0. */
static double rank_bandwidth_of(const fc_link_fit *link) {
    const GArray *exchanges = link->medians[FC_EXCHANGE];
    bool shown =
        exchanges->len > 0 && g_array_index(exchanges, fc_timing, exchanges->len - 1).bytes >= FC_LONG_BYTES;
    return shown && !one_pair_fills(link) && both_ways_of(link) < 2 ? both_ways_of(link) * link->pair_capacity
                                                                    : 0;
}

/* What a pair's exchange carries in both directions together. A node's memory has no directions. */
static double exchange_bandwidth_of(const fc_link_fit *link) {
    return link->evidence->reach == FC_WITHIN ? link->capacity
           : rank_bandwidth_of(link) > 0      ? rank_bandwidth_of(link)
                                              : both_ways_of(link) * link->capacity;
}

static void fit_within(fc_draft *draft, int type, const fc_node_type *before) {
    fc_config *owner = draft->types->pdata[type];
    g_autoptr(GArray) links =
        links_of(draft, FC_WITHIN, draft->probed_types > 1 ? type : 0, before->inner_wire.rendezvous_bytes,
                 before->core_bandwidth * before->alone_bandwidth / 2);
    if (links->len == 0) {
        if (before->cores > 1 && !fc_config_get(owner, "within"))
            fc_note(draft->undetermined, "Messages within %s: nothing was measured.", owner->name);
        return;
    }
    fc_link_fit *link = &g_array_index(links, fc_link_fit, 0);
    g_autofree fc_port *ports = g_new0(fc_port, draft->types->len);
    fc_fit_links(links, ports, (int)draft->types->len);
    fc_config *within = fc_draft_group(owner, "within");
    fc_draft_remove(within, port_keys);
    /* A few ranks show only that the node carries at least so much. */
    if (link->evidence->fills_node || link->capacity > before->inner_bandwidth)
        fc_draft_quantity(within, "bandwidth", link->capacity, FC_BANDWIDTH, fc_link_basis(link));
    fc_draft_wire(within, link);
    fc_draft_port(within, &ports[link->evidence->from], link);
    g_autofree char *place = g_strdup_printf("within %s", owner->name);
    fc_draft_report_link(draft, link, ports, exchange_bandwidth_of(link), place);
}

/* A rank on every core uses all of the base's rails. Fewer are taken to have used as few as could carry
 * what they did. */
static void write_bandwidth(fc_draft *draft, fc_config *group, const fc_link_fit *link,
                            const fc_network *before) {
    const double leeway = 1.1;
    double rails = (double)before->rails;
    if (rails == 1 || link->evidence->fills_node) {
        fc_draft_quantity(group, "bandwidth", link->capacity / rails, FC_BANDWIDTH, fc_link_basis(link));
        return;
    }
    double used = fmin(ceil(link->capacity / (leeway * before->bandwidth)), rails);
    g_autofree char *how =
        g_strdup_printf("the measured %s is assumed to have used %.0f of the base platform's %.0f rails",
                        fc_quantity(link->capacity, FC_BANDWIDTH).text, used, rails);
    fc_draft_quantity(group, "bandwidth", link->capacity / used, FC_BANDWIDTH, (fc_basis){FC_ASSUMED, how});
    fc_note(draft->undetermined, "The bandwidth of a rail: %s.", how);
}

static void write_both_ways(fc_draft *draft, fc_config *network, const fc_link_fit *link) {
    if (both_ways_of(link) == 0)
        return;
    fc_draft_quantity(network, "both_ways", both_ways_of(link), FC_NUMBER,
                      one_pair_fills(link) ? fc_link_basis(link)
                                           : (fc_basis){FC_ASSUMED, "as for one pair of ranks"});
    if (rank_bandwidth_of(link) > 0)
        fc_draft_quantity(network, "rank_bandwidth", rank_bandwidth_of(link), FC_BANDWIDTH,
                          fc_link_basis(link));
    if (!one_pair_fills(link))
        fc_note(draft->undetermined,
                "The bandwidth of a node's link both ways at once, since one pair of ranks does not fill the "
                "link. The link is assumed to gain as much from the second direction as that pair does.");
}

static void write_pair(fc_draft *draft, fc_config *network, const fc_link_fit *link) {
    if (!fc_config_get(network, "pairs"))
        g_ptr_array_add(network->children, fc_config_new(FC_LIST, "pairs", network->where));
    fc_config *pair = fc_config_new(FC_GROUP, NULL, network->where);
    g_ptr_array_add(fc_config_get(network, "pairs")->children, pair);
    fc_config_set(pair, "from", type_name(draft, link->evidence->from), network->where);
    fc_config_set(pair, "to", type_name(draft, link->evidence->to), network->where);
    fc_draft_wire(pair, link);
}

/* The network's own wire is the first link's, which also stands for the pairs that were not measured. */
static void write_types(fc_draft *draft, fc_config *network, GArray *links, const fc_port *ports,
                        const fc_network *before) {
    for (int type = 0; type < draft->probed_types; type++) {
        const fc_link_fit *best = NULL;
        FC_EACH (const fc_link_fit, link, links)
            if ((link->evidence->from == type || link->evidence->to == type) &&
                (!best || link->capacity > best->capacity))
                best = link;
        if (best) {
            write_bandwidth(draft, draft->types->pdata[type], best, before);
            fc_draft_port(draft->types->pdata[type], &ports[type], best);
        }
    }
    for (guint i = 1; i < links->len; i++)
        write_pair(draft, network, &g_array_index(links, fc_link_fit, i));
}

static void fit_between(fc_draft *draft, const fc_platform *before, int module) {
    const fc_network *old = &before->modules[module];
    g_autoptr(GArray) links = links_of(draft, FC_BETWEEN, 0, old->wire->rendezvous_bytes, old->bandwidth);
    if (links->len == 0) {
        if (before->node_count > 1 && !draft->base)
            fc_note(draft->undetermined, draft->evidence->device[FC_NETWORK_IN_LINPACK].source
                                             ? "Short messages between nodes: nothing was measured."
                                             : "Messages between nodes: nothing was measured.");
        return;
    }
    g_autofree fc_port *ports = g_new0(fc_port, draft->types->len);
    fc_fit_links(links, ports, (int)draft->types->len);
    fc_config *network = fc_module_group(draft->settings, module);
    const fc_config *nodes = fc_config_get(draft->settings, "nodes");
    const fc_link_fit *first = &g_array_index(links, fc_link_fit, 0);
    fc_draft_remove(network, port_keys);
    fc_draft_remove(network, wire_keys + (first->wire.latency_s.count == 0));
    for (int i = 0; i < fc_config_count(nodes); i++) {
        if (before->types[i].module != module)
            continue;
        fc_draft_remove(fc_config_at(nodes, i), port_keys);
        fc_draft_remove(fc_config_at(nodes, i), (const char *const[]){"bandwidth", NULL});
    }
    if (!first->only_short)
        write_bandwidth(draft, network, first, old);
    write_both_ways(draft, network, first);
    fc_draft_wire(network, first);
    if (draft->probed_types > 1)
        write_types(draft, network, links, ports, old);
    else
        fc_draft_port(network, ports, first);
    if (draft->probed_types <= 1 && ports->node_gap_s.count == 0)
        fc_draft_text(network, "node_gap", FC_USUAL_NODE_GAP,
                      (fc_basis){FC_ASSUMED, "typical of a NIC; one pair of ranks cannot measure it"});
    FC_EACH (const fc_link_fit, link, links) {
        g_autofree char *place =
            draft->probed_types > 1 ? g_strdup_printf("from %s to %s", type_name(draft, link->evidence->from),
                                                      type_name(draft, link->evidence->to))
                                    : g_strdup("between nodes");
        fc_draft_report_link(draft, link, ports, exchange_bandwidth_of(link), place);
    }
    if (before->node_count > 2 && !draft->base)
        fc_note(draft->undetermined, "The topology: one non-blocking switch is assumed.");
}

bool fc_fit_network(fc_draft *draft, GError **error) {
    g_autoptr(fc_platform) before = fc_draft_platform(draft, error);
    if (!before)
        return false;
    FC_EACH_POINTER (const fc_link_evidence, link, draft->evidence->links)
        if (link->reach == FC_BETWEEN && before->modules[0].topology->whole)
            return fc_refuse(error, link->source,
                             "messages between nodes cannot be fitted to the links of a SimGrid XML file; "
                             "leave this file out, or calibrate without that base");
    int module = 0; /* of the first type that the evidence speaks of */
    for (int type = 0; type < (int)draft->types->len; type++) {
        for (int known = 0; known < before->type_count; known++) {
            if (!g_str_equal(before->types[known].name, type_name(draft, type)))
                continue;
            fit_within(draft, type, &before->types[known]);
            module = type == 0 ? before->types[known].module : module;
        }
    }
    fit_between(draft, before, module);
    const fc_evidence *evidence = draft->evidence;
    fc_config *network = fc_module_group(draft->settings, module);
    if (evidence->spawns->len > 0)
        fc_draft_quantity(network, "spawn", fc_median(evidence->spawns), FC_SECONDS,
                          fc_timed_by("the probe", evidence->starved));
    const fc_link_evidence *last = NULL;
    FC_EACH_POINTER (const fc_link_evidence, link, evidence->links)
        last = link->on_gpus ? last : link;
    if (last && last->probes > 0)
        fc_draft_quantity(network, "probes", (double)last->probes, FC_COUNT,
                          fc_timed_by(last->source, last->starved));
    return true;
}
