/* Running a function in a process of its own. */
#pragma once

#include "base/error.h"

enum { FC_MAX_WORKERS = 512 };

/* Returns any bytes, or NULL with an error. */
typedef GString *fc_child_task(const void *argument, int index, GError **error);

/* Returns what `task` returns in a forked copy of this process, or its error. The copy dies with its parent.
 * What it reports to its meter goes to this process's. */
GString *fc_run_in_child(fc_child_task *task, const void *argument, GError **error);

/* An array of what it returns for each index, with so many copies at work; 0 means one on every core.
 * `weights` says how much work each is, for the meter; with NULL they are equal. */
GPtrArray *fc_run_in_children(fc_child_task *task, const void *argument, int count, int workers,
                              const double *weights, GError **error);

/* Ends the task that this process runs, with that error, from where none can be returned. Only for a task. */
G_NORETURN void fc_child_give_up(const GError *error);

/* For g_spawn's child_setup, with the parent's pid_t: the new process then ends with this one. */
void fc_end_with_parent(void *parent);

/* Which of a launcher's copies this process is, and how many there are; both 0 without a launcher. */
int fc_launched_copy(void);
int fc_launched_copies(void);

/* Whether it is one of several, and not the first. */
static inline bool fc_is_further_copy(void) {
    return fc_launched_copy() > 0 && fc_launched_copies() > 1;
}
