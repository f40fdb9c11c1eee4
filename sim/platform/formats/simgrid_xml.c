#include "platform/formats/simgrid_xml.h"

#include "base/units.h"
#include "platform/changes.h"
#include "platform/simgrid/machine.h"

#include <string.h>

static void state(fc_config *group, const char *key, double value, fc_type type) {
    g_autofree char *text = type == FC_COUNT ? g_strdup_printf("%.0f", value) : fc_figure_text(value, type);
    fc_xml_mark(fc_config_set(group, key, text, group->where));
}

static void add_type(fc_config *nodes, const char *name, const fc_xml_host *host, int count) {
    const double bytes_per_core = 4 * 0x1p30;
    fc_config *type = fc_config_group(nodes, name, NULL);
    fc_xml_mark(fc_config_set(type, "hosts_like", host->name, type->where));
    state(type, "count", count, FC_COUNT);
    state(type, "cores", host->cores, FC_COUNT);
    state(fc_config_group(fc_config_group(type, "kernels", NULL), "dgemm", NULL), "rate", host->speed,
          FC_FLOP_RATE);
    if (host->power.idle_w > 0 || host->power.busy_w > 0) {
        state(fc_config_group(type, "power", NULL), "idle", host->power.idle_w, FC_WATTS);
        state(fc_config_get(type, "power"), "busy", host->power.busy_w, FC_WATTS);
    }
    fc_config_assume(type, "memory", fc_quantity(bytes_per_core * host->cores, FC_BYTES).text,
                     "4 GiB for each core, as SimGrid's hosts have no memory");
}

static bool add_types(fc_config *nodes, const fc_xml_machine *machine, GError **error) {
    int hosts = (int)machine->hosts->len;
    g_autofree int *counts = g_new0(int, (size_t)hosts);
    int kinds = 0;
    FC_EACH (const fc_xml_host, host, machine->hosts)
        kinds += counts[host->kind]++ == 0;
    if (kinds > FC_MAX_NODE_TYPES)
        return fc_refuse(
            error, nodes->where,
            "its hosts are of %d kinds, more than the limit of %d node types; to use its network "
            "alone, name it as the network's 'file' in a platform file",
            kinds, FC_MAX_NODE_TYPES);
    for (int host = 0; host < hosts; host++) {
        if (counts[host] == 0)
            continue;
        g_autofree char *name =
            kinds > 1 ? g_strdup_printf("host%d", fc_config_count(nodes) + 1) : g_strdup("host");
        add_type(nodes, name, fc_xml_host_at(machine, host), counts[host]);
    }
    return true;
}

bool fc_xml_translate(const char *path, const char *text, const void *sources, fc_config **settings,
                      GError **error) {
    const char *suffix = strrchr(path, '.');
    if (text[strspn(text, " \t\n")] != '<' && !(suffix && g_ascii_strcasecmp(suffix, ".xml") == 0))
        return true;
    const fc_xml_machine *machine = fc_xml_machine_at(path, text, sources, error);
    g_autoptr(fc_config) root = fc_config_new(FC_GROUP, NULL, path);
    fc_config_set(root, "description", "a SimGrid platform", path);
    if (!machine || !add_types(fc_config_group(root, "nodes", NULL), machine, error))
        return false;
    fc_config *network = fc_config_group(root, "network", NULL);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *folder = g_path_get_dirname(path);
    fc_xml_mark(fc_config_set(network, "topology", fc_simgrid_topology.name, path));
    fc_xml_mark(fc_config_set(network, "file", name, path))->directory =
        g_canonicalize_filename(folder, NULL);
    *settings = g_steal_pointer(&root);
    return true;
}
