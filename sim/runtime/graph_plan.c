/* A part has one copy of each datum. A receive writes it and a send reads it, so the rules between tasks
 * (read after write, write after read, write after write) order the transfers too. */
#include "runtime/graph_plan.h"

typedef struct {
    fc_chore *writer;
    GSList *readers; /* since then */
} copy;

typedef struct {
    fc_graph_plan *plan;
    copy *copies;    /* by part and datum */
    uint64_t *valid; /* of each datum: a bit for each part whose copy is current */
} planner;

static uint64_t bit(int part) {
    return UINT64_C(1) << (unsigned)part;
}

static void order(fc_chore *before, fc_chore *after) {
    if (!before)
        return;
    before->followers = g_slist_prepend(before->followers, after);
    after->awaited++;
}

static fc_chore *add(planner *self, int part, fc_chore chore) {
    GPtrArray *chores = self->plan->chores[part];
    g_assert(chores);
    chore.number = (int)chores->len;
    g_ptr_array_add(chores, g_memdup2(&chore, sizeof chore));
    return chores->pdata[chore.number];
}

static void touch(planner *self, int part, fc_chore *chore, fc_access access) {
    copy *own = &self->copies[part * self->plan->graph.data_count + access.datum];
    self->plan->keepers[access.datum] |= bit(part);
    order(own->writer, chore);
    if (!(access.mode & FC_WRITES)) {
        own->readers = g_slist_prepend(own->readers, chore);
        return;
    }
    for (const GSList *reader = own->readers; reader; reader = reader->next)
        order(reader->data, chore);
    g_slist_free(own->readers);
    *own = (copy){chore};
}

static void fetch(planner *self, int part, int datum) {
    if (self->valid[datum] & bit(part))
        return;
    if (part > 0)
        fetch(self, 0, datum);
    int source = __builtin_ctzll(self->valid[datum]);
    touch(self, source, add(self, source, (fc_chore){FC_DO_SEND, datum, part}), (fc_access){datum, FC_READS});
    touch(self, part, add(self, part, (fc_chore){FC_DO_RECEIVE, datum, source}),
          (fc_access){datum, FC_WRITES});
    self->valid[datum] |= bit(part);
}

static void add_task(planner *self, int number, int64_t pass) {
    const fc_graph_task *task = &self->plan->graph.tasks[number];
    const fc_access *end = task->accesses + task->access_count;
    for (const fc_access *access = task->accesses; access < end; access++)
        if (access->mode & FC_READS)
            fetch(self, task->part, access->datum);
    fc_chore *chore = add(self, task->part, (fc_chore){FC_DO_TASK, number, .pass = pass});
    for (const fc_access *access = task->accesses; access < end; access++) {
        touch(self, task->part, chore, *access);
        if (access->mode & FC_WRITES)
            self->valid[access->datum] = bit(task->part);
    }
}

static void chore_free(void *chore) {
    g_slist_free(((fc_chore *)chore)->followers);
    g_free(chore);
}

fc_graph_plan *fc_graph_plan_new(fc_graph graph) {
    fc_graph_plan *plan = g_new(fc_graph_plan, 1);
    *plan = (fc_graph_plan){graph, .keepers = g_new0(uint64_t, (size_t)graph.data_count)};
    size_t copy_count = (size_t)graph.part_count * (size_t)graph.data_count;
    g_autofree copy *copies = g_new0(copy, copy_count);
    g_autofree uint64_t *valid = g_new(uint64_t, (size_t)graph.data_count);
    planner self = {plan, copies, valid};
    for (int part = 0; part < graph.part_count; part++)
        plan->chores[part] = g_ptr_array_new_with_free_func(chore_free);
    for (int datum = 0; datum < graph.data_count; datum++)
        valid[datum] = bit(0);
    for (int64_t pass = 0; pass < graph.passes; pass++)
        for (int task = 0; task < graph.task_count; task++)
            add_task(&self, task, pass);
    for (int datum = 0; datum < graph.data_count; datum++)
        if (graph.data[datum].returned)
            fetch(&self, 0, datum);
    for (size_t i = 0; i < copy_count; i++)
        g_slist_free(copies[i].readers);
    return plan;
}

void fc_graph_plan_free(fc_graph_plan *plan) {
    if (!plan)
        return;
    for (int part = 0; part < plan->graph.part_count; part++)
        g_ptr_array_unref(plan->chores[part]);
    g_free(plan->keepers);
    g_free(plan);
}

bool fc_graph_keeps(const fc_graph_plan *plan, int part, int datum) {
    return plan->keepers[datum] & bit(part);
}
