/* One line of a time-independent trace of SimGrid: a rank, an action and numbers. */
#pragma once

#include "trace/mpi/script.h"

typedef enum {
    FC_LINE_NOTHING,
    FC_LINE_INIT,
    FC_LINE_FINALIZE,
    FC_LINE_COMPUTE,
    FC_LINE_SLEEP,
    FC_LINE_SEND,
    FC_LINE_RECEIVE,
    FC_LINE_BOTH_WAYS,
    FC_LINE_WAIT,
    FC_LINE_WAIT_ALL,
    FC_LINE_TEST,
    FC_LINE_COMM_SIZE,
    FC_LINE_COMM_SPLIT,
    FC_LINE_COLLECTIVE
} fc_line_meaning;

enum { FC_LINE_STARTS = 1, FC_LINE_SYNCHRONOUS = 2, FC_LINE_BUFFERED = 4 };

typedef struct {
    int rank;
    int64_t number;
    const char *before; /* "before ACTION", interned */
    fc_line_meaning meaning;
    unsigned detail;         /* those flags, or an fc_collective_kind */
    int64_t bytes, how_many; /* the second is of requests or ranks, or -1 */
    double flops;
    int peer, second_peer, tag; /* -1 for any, or for none; a root is the peer */
    const int64_t *pieces;      /* for each rank, until the next line is parsed; or NULL */
} fc_line;

typedef struct fc_line_parser fc_line_parser;

fc_line_parser *fc_line_parser_new(const GPtrArray *files, int ranks);
void fc_line_parser_free(fc_line_parser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_line_parser, fc_line_parser_free)

bool fc_line_parse(fc_line_parser *parser, char *text, fc_line *into, GError **error);

#define FC_NO_COMMUNICATORS                                                                                  \
    "SimGrid's traces do not say which ranks take part in a collective, so a collective on a subset of the " \
    "ranks cannot "                                                                                          \
    "be replayed. Use flopcast record"
