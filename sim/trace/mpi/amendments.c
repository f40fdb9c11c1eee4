/* Filling in what a trace leaves out of its messages, from the sends and receives that a dry run left over.
 */
#include "base/statistics.h"
#include "trace/mpi/matching.h"

static int64_t surplus(const fc_mailbox *mailbox) {
    return mailbox ? mailbox->sent - mailbox->posted : 0;
}

/* The mailbox of the same receiver for another sender and tag, or NULL. */
static fc_mailbox *beside(const fc_dry_run *run, fc_envelope envelope, int from, int tag) {
    return g_hash_table_lookup(run->mailboxes, &(fc_envelope){envelope.colour, envelope.to, from, tag});
}

static void hand_over(fc_mailbox *mailbox, fc_mailbox *wildcard) {
    int64_t count = MIN(surplus(mailbox), -surplus(wildcard));
    if (count > 0) {
        mailbox->sent -= count;
        wildcard->sent += count;
    }
}

/* Messages that have no choice go first, and receives that take anything go last. */
void fc_serve_wildcards(const fc_dry_run *run) {
    g_autoptr(GList) all = g_hash_table_get_keys(run->mailboxes);
    for (int round = 0; round < 2; round++) {
        for (const GList *each = all; each; each = each->next) {
            fc_mailbox *mailbox = each->data;
            fc_envelope envelope = mailbox->envelope;
            fc_mailbox *by_tag = beside(run, envelope, FC_ANY_SOURCE, envelope.tag);
            fc_mailbox *by_sender = beside(run, envelope, envelope.from, FC_ANY_TAG);
            if (round == 0 && by_tag && by_sender)
                continue;
            hand_over(mailbox, by_tag);
            hand_over(mailbox, by_sender);
            if (round == 1)
                hand_over(mailbox, beside(run, envelope, FC_ANY_SOURCE, FC_ANY_TAG));
        }
    }
}

/* ---- Amendments by envelope ---- */

typedef bool choice(const fc_dry_run *run, fc_envelope envelope);

/* Changes the sends and receives whose envelopes are chosen. */
static bool amend(const fc_dry_run *run, choice *is_chosen, void (*change)(fc_action *action)) {
    bool any = false;
    for (int rank = 0; rank < run->script->rank_count; rank++) {
        fc_lane_reader actions;
        fc_lane_open(&actions, run->script->actions, rank);
        for (const fc_action *action = NULL; (action = fc_lane_next(&actions));) {
            if ((action->kind != FC_DO_SEND && action->kind != FC_DO_RECEIVE) ||
                !is_chosen(run, fc_envelope_of(run->script, rank, action)))
                continue;
            fc_action changed = *action;
            change(&changed);
            fc_lane_replace(&actions, &changed);
            any = true;
        }
    }
    return any;
}

static int64_t surplus_of(const fc_dry_run *run, fc_envelope envelope) {
    return surplus(g_hash_table_lookup(run->mailboxes, &envelope));
}

/* A Sendrecv without tags may pair with a plain send or receive. That then loses its tag too, and the two
 * match in their order. */
static void untag(fc_action *action) {
    action->tag = FC_UNTAGGED;
}

static bool is_beside_untagged(const fc_dry_run *run, fc_envelope envelope) {
    return envelope.tag >= 0 && envelope.from >= 0 && beside(run, envelope, envelope.from, FC_UNTAGGED);
}

static bool is_left_beside_untagged(const fc_dry_run *run, fc_envelope envelope) {
    return is_beside_untagged(run, envelope) && surplus_of(run, envelope) != 0;
}

static bool untag_left_over(const fc_dry_run *run) {
    return amend(run, is_left_beside_untagged, untag);
}

/* The counts can also come out even by chance. A tag that a receive from any source asks for must stay. */
static bool may_be_even_by_chance(const fc_dry_run *run, fc_envelope envelope) {
    return is_beside_untagged(run, envelope) && !beside(run, envelope, FC_ANY_SOURCE, envelope.tag);
}

static bool untag_deadlocked(const fc_dry_run *run) {
    return run->deadlock && amend(run, may_be_even_by_chance, untag);
}

static bool suits_any_source(const fc_dry_run *run, fc_envelope envelope) {
    const fc_mailbox *untagged = beside(run, envelope, FC_ANY_SOURCE, FC_UNTAGGED);
    return envelope.tag >= 0 &&
           (envelope.from >= 0 ? surplus_of(run, envelope) > 0 && surplus(untagged) < 0
                               : surplus_of(run, envelope) < 0 && untagged && untagged->chosen);
}

/* The same where the receive is from any source. A receiver with untagged messages to spare is marked first.
 */
static bool untag_for_any_source(const fc_dry_run *run) {
    g_autoptr(GList) all = g_hash_table_get_keys(run->mailboxes);
    for (const GList *each = all; each; each = each->next) {
        fc_mailbox spare = {((const fc_mailbox *)each->data)->envelope};
        if (spare.envelope.tag != FC_UNTAGGED || surplus(each->data) <= 0)
            continue;
        spare.envelope.from = FC_ANY_SOURCE;
        if (!g_hash_table_contains(run->mailboxes, &spare))
            g_hash_table_add(run->mailboxes, g_memdup2(&spare, sizeof spare));
        ((fc_mailbox *)g_hash_table_lookup(run->mailboxes, &spare))->chosen = true;
    }
    return amend(run, suits_any_source, untag);
}

/* SimGrid writes an irecv from MPI_PROC_NULL as it does one from any source. */
static bool is_from_nobody(const fc_dry_run *run, fc_envelope envelope) {
    const fc_mailbox *mailbox = g_hash_table_lookup(run->mailboxes, &envelope);
    return envelope.from == FC_ANY_SOURCE && envelope.tag != FC_UNTAGGED && mailbox && mailbox->sent == 0 &&
           mailbox->blocking == 0;
}

static void cancel(fc_action *action) {
    action->kind = FC_DO_NOTHING;
}

static bool drop_null_receives(const fc_dry_run *run) {
    return amend(run, is_from_nobody, cancel);
}

/* ---- Receives whose senders are unknown ---- */

typedef struct {
    double sent_s;
    fc_envelope envelope;
} message;

static const fc_mailbox *unknown_receives(const fc_dry_run *run, int rank) {
    return g_hash_table_lookup(run->mailboxes, &(fc_envelope){1, rank, FC_UNKNOWN_SENDER});
}

static void list_left_over(const fc_dry_run *run, int sender, GArray **by_receiver) {
    fc_lane_reader actions;
    fc_lane_open(&actions, run->script->actions, sender);
    for (const fc_action *action = NULL; (action = fc_lane_next(&actions));) {
        if (action->kind != FC_DO_SEND)
            continue;
        message sent = {action->end_s, fc_envelope_of(run->script, sender, action)};
        fc_mailbox *mailbox = g_hash_table_lookup(run->mailboxes, &sent.envelope);
        GArray *list = by_receiver[fc_world_rank(run->script, sent.envelope.colour, sent.envelope.to)];
        if (list && surplus(mailbox) > 0) {
            mailbox->posted++;
            g_array_append_val(list, sent);
        }
    }
}

/* A blocking receive did get a message. One that was never waited for may not have, and takes only what is to
 * spare. A probe finds what the next receive takes. */
static void deal(const fc_dry_run *run, int rank, const GArray *messages) {
    int64_t spare = messages->len - unknown_receives(run, rank)->blocking;
    guint next = 0;
    fc_lane_reader actions;
    fc_lane_open(&actions, run->script->actions, rank);
    for (const fc_action *action = NULL; (action = fc_lane_next(&actions));) {
        if ((action->kind != FC_DO_RECEIVE && action->kind != FC_DO_PROBE) ||
            action->peer != FC_UNKNOWN_SENDER)
            continue;
        fc_action known = *action;
        if (next < messages->len && (action->slot != FC_NEVER_WAITS || spare-- > 0)) {
            fc_envelope envelope = g_array_index(messages, message, next).envelope;
            known.comm = fc_comm_of_colour(run->script, envelope.colour)->split;
            known.peer = envelope.from;
            known.tag = envelope.tag;
            next += action->kind == FC_DO_RECEIVE;
        } else {
            known.kind = FC_DO_PAUSE;
        }
        fc_lane_replace(&actions, &known);
    }
}

/* They get the messages that no other receive takes, in the order in which those were sent. */
static bool find_senders(const fc_dry_run *run) {
    int ranks = run->script->rank_count;
    g_autofree GArray **by_receiver = g_new0(GArray *, (size_t)ranks);
    bool any = false;
    for (int rank = 0; rank < ranks; rank++) {
        by_receiver[rank] = unknown_receives(run, rank) ? g_array_new(FALSE, FALSE, sizeof(message)) : NULL;
        any = any || by_receiver[rank];
    }
    for (int rank = 0; any && rank < ranks; rank++)
        list_left_over(run, rank, by_receiver);
    for (int rank = 0; rank < ranks; rank++) {
        g_autoptr(GArray) messages = by_receiver[rank];
        if (messages) {
            g_array_sort(messages, fc_by_leading_double);
            deal(run, rank, messages);
        }
    }
    return any;
}

bool (*const fc_amendments[])(const fc_dry_run *run) = {
    find_senders, untag_left_over, untag_for_any_source, drop_null_receives, untag_deadlocked, NULL};
