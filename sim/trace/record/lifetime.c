/* MPI_Init opens the archive, and MPI_Finalize completes it. */
#define OTF2_MPI_USE_PMPI
#include "base/random.h"
#include "trace/record/folder.h"
#include "trace/record/recorder.h"

#include <inttypes.h>
#include <stdio.h>

/* Once any communicator has been made, every poll of Open MPI also looks for non-blocking collectives, which
 * slows the program. So we make none, and OTF2 gets the world itself, which is idle when the archive is
 * opened and closed. */
#define PMPI_Comm_dup(comm, copy) (*(copy) = (comm), MPI_SUCCESS)
#define PMPI_Comm_free(comm) ((void)(comm))
#include <otf2/OTF2_MPI_Collectives.h>

static struct {
    OTF2_Archive *archive;
    char *folder, *name;
    int me, size, node;
} recording;

static uint64_t hash_text(uint64_t hash, const char *text) {
    while (text && *text)
        hash = fc_hash(hash, (uint8_t)*text++);
    return hash;
}

/* Time begins at a barrier. The ranks of a node share a clock, and so its first rank's reading. Hosts may
 * have the same name, so a rank also requires that reading to lie between two of its own. */
static void agree_on_time(void) {
    typedef struct {
        uint64_t host, clock_ns;
    } reading;
    g_autofree reading *all = g_new(reading, (size_t)recording.size);
    g_autofree char *boot = NULL;
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL);
    reading own = {hash_text(hash_text(0, g_get_host_name()), boot)};
    uint64_t before_ns = fc_clock_ns();
    PMPI_Barrier(MPI_COMM_WORLD);
    own.clock_ns = fc_clock_ns();
    PMPI_Allgather(&own, 2, MPI_UINT64_T, all, 2, MPI_UINT64_T, MPI_COMM_WORLD);
    uint64_t after_ns = fc_clock_ns();
    const reading *first = all;
    while (first->host != own.host || first->clock_ns < before_ns || first->clock_ns > after_ns)
        first++;
    fc_recorder.zero_ns = first->clock_ns;
    recording.node = (int)(first - all);
}

static OTF2_TimeStamp end_of_flush(void *context, OTF2_FileType type, OTF2_LocationRef location) {
    return fc_clock_ns();
}

static int begin(const fc_function *function, int result) {
    MPI_Comm parent = MPI_COMM_NULL;
    if (result != MPI_SUCCESS || !g_getenv(FC_RECORD_FOLDER) ||
        PMPI_Comm_get_parent(&parent) != MPI_SUCCESS || parent != MPI_COMM_NULL)
        return result;
    int threads = 0;
    PMPI_Query_thread(&threads);
    PMPI_Comm_rank(MPI_COMM_WORLD, &recording.me);
    PMPI_Comm_size(MPI_COMM_WORLD, &recording.size);
    PMPI_Barrier(MPI_COMM_WORLD); /* so every rank has found the folder empty */
    recording.folder = g_strdup(g_getenv(FC_RECORD_FOLDER));
    recording.name = g_strdup(g_getenv(FC_RECORD_NAME) ? g_getenv(FC_RECORD_NAME) : recording.folder);
    recording.archive = fc_otf2_create_live(recording.folder, end_of_flush);
    if (OTF2_MPI_Archive_SetCollectiveCallbacks(recording.archive, MPI_COMM_WORLD, MPI_COMM_NULL) ==
            OTF2_SUCCESS &&
        OTF2_Archive_OpenEvtFiles(recording.archive) == OTF2_SUCCESS)
        fc_recorder.events = OTF2_Archive_GetEvtWriter(recording.archive, (OTF2_LocationRef)recording.me);
    if (!fc_recorder.events) {
        (void)fprintf(stderr, "flopcast: %s: cannot begin the archive: %s\n", recording.name,
                      fc_otf2_complaint());
        PMPI_Abort(MPI_COMM_WORLD, 1);
    }
    fc_calls_begin();
    fc_comms_begin();
    agree_on_time();
    fc_recorder.one_thread = threads == MPI_THREAD_MULTIPLE;
    OTF2_EvtWriter_Enter(fc_recorder.events, NULL, 0, function->region);
    fc_returned();
    return fc_leave(function, result);
}

FC_WRAP(Init, FUNCTION, int *argc, char ***argv) {
    return begin(&Init, next_Init(argc, argv));
}

FC_WRAP(Init_thread, FUNCTION, int *argc, char ***argv, int required, int *provided) {
    return begin(&Init_thread, next_Init_thread(argc, argv, required, provided));
}

/* Over all ranks, on the first. */
static uint64_t total(uint64_t own) {
    uint64_t sum = 0;
    PMPI_Reduce(&own, &sum, 1, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    return sum;
}

static void list(GString *text, uint64_t count, const char *what) {
    if (count > 0)
        g_string_append_printf(text, "%s%" PRIu64 " %s", text->len ? ", " : "", count, what);
}

/* The archive shows the other calls that are not modelled. */
static char *summarise(void) {
    g_autoptr(GString) calls = g_string_new(NULL);
    list(calls, total(fc_recorder.between_groups), "calls on inter-communicators");
    list(calls, total(fc_recorder.of_other_threads), FC_OTF2_THREADS);
    g_autofree char *note = g_strdup_printf("The recorder left out %s.", calls->str);
    if (calls->len > 0)
        OTF2_Archive_SetProperty(recording.archive, FC_OTF2_NOTE, note, false);
    for (guint i = 0; i < fc_recorder.functions->len; i++) {
        const fc_function *function = fc_recorder.functions->pdata[i];
        list(calls, total(function->unmodelled), function->name);
    }
    return g_strdup_printf("recorded %d rank%s, with %" PRIu64 " unsuccessful polls merged. Not modelled: %s",
                           recording.size, recording.size == 1 ? "" : "s", total(fc_recorder.folded_polls),
                           calls->len ? calls->str : "nothing");
}

static void define_all(const GArray *comms, uint64_t own_events) {
    g_autofree int *nodes = g_new0(int, (size_t)recording.size);
    g_autofree uint64_t *events = g_new0(uint64_t, (size_t)recording.size);
    uint64_t length_ns = 0;
    PMPI_Gather(&recording.node, 1, MPI_INT, nodes, 1, MPI_INT, 0, MPI_COMM_WORLD);
    PMPI_Gather(&own_events, 1, MPI_UINT64_T, events, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    PMPI_Reduce(&fc_recorder.now_ns, &length_ns, 1, MPI_UINT64_T, MPI_MAX, 0, MPI_COMM_WORLD);
    if (recording.me > 0)
        return;
    for (int rank = 0, hosts = 0; rank < recording.size; rank++)
        nodes[rank] = nodes[rank] == rank ? hosts++ : nodes[nodes[rank]];
    fc_otf2_definer definer = fc_otf2_define(recording.archive, length_ns);
    for (guint i = 0; i < fc_recorder.functions->len; i++) {
        const fc_function *function = fc_recorder.functions->pdata[i];
        fc_otf2_region(&definer, function->region, function->name, function->role);
    }
    OTF2_GlobalDefWriter_WriteParameter(definer.writer, 0, fc_otf2_string(&definer, FC_OTF2_PIECE),
                                        OTF2_PARAMETER_TYPE_UINT64);
    for (OTF2_AttributeRef id = 0; id < FC_OTF2_ATTRIBUTES; id++)
        OTF2_GlobalDefWriter_WriteAttribute(definer.writer, id,
                                            fc_otf2_string(&definer, fc_otf2_attributes[id].name), 0,
                                            fc_otf2_attributes[id].type);
    fc_otf2_ranks(&definer, recording.size, nodes, events);
    for (guint at = 0, comm = 1; at < comms->len; comm++) {
        const uint64_t *size = &g_array_index(comms, uint64_t, at);
        fc_otf2_comm(&definer, comm, (int)*size, size + 1);
        at += 1 + (guint)*size;
    }
}

/* One chunk must hold the list of all ranks, and one the list of a rank's communicators. */
static void size_definitions(void) {
    uint64_t own = MAX(fc_comms_count(), (uint64_t)recording.size);
    uint64_t longest = 0;
    PMPI_Reduce(&own, &longest, 1, MPI_UINT64_T, MPI_MAX, 0, MPI_COMM_WORLD);
    OTF2_Archive_SetDefChunkSize(recording.archive,
                                 recording.me == 0 ? fc_otf2_chunk_bytes(longest) : OTF2_UNDEFINED_UINT64);
}

/* Without its anchor file, nothing takes an incomplete archive for a whole one. */
static void end(void) {
    uint64_t events = 0;
    OTF2_EvtWriter_GetNumberOfEvents(fc_recorder.events, &events);
    OTF2_Archive_CloseEvtWriter(recording.archive, fc_recorder.events);
    OTF2_Archive_CloseEvtFiles(recording.archive);
    size_definitions();
    OTF2_Archive_OpenDefFiles(recording.archive);
    OTF2_DefWriter *own = OTF2_Archive_GetDefWriter(recording.archive, (OTF2_LocationRef)recording.me);
    g_autoptr(GArray) comms = fc_comms_end(own);
    OTF2_Archive_CloseDefWriter(recording.archive, own);
    OTF2_Archive_CloseDefFiles(recording.archive);
    define_all(comms, events);
    g_autofree char *summary = summarise();
    OTF2_Archive_Close(recording.archive);
    fc_requests_end();
    if (fc_otf2_complaint())
        (void)fprintf(stderr, "flopcast: %s: rank %d cannot write: %s\n", recording.name, recording.me,
                      fc_otf2_complaint());
    g_autofree char *anchor = g_build_filename(recording.folder, FC_OTF2_ANCHOR, NULL);
    if (total(fc_otf2_complaint() != NULL) > 0)
        (void)remove(anchor);
    else if (recording.me == 0)
        (void)fprintf(stderr, "flopcast: %s: %s.\n", recording.name, summary);
}

FC_WRAP(Finalize, FUNCTION, void) {
    if (fc_enter(&Finalize)) {
        fc_leave(&Finalize, MPI_SUCCESS);
        fc_recorder.listening = false;
        end();
    }
    return next_Finalize();
}
