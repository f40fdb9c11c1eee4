/* Complex floats, and the steps of the GPU's FFT, for both C and CUDA. */
#pragma once

#include "kernels/portable.h"

#include <math.h>

typedef struct {
    float re, im;
} fc_pair;

FC_PORTABLE fc_pair fc_times_conjugate(fc_pair a, fc_pair b) {
    fc_pair product = {a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
    return product;
}

FC_PORTABLE double fc_power_of(fc_pair value) {
    return (double)(value.re * value.re + value.im * value.im);
}

/* A block of threads does a radix-2 FFT thus: each value goes to its bit-reversed place, and then for spans
 * of 1, 2, 4 and so on all m/2 butterflies are done at once. */
FC_PORTABLE int fc_bit_reversed(int index, int m) {
    int reversed = 0;
    for (int bit = 1; bit < m; bit *= 2)
        reversed = 2 * reversed + index / bit % 2;
    return reversed;
}

FC_PORTABLE void fc_butterfly(fc_pair *values, int span, int number, int inverse) {
    int low = number / span * 2 * span + number % span;
    float angle = (inverse ? -3.14159265F : 3.14159265F) * (float)(number % span) / (float)span;
    fc_pair turn = {cosf(angle), sinf(angle)};
    fc_pair turned = fc_times_conjugate(values[low + span], turn);
    values[low + span].re = values[low].re - turned.re;
    values[low + span].im = values[low].im - turned.im;
    values[low].re += turned.re;
    values[low].im += turned.im;
}
