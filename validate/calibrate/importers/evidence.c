/* The records, and the table of importers. */
#include "base/statistics.h"
#include "validate/calibrate/importers/importer.h"

#include <string.h>

/* NetPIPE prints bare numbers, so it comes after the programs whose rows look like its own. */
static fc_importer *const importers[] = {
    fc_import_osu,     fc_import_imb,        fc_import_nccl,           fc_import_nvbandwidth,
    fc_import_netpipe, fc_import_netgauge,   fc_import_hpl_log,        fc_import_hpl_self_tests,
    fc_import_hpcc,    fc_import_stream,     fc_import_bandwidth_test, fc_import_gpu_runs,
    fc_import_probe,   fc_import_chain_table};

const char *const fc_curve_names[FC_CURVES] = {"one_way",  "stream", "send",       "receive",
                                               "exchange", "loaded", "node_stream"};
const char *const fc_condition_names[FC_CONDITIONS] = {"busy", "alone", "on_helper"};

fc_link_evidence *fc_link_add(fc_evidence *evidence, const char *source, fc_reach reach) {
    fc_link_evidence *link = g_new(fc_link_evidence, 1);
    *link = (fc_link_evidence){.source = g_strdup(source), .reach = reach};
    for (int curve = 0; curve < FC_CURVES; curve++)
        link->curves[curve] = g_array_new(FALSE, FALSE, sizeof(fc_timing));
    g_ptr_array_add(evidence->links, link);
    return link;
}

static void free_link(void *record) {
    fc_link_evidence *link = record;
    for (int curve = 0; curve < FC_CURVES; curve++)
        g_array_unref(link->curves[curve]);
    g_free(link->source);
    g_free(link);
}

fc_node_evidence *fc_node_add(fc_evidence *evidence, const char *source) {
    fc_node_evidence *node = g_new0(fc_node_evidence, 1);
    node->source = g_strdup(source);
    node->kernels = evidence->known->kernels;
    for (int condition = 0; condition < FC_CONDITIONS; condition++) {
        node->calls[condition] = g_new(GArray *, (size_t)node->kernels->count);
        for (int slot = 0; slot < node->kernels->count; slot++)
            node->calls[condition][slot] = g_array_new(FALSE, FALSE, sizeof(fc_call_timing));
    }
    g_ptr_array_add(evidence->nodes_seen, node);
    return node;
}

static void free_node(void *record) {
    fc_node_evidence *node = record;
    for (int condition = 0; condition < FC_CONDITIONS; condition++) {
        for (int slot = 0; slot < node->kernels->count; slot++)
            g_array_unref(node->calls[condition][slot]);
        g_free(node->calls[condition]);
    }
    g_free(node->source);
    g_free(node->name);
    g_free(node);
}

fc_recorded_run *fc_run_add(fc_evidence *evidence, const char *where, const char *workload,
                            double measured_s) {
    fc_recorded_run *run = g_new(fc_recorded_run, 1);
    *run = (fc_recorded_run){
        .where = g_strdup(where), .settings = fc_config_new(FC_GROUP, NULL, where), .measured_s = measured_s};
    fc_config_set(run->settings, "workload", workload, where);
    g_ptr_array_add(evidence->runs, run);
    return run;
}

static void free_run(void *record) {
    fc_recorded_run *run = record;
    fc_config_free(run->settings);
    g_free(run->where);
    g_free(run);
}

static void free_source(void *record) {
    fc_source *source = record;
    g_ptr_array_unref(source->kinds);
    g_free(source->name);
    g_free(source);
}

fc_evidence *fc_evidence_new(const fc_sources *known, int64_t nodes, int64_t cores) {
    fc_evidence *evidence = g_new(fc_evidence, 1);
    *evidence = (fc_evidence){.nodes = nodes,
                              .cores = cores,
                              .known = known,
                              .sources = g_ptr_array_new_with_free_func(free_source),
                              .links = g_ptr_array_new_with_free_func(free_link),
                              .nodes_seen = g_ptr_array_new_with_free_func(free_node),
                              .runs = g_ptr_array_new_with_free_func(free_run),
                              .tables = g_ptr_array_new_with_free_func(g_free),
                              .streams = g_array_new(FALSE, FALSE, sizeof(fc_stream_run)),
                              .bus = g_array_new(FALSE, FALSE, sizeof(fc_timing)),
                              .chains = g_array_new(FALSE, FALSE, sizeof(fc_chain_timing)),
                              .spawns = fc_samples_new(),
                              .notes = json_array()};
    for (int gauge = 0; gauge < FC_GAUGES; gauge++)
        evidence->device[gauge].all = g_array_new(FALSE, FALSE, sizeof(fc_reading));
    return evidence;
}

void fc_evidence_free(fc_evidence *evidence) {
    g_ptr_array_unref(evidence->sources);
    g_ptr_array_unref(evidence->links);
    g_ptr_array_unref(evidence->nodes_seen);
    g_ptr_array_unref(evidence->runs);
    g_ptr_array_unref(evidence->tables);
    g_array_unref(evidence->streams);
    for (int gauge = 0; gauge < FC_GAUGES; gauge++) {
        g_array_unref(evidence->device[gauge].all);
        g_free(evidence->device[gauge].source);
    }
    g_array_unref(evidence->bus);
    g_array_unref(evidence->chains);
    g_array_unref(evidence->spawns);
    g_free(evidence->bus_source);
    json_decref(evidence->notes);
    g_free(evidence);
}

bool fc_evidence_has_gpus(const fc_evidence *evidence) {
    bool any = evidence->bus->len > 0;
    for (int gauge = 0; gauge < FC_GAUGES; gauge++)
        any = any || evidence->device[gauge].all->len > 0;
    FC_EACH_POINTER (const fc_link_evidence, link, evidence->links)
        any = any || link->on_gpus;
    FC_EACH_POINTER (const fc_table, table, evidence->tables)
        any = any || table->on_gpus;
    return any;
}

double fc_gauge_quantile(const fc_evidence *evidence, fc_gauge gauge, double share) {
    g_autoptr(GArray) values = fc_samples_new();
    FC_EACH (const fc_reading, reading, evidence->device[gauge].all)
        fc_samples_add(values, reading->value);
    return fc_quantile(values, share);
}

void fc_sources_add(char **list, const char *name) {
    enum { LONGEST_LIST = 80 };
    if (*list && (strstr(*list, name) || g_str_has_suffix(*list, "...")))
        return;
    g_autofree char *before = *list;
    *list = before ? g_strconcat(before, ", ", strlen(before) < LONGEST_LIST ? name : "...", NULL)
                   : g_strdup(name);
}

/* What launchers and loggers put before each line, in any order. */
static const char labels[] =
    "^(?:[^\\n<#]{0,120}<std(?:out|err)>:" /* Open MPI's tags and times */
    "| *(?:[A-Za-z][\\w.-]* )?[0-9]+: "    /* a rank, perhaps after its host */
    "|\\[[0-9,]+\\] ?"                     /* MPICH's rank */
    "|\\[?(?:[0-9]{4}-[0-9-]{5}[T ]|(?:[A-Z][a-z]{2} +){1,2}[0-9]{1,2} )?"   /* a date, ... */
    "[0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?(?:Z|[+-][0-9:]{4,5})?\\]?:? " /* ... and a time */
    "){1,3}";

static char *without(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
}

/* Without colour codes and labels. */
static GStrv plain_lines(const char *text) {
    g_autofree char *colourless = without("\\x1b\\[[0-9;]*[A-Za-z]", text);
    g_autofree char *plain = without(labels, colourless);
    GPtrArray *lines = g_ptr_array_new();
    for (char *rest = plain, *line = NULL; (line = strsep(&rest, "\n"));)
        g_ptr_array_add(lines,
                        g_str_is_ascii(line) ? g_strdup(line) : g_utf8_normalize(line, -1, G_NORMALIZE_NFKC));
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, FALSE);
}

bool fc_evidence_parse(fc_evidence *evidence, const char *path, const char *text, fc_reach reach,
                       GError **error) {
    fc_source *source = g_new(fc_source, 1);
    const char *shown = fc_valid_text(path);
    *source = (fc_source){shown, g_path_get_basename(shown), g_ptr_array_new()};
    g_ptr_array_add(evidence->sources, source);
    g_auto(GStrv) lines = plain_lines(text);
    fc_import file = {evidence, source, text, lines, (int)g_strv_length(lines), error};
    guint first_link = evidence->links->len;
    for (size_t i = 0; i < G_N_ELEMENTS(importers); i++)
        if (!importers[i](&file))
            return false;
    for (guint i = first_link; i < evidence->links->len; i++) {
        fc_link_evidence *link = evidence->links->pdata[i];
        link->reach = link->reach == FC_UNPLACED ? reach : link->reach;
    }
    return source->kinds->len > 0 ||
           fc_import_refuse(&file, 0,
                            "no measurements are recognised; expected a probe, or the whole output of an OSU "
                            "benchmark, IMB, nccl-tests, NetPIPE, Netgauge, hpcc, HPL, STREAM, BabelStream, "
                            "nvbandwidth or CUDA's bandwidthTest");
}

bool fc_evidence_read(fc_evidence *evidence, const char *path, fc_reach reach, GError **error) {
    g_autofree char *text = fc_text_read(path, FC_MAX_MEASUREMENTS_MIB, error);
    return text && fc_evidence_parse(evidence, path, text, reach, error);
}

GArray *fc_curve_medians(const GArray *curve) {
    g_autoptr(GArray) sorted = g_array_copy((GArray *)curve);
    g_autoptr(GArray) times = fc_samples_new();
    GArray *medians = g_array_new(FALSE, FALSE, sizeof(fc_timing));
    g_array_sort(sorted, fc_by_leading_double);
    for (guint i = 0; i < sorted->len; i++) {
        const fc_timing *timing = &g_array_index(sorted, fc_timing, i);
        fc_samples_add(times, timing->time_s);
        if (i + 1 == sorted->len || timing[1].bytes != timing->bytes) {
            fc_timing_add(medians, timing->bytes, fc_median(times));
            g_array_set_size(times, 0);
        }
    }
    return medians;
}

double fc_curve_at(const GArray *medians, double bytes) {
    if (medians->len == 0)
        return 0;
    guint passed = fc_count_up_to(medians, sizeof(fc_timing), bytes);
    const fc_timing *from = &g_array_index(medians, fc_timing, MAX(passed, 1) - 1);
    if (passed == medians->len || bytes <= from->bytes)
        return from->time_s;
    return from->time_s +
           (from[1].time_s - from->time_s) * (bytes - from->bytes) / (from[1].bytes - from->bytes);
}
