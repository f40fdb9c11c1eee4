/* A plug-in whose ranks and threads all want their accelerator at the same time. The first of them has the
 * most to do afterwards, so the time shows who was served first. */
#include <flopcast/flopcast.h>

typedef struct {
    int64_t ranks, host_threads;
} settings;

static const fc_setting table[] = {
    {"ranks", FC_COUNT, offsetof(settings, ranks), "2", 1, 64, "the number of ranks"},
    {"host_threads", FC_COUNT, offsetof(settings, host_threads), "1", 1, 8, "the threads of each rank"},
    {0},
};

static fc_demand plan(void *given, fc_room room) {
    const settings *chosen = given;
    return (fc_demand){.ranks = chosen->ranks, .repetitions = 1, .host_threads = chosen->host_threads};
}

static double memory(const void *given, int rank) {
    return 0;
}

static void *prepare(fc_rank *rank, const void *given) {
    return rank;
}

static void launch(fc_rank *thread, int number, void *first_rank) {
    fc_stream *stream = fc_stream_new(thread, (fc_stream_role){number + 1, number});
    fc_spend(thread, 1e-3);
    fc_enqueue(thread, stream, &(fc_operation){FC_LAUNCH, "work", .geometry = {120, 256}, .block_s = 1e-3});
    fc_stream_wait(thread, stream, FC_STREAM_END);
    fc_spend(thread, first_rank && number == 0 ? 1 : 0);
}

static void run(void *rank) {
    fc_parallel(rank, launch, fc_world(rank)->me == 0 ? rank : NULL);
}

static const fc_workload tied = {.name = "tied",
                                 .summary = "launches at one time",
                                 .settings = table,
                                 .settings_bytes = sizeof(settings),
                                 .activities = (const char *const[]){"work", NULL},
                                 .plan = plan,
                                 .memory = memory,
                                 .prepare = prepare,
                                 .run = run};

FC_PLUGIN(tied);
