/* Cooperative threads on small stacks, over Boost.Context. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fc_fibers fc_fibers;

/* `count` fibers, each of which will call body(argument, its number). NULL if their stacks cannot be mapped.
 */
fc_fibers *fc_fibers_new(int count, size_t stack_bytes, void (*body)(void *, int), void *argument);
void fc_fibers_free(fc_fibers *fibers);

/* Runs a fiber until it yields or returns. Aborts if a fiber has overrun its stack: before the one that this
 * harms runs, or when it returns. */
void fc_fiber_resume(fc_fibers *fibers, int fiber);

/* From the running fiber, back to whoever resumed it. */
void fc_fiber_yield(fc_fibers *fibers);

#ifdef __cplusplus
}
#endif
