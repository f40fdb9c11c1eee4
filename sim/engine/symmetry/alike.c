/* Which rows of a job's process grid are alike on its machine, and whether that is worth using. */
#include "engine/symmetry/alike.h"

#include "base/random.h"
#include "engine/symmetry/symmetry.h"

/* Below these, the rows that are left out save too little to be worth the error. */
enum { FEWEST_ROWS_A_CLASS = 4, FEWEST_RANKS = 64 };

/* An absent rank makes no calls, so a stand-in finds an accelerator that it shares with one too empty. Where
 * there are classes, this share of the ranks may do that, since others of their columns then set the pace. */
static const double most_sharing = 0.02;

/* What a rank shares with another: nothing, a node, a host link, or an accelerator. */
static int closeness(const fc_job *job, int rank, int other) {
    fc_place one = job->places[rank];
    fc_place two = job->places[other];
    if (one.node != two.node || MIN(one.accelerator, two.accelerator) < 0)
        return one.node == two.node;
    if (one.accelerator == two.accelerator)
        return 3;
    int sharers = (int)fc_type_of(job->platform, one.node)->accelerator.link_sharers;
    return !fc_is_resident(&job->demand) && one.accelerator / sharers == two.accelerator / sharers ? 2 : 1;
}

/* ---- The grid ---- */

static bool fill_positions(fc_rank_grid *grid, const fc_job *job) {
    for (int id = 0; id < job->ranks; id++) {
        fc_grid_position at = grid->positions[id] = job->workload->symmetry->position(job->settings, id);
        if (MIN(at.row, at.column) < 0 || MAX(at.row, at.column) >= job->ranks)
            return false;
        grid->rows = MAX(grid->rows, at.row + 1);
        grid->columns = MAX(grid->columns, at.column + 1);
        grid->ranks[id] = -1;
    }
    if ((int64_t)grid->rows * grid->columns != job->ranks)
        return false;
    for (int id = 0; id < job->ranks; id++) {
        int *cell = &grid->ranks[grid->positions[id].row * grid->columns + grid->positions[id].column];
        if (*cell >= 0)
            return false;
        *cell = id;
    }
    return true;
}

/* A hash of all that a row's times depend on. */
static uint64_t signature_of(const fc_job *job, const fc_core_rating *cores, const double *speeds,
                             const fc_rank_grid *grid, int row) {
    uint64_t hash = 0;
    for (int column = 0; column < grid->columns; column++) {
        int id = fc_rank_at(grid, row, column);
        const double figures[] = {job->places[id].kind,
                                  cores[id].crowding[0],
                                  cores[id].crowding[1],
                                  cores[id].speed * (speeds ? speeds[id] : 1),
                                  job->platform->nodes[job->places[id].node].link_bandwidth,
                                  closeness(job, id, fc_rank_at(grid, row, (column + 1) % grid->columns))};
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
            hash = fc_hash(hash, fc_bits_of(figures[i]));
    }
    return hash;
}

static void classify(fc_rank_grid *grid, const fc_job *job, const fc_run_options *options) {
    g_autofree fc_core_rating *cores = fc_rate_cores(job);
    g_autofree uint64_t *signatures = g_new(uint64_t, (size_t)grid->rows);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (int row = 0; row < grid->rows; row++) {
        signatures[row] = signature_of(job, cores, options->rank_speeds, grid, row);
        const uint64_t *twin = g_hash_table_lookup(seen, &signatures[row]);
        if (!twin)
            g_hash_table_add(seen, &signatures[row]);
        grid->class_of[row] = twin ? grid->class_of[twin - signatures] : grid->classes++;
        grid->first[grid->class_of[row]]++;
    }
    for (int class = 1; class <= grid->classes; class ++)
        grid->first[class] += grid->first[class - 1];
    for (int row = grid->rows - 1; row >= 0; row--)
        grid->by_class[--grid->first[grid->class_of[row]]] = row;
}

fc_rank_grid *fc_rank_grid_new(const fc_job *job, const fc_run_options *options) {
    size_t ranks = (size_t)job->ranks;
    g_autofree fc_rank_grid *grid =
        g_malloc0(sizeof *grid + sizeof(fc_grid_position) * ranks + sizeof(int) * (4 * ranks + 1));
    grid->wraps = job->workload->symmetry->wraps;
    grid->ranks = (int *)(grid->positions + ranks);
    grid->class_of = grid->ranks + ranks;
    grid->by_class = grid->class_of + ranks;
    grid->first = grid->by_class + ranks;
    if (!fill_positions(grid, job))
        return NULL;
    classify(grid, job, options);
    return g_steal_pointer(&grid);
}

/* ---- The choice ---- */

/* The ranks that share their accelerator with a later rank of another row. */
static int sharing_across_rows(const fc_job *job, const fc_rank_grid *grid) {
    int count = 0;
    for (int id = 0; id < job->ranks; id++) {
        bool shares = false;
        for (int other = id + 1; job->places[id].accelerator >= 0 && other < job->ranks &&
                                 job->places[other].node == job->places[id].node;
             other++)
            shares |= closeness(job, id, other) > 1 && grid->positions[other].row != grid->positions[id].row;
        count += shares;
    }
    return count;
}

static const char *obstacle(const fc_job *job, const fc_run_options *options, const fc_rank_grid *grid) {
    const fc_symmetry *symmetry = job->workload->symmetry;
    if (options->timeline.path || options->archive)
        return "a timeline or an archive shows each rank";
    if (grid->classes > (symmetry->in_classes && symmetry->wraps ? grid->rows / FEWEST_ROWS_A_CLASS : 1))
        return "the process rows differ in the kinds, speeds, links or boundaries of their nodes";
    if (sharing_across_rows(job, grid) > (grid->classes > 1 ? most_sharing * job->ranks : 0))
        return "several process rows share an accelerator";
    return fc_states_variation(job->platform) ? "the kernels' times vary" : NULL;
}

int fc_ranks_to_run(const fc_job *job, const fc_run_options *options, const char **why) {
    *why = NULL;
    if (!job->workload->symmetry || job->ranks < FEWEST_RANKS || job->starting < job->ranks ||
        job->demand.part_count > 1 || fc_host_threads(job) > 1 || job->workload->streaming ||
        job->engine == FC_SIMGRID_ENGINE)
        return job->ranks;
    g_autofree fc_rank_grid *grid = fc_rank_grid_new(job, options);
    if (!grid || grid->rows < FEWEST_ROWS_A_CLASS)
        return job->ranks;
    *why = obstacle(job, options, grid);
    return *why ? job->ranks : grid->classes * grid->columns;
}
