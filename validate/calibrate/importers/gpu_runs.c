/* The runs.json that flopcast-gpu writes. */
#include "validate/calibrate/importers/importer.h"

#include <string.h>

static bool add_run(const fc_import *file, const char *job, double time_s) {
    if (!job ||
        !g_regex_match_simple(
            "^(streams|sar|halo|linpack)( (layout[.])?(?!layout=|workload=)[a-z_]+=[-\\w.]+)*$", job,
            G_REGEX_DOLLAR_ENDONLY, 0) ||
        !(time_s > 1e-12 && time_s < 1e9))
        return fc_import_refuse(file, 0, "the runs in this file are not as flopcast-gpu writes them");
    g_auto(GStrv) words = g_strsplit_set(job, " =", -1);
    fc_recorded_run *run = fc_import_run(file, 0, words[0], time_s);
    run->on_gpus = true;
    for (GStrv key = words + 1; *key; key += 2)
        fc_config_override(run->settings, key[0], key[1], run->where, NULL);
    return true;
}

bool fc_import_gpu_runs(const fc_import *file) {
    g_autoptr(json_t) document = strstr(file->text, "\"gpu\"") ? json_loads(file->text, 0, NULL) : NULL;
    if (!json_object_get(document, "gpu"))
        return true;
    fc_import_found(file, "flopcast-gpu's runs", false);
    const json_t *runs = json_object_get(document, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *times = json_object_get(json_array_get(runs, i), "times_s");
        for (size_t round = 0; round < json_array_size(times); round++)
            if (!add_run(file, fc_text_or(json_array_get(runs, i), "job", NULL),
                         json_number_value(json_array_get(times, round))))
                return false;
    }
    return true;
}
