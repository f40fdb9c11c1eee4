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

char *fc_store_key(const fc_store *store, fc_plan *plan, bool exact);

/* Makes the key this process's own until it ends. Without `wait`, false if another has it. */
bool fc_store_claim(const fc_store *store, const char *key, bool wait);

/* The run with `shift` added to the job's seed. NULL if there is none, or if it is damaged. */
fc_result *fc_store_load(const fc_store *store, const char *key, int shift);
bool fc_store_save(const fc_store *store, const char *key, int shift, const fc_result *result,
                   GError **error);
