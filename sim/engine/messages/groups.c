/* Communicators, and meetings of their members. */
#include "engine/state.h"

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
    g_slist_free_full(((fc_group *)group)->meetings, g_free);
    fc_ledger_free(((fc_group *)group)->ledger);
    g_free(group);
}

static fc_meeting *open_meeting(fc_group *group, int tag, int size, const char *purpose) {
    for (const GSList *open = group->meetings; open; open = open->next)
        if (((fc_meeting *)open->data)->tag == tag)
            return open->data;
    fc_meeting *meeting = g_malloc0(sizeof *meeting + sizeof meeting->seats[0] * (size_t)size);
    meeting->group = group;
    meeting->tag = tag;
    meeting->size = size;
    meeting->purpose = purpose;
    group->meetings = g_slist_prepend(group->meetings, meeting);
    return meeting;
}

void fc_meet(const fc_comm *comm, int tag, int size, int seat, void *record, const char *purpose,
             fc_handler *convene) {
    fc_sim_rank *rank = fc_sim(comm->rank);
    fc_survey_refuse(rank, "the loop splits a communicator or spawns ranks");
    fc_catch_up(rank);
    fc_meeting *meeting = rank->meeting = open_meeting(comm->group, tag, size, purpose);
    rank->seat = seat;
    meeting->seats[seat].rank = rank;
    meeting->seats[seat].record = record;
    if (++meeting->present == size) {
        comm->group->meetings = g_slist_remove(comm->group->meetings, meeting);
        fc_agenda_set(rank->engine->agenda, &meeting->alarm, rank->engine->now_s, convene);
    }
    fc_sleep(rank);
}

void fc_adjourn(fc_meeting *meeting) {
    for (int seat = 0; seat < meeting->size; seat++) {
        meeting->seats[seat].rank->meeting = NULL;
        fc_wake(meeting->seats[seat].rank);
    }
    g_free(meeting);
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

static void divide(fc_engine *engine, fc_alarm *alarm) {
    fc_meeting *meeting = FC_OWNER(alarm, fc_meeting, alarm);
    g_autofree split **order = g_new(split *, (size_t)meeting->size);
    for (int seat = 0; seat < meeting->size; seat++)
        order[seat] = meeting->seats[seat].record;
    qsort(order, (size_t)meeting->size, sizeof(split *), in_split_order);
    for (int first = 0, end = 0; first < meeting->size; first = end) {
        while (end < meeting->size && order[end]->colour == order[first]->colour)
            end++;
        fc_group *group = fc_group_new(engine, end - first);
        for (int me = 0; me < group->size; me++) {
            fc_sim_rank *member = meeting->seats[order[first + me]->old_rank].rank;
            group->world[me] = member->id;
            order[first + me]->result = (fc_comm){&member->common, group, me, group->size};
        }
    }
    fc_adjourn(meeting);
}

fc_comm fc_comm_split(const fc_comm *parent, int colour, int key) {
    split request = {.colour = colour, .key = key, .old_rank = parent->me};
    fc_meet(parent, SPLIT_TAG, parent->size, parent->me, &request, "split a communicator", divide);
    return request.result;
}
