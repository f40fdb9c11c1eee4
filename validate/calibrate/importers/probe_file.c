/* The file that flopcast-native probe writes; docs/calibration.md gives its format. Several probes of one
 * machine are pooled, type by type. */
#include "base/config_file.h"
#include "platform/platform.h"
#include "validate/calibrate/importers/importer.h"

#include <string.h>

static bool spoilt(const fc_import *file, const char *what) {
    return fc_import_refuse(file, 0, "this probe's %s are not as flopcast-native writes them", what);
}

static bool is_starved(const json_t *type) {
    return json_is_true(json_object_get(type, "starved"));
}

static bool read_calls(const json_t *samples, GArray *calls) {
    size_t index = 0;
    json_t *sample = NULL;
    json_array_foreach(samples, index, sample) {
        fc_call_timing call = {0};
        if (json_unpack(sample, "[FFFF!]", &call.m, &call.n, &call.k, &call.time_s) != 0 ||
            !(call.time_s >= 1e-12 && call.time_s <= 1e3) || MIN(call.m, MIN(call.n, call.k)) < 0 ||
            MAX(call.m, MAX(call.n, call.k)) > 1e9)
            return false;
        g_array_append_val(calls, call);
    }
    return true;
}

static fc_node_evidence *probed_type(const fc_evidence *evidence, size_t wanted) {
    for (guint i = 0; i < evidence->nodes_seen->len; i++)
        if (((fc_node_evidence *)evidence->nodes_seen->pdata[i])->probed && wanted-- == 0)
            return evidence->nodes_seen->pdata[i];
    return NULL;
}

static bool read_chains(const fc_import *file, const json_t *type, int number, size_t types) {
    const char *processor = fc_text_or(type, "processor", "");
    g_autofree char *machine = g_strjoin(", ", *processor ? processor : "a probe",
                                         types > 1 ? fc_text_in(type, "name") : NULL, NULL);
    g_autofree char *where = g_strconcat(file->source->path, ":1", NULL);
    const char *workload = NULL;
    const json_t *rows = NULL;
    json_object_foreach(json_object_get(type, "chains"), workload, rows) {
        for (size_t i = 0; i < json_array_size(rows); i++) {
            fc_chain_timing row = {g_intern_string(where), g_intern_string(workload),
                                   g_intern_string(machine), number, .starved = is_starved(type)};
            if (json_unpack(json_array_get(rows, i), "[sFFFF!]", &row.chain, &row.ranks, &row.size,
                            &row.bytes, &row.time_s) != 0 ||
                !(row.time_s >= 1e-12 && row.time_s <= 1e9 && row.ranks >= 1 &&
                  MIN(row.size, row.bytes) >= 0 && MAX(row.ranks, MAX(row.size, row.bytes)) <= 0x1p50))
                return spoilt(file, "timings of chains");
            row.chain = g_intern_string(row.chain);
            g_array_append_val(file->evidence->chains, row);
        }
    }
    for (size_t level = 0; level < FC_CACHES && number == 0; level++)
        file->evidence->cache_bytes[level] =
            json_integer_value(json_array_get(json_object_get(type, "cache_bytes"), level));
    return true;
}

static bool read_type(const fc_import *file, json_t *type, fc_node_evidence *node) {
    const char *name = fc_text_or(type, "name", "");
    json_int_t nodes = 0;
    json_int_t cores = 0;
    json_int_t sockets = 0;
    json_int_t memory_bytes = 0;
    if (!g_regex_match_simple("^[a-z][a-z0-9_]{0,63}$", name, G_REGEX_DOLLAR_ENDONLY, 0))
        return spoilt(file, "names of node types");
    if (json_unpack(type, "{s:I, s:I, s?I, s?I}", "nodes", &nodes, "cores", &cores, "sockets", &sockets,
                    "memory_bytes", &memory_bytes) != 0 ||
        MIN(nodes, cores) < 1)
        return spoilt(file, "node types");
    if (node && (!g_str_equal(node->name, name) || node->cores != cores))
        return fc_import_refuse(file, 0,
                                "this probe has other node types than %s; calibrate each machine by itself",
                                node->source);
    if (!node) {
        node = fc_node_add(file->evidence, file->source->name);
        node->probed = true;
        node->name = g_strdup(name);
        node->cores = cores;
        node->sockets = sockets;
        node->memory_bytes = memory_bytes;
    }
    if (is_starved(type)) {
        node->starved = file->evidence->starved = true;
        fc_import_note(
            file,
            "the probe's ranks on %s had their cores for only %.0f %% of the time, so its speeds are too "
            "low, and are not marked as measured. Probe again on idle nodes, with at most one rank per core.",
            name, 100 * fc_number_or(type, "core_share", 0));
    }
    node->count = MAX(node->count, nodes);
    for (int condition = 0; condition < FC_CONDITIONS; condition++) {
        const json_t *kernels =
            json_object_get(json_object_get(type, "kernels"), fc_condition_names[condition]);
        for (void *at = json_object_iter((json_t *)kernels); at;
             at = json_object_iter_next((json_t *)kernels, at))
            if (!fc_kernel_named(node->kernels, json_object_iter_key(at)))
                file->evidence->unknown_kernel = g_intern_string(json_object_iter_key(at));
        for (int slot = 0; slot < node->kernels->count; slot++)
            if (!read_calls(json_object_get(kernels, node->kernels->kernels[slot]->name),
                            node->calls[condition][slot]))
                return spoilt(file, "kernel timings");
    }
    return true;
}

static bool read_link(const fc_import *file, json_t *given, const json_t *types) {
    json_int_t from = 0;
    json_int_t to = 0;
    json_int_t rendezvous_bytes = 0;
    json_int_t probes = 0;
    if (json_unpack(given, "{s?I, s?I, s?I, s?I}", "from", &from, "to", &to, "rendezvous_bytes",
                    &rendezvous_bytes, "probes", &probes) != 0 ||
        MIN(from, to) < 0 || MAX(from, to) >= (json_int_t)json_array_size(types))
        return spoilt(file, "links");
    fc_link_evidence *link =
        fc_link_add(file->evidence, file->source->name,
                    json_is_true(json_object_get(given, "within")) ? FC_WITHIN : FC_BETWEEN);
    link->probed = true;
    link->starved =
        is_starved(json_array_get(types, (size_t)from)) || is_starved(json_array_get(types, (size_t)to));
    link->from = (int)from;
    link->to = (int)to;
    link->rendezvous_bytes = MAX(0, rendezvous_bytes);
    link->probes = CLAMP(probes, 0, 2);
    link->fills_node = json_is_true(json_object_get(given, "fills_node"));
    for (int curve = 0; curve < FC_CURVES; curve++) {
        size_t index = 0;
        json_t *sample = NULL;
        json_array_foreach(json_object_get(given, fc_curve_names[curve]), index, sample) {
            fc_timing timing = {0};
            if (json_unpack(sample, "[FF!]", &timing.bytes, &timing.time_s) != 0)
                return spoilt(file, "message timings");
            if (!fc_import_timing(file, 0, link->curves[curve], timing.bytes, timing.time_s))
                return false;
        }
    }
    return true;
}

static const char *library_of(const char *version) {
    g_autofree char *lower = g_ascii_strdown(version, -1);
    if (g_regex_match_simple("open mpi v[1-4]\\.", lower, 0, 0))
        return "openmpi";
    return strstr(lower, "open mpi") ? "openmpi-5" : strstr(lower, "mpich") ? "mpich" : NULL;
}

static bool read_collectives(const fc_import *file, const json_t *probe) {
    const json_t *type = json_array_get(json_object_get(probe, "types"), 0);
    fc_table like = {"probed", .ranks = fc_count_or(probe, "ranks", 0), .calls = FC_PROBED_CALLS,
                     .probed = true};
    like.ranks_on_a_node = (like.ranks - 1) / MAX(fc_count_or(type, "nodes", 1), 1) + 1;
    for (const char *const *name = fc_operation_names; *name && !is_starved(type); name++) {
        const json_t *samples = json_object_get(json_object_get(probe, "collectives"), *name);
        like.operation = *name;
        const fc_table *table = samples ? fc_import_collective(file, 0, like) : NULL;
        if (samples && !table)
            return false;
        for (size_t i = 0; i < json_array_size(samples); i++) {
            fc_timing timing = {0};
            if (json_unpack(json_array_get(samples, i), "[FF!]", &timing.bytes, &timing.time_s) != 0)
                return spoilt(file, "timings of collectives");
            if (!fc_import_collective_row(file, 0, table, timing.bytes, timing.time_s))
                return false;
        }
    }
    const char *library = library_of(fc_text_or(probe, "mpi", ""));
    file->evidence->library = library ? library : file->evidence->library;
    return true;
}

bool fc_import_probe(const fc_import *file) {
    int first = 0;
    g_auto(GStrv) opening = fc_import_find(file, "^\\s*\\{", &first, file->line_count);
    if (!opening || !strstr(file->text, "\"probe\""))
        return true;
    json_error_t cause;
    g_autofree char *text = g_strjoinv("\n", file->lines + first);
    g_autoptr(json_t) document = json_loads(text, JSON_DISABLE_EOF_CHECK, &cause);
    if (!document)
        return fc_import_refuse(file, first + MAX(cause.line, 1) - 1,
                                "this probe is cut short or damaged: %s", cause.text);
    if (fc_number_or(document, "format", 0) != FC_FORMAT)
        return fc_import_refuse(file, first, "this probe's format is unknown; this version reads format %d",
                                FC_FORMAT);
    const json_t *probe = json_object_get(document, "probe");
    const json_t *types = json_object_get(probe, "types");
    size_t count = json_array_size(types);
    if (count == 0 || count > FC_MAX_NODE_TYPES)
        return spoilt(file, "node types");
    if (probed_type(file->evidence, 0) &&
        (!probed_type(file->evidence, count - 1) || probed_type(file->evidence, count)))
        return fc_import_refuse(
            file, first,
            "this probe has other node types than the one before; calibrate each machine by itself");
    for (size_t i = 0; i < count; i++)
        if (!read_type(file, json_array_get(types, i), probed_type(file->evidence, i)) ||
            !read_chains(file, json_array_get(types, i), (int)i, count))
            return false;
    for (size_t i = 0; i < json_array_size(json_object_get(probe, "links")); i++)
        if (!read_link(file, json_array_get(json_object_get(probe, "links"), i), types))
            return false;
    for (size_t i = 0; i < json_array_size(json_object_get(probe, "spawn_s")); i++) {
        double time_s = json_number_value(json_array_get(json_object_get(probe, "spawn_s"), i));
        if (!(time_s > 0 && time_s < 1e3))
            return spoilt(file, "times of spawns");
        g_array_append_val(file->evidence->spawns, time_s);
    }
    fc_import_found(file, "probe", true);
    return read_collectives(file, probe);
}
