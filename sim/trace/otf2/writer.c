/* Activities are the outer regions, and kernels and MPI calls the inner ones. All messages are on the world
 * communicator, those of collectives too. Each stream of an accelerator is a location of its own. */
#include "trace/otf2/writer.h"

#include "base/output.h"
#include "trace/otf2/format.h"

#include <math.h>
#include <string.h>

#define SETUP_PROPERTY "FLOPCAST::SETUP"

/* The part of an event that is kept. */
typedef struct {
    int16_t kind, activity;
    int32_t peer, tag;
    double start_s, end_s;
    int64_t bytes, request;
    const char *name;
} entry;

bool fc_archive_open(fc_archive *archive, const char *folder, GError **error) {
    *archive = (fc_archive){folder, fc_lanes_new(sizeof(entry), error)};
    return archive->events != NULL;
}

void fc_archive_clear(fc_archive *archive) {
    fc_lanes_free(archive->events);
}

void fc_archive_observe(fc_archive *archive, const fc_kernel_table *kernels, const fc_event *event) {
    static const char *const names[FC_EVENT_OCCUPANCY] = {
        [FC_EVENT_SEND] = "MPI_Isend",       [FC_EVENT_SENT] = "MPI_Wait",
        [FC_EVENT_RECEIVE] = "MPI_Wait",     [FC_EVENT_MERGED] = "merged messages",
        [FC_EVENT_ISSUE] = "issue",          [FC_EVENT_STREAM] = "wait for stream",
        [FC_EVENT_SPAWN] = "MPI_Comm_spawn", [FC_EVENT_PAUSE] = FC_OTF2_PAUSE,
        [FC_EVENT_ABSENT] = FC_OTF2_PAUSE,   [FC_EVENT_POST] = "MPI_Irecv"};
    if (event->kind == FC_EVENT_OCCUPANCY)
        return;
    bool receives = event->kind == FC_EVENT_POST || event->kind == FC_EVENT_RECEIVE;
    entry kept = {(int16_t)event->kind,
                  (int16_t)(event->kind == FC_EVENT_ABSENT ? -1 : event->activity),
                  event->peer,
                  event->tag,
                  event->start_s,
                  event->end_s,
                  event->bytes,
                  receives ? 2 * event->post + 1 : 2 * event->message,
                  names[event->kind] ? names[event->kind] : fc_event_name(kernels, event)};
    fc_lanes_add(archive->events, event->rank, &kept);
}

typedef struct {
    OTF2_EvtWriter *writer;
    uint64_t time_ns, events;
    int rank, stream;
} location;

typedef struct {
    OTF2_Archive *archive;
    const fc_cast *cast;
    const fc_time_map *map;
    json_t *regions;     /* the number of each, by its name */
    GArray *locations;   /* the ranks', and then the streams' */
    GHashTable *streams; /* the location of each of the present rank's */
} scribe;

static OTF2_RegionRef region_of(scribe *to, const char *name) {
    if (!json_object_get(to->regions, name))
        json_object_set_new(to->regions, name, json_integer((json_int_t)json_object_size(to->regions)));
    return (OTF2_RegionRef)fc_count_in(to->regions, name);
}

static location *location_at(const scribe *to, guint index) {
    return &g_array_index(to->locations, location, index);
}

static location *stream_of(scribe *to, int rank, int stream) {
    guint *index = g_hash_table_lookup(to->streams, &stream);
    if (!index) {
        index = g_memdup2(&to->locations->len, sizeof *index);
        g_hash_table_insert(to->streams, g_memdup2(&stream, sizeof stream), index);
        location made = {OTF2_Archive_GetEvtWriter(to->archive, *index), .rank = rank, stream};
        g_array_append_val(to->locations, made);
    }
    return location_at(to, *index);
}

/* OTF2 refuses a time that goes back, as rounding could make it. */
static uint64_t advance(const scribe *to, location *at, double time_s) {
    const double latest_ns = 0x1p63;
    uint64_t time_ns = (uint64_t)fmin(fmax(round(fc_time_map_at(to->map, time_s) * 1e9), 0), latest_ns);
    return at->time_ns = MAX(at->time_ns, time_ns);
}

static void write_entry(scribe *to, location *at, const entry *event) {
    OTF2_RegionRef region = region_of(to, event->name);
    uint32_t peer = (uint32_t)event->peer;
    uint32_t tag = (uint32_t)event->tag;
    uint64_t request = (uint64_t)event->request;
    OTF2_EvtWriter_Enter(at->writer, NULL, advance(to, at, event->start_s), region);
    if (event->kind == FC_EVENT_SEND)
        OTF2_EvtWriter_MpiIsend(at->writer, NULL, at->time_ns, peer, 0, tag, (uint64_t)event->bytes, request);
    else if (event->kind == FC_EVENT_POST)
        OTF2_EvtWriter_MpiIrecvRequest(at->writer, NULL, at->time_ns, request);
    advance(to, at, event->end_s);
    if (event->kind == FC_EVENT_SENT)
        OTF2_EvtWriter_MpiIsendComplete(at->writer, NULL, at->time_ns, request);
    else if (event->kind == FC_EVENT_RECEIVE)
        OTF2_EvtWriter_MpiIrecv(at->writer, NULL, at->time_ns, peer, 0, tag, (uint64_t)event->bytes, request);
    OTF2_EvtWriter_Leave(at->writer, NULL, at->time_ns, region);
}

/* A gap between events belongs to the later one's activity, as in the breakdown. -1 is none. */
static void change_activity(scribe *to, const location *at, int from, int activity) {
    if (from >= 0 && from != activity)
        OTF2_EvtWriter_Leave(at->writer, NULL, at->time_ns, region_of(to, to->cast->activities[from]));
    if (activity >= 0 && from != activity)
        OTF2_EvtWriter_Enter(at->writer, NULL, at->time_ns, region_of(to, to->cast->activities[activity]));
}

static void close_location(const scribe *to, guint index) {
    location *at = location_at(to, index);
    OTF2_EvtWriter_GetNumberOfEvents(at->writer, &at->events);
    OTF2_Archive_CloseEvtWriter(to->archive, at->writer);
    OTF2_Archive_CloseDefWriter(to->archive, OTF2_Archive_GetDefWriter(to->archive, index));
}

static void write_rank(scribe *to, const fc_lanes *events, int rank) {
    guint first_stream = to->locations->len;
    location own = {OTF2_Archive_GetEvtWriter(to->archive, (OTF2_LocationRef)rank)};
    write_entry(to, &own, &(entry){FC_EVENT_PAUSE, .name = "MPI_Init"});
    fc_lane_reader reader;
    fc_lane_open(&reader, events, rank);
    int activity = -1;
    for (const entry *event = NULL; (event = fc_lane_next(&reader));) {
        if (event->kind >= FC_EVENT_LAUNCH) {
            write_entry(to, stream_of(to, rank, event->tag), event);
            continue;
        }
        change_activity(to, &own, activity, event->activity);
        activity = event->activity;
        write_entry(to, &own, event);
    }
    change_activity(to, &own, activity, -1);
    *location_at(to, (guint)rank) = own;
    close_location(to, (guint)rank);
    for (guint stream = first_stream; stream < to->locations->len; stream++)
        close_location(to, stream);
    g_hash_table_remove_all(to->streams);
}

static void write_definitions(const scribe *to) {
    int ranks = to->cast->ranks;
    g_autofree int *nodes = g_new(int, (size_t)ranks);
    g_autofree uint64_t *events = g_new(uint64_t, (size_t)ranks);
    uint64_t length_ns = 0;
    for (guint i = 0; i < to->locations->len; i++)
        length_ns = MAX(length_ns, location_at(to, i)->time_ns);
    for (int rank = 0; rank < ranks; rank++) {
        nodes[rank] = to->cast->places[rank].node;
        events[rank] = location_at(to, (guint)rank)->events;
    }
    fc_otf2_definer definer = fc_otf2_define(to->archive, length_ns);
    const char *name = NULL;
    const json_t *number = NULL;
    json_object_foreach(to->regions, name, number) {
        bool of_messages =
            g_strv_contains((const char *const[]){"MPI_Isend", "MPI_Irecv", "MPI_Wait", NULL}, name);
        fc_otf2_region(&definer, (OTF2_RegionRef)json_integer_value(number), name,
                       of_messages ? OTF2_REGION_ROLE_POINT2POINT : OTF2_REGION_ROLE_FUNCTION);
    }
    fc_otf2_ranks(&definer, ranks, nodes, events);
    for (guint i = (guint)ranks; i < to->locations->len; i++) {
        const location *at = location_at(to, i);
        g_autofree char *label = g_strdup_printf("stream %d", at->stream);
        OTF2_GlobalDefWriter_WriteLocation(definer.writer, i, fc_otf2_string(&definer, label),
                                           OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, at->events,
                                           (uint32_t)at->rank);
    }
}

static void write_all(scribe *to, const fc_lanes *events, const json_t *properties, const json_t *setup) {
    const char *name = NULL;
    const json_t *value = NULL;
    OTF2_Archive_SetSerialCollectiveCallbacks(to->archive);
    json_object_foreach((json_t *)properties, name, value) {
        OTF2_Archive_SetProperty(to->archive, name, json_string_value(value), false);
    }
    g_autofree char *text = json_dumps(setup, JSON_COMPACT);
    if (strlen(text) < OTF2_CHUNK_SIZE_MIN / 2) /* the anchor file is a single chunk */
        OTF2_Archive_SetProperty(to->archive, SETUP_PROPERTY, text, false);
    OTF2_Archive_OpenEvtFiles(to->archive);
    OTF2_Archive_OpenDefFiles(to->archive);
    for (int rank = 0; rank < to->cast->ranks && !fc_otf2_complaint() && !fc_signal_is_waiting(); rank++)
        write_rank(to, events, rank);
    OTF2_Archive_CloseEvtFiles(to->archive);
    OTF2_Archive_CloseDefFiles(to->archive);
    write_definitions(to);
    OTF2_Archive_Close(to->archive);
}

bool fc_archive_write(fc_archive *archive, const fc_cast *cast, const fc_time_map *map,
                      const json_t *properties, const json_t *setup, GError **error) {
    if (!fc_lanes_close(archive->events, error))
        return false;
    g_autoptr(fc_staging) staging = fc_staging_new(archive->folder, error);
    if (!staging)
        return false;
    g_autoptr(json_t) regions = json_object();
    g_autoptr(GArray) locations =
        g_array_set_size(g_array_new(FALSE, TRUE, sizeof(location)), (guint)cast->ranks);
    g_autoptr(GHashTable) streams = g_hash_table_new_full(g_int_hash, g_int_equal, g_free, g_free);
    write_all(&(scribe){fc_otf2_create(staging->path, cast->ranks), cast, map, regions, locations, streams},
              archive->events, properties, setup);
    const char *trouble = fc_signal_is_waiting() ? "it was interrupted" : fc_otf2_complaint();
    return trouble ? fc_fail(error, "%s: cannot write the archive: %s", archive->folder, trouble)
                   : fc_staging_publish(staging, error);
}

json_t *fc_archive_setup(const char *path) {
    g_autofree char *anchor =
        g_build_filename(path, g_file_test(path, G_FILE_TEST_IS_DIR) ? FC_OTF2_ANCHOR : NULL, NULL);
    fc_otf2_listen();
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    g_autofree char *text = NULL;
    if (reader) {
        OTF2_Reader_GetProperty(reader, SETUP_PROPERTY, &text);
        OTF2_Reader_Close(reader);
    }
    return text ? json_loads(text, 0, NULL) : NULL;
}
