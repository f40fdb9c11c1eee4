/* Running a part's chores. Transfers start as soon as they may. The part's first rank picks the earliest task
 * that is ready and tells the others down a binary tree, so that all run the same one. */
#include "runtime/graph_plan.h"

/* A datum's tag is its number. */
enum { CHOICE_TAG = FC_MAX_GRAPH_DATA, UNUSED_TAG, CHOICE = -1 };

struct fc_graph_run {
    fc_rank *rank;
    const fc_graph_plan *plan;
    const GPtrArray *chores;
    fc_data *shares;
    fc_comm children[FC_MAX_GRAPH_PARTS];
    int *awaited; /* by each chore: others, and once it has started its own requests */
    guint done;
    GPtrArray *requests;
    GArray *owners;   /* the chore of each request, or CHOICE */
    GSequence *ready; /* of tasks, on the first rank */
    GQueue chosen;    /* of tasks */
    int choice, choices_to_come;
};

static void start(fc_graph_run *run, fc_chore *chore);

fc_graph_run *fc_graph_prepare(fc_rank *rank, const fc_graph_plan *plan) {
    const fc_comm *world = fc_world(rank);
    const GPtrArray *chores = plan->chores[fc_part_of(rank)];
    fc_graph_run *run = fc_alloc(rank, sizeof *run);
    *run =
        (fc_graph_run){rank, plan, chores, fc_alloc(rank, sizeof(fc_data) * (size_t)plan->graph.data_count),
                       .awaited = fc_alloc(rank, sizeof(int) * chores->len)};
    for (int datum = 0; datum < plan->graph.data_count; datum++) {
        int64_t doubles = plan->graph.data[datum].doubles;
        if (fc_graph_keeps(plan, fc_part_of(rank), datum))
            run->shares[datum] =
                fc_bulk(rank, fc_doubles(fc_share_start(doubles, world->me + 1, world->size) -
                                         fc_share_start(doubles, world->me, world->size)));
    }
    return run;
}

static int by_number(const void *a, const void *b, void *unused) {
    return ((const fc_chore *)a)->number - ((const fc_chore *)b)->number;
}

static void finish_chore(fc_graph_run *run, const fc_chore *chore) {
    run->done++;
    for (const GSList *each = chore->followers; each; each = each->next)
        if (--run->awaited[((fc_chore *)each->data)->number] == 0)
            start(run, each->data);
}

static void start(fc_graph_run *run, fc_chore *chore) {
    const fc_comm *world = fc_world(run->rank);
    if (chore->kind == FC_DO_TASK) {
        if (world->me == 0)
            g_sequence_insert_sorted(run->ready, chore, by_number, NULL);
        return;
    }
    fc_shares shares = {chore->peer == 0 ? fc_parents(run->rank) : &run->children[chore->peer],
                        world->size,
                        chore->subject,
                        run->plan->graph.data[chore->subject].doubles,
                        fc_doubles(1),
                        run->shares[chore->subject]};
    g_autofree fc_request **requests = g_new(fc_request *, (size_t)fc_shares_peers(&shares));
    run->awaited[chore->number] = fc_shares_post(&shares, chore->kind == FC_DO_SEND, requests);
    for (int i = 0; i < run->awaited[chore->number]; i++) {
        g_ptr_array_add(run->requests, requests[i]);
        g_array_append_val(run->owners, chore->number);
    }
}

static void listen_for_choice(fc_graph_run *run) {
    const fc_comm *world = fc_world(run->rank);
    if (world->me == 0 || run->choices_to_come-- == 0)
        return;
    g_ptr_array_add(run->requests, fc_irecv(world, (world->me - 1) / 2, CHOICE_TAG, fc_control(&run->choice),
                                            sizeof run->choice));
    g_array_append_vals(run->owners, &(int){CHOICE}, 1);
}

static void pass_on_choice(fc_graph_run *run) {
    const fc_comm *world = fc_world(run->rank);
    for (int child = 2 * world->me + 1; child < MIN(2 * world->me + 3, world->size); child++)
        fc_send(world, child, CHOICE_TAG, fc_control(&run->choice), sizeof run->choice);
    g_queue_push_tail(&run->chosen, run->chores->pdata[run->choice]);
    listen_for_choice(run);
}

static void complete(fc_graph_run *run, guint index) {
    int owner = g_array_index(run->owners, int, index);
    fc_wait(run->rank, g_ptr_array_steal_index_fast(run->requests, index));
    g_array_remove_index_fast(run->owners, index);
    if (owner == CHOICE)
        pass_on_choice(run);
    else if (--run->awaited[owner] == 0)
        finish_chore(run, run->chores->pdata[owner]);
}

/* NULL if none can run yet. */
static const fc_chore *next_task(fc_graph_run *run) {
    for (guint i = 0; i < run->requests->len;) {
        if (fc_test(run->rank, run->requests->pdata[i]))
            complete(run, i);
        else
            i++;
    }
    if (!g_sequence_is_empty(run->ready)) {
        GSequenceIter *first = g_sequence_get_begin_iter(run->ready);
        run->choice = ((const fc_chore *)g_sequence_get(first))->number;
        g_sequence_remove(first);
        pass_on_choice(run);
    }
    const fc_chore *next = g_queue_peek_head(&run->chosen);
    return next && run->awaited[next->number] == 0 ? g_queue_pop_head(&run->chosen) : NULL;
}

static void do_chores(fc_graph_run *run, fc_task_body *body, void *context) {
    g_autoptr(GPtrArray) requests = run->requests = g_ptr_array_new();
    g_autoptr(GArray) owners = run->owners = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GSequence) ready = run->ready = g_sequence_new(NULL);
    for (guint i = 0; i < run->chores->len; i++) {
        fc_chore *chore = run->chores->pdata[i];
        run->awaited[i] = chore->awaited;
        run->choices_to_come += chore->kind == FC_DO_TASK;
        if (chore->awaited == 0)
            start(run, chore);
    }
    listen_for_choice(run);
    while (run->done < run->chores->len) {
        const fc_chore *task = next_task(run);
        if (task) {
            fc_watch polling = {fc_world(run->rank), FC_ANY_SOURCE, UNUSED_TAG};
            body(run->rank, task->subject, task->pass, run->shares, owners->len > 0 ? &polling : NULL,
                 context);
            finish_chore(run, task);
        } else if (requests->len > 0) {
            complete(run,
                     (guint)fc_wait_any(run->rank, (fc_request *const *)requests->pdata, (int)requests->len));
        }
    }
    g_assert(g_sequence_is_empty(ready));
}

/* A part with nothing to do is not spawned. */
void fc_graph_execute(fc_graph_run *run, const fc_graph_hooks *hooks) {
    const fc_comm *world = fc_world(run->rank);
    int parts = fc_parents(run->rank) ? 0 : run->plan->graph.part_count;
    int activity = fc_activity(run->rank, hooks->spawning);
    for (int part = 1; part < parts; part++)
        if (run->plan->chores[part]->len > 0)
            run->children[part] = fc_spawn(world, part);
    fc_activity(run->rank, activity);
    do_chores(run, hooks->body, hooks->context);
    if (hooks->finish && fc_parents(run->rank))
        hooks->finish(fc_parents(run->rank), hooks->context);
    for (int part = 1; part < parts; part++) {
        if (!run->children[part].rank)
            continue;
        if (hooks->finish)
            hooks->finish(&run->children[part], hooks->context);
        activity = fc_activity(run->rank, hooks->spawning);
        fc_release(world, &run->children[part]);
        fc_activity(run->rank, activity);
    }
}
