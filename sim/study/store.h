/* A directory of finished runs, each under a digest of all that decides it, so that changed inputs can never
 * find an old result. Any number of processes, on any hosts that see it, may use it at once. */
#pragma once

#include "result/result.h"

typedef struct {
    char *directory;
    char *program; /* a digest of the running executable */
} fc_store;

/* With no directory, one in the user's cache. Clear it even if this fails. */
bool fc_store_open(fc_store *store, const char *directory, GError **error);
void fc_store_clear(fc_store *store);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_store, fc_store_clear)

/* The name under which a run is kept. Its options may not ask for files, `samples` or `rank_speeds`. */
char *fc_store_name(const fc_store *store, fc_plan *plan, const fc_run_options *options);

/* Makes the name this process's own until it ends; false if another has it. With `wait` it waits until no
 * other owns it, and then shares it with all that have waited. */
bool fc_store_claim(const fc_store *store, const char *name, bool wait);
bool fc_store_has(const fc_store *store, const char *name);

/* NULL if there is no such run, or if it is damaged. */
fc_result *fc_store_load(const fc_store *store, const char *name);
bool fc_store_save(const fc_store *store, const char *name, const fc_result *result, GError **error);
