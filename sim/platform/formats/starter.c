#include "platform/formats/starter.h"

#include "base/config_file.h"
#include "base/files.h"
#include "base/units.h"
#include "platform/readers.h"

#include <math.h>

enum { SWITCH, FAT_TREE, TORUS, DRAGONFLY };

typedef struct {
    int64_t nodes, cores, sockets, memory_bytes, accelerators, topology;
    double peak, node_peak, accelerator_peak, link, latency_s, oversubscription;
    const char *accelerated, *device;
} figures;

#define AT(field) offsetof(figures, field)
const fc_setting fc_starter_settings[] = {
    {"nodes", FC_COUNT, AT(nodes), "16", 1, FC_MAX_NODES, "the number of nodes", NULL},
    {"cores", FC_COUNT, AT(cores), "32", 1, 65536, "cores per node", NULL},
    {"sockets", FC_COUNT, AT(sockets), "1", 1, 1024, "sockets per node", NULL},
    {"memory", FC_BYTES, AT(memory_bytes), FC_OPTIONAL, 0x1p20, 0x1p50,
     "memory per node; by default 4 GiB per core", NULL},
    {"peak", FC_FLOP_RATE, AT(peak), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "the peak rate of one core; by default 40 Gflop/s", NULL},
    {"node_peak", FC_FLOP_RATE, AT(node_peak), FC_OPTIONAL, 1e9, FC_FASTEST,
     "the peak rate of all of a node's cores, instead of peak", NULL},
    {"accelerators", FC_COUNT, AT(accelerators), FC_OPTIONAL, 0, FC_MAX_ACCELERATORS,
     "accelerators per node; by default 0, or 1 if any of the next three keys is given", NULL},
    {"accelerated", FC_TEXT, AT(accelerated), FC_OPTIONAL, 0, 0,
     "how many nodes have accelerators, as a count or a share such as 50%; by default all", NULL},
    {"accelerator_peak", FC_FLOP_RATE, AT(accelerator_peak), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "one accelerator's peak, in double precision", NULL},
    {"device", FC_TEXT, AT(device), FC_OPTIONAL, 0, 0,
     "a shipped GPU, instead of accelerator_peak; by default a100", NULL},
    {"link", FC_BANDWIDTH, AT(link), "100 Gb/s", FC_SLOWEST, FC_FASTEST,
     "the bandwidth of a node's network link", NULL},
    {"latency", FC_SECONDS, AT(latency_s), "1.5 us", 0, 1, "the latency of a short message", NULL},
    {"topology", FC_CHOICE, AT(topology), "switch", 0, 0, "the network topology",
     (const char *const[]){"switch", "fat-tree", "torus", "dragonfly", NULL}},
    {"oversubscription", FC_NUMBER, AT(oversubscription), "1", 1, 24,
     "a fat tree's nodes per uplink of an edge switch, written as 2 or 2:1", NULL},
    {0},
};

static void put(GString *out, int depth, const char *key, const char *value, const char *comment) {
    g_autofree char *line = g_strdup_printf(
        value[strspn(value, "0123456789")] ? "%*s%s = \"%s\";" : "%*s%s = %s;", 2 * depth, "", key, value);
    g_string_append_printf(out, comment ? "%-39s # %s\n" : "%s\n", line, comment);
}

static fc_label count_of(double count) {
    fc_label label;
    g_snprintf(label.text, sizeof label.text, "%.0f", count);
    return label;
}

/* As the user typed it, so that no digit is lost. */
static const char *typed(const fc_config *keys, const char *key) {
    return fc_config_get(keys, key)->text;
}

static void put_cpus(GString *out, const figures *of, const fc_config *keys, int64_t count) {
    const double usual_peak = 40e9, gib_a_core = 4;
    double peak = of->node_peak > 0 ? of->node_peak / (double)of->cores : usual_peak;
    put(out, 2, "count", count_of((double)count).text, NULL);
    put(out, 2, "cores", count_of((double)of->cores).text, "per node, over all sockets");
    put(out, 2, "sockets", count_of((double)of->sockets).text, NULL);
    put(out, 2, "memory",
        of->memory_bytes > 0 ? typed(keys, "memory")
                             : fc_quantity(gib_a_core * 0x1p30 * (double)of->cores, FC_BYTES).text,
        NULL);
    put(out, 2, "peak", of->peak > 0 ? typed(keys, "peak") : fc_quantity(peak, FC_FLOP_RATE).text,
        "per core");
    g_string_append(
        out, "    # Worth adding next; without them, the speeds are derived from the peak:\n"
             "    # kernels = { dgemm = { rate = \"36 Gflop/s\"; }; };   # per core, with all cores busy\n"
             "    # memory_bandwidth = \"150 GB/s\";                     # per socket\n"
             "    # power = { idle = \"150 W\"; busy = \"500 W\"; };       # for energy figures\n");
}

static void put_accelerator(GString *out, const figures *of, const fc_config *keys) {
    g_string_append(out, "    accelerator = {\n");
    put(out, 3, "count", count_of((double)of->accelerators).text, "per node");
    if (of->accelerator_peak > 0) {
        put(out, 3, "peak", typed(keys, "accelerator_peak"), "one accelerator's peak, in double precision");
        put(out, 3, "memory", "16 GiB", "a guess");
        g_string_append(out, "      link = { bandwidth = \"25 GB/s\"; }; # to the host; a guess\n");
    } else {
        put(out, 3, "device", of->device ? of->device : "a100", "'flopcast list' shows other devices");
    }
    g_string_append(out, "    };\n");
}

static void put_network(GString *out, const figures *of, const fc_config *keys) {
    enum { ON_A_SWITCH = 24, ON_A_ROUTER = 16, IN_A_GROUP = 8 };
    double x = ceil(cbrt((double)of->nodes) - 1e-9);
    double y = ceil(sqrt((double)of->nodes / x) - 1e-9);
    g_string_append(out, "\nnetwork = {\n");
    put(out, 1, "bandwidth", typed(keys, "link"), "a node's link, in each direction");
    put(out, 1, "L", typed(keys, "latency"), "latency");
    put(out, 1, "topology", fc_setting_named(fc_starter_settings, "topology")->choices[of->topology],
        "one of switch, fat-tree, torus, dragonfly");
    if (of->topology == FAT_TREE) {
        double uplinks = round(ON_A_SWITCH / of->oversubscription);
        put(out, 1, "nodes_per_switch", count_of(uplinks * of->oversubscription).text, "a guess");
        put(out, 1, "uplinks", count_of(uplinks).text, "per edge switch");
    } else if (of->topology == TORUS) {
        put(out, 1, "x", count_of(x).text, "a guess: close to a cube");
        put(out, 1, "y", count_of(y).text, NULL);
        put(out, 1, "z", count_of(ceil((double)of->nodes / x / y)).text, NULL);
    } else if (of->topology == DRAGONFLY) {
        put(out, 1, "nodes_per_router", count_of(ON_A_ROUTER).text, "a guess");
        put(out, 1, "routers_per_group",
            count_of(fmin(128, fmax(IN_A_GROUP, ceil(sqrt((double)of->nodes) / ON_A_ROUTER)))).text,
            "a guess");
    }
    g_string_append(out, "};\n");
}

/* Turns a ratio such as 3:2 into its quotient. Anything else is left to be read as a number. */
static void divide(fc_config *ratio) {
    g_auto(GStrv) sides = ratio && ratio->text ? g_strsplit(ratio->text, ":", 2) : NULL;
    double above = 0;
    double below = 0;
    if (!sides || g_strv_length(sides) < 2 || !fc_quantity_parse(sides[0], FC_NUMBER, &above, NULL) ||
        !fc_quantity_parse(sides[1], FC_NUMBER, &below, NULL) || below <= 0)
        return;
    g_free(ratio->text);
    ratio->text = g_ascii_dtostr(g_malloc(G_ASCII_DTOSTR_BUF_SIZE), G_ASCII_DTOSTR_BUF_SIZE, above / below);
}

static bool read_figures(fc_config *keys, figures *of, int64_t *accelerated, GError **error) {
    bool thinned = fc_config_get(keys, "oversubscription");
    divide(fc_config_get(keys, "oversubscription"));
    if (!fc_settings_bind(keys, fc_starter_settings, of, error) ||
        !fc_share_read(fc_config_get(keys, "accelerated"), of->nodes, accelerated, error))
        return false;
    if ((of->peak > 0 && of->node_peak > 0) || (of->device && of->accelerator_peak > 0))
        return fc_refuse(error, NULL, "expected only one of %s",
                         of->device && of->accelerator_peak > 0 ? "device and accelerator_peak"
                                                                : "peak and node_peak");
    if (thinned && of->topology != FAT_TREE)
        return fc_refuse(error, "oversubscription", "this key needs topology=fat-tree");
    if (of->accelerated && *accelerated > of->nodes)
        return fc_refuse(error, "accelerated", "there are only %d nodes", (int)of->nodes);
    if (of->accelerated && *accelerated == 0 && g_ascii_strtod(of->accelerated, NULL) > 0)
        return fc_refuse(error, "accelerated", "%s of %d nodes is less than one node", of->accelerated,
                         (int)of->nodes);
    if (of->sockets > of->cores)
        return fc_refuse(error, "sockets",
                         "more sockets than cores; 'cores' counts the cores of the whole node");
    g_auto(GStrv) shipped = fc_shipped_names("platform");
    if (of->device && !g_strv_contains((const char *const *)shipped, of->device))
        return fc_refuse(error, "device",
                         "'%.40s' is not a shipped device; see 'flopcast list', or give accelerator_peak",
                         of->device);
    if (!fc_config_get(keys, "accelerators"))
        of->accelerators = of->accelerated || of->device || of->accelerator_peak > 0;
    *accelerated = of->accelerators > 0 ? MIN(*accelerated, of->nodes) : 0;
    return true;
}

char *fc_starter_text(fc_config *keys, const fc_sources *sources, GError **error) {
    figures of = {0};
    int64_t accelerated = INT64_MAX;
    if (!read_figures(keys, &of, &accelerated, error))
        return NULL;
    g_autoptr(GString) out = g_string_new(
        "# A starting point from flopcast new; edit it freely. The manual's platforms.md has every key.\n"
        "# 'flopcast check FILE' shows the machine's totals, and which figures are only assumed.\n"
        "# 'flopcast calibrate MEASUREMENTS... -p FILE -o NEW' replaces those with measured figures.\n"
        "format = 1;\n");
    g_string_append_printf(out, "description = \"%d node%s of %d core%s\";\n\nnodes = {\n", (int)of.nodes,
                           fc_plural(of.nodes), (int)of.cores, fc_plural(of.cores));
    if (accelerated < of.nodes) {
        g_string_append(out, "  plain = {\n");
        put_cpus(out, &of, keys, of.nodes - accelerated);
        g_string_append(out, "  };\n");
    }
    if (accelerated > 0) {
        g_string_append(out, "  accelerated = {\n");
        if (accelerated < of.nodes) {
            put(out, 2, "like", "plain", "inherits whatever is not stated here");
            put(out, 2, "count", count_of((double)accelerated).text, NULL);
        } else {
            put_cpus(out, &of, keys, accelerated);
        }
        put_accelerator(out, &of, keys);
        g_string_append(out, "  };\n");
    }
    g_string_append(out, "};\n");
    put_network(out, &of, keys);
    fc_config *settings = fc_config_parse(out->str, "the new platform", error);
    g_autoptr(fc_platform) checked = settings ? fc_platform_new("new", settings, sources, error) : NULL;
    return checked ? g_strdup(out->str) : NULL;
}
