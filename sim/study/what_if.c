#include "study/what_if.h"

#include "base/statistics.h"
#include "platform/topology.h"

enum { MOST_TYPES_APART = 4, ALL = -1 };
static const double more = 1.1;
static const double stands_out = 0.95; /* of the usual figure */

static void shorten(fc_piecewise *function) {
    for (int piece = 0; piece < function->count; piece++)
        function->pieces[piece].value /= more;
}

static void shorten_port(fc_port *port) {
    fc_piecewise *parts[] = {&port->send_s, &port->late_send_s, &port->receive_s, &port->gap_s,
                             &port->node_gap_s};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        shorten(parts[i]);
}

static bool concerns(const fc_what_if *change, int type) {
    return change->type == ALL || change->type == type;
}

static void faster_cores(const fc_what_if *change, fc_platform *platform) {
    for (int type = 0; type < platform->type_count; type++) {
        for (int slot = 0; fc_kernels[slot] && concerns(change, type); slot++) {
            platform->types[type].kernels[slot].rate *= more;
            platform->types[type].kernels[slot].overhead_s /= more;
        }
    }
}

static void faster_memory(const fc_what_if *change, fc_platform *platform) {
    for (fc_node_type *type = platform->types; type < platform->types + platform->type_count; type++) {
        for (int slot = 0; fc_kernels[slot]; slot++)
            type->kernels[slot].bandwidth *= more;
        type->inner_bandwidth *= more;
        shorten(&type->inner_wire.byte_s);
        shorten(&type->inner_wire.loaded_byte_s);
    }
}

static void faster_accelerators(const fc_what_if *change, fc_platform *platform) {
    for (int type = 0; type < platform->type_count; type++) {
        fc_accelerator *accelerator = &platform->types[type].accelerator;
        double factor = concerns(change, type) ? more : 1;
        for (int slot = 0; fc_kernels[slot]; slot++) {
            accelerator->kernels[slot].rate *= factor;
            accelerator->kernels[slot].bandwidth *= factor;
            accelerator->kernels[slot].overhead_s /= factor;
        }
        accelerator->single_peak *= factor;
        accelerator->memory_bandwidth *= factor;
    }
}

static void faster_buses(const fc_what_if *change, fc_platform *platform) {
    for (int type = 0; type < platform->type_count; type++) {
        platform->types[type].accelerator.link_bandwidth *= concerns(change, type) ? more : 1;
        platform->types[type].accelerator.link_latency_s /= concerns(change, type) ? more : 1;
    }
}

static void faster_links(const fc_what_if *change, fc_platform *platform) {
    for (fc_network *network = platform->modules; network < platform->modules + platform->module_count;
         network++) {
        network->bandwidth *= more;
        for (const fc_setting *setting = network->topology->settings; setting->key; setting++)
            if (setting->type == FC_BANDWIDTH)
                *(double *)(void *)((char *)network->shape + setting->offset) *= more;
    }
    for (int node = 0; node < platform->node_count; node++)
        platform->nodes[node].link_bandwidth *= more;
    for (guint i = 0; i < platform->wires->len; i++) {
        shorten(&((fc_wire *)platform->wires->pdata[i])->byte_s);
        shorten(&((fc_wire *)platform->wires->pdata[i])->loaded_byte_s);
    }
}

static void less_latency(const fc_what_if *change, fc_platform *platform) {
    for (int module = 0; module < platform->module_count; module++)
        platform->modules[module].hop_latency_s /= more;
    for (int i = 0; i < platform->gateways_count; i++)
        platform->gateways[i].latency_s /= more;
    for (guint i = 0; i < platform->wires->len; i++)
        shorten(&((fc_wire *)platform->wires->pdata[i])->latency_s);
    for (fc_node_type *type = platform->types; type < platform->types + platform->type_count; type++) {
        shorten_port(&type->port);
        shorten_port(&type->inner_port);
        shorten(&type->inner_wire.latency_s);
    }
}

static void faster_gateways(const fc_what_if *change, fc_platform *platform) {
    for (int i = 0; i < platform->gateways_count; i++)
        platform->gateways[i].bandwidth *= more;
}

static void faster_spawns(const fc_what_if *change, fc_platform *platform) {
    for (int module = 0; module < platform->module_count; module++) {
        platform->modules[module].spawn_s /= more;
        platform->modules[module].spawn_rank_s /= more;
    }
}

/* ---- Repairs ---- */

static double link_against_type(const fc_platform *platform, int node) {
    return platform->nodes[node].link_bandwidth / fc_type_of(platform, node)->link_bandwidth;
}

static void mend_nodes(const fc_what_if *change, fc_platform *platform) {
    for (int node = 0; node < platform->node_count; node++) {
        GArray *speeds = platform->nodes[node].speeds;
        if ((change->node != ALL && change->node != node) ||
            fc_slowest_socket(platform, node) >= stands_out * change->usual)
            continue;
        if (!speeds)
            platform->nodes[node].speeds = g_array_append_val(fc_samples_new(), change->usual);
        for (guint socket = 0; speeds && socket < speeds->len; socket++)
            g_array_index(speeds, double, socket) = MAX(g_array_index(speeds, double, socket), change->usual);
    }
}

static void mend_links(const fc_what_if *change, fc_platform *platform) {
    for (int node = 0; node < platform->node_count; node++)
        if ((change->node == ALL || change->node == node) &&
            link_against_type(platform, node) < stands_out * change->usual)
            platform->nodes[node].link_bandwidth = change->usual * fc_type_of(platform, node)->link_bandwidth;
}

static void mend_pairs(const fc_what_if *change, fc_platform *platform) {
    g_hash_table_remove_all(platform->node_wires);
}

/* The repair of the worst node, and of all that stand out: of two that are equally slow, neither matters
 * alone. */
static void add_repairs(GArray *changes, const fc_job *job, bool of_links) {
    double (*figure)(const fc_platform *, int) = of_links ? link_against_type : fc_slowest_socket;
    g_autoptr(GArray) figures = fc_samples_new();
    int worst = job->places[0].node;
    for (int rank = 0; rank < job->ranks; rank++) {
        int node = job->places[rank].node;
        if (rank == 0 || node != job->places[rank - 1].node)
            fc_samples_add(figures, figure(job->platform, node));
        worst = figure(job->platform, node) < figure(job->platform, worst) ? node : worst;
    }
    /* What the type states is usual, unless the upper half of the nodes says otherwise. */
    double usual = fc_median(figures);
    usual = usual < 1 ? MIN(1, g_array_index(figures, double, figures->len - 1)) : usual;
    int slow = 0;
    for (guint i = 0; i < figures->len; i++)
        slow += g_array_index(figures, double, i) < stands_out * usual;
    fc_what_if repair = {of_links ? "slow link" : "slow node",
                         NULL,
                         of_links ? mend_links : mend_nodes,
                         ALL,
                         worst,
                         true,
                         usual};
    if (slow > 0) {
        repair.what = g_strdup_printf(
            "Repairing %snode %d, which has %.0f %% of the usual %s,", of_links ? "the link of " : "", worst,
            100 * figure(job->platform, worst) / usual, of_links ? "bandwidth" : "speed");
        g_array_append_val(changes, repair);
    }
    if (slow > 1) {
        repair.what = g_strdup_printf("Repairing all %d slow %s", slow, of_links ? "links" : "nodes");
        repair.node = ALL;
        g_array_append_val(changes, repair);
    }
}

static void add_pair_repair(GArray *changes, const fc_platform *platform) {
    guint pairs = g_hash_table_size(platform->node_wires);
    if (pairs == 0)
        return;
    g_autoptr(GList) keys = g_hash_table_get_keys(platform->node_wires);
    int from = (int)(*(const int64_t *)keys->data / FC_MAX_NODES);
    int to = (int)(*(const int64_t *)keys->data % FC_MAX_NODES);
    fc_what_if repair = {
        "slow link",
        pairs == 2
            ? g_strdup_printf("Making the link between nodes %d and %d like the others", MIN(from, to),
                              MAX(from, to))
            : g_strdup_printf("Making the links of %u particular pairs of nodes like the others", pairs / 2),
        mend_pairs, ALL, ALL};
    g_array_append_val(changes, repair);
}

/* ---- The list ---- */

/* One change for each type of node whose ranks use the resource, or one for all if there is one type or many.
 */
static void add_by_type(GArray *changes, const fc_job *job, fc_what_if change, bool of_accelerators) {
    bool used[FC_MAX_NODE_TYPES] = {false};
    int types = 0;
    for (const fc_place *place = job->places; place < job->places + job->ranks; place++) {
        int type = job->platform->nodes[place->node].type;
        if (!used[type] && (!of_accelerators || place->accelerator >= 0))
            types += used[type] = true;
    }
    const char *what = change.what;
    for (int type = 0; type < job->platform->type_count && types > 1 && types <= MOST_TYPES_APART; type++) {
        change.type = type;
        change.what = used[type] ? g_strdup_printf("%s, in the '%s' nodes alone,", what,
                                                   job->platform->types[type].name)
                                 : NULL;
        g_array_append_vals(changes, &change, used[type]);
    }
    change.type = ALL;
    change.what = types > 0 ? g_strconcat(what, types > 1 ? ", in all nodes," : "", NULL) : NULL;
    g_array_append_vals(changes, &change, types > 0);
}

static void clear_change(void *change) {
    g_free(((fc_what_if *)change)->what);
}

GArray *fc_what_ifs_for(const fc_job *job) {
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(fc_what_if));
    g_array_set_clear_func(changes, clear_change);
    add_repairs(changes, job, false);
    add_repairs(changes, job, true);
    add_pair_repair(changes, job->platform);
    add_by_type(changes, job, (fc_what_if){"cpu", "CPUs that are 10 % faster", faster_cores, ALL, ALL, true},
                false);
    add_by_type(
        changes, job,
        (fc_what_if){"accelerator", "Accelerators that are 10 % faster", faster_accelerators, ALL, ALL, true},
        true);
    add_by_type(
        changes, job,
        (fc_what_if){"bus", "A bus to the accelerators that is 10 % faster", faster_buses, ALL, ALL, true},
        true);
    if (job->platform->gateways_count > 0)
        g_array_append_vals(changes,
                            &(fc_what_if){"gateway", g_strdup("Gateways with 10 % more bandwidth"),
                                          faster_gateways, ALL, ALL, true},
                            1);
    if (job->starting < job->ranks)
        g_array_append_vals(
            changes,
            &(fc_what_if){"spawn", g_strdup("A spawn that is 10 % faster"), faster_spawns, ALL, ALL, true},
            1);
    const fc_what_if general[] = {
        {"memory", g_strdup("Memory with 10 % more bandwidth"), faster_memory, ALL, ALL, true},
        {"link", g_strdup("Links with 10 % more bandwidth"), faster_links, ALL, ALL, true},
        {"latency", g_strdup("A latency that is 10 % better, overheads included,"), less_latency, ALL, ALL,
         true}};
    return g_array_append_vals(changes, general, G_N_ELEMENTS(general));
}
