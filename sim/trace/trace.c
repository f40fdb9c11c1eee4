#include "trace/trace.h"

#include "base/meter.h"

#include <errno.h>
#include <sys/stat.h>

static const fc_trace_format *const formats[] = {FC_TRACE_FORMATS(FC_ADDRESS)};

/* A pipe cannot be looked into without being used up. */
static const fc_trace_format *format_of(const char *path, GError **error) {
    enum { HEAD_BYTES = 1 << 20 };
    struct stat status;
    if (stat(path, &status) != 0) {
        fc_refuse(error, path, "cannot read it: %s", g_strerror(errno));
        return NULL;
    }
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        fc_refuse(error, path, "a trace must be a file or a folder, since it is read more than once");
        return NULL;
    }
    g_autoptr(GString) head = g_string_new(NULL);
    g_autoptr(GError) not_text = NULL;
    if (S_ISREG(status.st_mode))
        fc_text_start(path, HEAD_BYTES, head, &not_text);
    const char *names[G_N_ELEMENTS(formats) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (formats[i]->recognises(path, head->str))
            return formats[i];
        names[i] = formats[i]->name;
    }
    g_autofree char *expected = fc_suggest("", names);
    if (not_text)
        fc_refuse(error, NULL, "%s; %s", not_text->message, expected);
    else
        fc_refuse(error, NULL, "%s:1: this is not a trace format that flopcast knows; %s", path, expected);
    return NULL;
}

bool fc_is_trace(const char *path) {
    return format_of(path, NULL) != NULL;
}

fc_trace *fc_trace_read(const char *path, const fc_config *settings, GError **error) {
    g_autoptr(fc_trace) trace = g_new(fc_trace, 1);
    *trace = (fc_trace){g_strdup(path), format_of(path, error), .digest = g_checksum_new(G_CHECKSUM_SHA256),
                        .contents = json_array(), .notes = json_array()};
    g_auto(fc_meter) meter = {.doing = "reading the trace", .reads = true};
    fc_meter_begin(&meter);
    if (!trace->format || !trace->format->read(trace, settings, error))
        return NULL;
    return g_steal_pointer(&trace);
}

void fc_trace_free(fc_trace *trace) {
    if (!trace)
        return;
    if (trace->content)
        trace->free_content(trace->content);
    g_checksum_free(trace->digest);
    json_decref(trace->contents);
    json_decref(trace->notes);
    g_free(trace->nodes);
    g_clear_pointer(&trace->hosts, g_ptr_array_unref);
    g_free(trace->device_name);
    g_free(trace->path);
    g_free(trace);
}

void fc_trace_compare(const fc_trace *trace, fc_result *run) {
    if (trace->measured_s > 0) {
        run->measured_s = trace->measured_s;
        run->error = run->time_s / trace->measured_s - 1;
    }
    if (trace->compare)
        trace->compare(trace, run);
}
