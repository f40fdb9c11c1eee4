#include "engine/messages/groups.h"

#include <stdlib.h>

enum { SPLIT_TAG = -1 };

/* A collective as its first caller made it. */
typedef struct {
    fc_signature call;
    bool on_gpus;
    int caller, members_to_come;
} entry;

typedef struct fc_ledger {
    GArray *entries;
    int64_t dropped; /* from their start, once all members had made them */
    int64_t made[];  /* by each member */
} fc_ledger;

static void group_clear(void *record) {
    fc_group *group = record;
    g_slist_free_full(group->points, g_free);
    if (group->ledger)
        g_array_unref(group->ledger->entries);
    g_free(group->ledger);
    g_free(group->map);
}

fc_group *fc_group_new(fc_engine *engine, int size) {
    fc_group *group = fc_engine_alloc(engine, sizeof *group + sizeof(int) * (size_t)size, group_clear);
    group->size = size;
    group->twin = group;
    return group;
}

/* All members go by the first caller's size and memory, since theirs may differ. */
fc_agreement fc_backend_collective(const fc_comm *comm, fc_signature call, bool on_gpus) {
    fc_group *group = comm->group;
    if (!group->map)
        group->map = fc_node_map_new(comm->rank->process->places, group->world, group->size);
    on_gpus &= group->map->accelerated;
    if (fc_sim(comm->rank)->tally.surveying)
        return (fc_agreement){call.bytes, on_gpus, 0, group->map};
    fc_ledger *ledger = comm->group->ledger;
    if (!ledger) {
        ledger = comm->group->ledger = g_malloc0(sizeof *ledger + sizeof(int64_t) * (size_t)comm->size);
        ledger->entries = g_array_new(FALSE, FALSE, sizeof(entry));
    }
    /* The stand-ins of a column have one number in it. */
    const fc_rank_grid *grid = fc_sim(comm->rank)->engine->grid;
    int64_t *made =
        &ledger->made[fc_stands_for_all(comm) ? fc_class_of_rank(grid, comm->rank->id) : comm->me];
    guint place = (guint)((*made)++ - ledger->dropped);
    if (place == ledger->entries->len)
        g_array_append_vals(ledger->entries,
                            &(entry){call, on_gpus, comm->rank->id, comm->size - group->absent}, 1);
    entry *first = &g_array_index(ledger->entries, entry, place);
    fc_check_same_collective(comm->rank, call, first->caller, first->call);
    fc_agreement agreed = {first->call.bytes, first->on_gpus, *made, group->map};
    if (--first->members_to_come == 0 && 2 * (place + 1) >= ledger->entries->len) {
        g_array_remove_range(ledger->entries, 0, place + 1);
        ledger->dropped += place + 1;
    }
    return agreed;
}

/* ---- Waiting for each other ---- */

static void run_handler(fc_timer *timer) {
    fc_sync_point *point = FC_OWNER(timer, fc_sync_point, timer);
    point->handler(point);
}

void fc_sync_continue(fc_sync_point *point, double time_s, fc_sync_handler *handler) {
    point->handler = handler;
    fc_set_timer(point->engine, &point->timer, time_s, run_handler);
}

void fc_sync_take_turn(fc_sync_point *point, fc_sync_handler *handler) {
    point->handler = handler;
    fc_take_turn(point->members[0].rank, &point->timer, run_handler);
}

static fc_sync_point *open_point(fc_group *group, int tag, int size, const char *purpose) {
    for (const GSList *open = group->points; open; open = open->next)
        if (((fc_sync_point *)open->data)->tag == tag)
            return open->data;
    fc_sync_point *point = g_malloc0(sizeof *point + sizeof point->members[0] * (size_t)size);
    point->group = group;
    point->tag = tag;
    point->size = size;
    point->purpose = purpose;
    group->points = g_slist_prepend(group->points, point);
    return point;
}

void fc_sync_join(const fc_comm *comm, int tag, int size, int position, void *record, const char *purpose,
                  fc_sync_handler *on_complete) {
    fc_sim_rank *rank = fc_sim(comm->rank);
    fc_survey_refuse(rank, "the loop splits a communicator or spawns ranks");
    fc_catch_up(rank);
    fc_sync_point *point = rank->point = open_point(comm->group, tag, size, purpose);
    point->engine = rank->engine;
    point->members[position].rank = rank;
    point->members[position].record = record;
    if (++point->present == size) {
        comm->group->points = g_slist_remove(comm->group->points, point);
        fc_sync_continue(point, fc_clock(rank->engine), on_complete);
    }
    fc_sleep(rank);
}

void fc_sync_release(fc_sync_point *point) {
    for (int position = 0; position < point->size; position++) {
        point->members[position].rank->point = NULL;
        fc_wake(point->members[position].rank);
    }
    g_free(point);
}

/* ---- Splitting ---- */

typedef struct {
    int colour, key, old_rank;
    fc_comm result;
} split;

static int in_split_order(const void *a, const void *b) {
    const split *x = *(const split *const *)a;
    const split *y = *(const split *const *)b;
    if (x->colour != y->colour)
        return x->colour < y->colour ? -1 : 1;
    if (x->key != y->key)
        return x->key < y->key ? -1 : 1;
    return x->old_rank - y->old_rank;
}

static void divide(fc_sync_point *point) {
    g_autofree split **order = g_new(split *, (size_t)point->size);
    for (int position = 0; position < point->size; position++)
        order[position] = point->members[position].record;
    qsort(order, (size_t)point->size, sizeof(split *), in_split_order);
    for (int first = 0, end = 0; first < point->size; first = end) {
        while (end < point->size && order[end]->colour == order[first]->colour)
            end++;
        fc_group *group = fc_group_new(point->engine, end - first);
        for (int me = 0; me < group->size; me++) {
            fc_sim_rank *member = point->members[order[first + me]->old_rank].rank;
            group->world[me] = member->id;
            order[first + me]->result = (fc_comm){&member->common, group, me, group->size};
        }
    }
    fc_sync_release(point);
}

fc_comm fc_comm_split(const fc_comm *parent, int colour, int key) {
    if (parent->group->absent > 0)
        fc_need_every_rank(fc_sim(parent->rank), "the workload splits a communicator that spans the rows");
    split request = {.colour = colour, .key = key, .old_rank = parent->me};
    fc_sync_join(parent, SPLIT_TAG, parent->size, parent->me, &request, "split a communicator", divide);
    return request.result;
}
