/* The update's DGEMM, which an accelerator rank hands over, or splits by rows with its own cores. */
#include "workloads/linpack/linpack.h"

#include <math.h>

enum { CHUNKS = 8, FEWEST_TIMED_ROWS = 64 };

/* Either side keeps a little of the work, so that its speed stays known. */
static const double least_share = 0.01;

static fc_call columns_of(const fc_call *product, int64_t first, int64_t end) {
    fc_call part = *product;
    part.n = end - first;
    part.b = product->option[0] ? fc_at(product->b, first, 0) : fc_at(product->b, 0, first);
    part.c = fc_at(product->c, 0, first);
    return part;
}

/* Half the way to the share at which both sides would have ended together (after Yang and others, 2010). */
static void adapt(fc_lu *lu, double own_rate, double handed_rate) {
    if (!isfinite(own_rate + handed_rate))
        return;
    double even = own_rate / (own_rate + handed_rate);
    lu->cpu_share = fmin(fmax((lu->cpu_share + even) / 2, least_share), 1 - least_share);
}

/* The cores work in chunks, between which they look for the next panel and for the accelerator's end. */
static void split(fc_lu *lu, const fc_call *product, int64_t own_rows, fc_watch *watch) {
    fc_call own = *product;
    fc_call handed = *product;
    own.m = own_rows;
    handed.m -= own_rows;
    handed.a = fc_at(product->a, own_rows, 0);
    handed.c = fc_at(product->c, own_rows, 0);
    bool timed = lu->settings->split == FC_SPLIT_ADAPTIVE && product->m >= FEWEST_TIMED_ROWS && handed.m > 0;
    int64_t chunks = timed || watch ? fc_least(CHUNKS, own.n) : 1;

    double start_s = fc_stopwatch(lu->rank);
    double own_s = 0;
    double handed_s = 0;
    fc_request *request = handed.m > 0 ? fc_offload(lu->rank, &handed) : NULL;
    for (int64_t chunk = 0; chunk < chunks; chunk++) {
        fc_call part = columns_of(&own, own.n * chunk / chunks, own.n * (chunk + 1) / chunks);
        double before_s = fc_stopwatch(lu->rank);
        fc_compute(lu->rank, &part);
        double after_s = fc_stopwatch(lu->rank);
        own_s += after_s - before_s;
        if (timed && handed_s == 0 && fc_test(lu->rank, request))
            handed_s = (before_s + after_s) / 2 - start_s;
        fc_poll(watch);
    }
    fc_wait_watching(lu->rank, request, watch);
    if (timed)
        adapt(lu, (double)own.m / own_s,
              (double)handed.m / (handed_s > 0 ? handed_s : fc_stopwatch(lu->rank) - start_s));
}

void fc_lu_multiply(fc_lu *lu, const fc_call *product, fc_watch *watch) {
    int64_t own_rows = (int64_t)ceil(lu->cpu_share * (double)product->m);
    if (own_rows > 0)
        split(lu, product, own_rows, watch);
    else if (product->m > 0 && watch)
        fc_offload_watching(lu->rank, product, watch);
    else if (product->m > 0)
        fc_wait(lu->rank, fc_offload(lu->rank, product));
}
