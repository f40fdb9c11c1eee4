/* Series of equal exchanges, of which a few stand for all. */
#include "engine/sampling/sampling.h"

enum { SERIES_GROUPS = 3 };

/* The first and last turns are run as they are: the one absorbs the ranks' different arrivals, and the other
 * lets them leave as far apart as they really would. The rest fall into a few groups, whose last turn is run
 * with every cost multiplied. It still meets real traffic on the links. */
bool fc_series_begin(fc_rank *rank, int64_t turn, int64_t turns) {
    fc_sim_rank *self = fc_sim(rank);
    int64_t group = (turns - 2 + SERIES_GROUPS - 1) / SERIES_GROUPS;

    if (self->engine->pass->every_message || turn == 0 || group <= 1)
        return true;
    if (turn % group != 0 && turn < turns - 2)
        return false;
    self->fold = turn == turns - 1 ? 1 : (double)((turn - 1) % group + 1);
    self->loop->series.turn = turn;
    self->loop->series.turns = turns;
    self->loop->series.start_s = self->clock_s;
    self->engine->detail.folded_series = true;
    return true;
}

/* Where turns overlap, the first folded one cannot, and takes too long. The second shows the true pace. */
void fc_series_end(fc_rank *rank) {
    fc_sim_rank *self = fc_sim(rank);
    fc_series_place *series = &self->loop->series;
    if (series->turns == 0)
        return;
    double turn_s = self->clock_s - series->start_s;
    series->total_s += turn_s;
    if ((double)series->turn <= 2 * self->fold)
        series->pace_s = turn_s / self->fold;
    if (series->turn == series->turns - 1) {
        series->excess_s += self->weight * (series->total_s - series->pace_s * (double)series->turn);
        series->total_s = 0;
    }
    series->turns = 0;
    self->fold = 1;
}
