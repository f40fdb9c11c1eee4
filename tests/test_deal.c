/* The deal's arithmetic, against counting one element at a time. */
#include "base/random.h"
#include "runtime/backend.h"
#include "tests/support.h"
#include "workloads/linpack/deal.h"

static void check(const fc_deal *deal) {
    for (int owner = 0; owner < deal->owners; owner++) {
        int64_t held = 0;
        for (int64_t element = 0; element < deal->extent; element++) {
            int64_t turn = (element / deal->block + deal->shift) % deal->owners;
            bool mine = (turn + deal->owners) % deal->owners == owner;
            cr_assert_eq(fc_deal_owner(deal, element / deal->block) == owner, mine);
            cr_assert_eq(fc_deal_held_before(deal, owner, element), held);
            if (mine && deal->shift == 0)
                cr_assert_eq(fc_deal_element(deal, owner, held), element);
            held += mine;
        }
        cr_assert_eq(fc_deal_held(deal, owner), held);
    }
}

Test(deal, owners_and_local_indices_agree_with_counting) {
    for (uint64_t seed = 0; seed < 60; seed++) {
        fc_process process;
        fc_process_init(&process, NULL, 0);
        fc_deal deal = {.owners = 1 + (int)(fc_hash(seed, 0) % 5),
                        .extent = (int64_t)(fc_hash(seed, 1) % 90),
                        .block = 1 + (int64_t)(fc_hash(seed, 2) % 7),
                        .shift = seed % 2 ? -(int64_t)(fc_hash(seed, 3) % 20) : 0};
        check(&deal);
        deal.table = fc_deal_table_even(&(fc_rank){.process = &process}, deal.owners);
        check(&deal);
        fc_process_clear(&process);
    }
}
