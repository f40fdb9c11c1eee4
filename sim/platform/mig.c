/* NVIDIA's Multi-Instance GPU. A GPU has 7 slices of SMs and 8 of memory, and a profile such as 3g.40gb takes
 * some of each. */
#include "platform/follow.h"

#include <math.h>

enum { SM_SLICES = 7, MEMORY_SLICES = 8 };

/* From NVIDIA's MIG user guide, and the driver's list of profiles. The first with so many SM slices is the
 * usual one. */
typedef struct {
    int sm_slices, memory_slices;
    int ampere_sms, hopper_sms; /* of 108, and of 132 */
} profile;

static const profile profiles[] = {{1, 1, 14, 16}, {1, 2, 14, 26}, {2, 2, 28, 32},
                                   {3, 4, 42, 60}, {4, 4, 56, 64}, {7, 8, 98, 132}};

static const profile *profile_named(const fc_config *given, const fc_accelerator *accelerator,
                                    GError **error) {
    double slice_gb = (double)accelerator->memory_bytes / 0x1p30 / MEMORY_SLICES;
    char *rest = NULL;
    int64_t sm_slices = g_ascii_strtoll(given->text, &rest, 10);
    bool is_short = g_str_equal(rest, "g");
    double gb = g_str_has_prefix(rest, "g.") ? g_ascii_strtod(rest + 2, &rest) : 0;
    g_autoptr(GString) names = g_string_new(NULL);
    for (const profile *known = profiles; known < profiles + G_N_ELEMENTS(profiles); known++) {
        if (known->sm_slices == sm_slices &&
            (is_short || (g_str_equal(rest, "gb") && round(gb / slice_gb) == known->memory_slices)))
            return known;
        g_string_append_printf(names, "%s%dg.%.0fgb", names->len > 0 ? ", " : "", known->sm_slices,
                               known->memory_slices * slice_gb);
    }
    fc_refuse(error, given->where, "mig: '%.40s' is not a profile of this GPU; expected one of %s",
              given->text, names->str);
    return NULL;
}

/* Instances have no path to each other, and share their GPU's host link, NIC and idle power. */
static void cut(fc_accelerator *accelerator, fc_instance instance) {
    accelerator->instance = instance;
    accelerator->count *= instance.count;
    accelerator->link_sharers *= instance.count;
    accelerator->fabric.topology = FC_NO_FABRIC;
    accelerator->scheduler.sms = MAX(llround((double)accelerator->scheduler.sms * instance.sm_share), 1);
    accelerator->peak *= instance.sm_share;
    accelerator->vector_peak *= instance.sm_share;
    accelerator->single_peak *= instance.sm_share;
    accelerator->memory_bytes = llround((double)accelerator->memory_bytes * instance.memory_share);
    accelerator->memory_bandwidth *= instance.memory_share;
    accelerator->sustained_bandwidth *= instance.memory_share;
    for (int slot = 0; slot < accelerator->kernel_table->count; slot++) {
        accelerator->kernels[slot].rate *= instance.sm_share;
        accelerator->kernels[slot].bandwidth *= instance.memory_share;
    }
    fc_power whole = accelerator->power;
    double idle_w = whole.idle_w / (double)instance.count;
    accelerator->power = (fc_power){idle_w, idle_w + (whole.busy_w - whole.idle_w) * instance.sm_share};
}

bool fc_mig_apply(const fc_config *group, fc_accelerator *accelerator, GError **error) {
    const fc_config *given = fc_config_get(group, "mig");
    if (!given)
        return true;
    double capability = fc_stated(group, "capability", FC_NUMBER);
    if (!fc_config_expect(given, FC_SCALAR, error))
        return false;
    if (capability != 8 && capability < 9)
        return fc_refuse(
            error, given->where,
            "mig: only NVIDIA's GPUs of capability 8.0, and from 9.0 on, can be cut into instances");
    const profile *chosen = profile_named(given, accelerator, error);
    if (!chosen)
        return false;
    fc_instance instance = {MIN(SM_SLICES / chosen->sm_slices, MEMORY_SLICES / chosen->memory_slices),
                            capability < 9 ? chosen->ampere_sms / 108.0 : chosen->hopper_sms / 132.0,
                            (double)chosen->memory_slices / MEMORY_SLICES};
    if (accelerator->count * instance.count > FC_MAX_ACCELERATORS)
        return fc_refuse(error, given->where,
                         "mig: this makes more than the limit of %d accelerators in a node",
                         FC_MAX_ACCELERATORS);
    cut(accelerator, instance);
    return true;
}
