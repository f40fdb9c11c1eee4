/* The lines that src/smpi/internals/smpi_replay.cpp reads, and those that smpirun 3.32 writes besides. */
#include "trace/simgrid/lines.h"

#include "trace/simgrid/files.h"

#include <math.h>
#include <string.h>

/* The arguments, of which those after '|' may be left out:
 *   c, t  a count and its datatype       d, u  the same of the call's other side, which is as large
 *   p, q  a peer and a second peer       r     a root
 *   g     a tag                          f     flops
 *   n     a number of requests or ranks  x     one that is not needed
 * In capitals there is one for each rank: P for pieces that this rank sends, L for other pieces, or X. '*'
 * allows any more. */
static const struct verb {
    const char *name, *arguments;
    fc_line_meaning meaning;
    unsigned detail;
} verbs[] = {{"compute", "f", FC_LINE_COMPUTE},
             {"isend", "pgc|t", FC_LINE_SEND, FC_LINE_STARTS},
             {"irecv", "pgx|x", FC_LINE_RECEIVE, FC_LINE_STARTS},
             {"wait", "pqg", FC_LINE_WAIT},
             {"send", "pgc|t", FC_LINE_SEND},
             {"recv", "pgx|x", FC_LINE_RECEIVE},
             {"waitall", "|n*", FC_LINE_WAIT_ALL},
             {"sendRecv", "cpxq|tx", FC_LINE_BOTH_WAYS},
             {"test", "pqg", FC_LINE_TEST},
             {"Ssend", "pgc|t", FC_LINE_SEND, FC_LINE_SYNCHRONOUS},
             {"ISsend", "pgc|t", FC_LINE_SEND, FC_LINE_STARTS | FC_LINE_SYNCHRONOUS},
             {"bsend", "pgc|t", FC_LINE_SEND, FC_LINE_BUFFERED},
             {"ibsend", "pgc|t", FC_LINE_SEND, FC_LINE_BUFFERED},
             {"barrier", "", FC_LINE_COLLECTIVE, FC_OP_BARRIER},
             {"bcast", "c|rt", FC_LINE_COLLECTIVE, FC_OP_BCAST},
             {"reduce", "cf|rt", FC_LINE_COLLECTIVE, FC_OP_REDUCE},
             {"allreduce", "cf|t", FC_LINE_COLLECTIVE, FC_OP_ALLREDUCE},
             {"alltoall", "cd|tu", FC_LINE_COLLECTIVE, FC_OP_ALLTOALL},
             {"alltoallv", "xPxX|tx", FC_LINE_COLLECTIVE, FC_OP_ALLTOALLV},
             {"gather", "cd|rtu", FC_LINE_COLLECTIVE, FC_OP_GATHER},
             {"gatherv", "cL|rtx", FC_LINE_COLLECTIVE, FC_OP_GATHERV},
             {"scatter", "dc|rut", FC_LINE_COLLECTIVE, FC_OP_SCATTER},
             {"scatterv", "Pd|rtx", FC_LINE_COLLECTIVE, FC_OP_SCATTERV},
             {"allgather", "cd|tu", FC_LINE_COLLECTIVE, FC_OP_ALLGATHER},
             {"allgatherv", "cL|tx*", FC_LINE_COLLECTIVE, FC_OP_ALLGATHERV},
             {"reducescatter", "Pf|t", FC_LINE_COLLECTIVE, FC_OP_REDUCE_SCATTER},
             {"scan", "cf|t", FC_LINE_COLLECTIVE, FC_OP_SCAN},
             {"exscan", "cf|t", FC_LINE_COLLECTIVE, FC_OP_SCAN},
             {"init", "|*", FC_LINE_INIT},
             {"finalize", "", FC_LINE_FINALIZE},
             {"sleep", "f", FC_LINE_SLEEP},
             {"comm_size", "|n*", FC_LINE_COMM_SIZE},
             {"comm_split", "|*", FC_LINE_COMM_SPLIT},
             {"comm_dup", "|*", FC_LINE_NOTHING},
             {"location", "|*", FC_LINE_NOTHING}};

/* By SimGrid's numbers. It gives all derived types the number -1, and so does not say how large they are. */
enum { DERIVED = -1 };
static const uint8_t type_bytes[] = {8, 4,  1, 2,  8,  4, 1,  8,  1, 1,  2,  4,  8,  8,  16, 4, 1,  1,  2, 4,
                                     8, 1,  2, 4,  8,  8, 16, 32, 8, 8,  8,  16, 16, 8,  8,  8, 16, 16, 4, 4,
                                     8, 16, 8, 16, 16, 4, 2,  4,  8, 16, 32, 1,  8,  16, 32, 0, 0,  1,  8, 8};

struct fc_line_parser {
    const GPtrArray *files;
    int ranks;
    bool *in_doubles; /* for each rank */
    int64_t *pieces;
    const char *befores[G_N_ELEMENTS(verbs)];
    bool searched, has_full_gather;
};

/* A line's numbers, before they are turned into bytes. The second of each pair is of the other side. */
typedef struct {
    const struct verb *verb;
    int64_t counts[2];
    int units[2]; /* bytes, or DERIVED */
    int64_t listed, own_listed;
    bool whole; /* none is left out */
} numbers;

fc_line_parser *fc_line_parser_new(const GPtrArray *files, int ranks) {
    fc_line_parser *parser = g_new(fc_line_parser, 1);
    *parser = (fc_line_parser){files, ranks, g_new0(bool, (size_t)ranks), g_new0(int64_t, (size_t)ranks)};
    for (size_t verb = 0; verb < G_N_ELEMENTS(verbs); verb++) {
        g_autofree char *before = g_strconcat("before ", verbs[verb].name, NULL);
        parser->befores[verb] = g_intern_string(before);
    }
    return parser;
}

void fc_line_parser_free(fc_line_parser *parser) {
    g_free(parser->in_doubles);
    g_free(parser->pieces);
    g_free(parser);
}

/* ---- Numbers ---- */

/* Most are short whole numbers, for which strtod would take a third of the reading. */
static bool take_digits(char **rest, double *value) {
    enum { EXACT_DIGITS = 15 };
    uint64_t digits = 0;
    char *end = *rest;
    for (; *end >= '0' && *end <= '9'; end++)
        digits = 10 * digits + (uint64_t)(*end - '0');
    if (end == *rest || end - *rest > EXACT_DIGITS || (*end && (*end != ' ' || g_ascii_isspace(end[1]))))
        return false;
    *value = (double)(int64_t)digits;
    *rest = end + (*end == ' ');
    return true;
}

static bool parse_number(char **rest, const struct verb *verb, double *value, GError **error) {
    char *word = fc_next_word(rest);
    char *end = NULL;
    *value = word ? g_ascii_strtod(word, &end) : 0;
    if (!word)
        return fc_refuse(
            error, NULL, "'%s' has too few numbers. %s", verb->name,
            strpbrk(verb->arguments, "PLX")
                ? FC_NO_COMMUNICATORS
                : "If the trace is older than SimGrid 3.20, convert it with simgrid_convert_TI_traces");
    return (!*end && isfinite(*value)) ||
           fc_refuse(error, NULL, "'%s': expected a number, not '%.40s'", verb->name, word);
}

static bool is_whole(double value) {
    return value == floor(value);
}

/* SimGrid writes a negative number for any source, any tag and no peer. */
static bool is_in_range(const fc_line_parser *parser, char letter, double value, GError **error) {
    const double most_flops = 1e30;
    if (letter == 'r' && !(is_whole(value) && value >= 0 && value < parser->ranks))
        return fc_refuse(error, NULL, "the root %g is none of the trace's ranks, which are 0 to %d", value,
                         parser->ranks - 1);
    if ((letter == 'p' || letter == 'q') && !(is_whole(value) && value < parser->ranks))
        return fc_refuse(error, NULL, "there is no rank %g among the trace's %d", value, parser->ranks);
    if ((letter == 't' || letter == 'u') &&
        !(is_whole(value) && value >= DERIVED && value < sizeof type_bytes))
        return fc_refuse(error, NULL, "%g is none of SimGrid's datatypes", value);
    if ((letter == 'c' || letter == 'P' || letter == 'L' || letter == 'f') &&
        (value < 0 || value > (letter == 'f' ? most_flops : FC_MAX_TRACE_BYTES / 32)))
        return fc_refuse(error, NULL, "%g is out of range for %s", value,
                         letter == 'f' ? "an amount of work" : "a count");
    return true;
}

/* `index` is the rank that a capital's number is for. */
static void take_number(const fc_line_parser *parser, char letter, int index, double value, numbers *given,
                        fc_line *into) {
    int64_t count = (int64_t)CLAMP(value, 0, FC_MAX_TRACE_BYTES / 32);
    int small = (int)CLAMP(value, -1, INT32_MAX);
    switch (letter) {
    case 'c':
    case 'd':
        given->counts[letter == 'd'] = count;
        break;
    case 't':
    case 'u':
        given->units[letter == 'u'] = small == DERIVED ? DERIVED : type_bytes[small];
        break;
    case 'p':
    case 'r':
        into->peer = small;
        break;
    case 'q':
        into->second_peer = small;
        break;
    case 'g':
        into->tag = small;
        break;
    case 'f':
        into->flops = value;
        break;
    case 'n':
        into->how_many = small;
        break;
    case 'P':
    case 'L':
        given->listed += parser->pieces[index] = count;
        given->own_listed = parser->pieces[into->rank];
        into->pieces = letter == 'P' ? parser->pieces : NULL;
        break;
    default:
        break;
    }
}

static bool parse_arguments(const fc_line_parser *parser, const char *form, char *rest, numbers *given,
                            fc_line *into, GError **error) {
    bool optional = false;
    for (const char *letter = form; *letter; letter++) {
        optional = optional || *letter == '|';
        given->whole = *letter == '*' || *rest;
        if (*letter == '*' || (optional && !*rest))
            return true;
        for (int i = 0; i < (g_ascii_isupper(*letter) ? parser->ranks : *letter != '|'); i++) {
            double value = 0;
            if (!(take_digits(&rest, &value) || parse_number(&rest, given->verb, &value, error)) ||
                !is_in_range(parser, *letter, value, error))
                return false;
            take_number(parser, *letter, i, value, given, into);
        }
    }
    return !*rest || fc_refuse(error, NULL, "'%s' has too many numbers for %d ranks, from '%.20s' on",
                               given->verb->name, parser->ranks, rest);
}

/* ---- What smpirun writes in other forms ---- */

static int count_words(const char *text) {
    int words = 0;
    for (const char *at = text; *at; at++)
        words += !g_ascii_isspace(*at) && (at == text || g_ascii_isspace(at[-1]));
    return words;
}

enum { FULL_GATHER = 5 };

static bool seek_full_gather(void *found, char *text, int64_t number, GError **error) {
    fc_rank_of_line(&text);
    *(bool *)found = g_strcmp0(fc_next_word(&text), "gather") == 0 && count_words(text) == FULL_GATHER;
    return !*(bool *)found;
}

static bool has_full_gather(fc_line_parser *parser) {
    for (guint i = 0; !parser->searched && !parser->has_full_gather && i < parser->files->len; i++)
        fc_lines_read(parser->files->pdata[i], FC_AS_UTF8, seek_full_gather, &parser->has_full_gather, NULL);
    parser->searched = true;
    return parser->has_full_gather;
}

/* smpirun leaves out a count to receive that is 0, as a gather's may be off its root. Then the second of four
 * numbers is the root. It always writes both datatypes, so such a trace has the root's line with all five. */
static bool lacks_receive_count(fc_line_parser *parser, const struct verb *verb, const char *rest) {
    double values[FULL_GATHER - 1];
    if (count_words(rest) != G_N_ELEMENTS(values))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        values[i] = g_ascii_strtod(rest, (char **)&rest);
    return values[1] < parser->ranks &&
           (values[0] == 0 ? values[2] == values[3] || verb->detail == FC_OP_GATHER
                           : verb->detail == FC_OP_GATHER && has_full_gather(parser));
}

/* For MPI_Reduce_scatter_block it writes a 0 for each element of a piece, and then the datatype. Returns
 * their number and moves to the datatype, or else returns -1. */
static int64_t skip_block(char **rest) {
    int64_t zeros = 0;
    char *last = *rest;
    for (; g_str_has_prefix(last, "0 "); last += strlen("0 "))
        zeros++;
    if (!g_ascii_string_to_signed(last, 10, DERIVED, sizeof type_bytes - 1, NULL, NULL))
        return -1;
    *rest = last;
    return zeros;
}

static bool parse_numbers(fc_line_parser *parser, char *rest, numbers *given, fc_line *into, GError **error) {
    const char *form = given->verb->arguments;
    unsigned operation = into->meaning == FC_LINE_COLLECTIVE ? into->detail : FC_OP_BARRIER;
    int64_t block = operation == FC_OP_REDUCE_SCATTER ? skip_block(&rest) : -1;
    if (block >= 0) {
        given->counts[0] = block;
        form = "t";
    } else if ((operation == FC_OP_GATHER || operation == FC_OP_SCATTER) &&
               lacks_receive_count(parser, given->verb, rest)) {
        form = operation == FC_OP_GATHER ? "crtx" : "xrxx";
    }
    return parse_arguments(parser, form, rest, given, into, error);
}

/* ---- Sizes ---- */

/* The list of a call among fewer ranks is shorter, and the numbers after it can then be taken for its end. */
static bool is_list_of_world(const numbers *given) {
    int64_t own = MAX(given->counts[0], given->counts[1]);
    return given->whole || given->listed == 0 || own == 0 || own == given->own_listed;
}

static bool find_bytes(const fc_line_parser *parser, numbers *given, fc_line *into, GError **error) {
    bool collective = into->meaning == FC_LINE_COLLECTIVE;
    if (!is_list_of_world(given))
        return fc_refuse(
            error, NULL,
            "'%s' lists a count for rank %d that differs from the rank's own count. " FC_NO_COMMUNICATORS,
            given->verb->name, into->rank);
    if (collective && into->detail == FC_OP_ALLGATHERV && given->counts[0] == 0)
        given->counts[0] = given->own_listed;
    bool other_side_counts = collective && strchr(given->verb->arguments, 'u') && given->counts[1] > 0 &&
                             (!fc_has_root((int)into->detail) || into->peer == into->rank);
    int side = given->units[0] == DERIVED && other_side_counts;
    bool sends = given->counts[side] > 0 || (into->pieces && given->listed > 0);
    if (given->units[side] == DERIVED && sends && into->peer >= 0)
        return fc_refuse(error, NULL,
                         "'%s' counts elements of a derived datatype, whose size SimGrid does not write. "
                         "Give its count in bytes, with datatype 6, or use flopcast record",
                         given->verb->name);
    int unit = MAX(given->units[side], 0);
    into->bytes = given->counts[side] * unit;
    for (int rank = 0; into->pieces && rank < parser->ranks; rank++)
        parser->pieces[rank] *= unit;
    return true;
}

bool fc_line_parse(fc_line_parser *parser, char *text, fc_line *into, GError **error) {
    int rank = fc_rank_of_line(&text);
    const char *name = fc_next_word(&text);
    if (rank < 0 || !name)
        return fc_refuse(error, NULL, "expected a rank and an action, as in '0 compute 1e6'");
    if (rank >= parser->ranks)
        return fc_refuse(error, NULL, "this is rank %d, but there are only %d files, and each rank needs one",
                         rank, parser->ranks);
    const struct verb *verb = verbs;
    while (verb < verbs + G_N_ELEMENTS(verbs) &&
           (verb->name[0] != name[0] || verb->name[1] != name[1] || strcmp(verb->name, name) != 0))
        verb++;
    if (verb == verbs + G_N_ELEMENTS(verbs))
        return fc_refuse(
            error, NULL,
            "the action '%.40s' cannot be replayed, here or by SimGrid; docs/traces.md lists those that can",
            name);
    *into = (fc_line){rank, 0, parser->befores[verb - verbs], verb->meaning, verb->detail, .how_many = -1};
    if (verb->meaning == FC_LINE_INIT)
        parser->in_doubles[rank] = *text;
    int unit = parser->in_doubles[rank] ? sizeof(double) : 1;
    numbers given = {verb, .units = {unit, unit}};
    return parse_numbers(parser, text, &given, into, error) && find_bytes(parser, &given, into, error);
}
