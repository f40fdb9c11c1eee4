#include "platform/simgrid/machine.h"

#include "base/files.h"
#include "base/units.h"

#include <string.h>

static void free_machine(fc_xml_machine *machine) {
    if (machine->router)
        fc_router_stop(machine->router);
    FC_EACH (fc_xml_host, host, machine->hosts)
        g_free(host->name);
    FC_EACH (fc_xml_link, link, machine->links)
        g_free(link->name);
    g_array_unref(machine->hosts);
    g_array_unref(machine->links);
    g_clear_pointer(&machine->routes, g_hash_table_unref);
    fc_screening_clear(&machine->screening);
    g_free(machine->path);
    g_free(machine->digest);
    g_free(machine);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_xml_machine, free_machine)

GHashTable *fc_xml_machines_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)free_machine);
}

fc_config *fc_xml_mark(fc_config *figure) {
    figure->origin = FC_PUBLISHED;
    figure->note = g_strdup("in the XML file");
    return figure;
}

/* ---- The router's list ---- */

static double next_number(char **fields) {
    return g_ascii_strtod(*fields, fields);
}

static bool add_host(fc_xml_machine *machine, char *fields, GError **error) {
    fc_xml_host host = {.number = (int)machine->hosts->len, .speed = next_number(&fields)};
    host.cores = (int)next_number(&fields);
    host.pstate = (int)next_number(&fields);
    host.pstates = (int)next_number(&fields);
    host.name = g_utf8_make_valid(fields + 1, -1);
    g_array_append_val(machine->hosts, host);
    return (host.speed >= FC_SLOWEST && host.speed <= FC_FASTEST) ||
           fc_refuse(error, machine->path, "the speed of host '%.60s' is %g flop/s; expected %g to %g",
                     host.name, host.speed, FC_SLOWEST, FC_FASTEST);
}

/* For each pstate, IDLE:BUSY or IDLE:EPSILON:BUSY. Epsilon is where SimGrid's line from no load starts. */
static bool add_watts(fc_xml_machine *machine, const char *text, GError **error) {
    fc_xml_host *host = &g_array_index(machine->hosts, fc_xml_host, machine->hosts->len - 1);
    g_auto(GStrv) states = g_strsplit(text, ",", -1);
    g_auto(GStrv) watts =
        g_strsplit((int)g_strv_length(states) == host->pstates ? states[host->pstate] : "", ":", -1);
    guint count = g_strv_length(watts);
    double values[3] = {0};
    bool valid = count == 2 || count == 3;
    for (guint i = 0; valid && i < count; i++)
        valid = fc_quantity_parse(g_strstrip(watts[i]), FC_NUMBER, &values[i], NULL) && values[i] >= 0;
    if (!valid)
        return fc_refuse(
            error, machine->path,
            "wattage_per_state of '%.60s': expected IDLE:BUSY or IDLE:EPSILON:BUSY in watts, for "
            "each of its %d pstate%s",
            host->name, host->pstates, fc_plural(host->pstates));
    host->power = (fc_power){values[0], values[count - 1]};
    if (count == 3 && values[1] != values[0])
        json_object_set_new(machine->screening.unused, "the epsilon of wattage_per_state", json_null());
    return true;
}

static bool add_link(fc_xml_machine *machine, char *fields, GError **error) {
    double bandwidth = next_number(&fields);
    double latency_s = next_number(&fields);
    fc_xml_link link = {.bandwidth = MIN(bandwidth, FC_FASTEST), .shared = next_number(&fields) != 0};
    link.name = g_utf8_make_valid(fields + 1, -1);
    g_array_append_val(machine->links, link);
    return (bandwidth >= FC_SLOWEST && latency_s >= 0 && latency_s <= FC_LONGEST_S) ||
           fc_refuse(error, machine->path,
                     "the link '%.60s' has %g B/s and %g s; expected a bandwidth of at least %g B/s, and a "
                     "latency from 0 to %g s",
                     link.name, bandwidth, latency_s, FC_SLOWEST, FC_LONGEST_S);
}

static bool take_item(void *machine, char *line, GError **error) {
    char *fields = strchrnul(line, ' ');
    if (g_str_has_prefix(line, "link "))
        return add_link(machine, fields, error);
    if (g_str_has_prefix(line, "watts "))
        return add_watts(machine, fields, error);
    return add_host(machine, fields, error);
}

/* ---- Order and kinds ---- */

static int by_name(const void *a, const void *b) {
    return strverscmp(((const fc_xml_host *)a)->name, ((const fc_xml_host *)b)->name);
}

int fc_xml_host_named(const fc_xml_machine *machine, const char *name) {
    guint found = 0;
    return g_array_binary_search(machine->hosts, &(fc_xml_host){(char *)name}, by_name, &found) ? (int)found
                                                                                                : -1;
}

static guint hash_figures(const void *host) {
    return g_double_hash(&((const fc_xml_host *)host)->speed);
}

static gboolean same_figures(const void *first, const void *second) {
    const fc_xml_host *a = first;
    const fc_xml_host *b = second;
    return a->speed == b->speed && a->cores == b->cores && a->power.idle_w == b->power.idle_w &&
           a->power.busy_w == b->power.busy_w && fc_same_loopback(&a->loopback, &b->loopback);
}

static void find_kinds(GArray *hosts) {
    g_autoptr(GHashTable) firsts = g_hash_table_new(hash_figures, same_figures);
    int number = 0;
    FC_EACH (fc_xml_host, host, hosts) {
        const fc_xml_host *first = g_hash_table_lookup(firsts, host);
        host->kind = first ? first->kind : number;
        if (!first)
            g_hash_table_add(firsts, host);
        number++;
    }
}

static fc_xml_machine *load(const char *path, const char *text, GError **error) {
    g_autoptr(fc_xml_machine) machine = g_new(fc_xml_machine, 1);
    *machine = (fc_xml_machine){
        g_utf8_make_valid(path, -1), g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1),
        g_array_new(FALSE, FALSE, sizeof(fc_xml_host)), g_array_new(FALSE, FALSE, sizeof(fc_xml_link))};
    g_autofree char *screened = fc_screen_xml(path, text, &machine->screening, error);
    if (!screened)
        return NULL;
    machine->router = fc_router_start(path, screened, take_item, machine, error);
    g_array_sort(machine->hosts, by_name);
    if (!machine->router ||
        (machine->hosts->len == 0 &&
         !fc_refuse(error, path, "this file has no hosts; expected a SimGrid platform")) ||
        !fc_xml_survey(machine, error))
        return NULL;
    if (machine->screening.hosts > machine->hosts->len)
        json_object_set_new(machine->screening.unused,
                            "the end of a radical that is longer than its topology", json_null());
    find_kinds(machine->hosts);
    return g_steal_pointer(&machine);
}

fc_xml_machine *fc_xml_machine_at(const char *path, const char *text, const fc_sources *sources,
                                  GError **error) {
    g_autofree char *key = g_canonicalize_filename(path, NULL);
    fc_xml_machine *machine = g_hash_table_lookup(sources->xml_machines, key);
    if (machine)
        return machine;
    g_autofree char *read = text ? NULL : fc_text_read(path, FC_MAX_SETTINGS_MIB, error);
    machine = text || read ? load(path, text ? text : read, error) : NULL;
    if (machine)
        g_hash_table_insert(sources->xml_machines, g_steal_pointer(&key), machine);
    return machine;
}
