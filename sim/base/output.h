/* Writing results without losing a file, or leaving half of one.
 *
 * A program declares each output before it starts work. The same rule is applied then and when the output is
 * written: only an output of the same kind is replaced, unless the user gives --force. */
#pragma once

#include "base/output_kinds.h"

#include <signal.h>
#include <stdio.h>

/* Refuses a path that cannot be written, that holds what must not be replaced, or that another output has.
 * Nothing is made yet. A pipe or a device is opened, and "-" is stdout. */
bool fc_output_declare(const char *path, const fc_output_kind *kind, bool force, GError **error);

/* Declares it, unless the program has. A user of the library has not. */
bool fc_output_ensure(const char *path, const fc_output_kind *kind, bool force, GError **error);

/* Whether a declared output goes where the program prints. */
bool fc_output_has_stdout(void);

/* Whether it is a pipe or a device, beside which no other file can be put. */
bool fc_output_is_stream(const char *path);

/* Checks a declared output again. A command calls this once it has read its inputs, which are not replaced.
 */
bool fc_output_check(const char *path, GError **error);

/* Writes a declared file, atomically, through symbolic links and with the mode that it had. If something else
 * has come there during the work, the result is saved beside it, and the error says where. */
bool fc_output_write(const char *path, const char *text, GError **error);

/* While this is held, a signal that would end the process waits, so that no half-made file is left. */
typedef struct {
    sigset_t before, held;
} fc_signal_hold;

fc_signal_hold fc_signals_hold(void);
void fc_signals_release(fc_signal_hold *hold);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_signal_hold, fc_signals_release)
bool fc_signal_is_waiting(void);

/* A hidden folder in which the files of a declared folder are made. Signals are held while it lasts. */
typedef struct {
    const char *folder;
    char *path;
    int lock;
    fc_signal_hold hold;
} fc_staging;

/* Where it will be, which is the same for every process. */
char *fc_staging_path(const char *folder);
fc_staging *fc_staging_new(const char *folder, GError **error);
bool fc_staging_add(const fc_staging *staging, const char *name, const char *text, GError **error);

/* Puts its files in the place of the folder's earlier ones, as fc_output_write would. Files of other names
 * stay. */
bool fc_staging_publish(fc_staging *staging, GError **error);
void fc_staging_free(fc_staging *staging);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_staging, fc_staging_free)

/* A nameless temporary file, which vanishes however the process ends. */
FILE *fc_spool_new(GError **error);

/* As fc_output_write, with all that was written to the spool. */
bool fc_spool_publish(FILE *spool, const char *path, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* For a temporary folder: it removes all that is there. */
void fc_folder_remove(const char *path);
