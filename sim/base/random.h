/* Random numbers keyed by what they are for, so that none depends on the order of draws. */
#pragma once

#include <stdint.h>

/* Mixes `key` into `seed` with SplitMix64's finaliser (Steele, Lea and Flood, 2014). Chain it for more keys.
 */
static inline uint64_t fc_hash(uint64_t seed, uint64_t key) {
    uint64_t bits = seed + (key + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
}

/* Uniform in [0, 1). */
static inline double fc_uniform(uint64_t hash) {
    return (double)(hash >> 11U) * 0x1p-53;
}
