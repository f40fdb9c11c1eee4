#include "flopcast/helpers.h"

#include "flopcast/kernels.h"

#include <glib.h>
#include <math.h>

fc_grid fc_squarest_grid(int64_t ranks, fc_grid most) {
    int64_t rows = (int64_t)sqrt((double)ranks);
    while (ranks % rows != 0)
        rows--;
    return (fc_grid){MIN(rows, most.rows), MIN(ranks / rows, most.columns)};
}

double fc_greatest(const fc_comm *comm, double value) {
    double scratch = 0;
    fc_allreduce(comm, &(fc_reduction){fc_control(&value),
                                       fc_control(&scratch),
                                       sizeof value,
                                       {.kernel = &fc_combine, .option = {FC_MAX}},
                                       true});
    return value;
}

double fc_total(const fc_comm *comm, double value) {
    double scratch = 0;
    fc_allreduce(comm, &(fc_reduction){fc_control(&value),
                                       fc_control(&scratch),
                                       sizeof value,
                                       {&fc_combine, 1, .option = {FC_SUM}}});
    return value;
}

double fc_worse(double so_far, double next) {
    return isnan(next) || next > so_far ? next : so_far;
}
