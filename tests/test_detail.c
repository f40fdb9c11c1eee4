/* The cheap forms against --exact, at sizes that a test can afford. The benchmark has larger ones. */
#include "tests/support.h"

static const json_t *assert_near_exact(const char *job, const char *settings) {
    const char *line = format(FC_SOURCE "/validate/benchmark/%s-linpack.cfg %s", job, settings);
    const json_t *fast = simulated(line);
    const json_t *exact = simulated(format("%s --exact", line));
    cr_assert(json_is_false(json_object_get(fast, "exact")) && json_is_true(json_object_get(exact, "exact")));
    cr_assert_lt(fc_count_in(fast, "messages"), fc_count_in(exact, "messages"));
    assert_close(fc_number_in(fast, "time_s"), fc_number_in(exact, "time_s"), 0.03);
    return json_object_get(fast, "detail");
}

Test(detail, a_square_grid_uses_all_three_forms) {
    skip_if_sanitized();
    const json_t *detail = assert_near_exact("unlike", "grid=12x16 n=30000 nb=32");
    cr_assert_lt(fc_count_in(detail, "steps_simulated"), fc_count_in(detail, "steps"));
    cr_assert(json_is_true(json_object_get(detail, "folded_series")));
    cr_assert(json_is_true(json_object_get(detail, "merged_rolls")));
}

Test(detail, a_wide_grid_without_look_ahead) {
    skip_if_sanitized();
    assert_near_exact("congested", "grid=4x48 depth=0");
}

Test(detail, rolls_whose_members_share_nodes) {
    skip_if_sanitized();
    assert_near_exact("congested", "grid=16x12 pmap=column bcast=3 n=24000 nb=48");
}

Test(detail, panels_that_leave_a_node_together_stay_together) {
    skip_if_sanitized();
    assert_near_exact("unlike", "grid=8x24 n=52800 nb=48 bcast=0 depth=0 swap=1 pmap=column "
                                "platform.network.bandwidth=0.5GB/s platform.network.uplinks=3");
}

Test(detail, panels_forwarded_by_a_thread) {
    assert_near_exact("unlike", "grid=8x14 n=16000 nb=32 forward=thread");
}
