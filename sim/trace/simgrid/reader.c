/* SimGrid's time-independent traces, whose lines are turned into actions. */
#include "base/meter.h"
#include "base/units.h"
#include "trace/simgrid/files.h"
#include "trace/simgrid/lines.h"
#include "trace/simgrid/requests.h"

typedef fc_named_request request;

typedef struct {
    bool initialised, finalized;
    bool split;               /* it has shown a communicator that is smaller than the world */
    fc_named_requests open;   /* its requests that are under way, ... */
    fc_named_requests marked; /* ... and those that may be */
} rank_state;

typedef struct {
    fc_mpi_script *script;
    fc_line_parser *parser;
    const char *file;
    rank_state *ranks;
    int64_t requests, partial_waits;
} reading;

static int64_t add(const reading *in, const fc_line *at, fc_action action) {
    action.line = at->number;
    return fc_script_add(in->script, at->rank, &action, at->before);
}

/* ---- Requests, which a wait names by their two ranks and their tag ---- */

/* The oldest that fits, or else one with a wildcard. With none it is a null request. */
static bool take_named(const reading *in, const fc_line *at, request *taken) {
    fc_named_requests *sets[] = {&in->ranks[at->rank].open, &in->ranks[at->rank].marked};
    for (unsigned way = 0; way < 8; way++) {
        request like = {way & 2U ? FC_ANY_SOURCE : at->peer, at->second_peer,
                        way & 4U ? FC_ANY_TAG : at->tag};
        if (fc_named_requests_take(sets[way & 1U], &like, taken))
            return true;
    }
    return false;
}

static void wait_for(const reading *in, const fc_line *at, int slot) {
    add(in, at, (fc_action){FC_DO_WAIT, .slot = slot});
    fc_script_free_slot(in->script, at->rank, slot);
}

/* The next three take a request that is in neither set. */
static void complete(const reading *in, const fc_line *at, request *taken) {
    wait_for(in, at, taken->slot);
}

/* A trace says neither whether a test succeeded, nor which requests a 'waitall' had. Such a line marks a
 * request, and did complete it unless a later line names it. */
static void mark(const reading *in, const fc_line *at, request *taken) {
    taken->mark = add(in, at, (fc_action){FC_DO_NOTHING});
    taken->mark_line = at->number;
    fc_named_requests_add(&in->ranks[at->rank].marked, taken);
}

static void complete_at_mark(const reading *in, int rank, const request *taken) {
    fc_script_amend(in->script, rank, taken->mark,
                    &(fc_action){FC_DO_WAIT, .slot = taken->slot, .line = taken->mark_line});
    fc_script_free_slot(in->script, rank, taken->slot);
}

/* The line may give the number of its requests, of which some may be null. */
static void wait_all(reading *in, const fc_line *at) {
    rank_state *own = &in->ranks[at->rank];
    int64_t room = at->how_many < 0 ? INT64_MAX : at->how_many - own->open.count;
    in->partial_waits += room < 0;
    request next;
    while (room >= own->marked.count && fc_named_requests_take(&own->marked, NULL, &next))
        complete(in, at, &next);
    while (fc_named_requests_take(&own->open, NULL, &next))
        (room < 0 ? mark : complete)(in, at, &next);
}

static int start(const reading *in, const fc_line *at, fc_action_kind kind, int peer, unsigned detail) {
    int slot = detail & FC_LINE_BUFFERED ? FC_NEVER_WAITS
               : detail & FC_LINE_STARTS ? fc_script_take_slot(in->script, at->rank)
                                         : FC_WAITS_AT_ONCE;
    add(in, at,
        (fc_action){(uint8_t)kind, 0, detail & FC_LINE_SYNCHRONOUS, kind == FC_DO_SEND, 0, peer, at->tag,
                    slot, .bytes = at->bytes});
    return slot;
}

/* A marked request is taken to be complete once another like it starts. */
static void follow(reading *in, const fc_line *at, int from, int to, int slot) {
    rank_state *own = &in->ranks[at->rank];
    if (slot < 0)
        return;
    const request started = {from, to, at->tag, slot, ++in->requests};
    for (request old; fc_named_requests_take(&own->marked, &started, &old);)
        complete_at_mark(in, at->rank, &old);
    fc_named_requests_add(&own->open, &started);
}

/* ---- Lines ---- */

static void take_part(const reading *in, const fc_line *at) {
    for (int peer = 0; at->pieces && peer < in->script->rank_count; peer++)
        add(in, at, (fc_action){FC_DO_PIECE, .peer = peer, .bytes = at->pieces[peer]});
    add(in, at,
        (fc_action){FC_DO_COLLECTIVE, (uint8_t)at->detail, .milestone = true, .peer = at->peer,
                    .bytes = at->bytes});
    fc_script_compute(in->script, at->rank, 0, at->flops, 0);
}

static void exchange(const reading *in, fc_line *at) {
    at->tag = FC_UNTAGGED;
    int slot = start(in, at, FC_DO_RECEIVE, at->second_peer, FC_LINE_STARTS);
    if (at->peer >= 0)
        start(in, at, FC_DO_SEND, at->peer, 0);
    wait_for(in, at, slot);
}

static void act(reading *in, fc_line *at) {
    rank_state *own = &in->ranks[at->rank];
    request named;
    switch (at->meaning) {
    case FC_LINE_NOTHING:
        break;
    case FC_LINE_INIT:
        own->initialised = true;
        break;
    case FC_LINE_FINALIZE:
        own->finalized = true;
        break;
    case FC_LINE_COMPUTE:
        fc_script_compute(in->script, at->rank, 0, at->flops, 0);
        break;
    case FC_LINE_SLEEP:
        add(in, at, (fc_action){FC_DO_PAUSE, .amount = at->flops});
        break;
    case FC_LINE_SEND:
        at->tag = MAX(at->tag, 0);
        if (at->peer >= 0)
            follow(in, at, at->rank, at->peer, start(in, at, FC_DO_SEND, at->peer, at->detail));
        break;
    case FC_LINE_RECEIVE:
        follow(in, at, at->peer, at->rank, start(in, at, FC_DO_RECEIVE, at->peer, at->detail));
        break;
    case FC_LINE_BOTH_WAYS:
        exchange(in, at);
        break;
    case FC_LINE_WAIT:
        if (take_named(in, at, &named))
            complete(in, at, &named);
        break;
    case FC_LINE_WAIT_ALL:
        wait_all(in, at);
        break;
    case FC_LINE_TEST:
        if (take_named(in, at, &named))
            mark(in, at, &named);
        break;
    case FC_LINE_COMM_SIZE:
    case FC_LINE_COMM_SPLIT:
        own->split = own->split || at->meaning == FC_LINE_COMM_SPLIT ||
                     (at->how_many > 0 && at->how_many < in->script->rank_count);
        break;
    case FC_LINE_COLLECTIVE:
        take_part(in, at);
        break;
    }
}

static bool read_line(void *context, char *text, int64_t number, GError **error) {
    reading *in = context;
    fc_line at;
    if (!fc_line_parse(in->parser, text, &at, error))
        return false;
    at.number = number;
    in->script->ranks[at.rank].file = in->file;
    if (at.meaning == FC_LINE_COMM_SIZE && at.how_many > in->script->rank_count)
        return fc_refuse(error, NULL, "the trace is cut short: it has lines for only %d of its %s ranks",
                         in->script->rank_count, fc_thousands(at.how_many).text);
    if (at.meaning == FC_LINE_INIT && in->ranks[at.rank].initialised)
        return fc_refuse(error, NULL, "rank %d has a second 'init'; expected the lines of one run", at.rank);
    if (at.meaning == FC_LINE_COLLECTIVE && in->ranks[at.rank].split)
        return fc_refuse(error, NULL, "rank %d has split its communicator. " FC_NO_COMMUNICATORS, at.rank);
    act(in, &at);
    return true;
}

static bool find_last_rank(void *last, char *text, int64_t number, GError **error) {
    int rank = fc_rank_of_line(&text);
    *(int *)last = MAX(*(int *)last, rank);
    return true;
}

/* smpirun writes 'init' and 'finalize' for every rank. A trace by hand may do without. */
static bool end_ranks(reading *in, const fc_trace *trace, GError **error) {
    bool all_initialised = true;
    bool any_finalized = false;
    for (int rank = 0; rank < trace->ranks; rank++) {
        if (!in->script->ranks[rank].file)
            return fc_refuse(error, trace->path, "the lines of rank %d are missing", rank);
        all_initialised = all_initialised && in->ranks[rank].initialised;
        any_finalized = any_finalized || in->ranks[rank].finalized;
    }
    for (int rank = 0; rank < trace->ranks; rank++) {
        if (!in->ranks[rank].finalized && (all_initialised || any_finalized))
            return fc_refuse(error, in->script->ranks[rank].file,
                             "the trace is cut short: rank %d has no 'finalize'", rank);
        for (request next; fc_named_requests_take(&in->ranks[rank].marked, NULL, &next);)
            complete_at_mark(in, rank, &next);
        wait_all(in, &(fc_line){rank, .how_many = -1});
    }
    return true;
}

static bool finish(const reading *in, fc_trace *trace, GError **error) {
    g_autofree char *partial =
        g_strdup_printf("In %s case%s a 'waitall' counts fewer requests than were pending. It is replayed as "
                        "waiting for every request that no later line names.",
                        fc_thousands(in->partial_waits).text, fc_plural(in->partial_waits));
    if (in->partial_waits > 0)
        json_array_append_new(trace->notes, json_string(partial));
    if (in->script->collectives > 0 && trace->ranks > 1)
        fc_note(trace->notes, "The trace names no communicators, so each collective is among all ranks. If "
                              "the program used sub-communicators, use flopcast record.");
    const char *causes[FC_FAULTS] = {
        [FC_UNPAIRED] = "The trace may be cut short. SimGrid also leaves out MPI_Cancel, and any "
                        "MPI_Sendrecv with MPI_PROC_NULL "
                        "on one side, as at the edge of a grid. For such a program use flopcast record",
        [FC_DISAGREEING] = FC_NO_COMMUNICATORS,
        [FC_DEADLOCKED] = in->partial_waits > 0         ? partial
                          : in->script->collectives > 0 ? FC_NO_COMMUNICATORS
                                                        : NULL};
    return fc_script_finish(trace, causes, error);
}

static bool read_trace(fc_trace *trace, const fc_config *settings, GError **error) {
    g_autoptr(GPtrArray) files = fc_simgrid_files(trace->path, error);
    int last = files ? (int)files->len - 1 : 0;
    if (!files ||
        (files->len == 1 && !fc_lines_read(files->pdata[0], FC_AS_UTF8, find_last_rank, &last, error)))
        return false;
    reading in = {fc_script_new(trace, last + 1, error)};
    if (!in.script)
        return false;
    trace->in_flops = true;
    trace->hosts = fc_simgrid_hosts(trace->path, trace->ranks);
    for (int rank = 0; trace->hosts && rank < trace->ranks; rank++)
        g_checksum_update(trace->digest, trace->hosts->pdata[rank],
                          (gssize)strlen(trace->hosts->pdata[rank]) + 1);
    g_autoptr(fc_line_parser) parser = fc_line_parser_new(files, trace->ranks);
    g_autofree rank_state *ranks = in.ranks = g_new0(rank_state, (size_t)trace->ranks);
    in.parser = parser;
    bool read = true;
    fc_script_expect(files->len);
    for (guint i = 0; read && i < files->len; i++) {
        fc_meter_next(1);
        in.file = files->pdata[i];
        read = fc_lines_read(in.file, FC_AS_UTF8, read_line, &in, error);
    }
    read = read && end_ranks(&in, trace, error);
    for (int rank = 0; rank < trace->ranks; rank++) {
        fc_named_requests_clear(&ranks[rank].open);
        fc_named_requests_clear(&ranks[rank].marked);
    }
    return read && finish(&in, trace, error);
}

const fc_trace_format fc_simgrid_format = {"a time-independent trace of SimGrid", fc_is_simgrid_trace,
                                           read_trace};
