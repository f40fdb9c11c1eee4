/* The keys of `flopcast new`, and the figures that follow from them. */
#include "platform/formats/starter.h"

#include "base/files.h"
#include "base/units.h"
#include "platform/changes.h"
#include "platform/formats/starter_figures.h"

#include <math.h>

#define AT(field) offsetof(fc_starter, field)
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
    {"memory_bandwidth", FC_BANDWIDTH, AT(memory_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "the memory bandwidth of one socket", NULL},
    {"power", FC_WATTS, AT(power_w), FC_OPTIONAL, 1e-3, 1e9,
     "a node's power at full load, without its accelerators", NULL},
    {"device", FC_TEXT, AT(device), FC_OPTIONAL, 0, 0,
     "a shipped GPU, instead of accelerator_peak. If 'flopcast list' shows a design for it, that node "
     "replaces the defaults of the other keys",
     NULL},
    {"accelerators", FC_COUNT, AT(accelerators), FC_OPTIONAL, 0, FC_MAX_ACCELERATORS,
     "accelerators per node, of the type a100 unless a key says otherwise; by default 0, or 1 if any key "
     "about them is given",
     NULL},
    {"accelerated", FC_TEXT, AT(accelerated), FC_OPTIONAL, 0, 0,
     "how many nodes have accelerators, as a count or a share such as 50%; by default all", NULL},
    {"accelerator_peak", FC_FLOP_RATE, AT(accelerator_peak), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "one accelerator's peak, in double precision and with its matrix units", NULL},
    {"accelerator_memory", FC_BYTES, AT(accelerator_bytes), FC_OPTIONAL, 0x1p20, 0x1p44,
     "one accelerator's memory; by default the device's, or 16 GiB", NULL},
    {"accelerator_bandwidth", FC_BANDWIDTH, AT(accelerator_bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "one accelerator's memory bandwidth, as on its data sheet", NULL},
    {"accelerator_power", FC_WATTS, AT(accelerator_w), FC_OPTIONAL, 1e-3, 1e9,
     "one accelerator's power at full load", NULL},
    {"host_link", FC_BANDWIDTH, AT(host_link), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "the bandwidth from an accelerator to its host, in one direction; by default the device's, or 25 GB/s",
     NULL},
    {"fabric", FC_BANDWIDTH, AT(fabric), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "what one accelerator sends to the others of its node, in one direction; by default the device's, or "
     "no fabric",
     NULL},
    {"rails", FC_COUNT, AT(rails), "1", 1, FC_MAX_RAILS, "NICs per node, each on a rail of the network",
     NULL},
    {"link", FC_BANDWIDTH, AT(link), "100 Gb/s", FC_SLOWEST, FC_FASTEST,
     "the bandwidth of one rail of a node's network link", NULL},
    {"latency", FC_SECONDS, AT(latency_s), "1.5 us", 0, 1, "the latency of a short message", NULL},
    {"topology", FC_CHOICE, AT(topology), "switch", 0, 0, "the network topology",
     (const char *const[]){"switch", "fat-tree", "torus", "dragonfly", NULL}},
    {"oversubscription", FC_NUMBER, AT(oversubscription), "1", 1, 24,
     "a fat tree's nodes per uplink of an edge switch, written as 2 or 2:1", NULL},
    {0},
};

/* The first key that gives a detail of an accelerator, or NULL. */
static const char *first_detail(const fc_config *keys) {
    static const char *const details[] = {
        "accelerator_memory", "accelerator_bandwidth", "accelerator_power", "host_link", "fabric", NULL};
    const char *const *key = details;
    while (*key && !fc_config_get(keys, *key))
        key++;
    return *key;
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

/* The user's keys alone. Their defaults go into a copy, since a design may replace them. */
static bool read_given(fc_starter *of, GError **error) {
    divide(fc_config_get(of->keys, "oversubscription"));
    g_autoptr(fc_config) given = fc_config_copy(of->keys);
    if (!fc_settings_bind(given, fc_starter_settings, of, error))
        return false;
    if ((of->peak > 0 && of->node_peak > 0) || (of->device && of->accelerator_peak > 0))
        return fc_refuse(error, NULL, "expected only one of %s",
                         of->device && of->accelerator_peak > 0 ? "device and accelerator_peak"
                                                                : "peak and node_peak");
    if (fc_config_get(of->keys, "oversubscription") && of->topology != FC_STARTER_FAT_TREE)
        return fc_refuse(error, "oversubscription", "this key needs topology=fat-tree");
    g_auto(GStrv) shipped = fc_shipped_names("platform");
    if (of->device && !g_strv_contains((const char *const *)shipped, of->device))
        return fc_refuse(error, "device",
                         "'%.40s' is not a shipped device; see 'flopcast list', or give accelerator_peak",
                         of->device);
    return true;
}

static void set_figure(fc_starter *of, const char *key, double value) {
    g_autofree char *text = fc_figure_text(value, fc_setting_named(fc_starter_settings, key)->type);
    fc_config_set(of->keys, key, text, key);
}

/* A design's sockets give way to the user's cores. */
static bool settle_sockets(fc_starter *of, bool given, GError **error) {
    of->sockets = given ? of->sockets : MIN(of->sockets, of->cores);
    return of->sockets <= of->cores ||
           fc_refuse(error, "sockets", "more sockets than cores; 'cores' counts the cores of the whole node");
}

static bool count_accelerators(fc_starter *of, GError **error) {
    const char *detail = first_detail(of->keys);
    int64_t *nodes = &of->accelerated_nodes;
    if (!fc_share_read(fc_config_get(of->keys, "accelerated"), of->nodes, nodes, error))
        return false;
    if (of->accelerated && *nodes > of->nodes)
        return fc_refuse(error, "accelerated", "there are only %d nodes", (int)of->nodes);
    if (of->accelerated && *nodes == 0 && g_ascii_strtod(of->accelerated, NULL) > 0)
        return fc_refuse(error, "accelerated", "%s of %d nodes is less than one node", of->accelerated,
                         (int)of->nodes);
    if (!fc_config_get(of->keys, "accelerators"))
        of->accelerators = of->accelerated || of->device || of->accelerator_peak > 0 || detail;
    *nodes = of->accelerators > 0 ? MIN(*nodes, of->nodes) : 0;
    if (detail && *nodes == 0)
        return fc_refuse(error, detail, "no node has an accelerator");
    return of->fabric == 0 || of->accelerators > 1 ||
           fc_refuse(error, "fabric",
                     "a fabric joins the accelerators of a node; give accelerators=2 or more");
}

/* Without accelerator_peak they are a shipped device, which `*file` then holds. */
static bool find_device(fc_starter *of, const fc_sources *sources, fc_platform **file, GError **error) {
    if (of->accelerator_peak > 0) {
        fc_config_assume(of->keys, "accelerator_memory", "16 GiB", NULL);
        fc_config_assume(of->keys, "host_link", "25 GB/s", NULL);
        of->accelerator_bytes = of->accelerator_bytes > 0 ? of->accelerator_bytes : INT64_C(16) << 30;
        return true;
    }
    if (!of->device && of->accelerated_nodes == 0)
        return true;
    fc_config_assume(of->keys, "device", "a100", NULL);
    *file = fc_platform_named(fc_config_get(of->keys, "device"), NULL, sources, error);
    const fc_node_type *type = *file ? fc_first_accelerated(*file) : NULL;
    if (!type)
        return *file && fc_refuse(error, "device", "'%.40s' describes no accelerator", of->device);
    if (of->larger && of->accelerator_bytes > type->accelerator.memory_bytes) {
        g_clear_pointer(file, fc_platform_free);
        fc_config_set(of->keys, "device", g_steal_pointer(&of->larger), "device");
        return find_device(of, sources, file, error);
    }
    of->shipped = &type->accelerator;
    of->accelerator_bytes = of->accelerator_bytes > 0 ? of->accelerator_bytes : of->shipped->memory_bytes;
    return of->host_link == 0 || of->shipped->host_memory != FC_ONE_POOL ||
           fc_refuse(error, "host_link", "%s shares its host's memory, so it has no such link", of->device);
}

/* Unless the user gives it, a host has room for all that its accelerators hold. An APU's is the same memory.
 */
static void settle_memory(fc_starter *of, bool given) {
    const double gib_a_core = 4;
    double accelerators = of->accelerated_nodes > 0 ? (double)of->accelerators : 0;
    double theirs = accelerators * (double)of->accelerator_bytes;
    bool is_apu = accelerators > 0 && of->shipped && of->shipped->host_memory == FC_ONE_POOL;
    if (given && is_apu && !fc_config_get(of->keys, "accelerator_memory"))
        set_figure(of, "accelerator_memory", floor((double)of->memory_bytes / accelerators));
    if (given)
        return;
    double usual = of->memory_bytes > 0 ? (double)of->memory_bytes : gib_a_core * 0x1p30 * (double)of->cores;
    if (is_apu || theirs > usual)
        set_figure(of, "memory", theirs);
    else
        fc_config_assume(of->keys, "memory", fc_quantity(usual, FC_BYTES).text, NULL);
}

char *fc_starter_text(fc_config *keys, const fc_sources *sources, GError **error) {
    fc_starter of = {.keys = keys};
    bool has_sockets = fc_config_get(keys, "sockets");
    bool has_memory = fc_config_get(keys, "memory");
    g_autoptr(fc_platform) device = NULL;
    if (!read_given(&of, error) || !fc_starter_add_design(&of, error) ||
        !fc_settings_read(keys, fc_starter_settings, &of, error) ||
        !settle_sockets(&of, has_sockets, error) || !count_accelerators(&of, error) ||
        !find_device(&of, sources, &device, error))
        return NULL;
    settle_memory(&of, has_memory);
    g_autofree char *text = fc_starter_write(&of);
    fc_config *settings = fc_config_parse(text, "the new platform", error);
    g_autoptr(fc_platform) checked = settings ? fc_platform_new("new", settings, sources, error) : NULL;
    return checked ? g_steal_pointer(&text) : NULL;
}
