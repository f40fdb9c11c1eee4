/* Reading one of the two runs that are compared. */
#include "base/files.h"
#include "base/output.h"
#include "trace/otf2/writer.h"
#include "validate/compare/drift.h"

#include <string.h>

enum { HEAD_BYTES = 1 << 16, MOST_MIB = 1024 };

/* A stored run may lack any of these members, and its others do not matter. */
static bool read_members(fc_side *side, const json_t *stored, GError **error) {
    static const char *const used[] = {"workload", "settings", "overrides", "platform",    "ranks",
                                       "layout",   "time_s",   "gflops",    "breakdown_s", NULL};
    fc_record_init(fc_result_keys, &side->run);
    for (const fc_key *key = fc_result_keys; key->name; key++) {
        if (g_strv_contains(used, key->name) && json_object_get(stored, key->name) &&
            !fc_record_read((const fc_key[]){*key, {0}}, stored, &side->run, side->arena, error)) {
            g_prefix_error(error, "%s:1: ", side->name);
            return false;
        }
    }
    return true;
}

/* The archive of a run records its set-up, and that of a recording does not. */
static bool read_archive(fc_side *side, const char *path, GError **error) {
    const fc_trace *trace = side->trace = fc_trace_read(path, NULL, error);
    if (!trace)
        return false;
    if (trace->format != &fc_otf2_format)
        return fc_refuse(
            error, path,
            trace->in_flops
                ? "this trace holds no times; replay it with flopcast replay --otf2 DIR, and compare the "
                  "replays"
                : "this is a GPU trace; to compare it with its replay, use flopcast replay --report");
    const fc_mpi_script *script = trace->content;
    g_autoptr(json_t) setup = fc_archive_setup(path);
    if (!read_members(side, setup, error))
        return false;
    side->run.workload = script->workload;
    side->run.platform = script->platform;
    side->run.ranks = trace->ranks;
    side->run.time_s = trace->measured_s / script->repetitions;
    side->run.gflops = fc_number_or(setup, "flops", 0) / side->run.time_s / 1e9;
    return true;
}

bool fc_side_read(fc_side *side, const char *path, GError **error) {
    *side = (fc_side){fc_valid_text(path), .arena = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GString) head = g_string_new(NULL);
    bool is_file = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    if (is_file)
        fc_text_start(path, HEAD_BYTES, head, NULL);
    if (!is_file || (fc_is_trace(path) && !strstr(head->str, "\"runs\"")))
        return read_archive(side, path, error);
    g_autofree char *text = fc_text_read(path, MOST_MIB, error);
    g_autoptr(json_t) document = text ? json_loads(text, 0, NULL) : NULL;
    const json_t *runs = json_object_get(document, "runs");
    if (!text || !read_members(side, json_array_get(runs, 0), error))
        return false;
    return (json_array_size(runs) == 1 && side->run.time_s > 0 && side->run.workload) ||
           fc_refuse(error, NULL,
                     "%s:1: expected an OTF2 archive, as from --otf2 DIR, or the --json of one run", path);
}

/* The archive is there only while it is read. */
bool fc_side_predict(fc_side *side, const fc_plan *plan, bool exact, GError **error) {
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *folder = g_build_filename(g_get_tmp_dir(), name, NULL);
    g_autoptr(fc_result) run =
        fc_output_declare(folder, &fc_archive_output, false, error)
            ? fc_simulate(plan, &(fc_run_options){.exact = exact, .archive = folder}, error)
            : NULL;
    G_GNUC_UNUSED g_auto(fc_signal_hold) hold = fc_signals_hold();
    bool read = run && fc_side_read(side, folder, error);
    fc_folder_remove(folder);
    side->name = "the prediction";
    return read;
}

void fc_side_clear(fc_side *side) {
    fc_trace_free(side->trace);
    g_clear_pointer(&side->arena, g_ptr_array_unref);
}
