/* Random numbers keyed by what they are for, so that none depends on the order of draws. */
#pragma once

#include <stdint.h>
#include <string.h>

/* Mixes `key` into `seed` with SplitMix64's finaliser (Steele, Lea and Flood, 2014). Chain it for more keys.
 */
static inline uint64_t fc_hash(uint64_t seed, uint64_t key) {
    uint64_t bits = seed + (key + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
}

static inline uint64_t fc_bits_of(double figure) {
    uint64_t bits = 0;
    memcpy(&bits, &figure, sizeof bits);
    return bits;
}

/* A key's place in a cache of 2^bits entries. It mixes less than fc_hash, and takes a fraction of the time.
 */
static inline size_t fc_cache_place(const uint64_t *words, int count, unsigned bits) {
    uint64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += words[i] * (fc_hash(0, (uint64_t)i) | 1U);
    return (size_t)(sum >> (64U - bits));
}

/* Uniform in [0, 1). */
static inline double fc_uniform(uint64_t hash) {
    return (double)(hash >> 11U) * 0x1p-53;
}

/* Of mean 0 and variance 1, and close to normal: the sum of the hash's four 16-bit parts. */
static inline double fc_normal(uint64_t hash) {
    uint64_t sum = (hash & 0xffffU) + (hash >> 16U & 0xffffU) + (hash >> 32U & 0xffffU) + (hash >> 48U);
    const double root_of_3 = 1.7320508075688772;
    return ((double)(sum + 2) * 0x1p-16 - 2) * root_of_3;
}
