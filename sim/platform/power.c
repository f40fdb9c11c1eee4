/* Reading what a node, an accelerator or a switch draws. */
#include "base/units.h"
#include "platform/readers.h"

static const fc_setting power_settings[] = {
    {"busy", FC_WATTS, offsetof(fc_power, busy_w), FC_REQUIRED, 1e-3, 1e9,
     "the power at full load, as busy = \"400 W\";", NULL},
    {"idle", FC_WATTS, offsetof(fc_power, idle_w), FC_OPTIONAL, 0, 1e9, "the power when idle", NULL},
    {0},
};

bool fc_power_read(const fc_config *owner, fc_power *power, GError **error) {
    fc_config *group = fc_config_get(owner, "power");
    if (!group)
        return true;
    if (!fc_settings_bind(group, power_settings, power, error))
        return false;
    if (!fc_config_get(group, "idle")) {
        power->idle_w = power->busy_w / 2;
        fc_config_assume(group, "idle", fc_quantity(power->idle_w, FC_WATTS).text, "half of the busy power");
    }
    return power->idle_w <= power->busy_w ||
           fc_refuse(error, fc_config_get(group, "idle")->where, "idle: expected at most the busy power, %s",
                     fc_quantity(power->busy_w, FC_WATTS).text);
}
