#include "base/statistics.h"

#include <math.h>

int fc_by_leading_double(const void *a, const void *b) {
    double x = *(const double *)a;
    double y = *(const double *)b;
    return (x > y) - (x < y);
}

double fc_quantile(GArray *samples, double share) {
    if (samples->len == 0)
        return 0;
    g_array_sort(samples, fc_by_leading_double);
    double position = share * (samples->len - 1);
    guint below = (guint)position;
    double low = g_array_index(samples, double, below);
    double high = g_array_index(samples, double, MIN(below + 1, samples->len - 1));
    return low + (position - below) * (high - low);
}

/* Welford's method, which gives equal samples a deviation of exactly 0. */
fc_spread fc_spread_of(const GArray *samples) {
    double mean = 0;
    double squares = 0;
    for (guint i = 0; i < samples->len; i++) {
        double value = g_array_index(samples, double, i);
        double step = value - mean;
        mean += step / (i + 1);
        squares += step * (value - mean);
    }
    return (fc_spread){mean, sqrt(squares / (samples->len - 1))};
}

/* With t = sqrt(v) tan(a), the density of the angle a goes as cos(a)^(v - 1). */
double fc_student(double level, int degrees_of_freedom) {
    enum { SLICES = 2048 };
    const double width = M_PI_2 / SLICES;
    double below[SLICES + 1] = {0};
    for (int i = 0; i < SLICES; i++)
        below[i + 1] = below[i] + pow(cos((i + 0.5) * width), degrees_of_freedom - 1);
    double wanted = level * below[SLICES];
    int slice = 0;
    while (slice < SLICES - 1 && below[slice + 1] < wanted)
        slice++;
    double angle = (slice + (wanted - below[slice]) / (below[slice + 1] - below[slice])) * width;
    return sqrt(degrees_of_freedom) * tan(angle);
}
