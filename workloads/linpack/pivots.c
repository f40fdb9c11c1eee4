/* The kernels that find a column's pivot and bring its row to the diagonal. */
#include "flopcast/kernels.h"
#include "kernels/libraries.h"

#include <math.h>
#include <string.h>

static double pivot_search_bytes(double m, double n, double k) {
    return sizeof(double) * m + FC_CACHE_LINE * n;
}

static void search_rows(fc_chunk *rows) {
    const double *column = fc_address(fc_at(rows->call->a, 0, rows->call->option[0]));
    int64_t *best = rows->context;
    best[rows->number] =
        rows->first < rows->end
            ? rows->first + (int64_t)fc_blas.idamax((int)(rows->end - rows->first), column + rows->first, 1)
            : 0;
}

/* The first row with the greatest value, on however many threads. */
static int64_t best_row(const fc_call *call, const double *column) {
    int threads = call->threads > 1 ? fc_kernel_thread_count() : 1;
    int64_t *best = g_newa(int64_t, (size_t)threads);
    fc_divided(search_rows, call, call->m, best);
    for (int i = 1; i < threads; i++)
        best[0] = fabs(column[best[i]]) > fabs(column[best[0]]) ? best[i] : best[0];
    return best[0];
}

static void pivot_search_body(const fc_call *call) {
    double *record = fc_address(call->c);
    double *rows = record + FC_PIVOT_FIELDS;
    record[FC_PIVOT_VALUE] = -1; /* loses to any row */
    record[FC_PIVOT_NAME] = 0;
    record[FC_PIVOT_HAS_DIAGONAL] = (double)call->option[1];
    if (call->m == 0)
        return;
    const double *column = fc_address(fc_at(call->a, 0, call->option[0]));
    int64_t best = best_row(call, column);
    record[FC_PIVOT_VALUE] = isnan(column[best]) ? INFINITY : fabs(column[best]);
    record[FC_PIVOT_NAME] = (double)(call->option[2] + best * call->option[3]);
    fc_blas.dcopy((int)call->n, fc_address(fc_at(call->a, best, 0)), (int)call->a.ld, rows, 1);
    if (call->option[1])
        fc_blas.dcopy((int)call->n, fc_address(call->a), (int)call->a.ld, rows + call->n, 1);
}

const fc_kernel fc_pivot_search = {
    "pivot_search", false, NULL, pivot_search_bytes, .body = pivot_search_body, .divisible = true};

static double pivot_row_bytes(double m, double n, double k) {
    return sizeof(double) * 2 * n;
}

static void pivot_merge_body(const fc_call *call) {
    const double *other = fc_address(call->a);
    double *record = fc_address(call->c);
    size_t row_bytes = (size_t)fc_doubles(call->n);
    if (other[FC_PIVOT_VALUE] > record[FC_PIVOT_VALUE] ||
        (other[FC_PIVOT_VALUE] == record[FC_PIVOT_VALUE] && other[FC_PIVOT_NAME] < record[FC_PIVOT_NAME])) {
        record[FC_PIVOT_VALUE] = other[FC_PIVOT_VALUE];
        record[FC_PIVOT_NAME] = other[FC_PIVOT_NAME];
        memcpy(record + FC_PIVOT_FIELDS, other + FC_PIVOT_FIELDS, row_bytes);
    }
    if (other[FC_PIVOT_HAS_DIAGONAL] != 0) {
        record[FC_PIVOT_HAS_DIAGONAL] = 1;
        memcpy(record + FC_PIVOT_FIELDS + call->n, other + FC_PIVOT_FIELDS + call->n, row_bytes);
    }
}

const fc_kernel fc_pivot_merge = {"pivot_merge", false, NULL, pivot_row_bytes, .body = pivot_merge_body};

static void pivot_apply_body(const fc_call *call) {
    const double *record = fc_address(call->b);
    const double *rows = record + FC_PIVOT_FIELDS;
    fc_blas.dcopy((int)call->n, rows, 1, fc_address(call->c), (int)call->c.ld);
    *(double *)fc_address(fc_at(call->c, 0, call->n)) = record[FC_PIVOT_NAME];
    int64_t beyond_first = (int64_t)record[FC_PIVOT_NAME] - call->option[2];
    if (beyond_first % call->option[3] == 0)
        fc_blas.dcopy((int)call->n, rows + call->n, 1,
                      fc_address(fc_at(call->a, beyond_first / call->option[3], 0)), (int)call->a.ld);
}

const fc_kernel fc_pivot_apply = {"pivot_apply", false, NULL, pivot_row_bytes, .body = pivot_apply_body};
