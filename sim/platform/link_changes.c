/* What follows the bandwidth of a network, or that of a node type's link. */
#include "base/units.h"
#include "platform/follow.h"
#include "platform/topology.h"

#include <math.h>

/* A rail of a module's or a node type's link. */
typedef struct {
    fc_changing group;
    double old;
    fc_movement move;
    int module;
    double end; /* of a type: the number after its last node's */
} rail;

typedef struct {
    rail modules[FC_MAX_MODULES], types[FC_MAX_NODE_TYPES];
    int module_count, type_count;
} machine;

static fc_movement lead_by_message(fc_changing group, double usual, fc_movement link) {
    double old = fc_stated(group.before, "G", FC_BYTE_TIME);
    return fc_lead(group, "G", FC_BYTE_TIME, old > 0 ? old : usual, link);
}

/* One rank's bursts go with the speed of one message, and a whole node's with its link. */
static void follow_gaps(fc_changing group, fc_movement message, fc_movement link) {
    fc_follow_slopes(group, "g", message);
    fc_follow_slopes(group, "node_gap", link);
}

void fc_follow_wire(fc_changing group, double usual, fc_movement link) {
    fc_movement message = lead_by_message(group, usual, link);
    fc_follow(group, "G_loaded", FC_BYTE_TIME, message);
    fc_follow(group, "rank_bandwidth", FC_BANDWIDTH, message);
    fc_follow_slopes(group, "L", message);
    follow_gaps(group, message, link);
}

/* A message that is faster than one rail uses them all, and so follows their number too. */
static void follow_rails(fc_changing wire, const rail *module, double rail_bandwidth, fc_movement link) {
    double rails = MAX(fc_stated(module->group.after, "rails", FC_COUNT), 1) /
                   MAX(fc_stated(module->group.before, "rails", FC_COUNT), 1);
    if (rails != 1 && fc_stated(wire.before, "G", FC_BYTE_TIME) > FC_ROUNDING * rail_bandwidth &&
        fc_stated(module->group.before, "rails", FC_COUNT) > 1)
        link = (fc_movement){link.ratio * rails, fc_changing_member(module->group, "rails").path};
    fc_follow_wire(wire, rail_bandwidth, link);
}

static void add_module(machine *all, fc_changing group) {
    double old = fc_stated(group.before, "bandwidth", FC_BANDWIDTH);
    fc_movement move = fc_lead(group, "bandwidth", FC_BANDWIDTH, old, fc_unmoved);
    all->modules[all->module_count++] = (rail){group, old, move};
    for (const fc_topology *const *topology = fc_topologies; *topology; topology++)
        for (const fc_setting *setting = (*topology)->settings; setting->key; setting++)
            if (setting->type == FC_BANDWIDTH)
                fc_follow(group, setting->key, FC_BANDWIDTH, move);
}

static void add_type(machine *all, fc_changing type) {
    const fc_config *named = fc_config_get(type.after, "module");
    int module = all->module_count - 1;
    while (module > 0 &&
           g_strcmp0(all->modules[module].group.own->name, named ? named->text : type.own->name))
        module--;
    double old = fc_stated(type.before, "bandwidth", FC_BANDWIDTH);
    old = old > 0 ? old : all->modules[module].old;
    double first = all->type_count > 0 ? all->types[all->type_count - 1].end : 0;
    fc_movement move = fc_lead(type, "bandwidth", FC_BANDWIDTH, old, all->modules[module].move);
    all->types[all->type_count++] =
        (rail){type, old, move, module, first + fc_stated(type.after, "count", FC_COUNT)};
    fc_follow_wire(fc_changing_member(fc_changing_member(type, "accelerator"), "messages"), old, move);
    fc_movement message = lead_by_message(all->modules[module].group, all->modules[module].old, fc_unmoved);
    follow_gaps(type, message.cause && !type.leaders ? message : move, move);
}

/* Of a type's name or a node's number; NULL if it is neither. */
static const rail *type_at(const machine *all, const fc_config *entry, const char *key) {
    const fc_config *given = fc_config_get(entry, key);
    double node = 0;
    if (!given || !given->text)
        return NULL;
    bool numbered = fc_quantity_parse(given->text, FC_COUNT, &node, NULL);
    for (const rail *type = all->types; type < all->types + all->type_count; type++)
        if (numbered ? node < type->end : g_str_equal(type->group.own->name, given->text))
            return type;
    return NULL;
}

/* The slower end sets the pace. */
static fc_movement move_between(const rail *from, const rail *to) {
    const rail *slower = to->old * to->move.ratio < from->old * from->move.ratio ? to : from;
    const rail *other = slower == to ? from : to;
    if (slower->old <= other->old || other->old == 0)
        return slower->move;
    return (fc_movement){slower->move.ratio * slower->old / other->old,
                         slower->move.cause ? slower->move.cause : other->move.cause};
}

/* A module's G goes with its types' links where they all move alike, and otherwise with its own bandwidth. */
static fc_movement common_move(const machine *all, int module) {
    const rail *first = NULL;
    for (const rail *type = all->types; type < all->types + all->type_count; type++) {
        if (type->module == module && first && type->move.ratio != first->move.ratio)
            return all->modules[module].move;
        first = type->module == module && !first ? type : first;
    }
    return first && first->move.ratio != all->modules[module].move.ratio ? first->move
                                                                         : all->modules[module].move;
}

/* Gives a pair the module's times per byte as they were, so that they can follow the pair's own links. */
static void adopt_wire(fc_config *pair, const rail *module) {
    for (const char *const *key = (const char *const[]){"G", "G_loaded", NULL}; *key; key++) {
        const fc_config *own = fc_config_get(module->group.own, *key);
        const fc_config *figure = own ? fc_config_figure(own) : NULL;
        if (figure && figure->inherited && pair->shape == FC_GROUP && !fc_config_get(pair, *key))
            g_ptr_array_add(pair->children, fc_config_copy(own));
    }
}

static bool moves_apart(const machine *all, const rail *from, const rail *to) {
    return from->module == to->module &&
           fabs(move_between(from, to).ratio / common_move(all, from->module).ratio - 1) > 1e-12;
}

static fc_config *pairs_of(const rail *module) {
    fc_config *pairs = fc_config_get(module->group.own, "pairs");
    return pairs && pairs->shape == FC_LIST ? pairs : NULL;
}

static void add_pair(const machine *all, const rail *from, const rail *to) {
    const rail *module = &all->modules[from->module];
    fc_config *network = module->group.own;
    g_autoptr(fc_config) pair = fc_config_new(FC_GROUP, NULL, network->where);
    fc_config_set(pair, "from", from->group.own->name, network->where);
    fc_config_set(pair, "to", to->group.own->name, network->where);
    adopt_wire(pair, module);
    if (fc_config_count(pair) == 2)
        return;
    if (!fc_config_get(network, "pairs"))
        g_ptr_array_add(network->children, fc_config_new(FC_LIST, "pairs", network->where));
    fc_config *pairs = pairs_of(module);
    if (pairs)
        g_ptr_array_add(fc_config_unshare(pairs)->children, g_steal_pointer(&pair));
}

/* Pairs of types whose links have not moved as their module's G will get a G of their own. */
static void set_pairs_apart(const machine *all) {
    size_t count = (size_t)all->type_count;
    g_autofree bool *listed = g_new0(bool, count *count + 1);
    for (const rail *module = all->modules; module < all->modules + all->module_count; module++) {
        fc_config *pairs = pairs_of(module);
        for (int i = 0; pairs && i < fc_config_count(pairs); i++) {
            const rail *from = type_at(all, fc_config_at(pairs, i), "from");
            const rail *to = type_at(all, fc_config_at(pairs, i), "to");
            if (!from || !to || fc_pair_is_of_nodes(fc_config_at(pairs, i)))
                continue;
            listed[(size_t)(MIN(from, to) - all->types) * count + (size_t)(MAX(from, to) - all->types)] =
                true;
            if (moves_apart(all, from, to))
                adopt_wire(fc_config_at(fc_config_unshare(pairs), i), &all->modules[from->module]);
        }
    }
    for (size_t from = 0; from < count; from++)
        for (size_t to = from; to < count; to++)
            if (!listed[from * count + to] && moves_apart(all, &all->types[from], &all->types[to]))
                add_pair(all, &all->types[from], &all->types[to]);
}

static void follow_module(const machine *all, int index) {
    const rail *module = &all->modules[index];
    fc_changing pairs = fc_changing_member(module->group, "pairs");
    for (int i = 0; pairs_of(module) && i < fc_config_count(pairs.own); i++) {
        fc_changing pair = fc_changing_entry(pairs, i);
        const rail *from = type_at(all, pair.own, "from");
        const rail *to = type_at(all, pair.own, "to");
        if (from && to)
            follow_rails(pair, module, MIN(from->old, to->old), move_between(from, to));
    }
    follow_rails(module->group, module, module->old, common_move(all, index));
}

void fc_follow_links(fc_changing platform, fc_changing nodes) {
    g_autofree machine *all = g_new0(machine, 1);
    fc_changing modules = fc_changing_member(platform, "modules");
    fc_changing network = fc_changing_member(platform, "network");
    for (int i = 0; modules.own && modules.own->shape == FC_GROUP &&
                    i < MIN(fc_config_count(modules.own), FC_MAX_MODULES);
         i++)
        add_module(all, fc_changing_member(modules, fc_config_at(modules.own, i)->name));
    if (!modules.own && network.own)
        add_module(all, network);
    if (all->module_count == 0)
        return;
    for (int i = 0; i < fc_config_count(nodes.after); i++)
        add_type(all, fc_changing_member(nodes, fc_config_at(nodes.after, i)->name));
    fc_changing exceptions = fc_changing_member(platform, "exceptions");
    for (int i = 0; exceptions.own && exceptions.own->shape == FC_LIST && i < fc_config_count(exceptions.own);
         i++) {
        const fc_config *entry = fc_config_at(exceptions.own, i);
        const rail *type = fc_config_get(entry, "bandwidth") ? type_at(all, entry, "node") : NULL;
        if (type)
            fc_follow(fc_changing_entry(exceptions, i), "bandwidth", FC_BANDWIDTH, type->move);
    }
    set_pairs_apart(all);
    for (int module = 0; module < all->module_count; module++)
        follow_module(all, module);
}
