/* nccl-tests: a list of the ranks, a heading, and a row for each size. Times are microseconds, out of place
 * and then in place. A row's size is that of a rank's whole buffer, and its count that of one piece. */
#include "validate/calibrate/importers/importer.h"

#include <math.h>
#include <string.h>

enum { SIZE, COUNT, TYPE, REDOP, ROOT, TIME, ALGBW, BUSBW, COLUMNS };
enum { USUAL_CALLS = 20 };

typedef struct {
    int line;
    double size, time_s, algbw, busbw;
    double pieces; /* the size over that of `count` elements; 0 if the type is unknown */
    bool sums, rooted, checks_in_place;
} row;

static double element_bytes(const char *type) {
    static const char *const by_size[][5] = {{"int8", "uint8", "f8e4m3", "f8e5m2"},
                                             {"half", "bfloat16"},
                                             {"float", "int32", "uint32"},
                                             {"double", "int64", "uint64"}};
    for (size_t i = 0; i < G_N_ELEMENTS(by_size); i++)
        if (g_strv_contains(by_size[i], type))
            return 1 << i;
    return INFINITY;
}

static GStrv words_of(const char *line) {
    g_autofree char *bare = g_strstrip(g_strdelimit(g_strdup(line), "#", ' '));
    return g_regex_split_simple("\\s+", bare, 0, 0);
}

/* Older versions print no redop or root where a test has none. */
static void find_columns(GStrv heading, int columns[COLUMNS]) {
    static const char *const names[COLUMNS] = {"size", "count", "type",  "redop",
                                               "root", "time",  "algbw", "busbw"};
    for (int column = 0; column < COLUMNS; column++) {
        columns[column] = -1;
        for (int word = (int)g_strv_length(heading) - 1; word >= 0; word--)
            columns[column] = g_str_equal(heading[word], names[column]) ? word : columns[column];
    }
}

/* NCCL's own messages may stand between the rows. Only the last row may be cut short. */
static GArray *rows_of(const fc_import *file, int heading, int end) {
    g_auto(GStrv) names = words_of(file->lines[heading]);
    int columns[COLUMNS];
    find_columns(names, columns);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(row));
    for (int line = heading;; line++) {
        g_auto(GStrv) found = fc_import_find(file, "^\\s*[0-9]+\\s+[0-9]+\\s+[a-z]", &line, end);
        if (!found)
            break;
        g_auto(GStrv) words = words_of(file->lines[line]);
        int count = (int)g_strv_length(words);
        int after = line + 1;
        g_auto(GStrv) more =
            count <= columns[BUSBW] + 1 ? fc_import_find(file, "\\S", &after, file->line_count) : NULL;
        if (count <= columns[BUSBW] + 1 && !more) {
            fc_import_note_cut(file, line);
            break;
        }
        double cells[COLUMNS] = {0};
        for (int column = 0; column < COLUMNS; column++)
            cells[column] = columns[column] >= 0 && columns[column] < count
                                ? fc_import_number(words[columns[column]])
                                : NAN;
        if (!isfinite(cells[TIME] + cells[ALGBW] + cells[BUSBW])) {
            fc_import_refuse(file, line,
                             "expected a time and two bandwidths, with a point for decimals, not '%.60s'",
                             g_strchug(file->lines[line]));
            return NULL;
        }
        row made = {line,
                    cells[SIZE],
                    cells[TIME] * 1e-6,
                    cells[ALGBW],
                    cells[BUSBW],
                    cells[SIZE] / MAX(cells[COUNT], 1) / element_bytes(words[columns[TYPE]]),
                    columns[REDOP] >= 0 && !g_str_equal(words[columns[REDOP]], "none"),
                    cells[ROOT] >= 0,
                    !g_str_equal(words[count - 1], "N/A")};
        if (made.size > 0)
            g_array_append_val(rows, made);
    }
    if (rows->len == 0)
        fc_import_refuse(file, heading, "no rows follow this heading; did the benchmark fail?");
    return rows->len > 0 ? g_steal_pointer(&rows) : NULL;
}

/* Newer versions print the test's name, and job scripts often do. Otherwise the columns tell most apart.
 * Returns "" for a test that is no collective. */
static const char *operation_of(const fc_import *file, int since, int heading, const row *last) {
    static const char *const tests[][2] = {
        {"all_reduce", "allreduce"}, {"all_gather", "allgather"}, {"reduce_scatter", "reduce_scatter"},
        {"alltoall", "alltoall"},    {"broadcast", "bcast"},      {"reduce", "reduce"},
        {"gather", "gather"},        {"scatter", "scatter"}};
    for (int line = heading; line >= since; line--) {
        g_auto(GStrv) named =
            fc_import_find(file, "^(?!.*concluded).*\\b([a-z_]+)_perf\\b", &(int){line}, line + 1);
        for (size_t i = 0; named && i < G_N_ELEMENTS(tests); i++)
            if (g_str_equal(named[1], tests[i][0]))
                return tests[i][1];
        if (named)
            return "";
    }
    if (last->pieces > 1.5)
        return last->rooted            ? NULL
               : last->sums            ? "reduce_scatter"
               : last->checks_in_place ? "allgather"
                                       : "alltoall";
    return last->rooted ? last->sums ? "reduce" : "bcast" : last->checks_in_place ? "allreduce" : "";
}

/* Counts the listed ranks, and those on the first one's host. */
static void read_ranks(const fc_import *file, int since, int heading, fc_table *table) {
    g_autofree char *first = NULL;
    for (int line = since;; line++) {
        g_auto(GStrv) listed =
            fc_import_find(file, "#\\s*Rank\\s+[0-9]+ .*\\bon\\s+(\\S+)\\s+device", &line, heading);
        if (!listed)
            return;
        first = first ? first : g_strdup(listed[1]);
        table->ranks++;
        table->ranks_on_a_node += g_str_equal(listed[1], first);
    }
}

/* The list may have been shortened. An allreduce's busbw is 2 (p - 1) / p times its algbw, and both have two
 * decimals. Returns 0 unless that leaves one number of whole nodes. */
static int64_t allreduce_ranks(const row *last, const fc_table *listed) {
    const double rounding = 0.005;
    double ratios[] = {(last->busbw - rounding) / (last->algbw + rounding),
                       (last->busbw + rounding) / MAX(last->algbw - rounding, rounding)};
    double fewest = 2 / (2 - MIN(ratios[0], 2 - 1e-6));
    double most = 2 / (2 - MIN(ratios[1], 2 - 1e-6));
    double node = (double)MAX(listed->ranks_on_a_node, 1);
    if ((double)listed->ranks >= fewest)
        return listed->ranks;
    return ceil(fewest / node) == floor(most / node) ? (int64_t)(ceil(fewest / node) * node) : 0;
}

static bool read_test(const fc_import *file, int since, int heading, int end) {
    g_autoptr(GArray) rows = rows_of(file, heading, end);
    if (!rows)
        return false;
    const row *last = &g_array_index(rows, row, rows->len - 1);
    fc_table table = {"nccl-tests", operation_of(file, since, heading, last), .on_gpus = true,
                      .by_nccl = true, .by_mean = true};
    if (!table.operation)
        return fc_import_refuse(
            file, heading,
            "this is a gather or a scatter; put a line with gather_perf or scatter_perf above it");
    if (!*table.operation) {
        fc_import_note(file, "tests that are no collectives, such as sendrecv_perf, are left out.");
        return true;
    }
    int line = heading;
    g_auto(GStrv) failed = fc_import_find(file, "Out of bounds values\\s*:.*FAILED", &line, end);
    if (failed)
        return fc_import_refuse(file, line, "the benchmark's own validation failed");
    g_auto(GStrv) calls =
        fc_import_find(file, "(?<!warmup |agg )iters: ([1-9][0-9]{0,5})\\b", &(int){since}, heading);
    table.calls = calls ? MIN((int64_t)fc_import_number(calls[1]), USUAL_CALLS) : USUAL_CALLS;
    read_ranks(file, since, heading, &table);
    bool has_pieces =
        !g_strv_contains((const char *const[]){"allreduce", "bcast", "reduce", NULL}, table.operation);
    if (has_pieces && last->pieces >= 1)
        table.ranks = llround(MIN(last->pieces, 1e9));
    else if (g_str_equal(table.operation, "allreduce"))
        table.ranks = allreduce_ranks(last, &table);
    table.size_is_whole = has_pieces;
    const fc_table *added = fc_import_collective(file, heading, table);
    FC_EACH (const row, each, rows)
        if (!added || !fc_import_collective_row(file, each->line, added, each->size, each->time_s))
            return false;
    return true;
}

bool fc_import_nccl(const fc_import *file) {
    static const char pattern[] = "^\\s*#\\s*size\\s+count\\s+type\\s.*\\btime\\s+algbw\\s+busbw\\b";
    int first = -1;
    for (int heading = 0, since = 0;; since = heading++) {
        g_auto(GStrv) found = fc_import_find(file, pattern, &heading, file->line_count);
        if (!found)
            break;
        first = first < 0 ? heading : first;
        int end = heading + 1;
        g_strfreev(fc_import_find(file, pattern, &end, file->line_count));
        if (!read_test(file, since, heading, end))
            return false;
    }
    return first < 0 || file->source->kinds->len > 0 ||
           fc_import_refuse(file, first,
                            "this test of nccl-tests is no collective; expected one such as all_reduce_perf");
}
