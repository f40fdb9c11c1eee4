/* Equal shares of work, and the same number of ranks on every node. */
#include "job/policies/policy.h"

static bool follow(const fc_job *job, const fc_demand *demand, fc_node_class *of,
                   const fc_node_class *model) {
    fc_class_fill(job, demand, of, model->ranks);
    return of->ranks > 0 || demand->accelerator_use == FC_RESIDENT;
}

const fc_policy fc_equal_policy = {"equal", follow};
