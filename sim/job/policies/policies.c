#include "job/policies/policy.h"

/* `tune` tries them in this order, and leaves slow nodes out under the first. */
#define POLICIES(each) each(fc_equal_policy), each(fc_virtual_policy), each(fc_weighted_policy)
extern const fc_policy POLICIES(FC_NAME);

const fc_policy *const fc_policies[] = {NULL, POLICIES(FC_ADDRESS)};
const char *fc_policy_names[G_N_ELEMENTS(fc_policies) + 1] = {"none"};

__attribute__((constructor)) static void name_policies(void) {
    for (size_t i = 1; i < G_N_ELEMENTS(fc_policies); i++)
        fc_policy_names[i] = fc_policies[i]->name;
}
