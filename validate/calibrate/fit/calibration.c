/* What the user states comes first, then what was measured, then the base, then a plain assumption. */
#include "validate/calibrate/fit/calibration.h"

#include "base/config_file.h"
#include "base/units.h"
#include "platform/changes.h"
#include "validate/calibrate/fit/anchor.h"

#include <math.h>

#define AT(field) offsetof(fc_calibration_request, field)
const fc_setting fc_calibration_settings[] = {
    {"nodes", FC_COUNT, AT(nodes), FC_OPTIONAL, 1, FC_MAX_NODES, "how many nodes the machine has", NULL},
    {"cores", FC_COUNT, AT(cores), FC_OPTIONAL, 1, 65536, "cores per node", NULL},
    {"sockets", FC_COUNT, AT(sockets), FC_OPTIONAL, 1, 1024, "sockets per node", NULL},
    {"memory", FC_BYTES, AT(memory_bytes), FC_OPTIONAL, 0x1p20, 0x1p50, "memory per node", NULL},
    {"type", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the node type to calibrate, if the platform has several", NULL},
    {"workload", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the plug-in whose kernels a probe timed", NULL},
    {"accelerator", FC_CHOICE, AT(host_thread), "none", 0, 0,
     "thread: model the probe's host thread as an accelerator",
     (const char *const[]){"none", "thread", NULL}},
    {0},
};

static const fc_basis stated = {FC_ASSUMED, "as stated"};

/* Of a run that is not a probe: the one with the most ranks, and the latest of those. */
static const fc_node_evidence *largest_run(const fc_evidence *evidence) {
    const fc_node_evidence *best = NULL;
    FC_EACH_POINTER (const fc_node_evidence, node, evidence->nodes_seen)
        if (!node->probed && (!best || node->ranks >= best->ranks))
            best = node;
    return best;
}

static GPtrArray *probed_types(const fc_evidence *evidence) {
    GPtrArray *types = g_ptr_array_new();
    for (guint i = 0; i < evidence->nodes_seen->len; i++)
        if (((const fc_node_evidence *)evidence->nodes_seen->pdata[i])->probed)
            g_ptr_array_add(types, evidence->nodes_seen->pdata[i]);
    return types;
}

/* Sets the draft's types, and `chosen` to the one that the user's figures are for, if that is clear. */
static bool choose_types(fc_draft *draft, const GPtrArray *probed, const fc_config *name, fc_config **chosen,
                         GError **error) {
    if (probed->len > 1)
        fc_draft_remove(draft->settings, (const char *const[]){"nodes", "exceptions", NULL});
    fc_config *nodes = fc_draft_group(draft->settings, "nodes");
    for (guint i = 0; i < probed->len && (probed->len > 1 || !draft->base); i++)
        fc_draft_group(nodes, ((const fc_node_evidence *)probed->pdata[i])->name);
    if (fc_config_count(nodes) == 0)
        fc_draft_group(nodes, "node");
    *chosen = name                          ? fc_config_get(nodes, name->text)
              : fc_config_count(nodes) == 1 ? fc_config_at(nodes, 0)
                                            : NULL;
    if (name && !*chosen)
        return fc_refuse(error, name->where, "there is no such node type; the first is '%s'",
                         fc_config_at(nodes, 0)->name);
    for (int i = 0; i < fc_config_count(nodes); i++)
        if (probed->len > 1 || !*chosen || fc_config_at(nodes, i) == *chosen)
            g_ptr_array_add(draft->types, fc_config_at(nodes, i));
    return true;
}

static void write_shape(fc_config *type, const double shape[4], fc_basis basis) {
    static const char *const keys[] = {"count", "cores", "sockets", "memory"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (shape[i] > 0)
            fc_draft_text(type, keys[i], fc_quantity(shape[i], i == 3 ? FC_BYTES : FC_COUNT).text, basis);
}

static void write_speeds(fc_config *type, const fc_node_evidence *run) {
    fc_basis measured = {FC_MEASURED, run->source};
    fc_config_free(fc_config_take(type, "alone_rate"));
    if (run->rates[FC_ALONE] > 0)
        fc_draft_quantity(type, "alone_rate", CLAMP(run->rates[FC_ALONE] / run->rates[FC_BUSY], 1, 1e3),
                          FC_NUMBER, measured);
    fc_config *dgemm = fc_draft_group(fc_draft_group(type, "kernels"), "dgemm");
    fc_draft_quantity(dgemm, "rate", run->rates[FC_BUSY], FC_FLOP_RATE, measured);
    /* hpcc's matrices are large in every dimension, and Linpack's are not. */
    for (const char *const *key = (const char *const[]){"half_n", "half_k", NULL}; *key; key++)
        fc_config_assume(dgemm, *key, "5", "typical of probes of OpenBLAS");
}

static double assume(fc_draft *draft, fc_config *type, const char *key, double value, fc_type unit,
                     const char *how) {
    const fc_config *given = fc_config_get(type, key);
    if (given)
        return given->text ? g_ascii_strtod(given->text, NULL) : value;
    fc_draft_assume(draft, type, key, value, unit, how);
    return value;
}

/* Enough for the collectives, and for the runs on GPUs, with one on a node where they do not say otherwise.
 */
static int64_t nodes_for_runs(const fc_evidence *evidence, int64_t usual, int64_t cores) {
    FC_EACH_POINTER (const fc_recorded_run, run, evidence->runs) {
        int64_t ranks = run->table ? run->table->ranks : run->on_gpus ? fc_recorded_ranks(run->settings) : 0;
        usual = MAX(usual,
                    (ranks - 1) /
                            MAX(run->ranks_on_a_node > 0 || run->on_gpus ? run->ranks_on_a_node : cores, 1) +
                        1);
    }
    return MIN(usual, FC_MAX_NODES);
}

static int64_t most_threads(const fc_evidence *evidence) {
    int64_t most = 0;
    FC_EACH (const fc_stream_run, run, evidence->streams)
        most = MAX(most, run->threads);
    FC_EACH_POINTER (const fc_table, table, evidence->tables)
        most = MAX(most, table->on_gpus ? 0 : table->ranks_on_a_node);
    FC_EACH_POINTER (const fc_recorded_run, run, evidence->runs)
        most = MAX(most, MIN(run->threads * run->ranks_on_a_node, 65536));
    return most;
}

static void complete_type(fc_draft *draft, fc_config *type, const fc_node_evidence *run, bool anchored) {
    enum { USUAL_NODES = 2, USUAL_CORES = 16, GIB_A_CORE = 4 };
    const fc_evidence *evidence = draft->evidence;
    int64_t seen_cores = MAX(run ? run->cores : 0, most_threads(evidence));
    double cores = assume(draft, type, "cores", run || seen_cores > 1 ? (double)seen_cores : USUAL_CORES,
                          FC_COUNT, "cores=C");
    double nodes = assume(draft, type, "count",
                          (double)nodes_for_runs(evidence, run ? run->count : USUAL_NODES, (int64_t)cores),
                          FC_COUNT, "nodes=N");
    bool shows_no_sockets = !draft->base && !run && evidence->streams->len == 0 && draft->probed_types == 0;
    if (shows_no_sockets && cores > USUAL_CORES && fmod(cores, 2) == 0)
        assume(draft, type, "sockets", 2, FC_COUNT, "sockets=S");
    double needed = fc_memory_for_runs(evidence, false, nodes, cores);
    assume(draft, type, "memory", MAX(GIB_A_CORE * 0x1p30 * cores, needed), FC_BYTES, "memory=256GiB");
    if (fc_config_get(type, "peak") || fc_config_find(type, "kernels.dgemm.rate"))
        return;
    fc_draft_text(fc_draft_group(fc_draft_group(type, "kernels"), "dgemm"), "rate", "30 Gflop/s",
                  fc_unknown_basis);
    if (!anchored)
        fc_note(draft->undetermined, "The cores' speed: 30 Gflop/s is assumed, so Linpack's prediction means "
                                     "nothing yet. Add a probe, hpcc's output, or an HPL log with --anchor.");
}

/* A guess at the cores would decide which of a table's messages stayed within a node. */
static bool check_tables_placed(const fc_draft *draft, const fc_config *type, const fc_node_evidence *run,
                                GError **error) {
    bool has_cores = run || most_threads(draft->evidence) > 1 || fc_config_get(type, "cores") ||
                     fc_config_get(type, "like");
    FC_EACH_POINTER (const fc_recorded_run, row, draft->evidence->runs)
        if (row->table && row->on_cores && row->ranks_on_a_node == 0 && !has_cores)
            return fc_refuse(error, row->where,
                             "this table does not say how many of its ranks shared a node; give cores=C, or "
                             "put ranks_per_node=N before the file");
    return true;
}

static bool refuse_without_type(const fc_draft *draft, GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < draft->types->len; i++) {
        const fc_config *type = draft->types->pdata[i];
        g_string_append_printf(names, "%stype=%s%s", i > 0 ? " or " : "", type->name,
                               fc_config_get(type, "accelerator") ? " (with an accelerator)" : "");
    }
    return fc_refuse(error, NULL, "there are several node types; say which one to calibrate, as %s",
                     names->str);
}

static void note_likenesses(const fc_draft *draft, const fc_config *chosen) {
    const fc_config *nodes = fc_config_get(draft->settings, "nodes");
    for (int i = 0; i < fc_config_count(nodes); i++) {
        const fc_config *like = fc_config_get(fc_config_at(nodes, i), "like");
        if (like && g_strcmp0(like->text, chosen->name) == 0)
            fc_note(draft->notes,
                    "The node type %s inherits from %s through 'like', so it takes the new figures too.",
                    fc_config_at(nodes, i)->name, chosen->name);
    }
}

static bool fit_nodes(fc_draft *draft, const fc_calibration_request *request, GError **error) {
    g_autoptr(GPtrArray) probed = probed_types(draft->evidence);
    const fc_node_evidence *run = largest_run(draft->evidence);
    fc_config *chosen = NULL;
    draft->probed_types = (int)probed->len;
    if (!choose_types(draft, probed, request->type, &chosen, error))
        return false;
    double shape[] = {(double)request->nodes, (double)request->cores, (double)request->sockets,
                      (double)request->memory_bytes};
    bool has_gpus = fc_evidence_has_gpus(draft->evidence);
    bool has_streams = draft->evidence->streams->len > 0;
    if (!chosen && (probed->len == 1 || ((run || has_streams) && probed->len == 0) || has_gpus ||
                    (draft->evidence->tables->len > 0 && probed->len == 0) ||
                    shape[0] + shape[1] + shape[2] + shape[3] > 0))
        return refuse_without_type(draft, error);
    for (guint i = 0; i < probed->len; i++) {
        const fc_node_evidence *node = probed->pdata[i];
        bool keeps_count = probed->len == 1 && draft->base;
        write_shape(draft->types->pdata[i],
                    (double[]){keeps_count ? 0 : (double)node->count, (double)node->cores,
                               (double)node->sockets, (double)node->memory_bytes},
                    (fc_basis){FC_MEASURED, node->source});
        fc_fit_kernels(draft, node, draft->types->pdata[i], request->host_thread);
    }
    if (has_streams && probed->len > 0)
        fc_note(draft->notes,
                "STREAM on the cores is left out, since the probe timed the kernels themselves.");
    if (!chosen)
        return true;
    draft->chosen = chosen;
    note_likenesses(draft, chosen);
    write_shape(chosen, shape, stated);
    if (!check_tables_placed(draft, chosen, run, error))
        return false;
    fc_fit_host(draft, chosen);
    if (!fc_config_get(chosen, "like"))
        complete_type(draft, chosen, run, request->anchor || run);
    if (run && probed->len == 0) {
        write_speeds(chosen, run);
        fc_note(draft->undetermined,
                "How DGEMM's rate depends on the matrix shape, and the other kernels' rates. Both are "
                "derived from the measured DGEMM rate and memory bandwidth.");
        if (run->cores < request->cores)
            fc_note(draft->undetermined, "The speed with all cores busy: %s used only %d of a node's cores.",
                    run->source, (int)run->cores);
    }
    return (probed->len > 0 || fc_fit_memory(draft, run, chosen, error)) &&
           (!has_gpus || fc_fit_accelerator(draft, chosen, request->anchor != NULL, error));
}

static void lift(fc_config *type, const char *key, double measured, double lifted, fc_type unit,
                 json_t *notes) {
    const fc_config *given = fc_config_get(type, key);
    double limit = 0;
    if (!given || !fc_quantity_parse(given->text, unit, &limit, NULL) || measured <= limit)
        return;
    fc_draft_quantity(type, key, lifted, unit, (fc_basis){FC_ASSUMED, "raised to allow the measured speed"});
    fc_note(notes, "The %s of %s, %s, is below the %s that a core reached. It is now %s.", key, type->name,
            fc_quantity(limit, unit).text, fc_quantity(measured, unit).text, fc_quantity(lifted, unit).text);
}

/* A measurement overrules a limit from a data sheet, as when cores run above their nominal clock. */
static bool lift_limits(fc_draft *draft, json_t *notes, GError **error) {
    g_autoptr(fc_platform) platform = fc_draft_platform(draft, error);
    for (int i = 0; platform && i < platform->type_count; i++) {
        const fc_node_type *type = &platform->types[i];
        fc_config *group = fc_config_at(fc_config_get(draft->settings, "nodes"), i);
        lift(group, "peak", type->kernels[FC_DGEMM_SLOT].rate, type->peak, FC_FLOP_RATE, notes);
        lift(group, "memory_bandwidth", type->core_bandwidth,
             type->core_bandwidth * (double)type->cores / (double)type->sockets, FC_BANDWIDTH, notes);
    }
    return platform != NULL;
}

static json_t *sources_of(const fc_evidence *evidence) {
    json_t *sources = json_array();
    FC_EACH_POINTER (const fc_source, source, evidence->sources) {
        json_t *kinds = json_array();
        for (guint kind = 0; kind < source->kinds->len; kind++)
            json_array_append_new(kinds, json_string(source->kinds->pdata[kind]));
        json_array_append_new(sources, json_pack("{s:s, s:o}", "file", source->path, "holds", kinds));
    }
    return sources;
}

bool fc_calibrate(const fc_evidence *evidence, const fc_calibration_request *request, fc_calibration *result,
                  GError **error) {
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    json_t *notes = json_deep_copy(evidence->notes);
    result->settings = request->base ? fc_config_copy(request->base) : fc_config_new(FC_GROUP, NULL, NULL);
    fc_draft draft = {evidence,     result->settings, request->base, 0,    types,
                      json_array(), json_array(),     notes,         NULL, request->overrides};
    result->report = json_pack("{s:o, s:o, s:o, s:o}", "sources", sources_of(evidence), "fits", draft.fits,
                               "undetermined", draft.undetermined, "notes", notes);
    if (!draft.base) {
        fc_config_set(draft.settings, "description", "Calibrated by flopcast", NULL);
        fc_draft_group(draft.settings, "nodes");
        fc_draft_text(fc_draft_group(draft.settings, "network"), "bandwidth", "100 Gb/s", fc_unknown_basis);
    }
    /* The user's figures go in first, so that none is assumed in their place, and last, so that they win. */
    if (request->overrides)
        fc_platform_overlay(draft.settings, request->overrides, evidence->known);
    if (!fit_nodes(&draft, request, error) || !fc_fit_network(&draft, error) ||
        !fc_fit_gpu_messages(&draft, error) || !fc_fit_couplings(&draft, error))
        return false;
    if (request->overrides)
        fc_config_merge(draft.settings, request->overrides);
    if (!lift_limits(&draft, notes, error) || !fc_fit_collectives(&draft, error))
        return false;
    if (request->anchor && !fc_anchor(&draft, request->anchor, request->anchor_overrides, notes, error))
        return false;
    g_autoptr(fc_platform) platform = fc_draft_platform(&draft, error);
    if (platform)
        json_object_set_new(result->report, "platform", fc_platform_overview(platform));
    return platform != NULL;
}

void fc_calibration_clear(fc_calibration *calibration) {
    fc_config_free(calibration->settings);
    json_decref(calibration->report);
}

static const char *comment_on(const char *key) {
    static const char *const comments[][2] = {
        {"core_bandwidth", "one core's memory bandwidth, with all cores busy"},
        {"drift", "how a node's speed varies from run to run, for --samples"},
        {"alone_rate", "a core's compute speed-up when the other cores are idle"},
        {"alone_bandwidth", "a core's memory speed-up when the other cores are idle"},
        {"kernels", "kernel speeds of one core, with all cores busy"},
        {"own_kernels", "speeds of plug-ins' kernels on one core, with all cores busy"},
        {"coupling", "factors on the times of a loop's stages, by number of ranks and data per rank"},
        {"within", "messages inside a node"},
        {"sustained_bandwidth", "what a kernel gets of the accelerator's memory bandwidth"},
        {"fabric", "what joins the accelerators of a node"},
        {"messages", "messages between the accelerators of two nodes"},
        {"both_ways", "a link's total rate in both directions at once, as a multiple of its bandwidth"},
        {"L", "latency; each piece is (starting size, time, optional time per byte)"},
        {"G", "the bandwidth of a single message"},
        {"G_loaded", "a message's bandwidth while all cores compute or poll"},
        {"rendezvous", "the size from which a send waits for its receiver"},
        {"os", "the sender's overhead"},
        {"os_late", "the sender's extra overhead, after the message has left"},
        {"probes", "how many calls of MPI_Iprobe it takes to see a new message"},
        {"or", "the receiver's overhead"},
        {"g", "the gap between a rank's messages"},
        {"between_sockets", "what all messages from one socket to the others share"},
        {"socket_order", "how the launcher deals ranks to the sockets"},
        {"collectives", "the library's algorithms; each choice is (starting size, algorithm), and next is "
                        "the library's own"},
        {"rank_bandwidth", "what all of one rank's messages share"},
        {"pack", "the time to pack one piece of an alltoall"},
        {"alltoall_efficiency", "the share of the links' bandwidth that an alltoall between GPUs gets"},
        {"node_gap", "the gap between a whole node's messages"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(comments); i++)
        if (g_str_equal(key, comments[i][0]))
            return comments[i][1];
    return NULL;
}

char *fc_calibration_text(const fc_calibration *calibration) {
    GString *out = g_string_new("# Written by flopcast calibrate, and yours to change. A figure has the "
                                "origin of its group, unless it is\n"
                                "# followed by its own. 'flopcast check' on this file also shows the figures "
                                "that are left to defaults.\n");
    fc_config_write(out, calibration->settings, comment_on);
    return g_string_free(out, FALSE);
}
