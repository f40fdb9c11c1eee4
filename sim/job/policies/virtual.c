/* Equal shares of work, with more ranks on the faster nodes. */
#include "job/policies/policy.h"

/* The most ranks that all keep the model's pace. Those of a resident job come in sets, one for each
 * accelerator. */
static bool follow(const fc_job *job, const fc_demand *demand, fc_node_class *of,
                   const fc_node_class *model) {
    int64_t set = demand->accelerator_use == FC_RESIDENT ? MAX(of->nodes.accelerators, 1) : 1;
    int64_t keeping = 0;
    for (int64_t most = of->nodes.type->cores / set; keeping < most;) {
        int64_t middle = (keeping + most + 1) / 2;
        fc_class_fill(job, demand, of, middle * set);
        if (of->slowest >= FC_CLOSE_TO_BEST * model->slowest)
            keeping = middle;
        else
            most = middle - 1;
    }
    fc_class_fill(job, demand, of, keeping * set);
    return true;
}

const fc_policy fc_virtual_policy = {
    "virtual", follow,
    .without_platform = "No platform was given, so the ranks stay where the MPI launcher placed them. "
                        "'flopcast tune --emit' writes a rank file for balance=virtual."};
