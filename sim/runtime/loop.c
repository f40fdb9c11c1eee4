/* Loops, of which the runtime may choose to run a sample. */
#include "runtime/backend.h"

fc_loop fc_loop_vouched(fc_rank *rank, int64_t count, int64_t stages, fc_steps steps) {
    fc_loop loop = fc_loop_whole(rank, count);
    fc_backend_sample(&loop, stages, steps, (fc_nesting){FC_PLAIN_LOOP});
    return loop;
}

fc_loop fc_loop_closing(fc_rank *rank, int64_t count, int64_t stages) {
    fc_loop loop = fc_loop_whole(rank, count);
    rank->share_before = 1;
    fc_backend_sample(&loop, stages, FC_STEPS_SMOOTH, (fc_nesting){FC_CLOSING_LOOP});
    return loop;
}

fc_loop fc_loop_over(fc_rank *rank, int64_t count, int64_t stages) {
    return fc_loop_vouched(rank, count, stages, FC_STEPS_UNKNOWN);
}

bool fc_loop_next(fc_loop *loop) {
    loop->ordinal++;
    fc_backend_step(loop);
    return loop->ordinal < loop->steps;
}
