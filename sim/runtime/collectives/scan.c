#include "runtime/collectives/algorithms.h"

/* Recursive doubling, towards the later ranks: lg p (a + n b + n c). */
static int doubling(fc_round *round) {
    int span = 1 << round->number;
    if (round->me >= span)
        fc_move_absorb(round, round->me - span, fc_whole(round));
    if (round->me + span < round->size)
        fc_move_send(round, round->me + span, fc_whole(round));
    return fc_lg(round->size);
}

/* From each rank to the next: (p - 1) (a + n b + n c). */
static int linear(fc_round *round) {
    if (round->number == round->me - 1)
        fc_move_absorb(round, round->me - 1, fc_whole(round));
    else if (round->number == round->me)
        fc_move_send(round, round->me + 1, fc_whole(round));
    round->next = round->number == round->me ? INT_MAX : MAX(round->next, round->me - 1);
    return round->size - 1;
}

const fc_algorithm *const fc_scans[] = {&(const fc_algorithm){"recursive_doubling", doubling},
                                        &(const fc_algorithm){"linear", linear, FC_ONE_ROUND_EACH}, NULL};
