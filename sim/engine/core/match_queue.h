/* The two queues of MPI's matching: a rank's posted receives, and its unexpected messages.
 *
 * Most searches end within a few entries. A queue in which one does not gets an index, until it is empty. */
#pragma once

#include "flopcast/flopcast.h"

#include <glib.h>

/* A member of a receive or of a message. Only a receive's may have FC_ANY_SOURCE or FC_ANY_TAG. */
typedef struct fc_match_entry fc_match_entry;
struct fc_match_entry {
    fc_match_entry *next, *previous;
    const fc_group *group;
    int source, tag; /* the source is a rank of that group */
    int64_t number;  /* in its queue */
};

/* It starts as zeros. */
typedef struct {
    fc_match_entry *first, *last;
    GTree **indexes; /* NULL, or one for each set of wildcards, which is made when it is first needed */
} fc_match_queue;

void fc_match_queue_add(fc_match_queue *queue, fc_match_entry *entry);
void fc_match_queue_remove(fc_match_queue *queue, fc_match_entry *entry);

/* Frees the indexes, and leaves the entries. */
void fc_match_queue_clear(fc_match_queue *queue);

/* The oldest entry that matches, or NULL. */
fc_match_entry *fc_oldest_message(fc_match_queue *messages, const fc_match_entry *receive);
fc_match_entry *fc_oldest_receive(fc_match_queue *receives, const fc_match_entry *message);

static inline bool fc_matches(const fc_match_entry *message, const fc_match_entry *receive) {
    return message->group == receive->group &&
           (message->source == receive->source || receive->source == FC_ANY_SOURCE) &&
           (message->tag == receive->tag ||
            (receive->tag == FC_ANY_TAG && !fc_is_collective_tag(message->tag)));
}
