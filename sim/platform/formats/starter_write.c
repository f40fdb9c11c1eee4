/* The text that `flopcast new` writes. A figure that the user may want to change is at least a comment. */
#include "base/units.h"
#include "platform/formats/starter_figures.h"

#include <math.h>

G_GNUC_PRINTF(4, 5)
static void put_line(GString *out, int depth, const char *comment, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    g_autofree char *text = g_strdup_vprintf(pattern, values);
    va_end(values);
    g_autofree char *line = g_strdup_printf("%*s%s", 2 * depth, "", text);
    g_string_append_printf(out, comment ? "%-39s # %s\n" : "%s\n", line, comment);
}

static void put(GString *out, int depth, const char *key, const char *value, const char *comment) {
    put_line(out, depth, comment, value[strspn(value, "0123456789")] ? "%s = \"%s\";" : "%s = %s;", key,
             value);
}

static fc_label count_of(double count) {
    fc_label label;
    g_snprintf(label.text, sizeof label.text, "%.0f", count);
    return label;
}

/* NULL if the key has no value. */
static const char *typed(const fc_starter *of, const char *key) {
    const fc_config *value = fc_config_get(of->keys, key);
    return value ? value->text : NULL;
}

/* By the user or by the design, and not by a default. */
static bool is_stated(const fc_starter *of, const char *key) {
    return typed(of, key) && !fc_config_get(of->keys, key)->derived;
}

static void put_cpus(GString *out, const fc_starter *of, int64_t count) {
    const double usual_peak = 40e9;
    double peak = of->node_peak > 0 ? of->node_peak / (double)of->cores : usual_peak;
    put(out, 2, "count", count_of((double)count).text, NULL);
    put(out, 2, "cores", count_of((double)of->cores).text, "per node, over all sockets");
    put(out, 2, "sockets", count_of((double)of->sockets).text, NULL);
    put(out, 2, "memory", typed(of, "memory"), NULL);
    put(out, 2, "peak", of->peak > 0 ? typed(of, "peak") : fc_quantity(peak, FC_FLOP_RATE).text, "per core");
    if (of->memory_bandwidth > 0)
        put(out, 2, "memory_bandwidth", typed(of, "memory_bandwidth"), "per socket");
    if (of->power_w > 0)
        put_line(out, 2, "without accelerators", "power = { busy = \"%s\"; };", typed(of, "power"));
    g_string_append(
        out, "    # Worth adding next; without them, the speeds are derived from the peak:\n"
             "    # kernels = { dgemm = { rate = \"36 Gflop/s\"; }; };   # per core, with all cores busy\n");
    if (of->memory_bandwidth == 0)
        g_string_append(out, "    # memory_bandwidth = \"150 GB/s\";                     # per socket\n");
    if (of->power_w == 0)
        g_string_append(
            out, "    # power = { idle = \"150 W\"; busy = \"500 W\"; };       # for energy figures\n");
}

/* A figure of the accelerator: `path` is its key, or GROUP.KEY. It is written as a setting if `key` of
 * `flopcast new` has a value, and otherwise as a comment that shows the device's. */
static void put_figure(GString *out, int depth, const char *path, const fc_starter *of, const char *key,
                       double devices, const char *meaning) {
    const char *given = typed(of, key);
    if (!given && devices == 0)
        return;
    const fc_label shown = fc_quantity(devices, fc_setting_named(fc_starter_settings, key)->type);
    g_auto(GStrv) names = g_strsplit(path, ".", 2);
    g_autofree char *comment = g_strconcat(meaning, given && !is_stated(of, key) ? "; a guess" : "", NULL);
    if (names[1])
        put_line(out, depth, comment, "%s%s = { %s = \"%s\"; };", given ? "" : "# ", names[0], names[1],
                 given ? given : shown.text);
    else
        put_line(out, depth, comment, "%s%s = \"%s\";", given ? "" : "# ", path, given ? given : shown.text);
}

static void put_fabric(GString *out, const fc_starter *of) {
    const fc_fabric *own = of->shipped ? &of->shipped->fabric : &(fc_fabric){.topology = FC_NO_FABRIC};
    if (own->topology == FC_NO_FABRIC && of->fabric == 0) {
        put_line(out, 3, "with none, their messages cross the links to the host",
                 "# fabric = { bandwidth = \"300 GB/s\"; };");
        return;
    }
    bool is_mesh = own->topology == FC_MESH || of->accelerators <= of->mesh_up_to;
    put_line(out, 3, "between the accelerators of a node", "fabric = {");
    put(out, 4, "topology", is_mesh ? "mesh" : "switched",
        is_mesh ? "direct links; or switched" : "or mesh, for direct links");
    put_figure(out, 4, "bandwidth", of, "fabric", own->bandwidth,
               "sustained, from one to all the others, in each direction");
    put_line(out, 3, NULL, "};");
}

/* With more rails than accelerators each has several, which a list cannot say. */
static void put_nics(GString *out, const fc_starter *of) {
    if (of->rails == 1 || of->rails > of->accelerators)
        return;
    g_autoptr(GString) rails = g_string_new(NULL);
    for (int64_t i = 0; i < of->accelerators; i++)
        g_string_append_printf(rails, "%s%d", i > 0 ? ", " : "", (int)(i * of->rails / of->accelerators));
    put_line(out, 3, "the network's rail that each one sends on", "# nics = (%s);", rails->str);
}

static void put_accelerator(GString *out, const fc_starter *of) {
    const fc_accelerator *own = of->shipped ? of->shipped : &(fc_accelerator){0};
    bool is_apu = own->host_memory == FC_ONE_POOL;
    put_line(out, 2, NULL, "accelerator = {");
    put(out, 3, "count", count_of((double)of->accelerators).text, "per node");
    if (of->shipped) {
        put(out, 3, "device", typed(of, "device"), "'flopcast list' shows other devices");
        put_line(out, 3, NULL, "# A figure in a comment is the device's own. Uncomment it to change it.");
    }
    put_figure(out, 3, "peak", of, "accelerator_peak", own->peak,
               "one accelerator's peak, in double precision");
    put_figure(out, 3, "memory", of, "accelerator_memory", (double)own->memory_bytes,
               is_apu ? "its part of the node's memory" : "one accelerator's");
    put_figure(out, 3, "memory_bandwidth", of, "accelerator_bandwidth", own->memory_bandwidth,
               "as on its data sheet");
    put_figure(out, 3, "link.bandwidth", of, "host_link", is_apu ? 0 : own->link_bandwidth, "to the host");
    put_figure(out, 3, "power.busy", of, "accelerator_power", own->power.busy_w, "for energy figures");
    if (of->accelerators > 1)
        put_fabric(out, of);
    put_nics(out, of);
    put_line(out, 2, NULL, "};");
}

/* Short messages pass as on an idle network on Dahu, where 32 ranks share a NIC. On Hamilton 8, with 128,
 * the runs are explained by 160 us. This is the line through those two, and it goes no further. */
static void put_loaded_latency(GString *out, const fc_starter *of) {
    enum { ON_DAHU = 32, ON_HAMILTON = 128, HAMILTON_US = 160 };
    int64_t microseconds =
        (MIN(of->cores / of->rails, ON_HAMILTON) - ON_DAHU) * HAMILTON_US / (ON_HAMILTON - ON_DAHU);
    if (microseconds > 0)
        put_line(out, 1, "behind the messages of a rank on every core",
                 "L_loaded = \"%d us [fitted: to runs on Hamilton 8]\";", (int)microseconds);
}

/* A balanced dragonfly (Kim and others), as Slingshot's: for each node, a router has two local ports and a
 * global one. Those are dealt out over its peers. */
static void put_dragonfly(GString *out, const fc_starter *of) {
    enum { ON_A_ROUTER = 16, IN_A_GROUP = 8 };
    double routers = fmin(128, fmax(IN_A_GROUP, ceil(sqrt((double)of->nodes) / ON_A_ROUTER)));
    double groups = ceil((double)of->nodes / ON_A_ROUTER / routers);
    double ports[] = {2 * ON_A_ROUTER / routers, ON_A_ROUTER * routers / groups};
    put(out, 1, "nodes_per_router", count_of(ON_A_ROUTER).text, "a guess");
    put(out, 1, "routers_per_group", count_of(routers).text, "a guess");
    for (int global = 0; global < 2; global++)
        put(out, 1, global ? "global_bandwidth" : "local_bandwidth",
            fc_quantity(fmin(ceil(ports[global]) * of->link, FC_FASTEST), FC_BANDWIDTH).text,
            global ? "between two groups; a guess" : "between two routers of a group; a guess");
    put(out, 1, "routing", "adaptive", "as on Slingshot and Aries; or minimal");
}

static void put_network(GString *out, const fc_starter *of) {
    enum { ON_A_SWITCH = 24 };
    double x = ceil(cbrt((double)of->nodes) - 1e-9);
    double y = ceil(sqrt((double)of->nodes / x) - 1e-9);
    g_string_append(out, "\nnetwork = {\n");
    bool shows_rails = of->accelerated_nodes > 0 || is_stated(of, "rails");
    if (shows_rails)
        put(out, 1, "rails", count_of((double)of->rails).text, "NICs per node");
    put(out, 1, "bandwidth", typed(of, "link"),
        shows_rails ? "one NIC's link, in each direction" : "a node's link, in each direction");
    put(out, 1, "L", typed(of, "latency"), "latency");
    if (of->accelerators == 0) {
        put_loaded_latency(out, of);
        put(out, 1, "node_gap", FC_USUAL_NODE_GAP, "between a node's messages; a guess");
    }
    put(out, 1, "topology", fc_setting_named(fc_starter_settings, "topology")->choices[of->topology],
        "one of switch, fat-tree, torus, dragonfly");
    if (of->topology == FC_STARTER_FAT_TREE) {
        double uplinks = round(ON_A_SWITCH / of->oversubscription);
        put(out, 1, "nodes_per_switch", count_of(uplinks * of->oversubscription).text, "a guess");
        put(out, 1, "uplinks", count_of(uplinks).text, "per edge switch");
    } else if (of->topology == FC_STARTER_TORUS) {
        put(out, 1, "x", count_of(x).text, "a guess: close to a cube");
        put(out, 1, "y", count_of(y).text, NULL);
        put(out, 1, "z", count_of(ceil((double)of->nodes / x / y)).text, NULL);
    } else if (of->topology == FC_STARTER_DRAGONFLY) {
        put_dragonfly(out, of);
    }
    g_string_append(out, "};\n");
}

static void put_description(GString *out, const fc_starter *of) {
    g_string_append_printf(out, "description = \"%d node%s of %d core%s", (int)of->nodes,
                           fc_plural(of->nodes), (int)of->cores, fc_plural(of->cores));
    if (of->accelerated_nodes > 0 && of->accelerated_nodes < of->nodes)
        g_string_append_printf(out, ", %d of them", (int)of->accelerated_nodes);
    if (of->accelerated_nodes > 0)
        g_string_append_printf(out, " with %d %s%saccelerator%s", (int)of->accelerators,
                               of->shipped ? typed(of, "device") : "", of->shipped ? " " : "",
                               fc_plural(of->accelerators));
    g_string_append(out, "\";\n\n");
}

char *fc_starter_write(const fc_starter *of) {
    int64_t accelerated = of->accelerated_nodes;
    GString *out = g_string_new(
        "# A starting point from flopcast new; edit it freely. The manual's platforms.md has every key.\n"
        "# 'flopcast check FILE' shows the machine's totals, and which figures are only assumed.\n"
        "# 'flopcast calibrate MEASUREMENTS... -p FILE -o NEW' replaces those with measured figures.\n"
        "format = 1;\n");
    put_description(out, of);
    if (of->design)
        g_string_append_printf(out, "# The figures that you did not give follow this design: %s.\n",
                               of->design);
    g_string_append(out, "nodes = {\n");
    if (accelerated < of->nodes) {
        g_string_append(out, "  plain = {\n");
        put_cpus(out, of, of->nodes - accelerated);
        g_string_append(out, "  };\n");
    }
    if (accelerated > 0) {
        g_string_append(out, "  accelerated = {\n");
        if (accelerated < of->nodes) {
            put(out, 2, "like", "plain", "inherits whatever is not stated here");
            put(out, 2, "count", count_of((double)accelerated).text, NULL);
        } else {
            put_cpus(out, of, accelerated);
        }
        put_accelerator(out, of);
        g_string_append(out, "  };\n");
    }
    g_string_append(out, "};\n");
    put_network(out, of);
    return g_string_free(out, FALSE);
}
