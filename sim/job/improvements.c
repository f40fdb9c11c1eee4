/* The changes to a machine that a job might gain from. Each is a list of overrides, as a user could give. */

#include "base/statistics.h"
#include "base/units.h"
#include "job/request.h"
#include "platform/changes.h"
#include "platform/follow.h"
#include "platform/topology.h"

#include <string.h>

enum { MOST_TYPES_APART = 4, ALL = -1 };
static const double more = 1.1;
static const double stands_out = 0.95; /* of the usual figure */

typedef struct {
    const fc_job *job;
    const fc_platform *platform;
    fc_config *stated; /* the platform's file with the job's overrides, and no defaults */
    GArray *changes;
    fc_overrides *figures; /* of the change that is being made */
} lister;

/* ---- Words ---- */

/* Without spaces, so that it is one word on a command line. */
static void set_text(lister *list, const char *path, const char *text) {
    g_autofree char *key = g_strconcat(FC_PLATFORM_PREFIX, path, NULL);
    g_autoptr(GString) value = g_string_new(text);
    g_string_replace(value, " ", "", 0);
    fc_overrides_set(list->figures, key, value->str);
}

static void set(lister *list, double value, fc_type type, const char *format, ...) G_GNUC_PRINTF(4, 5);
static void set(lister *list, double value, fc_type type, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = fc_figure_text(MIN(value, FC_FASTEST), type);
    set_text(list, path, text);
}

static const char *const *words_of(fc_overrides *figures) {
    const char **words = g_new0(const char *, json_object_size(figures) + 1);
    int count = 0;
    const char *key = NULL;
    const json_t *text = NULL;
    json_object_foreach(figures, key, text) {
        words[count++] = g_strconcat(key, "=", json_string_value(text), NULL);
    }
    return words;
}

/* A figure that the job's own words set would stay where it is, so it gets a word that makes it follow. */
static void restate_overrides(lister *list) {

    g_autoptr(fc_config) changed =
        fc_platform_overridden(list->stated, list->figures, &list->platform->sources, NULL);
    for (void *at = json_object_iter(list->platform->overrides); at;
         at = json_object_iter_next(list->platform->overrides, at)) {
        const char *path = json_object_iter_key(at) + strlen(FC_PLATFORM_PREFIX);
        const fc_config *before = fc_config_find(list->stated, path);
        const fc_config *after = fc_config_find(changed, path);
        if (before && after && after->text && g_strcmp0(before->text, after->text) != 0)
            set_text(list, path, after->text);
    }
}

/* Lists a change with the figures that have been set, unless there are none. Takes `what` over. */
static void add(lister *list, const char *resource, char *what, int type, int node) {
    if (json_object_size(list->figures) == 0) {
        g_free(what);
        return;
    }
    restate_overrides(list);
    /* A policy may answer a small gain with a worse layout. */
    bool keeps_places = list->job->policy == NULL && list->job->leave_out == 0;
    fc_improvement change = {
        resource, what,        words_of(list->figures), type == ALL ? NULL : list->platform->types[type].name,
        node,     keeps_places};
    g_array_append_val(list->changes, change);
    json_object_clear(list->figures);
}

/* ---- Repairs ---- */

static double link_against_type(const fc_platform *platform, int node) {
    return platform->nodes[node].link_bandwidth / fc_type_of(platform, node)->link_bandwidth;
}

/* For each node, one more than the position of the last exception that gives it `key`. */
static int *exceptions_with(const fc_config *exceptions, const fc_platform *platform, const char *key) {
    int *entries = g_new0(int, (size_t)platform->node_count);
    for (int i = 0; exceptions && i < fc_config_count(exceptions); i++) {
        double node = 0;
        if (fc_config_get(fc_config_at(exceptions, i), key) &&
            fc_quantity_parse(fc_config_get(fc_config_at(exceptions, i), "node")->text, FC_COUNT, &node,
                              NULL))
            entries[(int)node] = i + 1;
    }
    return entries;
}

static void mend(lister *list, const int *nodes, guint count, bool of_links, double usual) {
    const fc_config *exceptions = fc_config_get(list->stated, "exceptions");
    g_autofree int *entries = exceptions_with(exceptions, list->platform, of_links ? "bandwidth" : "speed");
    int end = exceptions ? fc_config_count(exceptions) : 0;
    for (const int *node = nodes; node < nodes + count; node++) {
        const GArray *speeds = list->platform->nodes[*node].speeds;
        int entry = entries[*node] > 0 ? entries[*node] - 1 : end++;
        if (entries[*node] == 0)
            set(list, *node, FC_COUNT, "exceptions.%d.node", entry);
        if (of_links)
            set(list, usual * fc_type_of(list->platform, *node)->link_bandwidth, FC_BANDWIDTH,
                "exceptions.%d.bandwidth", entry);
        else if (!speeds || speeds->len == 1)
            set(list, usual, FC_NUMBER, "exceptions.%d.speed", entry);
        for (guint socket = 0; !of_links && speeds && speeds->len > 1 && socket < speeds->len; socket++)
            if (g_array_index(speeds, double, socket) < usual)
                set(list, usual, FC_NUMBER, "exceptions.%d.speed.%u", entry, socket);
    }
}

/* The repair of the worst node, and of all that stand out: of two that are equally slow, neither matters
 * alone. */
static void add_repairs(lister *list, bool of_links) {
    double (*figure)(const fc_platform *, int) = of_links ? link_against_type : fc_slowest_socket;
    const fc_platform *platform = list->platform;
    g_autofree bool *used = g_new0(bool, (size_t)platform->node_count);
    g_autoptr(GArray) figures = fc_samples_new();
    int worst = list->job->places[0].node;
    for (int rank = 0; rank < list->job->ranks; rank++) {
        int node = list->job->places[rank].node;
        if (!used[node])
            fc_samples_add(figures, figure(platform, node));
        used[node] = true;
        worst = figure(platform, node) < figure(platform, worst) ? node : worst;
    }
    /* What the type states is usual, unless the upper half of the nodes says otherwise. */
    double usual = fc_median(figures);
    usual = usual < 1 ? MIN(1, g_array_index(figures, double, figures->len - 1)) : usual;
    g_autoptr(GArray) slow = g_array_new(FALSE, FALSE, sizeof(int));
    for (int node = 0; node < platform->node_count; node++)
        if (used[node] && figure(platform, node) < stands_out * usual)
            g_array_append_val(slow, node);
    const char *resource = of_links ? "slow link" : "slow node";
    mend(list, &worst, slow->len > 0, of_links, usual);
    add(list, resource,
        g_strdup_printf("Repairing %snode %d, which has %.0f %% of the usual %s,",
                        of_links ? "the link of " : "", worst, 100 * figure(platform, worst) / usual,
                        of_links ? "bandwidth" : "speed"),
        ALL, worst);
    if (slow->len > 1)
        mend(list, &g_array_index(slow, int, 0), slow->len, of_links, usual);
    add(list, resource, g_strdup_printf("Repairing all %u slow %s", slow->len, of_links ? "links" : "nodes"),
        ALL, ALL);
}

static char *module_path(const fc_network *network) {
    return network->name ? g_strconcat("modules.", network->name, NULL) : g_strdup("network");
}

static void add_pair_repair(lister *list) {
    const fc_config *last = NULL;
    int count = 0;
    for (int module = 0; module < list->platform->module_count; module++) {
        g_autofree char *network = module_path(&list->platform->modules[module]);
        const fc_config *pairs = fc_config_get(fc_module_group(list->stated, module), "pairs");
        for (int i = 0; pairs && i < fc_config_count(pairs); i++) {
            const fc_config *pair = fc_config_at(pairs, i);
            for (int j = 0; fc_pair_is_of_nodes(pair) && j < fc_config_count(pair); j++) {
                const char *key = fc_config_at(pair, j)->name;
                g_autofree char *path = g_strdup_printf("%s.pairs.%d.%s", network, i, key);
                if (g_str_equal(key, "from") || g_str_equal(key, "to"))
                    continue;
                set_text(list, path, "default");
                count += last != pair;
                last = pair;
            }
        }
    }
    add(list, "slow link",
        count == 1
            ? g_strdup_printf("Making the link between nodes %s and %s like the others",
                              fc_config_get(last, "from")->text, fc_config_get(last, "to")->text)
            : g_strdup_printf("Making the links of %d particular pairs of nodes like the others", count),
        ALL, ALL);
}

/* ---- A node's resources ---- */

typedef struct {
    const char *resource, *what, *key;

    fc_type unit;
    bool of_accelerators, by_type;
    const char *drags; /* a key whose default grows with this one, or NULL */
} node_resource;

static const node_resource node_resources[] = {
    {"memory", "Host memory with 10 % more bandwidth", "memory_bandwidth", FC_BANDWIDTH},
    {"cpu", "CPUs that are 10 % faster", "peak", FC_FLOP_RATE, false, true, "memory_bandwidth"},
    {"accelerator memory", "Accelerator memory with 10 % more bandwidth", "accelerator.memory_bandwidth",
     FC_BANDWIDTH, true},
    {"accelerator", "Accelerators that are 10 % faster", "accelerator.peak", FC_FLOP_RATE, true, true,
     "accelerator.memory_bandwidth"},
    {"bus", "A host link to the accelerators with 10 % more bandwidth", "accelerator.link.bandwidth",
     FC_BANDWIDTH, true, true},
    {"fabric", "A fabric between a node's accelerators with 10 % more bandwidth",
     "accelerator.fabric.bandwidth", FC_BANDWIDTH, true, true},
};

static const fc_config *figure_of(const lister *list, int type, const char *key) {
    return fc_config_find(fc_config_at(fc_config_get(list->platform->figures, "nodes"), type), key);
}

static bool is_stated(const lister *list, int type, const char *key) {
    const fc_config *figure = figure_of(list, type, key);
    return figure && !figure->derived;
}

/* Where an accelerator's memory bandwidth is only guessed, kernels get all of it. It then puts no roof on a
 * staged DGEMM, so there is nothing to try. */
static const char *key_to_raise(const lister *list, int type, const char *key) {
    if (!g_str_equal(key, "accelerator.memory_bandwidth") || is_stated(list, type, key))
        return key;
    return fc_has_resident_rank(list->job) ? "accelerator.sustained_bandwidth" : NULL;
}

/* Returns whether the change makes a memory faster whose bandwidth is only derived from the peak. */
static bool raise_types(lister *list, const node_resource *resource, int only) {
    bool drags = false;
    for (int i = 0; i < list->platform->type_count; i++) {
        const fc_node_type *type = &list->platform->types[i];
        const char *key = key_to_raise(list, i, resource->key);
        const fc_config *figure = key ? figure_of(list, i, key) : NULL;
        double value = 0;
        bool concerned = only == ALL || only == i;
        if (!figure || !fc_quantity_parse(figure->text, resource->unit, &value, NULL) || value >= FC_FASTEST)
            continue;
        /* A type that is like another would change with it. */
        if (concerned ||
            (i > only && fc_config_get(fc_config_at(fc_config_get(list->stated, "nodes"), i), "like")))
            set(list, concerned ? more * value : value, resource->unit, "nodes.%s.%s", type->name, key);
        drags |= concerned && resource->drags && !is_stated(list, i, resource->drags) &&
                 !is_stated(list, i,
                            resource->of_accelerators ? "accelerator.sustained_bandwidth" : "core_bandwidth");
    }
    return drags;
}

/* One change for each type of node whose ranks use the resource, if there are a few, and one for all. */
static void add_by_type(lister *list, const node_resource *resource) {
    const fc_job *job = list->job;
    bool used[FC_MAX_NODE_TYPES] = {false};
    int types = 0;
    for (const fc_place *place = job->places; place < job->places + job->ranks; place++) {
        int type = job->platform->nodes[place->node].type;
        if (!used[type] && (!resource->of_accelerators || place->accelerator >= 0))
            types += used[type] = true;
    }
    bool apart = resource->by_type && types > 1;
    for (int type = 0; types > 0 && type <= job->platform->type_count; type++) {
        bool all = type == job->platform->type_count;
        if (!all && !(used[type] && apart && types <= MOST_TYPES_APART))
            continue;
        GString *what = g_string_new(resource->what);
        if (raise_types(list, resource, all ? ALL : type))
            g_string_append(what, " (and so their memory, whose bandwidth is not stated)");
        if (!all)
            g_string_append_printf(what, ", in the '%s' nodes alone,", job->platform->types[type].name);
        g_string_append(what, all && apart ? ", in all nodes," : "");
        add(list, resource->resource, g_string_free(what, FALSE), all ? ALL : type, ALL);
    }
}

/* ---- The network's ---- */

static void shorten(lister *list, const fc_config *scalar, const char *path) {
    double time_s = 0;
    if (fc_quantity_parse(scalar->text, FC_SECONDS, &time_s, NULL) && time_s > 0)
        set(list, time_s / more, FC_SECONDS, "%s", path);
}

static bool is_host_link(const fc_config *parent, const fc_config *child) {
    return g_strcmp0(parent->name, "accelerator") == 0 && g_strcmp0(child->name, "link") == 0;
}

/* It is also what a kernel call on an accelerator costs, so it is kept apart from the latencies of messages.
 */
static void add_call_latency(lister *list) {
    bool used = false;
    for (int rank = 0; rank < list->job->ranks; rank++)
        used = used || list->job->places[rank].accelerator >= 0;
    for (int type = 0; used && type < list->platform->type_count; type++) {
        const fc_config *latency = figure_of(list, type, "accelerator.link.latency");
        g_autofree char *path =
            g_strdup_printf("nodes.%s.accelerator.link.latency", list->platform->types[type].name);
        if (latency)
            shorten(list, latency, path);
    }
    add(list, "accelerator latency", g_strdup("Calls and copies to an accelerator with 10 % less latency"),
        ALL, ALL);
}

/* A list of pieces that a type has from another changes there. */
static void shorten_latencies(lister *list, const fc_config *config, const char *path) {
    static const char *const keys[] = {"L",        "os",          "os_late", "or",       "g",
                                       "node_gap", "hop_latency", "latency", "L_loaded", NULL};
    bool is_latency = config->name && g_strv_contains(keys, config->name) && fc_config_figure(config);
    if (is_latency && config->text)
        shorten(list, config, path);
    for (int i = 0; i < fc_config_count(config); i++) {
        const fc_config *child = fc_config_at(config, i);
        g_autofree char *inner = child->name ? g_strconcat(path, *path ? "." : "", child->name, NULL)
                                             : g_strdup_printf("%s.%d%s", path, i, is_latency ? ".1" : "");
        if (!is_latency && g_strcmp0(child->name, "coupling") != 0 && !is_host_link(config, child))
            shorten_latencies(list, child, inner);
        else if (is_latency && fc_config_find(list->stated, inner))
            shorten(list, fc_config_at(child, 1), inner);
    }
}

/* A factor on a whole network's figures; 0 for any other network. */
static double scale_of(const fc_platform *platform, const char *key) {
    return fc_stated(fc_module_group(platform->figures, 0), key, FC_NUMBER);
}

static void add_network_changes(lister *list) {
    const fc_platform *platform = list->platform;
    const fc_network *end = platform->modules + platform->module_count;
    for (int i = 0; i < platform->gateways_count; i++)
        set(list, more * platform->gateways[i].bandwidth, FC_BANDWIDTH, "gateways.%s.bandwidth",
            platform->gateways[i].name);
    add(list, "gateway", g_strdup("Gateways with 10 % more bandwidth"), ALL, ALL);
    for (const fc_network *network = platform->modules;
         network < end && list->job->starting < list->job->ranks; network++) {
        g_autofree char *path = module_path(network);
        set(list, network->spawn_s / more, FC_SECONDS, "%s.spawn", path);
        if (network->spawn_rank_s > 0)
            set(list, network->spawn_rank_s / more, FC_SECONDS, "%s.spawn_per_rank", path);
    }
    add(list, "spawn", g_strdup("Spawning ranks 10 % faster"), ALL, ALL);
    for (const fc_network *network = platform->modules; network < end; network++) {
        g_autofree char *path = module_path(network);
        if (network->topology->whole)
            set(list, MIN(more * scale_of(platform, "bandwidth_scale"), FC_MOST_SCALE), FC_NUMBER,
                "network.bandwidth_scale");
        else
            set(list, more * network->bandwidth, FC_BANDWIDTH, "%s.bandwidth", path);
    }
    add(list, "link", g_strdup("Network links and NICs with 10 % more bandwidth"), ALL, ALL);
    shorten_latencies(list, platform->figures, "");
    if (scale_of(platform, "latency_scale") > 0)
        set(list, scale_of(platform, "latency_scale") / more, FC_NUMBER, "network.latency_scale");
    add(list, "latency", g_strdup("A latency that is 10 % better, overheads included,"), ALL, ALL);
}

static void clear_change(void *change) {
    g_free((char *)((fc_improvement *)change)->what);
    g_strfreev((GStrv)((fc_improvement *)change)->words);
}

static void add_all(const fc_job *job, GArray *changes) {
    g_autoptr(fc_config) stated =
        fc_platform_overridden(job->platform->file, job->platform->overrides, &job->platform->sources, NULL);
    g_autoptr(fc_overrides) figures = json_object();
    lister list = {job, job->platform, stated, changes, figures};
    add_repairs(&list, false);
    add_repairs(&list, true);
    add_pair_repair(&list);
    for (size_t i = 0; i < G_N_ELEMENTS(node_resources); i++)
        add_by_type(&list, &node_resources[i]);
    add_call_latency(&list);
    add_network_changes(&list);
}

const fc_improvement *fc_plan_improvements(fc_plan *plan) {
    if (!plan->improvements) {
        plan->improvements = g_array_new(TRUE, TRUE, sizeof(fc_improvement));
        g_array_set_clear_func(plan->improvements, clear_change);
        if (plan->job->platform)
            add_all(plan->job, plan->improvements);
    }
    return &g_array_index(plan->improvements, fc_improvement, 0);
}
