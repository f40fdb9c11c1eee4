/* Reading which libraries run a platform's collectives. */
#include "platform/readers.h"

static const fc_setting settings[] = {
    {"library", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the rule set for data in the hosts' memory", NULL},
    {"gpu_library", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the rule set for data on accelerators", NULL},
    {"overhead", FC_SECONDS, offsetof(fc_libraries, overhead_s), FC_OPTIONAL, 0, 1,
     "the library's own time in each round of messages", NULL},
    {"pack", FC_SECONDS, offsetof(fc_libraries, pack_s), "45 ns", 0, 1,
     "the library's time to pack one piece, besides copying its bytes", NULL},
    {"alltoall_efficiency", FC_NUMBER, offsetof(fc_libraries, alltoall_efficiency), FC_OPTIONAL, 0.01, 1,
     "the share of the links' bandwidth that the GPU library's alltoall gets between nodes", NULL},
    {"fitted_to", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the files whose tables validate is not to count as tests",
     NULL},
    {0},
};

/* A library takes the first accelerated type's fabric for all. */
static void describe_fabric(fc_platform *platform) {
    const fc_node_type *type = fc_first_accelerated(platform);
    const fc_fabric *fabric = type ? &type->accelerator.fabric : NULL;
    fc_libraries *libraries = &platform->libraries;
    libraries->switch_efficiency = fabric && fabric->topology == FC_SWITCHED_FABRIC ? fabric->reduces : 0;
    libraries->fabric = libraries->switch_efficiency > 0        ? FC_REDUCING_FABRIC
                        : fabric && fabric->topology == FC_MESH ? FC_MESH_FABRIC
                                                                : FC_ANY_FABRIC;
}

bool fc_libraries_read(fc_platform *platform, GError **error) {
    fc_config *group = fc_config_group(platform->figures, "collectives", error);
    const fc_sources *sources = &platform->sources;
    fc_libraries *libraries = &platform->libraries;
    *libraries = fc_usual_libraries;
    if (!group ||
        !fc_settings_known(group, (const fc_setting *const[]){settings, fc_operation_settings, NULL},
                           error) ||
        !fc_settings_read(group, settings, libraries, error))
        return false;
    const fc_config *fitted = fc_config_get(group, "fitted_to");
    if (fitted && !fc_config_expect(fitted, FC_LIST, error))
        return false;
    describe_fabric(platform);
    fc_config_assume(group, "library", FC_USUAL_LIBRARY, "default");
    if (fc_first_accelerated(platform))
        fc_config_assume(group, "gpu_library", FC_USUAL_GPU_LIBRARY, "default");
    const fc_config *for_gpus = fc_config_get(group, "gpu_library");
    libraries->on_hosts =
        fc_rules_load(fc_config_get(group, "library"), sources->files, sources->folders, error);
    if (!libraries->on_hosts || !fc_rules_prepend(libraries->on_hosts, group, error))
        return false;
    libraries->on_gpus = for_gpus ? fc_rules_load(for_gpus, sources->files, sources->folders, error) : NULL;
    return !for_gpus || libraries->on_gpus;
}
