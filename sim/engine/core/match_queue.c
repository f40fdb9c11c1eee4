#include "engine/core/match_queue.h"

enum { LONGEST_SCAN = 32 };
enum { ANY_SOURCE = 1, ANY_TAG = 2, WILDCARD_SETS = 4 };

/* The receive with those wildcards that would take the message. */
static fc_match_entry widened(const fc_match_entry *message, unsigned wildcards) {
    fc_match_entry receive = *message;
    if (wildcards & ANY_SOURCE)
        receive.source = FC_ANY_SOURCE;
    if (wildcards & ANY_TAG && !fc_is_collective_tag(message->tag))
        receive.tag = FC_ANY_TAG;
    return receive;
}

static int by_envelope(const fc_match_entry *one, const fc_match_entry *other, unsigned wildcards) {
    fc_match_entry x = widened(one, wildcards);
    fc_match_entry y = widened(other, wildcards);
    if (x.group != y.group)
        return (uintptr_t)x.group < (uintptr_t)y.group ? -1 : 1;
    if (x.source != y.source)
        return x.source < y.source ? -1 : 1;
    return (x.tag > y.tag) - (x.tag < y.tag);
}

static int by_envelope_and_age(const void *a, const void *b, void *wildcards) {
    const fc_match_entry *x = a;
    const fc_match_entry *y = b;
    int order = by_envelope(x, y, *(const unsigned *)wildcards);
    return order != 0 ? order : (x->number > y->number) - (x->number < y->number);
}

static GTree *index_of(fc_match_queue *queue, unsigned wildcards) {
    static unsigned sets[WILDCARD_SETS] = {0, ANY_SOURCE, ANY_TAG, ANY_SOURCE | ANY_TAG};
    if (!queue->indexes)
        queue->indexes = g_new0(GTree *, WILDCARD_SETS);
    if (!queue->indexes[wildcards]) {
        queue->indexes[wildcards] = g_tree_new_with_data(by_envelope_and_age, &sets[wildcards]);
        for (fc_match_entry *entry = queue->first; entry; entry = entry->next)
            g_tree_insert(queue->indexes[wildcards], entry, NULL);
    }
    return queue->indexes[wildcards];
}

/* The oldest entry whose envelope is the one sought, apart from those wildcards. */
static fc_match_entry *look_up(fc_match_queue *queue, fc_match_entry sought, unsigned wildcards) {
    sought.number = -1;
    GTreeNode *node = g_tree_lower_bound(index_of(queue, wildcards), &sought);
    fc_match_entry *found = node ? g_tree_node_key(node) : NULL;
    return found && by_envelope(found, &sought, wildcards) == 0 ? found : NULL;
}

void fc_match_queue_clear(fc_match_queue *queue) {
    for (int set = 0; queue->indexes && set < WILDCARD_SETS; set++)
        g_clear_pointer(&queue->indexes[set], g_tree_unref);
    g_clear_pointer(&queue->indexes, g_free);
}

void fc_match_queue_add(fc_match_queue *queue, fc_match_entry *entry) {
    entry->next = NULL;
    entry->previous = queue->last;
    entry->number = queue->last ? queue->last->number + 1 : 0;
    *(queue->last ? &queue->last->next : &queue->first) = entry;
    queue->last = entry;
    for (int set = 0; queue->indexes && set < WILDCARD_SETS; set++)
        if (queue->indexes[set])
            g_tree_insert(queue->indexes[set], entry, NULL);
}

void fc_match_queue_remove(fc_match_queue *queue, fc_match_entry *entry) {
    *(entry->previous ? &entry->previous->next : &queue->first) = entry->next;
    *(entry->next ? &entry->next->previous : &queue->last) = entry->previous;
    for (int set = 0; queue->indexes && set < WILDCARD_SETS; set++)
        if (queue->indexes[set])
            g_tree_remove(queue->indexes[set], entry);
    if (queue->indexes && !queue->first)
        fc_match_queue_clear(queue);
}

fc_match_entry *fc_oldest_message(fc_match_queue *messages, const fc_match_entry *receive) {
    fc_match_entry *message = messages->first;
    for (int step = 0; step < LONGEST_SCAN; step++, message = message->next)
        if (!message || fc_matches(message, receive))
            return message;
    return look_up(messages, *receive,
                   (receive->source == FC_ANY_SOURCE ? ANY_SOURCE : 0U) |
                       (receive->tag == FC_ANY_TAG ? ANY_TAG : 0U));
}

fc_match_entry *fc_oldest_receive(fc_match_queue *receives, const fc_match_entry *message) {
    fc_match_entry *receive = receives->first;
    for (int step = 0; step < LONGEST_SCAN; step++, receive = receive->next)
        if (!receive || fc_matches(message, receive))
            return receive;
    fc_match_entry *oldest = NULL;
    for (unsigned wildcards = 0; wildcards < WILDCARD_SETS; wildcards++) {
        receive = look_up(receives, widened(message, wildcards), 0);
        oldest = receive && (!oldest || receive->number < oldest->number) ? receive : oldest;
    }
    return oldest;
}
