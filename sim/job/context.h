/* What the runs of one program share: the workloads, and the files that have been read. */
#pragma once

#include "platform/platform.h"
#include "result/result.h"
#include "trace/trace.h"

/* A workload that is ready to be planned. */
typedef struct {
    const fc_workload *workload;
    fc_sources sources; /* with its kernels */
    const char *digest; /* of a plug-in and its own libraries; otherwise "" */
} fc_loaded;

struct fc_context {
    const fc_workload *const *shipped;
    fc_sources sources; /* with the kernels of those */
    GPtrArray *loaded;  /* of fc_loaded: the shipped workloads, and then the user's */
    GPtrArray *folders;
    GHashTable *traces, *texts;
    bool pins_plugins;
};

/* A shipped or added workload; NULL if there is none of that name. */
const fc_loaded *fc_context_named(const fc_context *context, const char *name);

/* That, or a plug-in by its path. */
const fc_loaded *fc_context_workload(fc_context *context, const fc_config *name, GError **error);

/* "did you mean ...?", among the workloads' names and `others`, which may be NULL. */
char *fc_context_suggest(const fc_context *context, const char *word, GStrv others);

/* `settings` are the job's, some of which may choose a part of the trace. The context keeps it. */
const fc_trace *fc_context_trace(fc_context *context, const char *path, const fc_config *settings,
                                 GError **error);

/* An input file's text, which the context keeps. */
const char *fc_context_text(fc_context *context, const char *path, GError **error);

/* Whether a workload of that name would be a plug-in. */
bool fc_is_plugin(const char *name);

/* Whether it can name a workload, a stage or a kernel, in a platform file too. */
bool fc_is_name(const char *name);

/* ---- plugin.c, pinned.c and workload_check.c ---- */

/* Moves a library from dlopen, and those that came in with it, into memory of the process's own. Otherwise
 * `cp new.so old.so` would change, or take away, the code that is running. */
bool fc_library_pin(void *library, GError **error);

/* Returns the workload, which is not yet checked, and sets a checksum of its code. */
const fc_workload *fc_plugin_load(const fc_config *name, bool pinned, const char **digest, GError **error);

/* Checks all of a user's workload that can be checked before a run. */
bool fc_workload_check(const fc_context *context, const fc_workload *workload, GError **error);
