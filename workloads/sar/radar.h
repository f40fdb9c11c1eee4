/* The arithmetic of the radar kernels for one value, which the C bodies and the CUDA ones share.
 *
 * A spotlight radar sends m pulses of m samples. Frequency f of pulse p sees the scene's spectrum at the
 * radius FC_CARRIER m + f and the angle (p - m/2) / (FC_CARRIER m). Frequencies and pixels are in the order
 * of an FFT. */
#pragma once

#include <math.h>

#ifdef __CUDACC__
#define FC_ANYWHERE static inline __host__ __device__
#else
#define FC_ANYWHERE static inline
#endif

enum { FC_CARRIER = 4 }; /* over the bandwidth */

typedef struct {
    float re, im;
} fc_pair;

FC_ANYWHERE int fc_signed_index(int index, int m) {
    return index < m / 2 ? index : index - m;
}

FC_ANYWHERE fc_pair fc_times_conjugate(fc_pair a, fc_pair b) {
    fc_pair product = {a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
    return product;
}

FC_ANYWHERE double fc_power_of(fc_pair value) {
    return (double)(value.re * value.re + value.im * value.im);
}

/* Element `index` of the square grid, bilinearly from `polar`, which has a column for each frequency. */
FC_ANYWHERE fc_pair fc_regridded(const fc_pair *polar, int m, int index) {
    float carrier = (float)(FC_CARRIER * m);
    float along = carrier + (float)fc_signed_index(index / m, m);
    float across = (float)fc_signed_index(index % m, m);
    float frequency = sqrtf(along * along + across * across) - carrier;
    float pulse = atan2f(across, along) * carrier + 0.5F * (float)m;
    int f = (int)floorf(frequency);
    int p = (int)floorf(pulse);
    fc_pair sum = {0, 0};
    if (p < 0 || p + 1 >= m || f < -m / 2 || f + 1 >= m / 2)
        return sum;
    for (int corner = 0; corner < 4; corner++) {
        int near_f = f + corner / 2;
        int near_p = p + corner % 2;
        float weight = (1 - fabsf(frequency - (float)near_f)) * (1 - fabsf(pulse - (float)near_p));
        fc_pair value = polar[near_p + (near_f + m) % m * m];
        sum.re += weight * value.re;
        sum.im += weight * value.im;
    }
    return sum;
}

/* A block of threads does a radix-2 FFT thus: each value goes to its bit-reversed place, and then for spans
 * of 1, 2, 4 and so on all m/2 butterflies are done at once. */
FC_ANYWHERE int fc_bit_reversed(int index, int m) {
    int reversed = 0;
    for (int bit = 1; bit < m; bit *= 2)
        reversed = 2 * reversed + index / bit % 2;
    return reversed;
}

FC_ANYWHERE void fc_butterfly(fc_pair *values, int span, int number, int inverse) {
    int low = number / span * 2 * span + number % span;
    float angle = (inverse ? -3.14159265F : 3.14159265F) * (float)(number % span) / (float)span;
    fc_pair turn = {cosf(angle), sinf(angle)};
    fc_pair turned = fc_times_conjugate(values[low + span], turn);
    values[low + span].re = values[low].re - turned.re;
    values[low + span].im = values[low].im - turned.im;
    values[low].re += turned.re;
    values[low].im += turned.im;
}
