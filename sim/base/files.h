/* Finding and reading users' files and shipped ones, and writing results without leaving half a file. */
#pragma once

#include "base/error.h"

#include <signal.h>
#include <stdio.h>

enum { FC_MAX_SETTINGS_MIB = 32, FC_MAX_MEASUREMENTS_MIB = 32, FC_MAX_GPU_TRACE_MIB = 1024 };

/* The start of a file, unpacked if it is gzipped: all of it, or at least `most_bytes`. */
GString *fc_bytes_read(const char *path, size_t most_bytes, GError **error);

/* Keeps outputs from taking this file's place. Reading it as text does so too. */
void fc_note_input(const char *path);

/* A file as valid UTF-8 whose every line ends in "\n", however it was saved. */
char *fc_text_read(const char *path, int most_mib, GError **error);

/* Hands each line of a file of any length to `take`, without the spaces round it, unless it is empty or
 * begins with '#'. It stops where that returns false, and puts "file:line" before its error. */
bool fc_lines_read(const char *path, bool (*take)(void *context, char *line, GError **error), void *context,
                   GError **error);

/* Resolves `name` as a path from `directory` (NULL for the working one), then as a shipped file.
 * `kind` is "platform" or "job"; `where` locates the request in messages. */
char *fc_file_find(const char *name, const char *directory, const char *kind, const char *where,
                   GError **error);

/* A path from the folder that holds this program. */
char *fc_beside_program(const char *relative);

bool fc_same_file(const char *a, const char *b);

/* Sorted names of the shipped files of a kind. */
GStrv fc_shipped_names(const char *kind);
char *fc_shipped_path(const char *kind, const char *name);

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
