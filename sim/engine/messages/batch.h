/* The messages that a collective's members post together, timed all at once. Each costs what it does in
 * messages.c. Only the sharing of links is approximated: see batch.c. */
#pragma once

#include "engine/messages/messages.h"

/* A member's clocks during a batch. */
typedef struct {
    double now_s;
    double posted_s; /* when its receives were */
} fc_batch_clock;

typedef struct fc_batch fc_batch;

/* `clocks` has one for each member. */
fc_batch *fc_batch_new(fc_engine *engine, fc_batch_clock *clocks);
void fc_batch_free(fc_batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_batch, fc_batch_free)

typedef struct {
    int from, to; /* members */
    int64_t bytes;
    double copies; /* how many messages of the batch it stands for */
} fc_batch_message;

/* Posts a send, and advances its sender's clock. */
void fc_batch_send(fc_batch *batch, const fc_ends *ends, fc_batch_message sent);

typedef struct {
    double sharing_s; /* for which links may be shared otherwise than was taken */
    double
        spreading_s; /* by which a shared link draws ranks apart: it multiplies a small lead, and its error */
    double held_hops; /* the links crossed by the messages that a link has held up */
} fc_batch_doubt;

/* Advances the clocks until all messages are complete, and empties the batch. In the links' use they count
 * `weight` times. Returns what the clocks' error may come from. */
fc_batch_doubt fc_batch_finish(fc_batch *batch, double weight);
