/* Moving columns of the field from slow process columns to fast ones, by the times that their sweeps took. */
#include "workloads/halo/halo.h"

#include <math.h>
#include <string.h>

enum { TAG = 1 };

/* A smaller gain is as likely to be noise. */
static const double least_gain = 0.02;

void fc_rebalance_prepare(fc_block *block) {
    size_t parts = (size_t)block->row.size;
    block->times_s = fc_alloc(block->rank, sizeof(double) * parts);
    block->scratch = fc_alloc(block->rank, sizeof(double) * parts);
    block->cuts = fc_alloc(block->rank, sizeof(int64_t) * (parts + 1));
    block->new_cuts = fc_alloc(block->rank, sizeof(int64_t) * (parts + 1));
    block->requests = fc_alloc(block->rank, sizeof(fc_request *) * parts);
    block->zeros = fc_matrix(fc_bulk(block->rank, fc_doubles(block->rows.count)), block->rows.count);
    for (int part = 0; part <= block->row.size; part++)
        block->cuts[part] =
            part < block->row.size ? fc_halo_columns(block->settings, part).first : block->settings->columns;
}

static void gather_times(fc_block *block) {
    int64_t bytes = fc_doubles(block->row.size);
    memset(block->times_s, 0, (size_t)bytes);
    block->times_s[block->row.me] = block->swept_s;
    block->swept_s = 0;
    fc_allreduce(fc_world(block->rank), &(fc_reduction){fc_control(block->times_s),
                                                        fc_control(block->scratch),
                                                        bytes,
                                                        {.kernel = &fc_combine, .option = {FC_MAX}},
                                                        true});
}

static double rate_of(const fc_block *block, int part) {
    const double shortest_s = 1e-12;
    return (double)(block->cuts[part + 1] - block->cuts[part]) / fmax(block->times_s[part], shortest_s);
}

/* Each part gets its share of what is left, as far as it and those after it have room. Returns whether the
 * new cuts are worth the move. */
static bool choose_cuts(fc_block *block) {
    int parts = block->row.size;
    double rate_left = 0;
    int64_t room_after = 0;
    for (int part = 0; part < parts; part++) {
        rate_left += rate_of(block, part);
        room_after += fc_halo_room(block->settings, part);
    }
    double slowest_s = 0;
    double then_s = 0;
    for (int part = 0; part < parts; part++) {
        double left = (double)(block->settings->columns - block->new_cuts[part]);
        int64_t room = fc_halo_room(block->settings, part);
        room_after -= room;
        double width =
            fmax(round(left * rate_of(block, part) / rate_left), fmax(1, left - (double)room_after));
        width = fmin(width, fmin((double)room, left - (parts - 1 - part)));
        block->new_cuts[part + 1] = block->new_cuts[part] + (int64_t)width;
        rate_left -= rate_of(block, part);
        slowest_s = fmax(slowest_s, block->times_s[part]);
        then_s = fmax(then_s, width / rate_of(block, part));
    }
    return then_s < (1 - least_gain) * slowest_s;
}

/* The columns that one part has and another is to have. */
static fc_span passing(const fc_block *block, int from, int to) {
    int64_t first = block->cuts[from] > block->new_cuts[to] ? block->cuts[from] : block->new_cuts[to];
    int64_t end =
        block->cuts[from + 1] < block->new_cuts[to + 1] ? block->cuts[from + 1] : block->new_cuts[to + 1];
    return (fc_span){first, end - first};
}

/* Whole columns, with their borders, go from `now` to their new places in `next`. */
static void move_columns(fc_block *block) {
    int me = block->row.me;
    int64_t height = block->rows.count + 2;
    for (int peer = 0; peer < block->row.size; peer++) {
        fc_span in = passing(block, peer, me);
        block->requests[peer] =
            peer != me && in.count > 0
                ? fc_irecv(&block->row, peer, TAG, fc_at(block->next, -1, in.first - block->new_cuts[me]),
                           fc_doubles(height * in.count))
                : NULL;
    }
    for (int peer = 0; peer < block->row.size; peer++) {
        fc_span out = passing(block, me, peer);
        fc_data source = fc_at(block->now, -1, out.first - block->cuts[me]);
        if (out.count > 0 && peer != me)
            fc_send(&block->row, peer, TAG, source, fc_doubles(height * out.count));
        else if (out.count > 0)
            fc_compute(block->rank, &(fc_call){&fc_copy, height, out.count, .a = source,
                                               .c = fc_at(block->next, -1, out.first - block->new_cuts[me])});
    }
    for (int peer = 0; peer < block->row.size; peer++)
        fc_wait(block->rank, block->requests[peer]);
}

bool fc_rebalance(void *prepared) {
    fc_block *block = prepared;
    int me = block->row.me;
    fc_activity(block->rank, FC_IN_REBALANCE);
    gather_times(block);
    if (!choose_cuts(block))
        return false;
    move_columns(block);
    memcpy(block->cuts, block->new_cuts, sizeof(int64_t) * (size_t)(block->row.size + 1));
    block->columns = (fc_span){block->cuts[me], block->cuts[me + 1] - block->cuts[me]};
    fc_data fields[] = {block->next, block->now};
    block->now = fields[0];
    block->next = fields[1];
    /* The field's right border now lies where inner points did. */
    for (int i = 0; i < 2 && me == block->row.size - 1; i++)
        fc_compute(block->rank, &(fc_call){&fc_copy, block->rows.count, 1, .a = block->zeros,
                                           .c = fc_at(fields[i], 0, block->columns.count)});
    return true;
}
