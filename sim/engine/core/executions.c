/* Kernel calls as work on a processor.
 *
 * A rank's calls that follow each other on one processor make one execution, which is a stretch. It runs
 * before the rank does anything that others can see, and the rank's clock is then the machine's. On a machine
 * that runs ahead there are no stretches. */
#include "engine/core/core.h"

/* Every thread has a core of its own, even where a layout has counted only the first. */
void fc_processors_init(fc_engine *engine) {
    const fc_job *job = engine->job;
    engine->nodes =
        fc_engine_alloc(engine, sizeof(fc_processor) * (size_t)engine->platform->node_count, NULL);
    engine->working = fc_engine_alloc(engine, sizeof(uint64_t) * (size_t)engine->platform->node_count, NULL);
    for (int id = 0; id < job->ranks; id++)
        engine->nodes[job->places[id].node].cores += job->places[id].threads + fc_host_threads(job) - 1;
}

fc_processor *fc_node_processor(fc_engine *engine, int node) {
    fc_processor *processor = &engine->nodes[node];
    if (processor->speed == 0) {
        const fc_node_type *type = fc_type_of(engine->platform, node);
        *processor = (fc_processor){node, -1, MAX(processor->cores, (int)type->cores),
                                    type->kernels[FC_DGEMM_SLOT].rate};
    }
    return processor;
}

static void wake(fc_timer *timer) {
    fc_wake(FC_OWNER(timer, fc_sim_rank, stretch.timer));
}

/* A rank's clock is behind the machine's only between fc_wait_any and the wait that follows it. */
void fc_stretch_run(fc_sim_rank *rank) {
    fc_execution *stretch = &rank->stretch;
    if (stretch->until_s > fc_clock(rank->engine)) {
        stretch->done = wake;
        fc_execution_start(rank->engine->machine, stretch);
        fc_fiber_yield(rank->engine->fibers);
        rank->clock_s += fc_clock(rank->engine) - stretch->until_s;
    }
    stretch->processor = NULL;
}

void fc_stretch_add(fc_sim_rank *rank, fc_processor *processor, double cores, double time_s) {
    if (rank->stretch.processor != processor || rank->stretch.until_s != rank->clock_s) {
        fc_finish_computing(rank);
        rank->stretch = (fc_execution){processor, cores, rank->clock_s};
    }
    rank->stretch.until_s = rank->clock_s + time_s;
}
