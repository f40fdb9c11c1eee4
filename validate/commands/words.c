#include "validate/commands/words.h"

#include <string.h>

bool fc_names_file(const char *word) {
    return !strchr(word, '=') || g_file_test(word, G_FILE_TEST_EXISTS);
}

static const fc_setting rank_settings[] = {
    {"ranks", FC_COUNT, offsetof(fc_stated_ranks, ranks), FC_OPTIONAL, 1, 1e9, NULL, NULL},
    {"ranks_per_node", FC_COUNT, offsetof(fc_stated_ranks, ranks_on_a_node), FC_OPTIONAL, 1, 65536, NULL,
     NULL},
    {0},
};

/* Each key's first value also holds for the files before it. */
static bool state_ranks(fc_measurement_words *sorted, char *word, GError **error) {
    g_autoptr(fc_config) key = fc_config_new(FC_GROUP, NULL, NULL);
    fc_stated_ranks next = g_array_index(sorted->stated, fc_stated_ranks, sorted->stated->len - 1);
    if (!fc_apply_words(key, (char *const[]){word, NULL}, false, error) ||
        !fc_settings_read(key, rank_settings, &next, error))
        return false;
    FC_EACH (fc_stated_ranks, earlier, sorted->stated) {
        earlier->ranks = earlier->ranks > 0 ? earlier->ranks : next.ranks;
        earlier->ranks_on_a_node =
            earlier->ranks_on_a_node > 0 ? earlier->ranks_on_a_node : next.ranks_on_a_node;
    }
    g_array_append_val(sorted->stated, next);
    return true;
}

static bool check_order(const fc_measurement_words *sorted, GError **error) {
    if (sorted->files->len == 0)
        return true;
    int last = g_array_index(sorted->files, fc_measurement_file, sorted->files->len - 1).stated;
    const fc_stated_ranks *used = &g_array_index(sorted->stated, fc_stated_ranks, last);
    const fc_stated_ranks *final = &g_array_index(sorted->stated, fc_stated_ranks, sorted->stated->len - 1);
    return (used->ranks == final->ranks && used->ranks_on_a_node == final->ranks_on_a_node) ||
           fc_refuse(error, rank_settings[used->ranks == final->ranks].key,
                     "no file follows its last value; put each value before the files that it is for");
}

bool fc_measurement_words_init(fc_measurement_words *sorted, char *const *words, GError **error) {
    static const char *const reaches[] = {
        [FC_UNPLACED] = "", [FC_BETWEEN] = "between=", [FC_WITHIN] = "within="};
    *sorted = (fc_measurement_words){g_array_new(FALSE, FALSE, sizeof(fc_measurement_file)),
                                     g_array_set_size(g_array_new(FALSE, TRUE, sizeof(fc_stated_ranks)), 1),
                                     fc_config_new(FC_GROUP, NULL, NULL), fc_config_new(FC_GROUP, NULL, NULL),
                                     g_ptr_array_new()};
    for (; *words; words++) {
        fc_reach reach = g_str_has_prefix(*words, reaches[FC_WITHIN])    ? FC_WITHIN
                         : g_str_has_prefix(*words, reaches[FC_BETWEEN]) ? FC_BETWEEN
                                                                         : FC_UNPLACED;
        bool of_platform = g_str_has_prefix(*words, FC_PLATFORM_PREFIX);
        if (reach != FC_UNPLACED || fc_names_file(*words)) {
            fc_measurement_file file = {*words + strlen(reaches[reach]), reach, (int)sorted->stated->len - 1};
            g_array_append_val(sorted->files, file);
        } else if (g_str_has_prefix(*words, "ranks=") || g_str_has_prefix(*words, "ranks_per_node=")) {
            if (!state_ranks(sorted, *words, error))
                return false;
        } else if (!fc_apply_words(of_platform ? sorted->platform_keys : sorted->keys,
                                   (char *const[]){*words, NULL}, of_platform, error)) {
            return false;
        } else if (of_platform) {
            g_ptr_array_add(sorted->platform_words, *words);
        }
    }
    g_ptr_array_add(sorted->platform_words, NULL);
    return check_order(sorted, error);
}

void fc_measurement_words_clear(fc_measurement_words *sorted) {
    g_array_unref(sorted->files);
    g_array_unref(sorted->stated);
    g_ptr_array_unref(sorted->platform_words);
    fc_config_free(sorted->keys);
    fc_config_free(sorted->platform_keys);
}

/* A key must have acted on some table, or agreed with one. */
static bool check_stated(const GArray *stated, GError **error) {
    const fc_stated_ranks *last = &g_array_index(stated, fc_stated_ranks, stated->len - 1);
    bool unused[] = {last->ranks > 0, last->ranks_on_a_node > 0};
    FC_EACH (const fc_stated_ranks, each, stated)
        for (size_t key = 0; key < G_N_ELEMENTS(unused); key++)
            unused[key] &= !each->used[key];
    return !(unused[0] || unused[1]) ||
           fc_refuse(
               error, rank_settings[!unused[0]].key,
               "this key is for tables of collectives that do not give it themselves, and there is none");
}

bool fc_measurements_read(const fc_measurement_words *sorted, fc_evidence *evidence, GError **error) {
    for (fc_reach reach = FC_UNPLACED; reach <= FC_WITHIN; reach++) {
        FC_EACH (const fc_measurement_file, file, sorted->files) {
            evidence->stated = &g_array_index(sorted->stated, fc_stated_ranks, file->stated);
            if (file->reach == reach && !fc_evidence_read(evidence, file->path, reach, error))
                return false;
        }
    }
    evidence->stated = NULL;
    return check_stated(sorted->stated, error);
}
