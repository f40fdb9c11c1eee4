/* Mistakes in a workload that would otherwise end in a wrong figure, or in no answer. */
#include "engine/state.h"

#include <math.h>

void fc_misuse(fc_sim_rank *rank, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!rank->engine->error)
        fc_fail(&rank->engine->error, "rank %d %s", rank->id, what);
}

void fc_halt(fc_sim_rank *rank) {
    for (;;)
        fc_sleep(rank);
}

static bool is_amount(double (*amount)(double m, double n, double k), const fc_call *call) {
    double value = amount ? amount((double)call->m, (double)call->n, (double)call->k) : 0;
    return value >= 0 && isfinite(value);
}

void fc_check_call(fc_sim_rank *rank, const fc_call *call) {
    const fc_kernel *kernel = call->kernel;
    if (!kernel)
        fc_misuse(rank, "makes a call, or a reduction's `combine`, that has no kernel");
    else if (!fc_kernels[fc_kernel_slot(kernel)])
        fc_misuse(rank, "calls %s, which is not among its workload's `kernels`", kernel->name);
    else if ((call->m | call->n | call->k) < 0)
        fc_misuse(rank, "calls %s with a negative m, n or k", kernel->name);
    else if (kernel->body && !(is_amount(kernel->flops, call) && is_amount(kernel->bytes, call)))
        fc_misuse(rank, "calls %s, whose `flops` or `bytes` is then negative or not a number", kernel->name);
    else if (rank->common.stage > rank->engine->stages)
        fc_misuse(rank, "gave fc_stage %d, but there are %d stages", rank->common.stage - 1,
                  rank->engine->stages);
    else
        return;
    fc_halt(rank);
}

void fc_check_outside_sample(fc_sim_rank *rank) {
    if (rank->weight != 1)
        fc_misuse(rank,
                  "leaves an fc_loop early, or begins another inside it, so its sample means nothing; give "
                  "fc_loop_over the steps that do run, or use --exact");
}
