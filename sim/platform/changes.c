/* Which figures follow which within a node type, and the layers of which a type is made. Those of the network
 * are in link_changes.c. */
#include "platform/changes.h"

#include "platform/follow.h"

/* ---- What follows what ---- */

static void follow_kernels(fc_changing owner, fc_movement peak, fc_movement vector_peak,
                           fc_movement single_peak, fc_movement bandwidth) {
    for (const char *const *list = (const char *const[]){"kernels", "own_kernels", NULL}; *list; list++) {
        fc_changing kernels = fc_changing_member(owner, *list);
        for (int i = 0; kernels.own && kernels.own->shape == FC_GROUP && i < fc_config_count(kernels.own);
             i++) {
            const char *name = fc_config_at(kernels.own, i)->name;
            const fc_kernel *kernel = fc_kernel_named(owner.sources->kernels, name);
            fc_changing speed = fc_changing_member(kernels, name);
            fc_follow(speed, "rate", FC_FLOP_RATE,
                      kernel && kernel->single   ? single_peak
                      : kernel && kernel->matrix ? peak
                                                 : vector_peak);
            fc_follow(speed, "bandwidth", FC_BANDWIDTH, bandwidth);
        }
    }
}

static void follow_fabric(fc_changing fabric, double old) {
    fc_movement move = fc_lead(fabric, "bandwidth", FC_BANDWIDTH, old, fc_unmoved);
    fc_changing pairs = fc_changing_member(fabric, "pairs");
    for (int i = 0; pairs.own && pairs.own->shape == FC_LIST && i < fc_config_count(pairs.own); i++)
        fc_follow(fc_changing_entry(pairs, i), "bandwidth", FC_BANDWIDTH, move);
    fc_follow_wire(fabric, old, move);
}

static void follow_accelerator(fc_changing group, const fc_accelerator *old) {
    double old_sms = fc_stated(group.before, "sms", FC_COUNT);
    fc_movement sms = old_sms > 0 ? fc_lead(group, "sms", FC_COUNT, old_sms, fc_unmoved) : fc_unmoved;
    fc_movement peak = fc_lead(group, "peak", FC_FLOP_RATE, old->peak, sms);
    fc_movement memory = fc_lead(group, "memory_bandwidth", FC_BANDWIDTH, old->memory_bandwidth, fc_unmoved);
    follow_kernels(group, peak, fc_lead(group, "vector_peak", FC_FLOP_RATE, old->vector_peak, peak),
                   fc_lead(group, "single_peak", FC_FLOP_RATE, old->single_peak, peak),
                   fc_lead(group, "sustained_bandwidth", FC_BANDWIDTH, old->sustained_bandwidth, memory));
    follow_fabric(fc_changing_member(group, "fabric"), old->fabric.bandwidth);
}

/* More cores on a socket each get less of its bandwidth. Fewer are not known to be able to draw more. */
static fc_movement share_of(fc_changing type, const fc_node_type *old, fc_movement memory) {
    double cores = fc_stated(type.after, "cores", FC_COUNT);
    double sockets = MAX(fc_stated(type.after, "sockets", FC_COUNT), 1);
    double share = (double)old->cores * sockets / ((double)old->sockets * MAX(cores, 1));
    if (share >= 1 || !fc_config_get(type.before, "cores") || !fc_config_get(type.after, "memory_bandwidth"))
        return memory;
    return (fc_movement){memory.ratio * share,
                         memory.cause ? memory.cause : fc_changing_member(type, "cores").path};
}

/* A type with all its defaults. A layer need not be a whole one. */
static bool complete(const fc_config *stated, const fc_sources *sources, fc_node_type *type) {
    g_autoptr(fc_config) group = fc_config_copy(stated);
    fc_config_free(fc_config_take(group, "coupling"));
    fc_config_free(fc_config_take(fc_config_get(group, "accelerator"), "mig"));
    fc_config_assume(group, "count", "1", NULL);
    fc_config_assume(group, "cores", "1024", NULL);
    fc_config_assume(group, "memory", "1 GiB", NULL);
    return fc_node_type_read(group, &(fc_network){0}, sources->kernels, type, NULL);
}

static void follow_type(fc_changing type) {
    g_auto(fc_node_type) completed = {0};
    const fc_node_type *old = &completed;
    if (!type.before || !complete(type.before, type.sources, &completed))
        return;
    fc_movement peak = fc_lead(type, "peak", FC_FLOP_RATE, old->peak, fc_unmoved);
    fc_movement memory = fc_lead(type, "memory_bandwidth", FC_BANDWIDTH, old->memory_bandwidth, fc_unmoved);
    fc_movement core =
        fc_lead(type, "core_bandwidth", FC_BANDWIDTH, old->core_bandwidth, share_of(type, old, memory));
    follow_kernels(type, peak, peak, peak, core);
    /* A socket's bandwidth that is not stated is the sum of its cores'. */
    const fc_config *socket = fc_config_get(type.after, "memory_bandwidth");
    fc_changing within = fc_changing_member(type, "within");
    fc_follow_wire(within, old->core_bandwidth * old->alone_bandwidth / 2,
                   fc_lead(within, "bandwidth", FC_BANDWIDTH, old->inner_bandwidth,
                           socket && !socket->derived ? memory : core));
    follow_accelerator(fc_changing_member(type, "accelerator"), &old->accelerator);
}

/* ---- `device` and `like` ---- */

/* Leaves `own` lying on `lower`, whose figures have followed. */
static void underlay(fc_config *own, const fc_config *lower, const char *path, const fc_sources *sources,
                     void (*follow)(fc_changing)) {
    g_autoptr(fc_config) before = fc_config_copy(lower);
    fc_config_mark(before, true);
    fc_config_mark(own, false);
    fc_config_underlay(own, before);
    g_autoptr(fc_config) after = fc_config_copy(own);
    follow((fc_changing){own, before, after, g_intern_string(path), sources});
}

static void follow_device(fc_changing group) {
    g_auto(fc_node_type) old = {0};
    g_autoptr(fc_config) before = fc_config_copy(group.before);
    fc_config_free(fc_config_take(before, "mig"));
    if (fc_accelerator_read(before, group.sources->kernels, &old.accelerator, NULL))
        follow_accelerator(group, &old.accelerator);
}

static fc_config *first_accelerator(const fc_config *platform, fc_config **type) {
    const fc_config *nodes = fc_config_get(platform, "nodes");
    for (int i = 0; nodes && i < fc_config_count(nodes); i++) {
        fc_config *found = fc_config_get(*type = fc_config_at(nodes, i), "accelerator");
        if (found && found->shape == FC_GROUP)
            return found;
    }
    return NULL;
}

/* Of a device's own files only the accelerator counts, so a device that they name is not opened here. */
static void overlay_device(fc_config *settings, const fc_config *changes, const void *sources) {
    fc_config *type = NULL;
    const fc_config *lower = first_accelerator(settings, &type);
    g_autoptr(fc_config) before = lower ? fc_config_copy(lower) : NULL;
    const fc_config *upper =
        lower ? fc_config_get(fc_config_get(fc_config_get(changes, "nodes"), type->name), "accelerator")
              : NULL;
    fc_config_merge(settings, changes);
    if (!type || !upper || upper->shape != FC_GROUP)
        return;
    fc_config *own = fc_config_copy(upper);
    underlay(own, before, "accelerator", sources, follow_device);
    fc_config_free(fc_config_take(type, "accelerator"));
    g_ptr_array_add(type->children, own);
}

static fc_config *device_named(const fc_config *name, const fc_sources *sources, GError **error) {
    const fc_config *platform = fc_platform_file(name, overlay_device, sources, error);
    const fc_config *found = first_accelerator(platform, &(fc_config *){NULL});
    if (platform && !found)
        fc_refuse(error, name->where, "device: '%.60s' describes no accelerator", name->text);
    fc_config *device = found ? fc_config_copy(found) : NULL;
    fc_config_free(fc_config_take(device, "count"));
    return device;
}

static bool expand_device(fc_config *own, const char *path, int depth, const fc_sources *sources,
                          GError **error) {
    enum { LONGEST_CHAIN = 16 };
    g_autoptr(fc_config) name = fc_config_take(own, "device");
    if (!name)
        return true;
    if (depth == LONGEST_CHAIN)
        return fc_refuse(error, name->where,
                         "the chain of 'device' files is circular, or longer than %d files", depth);
    g_autoptr(fc_config) device = device_named(name, sources, error);
    if (!device || !expand_device(device, path, depth + 1, sources, error))
        return false;
    underlay(own, device, path, sources, follow_device);
    return true;
}

bool fc_type_expand(fc_config *type, const fc_config *nodes, int position, const fc_sources *sources,
                    GError **error) {
    if (type->shape != FC_GROUP)
        return fc_refuse(error, type->where,
                         "expected a node type here, as nodes = { name = { %s = ...; }; }", type->name);
    g_autofree char *path = g_strconcat("nodes.", type->name, NULL);
    g_autofree char *accelerator = g_strconcat(path, ".accelerator", NULL);
    if (!expand_device(fc_config_get(type, "accelerator"), accelerator, 0, sources, error))
        return false;
    g_autoptr(fc_config) like = fc_config_take(type, "like");
    int model = like ? fc_type_among(nodes, position, like, error) : 0;
    if (like && model >= 0)
        underlay(type, fc_config_at(nodes, model), path, sources, follow_type);
    return model >= 0;
}

/* ---- A whole platform ---- */

/* Removes what `group` has inherited, and `device` gives too. */
static void give_way(fc_config *group, const fc_config *device) {
    for (int i = 0; group && i < fc_config_count(device); i++) {
        const fc_config *given = fc_config_at(device, i);
        fc_config *own = fc_config_get(group, given->name);
        if (own && own->shape == FC_GROUP && given->shape == FC_GROUP)
            give_way(own, given);
        else if (own && own->inherited)
            fc_config_free(fc_config_take(group, given->name));
    }
}

/* Another device takes the place of the figures that were stated for the last one. */
static void change_device(fc_changing accelerator) {
    const fc_config *name = fc_config_get(accelerator.own, "device");
    const fc_config *last = fc_config_get(accelerator.before, "device");
    if (!name || name->inherited || (last && g_strcmp0(last->text, name->text) == 0))
        return;
    g_autoptr(fc_config) device = device_named(name, accelerator.sources, NULL);
    if (!device || !expand_device(device, accelerator.path, 1, accelerator.sources, NULL))
        return;
    give_way(accelerator.own, device);

    /* A topology alone describes nothing, once the device that had the fabric is gone. */
    const fc_config *fabric = fc_config_get(accelerator.own, "fabric");
    if (fabric && !fc_config_get(device, "fabric") && !fc_config_get(fabric, "bandwidth") &&
        !fc_config_get(fabric, "pairs"))
        fc_config_free(fc_config_take(accelerator.own, "fabric"));
}

/* Puts a type of `nodes`, expanded, at the same place in `expanded`, which holds the earlier ones. A faulty
 * one is left empty. */
static const fc_config *expand_into(fc_config *expanded, const fc_config *nodes, int position,
                                    const fc_sources *sources) {
    g_ptr_array_set_size(expanded->children, position);
    fc_config *type = fc_config_copy(fc_config_at(nodes, position));
    g_ptr_array_add(expanded->children, type);
    if (!fc_type_expand(type, expanded, position, sources, NULL)) {
        type->shape = FC_GROUP;
        g_ptr_array_set_size(fc_config_unshare(type)->children, 0);
    }
    return type;
}

static bool holds_types(const fc_config *nodes) {
    return nodes && nodes->shape == FC_GROUP && fc_config_count(nodes) <= FC_MAX_NODE_TYPES;
}

static void follow_platform(fc_changing platform) {
    fc_changing nodes = fc_changing_member(platform, "nodes");
    g_autoptr(fc_config) before = fc_config_new(FC_GROUP, "nodes", NULL);
    g_autoptr(fc_config) after = fc_config_new(FC_GROUP, "nodes", NULL);
    for (int i = 0; holds_types(nodes.before) && i < fc_config_count(nodes.before); i++)
        expand_into(before, nodes.before, i, nodes.sources);
    for (int i = 0; holds_types(nodes.own) && i < fc_config_count(nodes.own); i++) {
        fc_changing type = fc_changing_member(nodes, fc_config_at(nodes.own, i)->name);
        change_device(fc_changing_member(type, "accelerator"));
        type.before = fc_config_get(before, type.own->name);
        type.after = expand_into(after, nodes.own, i, nodes.sources);
        follow_type(type);
        expand_into(after, nodes.own, i, nodes.sources);
    }
    nodes.before = before;
    nodes.after = after;
    fc_follow_links(platform, nodes);
}

/* A figure that is set to "default" is removed. */
static void remove_defaulted(fc_config *config, const fc_config *before) {
    static const char *const names[] = {"description", "like", "device", "module", "from", "to", NULL};
    for (int i = fc_config_count(config) - 1; before && i >= 0; i--) {
        fc_config *own = fc_config_at(config, i);
        const fc_config *old = own->name                     ? fc_config_get(before, own->name)
                               : i < fc_config_count(before) ? fc_config_at(before, i)
                                                             : NULL;
        if (old && own->name && g_strcmp0(own->text, "default") == 0 && !g_strv_contains(names, own->name))
            g_ptr_array_remove_index(config->children, (guint)i);
        else if (own != old)
            remove_defaulted(own, old);
    }
}

/* Figures are set between these two. The first returns a copy for the second. */
static fc_config *begin_changes(fc_config *settings) {
    fc_config_mark(settings, true);
    return fc_config_copy(settings);
}

static void end_changes(fc_config *settings, const fc_config *before, const fc_sources *sources) {
    remove_defaulted(settings, before);
    g_autoptr(fc_config) after = fc_config_copy(settings);
    follow_platform((fc_changing){settings, before, after, "", sources});
}

void fc_platform_overlay(fc_config *settings, const fc_config *changes, const void *sources) {
    g_autoptr(fc_config) before = begin_changes(settings);
    g_autoptr(fc_config) fresh = fc_config_copy(changes);
    fc_config_mark(fresh, false);
    fc_config_merge(settings, fresh);
    end_changes(settings, before, sources);
}

fc_config *fc_platform_overridden(const fc_config *file, const fc_overrides *overrides,
                                  const fc_sources *sources, GError **error) {
    g_autoptr(fc_config) settings = fc_config_copy(file);
    g_autoptr(fc_config) before = begin_changes(settings);
    if (!fc_overrides_apply(overrides, true, settings, error))
        return NULL;
    end_changes(settings, before, sources);
    return g_steal_pointer(&settings);
}

json_t *fc_platform_leaders(const fc_platform *platform) {
    json_t *leaders = json_object();
    follow_platform((fc_changing){platform->figures, platform->figures, platform->figures, "",
                                  &platform->sources, leaders});
    return leaders;
}
