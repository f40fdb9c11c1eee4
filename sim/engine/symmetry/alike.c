/* Whether the rows of a job's process grid are alike on its machine. */
#include "engine/symmetry/alike.h"

#include "engine/symmetry/symmetry.h"
#include "platform/topology.h"

/* Below these, one row saves too little to be worth its error. */
enum { FEWEST_ROWS = 4, FEWEST_RANKS = 64 };

fc_rank_grid *fc_rank_grid_new(const fc_job *job) {
    const fc_symmetry *symmetry = job->workload->symmetry;
    size_t ranks = (size_t)job->ranks;
    g_autofree fc_rank_grid *grid =
        g_malloc0(sizeof *grid + (sizeof(fc_grid_position) + sizeof(int)) * ranks);
    grid->wraps = symmetry->wraps;
    grid->ranks = (int *)(grid->positions + ranks);
    for (int id = 0; id < job->ranks; id++) {
        fc_grid_position at = grid->positions[id] = symmetry->position(job->settings, id);
        if (MIN(at.row, at.column) < 0 || MAX(at.row, at.column) >= job->ranks)
            return NULL;
        grid->rows = MAX(grid->rows, at.row + 1);
        grid->columns = MAX(grid->columns, at.column + 1);
        grid->ranks[id] = -1;
    }
    if ((int64_t)grid->rows * grid->columns != job->ranks)
        return NULL;
    for (int id = 0; id < job->ranks; id++) {
        int *cell = &grid->ranks[grid->positions[id].row * grid->columns + grid->positions[id].column];
        if (*cell >= 0)
            return NULL;
        *cell = id;
    }
    grid->chosen_row = grid->rows / 2;
    return g_steal_pointer(&grid);
}

/* What a rank shares with another: nothing, a node, a host link, or an accelerator. */
static int closeness(const fc_job *job, int rank, int other) {
    fc_place one = job->places[rank];
    fc_place two = job->places[other];
    if (one.node != two.node || MIN(one.accelerator, two.accelerator) < 0)
        return one.node == two.node;
    int sharers = (int)fc_type_of(job->platform, one.node)->accelerator.link_sharers;
    bool stages = !fc_is_resident(&job->demand);
    return one.accelerator == two.accelerator                                 ? 3
           : stages && one.accelerator / sharers == two.accelerator / sharers ? 2
                                                                              : 1;
}

/* A row's ranks must have their accelerators to themselves, since an absent rank makes no calls. */
static bool shares_across_rows(const fc_job *job, const fc_rank_grid *grid, int id) {
    for (int other = id + 1; other < job->ranks && job->places[other].node == job->places[id].node; other++)
        if (closeness(job, id, other) > 1 && grid->positions[other].row != grid->positions[id].row)
            return true;
    return false;
}

static const char *difference(const fc_job *job, const fc_run_options *options, const fc_rank_grid *grid) {
    g_autofree fc_core_rating *cores = fc_rate_cores(job);
    const fc_node *nodes = job->platform->nodes;
    for (int id = 0; id < job->ranks; id++) {
        fc_grid_position at = grid->positions[id];
        int twin = fc_stand_in_at(grid, id);
        fc_place own = job->places[id];
        if (own.kind != job->places[twin].kind || cores[id].crowding[0] != cores[twin].crowding[0] ||
            cores[id].crowding[1] != cores[twin].crowding[1])
            return "the process rows lie on different kinds of node";
        if (cores[id].speed != cores[twin].speed ||
            (options->rank_speeds && options->rank_speeds[id] != options->rank_speeds[twin]))
            return "the process rows differ in speed";
        if (nodes[own.node].link_bandwidth != nodes[job->places[twin].node].link_bandwidth)
            return "the process rows' links differ in speed";
        int next = grid->ranks[at.row * grid->columns + (at.column + 1) % grid->columns];
        if (closeness(job, id, next) != closeness(job, twin, fc_stand_in_at(grid, next)))
            return "the process rows are cut into nodes at different places";
        if (own.accelerator >= 0 && shares_across_rows(job, grid, id))
            return "several process rows share an accelerator";
    }
    return fc_states_variation(job->platform) ? "the kernels' times vary" : NULL;
}

int fc_symmetric_rows(const fc_job *job, const fc_run_options *options, const char **why) {
    *why = NULL;
    if (!job->workload->symmetry || job->ranks < FEWEST_RANKS || job->starting < job->ranks ||
        job->demand.part_count > 1 || fc_host_threads(job) > 1 || job->workload->streaming ||
        job->engine == FC_SIMGRID_ENGINE)
        return 1;
    g_autofree fc_rank_grid *grid = fc_rank_grid_new(job);
    if (!grid || grid->rows < FEWEST_ROWS)
        return 1;
    *why = options->timeline.path || options->archive ? "a timeline or an archive shows each rank"
                                                      : difference(job, options, grid);
    return *why ? 1 : grid->rows;
}
