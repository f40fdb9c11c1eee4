/* Keys that are set on top of a file, by words KEY=VALUE or through the library. */
#pragma once

#include "base/config.h"
#include "base/json.h"

#define FC_PLATFORM_PREFIX "platform."

/* An object with the text of each key, in the order of first setting. JSON's null takes a key away. */
typedef json_t fc_overrides;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_overrides, json_decref)

/* With NULL for a value, a job's key is taken away, and a platform's figure is no longer overridden. */
void fc_overrides_set(fc_overrides *overrides, const char *key, const char *value);
bool fc_overrides_set_word(fc_overrides *overrides, const char *word, GError **error);

/* `words` ends with NULL. */
fc_overrides *fc_overrides_of(char *const *words, GError **error);

/* Applies the keys that begin with FC_PLATFORM_PREFIX, or else those that do not. */
bool fc_overrides_apply(const fc_overrides *overrides, bool of_platform, fc_config *settings, GError **error);

/* Both of the above. */
bool fc_apply_words(fc_config *settings, char *const *words, bool of_platform, GError **error);
