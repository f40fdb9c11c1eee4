/* How the blocks of a matrix dimension are dealt to process rows or columns: by a table, which repeats. */
#pragma once

#include "workloads/grid_map.h"

typedef struct fc_deal_table fc_deal_table;

typedef struct {
    const fc_deal_table *table; /* NULL deals in turn */
    int owners;
    int64_t extent, block; /* in elements */
} fc_deal;

/* A table that gives the columns of a map blocks in proportion to their speeds. */
size_t fc_deal_table_bytes(int owners);
void fc_deal_table_fill(fc_deal_table *table, const fc_grid_map *map, int owners);

int fc_deal_owner(const fc_deal *deal, int64_t block);

/* How many of the elements before `element` an owner holds: the local index of its next one. */
int64_t fc_deal_held_before(const fc_deal *deal, int owner, int64_t element);

/* An owner's part of so many elements, if they were dealt one by one. */
int64_t fc_deal_share(const fc_deal *deal, int owner, int64_t elements);

/* The element at a local index. */
int64_t fc_deal_element(const fc_deal *deal, int owner, int64_t local);

static inline int64_t fc_deal_held(const fc_deal *deal, int owner) {
    return fc_deal_held_before(deal, owner, deal->extent);
}
