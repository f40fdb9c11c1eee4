#include "base/overrides.h"

#include <string.h>

void fc_overrides_set(fc_overrides *overrides, const char *key, const char *value) {
    g_autoptr(json_t) name = fc_json_text(key);
    if (!value && g_str_has_prefix(key, FC_PLATFORM_PREFIX))
        json_object_del(overrides, json_string_value(name));
    else
        json_object_set_new(overrides, json_string_value(name), value ? fc_json_text(value) : json_null());
}

bool fc_overrides_set_word(fc_overrides *overrides, const char *word, GError **error) {
    g_auto(GStrv) sides = g_strsplit(word, "=", 2);
    if (g_strv_length(sides) < 2)
        return fc_refuse(error, NULL,
                         "expected KEY=VALUE, without spaces around '=' or after commas, not '%s'", word);
    fc_overrides_set(overrides, sides[0], sides[1]);
    return true;
}

fc_overrides *fc_overrides_of(char *const *words, GError **error) {
    g_autoptr(fc_overrides) overrides = json_object();
    for (; words && *words; words++)
        if (!fc_overrides_set_word(overrides, *words, error))
            return NULL;
    return g_steal_pointer(&overrides);
}

static void take_away(fc_config *settings, const char *path) {
    const char *dot = strrchr(path, '.');
    g_autofree char *owner = dot ? g_strndup(path, (size_t)(dot - path)) : NULL;
    fc_config *group = dot ? (fc_config *)fc_config_find(settings, owner) : settings;
    if (group && group->shape == FC_GROUP)
        fc_config_free(fc_config_take(group, dot ? dot + 1 : path));
}

bool fc_overrides_apply(const fc_overrides *overrides, bool of_platform, fc_config *settings,
                        GError **error) {
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)overrides, key, value) {
        if (g_str_has_prefix(key, FC_PLATFORM_PREFIX) != of_platform)
            continue;
        const char *path = key + (of_platform ? strlen(FC_PLATFORM_PREFIX) : 0);
        g_autofree char *text = g_strdup(json_string_value(value));
        g_autofree char *word = g_strconcat(key, "=", text, NULL);
        if (!text)
            take_away(settings, path);
        else if (!fc_config_override(settings, path, g_strstrip(text), word, error))
            return false;
    }
    return true;
}

bool fc_apply_words(fc_config *settings, char *const *words, bool of_platform, GError **error) {
    g_autoptr(fc_overrides) overrides = fc_overrides_of(words, error);
    return overrides && fc_overrides_apply(overrides, of_platform, settings, error);
}
