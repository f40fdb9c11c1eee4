/* Turning what a pattern says, in its team's terms, into moves. */
#include "runtime/collectives/algorithms.h"

#include <string.h>

/* The first rank that a member of the team stands for. */
static int first_rank(const fc_round *round, int member) {
    return round->phase->scope == FC_LEADERS ? round->member->schedule->map->first[member]
                                             : round->first + member;
}

static int rank_of(const fc_round *round, int member) {
    return round->phase->scope == FC_LEADERS && member == round->root ? round->member->schedule->root
                                                                      : first_rank(round, member);
}

static int64_t cut(const fc_round *round, int64_t bytes, int part, int parts) {
    int64_t unit = fc_reduces(round->member->schedule->operation) ? fc_doubles(1) : 1;
    return part == parts ? bytes
                         : part * (bytes / unit / parts * unit) + unit * MIN(part, bytes / unit % parts);
}

fc_range fc_slice(const fc_round *round, fc_range range, int part, int parts) {
    int64_t bytes = range.end - range.first;
    return parts == 1 ? range
                      : (fc_range){range.buffer, range.first + cut(round, bytes, part, parts),
                                   range.first + cut(round, bytes, part + 1, parts)};
}

static int64_t piece_start(const fc_round *round, int member) {
    const fc_collective_call *call = round->member->call;
    if (round->phase->split)
        return cut(round, round->bytes, member, round->size);
    return call->starts ? call->starts[first_rank(round, member)] : first_rank(round, member) * call->bytes;
}

fc_range fc_pieces(const fc_round *round, int first, int end) {
    return (fc_range){FC_MAIN, piece_start(round, first), piece_start(round, end)};
}

static fc_move *new_move(fc_moves *moves) {
    if (moves->count == moves->room) {
        moves->room = MAX(2 * moves->room, 4);
        moves->items = g_renew(fc_move, moves->items, (size_t)moves->room);
    }
    return &moves->items[moves->count++];
}

static fc_spot start_of(fc_range range) {
    return (fc_spot){range.buffer, range.first};
}

void fc_move_send(fc_round *round, int to, fc_range range) {
    *new_move(round->moves) =
        (fc_move){FC_MOVE_SEND, rank_of(round, to), start_of(range), .shape = {range.end - range.first}};
}

void fc_move_receive(fc_round *round, int from, fc_range range) {
    *new_move(round->moves) = (fc_move){FC_MOVE_RECEIVE, rank_of(round, from), .to = start_of(range),
                                        .shape = {range.end - range.first}};
}

void fc_move_copy(fc_round *round, fc_spot to, fc_spot from, fc_copy_shape shape) {
    *new_move(round->moves) = (fc_move){FC_MOVE_COPY, 0, from, to, shape};
}

/* A barrier follows a reduction's pattern, and has nothing to combine. */
void fc_move_fold(fc_round *round, fc_range into, fc_range from) {
    if (fc_reduces(round->member->schedule->operation))
        *new_move(round->moves) =
            (fc_move){FC_MOVE_FOLD, 0, start_of(from), start_of(into), {into.end - into.first}};
}

fc_call fc_fold_call(const fc_member *member, const fc_move *fold) {
    fc_call call = member->call->combine;
    call.a = fc_data_at(member, fold->from);
    call.c = fc_data_at(member, fold->to);
    if (member->schedule->divisible)
        call.m = fold->shape.bytes / fc_doubles(1);
    return call;
}

void fc_copy_pieces(fc_data to, fc_data from, const fc_copy_shape *shape) {
    for (int64_t piece = 0; to.base && from.base && piece < shape->count; piece++)
        memmove(fc_address(fc_skip(to, piece * shape->to_stride)),
                fc_address(fc_skip(from, piece * shape->from_stride)), (size_t)shape->bytes);
}
