/* From tables of timings, or probes, to the couplings of each loop in them. */
#include "validate/calibrate/coupling/couple.h"
#include "base/files.h"
#include "job/context.h"
#include "validate/commands/commands.h"
#include "validate/commands/words.h"

/* Each file is read by itself, since probes of different machines do not pool. */
static bool read_file(const fc_context *context, const char *path, GArray *timings, json_t *document,
                      json_t *notes, GError **error) {
    g_autoptr(fc_evidence) evidence = fc_evidence_new(&context->sources, 0, 0);
    g_autofree char *text = fc_text_read(path, FC_MAX_MEASUREMENTS_MIB, error);
    if (!text || !(*text == '{' ? fc_evidence_parse(evidence, path, text, FC_UNPLACED, error)
                                : fc_chain_table_read(evidence, path, text, error)))
        return false;
    json_array_extend(notes, evidence->notes);
    g_array_append_vals(timings, evidence->chains->data, evidence->chains->len);
    if (evidence->cache_bytes[0] > 0 && !json_object_get(document, "cache_bytes"))
        json_object_set_new(document, "cache_bytes",
                            json_pack("[III]", (json_int_t)evidence->cache_bytes[0],
                                      (json_int_t)evidence->cache_bytes[1],
                                      (json_int_t)evidence->cache_bytes[2]));
    return evidence->chains->len > 0 ||
           fc_refuse(error, NULL, "%s:1: the file holds no timings of a loop's kernels", path);
}

json_t *fc_couple_files(const fc_order *order, json_t *notes, GError **error) {
    g_auto(fc_measurement_words) words;
    fc_coupling_request request = {0};
    if (!fc_measurement_words_init(&words, order->words, error) ||
        !fc_settings_bind(words.keys, fc_coupling_settings, &request, error))
        return NULL;
    bool placed = words.stated->len > 1;
    FC_EACH (const fc_measurement_file, file, words.files)
        placed |= file->reach != FC_UNPLACED;
    if (words.files->len == 0 || placed || fc_config_count(words.platform_keys) > 0) {
        fc_refuse(error, NULL, "expected a table of timings, or probes; see flopcast couple --help");
        return NULL;
    }
    g_autoptr(GArray) timings = g_array_new(FALSE, FALSE, sizeof(fc_chain_timing));
    g_autoptr(json_t) document = json_pack("{s:[], s:[]}", "runs", "loops");
    FC_EACH (const fc_measurement_file, file, words.files)
        if (!read_file(order->context, file->path, timings, document, notes, error))
            return NULL;
    g_autoptr(GPtrArray) workloads = fc_timed_workloads(timings);
    for (guint i = 0; i < workloads->len; i++) {
        g_auto(fc_couplings) loop;
        if (!fc_couplings_find(&loop, timings, workloads->pdata[i], request, error))
            return NULL;
        fc_couplings_report(&loop, document);
    }
    return g_steal_pointer(&document);
}
