/* Series of like exchanges, of which a few stand for all. */
#include "engine/state.h"

enum { SERIES_GROUPS = 3 };

/* The first and last turns are run as they are: the one absorbs the ranks' different arrivals, and the other
 * lets them leave as far apart as they really would. The rest fall into a few groups, whose last turn is run
 * with every cost multiplied. It still meets real traffic on the links. */
bool fc_series_begin(fc_rank *rank, int64_t turn, int64_t turns) {
    fc_sim_rank *self = fc_sim(rank);
    int64_t group = (turns - 2 + SERIES_GROUPS - 1) / SERIES_GROUPS;

    if (self->engine->pass->every_message || turn == 0 || turn == turns - 1 || group <= 1)
        return true;
    if (turn % group != 0 && turn != turns - 2)
        return false;
    self->fold = (double)((turn - 1) % group + 1);
    self->engine->detail.folded_series = true;
    return true;
}

void fc_series_end(fc_rank *rank) {
    fc_sim(rank)->fold = 1;
}
