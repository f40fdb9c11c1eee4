#include "workloads/linpack/deal.h"

/* One period of the deal. */
struct fc_deal_table {
    int period;
    int32_t
        entries[]; /* each turn's owner; the turns, sorted by owner; where each owner's begin among those */
};

static const int32_t *sorted_turns(const fc_deal_table *table) {
    return table->entries + table->period;
}

static const int32_t *first_turns(const fc_deal_table *table) {
    return table->entries + 2 * (ptrdiff_t)table->period;
}

size_t fc_deal_table_bytes(int owners) {
    return sizeof(fc_deal_table) + sizeof(int32_t) * ((2 * FC_FULL_SPEED + 1) * (size_t)owners + 1);
}

/* A period has FC_FULL_SPEED rounds, in which the owners come in order, as a ring broadcast reaches them. A
 * slower one sits out some rounds. Steps of the golden ratio keep neighbours from sitting out the same. */
void fc_deal_table_fill(fc_deal_table *table, const fc_grid_map *map, int owners) {
    const double golden = 0.6180339887498949;
    int period = table->period = (int)fc_speed_before(map, owners);
    int32_t *sorted = table->entries + period;
    int32_t *first = sorted + period;
    for (int owner = 0; owner <= owners; owner++)
        first[owner] = (int32_t)fc_speed_before(map, owner);
    int turn = 0;
    for (int round = 0; round < FC_FULL_SPEED; round++) {
        for (int owner = 0; owner < owners; owner++) {
            int speed = first[owner + 1] - first[owner];
            int phase = (int)(golden * owner * FC_FULL_SPEED) % FC_FULL_SPEED;
            int had = (round * speed + phase) / FC_FULL_SPEED;
            if (((round + 1) * speed + phase) / FC_FULL_SPEED == had)
                continue;
            sorted[first[owner] + had] = turn;
            table->entries[turn++] = owner;
        }
    }
}

static int64_t period_of(const fc_deal *deal) {
    return deal->table ? deal->table->period : deal->owners;
}

int fc_deal_owner(const fc_deal *deal, int64_t block) {
    int turn = (int)(block % period_of(deal));
    return deal->table ? deal->table->entries[turn] : turn;
}

/* How many of the first `turns` are the owner's. */
static int64_t turns_of(const fc_deal *deal, int owner, int64_t turns) {
    if (!deal->table)
        return turns / deal->owners + (owner < turns % deal->owners);
    const int32_t *first = first_turns(deal->table) + owner;
    int32_t low = first[0];
    for (int32_t high = first[1]; low < high;) {
        int32_t middle = (low + high) / 2;
        if (sorted_turns(deal->table)[middle] < turns % deal->table->period)
            low = middle + 1;
        else
            high = middle;
    }
    return turns / deal->table->period * (first[1] - first[0]) + low - first[0];
}

int64_t fc_deal_held_before(const fc_deal *deal, int owner, int64_t element) {
    int64_t blocks = element / deal->block;
    return turns_of(deal, owner, blocks) * deal->block +
           (fc_deal_owner(deal, blocks) == owner ? element % deal->block : 0);
}

int64_t fc_deal_share(const fc_deal *deal, int owner, int64_t elements) {
    int64_t period = period_of(deal);
    return (elements * turns_of(deal, owner, period) + period / 2) / period;
}

int64_t fc_deal_element(const fc_deal *deal, int owner, int64_t local) {
    int64_t own = local / deal->block;
    int64_t block = own * deal->owners + owner;
    if (deal->table) {
        const int32_t *first = first_turns(deal->table) + owner;
        int64_t count = first[1] - first[0];
        block = own / count * deal->table->period + sorted_turns(deal->table)[first[0] + own % count];
    }
    return block * deal->block + local % deal->block;
}
