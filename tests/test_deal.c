/* The deal's arithmetic, against counting one element at a time. */
#include "base/random.h"
#include "tests/support.h"
#include "workloads/linpack/deal.h"

#include <math.h>

static void check(const fc_deal *deal) {
    for (int owner = 0; owner < deal->owners; owner++) {
        int64_t held = 0;
        for (int64_t element = 0; element < deal->extent; element++) {
            bool mine = fc_deal_owner(deal, element / deal->block) == owner;
            cr_assert_eq(fc_deal_held_before(deal, owner, element), held);
            if (mine)
                cr_assert_eq(fc_deal_element(deal, owner, held), element);
            held += mine;
        }
        cr_assert_eq(fc_deal_held(deal, owner), held);
        cr_assert_leq(llabs(fc_deal_share(deal, owner, deal->extent) - held), 2 * deal->block);
    }
}

static fc_grid_map *weighted(int owners, const fc_place *places) {
    fc_grid_map *map =
        fc_grid_map_new((fc_grid){1, owners}, (fc_grid_order){0}, places, fc_deal_table_bytes(owners));
    fc_deal_table_fill(fc_grid_map_extra(map), map, owners);
    return map;
}

Test(deal, owners_and_local_indices_agree_with_counting) {
    for (uint64_t seed = 0; seed < 60; seed++) {
        fc_deal deal = {.owners = 1 + (int)(fc_hash(seed, 0) % 5),
                        .extent = (int64_t)(fc_hash(seed, 1) % 900),
                        .block = 1 + (int64_t)(fc_hash(seed, 2) % 7)};
        cr_assert_eq(fc_deal_owner(&deal, 100), 100 % deal.owners);
        check(&deal);
        fc_place places[5];
        for (uint64_t owner = 0; owner < 5; owner++)
            places[owner].speed = 0.001 + fc_uniform(fc_hash(seed, 4 + owner));
        g_autofree fc_grid_map *map = weighted(deal.owners, places);
        deal.table = fc_grid_map_extra(map);
        check(&deal);
    }
}

Test(deal, every_stretch_of_blocks_is_in_proportion_to_speed) {
    g_autofree fc_grid_map *map = weighted(3, (fc_place[]){{.speed = 1}, {.speed = 4}, {.speed = 2}});
    fc_deal deal = {fc_grid_map_extra(map), 3, 1000, 1};
    for (int blocks = 0; blocks < 1000; blocks++)
        for (int owner = 0; owner < 3; owner++)
            cr_assert_float_eq((double)fc_deal_held_before(&deal, owner, blocks),
                               blocks * pow(0.5, owner) * 4 / 7, 1.5);
}

Test(deal, like_ranks_share_a_column_and_keep_their_order) {
    fc_grid grid = {2, 3};
    const fc_place places[] = {{.speed = 1}, {.speed = 3}, {.speed = 3},
                               {.speed = 1}, {.speed = 3}, {.speed = 3}};
    const fc_grid_position expected[] = {{0, 2}, {0, 0}, {0, 1}, {1, 2}, {1, 0}, {1, 1}};
    g_autofree fc_grid_map *map = fc_grid_map_new(grid, (fc_grid_order){0}, places, 0);
    for (int rank = 0; rank < 6; rank++) {
        cr_assert_eq(fc_grid_position_of(map, grid, (fc_grid_order){0}, rank).row, expected[rank].row);
        cr_assert_eq(fc_grid_position_of(map, grid, (fc_grid_order){0}, rank).column, expected[rank].column);
    }
    cr_assert_eq(fc_speed_before(map, 3), 64 + 64 + 21);
}
