/* flopcast couple */
#include "validate/calibrate/coupling/couple.h"
#include "base/files.h"
#include "cli/command.h"
#include "validate/commands/words.h"
#include "report/text.h"

/* Each file is read by itself, since probes of different machines do not pool. */
static bool read_file(const fc_context *context, const char *path, GArray *timings, json_t *document,
                      GError **error) {
    g_autoptr(fc_evidence) evidence = fc_evidence_new(&context->sources, 0, 0);
    g_autofree char *text = fc_text_read(path, FC_MAX_MEASUREMENTS_MIB, error);
    if (!text || !(*text == '{' ? fc_evidence_parse(evidence, path, text, FC_UNPLACED, error)
                                : fc_chain_table_read(evidence, path, text, error)))
        return false;
    for (size_t i = 0; i < json_array_size(evidence->notes); i++)
        (void)fprintf(stderr, "flopcast: %s\n", json_string_value(json_array_get(evidence->notes, i)));
    g_array_append_vals(timings, evidence->chains->data, evidence->chains->len);
    if (evidence->cache_bytes[0] > 0 && !json_object_get(document, "cache_bytes"))
        json_object_set_new(document, "cache_bytes",
                            json_pack("[III]", (json_int_t)evidence->cache_bytes[0],
                                      (json_int_t)evidence->cache_bytes[1],
                                      (json_int_t)evidence->cache_bytes[2]));
    return evidence->chains->len > 0 ||
           fc_refuse(error, NULL, "%s:1: it holds no timings of a loop's kernels", path);
}

static bool couple(const fc_arguments *arguments, GError **error) {
    g_auto(fc_measurement_words) words;
    fc_coupling_request request = {0};
    if (!fc_measurement_words_init(&words, arguments->words, error) ||
        !fc_settings_bind(words.keys, fc_coupling_settings, &request, error))
        return false;
    const GPtrArray *files = words.files[FC_UNPLACED];
    if (files->len == 0 || words.files[FC_WITHIN]->len + words.files[FC_BETWEEN]->len > 0 ||
        fc_config_count(words.platform_keys) > 0)
        return fc_refuse(error, NULL, "expected a table of timings, or probes; see flopcast couple --help");
    g_autoptr(GArray) timings = g_array_new(FALSE, FALSE, sizeof(fc_chain_timing));
    g_autoptr(json_t) document = json_pack("{s:[], s:[]}", "runs", "loops");
    for (guint i = 0; i < files->len; i++)
        if (!read_file(arguments->context, files->pdata[i], timings, document, error))
            return false;
    g_autoptr(GPtrArray) workloads = fc_timed_workloads(timings);
    for (guint i = 0; i < workloads->len; i++) {
        g_auto(fc_couplings) loop;
        if (!fc_couplings_find(&loop, timings, workloads->pdata[i], request, error))
            return false;
        fc_couplings_report(&loop, document);
    }
    return fc_present(arguments, document, fc_text_coupling, fc_html_coupling, error);
}

const fc_command fc_couple_command = {
    .name = "couple",
    .usage = "TIMINGS.csv|PROBE... [KEY=VALUE...] [OPTION...]",
    .summary = "Predict a loop from its kernels, timed alone and in chains, and reuse those couplings where "
               "no chain was timed",
    .options = (const char *const[]){"report", NULL},
    .keys = (const fc_setting *const[]){fc_coupling_settings, NULL},
    .examples = "  printf 'chain,seconds\\nA,1\\nB,2\\nC,3\\nA+B,2.7\\nB+C,5.5\\nC+A,4\\n' > loop.csv && "
                "flopcast couple loop.csv\n"
                "  mpirun -np 2 flopcast-native probe workload=adi -o chains.json\n"
                "  flopcast couple chains.json --report coupling.html\n",
    .run = couple};
