#include "validate/calibrate/fit/collective_figures.h"

#include "flopcast/shared_kernels.h"
#include "model/hloggp.h"
#include "platform/changes.h"
#include "platform/topology.h"
#include "validate/calibrate/importers/recorded.h"

#include <math.h>
#include <string.h>

/* What the rows show. Each mask has the operations of the rows that do. */
typedef struct {
    unsigned all, reducing;
    unsigned in_node, crowded; /* two ranks, or many, share a node */
    unsigned on_one_node, between, short_between, crowded_between;
} coverage;

static coverage coverage_of(const GArray *rows, const fc_platform *platform) {
    enum { MANY = 4, SHORT_BYTES = 4096 };
    coverage seen = {0};
    FC_EACH (const fc_row_trial, row, rows) {
        const fc_table *table = row->run->table;
        int64_t on_a_node = fc_ranks_on_a_node(table, platform);
        unsigned bit = 1U << row->operation;
        bool between = on_a_node < table->ranks;
        seen.all |= bit;
        seen.reducing |= fc_reduces(row->operation) ? bit : 0;
        seen.in_node |= on_a_node > 1 ? bit : 0;
        seen.crowded |= on_a_node >= MANY ? bit : 0;
        seen.on_one_node |= between ? 0 : bit;
        seen.between |= between ? bit : 0;
        seen.short_between |= between && row->run->bytes <= SHORT_BYTES ? bit : 0;
        seen.crowded_between |= between && on_a_node >= MANY ? bit : 0;
    }
    return seen;
}

bool fc_is_free(const fc_draft *draft, const fc_platform *platform, const char *path) {
    const fc_config *given = fc_config_find(platform->figures, path);
    const fc_config *figure = given ? fc_config_figure(given) : NULL;
    return !fc_config_find(draft->overrides, path) &&
           (!figure || figure->origin == FC_ASSUMED || fc_is_from_collectives(figure));
}

typedef struct {
    const fc_draft *draft;
    const fc_platform *platform;
    const fc_node_type *type;
    char *owner, *network; /* paths */
    GArray *figures;
} listing;

/* It may move by that factor either way. */
static fc_free_figure *offer(const listing *list, unsigned operations, const char *group, const char *key,
                             fc_type type, double value, double factor) {
    static fc_free_figure unused;
    g_autofree char *path = g_strjoin(".", group, key, NULL);
    if (operations == 0 || !fc_is_free(list->draft, list->platform, path))
        return &unused;
    fc_free_figure made = {g_steal_pointer(&path), type,       value,         value / factor,
                           value * factor,         operations, .usual = value};
    g_array_append_val(list->figures, made);
    return &g_array_index(list->figures, fc_free_figure, list->figures->len - 1);
}

static double first_or(const fc_piecewise *function, double otherwise) {
    return fc_piecewise_at(function, 1) > 0 ? fc_piecewise_at(function, 1) : otherwise;
}

/* A link that a ping-pong has measured keeps its bandwidth. */
static void offer_link(const listing *list, unsigned operations, double factor) {
    g_autofree char *wire = g_strconcat(list->network, ".G", NULL);
    const fc_network *network = &list->platform->modules[list->type->module];
    if (!network->topology->whole && fc_is_free(list->draft, list->platform, wire))
        offer(list, operations, list->network, "bandwidth", FC_BANDWIDTH, network->bandwidth, factor)->leads =
            true;
}

static void offer_on_cores(const listing *list, const coverage *seen) {
    const fc_node_type *type = list->type;
    const fc_network *network = &list->platform->modules[type->module];
    const fc_kernel_speed *sum = &type->kernels[FC_SUM_SLOT];
    const fc_kernel_speed *copy = &type->kernels[fc_kernel_slot(type->kernel_table, &fc_copy)];
    unsigned exchanges = seen->all & 1U << FC_COLLECTIVE_ALLTOALL;
    const char *owner = list->owner;
    double one_message = 1 / MAX(fc_piecewise_at(&type->inner_wire.byte_s, 1 << 30), 1e-12);
    offer(list, seen->crowded, owner, "within.bandwidth", FC_BANDWIDTH, type->inner_bandwidth, 30)->scan =
        FC_SCAN_LONG;
    offer(list, type->sockets > 1 ? seen->crowded : 0, owner, "within.between_sockets", FC_BANDWIDTH,
          type->socket_bandwidth, 30)
        ->scan = FC_SCAN_LONG;
    fc_free_figure *buffer =
        offer(list, seen->crowded, owner, "within.rank_bandwidth", FC_BANDWIDTH,
              type->buffer_bandwidth > 0 ? type->buffer_bandwidth : 1.25 * one_message, 30);
    buffer->least = one_message;
    buffer->stated = true; /* from the start, or no algorithm that it limits would ever be picked */
    offer(list, seen->crowded_between, list->network, "node_gap", FC_SECONDS,
          first_or(&type->port.node_gap_s, 20e-9), 30)
        ->scan = FC_SCAN_SHORT;
    offer(list, seen->all, "collectives", "overhead", FC_SECONDS,
          MAX(list->platform->libraries.overhead_s, 100e-9), 30)
        ->scan = FC_SCAN_SHORT;
    offer(list, exchanges, "collectives", "pack", FC_SECONDS, MAX(list->platform->libraries.pack_s, 1e-9),
          30);
    offer(list, exchanges, owner, "kernels.copy.bandwidth", FC_BANDWIDTH, copy->bandwidth, 8);
    offer(list, seen->reducing, owner, "kernels.combine.bandwidth", FC_BANDWIDTH, sum->bandwidth, 8);
    offer(list, seen->in_node, owner, "within.L", FC_SECONDS, first_or(&type->inner_wire.latency_s, 1e-7),
          10);
    offer(list, seen->in_node, owner, "within.G", FC_BANDWIDTH, one_message, 10);
    offer(list, network->topology->whole ? 0 : seen->short_between, list->network, "L", FC_SECONDS,
          first_or(&network->wire->latency_s, 1e-7), 30);
    offer_link(list, seen->between, 30);
}

/* NCCL has a protocol for short messages, and one for long ones that is slower to start. */
static void offer_on_gpus(const listing *list, const coverage *seen) {
    const fc_accelerator *accelerator = &list->type->accelerator;
    const fc_fabric *fabric = &accelerator->fabric;
    const fc_device_messages *messages = &accelerator->messages;
    const unsigned alltoall = 1U << FC_COLLECTIVE_ALLTOALL;
    g_autofree char *owner = g_strconcat(list->owner, ".accelerator", NULL);
    g_autofree char *latency = g_strconcat(owner, ".messages.L", NULL);
    unsigned inside = fabric->topology != FC_NO_FABRIC ? seen->on_one_node : 0;
    unsigned short_ones = fc_is_free(list->draft, list->platform, latency) ? seen->short_between : 0;
    offer(list, seen->between & ~alltoall ? seen->between & alltoall : 0, "collectives",
          "alltoall_efficiency", FC_NUMBER, list->platform->libraries.alltoall_efficiency, 20)
        ->most = 1;
    offer_link(list, seen->between, 30);
    offer(list, inside, owner, "fabric.bandwidth", FC_BANDWIDTH, fabric->bandwidth, 30)->leads = true;
    offer(list, fabric->topology != FC_NO_FABRIC ? inside | (seen->in_node & seen->short_between) : 0, owner,
          "fabric.L", FC_SECONDS, first_or(&fabric->wire.latency_s, 1e-6), 30);
    offer(list, fabric->topology == FC_SWITCHED_FABRIC ? inside & 1U << FC_COLLECTIVE_ALLREDUCE : 0, owner,
          "fabric.reduces", FC_NUMBER, fabric->reduces > 0 ? fabric->reduces : 0.7, 2)
        ->most = 1;
    offer(list, short_ones, owner, "messages.os", FC_SECONDS, first_or(&messages->port.send_s, 2e-6), 30);
    offer(list, short_ones ? seen->between : 0, owner, "messages.L", FC_SECONDS,
          first_or(&messages->wire.latency_s, 5e-6), 30);
    offer(list, short_ones ? seen->between : 0, owner, "messages.L.long", FC_SECONDS, 20e-6, 30);
    offer(list, short_ones ? seen->between : 0, owner, "messages.rendezvous", FC_BYTES, 16 << 10, 16);
}

static void clear_figure(void *figure) {
    g_free(((fc_free_figure *)figure)->path);
}

GArray *fc_free_figures(const fc_draft *draft, const fc_platform *platform, const GArray *rows,
                        bool on_gpus) {
    const fc_node_type *type = fc_draft_type(platform, draft->chosen);
    const char *module = platform->modules[type->module].name;
    g_autofree char *owner = g_strconcat("nodes.", type->name, NULL);
    g_autofree char *network = module ? g_strconcat("modules.", module, NULL) : g_strdup("network");
    listing list = {draft, platform, type, owner, network, g_array_new(FALSE, FALSE, sizeof(fc_free_figure))};
    g_array_set_clear_func(list.figures, clear_figure);
    coverage seen = coverage_of(rows, platform);
    (on_gpus ? offer_on_gpus : offer_on_cores)(&list, &seen);
    return list.figures;
}

/* ---- Writing ---- */

static const fc_free_figure *ending_in(const GArray *figures, const char *suffix) {
    FC_EACH (const fc_free_figure, figure, figures)
        if (g_str_has_suffix(figure->path, suffix))
            return figure;
    return NULL;
}

/* The group that holds a path's last key, made if it is absent. */
static fc_config *group_at(fc_config *settings, const char *path) {
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    for (GStrv key = keys; key[1]; key++)
        settings = fc_draft_group(settings, *key);
    return settings;
}

static double rounded(const fc_free_figure *figure) {
    return figure->type == FC_BYTES ? exp2(round(log2(figure->value))) : figure->value;
}

/* The two protocols' latencies are the pieces of one figure. */
static void write_protocols(const GArray *figures, fc_config *settings, fc_basis basis) {
    const fc_free_figure *usual = ending_in(figures, ".messages.L");
    const fc_free_figure *slow = ending_in(figures, ".messages.L.long");
    const fc_free_figure *threshold = ending_in(figures, ".messages.rendezvous");
    if (!slow || !slow->stated || !threshold)
        return;
    fc_config *messages = group_at(settings, usual->path);
    fc_draft_quantity(messages, "rendezvous", rounded(threshold), FC_BYTES, basis);
    fc_draft_pieces(messages, "L",
                    &(fc_piecewise){2, {{0, usual->value}, {(int64_t)rounded(threshold), slow->value}}},
                    FC_SECONDS, basis);
}

void fc_free_figures_write(const GArray *figures, const fc_draft *draft, fc_config *settings,
                           fc_basis basis) {
    g_autoptr(fc_config) leaders = fc_config_new(FC_GROUP, NULL, NULL);
    FC_EACH (const fc_free_figure, figure, figures)
        if (figure->stated && figure->leads)
            fc_draft_quantity(group_at(leaders, figure->path), strrchr(figure->path, '.') + 1, figure->value,
                              figure->type, basis);
    if (fc_config_count(leaders) > 0)
        fc_platform_overlay(settings, leaders, draft->evidence->known);
    FC_EACH (const fc_free_figure, figure, figures)
        if (figure->stated && !figure->leads && !g_str_has_suffix(figure->path, ".long"))
            fc_draft_quantity(group_at(settings, figure->path), strrchr(figure->path, '.') + 1,
                              rounded(figure), figure->type, basis);
    write_protocols(figures, settings, basis);
}
