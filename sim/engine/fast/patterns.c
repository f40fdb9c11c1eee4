#include "engine/fast/patterns.h"

#include "base/random.h"

enum { ANSWERS = 1 << 14, RATES = 1 << 19 };

typedef struct {
    uint64_t pattern;
    size_t first, count; /* among all rates that were ever noted */
} answer;

/* An answer lasts until another takes its place, or until newer rates overwrite its own. */
struct fc_patterns {
    uint64_t visits, round_start; /* aggregates and resources are numbered as they are visited */
    fc_aggregate **visited;       /* of this round */
    size_t count, capacity;
    size_t rates_noted;
    answer answers[ANSWERS];
    double rates[RATES];
};

fc_patterns *fc_patterns_new(void) {
    return g_new0(fc_patterns, 1);
}

void fc_patterns_free(fc_patterns *patterns) {
    g_free(patterns->visited);
    g_free(patterns);
}

void fc_patterns_begin_round(fc_patterns *patterns) {
    patterns->round_start = patterns->visits;
    patterns->count = 0;
}

/* Enough for the few words of one aggregate, which then go through fc_hash together. */
static uint64_t mix(uint64_t bits, uint64_t word) {
    bits = (bits + word) * 0x9e3779b97f4a7c15U;
    return bits ^ bits >> 32U;
}

static void visit(fc_patterns *patterns, fc_aggregate *aggregate) {
    if (aggregate->visit > patterns->round_start)
        return;
    aggregate->visit = ++patterns->visits;
    if (patterns->count == patterns->capacity) {
        patterns->capacity = MAX(2 * patterns->capacity, 64);
        patterns->visited = g_renew(fc_aggregate *, patterns->visited, patterns->capacity);
    }
    patterns->visited[patterns->count++] = aggregate;
}

/* Breadth first. The pattern has each aggregate's size and limit, the numbers of its overfull resources, and
 * the capacity of each of those where it first appears. */
fc_component fc_component_of(fc_patterns *patterns, fc_aggregate *aggregate) {
    fc_component found = {patterns->count};
    uint64_t start = patterns->visits;
    visit(patterns, aggregate);
    for (size_t next = found.first; next < patterns->count; next++) {
        const fc_aggregate *member = patterns->visited[next];
        uint64_t own = mix(mix(0, fc_bits_of(member->limit)), (uint64_t)member->count);
        for (const fc_hop *hop = member->hops; hop < member->hops + member->hop_count; hop++) {
            fc_resource *resource = hop->resource;
            if (!fc_is_overfull(resource))
                continue;
            if (resource->visit <= start) {
                resource->visit = ++patterns->visits;
                own = mix(own, fc_bits_of(resource->capacity));
                for (const fc_hop *other = resource->aggregates; other; other = other->next)
                    visit(patterns, other->aggregate);
            }
            own = mix(own, (resource->visit - start) << 24U | (uint64_t)hop->copies);
            found.is_contended = true;
        }
        found.pattern = fc_hash(found.pattern, own);
    }
    found.count = patterns->count - found.first;
    return found;
}

fc_aggregate *const *fc_component_members(const fc_patterns *patterns, const fc_component *component) {
    return patterns->visited + component->first;
}

bool fc_pattern_recall(const fc_patterns *patterns, const fc_component *component) {
    const answer *known = &patterns->answers[component->pattern % ANSWERS];
    if (known->pattern != component->pattern || known->count != component->count ||
        patterns->rates_noted - known->first > RATES)
        return false;
    for (size_t i = 0; i < known->count; i++)
        patterns->visited[component->first + i]->fair_rate = patterns->rates[(known->first + i) % RATES];
    return true;
}

void fc_pattern_remember(fc_patterns *patterns, const fc_component *component) {
    patterns->answers[component->pattern % ANSWERS] =
        (answer){component->pattern, patterns->rates_noted, component->count};
    for (size_t i = 0; i < component->count; i++)
        patterns->rates[patterns->rates_noted++ % RATES] = patterns->visited[component->first + i]->fair_rate;
}
