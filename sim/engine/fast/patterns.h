/* SimGrid's answers, remembered by the pattern of contention that they were for.
 *
 * An aggregate's rate depends only on those that overfull resources connect it to, which are its component.
 * Two components with the same sizes, limits and capacities, connected in the same way, have the same rates.
 * A regular program meets few such patterns, on other links and at other times. */
#pragma once

#include "engine/fast/aggregates.h"

typedef struct fc_patterns fc_patterns;

/* A range of the round's aggregates. */
typedef struct {
    size_t first, count;
    uint64_t pattern; /* a hash */
    bool is_contended;
} fc_component;

fc_patterns *fc_patterns_new(void);
void fc_patterns_free(fc_patterns *patterns);

/* Forgets which aggregates have been visited. */
void fc_patterns_begin_round(fc_patterns *patterns);

/* The aggregate's component. It is empty if it has been visited in this round. */
fc_component fc_component_of(fc_patterns *patterns, fc_aggregate *aggregate);

/* They last until the next component is found. */
fc_aggregate *const *fc_component_members(const fc_patterns *patterns, const fc_component *component);

/* The first sets the aggregates' `fair_rate`, if it knows the pattern. The second notes those rates. */
bool fc_pattern_recall(const fc_patterns *patterns, const fc_component *component);
void fc_pattern_remember(fc_patterns *patterns, const fc_component *component);
