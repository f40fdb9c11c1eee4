/* Where an output's path leads, and putting a file there. Only output.c, which decides whether to, uses it.
 */
#pragma once

#include "base/error.h"

/* The whole path at the end of all symbolic links, whether or not anything is there. It stops at a link that
 * stands for one of this process's descriptors. */
char *fc_path_target(const char *path);

/* The nearest of a target and the folders above it that exists. */
char *fc_path_existing(const char *target);

/* Opens a pipe, a device or one of this process's descriptors. `stream` becomes -1 for any other path.
 * `is_stdout` says whether it is where the program prints. */
bool fc_stream_open(const char *path, int *stream, bool *is_stdout, GError **error);

/* These three fail with errno set. */
bool fc_write_all(int descriptor, const char *bytes, size_t size);

/* A new hidden file beside the target. */
char *fc_file_stage(const char *target, const char *bytes, size_t size);

/* Moves a file to the target, whose mode, owner and access list it takes. */
bool fc_file_move(const char *staged, const char *target);

/* Moves a file or a folder to a free name that begins with the target's, and returns where it now is. */
char *fc_move_beside(const char *staged, const char *target);
