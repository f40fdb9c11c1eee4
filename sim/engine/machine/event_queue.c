/* A radix heap (Ahuja, Mehlhorn, Orlin and Tarjan, 1990). Times are never negative, so their bits are keys in
 * the same order. A timer waits in the bucket of the highest digit in which its key differs from the
 * present's, and drops a few times before it fires. Unlike a binary heap, that walks through memory in order,
 * and costs no more when thousands of ranks act at one time. */
#include "engine/machine/event_queue.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { DIGIT_BITS = 6, DIGITS = 1 << DIGIT_BITS, LEVELS = 11, SPARE = LEVELS * DIGITS };

typedef struct {
    uint64_t key;
    fc_timer *timer; /* NULL once cancelled */
} entry;

typedef struct {
    entry *entries; /* in order of setting */
    uint32_t count, capacity;
    uint64_t least, most; /* no key in it lies outside these */
} bucket;

typedef struct fc_radix_heap {
    uint64_t now;
    unsigned present; /* the bucket of the timers that are due now */
    uint32_t taken;   /* of its entries */
    uint64_t filled_levels, filled_digits[LEVELS];
    bucket buckets[SPARE + 1];
} radix_heap;

fc_event_queue fc_event_queue_new(void) {
    radix_heap *heap = g_new0(radix_heap, 1);
    heap->present = SPARE;
    return (fc_event_queue){.heap = heap};
}

void fc_event_queue_clear(fc_event_queue *queue) {
    for (int i = 0; i <= SPARE; i++)
        g_free(queue->heap->buckets[i].entries);
    g_free(queue->heap);
}

/* A flow is timed anew at every change of rate, so cancelled entries are dropped before a bucket grows. */
G_GNUC_NO_INLINE static void make_room(bucket *full, bool may_move_entries) {
    if (may_move_entries) {
        uint32_t kept = 0;
        for (uint32_t slot = 0; slot < full->count; slot++) {
            if (full->entries[slot].timer && kept < slot)
                full->entries[slot].timer->slot = kept;
            if (full->entries[slot].timer)
                full->entries[kept++] = full->entries[slot];
        }
        full->count = kept;
    }
    if (full->count >= full->capacity / 2) {
        full->capacity = MAX(2 * full->capacity, 16);
        full->entries = g_renew(entry, full->entries, full->capacity);
    }
}

static void place(radix_heap *heap, entry placed) {
    unsigned index = heap->present;
    if (placed.key > heap->now) {
        unsigned level = (63U - (unsigned)__builtin_clzll(placed.key ^ heap->now)) / DIGIT_BITS;
        unsigned digit = (unsigned)(placed.key >> (level * DIGIT_BITS)) % DIGITS;
        heap->filled_levels |= UINT64_C(1) << level;
        heap->filled_digits[level] |= UINT64_C(1) << digit;
        index = level * DIGITS + digit;
    }
    bucket *into = &heap->buckets[index];
    into->least = into->count == 0 ? placed.key : MIN(into->least, placed.key);
    into->most = into->count == 0 ? placed.key : MAX(into->most, placed.key);
    if (into->count == into->capacity)
        make_room(into, index != heap->present);
    placed.timer->bucket = (uint16_t)index;
    placed.timer->slot = into->count;
    into->entries[into->count++] = placed;
}

static uint64_t key_of(double time_s) {
    uint64_t key = 0;
    if (time_s > 0)
        memcpy(&key, &time_s, sizeof key);
    return key;
}

void fc_event_queue_set(fc_event_queue *queue, fc_timer *timer, double time_s, fc_handler *handler) {
    timer->handler = handler;
    timer->is_set = true;
    place(queue->heap, (entry){key_of(time_s), timer});
}

void fc_event_queue_cancel(fc_event_queue *queue, fc_timer *timer) {
    if (timer->is_set)
        queue->heap->buckets[timer->bucket].entries[timer->slot].timer = NULL;
    timer->is_set = false;
}

static bucket *earliest_bucket(radix_heap *heap) {
    unsigned level = (unsigned)__builtin_ctzll(heap->filled_levels);
    return &heap->buckets[level * DIGITS + (unsigned)__builtin_ctzll(heap->filled_digits[level])];
}

static void empty(bucket *done) {
    const uint32_t worth_keeping = 4096;
    done->count = 0;
    if (done->capacity > worth_keeping) {
        g_clear_pointer(&done->entries, g_free);
        done->capacity = 0;
    }
}

/* Moves the present to the earliest timer of the earliest bucket, but not beyond `until`, which lies in that
 * bucket or after it. Its entries then all belong lower down. If they have one time they stay where they are,
 * since no later key falls into that bucket. */
G_GNUC_NO_INLINE static void advance(radix_heap *heap, uint64_t until) {
    empty(&heap->buckets[heap->present]);
    heap->taken = 0;
    heap->present = SPARE;
    bucket *from = earliest_bucket(heap);
    uint64_t *digits = &heap->filled_digits[__builtin_ctzll(heap->filled_levels)];
    *digits &= *digits - 1;
    if (*digits == 0)
        heap->filled_levels &= heap->filled_levels - 1;
    if (from->least == from->most && from->count > 0 && from->entries->timer) {
        heap->now = from->least;
        heap->present = (unsigned)(from - heap->buckets);
        return;
    }
    uint64_t earliest = UINT64_MAX;
    for (uint32_t slot = 0; slot < from->count; slot++)
        earliest = from->entries[slot].timer ? MIN(earliest, from->entries[slot].key) : earliest;
    heap->now = earliest < UINT64_MAX ? MIN(earliest, until) : heap->now;
    for (uint32_t slot = 0; slot < from->count; slot++)
        if (from->entries[slot].timer)
            place(heap, from->entries[slot]);
    empty(from);
}

/* A large run waits on memory more than it computes, and a timer lies in the record that its handler needs.
 */
static void prefetch(const fc_timer *timer) {
    enum { LINE = 64, BEFORE = 3 * LINE, AFTER = 4 * LINE };
    for (ptrdiff_t offset = -BEFORE; timer && offset < AFTER; offset += LINE)
        __builtin_prefetch((const char *)timer + offset);
}

double fc_event_queue_next_s(const fc_event_queue *queue) {
    double time_s = INFINITY;
    if (queue->heap->filled_levels != 0)
        memcpy(&time_s, &earliest_bucket(queue->heap)->least, sizeof time_s);
    return time_s;
}

fc_timer *fc_event_queue_take(fc_event_queue *queue, double until_s) {
    radix_heap *heap = queue->heap;
    bucket *present = &heap->buckets[heap->present];
    fc_timer *timer = NULL;
    while (!timer) {
        if (heap->taken < present->count) {
            timer = present->entries[heap->taken++].timer;
        } else if (heap->filled_levels != 0 && fc_event_queue_next_s(queue) <= until_s) {
            advance(heap, key_of(until_s));
            present = &heap->buckets[heap->present];
        } else {
            return NULL;
        }
    }
    if (heap->taken < present->count)
        prefetch(present->entries[heap->taken].timer);
    timer->is_set = false;
    memcpy(&queue->now_s, &heap->now, sizeof queue->now_s);
    return timer;
}
