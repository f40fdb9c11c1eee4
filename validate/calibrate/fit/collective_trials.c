#include "validate/calibrate/fit/collective_trials.h"

#include "base/statistics.h"
#include "engine/estimate.h"
#include "validate/calibrate/importers/recorded.h"

#include <math.h>

/* ---- The rows ---- */

static int compare(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static int by_placement(const fc_table *a, const fc_table *b) {
    return a->ranks != b->ranks       ? compare(a->ranks, b->ranks)
           : a->by_nccl != b->by_nccl ? a->by_nccl - b->by_nccl
                                      : compare(a->ranks_on_a_node, b->ranks_on_a_node);
}

static int by_case(const void *a, const void *b) {
    const fc_recorded_run *x = *(const fc_recorded_run *const *)a;
    const fc_recorded_run *y = *(const fc_recorded_run *const *)b;
    int order = by_placement(x->table, y->table);
    order = order != 0 ? order : g_strcmp0(x->table->operation, y->table->operation);
    order = order != 0 ? order : x->table->by_mean - y->table->by_mean;
    return order != 0 ? order : compare(x->bytes, y->bytes);
}

static fc_collective_operation operation_named(const char *name) {
    fc_collective_operation operation = 0;
    while (!g_str_equal(fc_operation_names[operation], name))
        operation++;
    return operation;
}

/* The job only places the ranks. */
static fc_job *job_for(const fc_recorded_run *run, const fc_platform *platform, GError **error) {
    g_autoptr(fc_config) settings = fc_recorded_settings(run, NULL, platform, error);
    if (!settings)
        return NULL;
    fc_config_set(settings, "bytes", "8", run->where);
    return fc_recorded_job_of(settings, platform, error);
}

/* A platform may have been given fewer nodes or cores than a probe had. */
static GPtrArray *runs_to_fit(const fc_draft *draft, const fc_platform *platform, bool on_gpus) {
    GPtrArray *runs = g_ptr_array_new();
    const fc_table *latest = NULL;
    bool fits = true;
    FC_EACH_POINTER (fc_recorded_run, run, draft->evidence->runs) {
        if (!run->table || run->table->on_gpus != on_gpus || run->table->ranks == 1)
            continue;
        if (!latest || by_placement(latest, run->table) != 0 || latest->probed != run->table->probed) {
            g_autoptr(fc_job) job = run->table->probed ? job_for(run, platform, NULL) : NULL;
            fits = job || !run->table->probed;
            latest = run->table;
        }
        if (fits)
            g_ptr_array_add(runs, run);
    }
    g_ptr_array_sort(runs, by_case);
    return runs;
}

GArray *fc_row_trials_new(fc_draft *draft, const fc_platform *platform, bool on_gpus, GPtrArray *sources) {
    enum { MOST_ROWS = 1000 };
    const double affordable = 1 << 17; /* rows times their ranks */
    g_autoptr(GPtrArray) runs = runs_to_fit(draft, platform, on_gpus);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(fc_row_trial));
    g_autoptr(GArray) times = fc_samples_new();
    double cost = 0;
    bool merged = false;
    for (guint first = 0, end = 0; first < runs->len; first = end) {
        const fc_recorded_run *run = runs->pdata[first];
        const fc_table *before = first > 0 ? ((const fc_recorded_run *)runs->pdata[first - 1])->table : NULL;
        double more = 0;
        for (guint i = first; (!before || before->ranks < run->table->ranks) && i < runs->len; i++)
            more += ((const fc_recorded_run *)runs->pdata[i])->table->ranks == run->table->ranks;
        if (cost + more * (double)run->table->ranks > affordable && more > 0) {
            fc_note(draft->notes,
                    "Tables of %" G_GINT64_FORMAT " ranks or more are left out, since the fit would take "
                    "too long. Compare the result with them by 'flopcast validate'.",
                    run->table->ranks);
            break;
        }
        if (rows->len == MOST_ROWS) {
            fc_note(draft->notes, "Only the first %d sizes of the tables of collectives are fitted.",
                    MOST_ROWS);
            break;
        }
        g_array_set_size(times, 0);
        for (; end < runs->len && by_case(&runs->pdata[first], &runs->pdata[end]) == 0; end++) {
            const fc_recorded_run *same = runs->pdata[end];
            fc_samples_add(times, same->measured_s);
            if (!g_ptr_array_find(sources, same->source, NULL))
                g_ptr_array_add(sources, (void *)same->source);
            if (!merged && same->source != run->source && !run->table->probed) {
                merged = true;
                fc_note(draft->notes,
                        "%s and %s are both of %s on %" G_GINT64_FORMAT
                        " ranks. Such tables count as repeats of one run.",
                        run->source->name, same->source->name, run->table->operation, run->table->ranks);
            }
        }
        g_array_append_vals(
            rows, &(fc_row_trial){run, operation_named(run->table->operation), fc_median(times)}, 1);
        cost += (double)run->table->ranks;
    }
    return rows;
}

/* ---- Estimating ---- */

/* Those that an MPI may be expected to run. */
static bool is_candidate(fc_collective_operation operation, int candidate) {
    static const char *const others[] = {"binary_exchange", "nvls", "direct", NULL};
    const char *name = fc_collective_algorithm(operation, false, candidate - 1);
    return candidate == 0 || !(g_strv_contains(others, name) ||
                               (operation == FC_COLLECTIVE_ALLREDUCE && g_str_equal(name, "tree")));
}

static void estimate(fc_row_trial *row, fc_estimator *estimator, fc_trial_scope scope) {
    const fc_table *table = row->run->table;
    int64_t bytes = fc_reduces(row->operation) ? fc_doubles((row->run->bytes + 7) / 8) : row->run->bytes;
    for (int candidate = 0; candidate < FC_MOST_CANDIDATES; candidate++) {
        const char *name = fc_collective_algorithm(row->operation, false, candidate - 1);
        row->errors[candidate] = INFINITY;
        if (scope == FC_TRY_PICKED ? candidate != row->candidate
                                   : (candidate > 0 && !name) || !is_candidate(row->operation, candidate))
            continue;
        fc_estimate found = fc_estimate_collective(
            estimator, &(fc_collective_call){row->operation, .bytes = bytes, .algorithm = name},
            MAX(table->calls, 1));
        row->errors[candidate] =
            log(MAX(table->by_mean ? found.mean_s : found.slowest_s, 1e-12) / row->measured_s);
    }
}

/* Cauchy's loss, which is quadratic up to errors of about 15 %. */
static double loss_of(double error) {
    const double scale = 0.15;
    return isfinite(error) ? log1p(error * error / (scale * scale)) : INFINITY;
}

/* What a second node adds to a call is what many nodes will add several times. So a row also answers for the
 * error of that difference, against the same call on fewer ranks. */
static void set_losses(GArray *rows) {
    const double times = 3;
    FC_EACH (fc_row_trial, row, rows) {
        const fc_row_trial *smaller = NULL;
        for (const fc_row_trial *other = &g_array_index(rows, fc_row_trial, 0); other < row; other++)
            if (other->operation == row->operation && other->run->bytes == row->run->bytes &&
                other->run->table->ranks < row->run->table->ranks && !row->run->on_gpus)
                smaller = other;
        for (int candidate = 0; candidate < FC_MOST_CANDIDATES; candidate++) {
            row->losses[candidate] = loss_of(row->errors[candidate]);
            if (smaller)
                row->losses[candidate] += loss_of(
                    times * (expm1(row->errors[candidate]) -
                             expm1(smaller->errors[candidate]) * smaller->measured_s / row->measured_s));
        }
    }
}

bool fc_row_trials_run(GArray *rows, const fc_draft *draft, fc_config *settings, fc_trial_scope scope,
                       unsigned operations, GError **error) {
    g_autoptr(fc_platform) platform =
        fc_platform_new("the calibrated platform", settings, draft->evidence->known, error);
    for (guint next = 0; platform && next < rows->len;) {
        const fc_recorded_run *first = g_array_index(rows, fc_row_trial, next).run;
        g_autoptr(fc_job) job = job_for(first, platform, error);
        g_autoptr(fc_estimator) estimator = job ? fc_estimator_new(job, error) : NULL;
        if (!estimator)
            return false;
        for (; next < rows->len; next++) {
            fc_row_trial *row = &g_array_index(rows, fc_row_trial, next);
            if (by_placement(row->run->table, first->table) != 0)
                break;
            if (operations >> row->operation & 1U)
                estimate(row, estimator, scope);
        }
    }
    set_losses(rows);
    return platform != NULL;
}

double fc_row_trials_loss(const GArray *rows) {
    double loss = 0;
    FC_EACH (const fc_row_trial, row, rows)
        loss += row->losses[row->candidate];
    return loss;
}

/* ---- Picking ---- */

static int by_bytes(const void *a, const void *b) {
    return compare((*(const fc_row_trial *const *)a)->run->bytes,
                   (*(const fc_row_trial *const *)b)->run->bytes);
}

static GPtrArray *rows_of(const GArray *rows, fc_collective_operation operation) {
    GPtrArray *own = g_ptr_array_new();
    FC_EACH (fc_row_trial, row, rows)
        if (row->operation == operation)
            g_ptr_array_add(own, row);
    g_ptr_array_sort(own, by_bytes);
    return own;
}

static int cheapest(const double costs[FC_MOST_CANDIDATES]) {
    int best = 0;
    for (int candidate = 1; candidate < FC_MOST_CANDIDATES; candidate++)
        best = costs[candidate] < costs[best] ? candidate : best;
    return best;
}

/* A ring's rounds grow with the ranks. On a few nodes it hardly differs from others, but a library that ran
 * it on many would be known for it. So it needs stronger evidence, but for an allgather of long pieces. So
 * does an allgather through one root. */
static double margin_of(const fc_row_trial *row, int candidate) {
    const double usual = 0.1, of_roots = 0.4, of_rings = 1;
    enum { LONG_PIECE_BYTES = 1024 };
    if (candidate == 0)
        return 0;
    const char *name = fc_collective_algorithm(row->operation, false, candidate - 1);
    bool is_ring = name && (g_str_has_suffix(name, "ring") || g_str_equal(name, "neighbour_exchange"));
    if (name && g_str_equal(name, "gather_bcast"))
        return of_roots;
    return is_ring && !(fc_has_pieces(row->operation) && row->run->bytes >= LONG_PIECE_BYTES) ? of_rings
                                                                                              : usual;
}

/* Viterbi's algorithm over the rows in the order of their sizes. A candidate must beat the library's own
 * choice by a margin, and a change of candidate must pay for itself. */
static double pick(const GPtrArray *rows, double change) {
    double costs[FC_MOST_CANDIDATES] = {0};
    g_autofree int(*before)[FC_MOST_CANDIDATES] = g_malloc0_n(rows->len + 1, sizeof *before);
    for (guint i = 0; i < rows->len; i++) {
        const fc_row_trial *row = rows->pdata[i];
        bool may_change = i > 0 && by_bytes(&rows->pdata[i - 1], &rows->pdata[i]) != 0;
        int best = cheapest(costs);
        double changed = costs[best] + change;
        for (int candidate = 0; candidate < FC_MOST_CANDIDATES; candidate++) {
            bool changes = may_change && changed < costs[candidate];
            before[i][candidate] = changes ? best : candidate;
            costs[candidate] =
                (changes ? changed : costs[candidate]) + row->losses[candidate] + margin_of(row, candidate);
        }
    }
    int candidate = cheapest(costs);
    double loss = costs[candidate];
    for (guint i = rows->len; i-- > 0; candidate = before[i][candidate])
        ((fc_row_trial *)rows->pdata[i])->candidate = candidate;
    return loss;
}

double fc_row_trials_pick(GArray *rows, bool freely) {
    const double change = freely ? 0 : 3;
    double loss = 0;
    for (fc_collective_operation operation = 0; operation < FC_COLLECTIVE_OPERATIONS; operation++) {
        g_autoptr(GPtrArray) own = rows_of(rows, operation);
        loss += pick(own, change);
    }
    return loss;
}

void fc_row_trials_write(const GArray *rows, fc_config *collectives, fc_basis basis) {
    for (fc_collective_operation operation = 0; operation < FC_COLLECTIVE_OPERATIONS; operation++) {
        g_autoptr(GPtrArray) own = rows_of(rows, operation);
        g_autoptr(fc_config) list = fc_config_new(FC_LIST, fc_operation_names[operation], collectives->where);
        int last = -1;
        FC_EACH_POINTER (const fc_row_trial, row, own) {
            if (row->candidate == last || fc_config_count(list) == FC_MOST_CHOICES)
                continue;
            fc_draft_choice(
                list, last < 0 ? 0 : row->run->bytes,
                row->candidate == 0 ? "next" : fc_collective_algorithm(operation, false, row->candidate - 1),
                basis);
            last = row->candidate;
        }
        if (fc_config_count(list) > 1 || last > 0)
            g_ptr_array_add(collectives->children, g_steal_pointer(&list));
    }
}
