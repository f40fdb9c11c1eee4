/* Writes the OTF2 archive that the options ask for. */
#include "trace/otf2/writer.h"

#include "base/output.h"
#include "result/observers/observers.h"
#include "trace/otf2/format.h"

typedef struct {
    fc_archive archive;
    const fc_kernel_table *kernels;
} writer;

static bool begin(void *state, const fc_watched *run, GError **error) {
    writer *to = state;
    const char *folder = run->options->archive;
    to->kernels = run->cast.kernels;
    return folder && fc_output_ensure(folder, &fc_archive_output, run->options->force, error) &&
           fc_archive_open(&to->archive, folder, error);
}

static void observe(void *state, const fc_event *event) {
    writer *to = state;
    fc_archive_observe(&to->archive, to->kernels, event);
}

static bool report(void *state, const fc_watched *run, fc_result *result, GError **error) {
    const fc_job *job = run->job;
    g_autoptr(json_t) properties = json_pack(
        "{s:s, s:o*, s:s*, s:o}", FC_OTF2_WORKLOAD, result->workload, FC_OTF2_PLATFORM,
        result->platform ? fc_json_text(result->platform) : NULL, FC_OTF2_APPROXIMATED,
        run->whole ? NULL : "true", FC_OTF2_REPETITIONS, json_sprintf("%.0f", job->demand.repetitions));
    g_autoptr(json_t) outline = fc_result_json(result);
    g_autoptr(json_t) setup =
        json_pack("{s:O, s:O*, s:O*, s:f}", "settings", json_object_get(outline, "settings"), "overrides",
                  job->platform ? json_object_get(outline, "overrides") : NULL, "layout",
                  job->launched ? NULL : job->layout, "flops", job->demand.flops);
    fc_note_unplaced_messages(run, result);
    return fc_archive_write(&((writer *)state)->archive, &run->cast, &run->map, properties, setup, error);
}

static void clear(void *state) {
    fc_archive_clear(&((writer *)state)->archive);
}

const fc_observer fc_archive_observer = {FC_RANK_EVENTS | FC_EVENTS(FC_EVENT_POST) | FC_DEVICE_EVENTS,
                                         sizeof(writer),
                                         begin,
                                         observe,
                                         report,
                                         clear};
