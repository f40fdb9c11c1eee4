/* The arithmetic of a sampled loop. Each sampled step takes its sizes from the middle of its stride. */
#include "runtime/backend.h"

fc_loop fc_loop_over(fc_rank *rank, int64_t count, int64_t stages) {
    fc_loop loop = {.rank = rank, .count = count, .steps = count, .head = count, .tail = 0, .ordinal = -1};
    fc_backend_sample(&loop, stages);
    return loop;
}

static bool is_sampled(const fc_loop *loop, int64_t ordinal) {
    return ordinal >= loop->head && ordinal < loop->steps - loop->tail;
}

static double stride(const fc_loop *loop) {
    int64_t plain = loop->head + loop->tail;
    return (double)(loop->count - plain) / (double)(loop->steps - plain);
}

int64_t fc_loop_index(const fc_loop *loop, int64_t ordinal) {
    if (is_sampled(loop, ordinal))
        return loop->head + (int64_t)(((double)(ordinal - loop->head) + 0.5) * stride(loop));
    return ordinal < loop->head ? ordinal : ordinal + loop->count - loop->steps;
}

bool fc_loop_next(fc_loop *loop) {
    loop->ordinal++;
    fc_backend_step(loop, is_sampled(loop, loop->ordinal) ? stride(loop) : 1);
    return loop->ordinal < loop->steps;
}
