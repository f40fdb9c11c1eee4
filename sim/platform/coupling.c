/* Reading a node type's coupling coefficients. Which stages a workload has is known only to its jobs. */
#include "platform/readers.h"

static const fc_setting entry_settings[] = {
    {"ranks", FC_COUNT, offsetof(fc_coupling, ranks), "1", 1, 1e9,
     "the number of ranks on which the coupling was measured", NULL},
    {"least", FC_BYTES, offsetof(fc_coupling, least_bytes), "0", 0, 0x1p50,
     "the smallest data size per rank that this entry covers", NULL},
    {"most", FC_BYTES, offsetof(fc_coupling, most_bytes), "1024 TiB", 0, 0x1p50,
     "the largest data size per rank that this entry covers", NULL},
    {"coefficients", FC_OTHER, 0, FC_REQUIRED, 0, 0,
     "a coefficient for each stage, as coefficients = { add = 0.9; }", NULL},
    {0},
};

static bool read_entry(fc_config *group, fc_coupling *entry, GError **error) {
    if (!fc_settings_bind(group, entry_settings, entry, error))
        return false;
    entry->coefficients = fc_config_get(group, "coefficients");
    if (entry->least_bytes > entry->most_bytes)
        return fc_refuse(error, group->where, "'least' is more than 'most'");
    bool valid = fc_config_expect(entry->coefficients, FC_GROUP, error);
    for (int i = 0; valid && i < fc_config_count(entry->coefficients); i++) {
        const fc_config *value = fc_config_at(entry->coefficients, i);
        valid = fc_setting_parse(
            value, &(fc_setting){.key = value->name, .type = FC_NUMBER, .least = 1e-3, .most = 1e3},
            &(double){0}, error);
    }
    return valid;
}

bool fc_couplings_read(const fc_config *group, fc_node_type *type, GError **error) {
    if (!group || !fc_config_expect(group, FC_GROUP, error))
        return !group;
    type->couplings = g_array_new(FALSE, FALSE, sizeof(fc_coupling));
    FC_EACH_CHILD (list, group) {
        if (!fc_config_expect(list, FC_LIST, error))
            return false;
        for (int j = 0; j < fc_config_count(list); j++) {
            fc_coupling entry = {list->name};
            if (!read_entry(fc_config_at(list, j), &entry, error))
                return false;
            g_array_append_val(type->couplings, entry);
        }
    }
    return true;
}
