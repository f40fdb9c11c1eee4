/* The bodies of the radar kernels. */
#include "workloads/sar/radar.h"

#include "kernels/bodies.h"

#include <glib.h>
#include <kiss_fft.h>

void fc_fft_body(const fc_call *call) {
    int64_t m = call->m;
    kiss_fft_cfg plan = kiss_fft_alloc((int)m, call->option[0] != FC_FFT_FORWARD, NULL, NULL);
    g_autofree kiss_fft_cpx *line = g_new(kiss_fft_cpx, (size_t)m);
    const kiss_fft_cpx *from = fc_address(call->a);
    for (int64_t j = 0; j < m; j++) {
        kiss_fft(plan, from + j * m, line);
        for (int64_t i = 0; i < m; i++) {
            fc_pair value = {line[i].r, line[i].i};
            if (call->option[0] == FC_FFT_INVERSE_POWER)
                ((double *)fc_address(call->c))[j + i * m] = fc_power_of(value);
            else
                ((fc_pair *)fc_address(call->c))[j + i * m] = value;
        }
    }
    kiss_fft_free(plan);
}

void fc_matched_filter_body(const fc_call *call) {
    const fc_pair *reference = fc_address(call->b);
    fc_pair *values = fc_address(call->c);
    for (int64_t j = 0; j < call->m; j++)
        for (int64_t i = j * call->m; i < (j + 1) * call->m; i++)
            values[i] = fc_times_conjugate(values[i], reference[j]);
}

void fc_regrid_body(const fc_call *call) {
    fc_pair *square = fc_address(call->c);
    for (int i = 0; i < call->m * call->m; i++)
        square[i] = fc_regridded(fc_address(call->a), (int)call->m, i);
}
