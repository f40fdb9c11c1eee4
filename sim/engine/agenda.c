#include "engine/agenda.h"

#include <glib.h>
#include <string.h>

void fc_agenda_clear(fc_agenda *agenda) {
    g_free(agenda->entries);
}

/* Times are never negative, so their bits are in the same order. That allows a comparison without a branch to
 * mispredict. */
static bool is_earlier(const fc_agenda_entry *a, const fc_agenda_entry *b) {
    uint64_t first = 0;
    uint64_t second = 0;
    memcpy(&first, &a->time_s, sizeof first);
    memcpy(&second, &b->time_s, sizeof second);
    return first < second + (a->order < b->order);
}

static void store(fc_agenda *agenda, size_t position, fc_agenda_entry entry) {
    agenda->entries[position] = entry;
    entry.alarm->position = position;
}

static void rise(fc_agenda *agenda, size_t hole, fc_agenda_entry entry) {
    for (; hole > 1 && is_earlier(&entry, &agenda->entries[hole / 2]); hole /= 2)
        store(agenda, hole, agenda->entries[hole / 2]);
    store(agenda, hole, entry);
}

void fc_agenda_set(fc_agenda *agenda, fc_alarm *alarm, double time_s, fc_handler *handler) {
    if (agenda->count + 1 >= agenda->capacity) {
        agenda->capacity = MAX(2 * agenda->capacity, 64);
        agenda->entries = g_renew(fc_agenda_entry, agenda->entries, agenda->capacity);
    }
    alarm->handler = handler;
    rise(agenda, ++agenda->count, (fc_agenda_entry){time_s > 0 ? time_s : 0, agenda->next_order++, alarm});
}

/* The hole sinks to a leaf, and the last entry rises from there: half the comparisons of sinking that entry.
 */
void fc_agenda_cancel(fc_agenda *agenda, fc_alarm *alarm) {
    size_t hole = alarm->position;
    if (hole == 0)
        return;
    alarm->position = 0;
    fc_agenda_entry last = agenda->entries[agenda->count--];
    if (hole > agenda->count)
        return;
    for (size_t child = 2 * hole; child <= agenda->count; hole = child, child *= 2) {
        child += child < agenda->count && is_earlier(&agenda->entries[child + 1], &agenda->entries[child]);
        store(agenda, hole, agenda->entries[child]);
    }
    rise(agenda, hole, last);
}
