#include "engine/stacks.h"

#include "base/error.h"
#include "base/units.h"

#include <math.h>
#include <sys/resource.h>

/* Only the pages that a rank touches take memory: usually two or three. A user's workload is promised the
 * usual size. The shipped ones use under half of the least. */
enum { USUAL_BYTES = 128 << 10, LEAST_BYTES = 32 << 10 };

/* About what a rank needs beside its stack. Advice on a limit allows twice that. */
enum { RECORD_BYTES = 4 << 10 };

static double limit_bytes(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? (double)limit.rlim_cur
                                                                                : INFINITY;
}

/* The stacks shrink only to leave half of a limit to the rest of the simulation. */
static size_t stack_bytes(const fc_job *job, int fibers) {
    bool shipped = job->platform->sources.number == 0;
    size_t bytes = USUAL_BYTES;
    while (shipped && bytes > LEAST_BYTES && (double)bytes * fibers > limit_bytes() / 2)
        bytes /= 2;
    return bytes;
}

/* Stacks that only just fit would leave no room for the ranks' records, and a failed allocation aborts. */
fc_fibers *fc_stacks_new(const fc_job *job, int ranks, void (*body)(void *, int), void *argument) {
    int fibers = ranks * fc_host_threads(job);
    if ((double)(stack_bytes(job, fibers) + RECORD_BYTES) * fibers > limit_bytes())
        return NULL;
    return fc_fibers_new(fibers, stack_bytes(job, fibers), body, argument);
}

bool fc_stacks_refused(const fc_job *job, int ranks, GError **error) {
    const double program_bytes = 256 << 20;
    int fibers = ranks * fc_host_threads(job);
    double needed = program_bytes + ((double)stack_bytes(job, fibers) + 2.0 * RECORD_BYTES) * fibers;
    g_autofree char *limit =
        isfinite(limit_bytes())
            ? g_strdup_printf("'ulimit -v' allows %s; raise it to %.0f or more",
                              fc_quantity(limit_bytes(), FC_BYTES).text, ceil(needed / 1024))
            : g_strdup("the system refuses that; see vm.overcommit_memory");
    return fc_fail(error, "the %s ranks need about %s of address space, but %s", fc_thousands(ranks).text,
                   fc_quantity(needed, FC_BYTES).text, limit);
}
