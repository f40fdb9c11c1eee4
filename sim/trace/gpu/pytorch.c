/* Reading the Chrome trace JSON of PyTorch's profiler. */
#include "trace/gpu/pytorch.h"

#include "base/large_json.h"

#include <math.h>
#include <string.h>

typedef struct {
    fc_trace *trace;
    fc_pytorch_records records;
    json_t *devices;
} reader;

static bool recognises(const char *path, const char *head) {
    return g_regex_match_simple("^\\s*(\\[\\s*)?\\{\\s*\"", head, G_REGEX_RAW, 0);
}

static int stream_in(const json_t *details, const char *key) {
    int64_t number = fc_as_count(fc_number_or(details, key, -1));
    return number > INT32_MAX ? -1 : (int)number;
}

static int64_t product(const json_t *sides) {
    double all = json_array_size(sides) > 0;
    for (size_t i = 0; i < json_array_size(sides); i++)
        all *= json_number_value(json_array_get(sides, i));
    return fc_as_count(all);
}

static fc_pytorch_call_kind kind_of_call(const char *name) {
    if (strstr(name, "Synchronize"))
        return FC_CALL_WAIT;
    if (strstr(name, "StreamWaitEvent"))
        return FC_CALL_FOLLOW;
    if (strstr(name, "EventRecord"))
        return FC_CALL_RECORD;
    return strstr(name, "Memcpy") && !strstr(name, "Async") ? FC_CALL_BLOCKING_COPY : FC_CALL_OTHER;
}

static bool add_work(reader *from, const json_t *event, bool is_kernel, const char *name, int64_t line,
                     GError **error) {
    const json_t *details = json_object_get(event, "args");
    if (!fc_gpu_script_takes(from->trace->content, MAX(stream_in(details, "device"), 0)))
        return true;
    fc_pytorch_work work = {fc_number_or(details, "correlation", 0),
                            fc_number_or(event, "ts", 0),
                            stream_in(details, "stream"),
                            !is_kernel && strstr(name, "Pageable"),
                            {.name = name, .recorded_s = 1e-6 * fc_number_or(event, "dur", 0)}};
    if (is_kernel) {
        work.operation.geometry = (fc_geometry){product(json_object_get(details, "grid")),
                                                product(json_object_get(details, "block")),
                                                fc_as_count(fc_number_or(details, "registers per thread", 0)),
                                                fc_as_count(fc_number_or(details, "shared memory", 0))};
    } else if (strstr(name, "HtoD") || strstr(name, "DtoH")) {
        work.operation.kind = strstr(name, "HtoD") ? FC_COPY_IN : FC_COPY_OUT;
        work.operation.call.m = fc_as_count(fc_number_or(details, "bytes", 0));
    } else {
        work.operation.geometry = (fc_geometry){1, 1};
        work.operation.memory_share = 1;
    }
    if (work.stream < 0)
        return fc_refuse(error, NULL, "'%.60s' names no stream", name);
    if (!fc_gpu_script_admit(from->trace, &work.operation, line, error))
        return false;
    g_array_append_val(from->records.work, work);
    return true;
}

static bool is_one_of(const char *category, const char *const *names) {
    return category && g_strv_contains(names, category);
}

/* The capitalised categories are those of PyTorch before 1.13. */
static bool take_event(void *context, const char *key, json_t *event, int64_t line, GError **error) {
    reader *from = context;
    if (g_strcmp0(key, "deviceProperties") == 0)
        json_array_append(from->devices, event);
    const char *category = key && !g_str_equal(key, "traceEvents") ? NULL : fc_text_or(event, "cat", NULL);
    const char *name = fc_text_or(event, "name", "");
    const json_t *details = json_object_get(event, "args");
    bool is_kernel = is_one_of(category, (const char *const[]){"kernel", "Kernel", NULL});
    bool is_work = is_kernel || is_one_of(category, (const char *const[]){"gpu_memcpy", "gpu_memset",
                                                                          "Memcpy", "Memset", NULL});
    bool is_call = is_one_of(category, (const char *const[]){"cuda_runtime", "cuda_driver", "Runtime", NULL});
    double start_us = fc_number_or(event, "ts", NAN);
    double length_us = fc_number_or(event, "dur", NAN);
    if ((is_work || is_call) && !(fabs(start_us) < 1e17 && length_us >= 0 && length_us < 1e12))
        return fc_refuse(error, NULL, "'%.60s' needs 'ts' and 'dur', as numbers of microseconds", name);
    if (is_work)
        return add_work(from, event, is_kernel, name, line, error);
    if (is_call)
        g_array_append_vals(from->records.calls,
                            &(fc_pytorch_call){fc_number_or(details, "correlation", 0), start_us,
                                               start_us + length_us, kind_of_call(name)},
                            1);
    else if (g_strcmp0(category, "cuda_sync") == 0)
        g_array_append_vals(
            from->records.syncs,
            &(fc_pytorch_sync){fc_number_or(details, "correlation", 0), MAX(stream_in(details, "device"), 0),
                               stream_in(details, "stream"), stream_in(details, "wait_on_stream"),
                               fc_number_or(details, "wait_on_cuda_event_record_corr_id", -1),
                               json_object_get(details, "wait_on_stream") != NULL},
            1);
    return true;
}

static void reader_clear(reader *from) {
    g_array_unref(from->records.calls);
    g_array_unref(from->records.work);
    g_array_unref(from->records.syncs);
    json_decref(from->devices);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reader, reader_clear)

static bool read_trace(fc_trace *trace, const fc_config *settings, GError **error) {

    g_auto(reader) from = {trace,
                           {g_array_new(FALSE, FALSE, sizeof(fc_pytorch_call)),
                            g_array_new(FALSE, FALSE, sizeof(fc_pytorch_work)),
                            g_array_new(FALSE, FALSE, sizeof(fc_pytorch_sync))},
                           json_array()};
    if (!fc_gpu_script_begin(trace, settings, error) ||
        !fc_large_json_read(trace->path, trace->digest, take_event, &from, error))
        return false;
    const fc_gpu_script *script = trace->content;
    for (size_t i = 0; i < json_array_size(from.devices) && !trace->device_name; i++)
        if (stream_in(json_array_get(from.devices, i), "id") == script->gpu)
            trace->device_name = g_strdup(fc_text_or(json_array_get(from.devices, i), "name", NULL));
    fc_pytorch_script(trace, &from.records);
    return fc_gpu_script_end(trace, error);
}

const fc_trace_format fc_pytorch_format = {"PyTorch's profiler JSON", recognises, read_trace};
