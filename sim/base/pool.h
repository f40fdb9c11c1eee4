/* Records of one size that are made and dropped by the million, and all freed together at the end. */
#pragma once

#include <glib.h>

typedef struct {
    void *spare; /* each spare record begins with the address of the next */
    GSList *all;
} fc_pool;

static inline void *fc_pool_take(fc_pool *pool, size_t bytes) {
    void *record = pool->spare;
    if (record) {
        pool->spare = *(void **)record;
        return record;
    }
    pool->all = g_slist_prepend(pool->all, g_malloc(bytes));
    return pool->all->data;
}

static inline void fc_pool_return(fc_pool *pool, void *record) {
    *(void **)record = pool->spare;
    pool->spare = record;
}

static inline void fc_pool_clear(fc_pool *pool) {
    g_slist_free_full(pool->all, g_free);
}
