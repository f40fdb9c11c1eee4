/* Users keep files from earlier versions, so these marks must go on matching what those wrote. */
#include "base/output_kinds.h"

#include <string.h>

enum { MARKS_LIE_WITHIN = 1 << 20, CHECKSUM_DIGITS = 16 };

#define HOLDS(start, size, literal) (memmem(start, size, literal, sizeof(literal) - 1) != NULL)

static bool has_our_heading(const char *start, size_t size) {
    return HOLDS(start, size, "</style></head>\n<body><h1>flopcast: ");
}

const fc_output_kind fc_platform_output = {"a platform"};
const fc_output_kind fc_report_output = {"a report", "<!DOCTYPE html>\n<html lang=\"en\">", has_our_heading};
const fc_output_kind fc_probe_output = {"a probe", "{\"format\":1,\"probe\":{"};
const fc_output_kind fc_timeline_output = {
    "a timeline", "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n"
                  "{\"ph\":\"M\",\"name\":\"process_name\",\"args\":{\"name\":\"node "};

/* An anchor file holds its creator and its properties as plain strings. Only a run has a workload. */
static bool anchors_a_run(const char *start, size_t size) {
    return HOLDS(start, size, "\0flopcast\0") && HOLDS(start, size, "FLOPCAST::WORKLOAD\0");
}

static bool anchors_a_recording(const char *start, size_t size) {
    return HOLDS(start, size, "\0flopcast\0") && !anchors_a_run(start, size);
}

#define OTF2_CHUNK "\3"
#define OTF2_ANCHOR "^traces\\.otf2$"
#define OTF2_PARTS "^traces(\\.def|/[0-9]+\\.(def|evt))$"

static const fc_output_kind run_anchor = {"an archive of a run", OTF2_CHUNK, anchors_a_run};
static const fc_output_kind recording_anchor = {"a recording", OTF2_CHUNK, anchors_a_recording};
static const fc_output_kind archive_part = {"a part of an archive", OTF2_CHUNK, .is_part = true};

const fc_output_kind fc_archive_output = {
    "an archive of a run",
    .members = (const fc_output_member[]){{OTF2_ANCHOR, &run_anchor}, {OTF2_PARTS, &archive_part}, {0}},
    .subfolder = "traces", .anchor = "traces.otf2"};

const fc_output_kind fc_recording_output = {
    "a recording",
    .members = (const fc_output_member[]){{OTF2_ANCHOR, &recording_anchor}, {OTF2_PARTS, &archive_part}, {0}},
    .subfolder = "traces", .anchor = "traces.otf2"};

static const fc_output_kind gpu_runs = {"a list of runs", "{\n \"format\": 1,\n \"gpu\": "};

const fc_output_kind fc_gpu_output = {
    "a GPU's measurements", .members = (const fc_output_member[]){
                                {"^device\\.cfg$", &fc_platform_output}, {"^runs\\.json$", &gpu_runs}, {0}}};

const fc_output_kind fc_xml_output = {"a SimGrid platform", .is_xml = true};

/* smpirun allows no comment in a host file or an index, so these are known by their form. */
static bool lists_nodes_in_order(const char *start, size_t size) {
    const char *line = start;
    for (int node = 0; line < start + size; node++) {
        const char *end = memchr(line, '\n', (size_t)(start + size - line));
        if (!end)
            return size == MARKS_LIE_WITHIN;
        g_autofree char *lead = g_strdup_printf(FC_HOST_PREFIX "%d:", node);
        if (strncmp(line, lead, MIN(strlen(lead), (size_t)(end + 1 - line))) != 0)
            return false;
        line = end + 1;
    }
    return true;
}

static bool lists_ranks(const char *start, size_t size) {
    return HOLDS(start, size, "/" FC_TI_RANKS "/0.txt\n");
}

const fc_output_kind fc_hosts_output = {"a host file", FC_HOST_PREFIX, lists_nodes_in_order};

#define HOSTS_SEAL_LEAD "# It will not replace " FC_TI_HOSTS " once that file is edited. Checksum "

char *fc_ti_hosts_seal(const char *hosts, size_t size) {
    g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)hosts, size);
    return g_strdup_printf(HOSTS_SEAL_LEAD "%.*s\n", CHECKSUM_DIGITS, sum);
}

static GBytes *bytes_in(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    return file ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
}

static bool begins_with(GBytes *bytes, const char *text) {
    return g_bytes_get_size(bytes) >= strlen(text) &&
           memcmp(g_bytes_get_data(bytes, NULL), text, strlen(text)) == 0;
}

static size_t lines_in(const char *text, size_t size) {
    size_t lines = 0;
    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n' || i + 1 == size;
    return lines;
}

/* In a trace that has no checksum for it, it must have a line for each rank of the index. */
static fc_authorship judge_ti_hosts(const char *folder, const char *content, size_t size) {
    g_autoptr(GBytes) first_rank = bytes_in(folder, FC_TI_RANKS "/0.txt");
    if (begins_with(first_rank, FC_TI_RANK_HEAD HOSTS_SEAL_LEAD)) {
        g_autofree char *seal = fc_ti_hosts_seal(content, size);
        g_autofree char *head = g_strconcat(FC_TI_RANK_HEAD, seal, NULL);
        return begins_with(first_rank, head) ? FC_AS_WRITTEN : FC_EDITED;
    }
    g_autoptr(GBytes) index = bytes_in(folder, FC_TI_INDEX);
    return lines_in(content, size) == lines_in(g_bytes_get_data(index, NULL), g_bytes_get_size(index))
               ? FC_AS_WRITTEN
               : FC_FOREIGN;
}

static const fc_output_kind ti_index = {"the index of a trace", "", lists_ranks};
static const fc_output_kind ti_hosts = {"the host file of a trace", "", .judged_in = judge_ti_hosts};
static const fc_output_kind ti_rank = {"a rank of a trace", FC_TI_RANK_HEAD};

const fc_output_kind fc_ti_trace_output = {
    "a time-independent trace",
    .members = (const fc_output_member[]){{"^" FC_TI_RANKS "/[0-9]+\\.txt$", &ti_rank},
                                          {"^index\\.txt$", &ti_index},
                                          {"^" FC_TI_HOSTS "$", &ti_hosts},
                                          {0}},
    .subfolder = FC_TI_RANKS, .anchor = FC_TI_INDEX};

const fc_output_kind *fc_output_member_kind(const fc_output_kind *folder, const char *name) {
    const fc_output_member *member = folder->members;
    while (member->pattern && !g_regex_match_simple(member->pattern, name, G_REGEX_DOLLAR_ENDONLY, 0))
        member++;
    return member->kind;
}

static char *seal_lead(const fc_output_kind *kind) {
    return g_strdup_printf(
        "%s flopcast wrote this as %s, and will not replace it once it is edited. Checksum ",
        kind->is_xml ? "<!--" : "#", kind->name);
}

static const char *seal_end(const fc_output_kind *kind) {
    return kind->is_xml ? " -->\n" : "\n";
}

static char *seal_of(const fc_output_kind *kind, const char *content, size_t size) {
    g_autofree char *lead = seal_lead(kind);
    g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)content, size);
    return g_strdup_printf("%s%.*s%s", lead, CHECKSUM_DIGITS, sum, seal_end(kind));
}

fc_authorship fc_output_authorship(const fc_output_kind *kind, const char *content, size_t size) {
    if (kind->head)
        return size >= strlen(kind->head) && memcmp(content, kind->head, strlen(kind->head)) == 0 &&
                       (!kind->fits || kind->fits(content, MIN(size, MARKS_LIE_WITHIN)))
                   ? FC_AS_WRITTEN
                   : FC_FOREIGN;
    g_autofree char *lead = seal_lead(kind);
    size_t seal_size = strlen(lead) + CHECKSUM_DIGITS + strlen(seal_end(kind));
    if (size < seal_size || !memmem(content, size, lead, strlen(lead)))
        return FC_FOREIGN;
    g_autofree char *seal = seal_of(kind, content, size - seal_size);
    return memcmp(content + size - seal_size, seal, seal_size) == 0 ? FC_AS_WRITTEN : FC_EDITED;
}

char *fc_output_sealed(const fc_output_kind *kind, const char *text) {
    if (kind->head || fc_output_authorship(kind, text, strlen(text)) == FC_AS_WRITTEN)
        return g_strdup(text);
    g_autofree char *seal = seal_of(kind, text, strlen(text));
    return g_strconcat(text, seal, NULL);
}
