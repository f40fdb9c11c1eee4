/* Communicators, and meetings of their members. */
#include "engine/core/core.h"

#include <stdlib.h>

enum { SPLIT_TAG = -1 };

fc_group *fc_group_new(fc_engine *engine, int size) {
    fc_group *group = g_malloc0(sizeof *group + sizeof(int) * (size_t)size);
    group->size = size;
    group->twin = group;
    g_ptr_array_add(engine->groups, group);
    return group;
}

void fc_group_free(void *group) {
    g_slist_free_full(((fc_group *)group)->points, g_free);
    fc_ledger_free(((fc_group *)group)->ledger);
    g_free(group);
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
                  fc_handler *on_complete) {
    fc_sim_rank *rank = fc_sim(comm->rank);
    fc_survey_refuse(rank, "the loop splits a communicator or spawns ranks");
    fc_catch_up(rank);
    fc_sync_point *point = rank->point = open_point(comm->group, tag, size, purpose);
    rank->position = position;
    point->members[position].rank = rank;
    point->members[position].record = record;
    if (++point->present == size) {
        comm->group->points = g_slist_remove(comm->group->points, point);
        fc_event_queue_set(rank->engine->queue, &point->timer, rank->engine->now_s, on_complete);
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

static void divide(fc_engine *engine, fc_timer *timer) {
    fc_sync_point *point = FC_OWNER(timer, fc_sync_point, timer);
    g_autofree split **order = g_new(split *, (size_t)point->size);
    for (int position = 0; position < point->size; position++)
        order[position] = point->members[position].record;
    qsort(order, (size_t)point->size, sizeof(split *), in_split_order);
    for (int first = 0, end = 0; first < point->size; first = end) {
        while (end < point->size && order[end]->colour == order[first]->colour)
            end++;
        fc_group *group = fc_group_new(engine, end - first);
        for (int me = 0; me < group->size; me++) {
            fc_sim_rank *member = point->members[order[first + me]->old_rank].rank;
            group->world[me] = member->id;
            order[first + me]->result = (fc_comm){&member->common, group, me, group->size};
        }
    }
    fc_sync_release(point);
}

fc_comm fc_comm_split(const fc_comm *parent, int colour, int key) {
    split request = {.colour = colour, .key = key, .old_rank = parent->me};
    fc_sync_join(parent, SPLIT_TAG, parent->size, parent->me, &request, "split a communicator", divide);
    return request.result;
}
