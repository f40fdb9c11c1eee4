/* Finding users' files and shipped ones. */
#pragma once

#include "base/text.h"

/* Keeps outputs from taking this file's place. Reading it as text does so too. */
void fc_note_input(const char *path);
bool fc_was_read(const char *path);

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

/* The sorted paths within a folder of all that it and its subfolder hold. `subfolder` may be NULL. */
GPtrArray *fc_folder_names(const char *folder, const char *subfolder);

/* For sorting an array of strings. */
int fc_by_text(const void *a, const void *b);

/* Sorted names of the shipped files of a kind. */
GStrv fc_shipped_names(const char *kind);
char *fc_shipped_path(const char *kind, const char *name);

/* A key for what has been read under a name, which differs from one working folder to another. */
char *fc_file_key(const char *name, const char *part);
