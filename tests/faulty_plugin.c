/* A plug-in with the mistake that the variable FAULT names. */
#include "flopcast/flopcast.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool has(const char *fault) {
    const char *chosen = getenv("FAULT");
    return chosen && strcmp(chosen, fault) == 0;
}

static double bytes(double m, double n, double k) {
    return has("nan") ? NAN : m;
}

static void body(const fc_call *call) {
}

static fc_kernel kernel = {.name = "own", .bytes = bytes, .body = body};

static fc_demand plan(void *settings, fc_room room) {
    const char *ranks = getenv("RANKS");
    return (fc_demand){.ranks = ranks ? strtol(ranks, NULL, 10) : 1, .repetitions = 1, .events = 1e9};
}

static double memory(const void *settings, int rank) {
    return 0;
}

static void *prepare(fc_rank *rank, const void *settings) {
    return rank;
}

/* These need three ranks. A long message holds its sender, and a short one does not. */
static void misuse_together(const fc_comm *world) {
    enum { LONG = 1 << 20, MANY = 5000 };
    fc_data data = fc_bulk(world->rank, LONG);
    int me = world->me;
    for (int call = 0; call < MANY && has("late-root"); call++)
        fc_bcast(world, call % 3, data, 8);
    if (has("own-root") || has("late-root") || has("own-root-long"))
        fc_bcast(world, me, data, has("own-root-long") ? LONG : 8);
    if (has("no-root"))
        fc_bcast(world, (me + 1) % 3, data, 8);
    if (has("operation") && me == 1)
        fc_barrier(world);
    fc_bcast(world, has("root") ? 7 : 0, data, has("size") && me == 0 ? 4 : 8);
    if (has("reduce-root"))
        fc_reduce(world, -1, &(fc_reduction){data, data, 8, {&kernel}, false});
    if (has("scratch"))
        fc_allreduce(world, &(fc_reduction){fc_control(&(double){0}), .bytes = 8, {&kernel}});
    if (has("extra") && me == 0)
        fc_bcast(world, 0, data, 8);
    if (me == 0 && (has("unreceived") || has("unreceived-long") || has("unwaited") || has("room")))
        fc_send(world, 2, 5, data, has("unreceived-long") ? LONG : 16);
    if (me == 2 && has("unwaited"))
        fc_irecv(world, 0, 5, data, 16);
    if (me == 2 && has("room"))
        fc_recv(world, 0, 5, data, 8);
}

static void run(void *rank) {
    if (fc_world(rank)->size > 1) {
        misuse_together(fc_world(rank));
        return;
    }
    fc_request *request =
        fc_isend(fc_world(rank), has("peer"), has("tag") ? -1 : 0, fc_bulk(rank, 8), has("bytes") ? -8 : 8);
    fc_recv(fc_world(rank), 0, 0, fc_bulk(rank, 8), 8);
    fc_wait(rank, request);
    fc_wait(rank, has("twice") ? request : NULL);
    fc_activity(rank, has("activity"));
    fc_stage(rank, has("stage") ? 0 : -1);
    for (fc_loop loop = fc_loop_over(rank, 10000, 1);
         fc_loop_next(&loop) && !(has("break") && loop.ordinal == 20);)
        fc_compute(rank, &(fc_call){has("null") ? NULL : &kernel, has("shape") ? -1 : 1});
    puts("printed");
}

static fc_setting settings[] = {{"steps", FC_COUNT, 0, "1", 1, 10, "unused", NULL}, {0}};

static fc_workload workload = {.name = "faulty",
                               .settings = settings,
                               .settings_bytes = sizeof(int64_t),
                               .activities = (const char *const[]){"work", NULL},
                               .plan = plan,
                               .memory = memory,
                               .prepare = prepare,
                               .run = run,
                               .kernels = (const fc_kernel *const[]){&kernel, NULL}};

static void *weigh(void *given, const fc_place *places) {
    return NULL;
}

static const fc_balancing balancing = {weigh};

__attribute__((constructor)) static void spoil(void) {
    kernel.name = has("taken") ? "dgemm" : has("name") ? "my own" : kernel.name;
    kernel.body = has("body") ? NULL : body;
    settings[0].fallback = has("default") ? "lots" : "1";
    settings[0].offset = has("offset") ? sizeof(int64_t) : 0;
    settings[0].type = has("choices")    ? FC_CHOICE
                       : has("fields")   ? FC_RECORDS
                       : has("size-key") ? FC_NUMBER
                                         : FC_COUNT;
    workload.size_key = has("size-key") ? "steps" : NULL;
    workload.placement = has("parts") ? FC_IN_PARTS : FC_RANK_PER_CORE;
    workload.balancing = has("typical") ? &balancing : NULL;
    workload.probed = has("probed") ? "iterations=2" : "steps=2";
    workload.memory = has("member") ? NULL : memory;
    workload.kernels = has("unlisted") ? NULL : workload.kernels;
}

FC_PLUGIN(workload);
