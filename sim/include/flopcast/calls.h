/* Kernels, and their calls on a rank's cores or its accelerator. */
#pragma once

#include "flopcast/data.h"

#include <stdbool.h>

#pragma GCC visibility push(default)

typedef struct fc_kernel fc_kernel;

/* Each kernel's descriptor says what it makes of these. Only m, n and k decide its cost. */
typedef struct {
    const fc_kernel *kernel;
    int64_t m, n, k;
    fc_data a, b, c;
    int64_t option[4];
} fc_call;

struct fc_kernel {
    const char *name;
    bool threaded;                                 /* it runs on all the rank's threads, and not on one */
    double (*flops)(double m, double n, double k); /* NULL if it only moves data */
    double (*bytes)(double m, double n, double k); /* to and from memory */
    /* What a simulated call does to control data, in place of the body; NULL for nothing. */
    void (*stand_in)(const fc_call *call, uint64_t seed);
    double
        share_of_dgemm; /* its usual rate on a core, for platforms that do not state one; 0 for all of it */
    bool single;        /* its flops are in single precision */
    void (*body)(const fc_call *call); /* of a plug-in's kernel: what a real run does */
};

typedef struct fc_request fc_request;

void fc_compute(fc_rank *rank, const fc_call *call);

/* Calls a kernel that makes a choice from the data, with `c` set to room for its answer, which lasts until
 * this rank asks again. A simulated answer is a typical one that depends on the seed, the shape and the
 * options. */
const void *fc_ask(fc_rank *rank, const fc_call *call, size_t answer_bytes);

/* Hands a call to the rank's accelerator, behind the rank's earlier ones. A rank with none computes it now.
 */
fc_request *fc_offload(fc_rank *rank, const fc_call *call);

/* In an FC_RESIDENT job an accelerator rank's data lies on its accelerator, where all its kernels run.
 * Between these two calls they run on its cores instead, on `bytes` that cross the bus at each. Elsewhere
 * they do nothing. */
void fc_fetch_to_host(fc_rank *rank, int64_t bytes);
void fc_return_to_accelerator(fc_rank *rank, int64_t bytes);

/* Work of which only the time is known. In a replay that is the recording machine's time. */
void fc_spend(fc_rank *rank, double time_s);

/* Lets time pass, with its cores idle. */
void fc_pause(fc_rank *rank, double time_s);

#pragma GCC visibility pop
