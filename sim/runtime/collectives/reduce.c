/* The data of ranks other than the root is left holding partial results. */
#include "runtime/collectives/algorithms.h"

/* Binomial tree: lg p (a + n b + n c). */
static int binomial(fc_round *round) {
    fc_tree_level(round, round->number, 2, false, fc_move_absorb, fc_move_send);
    return fc_lg(round->size);
}

/* The root takes one rank after another, whose headers have all come by then: a + (p - 1) n (b + c). */
static int linear(fc_round *round) {
    int own = fc_after(round, round->me, -round->root) - 1;
    if (own < 0)
        fc_move_absorb(round, fc_after(round, round->root, round->number + 1), fc_whole(round));
    else if (own == round->number)
        fc_move_send(round, round->root, fc_whole(round));
    if (own >= 0)
        round->next = own > round->number ? own : INT_MAX;
    return round->size - 1;
}

/* The root takes all at once, as from shared memory: a + (p - 1) n (b + c). */
static int at_once(fc_round *round) {
    if (round->me != round->root)
        fc_move_send(round, round->root, fc_whole(round));
    for (int distance = 1; round->me == round->root && distance < round->size; distance++) {
        fc_range landing = fc_moved(fc_whole(round), FC_TEMPORARY, distance * round->bytes);
        fc_move_receive(round, fc_after(round, round->root, distance), landing);
        fc_move_fold(round, fc_whole(round), landing);
    }
    return 1;
}

/* A binary tree of height h = lg (p + 1) - 1: (h + s - 1) (a + 2 n / s (b + c)). */
static int binary(fc_round *round) {
    return fc_pipeline(round, fc_binary_shape, 1, FC_UP);
}

/* A pipelined ring: (p + s - 2) (a + n / s (b + c)). */
static int chain(fc_round *round) {
    return fc_pipeline(round, fc_chain_shape, fc_channels(round, round->bytes), FC_UP);
}

/* Recursive halving, and then the halves go back to the root: 2 lg p a + n (p - 1) / p (2 b + c). Surplus
 * members add a + n (b + c). */
static int rabenseifner(fc_round *round) {
    fc_core core = fc_core_of(round, false);
    int levels = fc_lg(core.size);
    int step = round->number - (core.surplus > 0);
    int level = step < levels ? step : 2 * levels - 1 - step;
    if (step < 0) {
        fc_core_gather(round, &core);
    } else if (core.me >= 0 && step < levels) {
        fc_halve(round, &core, level);
    } else if (core.me >= 0 && core.me < 2 << level) {
        fc_range mine;
        fc_range theirs;
        fc_halves(round, core.me, level, &mine, &theirs);
        int partner = fc_core_member(round, &core, core.me ^ 1 << level);
        if (core.me >> level)
            fc_move_send(round, partner, mine);
        else
            fc_move_receive(round, partner, theirs);
    }
    return 2 * levels + (core.surplus > 0);
}

/* T(g) + T(N). */
static void two_level(fc_schedule *schedule, fc_scope scope) {
    fc_add_chosen(schedule, FC_COLLECTIVE_REDUCE, FC_EACH_NODE);
    fc_add_chosen(schedule, FC_COLLECTIVE_REDUCE, FC_LEADERS);
}

const fc_algorithm fc_binomial_reduce = {"binomial", binomial, FC_ONE_ROUND_EACH};

const fc_algorithm fc_direct_reduce = {"direct", at_once, FC_BUFFERED | FC_GATHERS_VECTORS};

const fc_algorithm *const fc_reduces_to_root[] = {
    &fc_binomial_reduce,
    &(const fc_algorithm){"linear", linear, FC_ONE_ROUND_EACH},
    &fc_direct_reduce,
    &(const fc_algorithm){"binary", binary, FC_BUFFERED | FC_ONE_ROUND_EACH},
    &(const fc_algorithm){"pipelined_tree", binary, FC_BUFFERED, FC_SEGMENT_BYTES},
    &(const fc_algorithm){"ring", chain, 0, FC_SEGMENT_BYTES},
    &(const fc_algorithm){"rabenseifner", rabenseifner, FC_CUTS},
    &(const fc_algorithm){"two_level", NULL, FC_BY_NODE, .compose = two_level},
    NULL};
