#include "model/coupling.h"

#include <math.h>

double fc_chain_sum(int count, int length, const double *alone_s, int first) {
    double sum_s = 0;
    for (int i = 0; i < length; i++)
        sum_s += alone_s[(first + i) % count];
    return sum_s;
}

void fc_coupling_coefficients(int count, int length, const double *alone_s, const double *values,
                              double *coefficients) {
    for (int kernel = 0; kernel < count; kernel++) {
        double weighted_s = 0;
        double total_s = 0;
        for (int back = 0; back < length; back++) {
            int first = (kernel + count - back) % count;
            double chain_s = values[first] * fc_chain_sum(count, length, alone_s, first);
            weighted_s += values[first] * chain_s;
            total_s += chain_s;
        }
        coefficients[kernel] = weighted_s / total_s;
    }
}

double fc_coupling_distance(double ranks, double data, double measured_ranks, double least, double most) {
    double outside = data < least ? log(least / data) : data > most ? log(data / most) : 0;
    return outside + fabs(log(ranks / measured_ranks)) / 2;
}
