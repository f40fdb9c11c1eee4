/* The ranks' stacks, within the address space that the process may use. */
#pragma once

#include "engine/fiber/fiber.h"
#include "job/job.h"

/* A fiber for each host thread of so many ranks, or NULL if there is no room for them. */
fc_fibers *fc_stacks_new(const fc_job *job, int ranks, void (*body)(void *, int), void *argument);

/* Says why there was none, and returns false. */
bool fc_stacks_refused(const fc_job *job, int ranks, GError **error);
