/* An OTF2 archive as a whole: finding its files, and saying what it lacks. */
#include "workloads/replay/otf2.h"

#include "base/files.h"
#include "base/output.h"
#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SUFFIX ".otf2"

/* With MPI_IN_PLACE, Score-P leaves a rank's own part out. */
static uint64_t piece_of(uint64_t total, uint64_t ranks) {
    return total / (total % ranks == 0 ? ranks : ranks - 1);
}

bool fc_otf2_collective(OTF2_CollectiveOp operation, uint64_t ranks, uint64_t sent, uint64_t received,
                        fc_action *action, uint64_t *bytes) {
    uint64_t others = MAX(ranks - 1, 1);
    const struct {
        fc_collective_kind kind;
        uint64_t bytes;
    } forms[] = {
        [OTF2_COLLECTIVE_OP_BARRIER] = {FC_OP_BARRIER},
        [OTF2_COLLECTIVE_OP_BCAST] = {FC_OP_BCAST, received > 0 ? received : sent / others},
        [OTF2_COLLECTIVE_OP_GATHER] = {FC_OP_GATHER, sent},
        [OTF2_COLLECTIVE_OP_GATHERV] = {FC_OP_GATHERV, sent},
        [OTF2_COLLECTIVE_OP_SCATTER] = {FC_OP_SCATTER, received > 0 ? received : sent / others},
        [OTF2_COLLECTIVE_OP_SCATTERV] = {FC_OP_SCATTERV, sent / ranks},
        [OTF2_COLLECTIVE_OP_ALLGATHER] = {FC_OP_ALLGATHER, piece_of(received, ranks)},
        [OTF2_COLLECTIVE_OP_ALLGATHERV] = {FC_OP_ALLGATHERV, received / ranks},
        [OTF2_COLLECTIVE_OP_ALLTOALL] = {FC_OP_ALLTOALL, piece_of(received, ranks)},
        [OTF2_COLLECTIVE_OP_ALLTOALLV] = {FC_OP_ALLTOALLV, sent / ranks},
        [OTF2_COLLECTIVE_OP_ALLTOALLW] = {FC_OP_ALLTOALLV, sent / ranks},
        [OTF2_COLLECTIVE_OP_ALLREDUCE] = {FC_OP_ALLREDUCE, piece_of(received, ranks)},
        [OTF2_COLLECTIVE_OP_REDUCE] = {FC_OP_REDUCE, sent > 0 ? sent : received / others},
        [OTF2_COLLECTIVE_OP_REDUCE_SCATTER] = {FC_OP_ALLTOALLV, received / ranks},
        [OTF2_COLLECTIVE_OP_SCAN] = {FC_OP_SCAN, (sent + received) / (ranks + 1)},
        [OTF2_COLLECTIVE_OP_EXSCAN] = {FC_OP_SCAN, (sent + received) / others},
        [OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK] = {FC_OP_ALLTOALLV, received / ranks},
        [OTF2_COLLECTIVE_OP_CREATE_HANDLE] = {FC_OP_ALLGATHER, 2 * sizeof(int)}}; /* a colour and a key */
    if (operation >= G_N_ELEMENTS(forms))
        return false;
    action->operation = (uint8_t)forms[operation].kind;
    *bytes = forms[operation].bytes;
    return true;
}

/* The first anchor file of a folder, or the one that its events' folder should have had; otherwise NULL. */
static char *anchor_of(const char *path) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return g_str_has_suffix(path, SUFFIX) ? g_strdup(path) : NULL;
    g_autofree char *first = NULL;
    for (const char *name = NULL; (name = g_dir_read_name(folder));) {
        if (g_str_has_suffix(name, SUFFIX) && (!first || strcmp(name, first) < 0)) {
            g_free(first);
            first = g_strdup(name);
        }
    }
    g_autofree char *events = g_build_filename(path, "traces", NULL);
    return first || g_file_test(events, G_FILE_TEST_IS_DIR)
               ? g_build_filename(path, first ? first : FC_OTF2_ANCHOR, NULL)
               : NULL;
}

static bool recognises(const char *path, const char *head) {
    g_autofree char *anchor = anchor_of(path);
    return anchor != NULL;
}

/* The library reads on past the end of a file that was cut, so its last two records are looked for first. */
static bool is_whole(const char *file, const char *content, GError **error) {
    static const char last_records[] = {2, 1};
    char tail[sizeof last_records + 1]; /* some tools end every file with a newline */
    g_autoptr(FILE) stream = fopen(file, "rb");
    fc_note_input(file);
    if (!stream)
        return fc_refuse(error, file, "it is missing, and with it %s", content);
    return (fseek(stream, -(long)sizeof tail, SEEK_END) == 0 && fread(tail, sizeof tail, 1, stream) == 1 &&
            memcmp(tail + (tail[2] != '\n'), last_records, sizeof last_records) == 0) ||
           fc_refuse(error, file, "it is cut short, so the last of %s are missing", content);
}

static bool read_rank(fc_otf2_reading *reading, fc_mpi_script *script, const char *stem, int rank,
                      GError **error) {
    const fc_otf2_location *location =
        fc_otf2_find(reading->locations, g_array_index(reading->ranks, uint64_t, rank));
    if (!location)
        return fc_refuse(error, reading->anchor, "the location of rank %d is not defined", rank);
    g_autofree char *events = g_strdup_printf("%s/%" PRIu64 ".evt", stem, location->id);
    g_autofree char *own = g_strdup_printf("%s/%" PRIu64 ".def", stem, location->id);
    g_autofree char *content = g_strdup_printf("rank %d's events", rank);
    bool has_own = g_file_test(own, G_FILE_TEST_EXISTS);
    reading->with_own_definitions = rank == 0 ? has_own : reading->with_own_definitions;
    return is_whole(events, content, error) &&
           (!(has_own || reading->with_own_definitions) || is_whole(own, "its rank's definitions", error)) &&
           fc_otf2_read_events(reading, script, location, rank, events, error);
}

/* The number of calls of each function, or of those that hold no message, by name. */
static json_t *count_calls(const fc_otf2_reading *reading, bool (*chosen)(const fc_otf2_region_info *),
                           bool empty) {
    json_t *counts = json_object();
    g_autoptr(GList) regions = g_hash_table_get_keys(reading->regions);
    for (const GList *at = regions; at; at = at->next) {
        const fc_otf2_region_info *region = at->data;
        int64_t calls = empty ? region->empty_calls : region->calls - region->empty_calls;
        if (chosen(region) && calls > 0)
            json_object_set_new(counts, region->name,
                                json_integer(fc_count_in(counts, region->name) + calls));
    }
    return counts;
}

static bool goes_both_ways(const fc_otf2_region_info *region) {
    return region->both_ways;
}

static bool is_unmodelled(const fc_otf2_region_info *region) {
    return region->kind == FC_OTHER_CALL;
}

static bool has_all_messages(const fc_otf2_reading *reading, const fc_mpi_script *script, GError **error) {
    g_autoptr(GString) missing = g_string_new(NULL);
    g_autoptr(json_t) empty = count_calls(reading, goes_both_ways, true);
    g_autoptr(json_t) full = count_calls(reading, goes_both_ways, false);
    int rank = 0;
    while (rank < script->rank_count && (reading->unreceived[rank] == 0 || script->short_cuts))
        rank++;
    if (rank < script->rank_count)
        g_string_append_printf(missing, "\n  the %s of %s message%s to rank %d",
                               reading->unreceived[rank] > 0 ? "receipt" : "sending",
                               fc_thousands(llabs(reading->unreceived[rank])).text,
                               fc_plural(llabs(reading->unreceived[rank])), rank);
    if (rank < script->rank_count && reading->open_receives > 0)
        g_string_append_printf(missing, "\n  the source and the completion of %s MPI_Irecv",
                               fc_thousands(reading->open_receives).text);
    if (json_object_size(empty) > 0 && json_object_size(full) == 0 && script->rank_count > 1)
        g_string_append(missing, "\n  the messages of MPI_Sendrecv");
    if (reading->awaits_init && reading->unstarted)
        g_string_append(missing, "\n  the call of MPI_Init, from which the time counts");
    return missing->len == 0 ||
           fc_refuse(error, reading->anchor, "it cannot be replayed, since it lacks%s\n%s", missing->str,
                     reading->by_eztrace
                         ? "EZTrace does not write these. Use flopcast record, or Score-P"
                         : "Record all ranks to their end, with MPI called from one thread of each");
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void note_gaps(const fc_otf2_reading *reading, const fc_trace *trace) {
    g_autoptr(json_t) counts = count_calls(reading, is_unmodelled, true);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at))
        g_ptr_array_add(names, (void *)json_object_iter_key(at));
    g_ptr_array_sort(names, by_text);
    g_autoptr(GString) calls = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(calls, "%s%s %s", i > 0 ? ", " : "",
                               fc_thousands(fc_count_in(counts, names->pdata[i])).text,
                               (const char *)names->pdata[i]);
    if (calls->len > 0)
        json_array_append_new(trace->notes,
                              json_sprintf("Not modelled: %s. These calls, and the waits for them, keep "
                                           "their recorded time, which is %s a rank.",
                                           calls->str,
                                           fc_quantity(reading->paused_s / trace->ranks, FC_SECONDS).text));
    if (reading->between_groups > 0)
        json_array_append_new(
            trace->notes,
            json_sprintf("%s messages and collectives on inter-communicators keep their recorded time.",
                         fc_thousands(reading->between_groups).text));
    if (reading->passed_over > 0)
        json_array_append_new(
            trace->notes,
            json_sprintf(
                "%s events of other kinds, such as metrics, threads or one-sided transfers, are passed over.",
                fc_thousands(reading->passed_over).text));
    if ((int)g_hash_table_size(reading->locations) > trace->ranks)
        json_array_append_new(
            trace->notes,
            json_sprintf("%d further threads or streams are left out; only each rank's first thread counts.",
                         (int)g_hash_table_size(reading->locations) - trace->ranks));
}

/* Without MPI_Init nothing says that the ranks' clocks agree, so then they start together. */
static void settle_times(const fc_otf2_reading *reading, fc_trace *trace) {
    const fc_mpi_script *script = trace->content;
    double first_s = INFINITY;
    for (int rank = 0; rank < trace->ranks; rank++)
        first_s = fmin(first_s, script->ranks[rank].start_s);
    for (fc_script_rank *rank = script->ranks; rank < script->ranks + trace->ranks; rank++) {
        rank->zero_s = reading->awaits_init ? first_s : rank->start_s;
        rank->start_s -= rank->zero_s;
        rank->end_s -= rank->zero_s;
        trace->measured_s = fmax(trace->measured_s, rank->end_s);
    }
    for (int rank = 0, run = 0; rank < trace->ranks && !reading->by_eztrace; rank++) {
        run = rank > 0 && fc_otf2_node_of(reading, rank) == fc_otf2_node_of(reading, rank - 1) ? run + 1 : 1;
        trace->ranks_on_a_node = MAX(trace->ranks_on_a_node, run);
    }
}

static char *property(const fc_otf2_reading *reading, const char *name) {
    char *bytes = NULL;
    char *text = OTF2_Reader_GetProperty(reading->reader, name, &bytes) == OTF2_SUCCESS
                     ? g_utf8_make_valid(bytes, -1)
                     : NULL;
    free(bytes);
    return text;
}

static void read_properties(fc_otf2_reading *reading, const fc_trace *trace) {
    fc_mpi_script *script = trace->content;
    g_autofree char *note = property(reading, FC_OTF2_NOTE);
    g_autofree char *short_cuts = property(reading, FC_OTF2_SHORT_CUTS);
    g_autofree char *repetitions = property(reading, FC_OTF2_REPETITIONS);
    script->workload = property(reading, FC_OTF2_WORKLOAD);
    script->platform = property(reading, FC_OTF2_PLATFORM);
    script->short_cuts = short_cuts != NULL;
    script->repetitions = fmax(1, repetitions ? g_ascii_strtod(repetitions, NULL) : 1);
    reading->of_replay = g_strcmp0(script->workload, "replay") == 0;
    if (note)
        json_array_append_new(trace->notes, json_string(note));
}

static bool read_archive(fc_trace *trace, const fc_config *settings, GError **error) {
    g_autofree char *anchor = anchor_of(trace->path);
    g_autofree char *stem = g_strndup(anchor, strlen(anchor) - strlen(SUFFIX));
    g_autofree char *definitions = g_strconcat(stem, ".def", NULL);
    if (!g_file_test(anchor, G_FILE_TEST_EXISTS))
        return fc_refuse(error, anchor,
                         "it is missing, as it is when the program has not reached MPI_Finalize");
    fc_note_input(anchor);
    fc_otf2_listen();
    g_auto(fc_otf2_reading) reading = {OTF2_Reader_Open(anchor), anchor, .zero = UINT64_MAX};
    if (!reading.reader || OTF2_Reader_SetSerialCollectiveCallbacks(reading.reader) != OTF2_SUCCESS)
        return fc_refuse(error, anchor, "it is cut short, or no anchor file of OTF2: %s",
                         fc_otf2_complaint());
    fc_mpi_script *script =
        is_whole(definitions, "the archive's definitions", error) && fc_otf2_read_definitions(&reading, error)
            ? fc_script_new(trace, (int)MIN(reading.ranks->len, INT32_MAX), error)
            : NULL;
    if (!script)
        return false;
    read_properties(&reading, trace);
    reading.unreceived = g_new0(int64_t, (size_t)trace->ranks);
    for (int rank = 0; rank < trace->ranks; rank++)
        OTF2_Reader_SelectLocation(reading.reader, g_array_index(reading.ranks, uint64_t, rank));
    OTF2_Reader_OpenDefFiles(reading.reader);
    OTF2_Reader_OpenEvtFiles(reading.reader);
    for (int rank = 0; rank < trace->ranks; rank++)
        if (!read_rank(&reading, script, stem, rank, error))
            return false;
    settle_times(&reading, trace);
    note_gaps(&reading, trace);
    return has_all_messages(&reading, script, error) && fc_script_finish(trace, error);
}

const fc_trace_format fc_otf2_format = {"an OTF2 archive", recognises, read_archive};
