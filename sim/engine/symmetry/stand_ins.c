/* The row that is run: its communicators, its shares, and what it leaves to the absent rows. */
#include "engine/gpu/device.h"
#include "engine/messages/mirror.h"
#include "engine/symmetry/alike.h"
#include "engine/symmetry/symmetry.h"

static void grid_clear(void *record) {
    g_free(*(fc_rank_grid **)record);
}

static fc_group *line_of(fc_engine *engine, int first, int stride, int size) {
    fc_group *group = fc_group_new(engine, size);
    for (int me = 0; me < size; me++)
        group->world[me] = engine->grid->ranks[first + me * stride];
    return group;
}

void fc_stand_ins_init(fc_engine *engine) {
    fc_rank_grid **kept = fc_engine_alloc(engine, sizeof(fc_rank_grid *), grid_clear);
    const fc_rank_grid *grid = engine->grid = *kept = fc_rank_grid_new(engine->job);
    fc_group *row = line_of(engine, grid->chosen_row * grid->columns, 1, grid->columns);
    fc_grid_lines *lines = fc_engine_alloc(engine, sizeof *lines * (size_t)grid->columns, NULL);
    int *stand_ins = fc_engine_alloc(engine, sizeof(int) * (size_t)engine->job->ranks, NULL);
    for (int id = 0; id < engine->job->ranks; id++) {
        stand_ins[id] = fc_stand_in_at(grid, id);
        engine->ranks[id].finished = engine->ranks[id].absent = stand_ins[id] != id;
    }
    engine->stand_ins = stand_ins;
    engine->detail.rows = grid->rows;
    engine->present = row->world;
    engine->present_count = grid->columns;
    engine->ranks->common.world.group->absent = engine->job->ranks - grid->columns;
    for (int column = 0; column < grid->columns; column++) {
        fc_sim_rank *rank = &engine->ranks[row->world[column]];
        fc_group *own = line_of(engine, column, grid->columns, grid->rows);
        own->absent = grid->rows - 1;
        lines[column] = (fc_grid_lines){{&rank->common, row, column, grid->columns},
                                        {&rank->common, own, grid->chosen_row, grid->rows}};
        rank->common.lines = &lines[column];
        rank->common.others = own->absent;
    }
    fc_bundles_init(engine);
    fc_mirror_init(engine);
}

double fc_backend_share(fc_rank *rank, double share) {
    fc_sim_rank *self = fc_sim(rank);
    double before = 1 - self->spared;
    self->whole_weight = fc_whole_weight(self);
    self->weight = self->whole_weight * share;
    self->spared = 1 - share;
    return before;
}

void fc_backend_repeat(fc_rank *rank, int64_t turns) {
    fc_sim_rank *self = fc_sim(rank);
    self->fold = self->fold / (double)MAX(self->repeats, 1) * (double)turns;
    self->repeats = turns;
}

static void take_over_accelerator(fc_engine *engine, const fc_sim_rank *rank, const fc_sim_rank *stand_in) {
    if (engine->working[stand_in->place.node] >> (unsigned)stand_in->place.accelerator & 1U)
        fc_note_working(rank);
    rank->device->work_s = stand_in->device->work_s;
    for (int outward = 0; outward < 2; outward++)
        fc_host_link(engine, fc_end_at(rank, FC_IN_ACCELERATOR), outward)->carried =
            fc_host_link(engine, fc_end_at(stand_in, FC_IN_ACCELERATOR), outward)->carried;
}

/* The bundles know each link that their messages cross. Only the rest of a host link's load is copied. */
void fc_stand_ins_conclude(fc_engine *engine) {
    fc_bundles_withdraw(engine);
    for (fc_sim_rank *rank = engine->ranks; rank < engine->ranks + engine->job->ranks; rank++)
        if (rank->absent && rank->device)
            take_over_accelerator(engine, rank, fc_stand_in_of(rank));
    fc_bundles_deal(engine);
}
