/* Every reader of users' input, and what follows from it up to the run. Each must succeed, or refuse with a
 * reason. */
#include "tests/fuzz/fuzz.h"

#include "base/files.h"
#include "base/output.h"
#include "job/context.h"
#include "model/hloggp.h"
#include "platform/formats/starter.h"
#include "platform/topology.h"
#include "report/html.h"
#include "report/text.h"
#include "runtime/collectives/rules.h"
#include "study/axes.h"
#include "trace/otf2/format.h"
#include "validate/calibrate/coupling/couple.h"
#include "validate/calibrate/fit/calibration.h"
#include "validate/compare/drift.h"
#include "validate/report/reports.h"

#include <stdlib.h>

typedef struct {
    const uint8_t *bytes;
    size_t count;
    char *path, *folder; /* a file with those bytes, in a folder that is there for this input alone */
} input;

/* Each input has its own, which holds the files that it has read. */
static fc_context *context;

/* Takes the request over. */
static bool plans(fc_job_request *given, const char *platform, const char *dat, GError **error) {
    g_autoptr(fc_job_request) request = given;
    if (!request)
        return false;
    if (platform)
        fc_job_request_name_platform(request, platform);
    fc_job_request_set_input(request, dat);
    int runs = fc_job_request_runs(request, error);
    g_autoptr(fc_plan) plan = runs > 0 ? fc_plan_new(request, runs - 1, error) : NULL;
    return plan != NULL;
}

static bool platform(const input *in, GError **error) {
    g_autoptr(fc_platform) read = fc_platform_load(context, in->path, error);
    g_autoptr(json_t) overview = read ? fc_platform_overview(read) : NULL;
    int links[FC_MAX_HOPS];
    bool routed =
        read && !read->modules[0].topology->whole; /* only a simulation can report a missing route */
    for (int hop = routed ? fc_route(read, 0, read->node_count - 1, NULL, links) : 0; hop > 0; hop--)
        g_assert(fc_link_bandwidth(read, links[hop - 1]) > 0);
    int last = read ? (int)fc_type_of(read, 0)->accelerator.count - 1 : -1;
    if (routed && last >= 0) {
        g_assert(fc_message_between(read, (fc_end){0, last}, (fc_end){0, 0}, 1, 0).bandwidth > 0);
        g_assert(fc_rail_of(read, (fc_end){0, last}, 1) < fc_network_of(read, 0)->rails);
    }
    return overview != NULL;
}

static bool job(const input *in, GError **error) {
    return plans(fc_job_request_new(context, in->path, error), NULL, NULL, error);
}

static bool ruleset(const input *in, GError **error) {
    g_autoptr(fc_config) name = fc_config_new(FC_SCALAR, "library", "library");
    name->text = g_strdup(in->path);
    g_autoptr(fc_rules) rules = fc_rules_load(name, context->sources.files, context->sources.folders, error);
    return rules != NULL;
}

static bool dat(const input *in, GError **error) {
    return plans(fc_job_request_new(context, "linpack", error), "example", in->path, error);
}

static bool words(const input *in, GError **error) {
    g_autofree char *text = g_strndup((const char *)in->bytes, in->count);
    g_auto(GStrv) split = g_strsplit(g_strdelimit(g_strchomp(text), "\n", ' '), " ", -1);
    g_autoptr(fc_config) keys = fc_config_new(FC_GROUP, NULL, NULL);
    if (split[0] && g_str_equal(split[0], "new")) {
        g_autofree char *made = fc_apply_words(keys, split + 1, false, error)
                                    ? fc_starter_text(keys, &context->sources, error)
                                    : NULL;
        return made != NULL;
    }

    if (!split[0] || strpbrk(split[0], "/.") || strstr(text, "trace") || strstr(text, "workload") ||
        strstr(text, "device"))
        return true; /* which would open any file of this machine */
    g_autoptr(fc_job_request) request = fc_job_request_new(context, split[0], error);
    if (!request)
        return false;
    fc_job_request_name_platform(request, "example");
    g_autoptr(fc_lists) axes = fc_axes_read(request, split + 1, true, error);
    g_autoptr(fc_values) point = axes ? fc_axes_point(axes, (size_t)fc_axes_points(axes) - 1) : NULL;
    return point && plans(fc_request_with(request, point), NULL, NULL, error);
}

static bool measurements(const input *in, GError **error) {
    enum { MOST_FITTED_RANKS = 16 };
    g_autoptr(fc_evidence) evidence = fc_evidence_new(&context->sources, 0, 0);
    g_auto(fc_calibration) calibration = {0};
    if (!fc_evidence_read(evidence, in->path, FC_UNPLACED, error) || !fc_evidence_pool(evidence, error))
        return false;
    FC_EACH_POINTER (const fc_table, table, evidence->tables)
        if (table->ranks > MOST_FITTED_RANKS)
            return true; /* since the fit would take too long */
    return fc_calibrate(evidence, &(fc_calibration_request){0}, &calibration, error);
}

static bool chains(const input *in, GError **error) {
    g_autoptr(fc_evidence) evidence = fc_evidence_new(&context->sources, 0, 0);
    g_autofree char *text = fc_text_read(in->path, 1, error);
    if (!text || !fc_chain_table_read(evidence, in->path, text, error))
        return false;
    g_auto(fc_couplings) loop;
    if (!fc_couplings_find(&loop, evidence->chains,
                           g_array_index(evidence->chains, fc_chain_timing, 0).workload,
                           (fc_coupling_request){0, FC_USUAL_TOLERANCE}, error))
        return false;
    g_autoptr(json_t) document = json_pack("{s:[], s:[]}", "runs", "loops");
    g_autoptr(GString) out = g_string_new(NULL);
    fc_couplings_report(&loop, document);
    fc_text_coupling(out, document);
    fc_html_coupling(out, document);
    return true;
}

static bool trace(const input *in, GError **error) {
    return plans(fc_job_request_of_trace(context, in->path), "example", NULL, error);
}

/* ---- OTF2. Its library reads the bytes, so ours are a recipe for events: five for each. ---- */

enum { RANKS = 3, RECIPE = 5 };

static const char *const regions[] = {
    "main",         "MPI_Init",    "MPI_Finalize",     "MPI_Test",   "MPI_Iprobe",    "MPI_Sendrecv",
    "MPI_Bsend",    "MPI_Put",     "collective",       "MPI_Mprobe", "MPI_Mrecv",     "MPI_Imrecv",
    "MPI_Ibarrier", "MPI_Waitall", "MPI_Request_free", "MPI_Start",  "MPI_Ssend_init"};

static void write_event(OTF2_EvtWriter *to, uint64_t time, const uint8_t *recipe) {
    uint32_t peer = recipe[1] % (RANKS + 2) - 1U;
    OTF2_CommRef comm = recipe[2] % 5;
    uint64_t bytes = (uint64_t)recipe[3] << (recipe[3] % 64U);
    uint64_t id = recipe[3] % 4;
    switch (recipe[0] / RANKS % 12) {
    case 0:
        OTF2_EvtWriter_Enter(to, NULL, time, recipe[1] % (G_N_ELEMENTS(regions) + 1));
        break;
    case 1:
        OTF2_EvtWriter_Leave(to, NULL, time, 0);
        break;
    case 2:
        OTF2_EvtWriter_MpiSend(to, NULL, time, peer, comm, 0, bytes);
        break;
    case 3:
        OTF2_EvtWriter_MpiIsend(to, NULL, time, peer, comm, 0, 8, id);
        break;
    case 4:
        OTF2_EvtWriter_MpiIsendComplete(to, NULL, time, id);
        break;
    case 5:
        OTF2_EvtWriter_MpiIrecvRequest(to, NULL, time, id);
        break;
    case 6:
        OTF2_EvtWriter_MpiIrecv(to, NULL, time, peer, comm, 0, 8, id);
        break;
    case 7:
        OTF2_EvtWriter_MpiRecv(to, NULL, time, peer, comm, 0, 8);
        break;
    case 8:
        OTF2_EvtWriter_MpiRequestCancelled(to, NULL, time, id);
        break;
    case 10:
        OTF2_EvtWriter_BufferFlush(to, NULL, time, time + bytes);
        break;
    case 11:
        OTF2_EvtWriter_NonBlockingCollectiveComplete(to, NULL, time, 0, comm, peer, 0, 0, id);
        break;
    default:
        OTF2_EvtWriter_MpiCollectiveEnd(to, NULL, time, recipe[4] % 24, comm, peer, bytes, bytes / 2);
        break;
    }
}

static void write_archive(const input *in, const char *folder) {
    OTF2_Archive *archive = fc_otf2_create(folder, RANKS);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    for (uint64_t rank = 0; rank < RANKS; rank++) {
        OTF2_EvtWriter *events = OTF2_Archive_GetEvtWriter(archive, rank);
        OTF2_EvtWriter_Enter(events, NULL, 1, 1);
        OTF2_EvtWriter_Leave(events, NULL, 1, 1);
        uint64_t time = 1;
        for (size_t at = 0; at + RECIPE <= in->count; at += RECIPE)
            if (in->bytes[at] % RANKS == rank)
                write_event(events, time += 20 * (size_t)in->bytes[at + 4], in->bytes + at);
        OTF2_EvtWriter_Leave(events, NULL, time, 0);
        OTF2_EvtWriter_Enter(events, NULL, time, 2);
        OTF2_Archive_CloseEvtWriter(archive, events);
    }
    OTF2_Archive_CloseEvtFiles(archive);
    fc_otf2_definer definer = fc_otf2_define(archive, 0);
    for (uint32_t region = 0; region < G_N_ELEMENTS(regions); region++)
        fc_otf2_region(&definer, region, regions[region], OTF2_REGION_ROLE_FUNCTION);
    fc_otf2_ranks(&definer, RANKS, (const int[RANKS]){0}, (const uint64_t[RANKS]){0});
    fc_otf2_comm(&definer, 1, 2, (const uint64_t[]){2, 0});
    fc_otf2_comm(&definer, 2, 1, (const uint64_t[]){1});
    fc_otf2_comm(&definer, 3, 2, (const uint64_t[]){1, RANKS});
    OTF2_Archive_Close(archive);
}

static bool otf2(const input *in, GError **error) {
    g_autofree char *folder = g_build_filename(in->folder, "archive", NULL);
    write_archive(in, folder);
    g_auto(fc_side) side = {0};
    g_autoptr(json_t) comparison =
        fc_side_read(&side, folder, error) ? fc_drift(&side, &side, true, error) : NULL;
    return comparison != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    static const struct {
        const char *name;
        bool (*read)(const input *in, GError **error);
    } readers[] = {{"platform", platform}, {"xml", platform},   {"job", job},
                   {"dat", dat},           {"words", words},    {"measurements", measurements},
                   {"chains", chains},     {"gpu", trace},      {"simgrid", trace},
                   {"otf2", otf2},         {"ruleset", ruleset}};
    size_t reader = 0;
    while (reader < G_N_ELEMENTS(readers) && g_strcmp0(readers[reader].name, g_getenv("FLOPCAST_FUZZ")) != 0)
        reader++;
    g_assert(reader < G_N_ELEMENTS(readers));
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autofree char *folder = g_dir_make_tmp("fuzz-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "input", NULL);
    g_file_set_contents_full(path, count > 0 ? (const char *)bytes : "", (gssize)count,
                             G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    g_autoptr(GError) error = NULL;
    context = fc_context_new(fc_workloads);
    bool well = readers[reader].read(&(input){bytes, count, path, folder}, &error);
    fc_context_free(context);
    g_assert(well ? !error : error && error->code == FC_ERROR_INPUT);
    fc_folder_remove(folder);
    return 0;
}
