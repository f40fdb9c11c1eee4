/* A process grid's rows and columns, and the ranks that stand for a whole column. */
#include "runtime/misuse.h"

fc_grid_lines fc_grid_split(fc_rank *rank, fc_grid_position position) {
    if (!fc_is_stand_in(rank)) {
        fc_comm row = fc_comm_split(&rank->world, position.row, position.column);
        return (fc_grid_lines){row, fc_comm_split(&rank->world, position.column, position.row)};
    }
    if (position.row != rank->position.row || position.column != rank->position.column)
        fc_misused(rank, "gives fc_grid_split another position than its workload's symmetry has");
    return *rank->lines;
}

bool fc_is_stand_in(const fc_rank *rank) {
    return rank->lines != NULL;
}

fc_rows fc_stands_for(const fc_rank *rank) {
    return rank->rows;
}

double fc_mean_share(fc_rank *rank, double share) {
    if (!(share >= 0 && share <= 1))
        fc_misused(rank, "gave fc_mean_share %g, which is not from 0 to 1", share);
    return fc_is_stand_in(rank) ? fc_backend_share(rank, share) : 1;
}

void fc_repeat(fc_rank *rank, int64_t turns) {
    if (turns < 1 || (turns > 1 && !fc_is_stand_in(rank)))
        fc_misused(rank,
                   "gave fc_repeat %" G_GINT64_FORMAT
                   " turns; only a stand-in may give more than 1, and none less",
                   turns);
    if (fc_is_stand_in(rank))
        fc_backend_repeat(rank, turns);
}
