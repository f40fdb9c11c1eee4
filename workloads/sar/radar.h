/* The arithmetic of the radar kernels for one value, which the C bodies and the CUDA ones share.
 *
 * A spotlight radar sends m pulses of m samples. Frequency f of pulse p sees the scene's spectrum at the
 * radius FC_CARRIER m + f and the angle (p - m/2) / (FC_CARRIER m). Frequencies and pixels are in the order
 * of an FFT. */
#pragma once

#include "kernels/fft.h"

enum { FC_CARRIER = 4 }; /* over the bandwidth */

FC_PORTABLE int fc_signed_index(int index, int m) {
    return index < m / 2 ? index : index - m;
}

/* Element `index` of the square grid, bilinearly from `polar`, which has a column for each frequency. */
FC_PORTABLE fc_pair fc_regridded(const fc_pair *polar, int m, int index) {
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
