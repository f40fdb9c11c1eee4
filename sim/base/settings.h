/* Filling a structure from a group of settings, by a table. */
#pragma once

#include "base/config.h"
#include "base/json.h"
#include "flopcast/setting.h"

/* NULL if the table has no such key. */
const fc_setting *fc_setting_named(const fc_setting *table, const char *key);

/* Refuses a member that none of the tables knows, and names the nearest key. `tables` ends with NULL. */
bool fc_settings_known(const fc_config *group, const fc_setting *const *tables, GError **error);

/* Reads the table's keys into `target`. Defaults are written into the group, as assumed figures. */
bool fc_settings_read(fc_config *group, const fc_setting *table, void *target, GError **error);

/* Both of the above, for a group that one table describes. */
bool fc_settings_bind(fc_config *group, const fc_setting *table, void *target, GError **error);

/* Frees the records that reading has made, even if it failed. */
void fc_settings_clear(const fc_setting *table, void *target);

/* Reads one scalar into `field`, checking its unit and range. */
bool fc_setting_parse(const fc_config *value, const fc_setting *setting, void *field, GError **error);

/* Reads a count, or a share of `whole` such as 50%. With no value it is INT64_MAX. */
bool fc_share_read(const fc_config *value, int64_t whole, int64_t *count, GError **error);

/* The table's keys with their values in `source`, in forms that can be passed back as KEY=VALUE. */
json_t *fc_settings_json(const fc_setting *table, const void *source);
