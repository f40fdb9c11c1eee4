/* An OTF2 archive as a whole: finding its files, and saying what it lacks. */
#include "trace/otf2/reader.h"

#include "base/files.h"
#include "base/output.h"
#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define SUFFIX ".otf2"

/* The first anchor file of a folder, or the one that its events' folder should have had; otherwise NULL. */
static char *anchor_of(const char *path) {
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_str_has_suffix(path, SUFFIX) ? g_strdup(path) : NULL;
    g_autoptr(GPtrArray) names = fc_folder_names(path, NULL);
    for (guint i = 0; i < names->len; i++)
        if (g_str_has_suffix(names->pdata[i], SUFFIX))
            return g_build_filename(path, names->pdata[i], NULL);
    g_autofree char *events = g_build_filename(path, "traces", NULL);
    return g_file_test(events, G_FILE_TEST_IS_DIR) ? g_build_filename(path, FC_OTF2_ANCHOR, NULL) : NULL;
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
        return fc_refuse(error, file, "this file is missing; it should hold %s", content);
    return (fseek(stream, -(long)sizeof tail, SEEK_END) == 0 && fread(tail, sizeof tail, 1, stream) == 1 &&
            memcmp(tail + (tail[2] != '\n'), last_records, sizeof last_records) == 0) ||
           fc_refuse(error, file, "the file is cut short, so the last of %s are missing", content);
}

static char *file_of(const char *stem, uint64_t location, const char *suffix) {
    return g_strdup_printf("%s/%" PRIu64 ".%s", stem, location, suffix);
}

static bool read_rank(fc_otf2_reading *reading, fc_mpi_script *script, const char *stem, int rank,
                      GError **error) {
    const fc_otf2_location *location =
        fc_otf2_find(reading->locations, g_array_index(reading->ranks, uint64_t, rank));
    if (!location)
        return fc_refuse(error, reading->anchor, "the location of rank %d is not defined", rank);
    g_autofree char *events = file_of(stem, location->id, "evt");
    g_autofree char *own = file_of(stem, location->id, "def");
    g_autofree char *content = g_strdup_printf("rank %d's events", rank);
    return is_whole(events, content, error) &&
           (!reading->with_own_definitions || is_whole(own, "its rank's definitions", error)) &&
           fc_otf2_read_events(reading, script, location, rank, events, error);
}

/* Either every rank has a file of definitions, or none does. */
static bool has_own_definitions(const fc_otf2_reading *reading, const char *stem) {
    bool any = reading->recorded;
    for (guint rank = 0; rank < reading->ranks->len && !any; rank++) {
        g_autofree char *file = file_of(stem, g_array_index(reading->ranks, uint64_t, rank), "def");
        any = g_file_test(file, G_FILE_TEST_EXISTS);
    }
    return any;
}

/* The calls of MPI_Sendrecv, if another tool recorded them and none holds a message. */
static int64_t silent_exchanges(const fc_otf2_reading *reading) {
    g_autoptr(GList) regions = g_hash_table_get_keys(reading->regions);
    int64_t calls = 0;
    for (const GList *each = regions; each; each = each->next) {
        const fc_otf2_region_info *region = each->data;
        if (region->traits & FC_BOTH_WAYS && region->calls > region->empty_calls)
            return 0;
        calls += region->traits & FC_BOTH_WAYS ? region->empty_calls : 0;
    }
    return !reading->recorded && reading->ranks->len > 1 ? calls : 0;
}

/* What the tool has left out of the messages, as lines of a list. */
static GString *list_omissions(const fc_otf2_reading *reading) {
    GString *missing = g_string_new(NULL);
    if (reading->open_receives > 0)
        g_string_append_printf(missing, "\n  the source and the completion of %s MPI_Irecv",
                               fc_thousands(reading->open_receives).text);
    if (silent_exchanges(reading) > 0)
        g_string_append(missing, "\n  the messages of MPI_Sendrecv");
    return missing;
}

static bool finish(const fc_otf2_reading *reading, fc_trace *trace, GError **error) {
    g_autoptr(GString) missing = list_omissions(reading);
    if (reading->by_eztrace && missing->len > 0)
        return fc_refuse(error, reading->anchor,
                         "the archive cannot be replayed, since it lacks%s\n"
                         "EZTrace does not write these. Use flopcast record, or Score-P",
                         missing->str);
    if (reading->awaits_init && reading->unstarted)
        return fc_refuse(error, reading->anchor,
                         "the archive lacks a rank's call of MPI_Init, which marks the start of the run");
    const char *threads =
        (reading->recorded ? !reading->has_all_calls
                           : (int)g_hash_table_size(reading->locations) > trace->ranks)
            ? "Only the calls of each rank's first thread are read, and this program has more threads"
            : NULL;
    const char *unmeasured =
        reading->unmeasured_s > 0 ? "Tracing was switched off for part of the run" : threads;
    bool lacks = missing->len > 0 && !threads;
    g_string_prepend(missing, "The archive lacks");
    return fc_script_finish(
        trace, (const char *[FC_FAULTS]){lacks ? missing->str : unmeasured, unmeasured, unmeasured}, error);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const fc_otf2_region_info *)a)->name, ((const fc_otf2_region_info *)b)->name);
}

/* As "3 MPI_Get, 12 MPI_Put". Several regions may have one name. */
static GString *list_unmodelled(const fc_otf2_reading *reading) {
    g_autoptr(GList) regions = g_list_sort(g_hash_table_get_keys(reading->regions), by_name);
    GString *list = g_string_new(NULL);
    int64_t calls = 0;
    for (const GList *each = regions; each; each = each->next) {
        const fc_otf2_region_info *region = each->data;
        calls += region->kind == FC_OTHER_CALL ? region->empty_calls : 0;
        if (calls > 0 && (!each->next || by_name(region, each->next->data) != 0)) {
            g_string_append_printf(list, "%s%s %s", list->len > 0 ? ", " : "", fc_thousands(calls).text,
                                   region->name);
            calls = 0;
        }
    }
    return list;
}

static void note_gaps(const fc_otf2_reading *reading, const fc_trace *trace) {
    g_autoptr(GString) calls = list_unmodelled(reading);
    if (calls->len > 0)
        fc_note(trace->notes,
                "Not modelled: %s. These calls, and the waits for them, keep their recorded time, which is "
                "%s per rank.",
                calls->str, fc_quantity(reading->paused_s / trace->ranks, FC_SECONDS).text);
    if (reading->between_groups > 0)
        fc_note(trace->notes, "%s messages and collectives on inter-communicators keep their recorded time.",
                fc_thousands(reading->between_groups).text);
    if (silent_exchanges(reading) > 0)
        fc_note(trace->notes,
                "The trace has no messages for its %s MPI_Sendrecv calls, so they keep their recorded time.",
                fc_thousands(silent_exchanges(reading)).text);
    if (reading->sends_of_unknown_mode > 0)
        fc_note(trace->notes,
                "The archive does not give the send mode of %s persistent sends, and their ranks used "
                "several modes. They are replayed in the mode that waits least.",
                fc_thousands(reading->sends_of_unknown_mode).text);
    if (reading->flushing_s > 0)
        fc_note(trace->notes,
                "The tracing tool spent %s per rank on writing the trace. The measured time includes that, "
                "and a replay does not.",
                fc_quantity(reading->flushing_s / trace->ranks, FC_SECONDS).text);
    if (reading->unmeasured_s > 0)
        fc_note(trace->notes,
                "Tracing was switched off for %s per rank. The replay keeps that time as recorded.",
                fc_quantity(reading->unmeasured_s / trace->ranks, FC_SECONDS).text);
    if (reading->passed_over > 0)
        fc_note(trace->notes,
                "%s events of other kinds, such as metrics, threads or one-sided transfers, are ignored.",
                fc_thousands(reading->passed_over).text);
    if ((int)g_hash_table_size(reading->locations) > trace->ranks)
        fc_note(trace->notes,
                "%d further threads or streams are left out; only each rank's first thread counts.",
                (int)g_hash_table_size(reading->locations) - trace->ranks);
}

/* Ranks leave MPI_Init only once all have entered it, and none begins after another has ended. Otherwise
 * their clocks differ. Then, and without MPI_Init, they start together. */
static void settle_times(const fc_otf2_reading *reading, fc_trace *trace) {
    const fc_mpi_script *script = trace->content;
    double first_s = reading->first_out_s;
    double last_start_s = -INFINITY;
    double first_end_s = INFINITY;
    for (int rank = 0; rank < trace->ranks; rank++) {
        last_start_s = fmax(last_start_s, script->ranks[rank].start_s);
        first_end_s = fmin(first_end_s, script->ranks[rank].end_s);
    }
    bool one_clock = isfinite(first_s) && reading->last_in_s <= first_s && last_start_s <= first_end_s;
    for (fc_script_rank *rank = script->ranks; rank < script->ranks + trace->ranks; rank++) {
        rank->zero_s = one_clock ? first_s : rank->start_s;
        rank->start_s -= rank->zero_s;
        rank->end_s -= rank->zero_s;
        trace->measured_s = fmax(trace->measured_s, rank->end_s);
    }
}

static int *nodes_of_ranks(const fc_otf2_reading *reading) {
    g_autoptr(GHashTable) first_ranks = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autofree uint64_t *ids = g_new(uint64_t, reading->ranks->len);
    int *nodes = g_new(int, reading->ranks->len);
    for (int rank = 0; rank < (int)reading->ranks->len; rank++) {
        ids[rank] = fc_otf2_node_of(reading, rank);
        const uint64_t *known = fc_otf2_find(first_ranks, ids[rank]);
        nodes[rank] = known ? nodes[known - ids] : (int)g_hash_table_size(first_ranks);
        if (!known)
            g_hash_table_add(first_ranks, &ids[rank]);
    }
    return nodes;
}

static const char *property(const fc_otf2_reading *reading, const char *name) {
    g_autofree char *bytes = NULL;
    return OTF2_Reader_GetProperty(reading->reader, name, &bytes) == OTF2_SUCCESS ? fc_valid_text(bytes)
                                                                                  : NULL;
}

static void read_properties(fc_otf2_reading *reading, const fc_trace *trace) {
    fc_mpi_script *script = trace->content;
    const char *note = property(reading, FC_OTF2_NOTE);

    const char *repetitions = property(reading, FC_OTF2_REPETITIONS);
    script->workload = property(reading, FC_OTF2_WORKLOAD);
    script->platform = property(reading, FC_OTF2_PLATFORM);
    script->approximated = property(reading, FC_OTF2_APPROXIMATED) != NULL;
    script->repetitions = fmax(1, repetitions ? g_ascii_strtod(repetitions, NULL) : 1);
    reading->of_run = script->workload != NULL;
    reading->recorded = fc_otf2_is_piece(reading, 0); /* as only our recorder defines it */
    reading->has_all_calls = reading->recorded && !(note && strstr(note, FC_OTF2_THREADS));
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
                         "this file is missing; the program may not have reached MPI_Finalize");
    fc_note_input(anchor);
    fc_otf2_listen();
    g_auto(fc_otf2_reading) reading = {OTF2_Reader_Open(anchor), anchor, .zero = UINT64_MAX,
                                       .first_out_s = INFINITY, .last_in_s = -INFINITY};
    if (!reading.reader || OTF2_Reader_SetSerialCollectiveCallbacks(reading.reader) != OTF2_SUCCESS)
        return fc_refuse(error, anchor, "the file is cut short, or is not an OTF2 anchor file: %s",
                         fc_otf2_complaint());
    fc_mpi_script *script =
        is_whole(definitions, "the archive's definitions", error) && fc_otf2_read_definitions(&reading, error)
            ? fc_script_new(trace, (int)MIN(reading.ranks->len, INT32_MAX), error)
            : NULL;
    if (!script)
        return false;
    read_properties(&reading, trace);
    fc_otf2_classify_regions(&reading);
    reading.with_own_definitions = has_own_definitions(&reading, stem);
    trace->nodes = reading.by_eztrace ? NULL : nodes_of_ranks(&reading);
    for (int rank = 0; rank < trace->ranks; rank++)
        OTF2_Reader_SelectLocation(reading.reader, g_array_index(reading.ranks, uint64_t, rank));
    OTF2_Reader_OpenDefFiles(reading.reader);
    OTF2_Reader_OpenEvtFiles(reading.reader);
    fc_script_expect(trace->ranks);
    for (int rank = 0; rank < trace->ranks; rank++)
        if (!read_rank(&reading, script, stem, rank, error))
            return false;
    settle_times(&reading, trace);
    note_gaps(&reading, trace);
    return finish(&reading, trace, error);
}

const fc_trace_format fc_otf2_format = {"an OTF2 archive", recognises, read_archive};
