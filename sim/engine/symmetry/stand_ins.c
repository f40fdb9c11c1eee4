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

static void mark_absent(fc_engine *engine) {
    const fc_rank_grid *grid = engine->grid;
    int *stand_ins = fc_engine_alloc(engine, sizeof(int) * (size_t)engine->job->ranks, NULL);
    for (int id = 0; id < engine->job->ranks; id++) {
        stand_ins[id] =
            fc_rank_at(grid, fc_chosen_row(grid, fc_class_of_rank(grid, id)), grid->positions[id].column);
        engine->ranks[id].finished = engine->ranks[id].absent = stand_ins[id] != id;
    }
    engine->stand_ins = stand_ins;
}

/* The stand-ins of a column all have one number in it, so that they make the same calls. */
void fc_stand_ins_init(fc_engine *engine) {
    fc_rank_grid **kept = fc_engine_alloc(engine, sizeof(fc_rank_grid *), grid_clear);
    const fc_rank_grid *grid = engine->grid = *kept = fc_rank_grid_new(engine->job, engine->options);
    (*kept)->choice = engine->pass->row;
    int count = engine->present_count = grid->classes * grid->columns;
    int *present = fc_engine_alloc(engine, sizeof(int) * (size_t)count, NULL);
    fc_grid_lines *lines = fc_engine_alloc(engine, sizeof *lines * (size_t)count, NULL);
    fc_group *row = NULL;
    for (int i = 0; i < count; i++) {
        int class = i / grid->columns;
        int column = i % grid->columns;
        row =
            column > 0 ? row : line_of(engine, fc_chosen_row(grid, class) * grid->columns, 1, grid->columns);
        fc_group *own =
            class > 0 ? lines[column].column.group : line_of(engine, column, grid->columns, grid->rows);
        own->absent = grid->rows - grid->classes;
        fc_rank *rank = &engine->ranks[present[i] = row->world[column]].common;
        lines[i] = (fc_grid_lines){{rank, row, column, grid->columns},
                                   {rank, own, fc_chosen_among(grid, grid->rows), grid->rows}};
        rank->lines = &lines[i];
        rank->position = grid->positions[rank->id];
        rank->rows = fc_rows_of_class(grid, class);
    }
    engine->present = present;
    engine->ranks->common.world.group->absent = engine->job->ranks - count;
    engine->detail.rows = grid->rows;
    engine->detail.classes = grid->classes;
    mark_absent(engine);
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

/* ---- The accelerators of absent ranks ---- */

enum { ACCOUNTS = 3 };

/* What a rank's calls add to: its accelerator's work, and its host link's load each way. NULL for none. */
static double *account_of(fc_sim_rank *rank, int number) {
    if (!rank->device || (number == 2 && !rank->device->model->link_duplex))
        return NULL;
    return number == 0
               ? &rank->device->work_s
               : &fc_host_link(rank->engine, fc_end_at(rank, FC_IN_ACCELERATOR), number == 2)->carried;
}

/* Each absent rank adds as much as its stand-in has, which is an even part of what that shares with others.
 */
static void add_absent_ranks(fc_engine *engine, int number) {
    g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL);
    g_autofree double *parts = g_new0(double, (size_t)engine->present_count);
    for (int i = 0; i < engine->present_count; i++) {
        double *account = account_of(&engine->ranks[engine->present[i]], number);
        g_hash_table_insert(users, account,
                            GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(users, account)) + 1));
    }
    for (int i = 0; i < engine->present_count; i++) {
        double *account = account_of(&engine->ranks[engine->present[i]], number);
        parts[i] = account ? *account / GPOINTER_TO_INT(g_hash_table_lookup(users, account)) : 0;
    }
    for (fc_sim_rank *rank = engine->ranks; rank < engine->ranks + engine->job->ranks; rank++) {
        double *account = rank->absent ? account_of(rank, number) : NULL;
        /* Collectives on arrays have counted on it already, as they have in the stand-in's. */
        if (account && g_hash_table_add(users, account))
            *account = 0;
        if (account)
            *account += parts[fc_stand_in_of(rank)->fiber];
    }
}

/* The bundles know each link that their messages cross. Only the rest of a host link's load is copied. */
void fc_stand_ins_conclude(fc_engine *engine) {
    fc_bundles_withdraw(engine);
    for (int number = 0; number < ACCOUNTS; number++)
        add_absent_ranks(engine, number);
    for (fc_sim_rank *rank = engine->ranks; rank < engine->ranks + engine->job->ranks; rank++)
        if (rank->device && fc_is_working(fc_stand_in_of(rank)))
            fc_note_working(rank);
    fc_bundles_deal(engine);
}
