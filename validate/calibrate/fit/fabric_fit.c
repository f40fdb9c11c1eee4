/* The fabric between a node's accelerators, from copies between each pair of them. */
#include "base/statistics.h"
#include "validate/calibrate/fit/draft.h"

#include <math.h>

typedef struct {
    int gpus;                                              /* that were measured */
    double best[FC_MAX_ACCELERATORS][FC_MAX_ACCELERATORS]; /* of the tests, by row and column */
} peers;

/* A link has one figure for both directions; 0 if the two have no path. */
static double pair_of(const peers *seen, int a, int b) {
    double there = seen->best[a][b];
    double back = seen->best[b][a];
    return there > 0 && back > 0 ? (there + back) / 2 : there + back;
}

static void add_pair(fc_config *list, int from, int to, double bandwidth, fc_basis basis) {
    fc_config *pair = fc_config_new(FC_GROUP, NULL, list->where);
    g_ptr_array_add(list->children, pair);
    fc_draft_quantity(pair, "from", from, FC_COUNT, basis);
    fc_draft_quantity(pair, "to", to, FC_COUNT, basis);
    fc_draft_quantity(pair, "bandwidth", bandwidth, FC_BANDWIDTH, basis);
}

/* GPUs that were not measured keep their links. Returns the most that one GPU's links carry together. */
static double write_pairs(fc_config *fabric, const peers *seen, const fc_accelerator *before,
                          fc_basis basis) {
    fc_config *list = fc_config_new(FC_LIST, "pairs", fabric->where);
    g_ptr_array_add(fabric->children, list);
    double sums[FC_MAX_ACCELERATORS] = {0};
    double widest = 0;
    int count = (int)before->count;
    for (int from = 0; from < count; from++) {
        for (int to = from + 1; to < count; to++) {
            double bandwidth = to < seen->gpus                      ? pair_of(seen, from, to)
                               : before->fabric.topology == FC_MESH ? before->fabric.pairs[from * count + to]
                                                                    : fc_fabric_bandwidth(before, from, to);
            if (bandwidth > 0)
                add_pair(list, from, to, bandwidth, to < seen->gpus ? basis : fc_unknown_basis);
            sums[from] += bandwidth;
            sums[to] += bandwidth;
        }
        widest = fmax(widest, sums[from]);
    }
    return widest;
}

/* Equal pairs may each have a link, or may each get all of a switch's port. A GPU that sends to all the
 * others at once tells which. */
static bool is_even_mesh(fc_draft *draft, const fc_accelerator *before, int gpus, double pair,
                         fc_basis *basis) {
    const fc_readings *to_all = &draft->evidence->device[FC_TO_ALL_PEERS];
    if (to_all->source && gpus > 2) {
        *basis = (fc_basis){FC_MEASURED, to_all->source};
        return fc_gauge_quantile(draft->evidence, FC_TO_ALL_PEERS, 0.5) > G_SQRT2 * pair;
    }
    bool mesh = before->fabric.topology == FC_MESH;
    *basis = fc_unknown_basis;
    if (before->count > 2)
        fc_note(draft->undetermined,
                "Whether a node's accelerators are joined by a switch or by a mesh: a %s is assumed. Add "
                "nvbandwidth's one_to_all_write_ce, on all of them.",
                mesh ? "mesh" : "switch");
    return mesh;
}

static void report(fc_draft *draft, const peers *seen, double even) {
    g_autoptr(GArray) errors = fc_samples_new();
    for (int from = 0; from < seen->gpus; from++)
        for (int to = 0; to < seen->gpus; to++)
            if (seen->best[from][to] > 0)
                fc_samples_add(errors,
                               fabs((even > 0 ? even : pair_of(seen, from, to)) / seen->best[from][to] - 1));
    fc_draft_fit(draft, "copies between accelerators", draft->evidence->device[FC_PEER].source, errors, NULL);
}

void fc_fit_fabric(fc_draft *draft, const fc_accelerator *before, const fc_config *stated, fc_config *own,
                   fc_config *changes) {
    const double same_within_noise = 1.1;
    const fc_readings *copies = &draft->evidence->device[FC_PEER];
    if (!copies->source && draft->evidence->tried_peers) {
        fc_draft_text(fc_draft_group(changes, "fabric"), "topology", "none",
                      (fc_basis){FC_MEASURED, "nvbandwidth"});
        fc_note(draft->notes, "No pair of accelerators could copy to each other, so the node has no fabric.");
        return;
    }
    if (!copies->source) {
        if (draft->evidence->device[FC_TO_ALL_PEERS].source)
            fc_note(draft->undetermined, "The fabric. Add nvbandwidth's device_to_device_memcpy_write_ce.");
        return;
    }
    g_autofree peers *seen = g_new0(peers, 1);
    FC_EACH (const fc_reading, copy, copies->all) {
        seen->gpus = MAX(seen->gpus, MAX(copy->from, copy->to) + 1);
        seen->best[copy->from][copy->to] = fmax(seen->best[copy->from][copy->to], copy->value);
    }
    g_autoptr(GArray) pairs = fc_samples_new();
    for (int from = 0; from < seen->gpus; from++)
        for (int to = from + 1; to < seen->gpus; to++)
            fc_samples_add(pairs, pair_of(seen, from, to));
    double pair = fc_median(pairs);
    bool even = fc_quantile(pairs, 1) <= same_within_noise * fc_quantile(pairs, 0);
    fc_basis measured = {FC_MEASURED, copies->source};
    fc_basis shape = measured;
    bool mesh = !even || is_even_mesh(draft, before, seen->gpus, pair, &shape);
    bool listed = mesh && (!even || fc_config_find(stated, "fabric.pairs"));
    fc_config *fabric = fc_draft_group(changes, "fabric");
    fc_config_free(fc_config_take(fc_draft_group(own, "fabric"), "pairs"));
    fc_draft_text(fabric, "topology", mesh ? "mesh" : "switched", shape);
    double total =
        listed ? write_pairs(fabric, seen, before, measured) : pair * (double)(mesh ? before->count - 1 : 1);
    fc_draft_quantity(fabric, "bandwidth", total, FC_BANDWIDTH, measured);
    report(draft, seen, listed ? 0 : pair);
    double to_all = fc_gauge_quantile(draft->evidence, FC_TO_ALL_PEERS, 1);
    if (listed && to_all > 0 && G_SQRT2 * to_all < total)
        fc_note(
            draft->notes,
            "The pairs of accelerators differ, so each has a link of its own. But one accelerator sent only "
            "%.0f %% of the sum of its links to all the others at once, so collectives will be too fast.",
            100 * to_all / total);
}
