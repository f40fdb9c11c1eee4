/* Finding and reading users' files and shipped ones. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { FC_MAX_SETTINGS_MIB = 32, FC_MAX_MEASUREMENTS_MIB = 32, FC_MAX_GPU_TRACE_MIB = 1024 };

/* The start of a file, unpacked if it is gzipped: all of it, or at least `most_bytes`. */
GString *fc_bytes_read(const char *path, size_t most_bytes, GError **error);

/* Keeps outputs from taking this file's place. Reading it as text does so too. */
void fc_note_input(const char *path);
bool fc_was_read(const char *path);

/* A file as valid UTF-8 whose every line ends in "\n", however it was saved.  */
char *fc_text_read(const char *path, int most_mib, GError **error);

/* The same, but a last line without a newline gets none, since that may show that the file was cut. */
char *fc_text_read_unended(const char *path, int most_mib, GError **error);

/* Hands each line of a file of any length to `take`, with its number and without the spaces round it, unless
 * it is empty or begins with '#'. It stops where that returns false, and puts "file:line" before its error.
 */
bool fc_lines_read(const char *path, bool (*take)(void *context, char *line, int64_t number, GError **error),
                   void *context, GError **error);

/* Resolves `name` as a path from `directory` (NULL for the working one), then as NAME.cfg in one of the
 * `folders`, which may be NULL, then as a shipped file in any case. `kind` is "platform" or "job"; `where`
 * locates the request in messages. */
char *fc_file_find(const char *name, const char *directory, const GPtrArray *folders, const char *kind,
                   const char *where, GError **error);

/* The program or the shared library that holds this code. */
const char *fc_own_file(void);

/* A path from the folder that holds that file. */
char *fc_beside_program(const char *relative);

bool fc_same_file(const char *a, const char *b);

/* Sorted names of the shipped files of a kind. */
GStrv fc_shipped_names(const char *kind);
char *fc_shipped_path(const char *kind, const char *name);
