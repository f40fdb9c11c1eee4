/* SimGrid's time-independent traces: lines of a rank, an action and numbers, as
 * src/smpi/internals/smpi_replay.cpp reads them. */
#include "base/files.h"
#include "workloads/replay/mpi_script.h"
#include "workloads/replay/simgrid_files.h"

#include <math.h>
#include <string.h>

typedef enum {
    NOTHING,
    INIT,
    FINALIZE,
    COMPUTE,
    SLEEP,
    SEND,
    RECEIVE,
    BOTH_WAYS,
    WAIT,
    WAIT_ALL,
    TEST,
    COLLECTIVE
} meaning;
enum { STARTS = 1, SYNCHRONOUS = 2, BUFFERED = 4 };

/* The arguments, of which those after '|' may be left out: a count, the flops, a peer, a second peer, a tag,
 * the count's datatype, or x for one that is not needed. In capitals there is one for each rank: pieces,
 * counts that are summed, or X. '*' allows any more. */
static const struct verb {
    const char *name, *arguments;
    meaning meaning;
    unsigned detail;
} verbs[] = {{"compute", "f", COMPUTE},
             {"isend", "pgc|t", SEND, STARTS},
             {"irecv", "pgx|x", RECEIVE, STARTS},
             {"wait", "pqg", WAIT},
             {"send", "pgc|t", SEND},
             {"recv", "pgx|x", RECEIVE},
             {"waitall", "|*", WAIT_ALL},
             {"sendRecv", "cpxq|tx", BOTH_WAYS},
             {"test", "pqg", TEST},
             {"Ssend", "pgc|t", SEND, SYNCHRONOUS},
             {"ISsend", "pgc|t", SEND, STARTS | SYNCHRONOUS},
             {"bsend", "pgc|t", SEND, BUFFERED},
             {"ibsend", "pgc|t", SEND, BUFFERED},
             {"barrier", "", COLLECTIVE, FC_OP_BARRIER},
             {"bcast", "c|pt", COLLECTIVE, FC_OP_BCAST},
             {"reduce", "cf|pt", COLLECTIVE, FC_OP_REDUCE},
             {"allreduce", "cf|t", COLLECTIVE, FC_OP_ALLREDUCE},
             {"alltoall", "cx|tx", COLLECTIVE, FC_OP_ALLTOALL},
             {"alltoallv", "xPxX|tx", COLLECTIVE, FC_OP_ALLTOALLV},
             {"gather", "cx|ptx", COLLECTIVE, FC_OP_GATHER},
             {"gatherv", "cX|ptx", COLLECTIVE, FC_OP_GATHERV},
             {"scatter", "xc|pxt", COLLECTIVE, FC_OP_SCATTER},
             {"scatterv", "Px|ptx", COLLECTIVE, FC_OP_SCATTERV},
             {"allgather", "cx|tx", COLLECTIVE, FC_OP_ALLGATHER},
             {"allgatherv", "xC|t*", COLLECTIVE, FC_OP_ALLGATHERV},
             {"reducescatter", "Pf|t", COLLECTIVE, FC_OP_ALLTOALLV},
             {"scan", "cf|t", COLLECTIVE, FC_OP_SCAN},
             {"exscan", "cf|t", COLLECTIVE, FC_OP_SCAN},
             {"init", "|*", INIT},
             {"finalize", "", FINALIZE},
             {"sleep", "f", SLEEP},
             {"comm_size", "|*", NOTHING},
             {"comm_split", "|*", NOTHING},
             {"comm_dup", "|*", NOTHING},
             {"location", "|*", NOTHING}};

/* By SimGrid's numbers, from -1, which is a derived type whose count is in bytes. */
static const uint8_t type_bytes[] = {
    1, 8,  4,  1, 2, 8, 4,  1,  8, 1, 1, 2,  4, 8,  8,  16, 4, 1, 1, 2,  4,  8, 1, 2,  4,  8, 8, 16, 32, 8, 8,
    8, 16, 16, 8, 8, 8, 16, 16, 4, 4, 8, 16, 8, 16, 16, 4,  2, 4, 8, 16, 32, 1, 8, 16, 32, 0, 0, 1,  8,  8};

typedef struct {
    int from, to, tag, slot;
    int64_t number;
} request;

typedef struct {
    bool seen, finalized, in_doubles;
    GTree *requests;
} rank_state;

typedef struct {
    fc_mpi_script *script;
    rank_state *ranks;
    const char *befores[G_N_ELEMENTS(verbs)];
    double *pieces;
    int64_t requests, tests;
} reading;

typedef struct {
    int rank;
    const char *before;
    double count, flops, unit;
    int peer, second_peer, tag;
    bool has_pieces;
} line;

/* Most are short whole numbers, for which strtod would take a third of the reading. */
static double number_at(char *word, char **end) {
    enum { EXACT_DIGITS = 15 };
    double value = 0;
    for (*end = word; g_ascii_isdigit(**end) && *end < word + EXACT_DIGITS; ++*end)
        value = 10 * value + (**end - '0');
    return **end ? g_ascii_strtod(word, end) : value;
}

static bool parse_number(char **rest, const struct verb *verb, double *value, GError **error) {
    char *word = fc_next_word(rest);
    char *end = NULL;
    *value = word ? number_at(word, &end) : 0;
    if (!word)
        return fc_refuse(error, NULL,
                         "'%s' has too few numbers. If the trace is older than SimGrid 3.20, convert it with "
                         "simgrid_convert_TI_traces",
                         verb->name);
    return (!*end && isfinite(*value)) ||
           fc_refuse(error, NULL, "'%s': expected a number, not '%.40s'", verb->name, word);
}

/* SimGrid writes a negative number for any source, any tag and no peer. */
static bool take_number(const reading *in, char letter, double value, line *into, GError **error) {
    const double most_flops = 1e30;
    bool whole = value == floor(value);
    if ((letter == 'p' || letter == 'q') && !(whole && value < in->script->rank_count))
        return fc_refuse(error, NULL, "there is no rank %g among the trace's %d", value,
                         in->script->rank_count);
    if (letter == 't' && !(whole && value >= -1 && value + 1 < sizeof type_bytes))
        return fc_refuse(error, NULL, "%g is none of SimGrid's datatypes", value);
    if (strchr("cCPf", letter) &&
        (value < 0 || value > (letter == 'f' ? most_flops : FC_MAX_TRACE_BYTES / 32)))
        return fc_refuse(error, NULL, "%g is out of range for %s", value,
                         letter == 'f' ? "an amount of work" : "a count");
    if (letter == 'p' || letter == 'q' || letter == 'g')
        *(letter == 'p'   ? &into->peer
          : letter == 'q' ? &into->second_peer
                          : &into->tag) = (int)CLAMP(value, -1, INT32_MAX);
    into->unit = letter == 't' ? type_bytes[(int)value + 1] : into->unit;
    into->flops = letter == 'f' ? value : into->flops;
    into->count += letter == 'c' ? floor(value) : letter == 'C' ? value / in->script->rank_count : 0;
    return true;
}

static bool parse_arguments(const reading *in, const struct verb *verb, char *rest, line *into,
                            GError **error) {
    bool optional = false;
    for (const char *letter = verb->arguments; *letter; letter++) {
        optional = optional || *letter == '|';
        if (*letter == '*' || (optional && !*rest))
            return true;
        for (int i = 0; i < (g_ascii_isupper(*letter) ? in->script->rank_count : *letter != '|'); i++) {
            double value = 0;
            if (!parse_number(&rest, verb, &value, error) || !take_number(in, *letter, value, into, error))
                return false;
            if (*letter == 'P')
                in->pieces[i] = value;
        }
        into->has_pieces = into->has_pieces || *letter == 'P';
    }
    return !*rest || fc_refuse(error, NULL, "'%s' has too many numbers for %d ranks, from '%.20s' on",
                               verb->name, in->script->rank_count, rest);
}

/* ---- Requests, which a wait names by their two ranks and their tag ---- */

static int in_order(const void *a, const void *b, void *context) {
    const request *x = a;
    const request *y = b;
    int64_t differences[] = {x->from - y->from, x->to - y->to, (int64_t)x->tag - y->tag,
                             x->number - y->number};
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i] != 0)
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

static int start(reading *in, const line *at, fc_action_kind kind, int peer, unsigned detail) {
    fc_action action = {(uint8_t)kind,
                        0,
                        detail & SYNCHRONOUS,
                        kind == FC_DO_SEND,
                        0,
                        peer,
                        at->tag,
                        detail & BUFFERED ? FC_NEVER_WAITS
                        : detail & STARTS ? fc_script_take_slot(in->script, at->rank)
                                          : FC_WAITS_AT_ONCE,
                        .bytes = (int64_t)(at->count * at->unit)};
    fc_script_add(in->script, at->rank, &action, at->before);
    return action.slot;
}

static void follow(reading *in, const line *at, int from, int to, int slot) {
    if (slot >= 0)
        g_tree_insert(in->ranks[at->rank].requests,
                      g_memdup2(&(request){from, to, at->tag, slot, ++in->requests}, sizeof(request)), NULL);
}

static void wait_for(const reading *in, const line *at, int slot) {
    fc_script_add(in->script, at->rank, &(fc_action){FC_DO_WAIT, .slot = slot}, at->before);
    fc_script_free_slot(in->script, at->rank, slot);
}

/* The oldest that fits, or else one with a wildcard. With none it is a null request. */
static void wait_named(const reading *in, const line *at) {
    GTree *requests = in->ranks[at->rank].requests;
    for (unsigned wild = 0; wild < 4; wild++) {
        request sought = {wild & 1U ? FC_ANY_SOURCE : at->peer, at->second_peer,
                          wild & 2U ? FC_ANY_TAG : at->tag};
        GTreeNode *node = g_tree_lower_bound(requests, &sought);
        const request *found = node ? g_tree_node_key(node) : NULL;
        if (found && found->from == sought.from && found->to == sought.to && found->tag == sought.tag) {
            wait_for(in, at, found->slot);
            g_tree_remove(requests, found);
            return;
        }
    }
}

static void wait_all(const reading *in, const line *at) {
    GTree *requests = in->ranks[at->rank].requests;
    for (GTreeNode *node = g_tree_node_first(requests); node; node = g_tree_node_next(node))
        wait_for(in, at, ((const request *)g_tree_node_key(node))->slot);
    g_tree_remove_all(requests);
}

/* ---- Lines ---- */

static void take_part(const reading *in, const line *at, unsigned operation) {
    for (int peer = 0; at->has_pieces && peer < in->script->rank_count; peer++)
        fc_script_add(
            in->script, at->rank,
            &(fc_action){FC_DO_PIECE, .peer = peer, .bytes = (int64_t)(in->pieces[peer] * at->unit)},
            at->before);
    fc_script_add(in->script, at->rank,
                  &(fc_action){FC_DO_COLLECTIVE, (uint8_t)operation, .milestone = true,
                               .peer = MAX(at->peer, 0), .bytes = (int64_t)(at->count * at->unit)},
                  at->before);
    fc_script_compute(in->script, at->rank, 0, at->flops, 0);
}

static void exchange(reading *in, const line *at) {
    int slot = start(in, at, FC_DO_RECEIVE, at->second_peer, STARTS);
    if (at->peer >= 0)
        start(in, at, FC_DO_SEND, at->peer, 0);
    wait_for(in, at, slot);
}

static void act(reading *in, const struct verb *verb, line *at, bool has_arguments) {
    switch (verb->meaning) {
    case NOTHING:
        break;
    case INIT:
        in->ranks[at->rank].in_doubles = has_arguments;
        break;
    case FINALIZE:
        in->ranks[at->rank].finalized = true;
        break;
    case COMPUTE:
        fc_script_compute(in->script, at->rank, 0, at->flops, 0);
        break;
    case SLEEP:
        fc_script_add(in->script, at->rank, &(fc_action){FC_DO_PAUSE, .amount = at->flops}, at->before);
        break;
    case SEND:
        at->tag = MAX(at->tag, 0);
        if (at->peer >= 0)
            follow(in, at, at->rank, at->peer, start(in, at, FC_DO_SEND, at->peer, verb->detail));
        break;
    case RECEIVE:
        follow(in, at, at->peer, at->rank, start(in, at, FC_DO_RECEIVE, at->peer, verb->detail));
        break;
    case BOTH_WAYS:
        exchange(in, at);
        break;
    case WAIT:
        wait_named(in, at);
        break;
    case WAIT_ALL:
        wait_all(in, at);
        break;
    case TEST:
        in->tests++;
        break;
    case COLLECTIVE:
        take_part(in, at, verb->detail);
        break;
    }
}

static bool read_line(void *context, char *text, GError **error) {
    reading *in = context;
    line at = {fc_rank_of_line(&text)};
    const char *name = fc_next_word(&text);
    if (at.rank < 0 || !name)
        return fc_refuse(error, NULL, "expected a rank and an action, as in '0 compute 1e6'");
    if (at.rank >= in->script->rank_count)
        return fc_refuse(error, NULL, "this is rank %d, but there are only %d files, and each rank needs one",
                         at.rank, in->script->rank_count);
    size_t verb = 0;
    while (verb < G_N_ELEMENTS(verbs) && (*verbs[verb].name != *name || strcmp(verbs[verb].name, name) != 0))
        verb++;
    if (verb == G_N_ELEMENTS(verbs))
        return fc_refuse(
            error, NULL,
            "the action '%.40s' cannot be replayed, here or by SimGrid; docs/traces.md lists those that can",
            name);
    in->ranks[at.rank].seen = true;
    at.unit = in->ranks[at.rank].in_doubles ? sizeof(double) : 1;
    at.before = in->befores[verb];
    bool has_arguments = *text;
    if (!parse_arguments(in, &verbs[verb], text, &at, error))
        return false;
    act(in, &verbs[verb], &at, has_arguments);
    return true;
}

static bool find_last_rank(void *last, char *text, GError **error) {
    int rank = fc_rank_of_line(&text);
    *(int *)last = MAX(*(int *)last, rank);
    return true;
}

static bool end_ranks(const reading *in, const fc_trace *trace, GError **error) {
    bool any_finalized = false;
    for (int rank = 0; rank < trace->ranks; rank++)
        any_finalized = any_finalized || in->ranks[rank].finalized;
    for (int rank = 0; rank < trace->ranks; rank++) {
        if (!in->ranks[rank].seen || in->ranks[rank].finalized != any_finalized)
            return fc_refuse(error, trace->path,
                             in->ranks[rank].seen ? "it is cut short: rank %d has no 'finalize', as others do"
                                                  : "the lines of rank %d are missing",
                             rank);
        wait_all(in, &(line){rank});
    }
    if (in->tests > 0)
        json_array_append_new(trace->notes, json_string("A 'test' takes no time and completes nothing; its "
                                                        "request ends at a later wait, or with its rank."));
    return true;
}

static bool read_trace(fc_trace *trace, const fc_config *settings, GError **error) {
    g_autoptr(GPtrArray) files = fc_simgrid_files(trace->path, error);
    int last = files ? (int)files->len - 1 : 0;
    if (!files || (files->len == 1 && !fc_lines_read(files->pdata[0], find_last_rank, &last, error)))
        return false;
    reading in = {fc_script_new(trace, last + 1, error)};
    if (!in.script)
        return false;
    trace->in_flops = true;
    g_autofree rank_state *ranks = in.ranks = g_new0(rank_state, (size_t)trace->ranks);
    g_autofree double *pieces = g_new0(double, (size_t)trace->ranks);
    in.pieces = pieces;
    for (int rank = 0; rank < trace->ranks; rank++)
        ranks[rank].requests = g_tree_new_full(in_order, NULL, g_free, NULL);
    for (size_t verb = 0; verb < G_N_ELEMENTS(verbs); verb++) {
        g_autofree char *before = g_strconcat("before ", verbs[verb].name, NULL);
        in.befores[verb] = g_intern_string(before);
    }
    bool read = true;
    for (guint i = 0; read && i < files->len; i++)
        read = fc_lines_read(files->pdata[i], read_line, &in, error);
    read = read && end_ranks(&in, trace, error);
    for (int rank = 0; rank < trace->ranks; rank++)
        g_tree_unref(ranks[rank].requests);
    return read && fc_script_finish(trace, error);
}

const fc_trace_format fc_simgrid_format = {"a time-independent trace of SimGrid", fc_is_simgrid_trace,
                                           read_trace};
