/* What the collectives' algorithms are written with. Most are from Thakur, Rabenseifner and Gropp (IJHPCA
 * 2005), and the double tree is from Sanders, Speck and Traff (Parallel Computing 2009).
 *
 * Above each algorithm is its cost on p ranks, where lg p is rounded up, n is the size of the whole buffer in
 * bytes, and s is the number of segments. A message costs a, plus b for each byte. Combining a byte costs c,
 * and copying one costs d. Where a formula has g ranks on each of N nodes, T(x) is the cost of whichever
 * algorithm the rules choose for x ranks. */
#pragma once

#include "runtime/collectives/schedule.h"

/* An operation's algorithms. The first works for every call, and the list ends with NULL. */
extern const fc_algorithm *const fc_barriers[],
    *const fc_bcasts[], *const fc_reduces_to_root[],
                            *const fc_allreduces[], *const fc_allgathers[],
                                                        *const fc_alltoalls[],
                                                            *const fc_reduce_scatters[],
                                                                *const fc_gathers[],
                                                                    *const fc_scatters[],
                                                                        *const fc_scans[],
                                                                            *const fc_neighbour_exchanges[];

/* Those that others are made of. */
extern const fc_algorithm fc_binomial_bcast, fc_linear_bcast, fc_binomial_reduce, fc_direct_reduce,
    fc_doubling_allreduce, fc_ring_allgather, fc_doubling_allgather, fc_direct_allgather,
    fc_ring_reduce_scatter, fc_direct_reduce_scatter, fc_linear_gather, fc_binomial_scatter, fc_own_piece_in,
    fc_own_piece_out;

/* ---- Composing ---- */

void fc_add(fc_schedule *schedule, const fc_algorithm *algorithm, fc_scope scope);

/* The same, with the whole buffer cut into even pieces. */
void fc_add_split(fc_schedule *schedule, const fc_algorithm *algorithm, fc_scope scope);

/* Adds whichever algorithm the rules choose for that team. */
void fc_add_chosen(fc_schedule *schedule, fc_collective_operation operation, fc_scope scope);

/* The size of the largest team. */
int fc_team_size(const fc_schedule *schedule, fc_scope scope);

/* ---- Numbers ---- */

static inline int fc_lg(int count) {
    return count > 1 ? (int)g_bit_storage((gulong)count - 1) : 0;
}

static inline int fc_power_of_two_within(int count) {
    return 1 << (g_bit_storage((gulong)count) - 1);
}

static inline bool fc_is_power_of_two(int count) {
    return count == fc_power_of_two_within(count);
}

/* The member so many places after another, round the team. `places` lies within the team's size, either way.
 */
static inline int fc_after(const fc_round *round, int member, int places) {
    int sum = member + places;
    return sum < 0 ? sum + round->size : sum >= round->size ? sum - round->size : sum;
}

/* ---- Moves ---- */

/* Bytes [first, end) of a buffer. */
typedef struct {
    fc_buffer buffer;
    int64_t first, end;
} fc_range;

static inline fc_range fc_whole(const fc_round *round) {
    return (fc_range){FC_MAIN, 0, round->bytes};
}

static inline fc_range fc_in(fc_buffer buffer, fc_range range) {
    return (fc_range){buffer, range.first, range.end};
}

/* As long as `range`, at another place. */
static inline fc_range fc_moved(fc_range range, fc_buffer buffer, int64_t first) {
    return (fc_range){buffer, first, first + range.end - range.first};
}

/* The data of members [first, end). */
fc_range fc_pieces(const fc_round *round, int first, int end);

/* One of `parts` nearly even parts. A reduction is cut only between doubles. */
fc_range fc_slice(const fc_round *round, fc_range range, int part, int parts);

void fc_move_send(fc_round *round, int to, fc_range range);
void fc_move_receive(fc_round *round, int from, fc_range range);
void fc_move_copy(fc_round *round, fc_spot to, fc_spot from, fc_copy_shape shape);
void fc_move_fold(fc_round *round, fc_range into, fc_range from);

static inline void fc_move_range(fc_round *round, fc_range to, fc_range from) {
    fc_move_copy(round, (fc_spot){to.buffer, to.first}, (fc_spot){from.buffer, from.first},
                 (fc_copy_shape){from.end - from.first, 1});
}

/* Receives a part of the data's counterpart into the scratch buffer, and folds it in. */
static inline void fc_move_absorb(fc_round *round, int from, fc_range range) {
    fc_move_receive(round, from, fc_in(FC_SECOND, range));
    fc_move_fold(round, range, fc_in(FC_SECOND, range));
}

/* ---- shapes.c: what several operations' patterns share ---- */

/* A tree in which each level joins `radix` blocks of consecutive members. A block's head is the root if that
 * lies in it, and otherwise its first member. Level 0 joins single members. */
typedef struct {
    int first, end; /* the members of a block */
    int head;
} fc_block;
int fc_tree_levels(const fc_round *round, int radix);
fc_block fc_block_of(const fc_round *round, int member, int level, int radix);

/* Moves a range along one edge of a tree, in a member's own direction. */
typedef void fc_edge_move(fc_round *round, int peer, fc_range range);

/* One level of that tree. The head of a joined block calls `as_parent` for each other head in it, and those
 * call `as_child`. With `by_block` each edge carries its child's block of pieces, and otherwise the whole. */
void fc_tree_level(fc_round *round, int level, int radix, bool by_block, fc_edge_move *as_parent,
                   fc_edge_move *as_child);

/* A member's place in a tree that segments flow through. An edge is as deep as its child. */
enum { FC_MOST_CHILDREN = 3 };
typedef struct {
    int parent, depth; /* the root's parent is -1 */
    int count, children[FC_MOST_CHILDREN], depths[FC_MOST_CHILDREN];
    int height; /* of the whole tree */
} fc_branch;
typedef fc_branch fc_tree_shape(const fc_round *round, int channel, int channels);
fc_tree_shape fc_chain_shape, fc_binary_shape, fc_double_tree_shape;

/* Sums the segments up the trees, one for each channel, or passes them down, or both. `parameter` is a
 * segment's size, or 0 to keep the vector whole. Returns the number of rounds. */
enum { FC_UP = 1, FC_DOWN = 2, FC_SEGMENT_BYTES = 128 << 10 };
int fc_pipeline(fc_round *round, fc_tree_shape *shape, int channels, unsigned directions);

/* A GPU library runs a ring or a tree for each GPU of its narrowest node, so that every NIC is used. It sheds
 * these channels where one would carry little of `bytes`. Any other library has one. */
int fc_channels(const fc_round *round, int64_t bytes);

/* The member so many places after this one in a channel's ring. `places` is as for fc_after. */
int fc_along_ring(const fc_round *round, int channel, int channels, int places);

/* Recursive doubling needs a power of two of members. Each surplus one leaves its data with a partner. */
typedef struct {
    int size, surplus; /* of those that stay, and of those that do not */
    int me;            /* among those that stay; -1 for a surplus member */
    int partner;       /* in the team; -1 for none */
    bool far;          /* the surplus members are the last ones, and not every second of the first */
} fc_core;
fc_core fc_core_of(const fc_round *round, bool far);
int fc_core_member(const fc_round *round, const fc_core *core, int number);

/* The first round, if there are surplus members. */
void fc_core_gather(fc_round *round, const fc_core *core);

/* The two halves that a member and its partner keep at one level of recursive halving, nearest partner first.
 */
void fc_halves(const fc_round *round, int me, int level, fc_range *mine, fc_range *theirs);

/* One round of that halving. */
void fc_halve(fc_round *round, const fc_core *core, int level);
