/* The dry run. A rank blocks only where it must on every machine, so a deadlock here is one in every replay.
 */
#include "base/meter.h"
#include "base/random.h"
#include "trace/mpi/matching.h"

#include <string.h>

/* Ranks take turns of so many actions, so that few messages are under way at once. */
enum { TURN = 256, BETWEEN_REPORTS = 4096 };

/* A receive is complete once its mailbox has been sent `number` messages. */
typedef struct {
    fc_mailbox *mailbox;
    int64_t number;
} ticket;

typedef struct {
    GList link; /* in the queue of those that can go on */
    int rank;
    fc_lane_reader actions;
    const fc_action *blocked; /* the action that it has begun and cannot end, or NULL */
    ticket awaited;           /* by that, unless it is a collective */
    ticket *slots;
    int64_t *collectives; /* so far, on each communicator */
} runner;

typedef struct {
    fc_dry_run run;
    runner *ranks;
    GQueue ready;
    int64_t taken; /* actions */
    guint kept;    /* mailboxes, when some were last dropped */
} course;

static guint envelope_hash(const void *key) {
    const fc_envelope *of = key;
    return (guint)fc_hash(fc_hash((uint32_t)of->colour, (uint32_t)of->tag),
                          (uint64_t)of->to << 32U | (uint32_t)of->from);
}

static gboolean envelope_equal(const void *a, const void *b) {
    return memcmp(a, b, sizeof(fc_envelope)) == 0;
}

fc_envelope fc_envelope_of(const fc_mpi_script *script, int rank, const fc_action *action) {
    const fc_membership *own = fc_membership_of(script, rank, action->comm);
    return action->kind == FC_DO_SEND ? (fc_envelope){own->colour, action->peer, own->key, action->tag}
                                      : (fc_envelope){own->colour, own->key, action->peer, action->tag};
}

char *fc_envelope_text(const fc_mpi_script *script, fc_envelope envelope) {
    GString *text = g_string_new(envelope.from < 0 ? "any rank" : NULL);
    if (envelope.from >= 0)
        g_string_printf(text, "rank %d", fc_world_rank(script, envelope.colour, envelope.from));
    g_string_append(text, " to send a message");
    if (envelope.tag >= 0)
        g_string_append_printf(text, " with tag %d", envelope.tag);
    return g_string_free(text, FALSE);
}

/* ---- Messages ---- */

static gboolean is_done_with(void *key, void *value, void *context) {
    const fc_mailbox *mailbox = key;
    return mailbox->sent == mailbox->posted && mailbox->holders == 0 && mailbox->envelope.tag != FC_UNTAGGED;
}

static fc_mailbox *mailbox_of(course *all, const runner *self, const fc_action *action) {
    enum { FEW = 4096 };
    GHashTable *mailboxes = all->run.mailboxes;
    fc_envelope envelope = fc_envelope_of(all->run.script, self->rank, action);
    fc_mailbox *mailbox = g_hash_table_lookup(mailboxes, &envelope);
    if (mailbox)
        return mailbox;
    if (g_hash_table_size(mailboxes) > 2 * all->kept + FEW + 8 * (guint)all->run.script->rank_count) {
        g_hash_table_foreach_remove(mailboxes, is_done_with, NULL);
        all->kept = g_hash_table_size(mailboxes);
    }
    g_hash_table_add(mailboxes, mailbox = g_memdup2(&(fc_mailbox){envelope}, sizeof *mailbox));
    return mailbox;
}

static void release(course *all, runner *self) {
    if (self->awaited.mailbox) {
        self->awaited.mailbox->holders--;
        self->awaited.mailbox->awaited = false;
    }
    self->awaited.mailbox = NULL;
    self->blocked = NULL;
    g_queue_push_tail_link(&all->ready, &self->link);
}

static void post_send(course *all, fc_mailbox *mailbox) {
    mailbox->sent++;
    if (!mailbox->awaited)
        return;
    runner *receiver =
        &all->ranks[fc_world_rank(all->run.script, mailbox->envelope.colour, mailbox->envelope.to)];
    if (mailbox->sent >= receiver->awaited.number)
        release(all, receiver);
}

/* Which message a wildcard meets depends on the machine, so it never blocks. */
static ticket next_ticket(fc_mailbox *mailbox) {
    if (mailbox->envelope.from < 0 || mailbox->envelope.tag == FC_ANY_TAG)
        return (ticket){0};
    mailbox->holders++;
    return (ticket){mailbox, mailbox->posted + 1};
}

/* Each of these returns whether the rank goes on. */
static bool await(const course *all, runner *self, ticket wanted) {
    if (wanted.mailbox && wanted.mailbox->sent < wanted.number && !all->run.deadlock) {
        self->awaited = wanted;
        wanted.mailbox->awaited = true;
        return false;
    }
    if (wanted.mailbox)
        wanted.mailbox->holders--;
    return true;
}

static bool post_receive(course *all, runner *self, const fc_action *action) {
    fc_mailbox *mailbox = mailbox_of(all, self, action);
    ticket made = action->slot == FC_NEVER_WAITS ? (ticket){0} : next_ticket(mailbox);
    mailbox->posted++;
    mailbox->blocking += action->slot == FC_WAITS_AT_ONCE;
    if (action->slot >= 0)
        self->slots[action->slot] = made;
    return action->slot >= 0 || await(all, self, made);
}

/* ---- Collectives ---- */

static bool join(course *all, runner *self, const fc_action *action) {
    const fc_mpi_script *script = all->run.script;
    bool last = fc_collective_join(&all->run, self->rank, self->collectives[action->comm]++, action);
    if (fc_has_root(action->operation) || action->operation == FC_OP_SCAN || all->run.deadlock)
        return true;
    const fc_script_comm_info *comm =
        fc_comm_of_colour(script, fc_membership_of(script, self->rank, action->comm)->colour);
    for (int member = 0; last && member < comm->size; member++) {
        runner *other = &all->ranks[comm->members[member]];
        if (other->blocked && other->blocked->kind == FC_DO_COLLECTIVE)
            release(all, other);
    }
    return last;
}

/* ---- Ranks ---- */

static bool act(course *all, runner *self, const fc_action *action) {
    ticket taken = {0};
    switch (action->kind) {
    case FC_DO_SEND:
        post_send(all, mailbox_of(all, self, action));
        return true;
    case FC_DO_RECEIVE:
        return post_receive(all, self, action);
    case FC_DO_PROBE:
        return await(all, self, next_ticket(mailbox_of(all, self, action)));
    case FC_DO_WAIT:
        taken = self->slots[action->slot];
        self->slots[action->slot] = (ticket){0};
        return await(all, self, taken);
    case FC_DO_COLLECTIVE:
        return join(all, self, action);
    default:
        return true;
    }
}

static void take_turn(course *all, runner *self) {
    for (int done = 0; done < TURN; done++) {
        const fc_action *action = fc_lane_next(&self->actions);
        if (++all->taken % BETWEEN_REPORTS == 0)
            fc_meter_report((double)all->taken / (double)all->run.script->action_count);
        if (!action || !act(all, self, action)) {
            self->blocked = action;
            return;
        }
    }
    g_queue_push_tail_link(&all->ready, &self->link);
}

/* Where a trace does not say what a probe found, that is inferred. The first to block for ever was inferred
 * wrongly. */
static bool give_up_probe(course *all) {
    runner *first = NULL;
    for (runner *self = all->ranks; self < all->ranks + all->run.script->rank_count; self++)
        if (self->blocked && self->blocked->kind == FC_DO_PROBE &&
            (!first || self->blocked->end_s < first->blocked->end_s))
            first = self;
    if (!first)
        return false;
    fc_action pause = *first->blocked;
    pause.kind = FC_DO_PAUSE;
    fc_lane_replace(&first->actions, &pause);
    release(all, first);
    return true;
}

static void describe_wait(const course *all, const runner *self, GString *text) {
    g_autofree char *place = fc_action_place(all->run.trace, self->rank, self->blocked);
    g_autofree char *what =
        self->awaited.mailbox
            ? fc_envelope_text(all->run.script, self->awaited.mailbox->envelope)
            : g_strconcat("the other ranks to reach its ", fc_operation_name(self->blocked), NULL);
    g_string_append_printf(text, "\n  %s: rank %d waits for %s", place, self->rank, what);
}

/* From then on nothing blocks. */
static bool note_deadlock(course *all) {
    enum { MOST_LINES = 8 };
    g_autoptr(GString) text = g_string_new(NULL);
    int stuck = 0;
    for (runner *self = all->ranks; self < all->ranks + all->run.script->rank_count; self++) {
        if (self->blocked && stuck++ < MOST_LINES)
            describe_wait(all, self, text);
        if (self->blocked)
            release(all, self);
    }
    if (stuck > 0)
        fc_refuse(&all->run.deadlock, all->run.trace->path,
                  "the trace ends in a deadlock, in which %d of %d ranks cannot go on%s", stuck,
                  all->run.script->rank_count, text->str);
    return stuck > 0;
}

fc_dry_run fc_dry_run_of(const fc_trace *trace) {
    fc_mpi_script *script = trace->content;
    course all = {{trace, script, g_hash_table_new_full(envelope_hash, envelope_equal, g_free, NULL)},
                  g_new0(runner, (size_t)script->rank_count)};
    fc_collectives_begin(&all.run);
    fc_meter_rest();
    for (int rank = 0; rank < script->rank_count; rank++) {
        runner *self = all.ranks[rank].link.data = &all.ranks[rank];
        self->rank = rank;
        self->slots = g_new0(ticket, (size_t)script->ranks[rank].slots);
        self->collectives = g_new0(int64_t, script->ranks[rank].memberships->len);
        fc_lane_open(&self->actions, script->actions, rank);
        release(&all, self);
    }
    while (!all.run.disagreement && (all.ready.length > 0 || give_up_probe(&all) || note_deadlock(&all)))
        take_turn(&all, g_queue_pop_head_link(&all.ready)->data);
    for (int rank = 0; rank < script->rank_count; rank++) {
        g_free(all.ranks[rank].slots);
        g_free(all.ranks[rank].collectives);
    }
    g_free(all.ranks);
    return all.run;
}

void fc_dry_run_clear(fc_dry_run *run) {
    g_hash_table_unref(run->mailboxes);
    g_hash_table_unref(run->calls);
    g_hash_table_unref(run->starts);
    g_clear_error(&run->disagreement);
    g_clear_error(&run->deadlock);
}
