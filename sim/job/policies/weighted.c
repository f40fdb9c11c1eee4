/* Shares of work in proportion to the ranks' speeds. */
#include "job/policies/policy.h"

static bool follow(const fc_job *job, const fc_demand *demand, fc_node_class *of,
                   const fc_node_class *model) {
    fc_class_fill(job, demand, of, MIN(model->ranks, of->nodes.type->cores));
    return true;
}

const fc_policy fc_weighted_policy = {"weighted", follow, .weighs = true};
