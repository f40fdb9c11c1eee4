#include "trace/trace.h"

#include "base/files.h"

#include <errno.h>
#include <sys/stat.h>

static const fc_trace_format *const formats[] = {&fc_otf2_format, &fc_simgrid_format, &fc_kineto_format,
                                                 &fc_nvprof_format, NULL};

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
    g_autoptr(GString) head =
        S_ISDIR(status.st_mode) ? g_string_new(NULL) : fc_bytes_read(path, HEAD_BYTES, error);
    if (!head)
        return NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    for (const fc_trace_format *const *format = formats; *format; format++) {
        if ((*format)->recognises(path, head->str))
            return *format;
        g_string_append_printf(names, "%s%s",
                               format == formats ? ""
                               : format[1]       ? ", "
                                                 : " or ",
                               (*format)->name);
    }
    bool wide = head->len > 1 && (g_str_has_prefix(head->str, "\xff\xfe") ||
                                  g_str_has_prefix(head->str, "\xfe\xff") || !head->str[1]);
    fc_refuse(error, NULL, "%s:1: %s; expected %s", path,
              wide ? "it is saved as UTF-16, and not as UTF-8" : "this is no trace that flopcast knows",
              names->str);
    return NULL;
}

bool fc_is_trace(const char *path) {
    return format_of(path, NULL) != NULL;
}

fc_trace *fc_trace_read(const char *path, const fc_config *settings, GError **error) {
    g_autoptr(fc_trace) trace = g_new(fc_trace, 1);
    *trace = (fc_trace){g_strdup(path), format_of(path, error), .digest = g_checksum_new(G_CHECKSUM_SHA256),
                        .contents = json_array(), .notes = json_array()};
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
