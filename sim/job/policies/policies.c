#include "job/policies/policy.h"

extern const fc_policy fc_equal_policy, fc_virtual_policy, fc_weighted_policy;

const fc_policy *const fc_policies[] = {NULL, &fc_equal_policy, &fc_virtual_policy, &fc_weighted_policy};
const char *fc_policy_names[G_N_ELEMENTS(fc_policies) + 1] = {"none"};

__attribute__((constructor)) static void name_policies(void) {
    for (size_t i = 1; i < G_N_ELEMENTS(fc_policies); i++)
        fc_policy_names[i] = fc_policies[i]->name;
}
