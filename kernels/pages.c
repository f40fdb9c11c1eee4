/* The page faults of a fresh buffer. */
#include "flopcast/shared_kernels.h"
#include "kernels/libraries.h"

#include <sys/mman.h>
#include <unistd.h>

static double touched_bytes(double m, double n, double k) {
    return sizeof(double) * m;
}

void fc_release_pages(fc_data data, int64_t bytes) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    char *first = fc_address(data);
    char *end = first + bytes;
    first += -(uintptr_t)first % page;
    end -= (uintptr_t)end % page;
    if (first < end)
        madvise(first, (size_t)(end - first), MADV_DONTNEED);
}

static void first_touch_body(const fc_call *call) {
    int64_t page = sysconf(_SC_PAGESIZE);
    volatile char *first = fc_address(call->c);
    fc_release_pages(call->c, fc_doubles(call->m));
    for (int64_t at = 0; at < fc_doubles(call->m); at += page)
        first[at] = 0;
}

const fc_kernel fc_first_touch = {"first_touch", false, NULL, touched_bytes, .body = first_touch_body};
