/* Fourier transforms of the columns of a square. fft.cu has the GPU body. */
#include "kernels/fft.h"

#include "flopcast/shared_kernels.h"
#include "kernels/libraries.h"

#include <stdlib.h>

static double flops(double m, double n, double k) {
    return 5 * m * m * log2(m);
}

static double bytes(double m, double n, double k) {
    return sizeof(fc_pair) * 2 * m * m;
}

static void body(const fc_call *call) {
    int64_t m = call->m;
    void *plan = fc_fft_plan((int)m, call->option[0] != FC_FFT_FORWARD);
    g_autofree fc_pair *line = g_new(fc_pair, (size_t)m);
    const fc_pair *from = fc_address(call->a);
    for (int64_t j = 0; j < m; j++) {
        fc_fft_execute(plan, from + j * m, line);
        for (int64_t i = 0; i < m; i++) {
            if (call->option[0] == FC_FFT_INVERSE_POWER)
                ((double *)fc_address(call->c))[j + i * m] = fc_power_of(line[i]);
            else
                ((fc_pair *)fc_address(call->c))[j + i * m] = line[i];
        }
    }
    free(plan);
}

FC_IF_LINKED fc_gpu_body fc_fft_on_gpu;
const fc_kernel fc_fft = {
    "fft", false, flops, bytes, .single = true, .body = body, .gpu_body = fc_fft_on_gpu};
