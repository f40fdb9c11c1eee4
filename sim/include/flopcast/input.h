/* Files other than job files that a workload takes its settings or its work from. docs/plugins.md has an
 * example. */
#pragma once

#include "flopcast/workload.h"

FC_BEGIN_PUBLIC

/* The text file that --dat names, while it is being read. Its lines count from 1. All that these calls return
 * lasts until `read` ends. */
typedef struct fc_input_file fc_input_file;

/* Without its folder. */
const char *fc_input_name(const fc_input_file *file);

/* A line as valid UTF-8, without its end; NULL beyond the last line. */
const char *fc_input_line(const fc_input_file *file, int line);

/* The same, split at spaces of any kind. The list ends with NULL, and is empty beyond the last line. */
const char *const *fc_input_words(fc_input_file *file, int line);

/* Gives one of the workload's own settings a value. A key that gets several has a list, and the job then has
 * a run for each combination of the lists. A bad value refuses the file at that line, and returns false. */
bool fc_input_set(fc_input_file *file, int line, const char *key, const char *value);

/* Whether the user has set that key too. fc_input_set then ignores its values, even bad ones. */
bool fc_input_is_replaced(const fc_input_file *file, const char *key);

/* Refuses the file with the message "file:line: reason", and returns false. A further call names a likely
 * cause, which is shown first. */
bool fc_input_refuse(fc_input_file *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds a sentence to the notes of each run. */
void fc_input_note(fc_input_file *file, const char *format, ...) __attribute__((format(printf, 2, 3)));

FC_END_PUBLIC

struct fc_input {
    const char *name; /* of the kind of file, with its article; `read` needs it */
    void (*read)(fc_input_file *file);

    /* Optional: keys whose lists vary slowest, the slowest first; ends with NULL. The others follow in the
     * order in which they are set. */
    const char *const *order;

    const char *replays; /* the kind of trace that the workload replays, or NULL */
};
