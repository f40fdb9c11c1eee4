/* The field solver: a fixed number of conjugate gradient iterations from the last step's potential. */
#include "workloads/pic/pic.h"

void fc_slab_shift(const fc_slab *slab, bool up, fc_data out, int64_t out_bytes, fc_data in,
                   int64_t in_bytes) {
    const fc_comm *comm = slab->comm;
    int ahead = up ? 1 : comm->size - 1;
    fc_request *incoming = fc_irecv(comm, (comm->me + comm->size - ahead) % comm->size, up, in, in_bytes);
    fc_send(comm, (comm->me + ahead) % comm->size, up, out, out_bytes);
    fc_wait(comm->rank, incoming);
}

static void apply(const fc_slab *slab, int field, double products[2]) {
    int64_t bytes = fc_doubles(slab->settings->columns);
    fc_slab_shift(slab, true, fc_slab_row(slab, field, slab->rows - 1), bytes, fc_slab_row(slab, field, -1),
                  bytes);
    fc_slab_shift(slab, false, fc_slab_row(slab, field, 0), bytes, fc_slab_row(slab, field, slab->rows),
                  bytes);
    fc_compute(slab->comm->rank, &(fc_call){&fc_helmholtz, slab->settings->columns, slab->rows,
                                            .a = fc_slab_row(slab, field, 0), fc_control(products),
                                            fc_slab_row(slab, FC_APPLIED, 0)});
}

static void update(const fc_slab *slab, int kind, double numbers[2]) {
    fc_compute(slab->comm->rank,
               &(fc_call){&fc_cg_update, slab->settings->columns, slab->rows, .a = fc_slab_row(slab, 0, 0),
                          fc_control(numbers), .option = {kind}});
}

void fc_solve_fields(const fc_slab *slab, double sums[2]) {
    fc_rank *rank = slab->comm->rank;
    double products[2] = {0};
    double scratch[2] = {0};
    fc_reduction sum = {
        fc_control(products), fc_control(scratch), sizeof products, {&fc_combine, 2, .option = {FC_SUM}}};
    fc_activity(rank, FC_PIC_IN_FIELDS);
    apply(slab, FC_PHI, products);
    update(slab, FC_CG_BEGIN, products);
    double alpha = 0;
    double last_squares = 0;
    for (int64_t turn = 0; turn < slab->settings->iterations; turn++) {
        if (!fc_series_begin(rank, turn, slab->settings->iterations))
            continue;
        apply(slab, FC_RESIDUAL, products);
        fc_allreduce(slab->comm, &sum);
        double beta = alpha > 0 ? products[0] / last_squares : 0;
        double curvature = products[1] - (alpha > 0 ? beta * products[0] / alpha : 0);
        const double solved = 1e-200; /* below which the squares would soon underflow */
        alpha = products[0] > solved && curvature > 0 ? products[0] / curvature : 0;
        last_squares = products[0];
        update(slab, FC_CG_STEP, (double[]){alpha, beta});
        fc_series_end(rank);
    }
    update(slab, FC_CG_MEASURE, sums);
}
