/* A radix heap (Ahuja, Mehlhorn, Orlin and Tarjan, 1990). Times are never negative, so their bits are keys in
 * the same order. An alarm waits in the bucket of the highest digit in which its key differs from the
 * present's, and drops a few times before it rings. Unlike a binary heap, that walks through memory in order,
 * and costs no more when thousands of ranks act at one time. */
#include "engine/fast/event_queue.h"

#include <glib.h>
#include <string.h>

enum { DIGIT_BITS = 6, DIGITS = 1 << DIGIT_BITS, LEVELS = 11, PRESENT = LEVELS * DIGITS };

typedef struct {
    uint64_t key;
    fc_alarm *alarm; /* NULL once cancelled */
} entry;

typedef struct {
    entry *entries; /* in order of setting */
    uint32_t count, capacity;
} bucket;

struct fc_agenda {
    uint64_t now;
    uint32_t taken; /* of the present's entries */
    uint64_t filled_levels, filled_digits[LEVELS];
    bucket buckets[PRESENT + 1];
};

fc_agenda *fc_agenda_new(void) {
    return g_new0(fc_agenda, 1);
}

void fc_agenda_free(fc_agenda *agenda) {
    for (int i = 0; agenda && i <= PRESENT; i++)
        g_free(agenda->buckets[i].entries);
    g_free(agenda);
}

/* A flow is timed anew at every change of rate, so cancelled entries are dropped before a bucket grows. */
static void make_room(bucket *full, bool may_move_entries) {
    if (may_move_entries) {
        uint32_t kept = 0;
        for (uint32_t slot = 0; slot < full->count; slot++) {
            if (full->entries[slot].alarm && kept < slot)
                full->entries[slot].alarm->slot = kept;
            if (full->entries[slot].alarm)
                full->entries[kept++] = full->entries[slot];
        }
        full->count = kept;
    }
    if (full->count >= full->capacity / 2) {
        full->capacity = MAX(2 * full->capacity, 16);
        full->entries = g_renew(entry, full->entries, full->capacity);
    }
}

static void place(fc_agenda *agenda, entry placed) {
    unsigned index = PRESENT;
    if (placed.key > agenda->now) {
        unsigned level = (63U - (unsigned)__builtin_clzll(placed.key ^ agenda->now)) / DIGIT_BITS;
        unsigned digit = (unsigned)(placed.key >> (level * DIGIT_BITS)) % DIGITS;
        agenda->filled_levels |= UINT64_C(1) << level;
        agenda->filled_digits[level] |= UINT64_C(1) << digit;
        index = level * DIGITS + digit;
    }
    bucket *into = &agenda->buckets[index];
    if (into->count == into->capacity)
        make_room(into, index != PRESENT);
    placed.alarm->bucket = (uint16_t)index;
    placed.alarm->slot = into->count;
    into->entries[into->count++] = placed;
}

void fc_agenda_set(fc_agenda *agenda, fc_alarm *alarm, double time_s, fc_handler *handler) {
    entry made = {0, alarm};
    if (time_s > 0)
        memcpy(&made.key, &time_s, sizeof made.key);
    alarm->handler = handler;
    alarm->is_set = true;
    place(agenda, made);
}

void fc_agenda_cancel(fc_agenda *agenda, fc_alarm *alarm) {
    if (alarm->is_set)
        agenda->buckets[alarm->bucket].entries[alarm->slot].alarm = NULL;
    alarm->is_set = false;
}

/* Moves the present to the earliest alarm of the earliest bucket, whose entries then all belong lower down.
 */
static void advance(fc_agenda *agenda) {
    const uint32_t worth_keeping = 4096;
    unsigned level = (unsigned)__builtin_ctzll(agenda->filled_levels);
    uint64_t *digits = &agenda->filled_digits[level];
    bucket *from = &agenda->buckets[level * DIGITS + (unsigned)__builtin_ctzll(*digits)];
    *digits &= *digits - 1;
    if (*digits == 0)
        agenda->filled_levels &= agenda->filled_levels - 1;
    uint64_t earliest = UINT64_MAX;
    for (uint32_t slot = 0; slot < from->count; slot++)
        earliest = from->entries[slot].alarm ? MIN(earliest, from->entries[slot].key) : earliest;
    agenda->now = earliest < UINT64_MAX ? earliest : agenda->now;
    for (uint32_t slot = 0; slot < from->count; slot++)
        if (from->entries[slot].alarm)
            place(agenda, from->entries[slot]);
    from->count = 0;
    if (from->capacity > worth_keeping) {
        g_clear_pointer(&from->entries, g_free);
        from->capacity = 0;
    }
}

/* A large run waits on memory more than it computes, and an alarm lies in the record that its handler needs.
 */
static void prefetch(const fc_alarm *alarm) {
    enum { LINE = 64, BEFORE = 3 * LINE, AFTER = 4 * LINE };
    for (ptrdiff_t offset = -BEFORE; alarm && offset < AFTER; offset += LINE)
        __builtin_prefetch((const char *)alarm + offset);
}

fc_alarm *fc_agenda_take(fc_agenda *agenda, double *time_s) {
    bucket *present = &agenda->buckets[PRESENT];
    fc_alarm *alarm = NULL;
    while (!alarm) {
        if (agenda->taken < present->count) {
            alarm = present->entries[agenda->taken++].alarm;
        } else if (agenda->filled_levels != 0) {
            agenda->taken = present->count = 0;
            advance(agenda);
        } else {
            return NULL;
        }
    }
    if (agenda->taken < present->count)
        prefetch(present->entries[agenda->taken].alarm);
    alarm->is_set = false;
    memcpy(time_s, &agenda->now, sizeof *time_s);
    return alarm;
}
