/* Writing results without leaving half a file. */
#pragma once

#include "base/error.h"

#include <signal.h>
#include <stdio.h>

/* Refuses a path that cannot be written, or of a file that has been read, before any time is spent on its
 * content. */
bool fc_output_check(const char *path, GError **error);

/* Replaces `path`, atomically. */
bool fc_text_write(const char *path, const char *text, GError **error);

/* Refuses a folder that cannot be made, or that holds anything. */
bool fc_folder_check(const char *path, GError **error);
void fc_folder_remove(const char *path);

/* While this is held, a signal that would end the process waits, so that no half-made file is left. */
typedef struct {
    sigset_t before;
} fc_signal_hold;

fc_signal_hold fc_signals_hold(void);
void fc_signals_release(fc_signal_hold *hold);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_signal_hold, fc_signals_release)
bool fc_signal_is_waiting(void);

/* A nameless temporary file, which vanishes however the process ends. */
FILE *fc_spool_new(GError **error);

/* Replaces `path`, atomically, with all that was written to the spool. */
bool fc_spool_publish(FILE *spool, const char *path, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)
