/* A process grid's rows and columns, and the ranks that stand for a whole column. */
#include "runtime/misuse.h"

fc_grid_lines fc_grid_split(fc_rank *rank, fc_grid_position position) {
    if (rank->others == 0) {
        fc_comm row = fc_comm_split(&rank->world, position.row, position.column);
        return (fc_grid_lines){row, fc_comm_split(&rank->world, position.column, position.row)};
    }
    if (position.row != rank->lines->column.me || position.column != rank->lines->row.me)
        fc_misused(rank, "gives fc_grid_split another position than its workload's symmetry has");
    return *rank->lines;
}

int fc_stands_for(const fc_rank *rank) {
    return 1 + rank->others;
}

double fc_mean_share(fc_rank *rank, double share) {
    if (!(share >= 0 && share <= 1))
        fc_misused(rank, "gave fc_mean_share %g, which is not from 0 to 1", share);
    return rank->others > 0 ? fc_backend_share(rank, share) : 1;
}

void fc_repeat(fc_rank *rank, int64_t turns) {
    if (turns < 1 || (turns > 1 && rank->others == 0))
        fc_misused(rank, "gave fc_repeat %" G_GINT64_FORMAT " turns, but stands for %d ranks", turns,
                   fc_stands_for(rank));
    if (rank->others > 0)
        fc_backend_repeat(rank, turns);
}
