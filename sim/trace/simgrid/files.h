/* The files of a time-independent trace: one for all ranks, an index of one for each, or a folder of those.
 */
#pragma once

#include "base/error.h"

bool fc_is_simgrid_trace(const char *path, const char *head);

/* The paths of the files that hold the actions. */
GPtrArray *fc_simgrid_files(const char *path, GError **error);

/* The name of each rank's host, from the file beside a trace's index. NULL if there is none for so many
 * ranks. */
GPtrArray *fc_simgrid_hosts(const char *path, int ranks);

/* Both take a word off the front of a line, with the spaces after it. NULL for no word, and -1 for no rank.
 */
char *fc_next_word(char **line);
int fc_rank_of_line(char **line);
