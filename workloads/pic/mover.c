/* The particle mover. No particle crosses more than one row in a step, so it talks only to its neighbours. */
#include "workloads/pic/pic.h"

enum { BOXES = 3, INBOX = 2 };

static int64_t in_a_row(const fc_pic_settings *settings) {
    return settings->columns * settings->in_a_cell;
}

/* The wave raises the density by a tenth. */
static double capacity_of(const fc_pic_settings *settings, int64_t rows) {
    return (1.25 * (double)rows + 1) * (double)in_a_row(settings);
}

double fc_mover_bytes(const fc_pic_settings *settings, int64_t rows) {
    return sizeof(fc_particle) * (capacity_of(settings, rows) + BOXES * (double)in_a_row(settings));
}

fc_mover fc_mover_new(const fc_slab *slab) {
    return (fc_mover){slab, fc_bulk(slab->comm->rank, (int64_t)fc_mover_bytes(slab->settings, slab->rows)),
                      slab->rows * in_a_row(slab->settings),
                      (int64_t)capacity_of(slab->settings, slab->rows)};
}

static int64_t bytes_of(int64_t particles) {
    return particles * (int64_t)sizeof(fc_particle);
}

static fc_call call_of(const fc_mover *mover, const fc_kernel *kernel) {
    const fc_slab *slab = mover->slab;
    return (fc_call){
        kernel,
        mover->count,
        slab->settings->columns,
        slab->rows,
        mover->particles,
        .option = {slab->first, slab->settings->rows, slab->settings->in_a_cell, mover->capacity}};
}

void fc_mover_load(fc_mover *mover) {
    fc_rank *rank = mover->slab->comm->rank;
    fc_call load = call_of(mover, &fc_load_particles);
    load.c = mover->particles;
    load.option[FC_LOAD_SEED] = (int64_t)fc_seed(rank);
    fc_activity(rank, FC_PIC_IN_PARTICLES);
    fc_compute(rank, &load);
}

/* What falls on the row above belongs to the next rank. */
void fc_mover_deposit(const fc_mover *mover) {
    const fc_slab *slab = mover->slab;
    int64_t columns = slab->settings->columns;
    fc_call deposit = call_of(mover, &fc_deposit);
    deposit.c = fc_slab_row(slab, FC_RHO, 0);
    fc_activity(slab->comm->rank, FC_PIC_IN_PARTICLES);
    fc_compute(slab->comm->rank, &deposit);
    fc_slab_shift(slab, true, fc_slab_row(slab, FC_RHO, slab->rows), fc_doubles(columns),
                  fc_slab_row(slab, FC_RHO, -1), fc_doubles(columns));
    fc_compute(slab->comm->rank, &(fc_call){&fc_combine, columns, .a = fc_slab_row(slab, FC_RHO, -1),
                                            .c = deposit.c, .option = {FC_SUM}});
}

static fc_data box(const fc_mover *mover, int number) {
    return fc_skip(mover->particles, bytes_of(mover->capacity + number * in_a_row(mover->slab->settings)));
}

/* Any for which there is no room are lost, and the check of the charge then fails. */
static void migrate(fc_mover *mover, bool up, int64_t leaving) {
    int64_t coming = 0;
    fc_slab_shift(mover->slab, up, fc_control(&leaving), sizeof leaving, fc_control(&coming), sizeof coming);
    fc_slab_shift(mover->slab, up, box(mover, up), bytes_of(leaving), box(mover, INBOX), bytes_of(coming));
    coming = coming < mover->capacity - mover->count ? coming : mover->capacity - mover->count;
    fc_compute(mover->slab->comm->rank,
               &(fc_call){&fc_copy, bytes_of(coming) / fc_doubles(1), 1, .a = box(mover, INBOX),
                          .c = fc_skip(mover->particles, bytes_of(mover->count))});
    mover->count += coming;
}

double fc_mover_push(fc_mover *mover) {
    const fc_slab *slab = mover->slab;
    int64_t bytes = fc_doubles(slab->settings->columns);
    fc_pushed pushed = {0};
    fc_call push = call_of(mover, &fc_push);
    push.b = fc_slab_row(slab, FC_PHI, 0);
    push.c = fc_control(&pushed);
    fc_activity(slab->comm->rank, FC_PIC_IN_PARTICLES);
    fc_slab_shift(slab, false, push.b, bytes, fc_slab_row(slab, FC_PHI, slab->rows), bytes);
    fc_compute(slab->comm->rank, &push);
    mover->count = pushed.staying;
    migrate(mover, false, pushed.leaving[0]);
    migrate(mover, true, pushed.leaving[1]);
    return pushed.kinetic;
}
