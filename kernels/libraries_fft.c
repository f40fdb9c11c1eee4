/* KISS FFT, for the programs that run the FFT on a CPU. */
#include "kernels/libraries.h"

#include <kiss_fft.h>

void *fc_fft_plan(int m, bool inverse) {
    return kiss_fft_alloc(m, inverse, NULL, NULL);
}

void fc_fft_execute(void *plan, const void *from, void *to) {
    kiss_fft(plan, from, to);
}
