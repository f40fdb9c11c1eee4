/* A large collective is worked out on arrays of clocks, which must agree with a run of every message. */
#include "tests/support.h"

static const char *const jobs[] = {
    "op=allreduce algorithm=ring ranks=128 bytes=4MiB layout.cpu_ranks=1",
    "op=allreduce algorithm=rabenseifner ranks=256 bytes=1MiB calls=8 layout.cpu_ranks=4",
    "op=allgather algorithm=ring ranks=190 bytes=8KiB layout.cpu_ranks=4",
    "op=bcast algorithm=ring ranks=64 bytes=64MiB layout.cpu_ranks=1",
    "op=barrier ranks=200 calls=20 layout.cpu_ranks=4",
};

static const char fat_tree[] = "topology = \"fat-tree\"; nodes_per_switch = 8; uplinks = 4;";

static const char *job_on(const char *topology, const char *job) {
    scratch_file("m.cfg", format("format = 1; nodes = { n = { count = 256; cores = 4; memory = \"8 GiB\";"
                                 "  peak = \"40 Gflop/s\"; core_bandwidth = \"10 GB/s\"; }; };"
                                 "network = { bandwidth = \"10 GB/s\"; L = \"2 us\"; os = \"0.2 us\"; "
                                 "  or = \"0.3 us\"; %s };",
                                 topology));
    return format("collective -p m.cfg %s", job);
}

static bool ran_on_arrays(const json_t *run) {
    return json_is_true(json_object_get(part_of(run, "detail"), "on_arrays"));
}

static void check_job(const char *topology, const char *job) {
    const json_t *usual = simulated(job_on(topology, job));
    const json_t *exact = simulated(format("%s --exact", job_on(topology, job)));
    cr_assert(ran_on_arrays(usual), "%s did not run on arrays", job);
    cr_assert(!ran_on_arrays(exact), "%s ran on arrays with --exact", job);
    assert_close(number_at(usual, "time_s"), number_at(exact, "time_s"), 0.03);
    assert_close(number_at(usual, "mean_time_s"), number_at(exact, "mean_time_s"), 0.03);
}

static void check_jobs(const char *topology) {
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        check_job(topology, jobs[i]);
}

Test(arrays, they_agree_with_messages_on_a_switch) {
    check_jobs("");
    check_job("", "op=alltoall algorithm=pairwise ranks=160 bytes=128KiB layout.cpu_ranks=4");
}

Test(arrays, they_agree_with_messages_on_a_fat_tree) {
    check_jobs(fat_tree);
    check_job(fat_tree, "op=alltoall algorithm=pairwise ranks=160 bytes=4KiB layout.cpu_ranks=1");
}

Test(arrays, they_agree_with_messages_on_a_torus) {
    check_jobs("topology = \"torus\"; x = 8; y = 8; z = 4;");
}

/* The scatter leaves the ranks a little apart, and each full link of the allgather multiplies that. */
Test(arrays, they_give_way_where_full_links_draw_the_ranks_apart) {
    const char *job =
        job_on("topology = \"dragonfly\"; nodes_per_router = 4; routers_per_group = 4;",
               "op=bcast algorithm=scatter_doubling bytes=4MiB ranks=2048 platform.nodes.n.cores=8");
    assert_close(number_at(simulated(job), "time_s"),
                 number_at(simulated(format("%s --exact", job)), "time_s"), 0.01);
}

/* The same links multiply the small leads that the short path would give in the first rounds. */
Test(arrays, the_messages_that_replace_them_all_compete_for_the_links) {
    const char *job = job_on("topology = \"dragonfly\"; nodes_per_router = 4; routers_per_group = 4;",
                             "op=allgather bytes=8 ranks=2048 platform.nodes.n.cores=8");
    const json_t *run = simulated(job);
    cr_assert(!ran_on_arrays(run));
    cr_assert_null(json_object_get(part_of(run, "detail"), "short_messages"));
    assert_close(number_at(run, "time_s"), simulated_time(format("%s --exact", job)), 0.01);
}

static const char wide_torus[] = "topology = \"torus\"; x = 11; y = 10; z = 10;";

Test(arrays, costly_messages_that_replace_them_share_links_coarsely) {
    skip_if_sanitized();
    const char *job = job_on("topology = \"torus\"; x = 8; y = 8; z = 4;",
                             "op=alltoall algorithm=pairwise bytes=64KiB ranks=256");
    const json_t *run = simulated(job);
    cr_assert(!ran_on_arrays(run));
    cr_assert(json_is_true(part_of(run, "detail.gathered_sharing")));
    assert_close(number_at(run, "time_s"), simulated_time(format("%s --exact", job)), 0.01);
}

Test(arrays, no_pass_is_begun_whose_contention_would_cost_too_much) {
    skip_if_sanitized();
    const json_t *run = simulated(
        job_on(wide_torus, "op=allgather ranks=32000 platform.nodes.n.cores=32 platform.nodes.n.count=1000"));
    cr_assert(ran_on_arrays(run));
    cr_assert_eq(number_at(run, "detail.passes"), 1);
    cr_assert_gt(number_at(run, "detail.estimated_error"), 0.1);
}

Test(arrays, a_collective_of_few_messages_does_not_use_them) {
    cr_assert(!ran_on_arrays(simulated(job_on("", "op=allreduce algorithm=ring ranks=40 bytes=4MiB"))));
}

Test(arrays, the_same_input_gives_the_same_output) {
    const char *line = format("run %s --json", job_on(fat_tree, jobs[1]));
    outcome first = flopcast(line);
    cr_assert(ran_on_arrays(part_of(runs_of(first), "0")));
    cr_assert_str_eq(flopcast(line).out, first.out);
}
