/* The queues of receives and of messages, against a plain search. */
#include "engine/core/match_queue.h"

#include <criterion/criterion.h>

enum { ENTRIES = 6000, SOURCES = 12, TAGS = 12 };

static fc_match_entry drawn(GRand *dice, bool is_receive) {
    static const int64_t groups[2];
    fc_match_entry entry = {.group = (const void *)&groups[g_rand_int_range(dice, 0, 2)]};
    entry.source = g_rand_int_range(dice, is_receive ? FC_ANY_SOURCE : 0, SOURCES);
    entry.tag = g_rand_int_range(dice, is_receive ? FC_ANY_TAG : 0, TAGS);
    entry.tag = entry.tag == 0 ? FC_TAG_COLLECTIVE : entry.tag;
    return entry;
}

/* The queue grows long and runs empty in turn. */
static void compare_with_search(bool of_receives) {
    static fc_match_entry entries[ENTRIES];
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    fc_match_queue queue = {0};
    bool was_indexed = false;
    for (int made = 0; made < ENTRIES; made++) {
        entries[made] = drawn(dice, of_receives);
        fc_match_queue_add(&queue, &entries[made]);
        for (int searches = made % 2000 < 1000 ? made % 2 : 20; searches > 0; searches--) {
            fc_match_entry other = drawn(dice, !of_receives);
            fc_match_entry *expected = queue.first;
            while (expected && !(of_receives ? fc_matches(&other, expected) : fc_matches(expected, &other)))
                expected = expected->next;
            cr_assert_eq((of_receives ? fc_oldest_receive : fc_oldest_message)(&queue, &other), expected);
            was_indexed = was_indexed || queue.indexes;
            if (expected)
                fc_match_queue_remove(&queue, expected);
        }
    }
    cr_assert(was_indexed);
    fc_match_queue_clear(&queue);
}

Test(match_queue, a_message_finds_the_oldest_receive) {
    compare_with_search(true);
}

Test(match_queue, a_receive_finds_the_oldest_message) {
    compare_with_search(false);
}
