/* The cores and the network, from the self-tests of NVIDIA's HPL. Any other measurement of them is better,
 * and is fitted later. */
#include "base/units.h"
#include "validate/calibrate/fit/draft.h"
#include "validate/calibrate/fit/least_squares.h"

/* A flop takes (1 + half_k / k) / rate. */
static void fit_cores(fc_draft *draft, fc_config *type) {
    fc_least_squares system = {.count = 2};
    FC_EACH (const fc_reading, call, draft->evidence->device[FC_CORE_DGEMM].all)
        fc_least_squares_add(&system, (double[]){1, 1 / MAX(call->k, 1)}, 1 / call->value,
                             call->value * call->value);
    double line[FC_MAX_UNKNOWNS] = {0};
    fc_least_squares_solve(&system, line);
    if (line[0] > 0 && line[1] < 1e6 * line[0]) {
        fc_config *dgemm = fc_draft_group(fc_draft_group(type, "kernels"), "dgemm");
        fc_draft_quantity(dgemm, "rate", 1 / line[0], FC_FLOP_RATE, fc_gauge_basis(draft, FC_CORE_DGEMM));
        fc_draft_quantity(dgemm, "half_k", line[1] / line[0], FC_NUMBER,
                          fc_gauge_basis(draft, FC_CORE_DGEMM));
    }
    double triad = fc_gauge_quantile(draft->evidence, FC_CORE_TRIAD, 0.5);
    if (triad > 0)
        fc_draft_quantity(type, "core_bandwidth", FC_TRIAD_WITH_WRITE_ALLOCATE * triad, FC_BANDWIDTH,
                          fc_gauge_basis(draft, FC_CORE_TRIAD));
}

/* The slowest of the tests is taken to have crossed the network. It shows what one message gets. */
static void fit_network(fc_draft *draft) {
    double bandwidth = fc_gauge_quantile(draft->evidence, FC_NETWORK_IN_LINPACK, 0);
    fc_config *network = fc_config_get(draft->settings, "network");
    if (bandwidth > 0 && network && !fc_config_get(network, "G") && !fc_config_get(network, "file"))
        fc_draft_quantity(network, "bandwidth", bandwidth, FC_BANDWIDTH,
                          fc_gauge_basis(draft, FC_NETWORK_IN_LINPACK));
}

void fc_fit_host(fc_draft *draft, fc_config *type) {
    if (draft->evidence->device[FC_CORE_DGEMM].source && draft->evidence->nodes_seen->len == 0)
        fit_cores(draft, type);
    fit_network(draft);
}
