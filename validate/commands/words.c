#include "validate/commands/words.h"

#include <string.h>

bool fc_names_file(const char *word) {
    return !strchr(word, '=') || g_file_test(word, G_FILE_TEST_EXISTS);
}

bool fc_measurement_words_init(fc_measurement_words *sorted, char *const *words, GError **error) {
    static const char *const reaches[] = {[FC_BETWEEN] = "between=", [FC_WITHIN] = "within="};
    *sorted = (fc_measurement_words){{g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()},
                                     fc_config_new(FC_GROUP, NULL, NULL),
                                     fc_config_new(FC_GROUP, NULL, NULL),
                                     g_ptr_array_new()};
    for (; *words; words++) {
        fc_reach reach = g_str_has_prefix(*words, reaches[FC_WITHIN])    ? FC_WITHIN
                         : g_str_has_prefix(*words, reaches[FC_BETWEEN]) ? FC_BETWEEN
                                                                         : FC_UNPLACED;
        bool of_platform = g_str_has_prefix(*words, FC_PLATFORM_PREFIX);
        if (reach != FC_UNPLACED)
            g_ptr_array_add(sorted->files[reach], *words + strlen(reaches[reach]));
        else if (fc_names_file(*words))
            g_ptr_array_add(sorted->files[FC_UNPLACED], *words);
        else if (!fc_apply_words(of_platform ? sorted->platform_keys : sorted->keys,
                                 (char *const[]){*words, NULL}, of_platform, error))
            return false;
        else if (of_platform)
            g_ptr_array_add(sorted->platform_words, *words);
    }
    g_ptr_array_add(sorted->platform_words, NULL);
    return true;
}

void fc_measurement_words_clear(fc_measurement_words *sorted) {
    for (size_t reach = 0; reach < G_N_ELEMENTS(sorted->files); reach++)
        g_ptr_array_unref(sorted->files[reach]);
    g_ptr_array_unref(sorted->platform_words);
    fc_config_free(sorted->keys);
    fc_config_free(sorted->platform_keys);
}

bool fc_measurements_read(const fc_measurement_words *sorted, fc_evidence *evidence, GError **error) {
    for (fc_reach reach = FC_UNPLACED; reach <= FC_WITHIN; reach++)
        for (guint i = 0; i < sorted->files[reach]->len; i++)
            if (!fc_evidence_read(evidence, sorted->files[reach]->pdata[i], reach, error))
                return false;
    return true;
}
