/* The collectives and communicators move the right bytes, for every size of group. */
#include "tests/support.h"

enum { MOST_RANKS = 13 };

static const char cluster[] =
    "nodes = { n = { count = 16; cores = 1; memory = \"1 GiB\"; peak = \"1 Gflop/s\"; }; };"
    "network = { bandwidth = \"1 GB/s\"; L = \"10 us\"; };";

/* Both sides of every change of algorithm. */
static const int64_t lengths[] = {1, 300, 20011, 66001};

static double *values(const fc_comm *comm, int64_t count, double first) {
    double *made = fc_alloc(comm->rank, (size_t)fc_doubles(count));
    for (int64_t i = 0; i < count; i++)
        made[i] = first + (double)i;
    return made;
}

static void check_reductions(const fc_comm *comm, int64_t count) {
    for (int everywhere = 0; everywhere <= 1; everywhere++) {
        double *data = values(comm, count, comm->me);
        fc_reduction sum = {fc_control(data),
                            fc_control(values(comm, count, 0)),
                            fc_doubles(count),
                            {.kernel = &fc_combine, .option = {FC_SUM}},
                            true};
        if (everywhere)
            fc_allreduce(comm, &sum);
        else
            fc_reduce(comm, comm->size - 1, &sum);
        for (int64_t i = 0; i < count && (everywhere || comm->me == comm->size - 1); i++)
            g_assert_true(2 * data[i] == (double)(comm->size * (2 * i + comm->size - 1)));
    }
}

static void check_movements(const fc_comm *comm, int64_t count) {
    double *data = values(comm, count, comm->me * 1e6);
    int root = comm->size / 2;
    fc_bcast(comm, root, fc_control(data), fc_doubles(count));
    for (int64_t i = 0; i < count; i++)
        g_assert_true(data[i] == root * 1e6 + (double)i);

    double *out = values(comm, count * comm->size, comm->me * 1e6);
    double *in = values(comm, count * comm->size, -1e9);
    fc_alltoall(comm, fc_control(out), fc_control(in), fc_doubles(count));
    fc_allgather(comm, fc_control(out), fc_doubles(count));
    for (int64_t i = 0; i < count * comm->size; i++) {
        int64_t from = i / count;
        g_assert_true(in[i] == (double)(from * 1000000 + comm->me * count + i % count));
        g_assert_true(out[i] == (double)(from * 1000000 + i));
    }
}

static void check_all(const fc_comm *world) {
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        check_reductions(world, lengths[i]);
        check_movements(world, lengths[i]);
    }
}

Test(collectives, all_give_the_right_values) {
    for (int ranks = 1; ranks <= MOST_RANKS; ranks++)
        cr_assert_gt(time_of((scenario){cluster, NULL, ranks, check_all}), 0);
}

static void barrier(const fc_comm *world) {
    fc_barrier(world);
}

Test(collectives, a_barrier_takes_log2_rounds) {
    assert_close(time_of((scenario){cluster, NULL, 8, barrier}), 30e-6, 1e-9);
    assert_close(time_of((scenario){cluster, NULL, 9, barrier}), 40e-6, 1e-9);
}

static void split_backwards(const fc_comm *world) {
    fc_comm half = fc_comm_split(world, world->me % 2, -world->me);
    g_assert_cmpint(half.size, ==, world->me % 2 ? 3 : 4);
    int first = world->me;
    fc_bcast(&half, 0, fc_control(&first), sizeof first);
    g_assert_cmpint(first, ==, world->me % 2 ? 5 : 6);
    check_all(&half);
}

Test(collectives, a_split_orders_by_key_and_keeps_its_messages_apart) {
    cr_assert_gt(time_of((scenario){cluster, NULL, 7, split_backwards}), 0);
}
